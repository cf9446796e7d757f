//! The functions that the adapter calls. No panic leaves them.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use jobweir_engine::status::Event;

use super::{Call, Host, Level, abi, c_string};
use crate::plugin::Plugin;
use crate::reply::Reply;

static PLUGIN: OnceLock<Plugin> = OnceLock::new();

/// The version of the ABI, which the adapter checks before anything else.
#[unsafe(no_mangle)]
extern "C" fn jobweir_abi() -> u32 {
    abi::VERSION
}

/// Starts the background threads and loads the policy.
///
/// # Safety
/// `adapter` is filled in as `jobweir.h` describes.
#[unsafe(no_mangle)]
unsafe extern "C" fn jobweir_start(adapter: &'static abi::Host) -> bool {
    let start = || {
        // SAFETY: the caller's promise.
        let host = unsafe { Host::new(adapter) }
            .map_err(|fault| format!("{fault}; run `jobweir plugin build` again"))?;
        let plugin =
            Plugin::start(Arc::new(host)).map_err(|error| format!("cannot start a thread: {error}"))?;
        // The library has its own copy of the standard library, so this hook is its alone.
        let log = PLUGIN.get_or_init(|| plugin).log.clone();
        panic::set_hook(Box::new(move |panic| log.lines(Level::Error, &panic.to_string())));
        Ok(())
    };
    let Err(fault): Result<(), String> =
        panic::catch_unwind(start).unwrap_or_else(|_| Err("failed to start".into()))
    else {
        return true;
    };
    // SAFETY: the string outlives the call.
    unsafe { (adapter.log)(Level::Error, c_string(fault.as_bytes()).as_ptr()) };
    false
}

/// Judges a submission or an update.
///
/// # Safety
/// `call` is filled in as `jobweir.h` describes, by the adapter that started the library.
#[unsafe(no_mangle)]
unsafe extern "C" fn jobweir_judge(call: &abi::Call, error: &mut i32) -> u32 {
    let Some(plugin) = PLUGIN.get() else { return abi::NO_POLICY };
    let began = Instant::now();
    // SAFETY: the caller's promise. A later one is made only after the first is gone, and alters nothing.
    let open = || unsafe { Call::new(&plugin.host, call) };
    // What threads share is replaced whole or guarded by a lock that tolerates a panic.
    let reply = panic::catch_unwind(AssertUnwindSafe(|| plugin.judge(open(), began))).unwrap_or_else(|_| {
        open().tell("the job policy failed on this request; please tell the cluster's administrators");
        Reply::Fault("SLURM_ERROR")
    });
    plugin.status.count(open().event(), reply.counts_as(), began.elapsed());
    match reply {
        Reply::Accept | Reply::Undecided => abi::ACCEPT,
        Reply::Retry => abi::RETRY,
        Reply::Loading => abi::LOADING,
        Reply::NoPolicy => abi::NO_POLICY,
        Reply::Returned(number) => {
            *error = number;
            abi::REFUSE
        }
        Reply::Refuse(code) | Reply::Invalid(code) | Reply::Fault(code) => {
            // The adapter has put its general error there.
            *error = plugin.host.error_number(code).unwrap_or(*error);
            if matches!(reply, Reply::Refuse(_)) { abi::REFUSE } else { abi::ABANDON }
        }
    }
}

/// Counts a call that the adapter could not read.
#[unsafe(no_mangle)]
extern "C" fn jobweir_wrong_layout(is_update: bool) {
    let event = if is_update { Event::Update } else { Event::Submit };
    PLUGIN.get().inspect(|plugin| plugin.status.count_wrong_layout(event));
}

/// Gives queued lines of the log and the journal a moment to be written, as slurmctld stops.
#[unsafe(no_mangle)]
extern "C" fn jobweir_flush() {
    let _ = panic::catch_unwind(|| PLUGIN.get().map(Plugin::flush));
}
