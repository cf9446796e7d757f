//! Values made of keywords. A client refuses a line that gets one wrong.

use jobweir_policy::Field;
use jobweir_policy::keywords::respelled;

use super::numbers::{self, INT_MAX};
use super::{after, is_any, is_space, members};

const SIGNALS: &[&str] = &[
    "hup", "int", "quit", "abrt", "kill", "alrm", "term", "chld", "usr1", "usr2", "pipe", "urg", "cont",
    "stop", "tstp", "ttin", "ttou", "xcpu",
];
const GOVERNORS: &[&str] = &["co", "perf", "pow", "user", "onde", "sche"];

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| after(text, prefix).is_some())
}

/// `--mail-type`. One known word is enough: Slurm skips the others.
pub(crate) fn is_mail_type(text: &str) -> bool {
    mail_type(text).is_some()
}

/// The events that `--mail-type` names. `none` anywhere clears them.
pub(crate) fn mail_type(text: &str) -> Option<String> {
    let known = Vec::from_iter(members(text, ',').filter(|word| respelled(Field::MailType, word).is_some()));
    let is_cleared = known.iter().any(|word| is_any(word, &["none"]));
    respelled(Field::MailType, &if is_cleared { String::new() } else { known.join(",") })
        .filter(|_| !known.is_empty())
}

/// A signal's name or number.
pub(crate) fn is_signal(text: &str) -> bool {
    let text = text.trim_matches(is_space);
    numbers::below(text, 0x1_0000).is_some_and(|number| number > 0)
        || is_any(after(text, "sig").unwrap_or(text), SIGNALS)
}

/// `--signal`: `[R][B]:SIGNAL[@SECONDS]`, with `B` only where there is a batch shell to signal.
pub(crate) fn is_warning(text: &str, allows_batch: bool) -> bool {
    let flags: &[&str] = if allows_batch { &["r", "b", "r", ":"] } else { &["r", ":"] };
    let text = flags.iter().fold(text, |text, flag| after(text, flag).unwrap_or(text));
    let (signal, seconds) = text.split_once('@').unwrap_or((text, ""));
    is_signal(signal) && numbers::below(seconds, 0x1_0000).is_some()
}

/// What `--distribution` means for a job's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Distribution {
    /// One task for each entry of the node list.
    Arbitrary,
    /// Blocks of this many tasks.
    Plane(i64),
    /// With `pack`: as few nodes as can be.
    Packed,
    #[default]
    Other,
}

/// `--distribution`. `plane_size` is the value of SLURM_DIST_PLANESIZE.
pub(crate) fn distribution(text: &str, plane_size: Option<&str>) -> Option<Distribution> {
    const PACKING: &[&str] = &["pack", "nopack"];
    if after(text, "plane").is_some() {
        let size = text.split_once('=').map(|(_, size)| size).or(plane_size)?;
        return numbers::positive(size).map(Distribution::Plane);
    }
    let (levels, packing) = text.split_once(',').unwrap_or((text, ""));
    if !packing.is_empty() && !is_any(packing, PACKING) {
        return None;
    }
    let is_packed = is_any(packing, &["pack"]) || is_any(levels, &["pack"]);
    let ordinary = if is_packed { Distribution::Packed } else { Distribution::Other };
    let is_inner = |level: &&str| is_any(level, &["*", "block", "cyclic", "fcyclic"]);
    match members(levels, ':').collect::<Vec<_>>().as_slice() {
        [only] if is_any(only, &["arbitrary", "hostfile"]) => Some(Distribution::Arbitrary),
        [only] if is_any(only, PACKING) => Some(ordinary),
        [nodes, inner @ ..] if is_any(nodes, &["*", "block", "cyclic"]) && inner.len() <= 2 => {
            inner.iter().all(is_inner).then_some(ordinary)
        }
        _ => None,
    }
}

/// `--acctg-freq`: `task=30,energy=0`, or a bare number.
pub(crate) fn is_sampling(text: &str) -> bool {
    let is_interval = |text| numbers::leading(text).is_some_and(|(seconds, _)| seconds >= 0);
    members(&text.to_ascii_lowercase(), ',').all(|term| {
        let of = |kind| term.split_once(kind).is_some_and(|(_, seconds)| is_interval(seconds));
        is_interval(term) || ["task=", "energy=", "network=", "filesystem="].into_iter().any(of)
    })
}

/// `--propagate`.
pub(crate) fn are_resource_limits(text: &str) -> bool {
    let limits = ["AS", "CORE", "CPU", "DATA", "FSIZE", "MEMLOCK", "NOFILE", "NPROC", "RSS", "STACK"];
    matches!(text, "ALL" | "NONE")
        || members(text, ',').all(|name| limits.contains(&name.strip_prefix("RLIMIT_").unwrap_or(name)))
}

/// `--profile`.
pub(crate) fn is_profile(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["none", "all", "energy", "task", "lustre", "network"].iter().any(|kind| text.contains(kind))
}

/// `--cpu-freq`: `GOVERNOR`, `FREQUENCY[:userspace]` or `LOW-HIGH[:GOVERNOR]`.
pub(crate) fn is_cpu_frequency(text: &str) -> bool {
    let is_frequency =
        |text| starts_with_any(text, &["lo", "hi", "med"]) || numbers::positive(text).is_some();
    let (range, governor) = text.split_once(':').map_or((text, None), |(range, name)| (range, Some(name)));
    let is_manual = governor.is_some_and(|name| after(name, "user").is_some());
    match range.split_once('-') {
        None if governor.is_none() => is_frequency(range) || starts_with_any(range, GOVERNORS),
        None => is_frequency(range) && is_manual,
        Some((low, high)) => {
            let falls = numbers::positive(low).zip(numbers::positive(high)).is_some_and(|(a, b)| a > b);
            let is_governed = governor.is_none_or(|name| starts_with_any(name, GOVERNORS)) && !is_manual;
            is_frequency(low) && is_frequency(high) && !falls && is_governed
        }
    }
}

/// `--gpu-freq`: `high,memory=900,verbose`.
pub(crate) fn is_gpu_frequency(text: &str) -> bool {
    let is_level = |level: &str| {
        ["low", "medium", "high", "highm1"].contains(&level)
            || (level.starts_with(|letter: char| letter.is_ascii_digit())
                && numbers::below(level, i64::MAX).is_some())
    };
    let is_term = |term: &str| term == "verbose" || is_level(term.strip_prefix("memory=").unwrap_or(term));
    !text.is_empty() && members(text, ',').all(is_term)
}

/// `--gpu-bind`.
pub(crate) fn is_gpu_binding(text: &str) -> bool {
    let text = after(text, "verbose,").unwrap_or(text);
    let is_list = |list: &str, radix| {
        let is_entry = |entry: &str| entry.chars().all(|letter| letter.is_digit(radix) || letter == '*');
        members(list, ',')
            .all(|entry| is_entry(entry.strip_prefix("0x").filter(|_| radix == 16).unwrap_or(entry)))
    };
    starts_with_any(text, &["closest", "none", "per_task:", "single:", "map:", "mask:"])
        || after(text, "map_gpu:").is_some_and(|list| is_list(list, 10))
        || after(text, "mask_gpu:").is_some_and(|list| is_list(list, 16))
}

/// `--mem-bind`.
pub(crate) fn is_memory_binding(text: &str, allows_sort: bool) -> bool {
    let words = ["p", "prefer", "q", "quiet", "v", "verbose", "no", "none", "rank", "local"];
    let sorting: &[&str] = if allows_sort { &["sort", "nosort"] } else { &[] };
    is_binding(text, &[&words, sorting].concat(), &["map_mem", "mapmem", "mask_mem", "maskmem"])
}

/// The kind of binding that `--mem-bind` asks for, and whether it sorts pages. The last word on each counts.
pub(crate) fn memory_binding(text: &str) -> (Option<&'static str>, bool) {
    let on_sorting = text.rsplit(',').find(|word| is_any(word, &["sort", "nosort"]));
    (text.rsplit(',').find_map(kind_of_binding), on_sorting.is_some_and(|word| is_any(word, &["sort"])))
}

fn kind_of_binding(word: &str) -> Option<&'static str> {
    match word {
        _ if is_any(word, &["no", "none"]) => Some("none"),
        _ if starts_with_any(word, &["map_mem", "mapmem"]) => Some("map_mem"),
        _ if starts_with_any(word, &["mask_mem", "maskmem"]) => Some("mask_mem"),
        _ => ["rank", "local"].into_iter().find(|kind| is_any(word, &[kind])),
    }
}

/// `--cpu-bind`.
pub(crate) fn is_cpu_binding(text: &str) -> bool {
    let manners = ["q", "quiet", "v", "verbose", "one_thread", "no", "none", "rank", "rank_ldom"];
    let units = ["socket", "sockets", "core", "cores", "thread", "threads", "ldom", "ldoms"];
    let lists = ["map_cpu", "mapcpu", "mask_cpu", "maskcpu", "map_ldom", "mapldom", "mask_ldom", "maskldom"];
    is_binding(text, &[&manners[..], &units].concat(), &lists)
}

/// Words between commas, of which some start a list of numbers that has commas too.
fn is_binding(text: &str, words: &[&str], lists: &[&str]) -> bool {
    let mut in_list = false;
    text.split(',').all(|part| {
        let is_number = part.starts_with(|letter: char| letter.is_ascii_digit())
            || (!part.is_empty() && part.chars().all(|letter| letter.is_ascii_hexdigit()));
        let opens_list = starts_with_any(part, lists)
            && part.split_once([':', '=']).is_some_and(|(_, first)| !first.is_empty());
        in_list = opens_list || (in_list && is_number);
        in_list || is_any(part, words)
    })
}

/// `--gres-flags`, in the releases that take a list.
pub(crate) fn are_gres_flags(text: &str, allows_task_sharing: bool) -> bool {
    let pairs =
        [["disable-binding", "enforce-binding"], ["multiple-tasks-per-sharing", "one-task-per-sharing"]];
    let has = |flag: &&str| members(text, ',').any(|member| member.eq_ignore_ascii_case(flag));
    let is_known = |member| {
        is_any(member, pairs.as_flattened())
            || (allows_task_sharing && is_any(member, &["allow-task-sharing"]))
    };
    members(text, ',').all(is_known) && !pairs.iter().any(|pair| pair.iter().all(has))
}

/// `--mem-update`: `MARGIN@DELAY`.
pub(crate) fn is_memory_update(text: &str) -> bool {
    let fits = |number: i64| (1..=0xffff).contains(&number);
    text.split_once('@').is_some_and(|(margin, delay)| {
        numbers::below(margin, INT_MAX).is_some_and(fits)
            && super::durations::minutes(delay).is_some_and(fits)
    })
}
