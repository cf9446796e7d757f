//! Remembers an extension's answers from job to job. Each is a function of its call, so it need be asked only once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use jobweir_policy::extension::{Answer, Call, Extension, Instance, Leaf, Manifest};

/// About how many bytes the answers may take, in a replay and in a controller.
const REPLAY_SIZE: usize = 32 << 20;
const LIVE_SIZE: usize = 4 << 20;
/// What each takes besides its texts, and the most that one may take.
const ENTRY: usize = 200;
const LARGEST_ENTRY: usize = 64 << 10;
/// An instance serves further jobs only while it has used a small part of one job's fuel.
const MAX_FUEL_TO_REUSE: u64 = 10_000_000;
/// Past half of a job's fuel, the extension itself must show whether the job runs out.
const MAX_FUEL_TO_SAVE: u64 = 50_000_000;

thread_local! {
    /// Starting an instance takes far longer than a call, so each extension's last one is kept.
    static USED: RefCell<Vec<Used>> = const { RefCell::new(Vec::new()) };
}

type Used = (Weak<Mutex<Answers>>, Box<dyn Instance>);

/// An extension whose answers are kept, with what it logged. Their fuel still counts towards a job's limit.
#[derive(Clone)]
pub(crate) struct Remembered {
    extension: Arc<dyn Extension>,
    answers: Arc<Mutex<Answers>>,
    /// Whether an instance may serve several jobs.
    is_for_replay: bool,
}

#[derive(Default)]
struct Answers {
    by_call: HashMap<Vec<u8>, (Answer, Vec<String>, u64)>,
    size: usize,
}

/// The extension is started only once a job needs an instance of its own.
struct LazyInstance {
    remembered: Remembered,
    own: Option<Box<dyn Instance>>,
    has_failed: bool,
    log: Vec<String>,
    /// The fuel of the remembered answers that it gave, and how much of that `own` has been charged.
    saved: u64,
    charged: u64,
}

/// Collects the bytes that a value would be hashed by.
#[derive(Default)]
struct Key(Vec<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

impl Remembered {
    pub fn live(extension: Arc<dyn Extension>) -> Self {
        Self { extension, answers: Arc::default(), is_for_replay: false }
    }

    pub fn for_replay(extension: Arc<dyn Extension>) -> Self {
        Self { is_for_replay: true, ..Self::live(extension) }
    }

    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Extension for Remembered {
    fn manifest(&self) -> &Manifest {
        self.extension.manifest()
    }

    fn identity(&self) -> u64 {
        self.extension.identity()
    }

    fn generate(&self) -> Result<Option<String>, Vec<String>> {
        self.extension.generate()
    }

    fn check(&self, key: &str, argument: &[Leaf]) -> Result<(), String> {
        self.extension.check(key, argument)
    }

    fn instantiate(&self) -> Result<Box<dyn Instance>, String> {
        Ok(Box::new(LazyInstance {
            remembered: self.clone(),
            own: None,
            has_failed: false,
            log: Vec::new(),
            saved: 0,
            charged: 0,
        }))
    }
}

impl LazyInstance {
    /// A used instance may fail for what earlier jobs took of its limits, so only a new one's failure counts.
    fn ask(&mut self, call: &Call<'_>) -> Result<(Answer, u64), String> {
        let key = Arc::downgrade(&self.remembered.answers);
        let take = |all: &mut Vec<Used>| all.extract_if(.., |(own, _)| own.ptr_eq(&key)).next();
        if self.own.is_none()
            && self.saved < MAX_FUEL_TO_REUSE
            && let Some((_, mut used)) = USED.with_borrow_mut(take)
            && let Ok(answer) = weigh(&mut *used, call)
            && used.fuel_used() < MAX_FUEL_TO_REUSE
        {
            used.take_log();
            USED.with_borrow_mut(|all| all.push((key, used)));
            return Ok(answer);
        }
        let own = match &mut self.own {
            Some(own) => own,
            none => none.insert(self.remembered.extension.instantiate()?),
        };
        own.spend(self.saved - std::mem::replace(&mut self.charged, self.saved));
        weigh(&mut **own, call)
    }
}

/// An answer, and the fuel that it took.
fn weigh(instance: &mut dyn Instance, call: &Call<'_>) -> Result<(Answer, u64), String> {
    let before = instance.fuel_used();
    instance.call(call).map(|answer| (answer, instance.fuel_used() - before))
}

impl Drop for LazyInstance {
    fn drop(&mut self) {
        let Some(used) = self.own.take().filter(|it| {
            self.remembered.is_for_replay && !self.has_failed && it.fuel_used() < MAX_FUEL_TO_REUSE
        }) else {
            return;
        };
        USED.with_borrow_mut(|all| {
            all.retain(|(own, _)| own.strong_count() > 0);
            all.push((Arc::downgrade(&self.remembered.answers), used));
        });
    }
}

impl Instance for LazyInstance {
    fn call(&mut self, call: &Call<'_>) -> Result<Answer, String> {
        // The facts are not a part of the key.
        if call.facts.is_some() {
            return self.ask(call).map(|(answer, _)| answer);
        }
        let mut key = Key(Vec::with_capacity(256));
        (std::ptr::from_ref(call.hook), call.label, call.argument, call.reads, call.inherited).hash(&mut key);
        if let Some((answer, log, fuel)) = self.remembered.answers().by_call.get(&key.0)
            && self.fuel_used() + self.saved - self.charged + fuel < MAX_FUEL_TO_SAVE
        {
            self.saved += fuel;
            self.log.extend_from_slice(log);
            return Ok(answer.clone());
        }
        let (answer, fuel) = self.ask(call).inspect_err(|_| self.has_failed = true)?;
        self.log = self.take_log();
        let mut texts = Key::default();
        (&answer, &self.log).hash(&mut texts);
        let (size, mut answers) = (ENTRY + key.0.len() + texts.0.len(), self.remembered.answers());
        if answers.size > if self.remembered.is_for_replay { REPLAY_SIZE } else { LIVE_SIZE } {
            *answers = Answers::default();
        }
        if size <= LARGEST_ENTRY {
            answers.size += size;
            answers.by_call.insert(key.0.as_slice().into(), (answer.clone(), self.log.clone(), fuel));
        }
        Ok(answer)
    }

    fn take_log(&mut self) -> Vec<String> {
        let own = self.own.as_mut().map(|instance| instance.take_log()).unwrap_or_default();
        [std::mem::take(&mut self.log), own].concat()
    }

    fn fuel_used(&self) -> u64 {
        self.own.as_ref().map_or(0, |instance| instance.fuel_used())
    }
}
