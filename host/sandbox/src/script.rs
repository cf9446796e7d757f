//! Runs a component that exports `job-submit`, which interprets a site's script as the whole policy.

use jobweir_lua_host::{Entry, Interpreter, Run, Session};
use jobweir_policy::script::{Bytes, Member, MemberWrite, Object, Returned, Takes};
use wasmtime::component::{Linker, LinkerInstance};
use wasmtime::{Result, Store, StoreContextMut};

use self::generated::InterpreterPre;
use self::generated::jobweir::script::slurm as wit;
use crate::failure::{self, Failure};
use crate::imports::charge;
use crate::limits::{Budget, Usage};
use crate::{LoadError, program, supervisor, text, watchdog};

mod generated {
    wasmtime::component::bindgen!({ path: "../../guest-lua/interpreter.wit", world: "interpreter" });
}

/// A script may rewrite the batch script, of which Slurm takes 4 MiB by default.
const BUDGET: Budget = Budget { transfer_bytes: 8 << 20, ..Budget::JOB };
/// The fuel for finding a member, which in a controller may take a search of its lists.
const LOOK_UP_FUEL: usize = 1500;
/// The fuel for each byte that the host keeps. This bounds what one call can make it hold.
const KEPT_BYTE_FUEL: usize = 8;

/// A compiled interpreter. Any number of threads may use it at once.
pub struct ScriptSandbox(InterpreterPre<State>);

struct State {
    session: Session,
    usage: Usage,
}

type Context<'a> = StoreContextMut<'a, State>;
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

    fn call(&self, store: &mut Store<State>, entry: Entry, path: &str) -> Result<Result<Returned, String>> {
        supervisor::ask().map_err(Failure)?;
        store.limiter(|state| &mut state.usage);
        store.set_hostcall_fuel(BUDGET.transfer_bytes);
        store.set_max_component_handles(0);
        store.set_fuel(BUDGET.fuel)?;
        watchdog::watch(store, BUDGET.time);
        let instance = self.0.instantiate(&mut *store)?;
        let guest = instance.jobweir_script_job_submit();
        let verdict = match entry {
            Entry::Check => return Ok(guest.call_check(store, path)?.map(|()| Returned::default())),
            Entry::Submit => guest.call_submit(store, path)?,
            Entry::Modify => guest.call_modify(store, path)?,
        };
        Ok(verdict.map(|verdict| Returned { code: verdict.code, name: text::line(&verdict.name).into() }))
    }
}

impl Interpreter for ScriptSandbox {
    fn run(&self, entry: Entry, path: &str, session: Session) -> Run {
        let mut store = Store::new(self.0.engine(), State { session, usage: Usage::default() });
        let returned = match self.call(&mut store, entry, path) {
            Ok(returned) => returned.map_err(|error| text::line(&error)),
            Err(error) => Err(failure::describe(error)),
        };
        let fuel = BUDGET.fuel - store.get_fuel().unwrap_or(0);
        Run { returned, session: store.into_data().session, fuel }
    }
}

fn add_slurm(mut slurm: LinkerInstance<'_, State>) -> Result<()> {
    slurm.func_wrap("get", get)?;
    slurm.func_wrap("keys", keys)?;
    slurm.func_wrap("takes", takes)?;
    slurm.func_wrap("set", set)?;
    slurm.func_wrap("tell", tell)?;
    slurm.func_wrap("log", log)?;
    slurm.func_wrap("open", open)
}

fn object(name: &str) -> Result<Object> {
    Object::named(name).ok_or_else(|| Failure(format!("asked about `{name}`, which is no object")).into())
}

fn get(mut store: Context<'_>, (of, key, name): (String, Raw, Raw)) -> Result<(Option<wit::Member>,)> {
    charge(&mut store, LOOK_UP_FUEL + KEPT_BYTE_FUEL * (key.len() + name.len()))?;
    let member = store.data_mut().session.get(object(&of)?, &key, &name);
    charge(&mut store, 2 * member.as_ref().map_or(0, Member::size))?;
    Ok((member.map(lower),))
}

fn keys(mut store: Context<'_>, (of,): (String,)) -> Result<(Vec<Raw>,)> {
    let keys = store.data_mut().session.keys(object(&of)?);
    charge(&mut store, LOOK_UP_FUEL + 2 * keys.iter().map(Bytes::size).sum::<usize>())?;
    Ok((keys.into_iter().map(|key| key.0).collect(),))
}

fn takes(mut store: Context<'_>, (of, name): (String, Raw)) -> Result<(Option<&'static str>,)> {
    charge(&mut store, name.len())?;
    let takes = store.data_mut().session.takes(object(&of)?, &name);
    Ok((takes.map(|takes| if takes == Takes::Number { "number" } else { "text" }),))
}

fn set(mut store: Context<'_>, (of, name, value): (String, Raw, wit::Member)) -> Result<()> {
    let write = MemberWrite { object: object(&of)?, name: Bytes(name), value: lift(value) };
    charge(&mut store, LOOK_UP_FUEL + KEPT_BYTE_FUEL * (write.name.size() + write.value.size()))?;
    store.data_mut().session.set(write).map_err(|why| Failure(why).into())
}

fn tell(mut store: Context<'_>, (line,): (Raw,)) -> Result<()> {
    charge(&mut store, line.len())?;
    store.data_mut().session.tell(Bytes(line));
    Ok(())
}

fn log(mut store: Context<'_>, (level, line): (i32, Raw)) -> Result<()> {
    charge(&mut store, line.len())?;
    store.data_mut().session.log(level, &line);
    Ok(())
}

fn open(mut store: Context<'_>, (path,): (Raw,)) -> Result<(Option<Raw>,)> {
    let content = store.data().session.open(&path).map(<[u8]>::to_vec);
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
