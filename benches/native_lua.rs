//! Runs a job_submit.lua in this process, on the system's own Lua library, as Slurm's plugin does.
#![allow(unsafe_code, reason = "Lua is a C library")]

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;

use jobweir_lua_host::members;
use jobweir_policy::script::{Member, Object};
use jobweir_policy::{Field, Input, Policy, Value, decide};
use libloading::Library;

use crate::mixed_jobs::Call;

pub const LUA_5_1: &str = "liblua5.1.so.0";
pub const LUAJIT: &str = "libluajit-5.1.so.2";

/// A script, with calls that are ready to be made.
pub struct Script(State);

impl Script {
    pub fn new(library: &str, source: &str, calls: &[Call]) -> Self {
        let state = State::new(library);
        state.run(include_str!("native_lua.lua"));
        state.run(source);
        let [asked, recorded] = ["job_desc.", "job_rec."].map(|object| members_named(source, object));
        for Call { input, submission } in calls {
            let mut tables = vec![table(input, Object::JobDesc, &asked)];
            if let Some(submission) = submission {
                tables.extend([
                    table(input, Object::JobRec, &recorded),
                    table(submission, Object::JobDesc, &asked),
                ]);
            }
            state.run(&format!("add({})", tables.join(", ")));
        }
        Self(state)
    }

    pub fn make_all_calls(&self) {
        self.0.run("make_all()");
    }

    /// Fails unless each call is refused by the same rule as under the policy, or ends with the same fields.
    pub fn assert_decides(&self, policy: &Policy, calls: &[Call]) {
        for (number, call) in (1..).zip(calls).filter(|(_, call)| !call.is_beyond_a_script(policy)) {
            let decision = decide(policy, &call.input);
            let outcome = self.0.run(&format!("return outcome({number})"));
            let lines: Vec<_> = outcome.split('\n').collect();
            let is_same = |(field, line): (&Field, &&str)| {
                field.same(decision.job.get(*field), Some(&Value::from(*line)))
            };
            let fields = [Field::Qos, Field::Partition, Field::Features, Field::Gres];
            let is_alike = match &decision.refusal {
                Some(refusal) => {
                    lines.len() == 1
                        && outcome.split_once(": ").map(|(rule, _)| rule) == refusal.by.as_deref()
                }
                None => lines.len() == fields.len() && fields.iter().zip(&lines).all(is_same),
            };
            assert!(is_alike, "for call {number} the script gives {outcome:?}, and the policy {decision:#?}");
        }
    }
}

fn members_named<'s>(source: &'s str, object: &str) -> BTreeSet<&'s str> {
    let name =
        |rest: &'s str| rest.split(|letter: char| !letter.is_ascii_lowercase() && letter != '_').next();
    source.split(object).skip(1).filter_map(name).collect()
}

/// Some members, as Slurm would show them, in Lua's syntax.
fn table(input: &Input, object: Object, names: &BTreeSet<&str>) -> String {
    let entry = |name: &&str| {
        let key = members::key(name.as_bytes(), |other| members::get(input, object, b"", other));
        match members::get(input, object, &key.0, name.as_bytes())? {
            Member::Number(number) => Some(format!("{name} = {number},")),
            Member::Text(text) => Some(format!("{name} = {:?},", text.lossy())),
            other => panic!("the benchmark cannot give {name} as {other:?}"),
        }
    };
    format!("{{{}}}", names.iter().filter_map(entry).collect::<String>())
}

type Lua = *mut c_void;

/// An interpreter with the standard libraries. It lives as long as the process.
struct State {
    library: &'static Library,
    lua: Lua,
}

impl State {
    fn new(name: &str) -> Self {
        // SAFETY: neither library runs code as it loads, and the signatures are those of Lua 5.1's headers.
        unsafe {
            let library =
                Library::new(name).unwrap_or_else(|error| panic!("{error:?}; `make bench` gets {name}"));
            let library = Box::leak(Box::new(library));
            let lua = library.get::<unsafe extern "C" fn() -> Lua>("luaL_newstate").unwrap()();
            assert!(!lua.is_null());
            library.get::<unsafe extern "C" fn(Lua)>("luaL_openlibs").unwrap()(lua);
            Self { library, lua }
        }
    }

    /// The text that a chunk returns, if any.
    fn run(&self, chunk: &str) -> String {
        type Load = unsafe extern "C" fn(Lua, *const c_char) -> c_int;
        type ProtectedCall = unsafe extern "C" fn(Lua, c_int, c_int, c_int) -> c_int;
        type ToText = unsafe extern "C" fn(Lua, c_int, *mut usize) -> *const c_char;
        type SetTop = unsafe extern "C" fn(Lua, c_int);
        let (Self { library, lua }, chunk) = (self, CString::new(chunk).unwrap());
        // SAFETY: the signatures are those of Lua 5.1's headers. Loading and calling are protected and leave one
        // value on the stack, whose text is copied before it is popped.
        unsafe {
            let has_failed = library.get::<Load>("luaL_loadstring").unwrap()(*lua, chunk.as_ptr()) != 0
                || library.get::<ProtectedCall>("lua_pcall").unwrap()(*lua, 0, 1, 0) != 0;
            let text = library.get::<ToText>("lua_tolstring").unwrap()(*lua, -1, ptr::null_mut());
            let text =
                if text.is_null() { String::new() } else { CStr::from_ptr(text).to_string_lossy().into() };
            library.get::<SetTop>("lua_settop").unwrap()(*lua, 0);
            assert!(!has_failed, "{text}");
            text
        }
    }
}
