//! Remembers an extension's answers from job to job. Each is a function of its call, so a replay need ask only once.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jobweir_policy::extension::{Answer, Call, Extension, Instance, Leaf, Manifest};

/// About how many bytes the answers may take, and what each takes besides its key.
const MAX_SIZE: usize = 32 << 20;
const ENTRY: usize = 200;

/// An extension whose answers are kept. It logs nothing, and uses no fuel, for a call that it has seen.
#[derive(Clone)]
pub(crate) struct Remembered {
    extension: Arc<dyn Extension>,
    answers: Arc<Mutex<Answers>>,
}

#[derive(Default)]
struct Answers {
    by_call: HashMap<Vec<u8>, Answer>,
    size: usize,
}

/// The extension is started only once a job makes a new call.
struct LazyInstance(Remembered, Option<Box<dyn Instance>>);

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
    pub fn new(extension: Arc<dyn Extension>) -> Self {
        Self { extension, answers: Arc::default() }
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
        Ok(Box::new(LazyInstance(self.clone(), None)))
    }
}

impl Instance for LazyInstance {
    fn call(&mut self, call: &Call<'_>) -> Result<Answer, String> {
        let mut key = Key(Vec::with_capacity(256));
        (std::ptr::from_ref(call.hook), call.label, call.argument, call.reads, call.inherited).hash(&mut key);
        if let Some(answer) = self.0.answers().by_call.get(&key.0) {
            return Ok(answer.clone());
        }
        let instance = match &mut self.1 {
            Some(instance) => instance,
            none => none.insert(self.0.extension.instantiate()?),
        };
        let answer = instance.call(call)?;
        let mut answers = self.0.answers();
        if answers.size > MAX_SIZE {
            *answers = Answers::default();
        }
        answers.size += ENTRY + key.0.len();
        answers.by_call.insert(key.0.as_slice().into(), answer.clone());
        Ok(answer)
    }

    fn take_log(&mut self) -> Vec<String> {
        self.1.as_mut().map(|instance| instance.take_log()).unwrap_or_default()
    }

    fn fuel_used(&self) -> u64 {
        self.1.as_ref().map_or(0, |instance| instance.fuel_used())
    }
}
