//! The kinds of value that the options of sbatch, salloc and srun take.

use jobweir_policy::{UNLIMITED, Value};

use crate::Client;
use crate::values::keywords::{self, Distribution};
use crate::values::numbers::{self, INT_MAX, UNSET_16, UNSET_32};
use crate::values::{dates, durations, is_any, members, nodes};

/// A kind of value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    /// What a message says that the option takes.
    pub(super) expects: &'static str,
    /// Reads the text, which is empty if the option was given none.
    pub(super) read: fn(&str, &Client) -> Option<Value>,
}

/// A syntax whose text is kept as it was typed, if it passes a test.
macro_rules! checked {
    ($expects:literal, |$text:ident $(, $client:ident)?| $test:expr) => {
        Syntax {
            expects: $expects,
            read: |$text, _client| {
                $(let $client = _client;)?
                ($test).then(|| $text.into())
            },
        }
    };
}

pub(super) const TEXT: Syntax = Syntax { expects: "text", read: |text, _| Some(text.into()) };
pub(super) const ON: Syntax = Syntax { expects: "no value", read: |_, _| Some(true.into()) };
pub(super) const OFF: Syntax = Syntax { expects: "no value", read: |_, _| Some(false.into()) };

pub(super) const COUNT: Syntax =
    Syntax { expects: "a whole number from 1 up", read: |text, _| numbers::positive(text).map(Value::from) };
pub(super) const NUMBER: Syntax =
    Syntax { expects: "a whole number", read: |text, _| numbers::below(text, INT_MAX).map(Value::from) };
pub(super) const SHORT_NUMBER: Syntax = Syntax {
    expects: "a whole number below 65534",
    read: |text, _| numbers::below(text, UNSET_16).map(Value::from),
};
pub(super) const NICE: Syntax = Syntax {
    expects: "a number within 2147483645 of 0",
    read: |text, _| if text.is_empty() { Some(100) } else { numbers::offset(text) }.map(Value::from),
};
pub(super) const SIZE: Syntax = Syntax {
    expects: "a whole number of MB, or one with K, M, G or T",
    read: |text, _| numbers::megabytes(text).map(|size| numbers::memory(size).into()),
};
/// Unlike for memory, 0 is not "all there is". A size that does not fit 32 bits is sent as 0.
pub(super) const DISK_SIZE: Syntax = Syntax {
    expects: SIZE.expects,
    read: |text, _| numbers::megabytes(text).map(|size| if size > UNSET_32 { 0 } else { size }.into()),
};
pub(super) const TIME_LIMIT: Syntax = Syntax {
    expects: "a time such as 30, 4:00:00 or 2-0",
    read: |text, _| durations::minutes(text).map(|time| if time == 0 { UNLIMITED } else { time }.into()),
};
pub(super) const DELAY: Syntax =
    Syntax { expects: TIME_LIMIT.expects, read: |text, _| durations::minutes(text).map(Value::from) };
pub(super) const MOMENT: Syntax = Syntax {
    expects: "a moment such as 2030-01-31T16:00, tomorrow or now+2hours",
    read: |text, client| dates::moment(text, client).map(Value::from),
};
pub(super) const DIRECTORY: Syntax =
    Syntax { expects: "a directory", read: |text, client| Some(absolute(text, &client.work_dir).into()) };
pub(super) const STREAM: Syntax = Syntax {
    expects: "a file",
    read: |text, _| Some(if is_any(text, &["none"]) { "/dev/null" } else { text }.into()),
};
pub(super) const REQUEUE: Syntax = Syntax {
    expects: "expedite, or no value",
    read: |text, client| {
        (!client.release.checks_requeue_value() || is_any(text, &["", "expedite"])).then(|| true.into())
    },
};

pub(super) const NODES: Syntax = checked!("a count or a rising range, such as 4 or 2-4", |text, client| {
    nodes::count(text, client.release).is_some()
});
pub(super) const LAYOUT: Syntax = checked!("SOCKETS[:CORES[:THREADS]]", |text| layout(text).is_some());
pub(super) const DISTRIBUTION: Syntax =
    checked!("block, cyclic, arbitrary or plane=SIZE", |text, client| distribution(text, client).is_some());
pub(super) const SHARING: Syntax = checked!("user, mcs or (from 24.05) topo", |text, client| {
    is_any(text, &["", "exclusive", "oversubscribe", "user", "mcs"])
        || (client.release.has_exclusive_topo() && is_any(text, &["topo"]))
        || (client.release.has_exclusive_allocation() && is_any(text, &["allocation"]))
});
pub(super) const PRIORITY: Syntax = checked!("TOP or a number from 0 up", |text| {
    (0..UNSET_32).contains(&numbers::leading_or_zero(text).0)
});
pub(super) const SWITCHES: Syntax =
    checked!("COUNT[@TIME]", |text| text.split('@').next().and_then(numbers::positive).is_some());
pub(super) const BIT: Syntax = Syntax {
    expects: "0 or 1",
    read: |text, _| numbers::below(text, 2).map(|bit| (bit == 1 || text.is_empty()).into()),
};
pub(super) const YES_OR_NO: Syntax = Syntax {
    expects: "yes or no",
    read: |text, _| is_any(text, &["yes", "no"]).then(|| is_any(text, &["yes"]).into()),
};
pub(super) const NO_KILL: Syntax =
    checked!("off, or no value", |text| is_any(text, &["", "set", "off", "no"]));
pub(super) const SEND_LIBS: Syntax = checked!("yes or no", |text| is_any(text, &["", "yes", "y", "no", "n"]));
pub(super) const OPEN_MODE: Syntax =
    checked!("append or truncate", |text| text.starts_with(['a', 'A', 't', 'T']));
pub(super) const LOGIN: Syntax = checked!("seconds, and then perhaps S or L", |text| {
    let (_, mode) = numbers::leading_or_zero(text);
    mode.is_empty() || mode.starts_with(['s', 'S', 'l', 'L'])
});
pub(super) const TREE_WIDTH: Syntax =
    checked!("off or a number", |text| is_any(text, &["off"]) || numbers::below(text, UNSET_16).is_some());
pub(super) const ACCELERATORS: Syntax = checked!("g, n or v", |text| text.contains(['g', 'n', 'v']));
pub(super) const DISPLAYS: Syntax =
    checked!("all, batch, first or last", |text| is_any(text, &["", "all", "batch", "first", "last"]));
pub(super) const MAIL_TYPE: Syntax =
    checked!("events such as BEGIN, END, FAIL or ALL", |text| keywords::is_mail_type(text));
pub(super) const SIGNAL: Syntax = checked!("a signal", |text| text.is_empty() || keywords::is_signal(text));
pub(super) const SIGNALS: Syntax =
    checked!("signals", |text| !text.is_empty() && members(text, ',').all(keywords::is_signal));
pub(super) const BATCH_WARNING: Syntax =
    checked!("[B:]SIGNAL[@SECONDS]", |text| keywords::is_warning(text, true));
pub(super) const WARNING: Syntax = checked!("SIGNAL[@SECONDS]", |text, client| {
    keywords::is_warning(text, client.release.takes_batch_signal_anywhere())
});
pub(super) const SAMPLING: Syntax = checked!("intervals such as task=30", |text| keywords::is_sampling(text));
pub(super) const RESOURCE_LIMITS: Syntax =
    checked!("ALL, NONE or limits such as STACK,NOFILE", |text| keywords::are_resource_limits(text));
pub(super) const PROFILE: Syntax =
    checked!("all, none, energy, task, lustre or network", |text| keywords::is_profile(text));
pub(super) const CPU_FREQUENCY: Syntax =
    checked!("a frequency, a governor or LOW-HIGH:GOVERNOR", |text| keywords::is_cpu_frequency(text));
pub(super) const GPU_FREQUENCY: Syntax =
    checked!("low, medium, high, highm1 or MHz", |text| keywords::is_gpu_frequency(text));
pub(super) const CPU_BINDING: Syntax =
    checked!("a binding such as cores or map_cpu:0,1", |text| keywords::is_cpu_binding(text));
pub(super) const GPU_BINDING: Syntax =
    checked!("a binding such as closest or single:1", |text| keywords::is_gpu_binding(text));
pub(super) const MEMORY_BINDING: Syntax =
    checked!("a binding such as local or map_mem:0,1", |text, client| {
        keywords::is_memory_binding(text, !client.release.refuses_page_sorting())
    });
pub(super) const MEMORY_UPDATE: Syntax = checked!("MARGIN@DELAY", |text| keywords::is_memory_update(text));
pub(super) const GRES_FLAGS: Syntax =
    checked!("enforce-binding or disable-binding", |text, client| are_gres_flags(text, client, false));
pub(super) const STEP_GRES_FLAGS: Syntax =
    checked!("enforce-binding or disable-binding", |text, client| are_gres_flags(text, client, true));

fn are_gres_flags(text: &str, client: &Client, is_srun: bool) -> bool {
    match client.release.takes_lists_of_gres_flags() {
        true => keywords::are_gres_flags(text, is_srun),
        false => is_any(text, &["enforce-binding", "disable-binding"]),
    }
}

/// A path made absolute as the clients do it, without resolving `.` or `..`.
pub(super) fn absolute(path: &str, directory: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("{directory}/{path}") }
}

/// The sockets, cores and threads of `-B`. `*` leaves one open.
pub(super) fn layout(text: &str) -> Option<[Option<i64>; 3]> {
    let mut parts = text.split(':');
    let mut next = || match numbers::range(parts.next().unwrap_or_default())? {
        (1, Some(INT_MAX)) => Some(None),
        (fewest, _) => Some(Some(fewest)),
    };
    Some([next()?, next()?, next()?])
}

pub(super) fn distribution(text: &str, client: &Client) -> Option<Distribution> {
    keywords::distribution(text, client.environment.get("SLURM_DIST_PLANESIZE").map(String::as_str))
}
