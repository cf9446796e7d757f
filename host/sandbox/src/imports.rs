//! The functions that a guest may call, and the data behind them.

use std::collections::BTreeMap;
use std::sync::Arc;

use jobweir_policy::extension::{Answer, FACTS, Leaf, Reading};
use jobweir_policy::{ClusterFacts, Text, UserFacts, Value};
use wasmtime::component::{Linker, WasmStr};
use wasmtime::{Result, StoreContextMut, Trap};

use crate::bindings::{interface, lower_changes, lower_leaves, lower_value, wit};
use crate::console::Console;
use crate::failure::Failure;
use crate::index::Indexes;
use crate::limits::Usage;
use crate::text::Lines;
use crate::wasi::Random;

/// The interfaces that the host offers.
pub(crate) const OFFERED: [&str; 6] = ["types", "job", "site", "cluster", "inherited", "report"];

/// The fuel for a call to the host, which takes about as long as this many instructions.
const CALL_FUEL: usize = 500;
/// The fuel for each string that the host makes in the guest's memory.
const STRING_FUEL: usize = 100;

/// The fuel for each scalar of the facts that the host looks at.
const FACT_FUEL: usize = 2000;

/// What an extension's entry in the policy gives it.
#[derive(Clone, Debug, Default)]
pub struct Grants {
    /// `Settings`.
    pub settings: Vec<Leaf>,
    /// The content of each file under `Files`, by its path from there.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The sandbox makes these from the files.
    pub indexes: Indexes,
}

/// The data of one store.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) grants: Arc<Grants>,
    /// The declared reads of the running hook.
    pub(crate) reads: Vec<(Text, Reading)>,
    /// The facts, if it has declared them.
    pub(crate) facts: Option<(Arc<ClusterFacts>, UserFacts)>,
    pub(crate) inherited: Option<Answer>,
    /// The size and path of the largest file that it has read.
    pub(crate) largest_file: (usize, String),
    pub(crate) log: Lines,
    pub(crate) console: Console,
    pub(crate) random: Random,
    pub(crate) usage: Usage,
}

pub(crate) type Context<'a> = StoreContextMut<'a, State>;

pub(crate) fn add_to(linker: &mut Linker<State>) -> Result<()> {
    let mut job = linker.instance(&interface("job"))?;
    job.func_wrap("get", get)?;
    job.func_wrap("is-specified", is_specified)?;

    let mut site = linker.instance(&interface("site"))?;
    site.func_wrap("settings", settings)?;
    site.func_wrap("list-files", list_files)?;
    site.func_wrap("read-file", read_file)?;
    site.func_wrap("look-up", look_up)?;

    linker.instance(&interface("cluster"))?.func_wrap("facts", facts)?;

    let mut inherited = linker.instance(&interface("inherited"))?;
    inherited.func_wrap("matches", inherited_matches)?;
    inherited.func_wrap("validate", inherited_validate)?;
    inherited.func_wrap("apply", inherited_apply)?;

    let mut report = linker.instance(&interface("report"))?;
    report.func_wrap("log", log)?;
    report.func_wrap("fail", fail)
}

/// Takes fuel for the host's work, which would otherwise let a loop of calls run almost for free.
pub(crate) fn charge<T>(store: &mut StoreContextMut<'_, T>, work: usize) -> Result<()> {
    let left = store.get_fuel()?.checked_sub(CALL_FUEL.saturating_add(work) as u64);
    store.set_fuel(left.unwrap_or(0))?;
    left.map(drop).ok_or_else(|| Trap::OutOfFuel.into())
}

fn cost_of_strings<'a>(strings: impl IntoIterator<Item = &'a String>) -> usize {
    strings.into_iter().map(|string| STRING_FUEL + string.len()).sum()
}

fn cost_of_value(value: Option<&Value>) -> usize {
    value.and_then(Value::as_text).map_or(0, |text| text.len())
}

fn reading(store: &mut Context<'_>, field: &WasmStr) -> Result<Reading> {
    let (field, reads) = (field.to_str(&*store)?, &store.data().reads);
    let Some((_, reading)) = reads.iter().find(|(name, _)| *name == *field) else {
        return Err(Failure(format!("read `{field}`, which it did not declare")).into());
    };
    let (reading, searched) = (reading.clone(), reads.len());
    charge(store, searched + cost_of_value(reading.value.as_ref()))?;
    Ok(reading)
}

fn get(mut store: Context<'_>, (field,): (WasmStr,)) -> Result<(Option<wit::Value>,)> {
    Ok((reading(&mut store, &field)?.value.as_ref().map(lower_value),))
}

fn is_specified(mut store: Context<'_>, (field,): (WasmStr,)) -> Result<(bool,)> {
    Ok((reading(&mut store, &field)?.specified,))
}

fn settings(mut store: Context<'_>, (path,): (Vec<String>,)) -> Result<(Vec<wit::Leaf>,)> {
    let all = &store.data().grants.settings;
    let leaves = lower_leaves(all, &path);
    let strings = leaves.iter().flat_map(|leaf| leaf.path.iter().chain([&leaf.text]));
    let work = 10 * all.len() + cost_of_strings(strings.chain(&path));
    charge(&mut store, work)?;
    Ok((leaves,))
}

fn facts(mut store: Context<'_>, (path,): (Vec<String>,)) -> Result<(Vec<wit::Leaf>,)> {
    let Some((cluster, owner)) = &store.data().facts else {
        return Err(Failure(format!("read `{FACTS}`, which it did not declare")).into());
    };
    let Some((leaves, looked_at)) = crate::facts::leaves(cluster, owner, &path) else {
        return Err(Failure("read facts other than `partitions`, `qos` and `associations`".into()).into());
    };
    let strings = leaves.iter().flat_map(|leaf| leaf.path.iter().chain([&leaf.text]));
    let work = FACT_FUEL * looked_at + cost_of_strings(strings.chain(&path));
    charge(&mut store, work)?;
    Ok((leaves,))
}

fn list_files(mut store: Context<'_>, (): ()) -> Result<(Vec<String>,)> {
    let paths: Vec<_> = store.data().grants.files.keys().cloned().collect();
    charge(&mut store, cost_of_strings(&paths))?;
    Ok((paths,))
}

fn read_file(mut store: Context<'_>, (path,): (String,)) -> Result<(Option<Vec<u8>>,)> {
    let grants = Arc::clone(&store.data().grants);
    let content = grants.files.get(&path);
    let (size, largest) = (content.map_or(0, Vec::len), &mut store.data_mut().largest_file);
    if size > largest.0 {
        *largest = (size, path.clone());
    }
    charge(&mut store, path.len() + size)?;
    Ok((content.cloned(),))
}

fn look_up(
    mut store: Context<'_>,
    (file, path): (String, Vec<String>),
) -> Result<(Result<Vec<wit::Leaf>, String>,)> {
    charge(&mut store, FACT_FUEL + cost_of_strings(path.iter().chain([&file])))?;
    let (leaves, looked_at) = match store.data().grants.indexes.find(&file, &path) {
        Ok((found, rest)) => crate::facts::under(&found, rest),
        Err(error) => return Ok((Err(error),)),
    };
    let strings = leaves.iter().flat_map(|leaf| leaf.path.iter().chain([&leaf.text]));
    charge(&mut store, FACT_FUEL * looked_at + cost_of_strings(strings))?;
    Ok((Ok(leaves),))
}

fn inherited(store: &mut Context<'_>) -> Result<Answer> {
    let answer = store.data().inherited.clone().ok_or_else(nothing_inherited)?;
    let work = match &answer {
        Answer::Edits { edits, warnings } => {
            let edits = edits.iter().map(|(_, value)| STRING_FUEL + cost_of_value(value.as_ref()));
            edits.sum::<usize>() + cost_of_strings(warnings)
        }
        Answer::Refuse(message) => message.len(),
        Answer::Holds(_) | Answer::Value(_) => 0,
    };
    charge(store, work)?;
    Ok(answer)
}

fn nothing_inherited() -> wasmtime::Error {
    Failure("called an inherited behaviour that this key does not have".into()).into()
}

fn inherited_matches(mut store: Context<'_>, (): ()) -> Result<(bool,)> {
    match inherited(&mut store)? {
        Answer::Holds(holds) => Ok((holds,)),
        _ => Err(nothing_inherited()),
    }
}

fn inherited_validate(mut store: Context<'_>, (): ()) -> Result<(Result<bool, String>,)> {
    match inherited(&mut store)? {
        Answer::Holds(holds) => Ok((Ok(holds),)),
        Answer::Refuse(message) => Ok((Err(message),)),
        _ => Err(nothing_inherited()),
    }
}

fn inherited_apply(mut store: Context<'_>, (): ()) -> Result<(Result<wit::Changes, String>,)> {
    match inherited(&mut store)? {
        Answer::Edits { edits, warnings } => Ok((Ok(lower_changes(&edits, &warnings)),)),
        Answer::Refuse(message) => Ok((Err(message),)),
        _ => Err(nothing_inherited()),
    }
}

fn log(mut store: Context<'_>, (line,): (String,)) -> Result<()> {
    charge(&mut store, line.len())?;
    store.data_mut().log.push(&line);
    Ok(())
}

fn fail(mut store: Context<'_>, (message,): (String,)) -> Result<()> {
    // The message says it all; what was printed before it stays in the log.
    store.data_mut().console.clear_stderr_tail();
    Err(Failure(message).into())
}
