//! Runs a component that exports `job-submit`, which interprets a site's script.

use std::cell::RefCell;
use std::time::Duration;

use jobweir_lua_host::{Entry, Instance, Interpreter, Run, Session};
use jobweir_policy::script::{Bytes, Member, MemberWrite, Object, Returned, Takes};
use wasmtime::component::{Linker, LinkerInstance, WasmList};
use wasmtime::{Result, Store, StoreContextMut};

use self::generated::jobweir::script::slurm as wit;
use self::generated::{Interpreter as Exports, InterpreterPre};
use crate::failure::{self, Failure};
use crate::imports::charge;
use crate::limits::{Budget, Usage};
use crate::{LoadError, program, supervisor, text, watchdog};

mod generated {
    wasmtime::component::bindgen!({ path: "../../guest-lua/interpreter.wit", world: "interpreter" });
}

/// A script may have the whole time of a request. It may rewrite the batch script, of which Slurm takes 4 MiB by default.
const BUDGET: Budget =
    Budget { fuel: 4_000_000_000, time: Duration::from_millis(1500), transfer_bytes: 16 << 20 };
/// The fuel for finding a member, which in a controller may take a search of its lists.
const LOOK_UP_FUEL: usize = 1500;
/// The fuel for each byte that the host keeps. This bounds what one call can make it hold.
const KEPT_BYTE_FUEL: usize = 40;

thread_local! {
    /// That of the call under way. It is not in the store, which moves between threads.
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

/// A compiled interpreter. Any number of threads may use it at once.
pub struct ScriptSandbox(InterpreterPre<Usage>);

struct LuaState {
    linked: InterpreterPre<Usage>,
    store: Store<Usage>,
    /// Absent before the first call.
    exports: Option<Exports>,
    path: String,
}

type Context<'a> = StoreContextMut<'a, Usage>;
type Raw = Vec<u8>;

impl ScriptSandbox {
    /// Compiles a component of the world `interpreter`.
    pub fn load(component: &[u8]) -> Result<Self, LoadError> {
        let component = program::compile(component)?;
        let link = || {
            let mut linker = Linker::new(component.engine());
            add_slurm(linker.instance("jobweir:script/slurm")?)?;
            InterpreterPre::new(linker.instantiate_pre(&component)?)
        };
        link().map(Self).map_err(|error| LoadError::Mismatch(program::message(&error)))
    }
}

impl Interpreter for ScriptSandbox {
    fn instance(&self, path: &str) -> Box<dyn Instance> {
        let mut store = Store::new(self.0.engine(), Usage::for_a_script());
        store.limiter(|usage| usage);
        store.set_hostcall_fuel(BUDGET.transfer_bytes);
        store.set_max_component_handles(0);
        Box::new(LuaState { linked: self.0.clone(), store, exports: None, path: path.to_owned() })
    }
}

impl LuaState {
    fn refuel(&mut self) -> Result<()> {
        watchdog::watch(&mut self.store, BUDGET.time);
        self.store.set_fuel(BUDGET.fuel)
    }

    fn call(&mut self, entry: Entry) -> Result<Result<Returned, String>> {
        self.refuel()?;
        supervisor::ask().map_err(Failure)?;
        let (store, is_new) = (&mut self.store, self.exports.is_none());
        let exports = match &mut self.exports {
            Some(exports) => exports,
            none => none.insert(self.linked.instantiate(&mut *store)?),
        };
        let guest = exports.jobweir_script_job_submit();
        if is_new && let Err(error) = guest.call_start(&mut *store, &self.path)? {
            return Ok(Err(error));
        }
        let verdict = match entry {
            Entry::Check => return Ok(Ok(Returned::default())),
            Entry::Submit => guest.call_submit(store)?,
            Entry::Modify => guest.call_modify(store)?,
        };
        Ok(verdict.map(|verdict| Returned { code: verdict.code, name: text::line(&verdict.name).into() }))
    }
}

impl Instance for LuaState {
    fn run(&mut self, entry: Entry, session: Session) -> Run {
        SESSION.set(Some(session));
        let returned = match self.call(entry) {
            Ok(returned) => returned.map_err(|error| text::line(&error)),
            Err(error) => Err(failure::describe(error)),
        };
        let fuel = BUDGET.fuel - self.store.get_fuel().unwrap_or(0);
        #[expect(clippy::expect_used, reason = "it was set above, and nothing else takes it")]
        Run { returned, session: SESSION.take().expect("the session is there"), fuel }
    }

    fn state(&mut self) -> Option<u64> {
        self.refuel().ok()?;
        self.exports.as_ref()?.jobweir_script_job_submit().call_state(&mut self.store).ok()
    }
}

fn session<T>(ask: impl FnOnce(&mut Session) -> T) -> Result<T> {
    SESSION
        .with_borrow_mut(|it| it.as_mut().map(ask))
        .ok_or_else(|| Failure("ran outside a call".into()).into())
}

fn add_slurm(mut slurm: LinkerInstance<'_, Usage>) -> Result<()> {
    slurm.func_wrap("get", get)?;
    slurm.func_wrap("keys", keys)?;
    slurm.func_wrap("job-member", job_member)?;
    slurm.func_wrap("job-changes", job_changes)?;
    slurm.func_wrap("takes", takes)?;
    slurm.func_wrap("set", set)?;
    slurm.func_wrap("tell", tell)?;
    slurm.func_wrap("log", log)?;
    slurm.func_wrap("open", open)
}

fn object(object: wit::Object) -> Object {
    match object {
        wit::Object::JobDesc => Object::JobDesc,
        wit::Object::JobRec => Object::JobRec,
        wit::Object::Environment => Object::Environment,
        wit::Object::Partition => Object::Partition,
        wit::Object::Reservation => Object::Reservation,
        wit::Object::Qos => Object::Qos,
        wit::Object::Call => Object::Call,
    }
}

fn charged(mut store: Context<'_>, asked: usize, member: Option<Member>) -> Result<(Option<wit::Member>,)> {
    charge(&mut store, LOOK_UP_FUEL + KEPT_BYTE_FUEL * (asked + member.as_ref().map_or(0, Member::size)))?;
    Ok((member.map(lower),))
}

fn get(
    store: Context<'_>,
    (of, key, name): (wit::Object, WasmList<u8>, WasmList<u8>),
) -> Result<(Option<wit::Member>,)> {
    let member = session(|it| it.get(object(of), key.as_le_slice(&store), name.as_le_slice(&store)))?;
    charged(store, key.len() + name.len(), member)
}

fn job_member(store: Context<'_>, (id, name): (u32, WasmList<u8>)) -> Result<(Option<wit::Member>,)> {
    let member = session(|it| it.job_member(id, name.as_le_slice(&store)))?;
    charged(store, name.len(), member)
}

fn keys(mut store: Context<'_>, (of,): (wit::Object,)) -> Result<(Vec<Raw>,)> {
    let keys = session(|it| it.keys(object(of)))?;
    charge(&mut store, LOOK_UP_FUEL + 2 * keys.iter().map(Bytes::size).sum::<usize>())?;
    Ok((keys.into_iter().map(|key| key.0).collect(),))
}

fn job_changes(mut store: Context<'_>, (): ()) -> Result<(wit::Changes,)> {
    let (added, removed) = session(Session::job_changes)?;
    charge(&mut store, LOOK_UP_FUEL)?;
    Ok((wit::Changes { added, removed },))
}

fn takes(mut store: Context<'_>, (of, name): (wit::Object, Raw)) -> Result<(Option<wit::Kind>,)> {
    charge(&mut store, name.len())?;
    let takes = session(|it| it.takes(object(of), &name))?;
    Ok((takes.map(|takes| if takes == Takes::Number { wit::Kind::Number } else { wit::Kind::Text }),))
}

fn set(mut store: Context<'_>, (of, name, value): (wit::Object, Raw, wit::Member)) -> Result<()> {
    let write = MemberWrite { object: object(of), name: Bytes(name), value: lift(value) };
    charge(&mut store, LOOK_UP_FUEL + KEPT_BYTE_FUEL * (write.name.size() + write.value.size()))?;
    session(|it| it.set(write))?.map_err(|why| Failure(why).into())
}

fn tell(mut store: Context<'_>, (line,): (Raw,)) -> Result<()> {
    charge(&mut store, line.len())?;
    session(|it| it.tell(Bytes(line)))
}

fn log(mut store: Context<'_>, (level, line): (i32, Raw)) -> Result<()> {
    charge(&mut store, line.len())?;
    session(|it| it.log(level, &line))
}

fn open(mut store: Context<'_>, (path,): (Raw,)) -> Result<(Option<Raw>,)> {
    let content = session(|it| it.open(&path).map(<[u8]>::to_vec))?;
    charge(&mut store, LOOK_UP_FUEL + path.len() + content.as_ref().map_or(0, Vec::len))?;
    Ok((content,))
}

fn lower(member: Member) -> wit::Member {
    match member {
        Member::Flag(flag) => wit::Member::Flag(flag),
        Member::Number(number) => wit::Member::Number(number),
        Member::Text(text) => wit::Member::Text(text.0),
        Member::Texts(texts) => wit::Member::Texts(texts.into_iter().map(|text| text.0).collect()),
    }
}

/// A text ends at its first NUL, as it would in C.
fn lift(member: wit::Member) -> Member {
    let text = |raw: Raw| Bytes::from(raw.split(|byte| *byte == 0).next().unwrap_or_default());
    match member {
        wit::Member::Flag(flag) => Member::Flag(flag),
        wit::Member::Number(number) => Member::Number(number),
        wit::Member::Text(raw) => Member::Text(text(raw)),
        wit::Member::Texts(raws) => Member::Texts(raws.into_iter().map(text).collect()),
    }
}
