//! The fields whose text stands for numbers in Slurm's request, such as `MailType`.
//!
//! Each text has one spelling, in which a policy reads it. An empty text stands for the numbers of a request without
//! the option.

use super::Field;
use crate::syntax::{dates, names, units};

/// The values of a field's members. Most fields have only one.
pub type Members = [u64; 3];

type Words = &'static [(&'static str, u64)];

const UNSET_16: u64 = 0xfffe;
const UNSET_32: u64 = 0xffff_fffe;

const MAIL_TYPES: Words = &[
    ("begin", 1),
    ("end", 1 << 1),
    ("fail", 1 << 2),
    ("requeue", 1 << 3),
    ("time_limit", 1 << 4),
    ("time_limit_90", 1 << 5),
    ("time_limit_80", 1 << 6),
    ("time_limit_50", 1 << 7),
    ("stage_out", 1 << 8),
    ("array_tasks", 1 << 9),
    ("invalid_depend", 1 << 10),
];
const ALL_MAIL: u64 = 0b101_0000_1111;
/// Bits of `bitflags`.
const GRES_FLAGS: Words = &[
    ("enforce-binding", 1 << 4),
    ("disable-binding", 1 << 19),
    ("one-task-per-sharing", 1 << 38),
    ("multiple-tasks-per-sharing", 1 << 39),
    ("allow-task-sharing", 1 << 40),
];
const PROFILES: Words =
    &[("none", 1), ("energy", 1 << 1), ("task", 1 << 2), ("lustre", 1 << 3), ("network", 1 << 4)];
const OPEN_MODES: Words = &[("append", 1), ("truncate", 2)];
const DISPLAYS: Words = &[("all", 1), ("batch", 2), ("first", 4), ("last", 8)];
/// The values of `shared` that `--exclusive=` names.
const EXCLUSIVE_MODES: Words = &[("user", 2), ("mcs", 3), ("topo", 4)];
/// With Linux's numbers.
const SIGNALS: Words = &[
    ("HUP", 1),
    ("INT", 2),
    ("QUIT", 3),
    ("ABRT", 6),
    ("KILL", 9),
    ("USR1", 10),
    ("USR2", 12),
    ("PIPE", 13),
    ("ALRM", 14),
    ("TERM", 15),
    ("CHLD", 17),
    ("CONT", 18),
    ("STOP", 19),
    ("TSTP", 20),
    ("TTIN", 21),
    ("TTOU", 22),
    ("URG", 23),
    ("XCPU", 24),
];
const SIGNAL_FLAGS: Words = &[("R", 1 << 8), ("B", 1)];
const NODE_LAYOUTS: Words = &[("cyclic", 1), ("block", 2), ("arbitrary", 3), ("plane", PLANE)];
const INNER_LAYOUTS: Words = &[("cyclic", 1), ("block", 2), ("fcyclic", 3)];
const PACKING: Words = &[("pack", 0x80_0000), ("nopack", 0x40_0000)];
const PLANE: u64 = 4;
const NO_LAYOUT: u64 = 0x2000;
/// This bit marks a name among frequencies in kHz.
const NAMED: u64 = 1 << 31;
const LEVELS: Words =
    &[("low", NAMED | 1), ("medium", NAMED | 2), ("high", NAMED | 3), ("highm1", NAMED | 4)];
const GOVERNORS: Words = &[
    ("conservative", NAMED | 1 << 27),
    ("ondemand", NAMED | 1 << 26),
    ("performance", NAMED | 1 << 25),
    ("powersave", NAMED | 1 << 24),
    ("userspace", NAMED | 1 << 23),
    ("schedutil", NAMED | 1 << 22),
];

/// The numbers that a text stands for, unless it cannot be read.
pub fn members(field: Field, text: &str) -> Option<Members> {
    let one = |number| Some([number, 0, 0]);
    match field {
        Field::Distribution => distribution(text),
        Field::CpuFreq => frequencies(text),
        Field::ExclusiveMode if text.is_empty() => one(UNSET_16),
        _ if text.is_empty() => one(0),
        Field::MailType if text.eq_ignore_ascii_case("none") => one(0),
        Field::MailType => one(bits(MAIL_TYPES, Some(ALL_MAIL), text)?),
        Field::Profile if text.eq_ignore_ascii_case("all") => one(u32::MAX.into()),
        Field::Profile => one(bits(PROFILES, Some(0b1_1110), text)?),
        Field::GresFlags => one(bits(GRES_FLAGS, None, text)?),
        Field::OpenMode => one(number_of(OPEN_MODES, text)?),
        Field::X11 => one(number_of(DISPLAYS, text)?),
        Field::ExclusiveMode => one(number_of(EXCLUSIVE_MODES, text)?),
        Field::Signal => signal(text),
        Field::MemoryUpdate => {
            let (margin, delay) = text.split_once('@')?;
            Some([short(margin)?, u16::try_from(units::minutes(delay)?).ok()?.into(), 0])
        }
        _ => None,
    }
}

/// The text for a field's numbers.
pub fn text(field: Field, [first, second, third]: Members) -> String {
    let one_of = |words| name_of(words, first).unwrap_or_default().to_owned();
    match field {
        Field::MailType => names_in(MAIL_TYPES, first).join(","),
        Field::Profile => names_in(PROFILES, if first > 1 { first & !1 } else { first }).join(","),
        Field::GresFlags => names_in(GRES_FLAGS, first).join(","),
        Field::OpenMode => one_of(OPEN_MODES),
        Field::X11 => one_of(DISPLAYS),
        Field::ExclusiveMode => one_of(EXCLUSIVE_MODES),
        Field::Signal if first > 0 => {
            let flags = names_in(SIGNAL_FLAGS, third).concat();
            format!("{flags}{}{}@{second}", if flags.is_empty() { "" } else { ":" }, named(SIGNALS, first))
        }
        Field::MemoryUpdate if first > 0 && first != UNSET_16 => format!("{first}@{second}"),
        Field::Distribution if first != UNSET_32 => {
            let levels = [(NODE_LAYOUTS, 0), (INNER_LAYOUTS, 4), (INNER_LAYOUTS, 8)];
            let levels = levels.iter().map_while(|(words, shift)| name_of(words, first >> shift & 0xf));
            let size = if first & 0xffff == PLANE { format!("={second}") } else { String::new() };
            let layout = Vec::from_iter(levels).join(":") + &size;
            let parts = [layout.as_str()].into_iter().chain(names_in(PACKING, first));
            Vec::from_iter(parts.filter(|part| !part.is_empty())).join(",")
        }
        Field::CpuFreq => {
            let is_set = |number: &u64| *number != UNSET_32 && *number != 0;
            let range =
                Vec::from_iter([first, second].into_iter().filter(is_set).map(|it| named(LEVELS, it)));
            let governor = Some(third).filter(is_set).map(|it| named(GOVERNORS, it));
            Vec::from_iter((!range.is_empty()).then(|| range.join("-")).into_iter().chain(governor)).join(":")
        }
        _ => String::new(),
    }
}

/// A text in the spelling in which a policy reads it, unless it cannot be read.
pub fn respelled(field: Field, typed: &str) -> Option<String> {
    match field {
        Field::Weekday => dates::weekday(typed).map(String::from),
        _ => members(field, typed).map(|members| text(field, members)),
    }
}

/// What a message says that the field takes.
pub fn expected(field: Field) -> String {
    let listed = |words: Words| Vec::from_iter(words.iter().map(|(name, _)| *name)).join(", ");
    match field {
        Field::MailType => format!("all, {}", listed(MAIL_TYPES)),
        Field::Profile => format!("all, {}", listed(PROFILES)),
        Field::GresFlags => listed(GRES_FLAGS),
        Field::OpenMode => listed(OPEN_MODES),
        Field::X11 => listed(DISPLAYS),
        Field::ExclusiveMode => listed(EXCLUSIVE_MODES),
        Field::Weekday => "a day such as Saturday or sat".to_owned(),
        _ => format!("what {} takes, such as {}", field.row().option, field.row().example),
    }
}

/// Whether a value of `GresFlags` has `enforce-binding`.
pub(crate) fn binds_gres(flags: &str) -> bool {
    names::split(flags).any(|flag| flag == GRES_FLAGS[0].0)
}

fn number_of(words: Words, name: &str) -> Option<u64> {
    words.iter().find(|(own, _)| own.eq_ignore_ascii_case(name.trim())).map(|(_, number)| *number)
}

fn name_of(words: Words, number: u64) -> Option<&'static str> {
    words.iter().find(|(_, own)| *own == number).map(|(name, _)| *name)
}

fn named(words: Words, number: u64) -> String {
    name_of(words, number).map_or_else(|| number.to_string(), String::from)
}

fn names_in(words: Words, bits: u64) -> Vec<&'static str> {
    words.iter().filter(|(_, bit)| bits & bit != 0).map(|(name, _)| *name).collect()
}

fn bits(words: Words, all: Option<u64>, list: &str) -> Option<u64> {
    let of = |name: &str| number_of(words, name).or(all.filter(|_| name.eq_ignore_ascii_case("all")));
    names::split(list).try_fold(0, |bits, name| Some(bits | of(name)?))
}

fn short(text: &str) -> Option<u64> {
    text.trim().parse::<u16>().ok().map(u64::from)
}

/// `[R][B]:SIGNAL[@SECONDS]`, as the signal, the seconds and the flags.
fn signal(text: &str) -> Option<Members> {
    let text = text.to_ascii_uppercase();
    let (flags, rest) = text.split_once(':').unwrap_or(("", &text));
    let flags =
        flags.chars().try_fold(0, |bits, flag| Some(bits | number_of(SIGNAL_FLAGS, &flag.to_string())?))?;
    let (name, seconds) = rest.split_once('@').unwrap_or((rest, "60"));
    let signal = short(name).or_else(|| number_of(SIGNALS, name.trim().trim_start_matches("SIG")))?;
    let seconds = if seconds.is_empty() { 0 } else { short(seconds)? };
    (signal > 0).then_some([signal, seconds, flags])
}

/// `NODES[:SOCKETS[:CORES]][,PACKING]` or `plane=SIZE`, as the layout and the size of a plane.
fn distribution(text: &str) -> Option<Members> {
    let text = text.to_ascii_lowercase();
    let (layout, packing) = match text.split_once(',') {
        Some((layout, packing)) => {
            (layout, if packing.is_empty() { 0 } else { number_of(PACKING, packing)? })
        }
        None => number_of(PACKING, &text).map_or((text.as_str(), 0), |packing| ("", packing)),
    };
    if let Some(size) = layout.strip_prefix("plane=") {
        return Some([PLANE | packing, short(size).filter(|size| (1..UNSET_16).contains(size))?, 0]);
    }
    let level = |words, name: &str, usual| if name == "*" { Some(usual) } else { number_of(words, name) };
    let bits = match *Vec::from_iter(layout.split(':').filter(|level| !level.is_empty())) {
        [] => NO_LAYOUT,
        ["arbitrary" | "hostfile"] => 3,
        [nodes, ref inner @ ..] if inner.len() <= 2 => {
            let nodes = level(&NODE_LAYOUTS[..2], nodes, 2)?;
            let sockets = inner.first().map_or(Some(0), |name| level(INNER_LAYOUTS, name, 1))?;
            let cores = inner.get(1).map_or(Some(0), |name| level(INNER_LAYOUTS, name, sockets))?;
            nodes | sockets << 4 | cores << 8
        }
        _ => return None,
    };
    Some([bits | packing, UNSET_16, 0])
}

/// `GOVERNOR`, `FREQUENCY[:GOVERNOR]` or `LOW-HIGH[:GOVERNOR]`. Slurm reads only the first letters of a name.
fn frequencies(text: &str) -> Option<Members> {
    let text = text.to_ascii_lowercase();
    let governor = |text: &str| {
        let place =
            ["co", "onde", "perf", "pow", "user", "sche"].iter().position(|it| text.starts_with(it))?;
        Some(GOVERNORS[place].1)
    };
    let frequency = |text: &str| {
        let starts = [("lo", 0), ("med", 1), ("him1", 3), ("highm1", 3), ("hi", 2)];
        let level =
            starts.iter().find(|(start, _)| text.starts_with(start)).map(|(_, place)| LEVELS[*place].1);
        let number = || text.parse().ok().filter(|number| (1..NAMED).contains(number));
        if text.is_empty() { Some(UNSET_32) } else { level.or_else(number) }
    };
    let (range, governor) = match text.split_once(':') {
        Some((range, name)) => (range, governor(name)?),
        None => governor(&text).map_or((text.as_str(), UNSET_32), |governor| ("", governor)),
    };
    let (low, high) = range.split_once('-').unwrap_or(("", range));
    Some([frequency(low)?, frequency(high)?, governor])
}
