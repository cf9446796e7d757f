//! Compiles a component in a process of its own. A small one can take the compiler minutes and gigabytes.
//!
//! The child reads the component, and writes a cache entry or, on standard error, what is wrong with it.

use std::collections::BTreeMap;
use std::io::{self, Read as _, Write as _};
use std::os::unix::process::ExitStatusExt as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use wasmtime::Engine;

use crate::cache::CheckSpace;
use crate::{LoadError, cache, limits, program, supervisor, text};

/// The memory of the child, and its seconds of processor time. JavaScript's interpreter needs most of the first.
const MEMORY: u64 = 1 << 30;
const SECONDS: u64 = 600;
/// The compiled code, which the parent keeps in memory.
const CODE: u64 = 256 << 20;
const POLL: Duration = Duration::from_millis(50);
/// The child's exit status for a component that is not valid.
const INVALID: u8 = 10;

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
/// By entry, why a component passed a limit. A policy that fails to load is tried again every minute.
static OVER_LIMIT: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// From now on, components are compiled by `PROGRAM compile`, and not in this process. Only the first call counts.
pub fn compile_with(program: PathBuf) {
    let _ = PROGRAM.set(program);
}

/// The cache entry of this name for a component. `functions` is the folder that keeps those, and `tick` is called every
/// second.
pub(crate) fn entry(
    engine: &Engine,
    name: &str,
    component: &[u8],
    functions: Option<&Path>,
    tick: &dyn Fn(Duration),
) -> Result<Vec<u8>, LoadError> {
    let Some(program) = PROGRAM.get() else { return compile(engine, name, component) };
    let over_limit = || OVER_LIMIT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(reason) = over_limit().get(name) {
        return Err(LoadError::NotCompiled(reason.clone()));
    }
    let mut child = start(program, functions)
        .map_err(|error| LoadError::NotCompiled(format!("cannot run `{}`: {error}", program.display())))?;
    let (entry, stderr) = exchange(&mut child, component, tick).map_err(LoadError::NotCompiled)?;
    let status = child.wait().ok();
    let limit = match status.map(|status| (status.code(), status.signal())) {
        _ if entry.len() as u64 > CODE => format!("its code is larger than {} MiB", CODE >> 20),
        _ if cache::code_in(name, &entry).is_some() => return Ok(entry),
        Some((Some(code), _)) if code == i32::from(INVALID) => {
            return Err(LoadError::Invalid(text::line(&stderr)));
        }
        _ if stderr.contains("memory allocation") => {
            format!("that takes more than {} MiB of memory", MEMORY >> 20)
        }
        Some((_, Some(libc::SIGXCPU))) => format!("that takes more than {SECONDS} s of processor time"),
        Some((_, Some(signal))) => {
            return Err(LoadError::NotCompiled(format!("the compiler was ended by signal {signal}")));
        }
        _ => {
            let advice = "if jobweir was upgraded, restart slurmctld";
            let message =
                format!("`{}` gave no code that fits this process; {advice}. {stderr}", program.display());
            return Err(LoadError::NotCompiled(text::line(&message)));
        }
    };
    over_limit().insert(name.to_owned(), limit.clone());
    Err(LoadError::NotCompiled(limit))
}

fn compile(engine: &Engine, name: &str, component: &[u8]) -> Result<Vec<u8>, LoadError> {
    let code = engine
        .precompile_component(component)
        .map_err(|error| LoadError::Invalid(program::message(&error)))?;
    Ok(cache::entry_of(name, &code))
}

fn start(program: &Path, functions: Option<&Path>) -> io::Result<Child> {
    let mut command = Command::new(program);
    command
        .arg("compile")
        .args(functions.into_iter().flat_map(|folder| [Path::new("--functions"), folder]))
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
}

/// What the child writes on its two streams. It has ended, or been killed, when this returns.
fn exchange(
    child: &mut Child,
    component: &[u8],
    tick: &dyn Fn(Duration),
) -> Result<(Vec<u8>, String), String> {
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut input, output), errors) = pipes.ok_or("the compiler has no pipes")?;
    let (done, answer) = mpsc::channel();
    let talk = move || {
        // The child reads all before it writes, and what it says fits in a pipe.
        let _ = input.write_all(component);
        drop(input);
        let (mut entry, mut stderr) = (Vec::new(), Vec::new());
        let _ = output.take(CODE + 1).read_to_end(&mut entry);
        let _ = errors.take(4096).read_to_end(&mut stderr);
        let _ = done.send((entry, String::from_utf8_lossy(&stderr).into_owned()));
    };
    thread::scope(|scope| {
        let (began, mut seconds) = (Instant::now(), 0);
        let mut listen = || loop {
            if began.elapsed().as_secs() > seconds {
                seconds += 1;
                tick(began.elapsed());
            }
            match answer.recv_timeout(POLL) {
                Ok(answer) => return Ok(answer),
                Err(mpsc::RecvTimeoutError::Timeout) => supervisor::ask()?,
                Err(error) => return Err(error.to_string()),
            }
        };
        let talker = thread::Builder::new().name("jobweir-compile".into()).spawn_scoped(scope, talk);
        let answer = talker.map_err(|error| error.to_string()).and_then(|_| listen());
        if answer.is_err() {
            let _ = child.kill().and_then(|()| child.wait());
        }
        answer
    })
}

/// Bounds this process, and cuts it loose from the files and signal mask of the slurmctld that started it.
#[expect(unsafe_code, reason = "nothing in this process owns what it inherited")]
pub fn limit_this_process() -> io::Result<()> {
    // A socket of slurmctld's that stayed open here would keep the next slurmctld from listening.
    let open = fs::read_dir("/dev/fd")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    // SAFETY: it is called before this process opens anything that it keeps, and zeros are a set of no signals.
    unsafe {
        for descriptor in Vec::<i32>::from_iter(open).into_iter().filter(|descriptor| *descriptor > 2) {
            libc::close(descriptor);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
    }
    for (resource, limit) in [(Resource::Data, MEMORY), (Resource::Cpu, SECONDS), (Resource::Core, 0)] {
        let Rlimit { current, maximum } = getrlimit(resource);
        setrlimit(resource, Rlimit { current: Some(current.map_or(limit, |own| own.min(limit))), maximum })?;
    }
    // If slurmctld's control group runs out of memory, this is the process to end.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    Ok(())
}

/// The child's work. Gives its exit status. `functions` is a cache's folder, with its test for room.
pub fn compile_for_parent(functions: Option<(&Path, CheckSpace)>) -> io::Result<u8> {
    let (engine, mut component) = (limits::engine().map_err(io::Error::other)?, Vec::new());
    io::stdin().read_to_end(&mut component)?;
    let name = cache::name(engine, &component);
    let compile = |engine: &Engine| compile(engine, &name, &component);
    match functions.map_or_else(
        || compile(engine),
        |folder| cache::reusing_functions(engine, folder, &component, compile),
    ) {
        Ok(entry) => {
            let mut output = io::stdout().lock();
            output.write_all(&entry).and_then(|()| output.flush()).map(|()| 0)
        }
        Err(LoadError::Invalid(message)) => io::stderr().write_all(message.as_bytes()).map(|()| INVALID),
        Err(error) => Err(io::Error::other(error)),
    }
}
