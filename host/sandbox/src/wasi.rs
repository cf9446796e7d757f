//! As much of WASI 0.2 as a language's runtime needs, with the same answers on every machine.
//!
//! There are no arguments, variables, input or folders. What is printed is logged. Runtimes import far more
//! than they call, so every other function of these packages links, and fails the call that reaches it.

use jobweir_policy::Value;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, ComponentType, Linker, LinkerInstance, Lower, Resource, ResourceType};
use wasmtime::{Error, Result};

use crate::console::Stream;
use crate::failure::Failure;
use crate::imports::{Context, State, charge};
use crate::limits::RANDOM_BYTES;

/// What a language's standard library imports.
const PACKAGES: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];

/// The bytes that a stream says it will take at once.
const WRITE_SIZE: u64 = 4096;
/// The fuel for each byte that is printed or drawn.
const BYTE_FUEL: usize = 100;

/// Stands for every WASI resource. Only the standard streams are told apart, by their file descriptors.
struct Object;
type Handle = Resource<Object>;

const STDIN: u32 = 0;
const STDOUT: u32 = 1;
const STDERR: u32 = 2;

#[derive(ComponentType, Lower)]
#[component(variant)]
enum StreamError {
    #[component(name = "last-operation-failed")]
    #[expect(dead_code, reason = "the type must have all of WASI's cases")]
    Failed(Handle),
    #[component(name = "closed")]
    Closed,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

/// The random numbers of one instance. Every instance draws the same.
pub(crate) struct Random(fastrand::Rng);

impl Default for Random {
    fn default() -> Self {
        Self(fastrand::Rng::with_seed(0))
    }
}

/// `cli/stdout` for `wasi:cli/stdout@0.2.3`; none for an import that is not offered.
pub(crate) fn offered(import: &str) -> Option<&str> {
    let (name, version) = import.strip_prefix("wasi:")?.split_once('@')?;
    let (package, _) = name.split_once('/')?;
    (PACKAGES.contains(&package) && version.starts_with("0.2.")).then_some(name)
}

/// Defines whatever the component imports of WASI, at the versions that it asks for.
pub(crate) fn add_to(linker: &mut Linker<State>, component: &Component) -> Result<()> {
    let engine = component.engine();
    for (import, item) in component.component_type().imports(engine) {
        let (Some(interface), ComponentItem::ComponentInstance(wanted)) = (offered(import), item.ty) else {
            continue;
        };
        let mut instance = linker.instance(import)?;
        for (name, item) in wanted.exports(engine) {
            match item.ty {
                ComponentItem::ComponentFunc(_) => define(&mut instance, interface, name)?,
                ComponentItem::Resource(_) => {
                    instance.resource(name, ResourceType::host::<Object>(), |_, _| Ok(()))?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn define(instance: &mut LinkerInstance<'_, State>, interface: &str, name: &str) -> Result<()> {
    match (interface, name.strip_prefix("[method]").unwrap_or(name)) {
        ("cli/environment", "get-environment") => constant(instance, name, Vec::<(String, String)>::new),
        ("cli/environment", "get-arguments") => constant(instance, name, Vec::<String>::new),
        ("cli/environment", "initial-cwd") => constant(instance, name, || None::<String>),
        ("cli/exit", _) => refuse(instance, name, "exited".into()),
        ("cli/stdin", "get-stdin") => constant(instance, name, || Handle::new_own(STDIN)),
        ("cli/stdout", "get-stdout") => constant(instance, name, || Handle::new_own(STDOUT)),
        ("cli/stderr", "get-stderr") => constant(instance, name, || Handle::new_own(STDERR)),
        (_, "get-terminal-stdin" | "get-terminal-stdout" | "get-terminal-stderr") => {
            constant(instance, name, || None::<Handle>)
        }
        // Go's runtime takes 0 for a broken clock.
        ("clocks/monotonic-clock", "now") => constant(instance, name, || 1_000_000_000_u64),
        ("clocks/monotonic-clock", "resolution") => constant(instance, name, || 1_u64),
        ("clocks/wall-clock", "now") => instance.func_wrap(name, now),
        ("clocks/wall-clock", "resolution") => {
            constant(instance, name, || Datetime { seconds: 1, nanoseconds: 0 })
        }
        ("filesystem/preopens", "get-directories") => constant(instance, name, Vec::<(Handle, String)>::new),
        ("io/streams", "input-stream.read" | "input-stream.blocking-read") => instance.func_wrap(name, read),
        ("io/streams", "output-stream.check-write") => {
            property(instance, name, || Ok::<_, StreamError>(WRITE_SIZE))
        }
        ("io/streams", "output-stream.write" | "output-stream.blocking-write-and-flush") => {
            instance.func_wrap(name, write)
        }
        ("io/streams", "output-stream.flush" | "output-stream.blocking-flush") => {
            property(instance, name, || Ok::<_, StreamError>(()))
        }
        (_, "get-random-bytes" | "get-insecure-random-bytes") => instance.func_wrap(name, random_bytes),
        (_, "get-random-u64" | "get-insecure-random-u64") => instance.func_wrap(name, random_number),
        ("random/insecure-seed", "insecure-seed") => constant(instance, name, || (0_u64, 0_u64)),
        _ => refuse(instance, name, lacking(interface, name)),
    }
}

fn lacking(interface: &str, name: &str) -> String {
    let what = match interface.split('/').next() {
        Some("sockets") => "has no network",
        Some("filesystem") => "has only the files under `Files`",
        _ if name.contains("subscribe") || interface == "io/poll" => "cannot sleep or wait",
        _ => "cannot do that",
    };
    format!("called `{name}` of `wasi:{interface}`, but an extension {what}")
}

/// Defines a function without parameters.
fn constant<T: Lower + 'static>(
    instance: &mut LinkerInstance<'_, State>,
    name: &str,
    answer: fn() -> T,
) -> Result<()> {
    instance.func_wrap(name, move |mut store, (): ()| charge(&mut store, 0).map(|()| (answer(),)))
}

/// Defines a method that answers alike for every resource.
fn property<T: Lower + 'static>(
    instance: &mut LinkerInstance<'_, State>,
    name: &str,
    answer: fn() -> T,
) -> Result<()> {
    instance.func_wrap(name, move |mut store, _: (Handle,)| charge(&mut store, 0).map(|()| (answer(),)))
}

fn refuse(instance: &mut LinkerInstance<'_, State>, name: &str, words: String) -> Result<()> {
    instance.func_new(name, move |_, _, _, _| Err(Error::from(Failure(words.clone()))))
}

/// The job's time for a hook that declares `Now`, and otherwise the start of 1970: an answer may depend only on
/// what was declared.
fn now(mut store: Context<'_>, (): ()) -> Result<(Datetime,)> {
    let reads = &store.data().reads;
    let seconds = match reads.iter().find(|(name, _)| name == "Now").and_then(|(_, now)| now.value.as_ref()) {
        Some(Value::Number(seconds)) => u64::try_from(*seconds).unwrap_or(0),
        _ => 0,
    };
    let searched = reads.len();
    charge(&mut store, searched)?;
    Ok((Datetime { seconds, nanoseconds: 0 },))
}

fn read(mut store: Context<'_>, _: (Handle, u64)) -> Result<(Result<Vec<u8>, StreamError>,)> {
    charge(&mut store, 0)?;
    Ok((Err(StreamError::Closed),))
}

fn write(mut store: Context<'_>, (stream, bytes): (Handle, Vec<u8>)) -> Result<(Result<(), StreamError>,)> {
    charge(&mut store, BYTE_FUEL * bytes.len())?;
    let stream = if stream.rep() == STDERR { Stream::Error } else { Stream::Output };
    let State { console, log, .. } = store.data_mut();
    console.write(stream, &bytes, log);
    Ok((Ok(()),))
}

fn random_bytes(mut store: Context<'_>, (count,): (u64,)) -> Result<(Vec<u8>,)> {
    let count = usize::try_from(count).ok().filter(|count| *count <= RANDOM_BYTES);
    let count = count.ok_or_else(|| Failure(format!("asked for more than {RANDOM_BYTES} random bytes")))?;
    charge(&mut store, BYTE_FUEL * count)?;
    let Random(random) = &mut store.data_mut().random;
    Ok((std::iter::repeat_with(|| random.u8(..)).take(count).collect(),))
}

fn random_number(mut store: Context<'_>, (): ()) -> Result<(u64,)> {
    charge(&mut store, 0)?;
    Ok((store.data_mut().random.0.u64(..),))
}
