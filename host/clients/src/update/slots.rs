//! The members of Slurm's request that `scontrol update` fills in. One that has a field need not be here.

use super::keys::ValueKind;
use super::switch;
use super::words::Setting;
use crate::Client;
use crate::slots::Slots;
use crate::values::{dates, keywords, numbers};

/// The slot of each key whose value goes into one as it is read.
const SLOTS: &[(&str, &str)] = &[
    ("ArrayTaskThrottle", "array_inx"),
    ("BurstBuffer", "burst_buffer"),
    ("Clusters", "clusters"),
    ("Contiguous", "contiguous"),
    ("CoreSpec", "core_spec"),
    ("EligibleTime", "begin_time"),
    ("Extra", "extra"),
    ("MCSLabel", "mcs_label"),
    ("MailType", "mail_type"),
    ("MinTmpDiskNode", "pn_min_tmp_disk"),
    ("OverSubscribe", "shared"),
    ("Priority", "priority"),
    ("Shared", "shared"),
    ("StartTime", "begin_time"),
    ("StdIn", "std_in"),
    ("TresBind", "tres_bind"),
    ("TresFreq", "tres_freq"),
    ("TresPerTask", "tres_per_task"),
    ("wait-for-switch", "wait4switch"),
];

pub(super) fn build(client: &Client, settings: &[Setting]) -> Slots {
    let mut slots = Slots::default();
    for Setting { key, value, .. } in settings {
        let number = numbers::leading_or_zero(value).0;
        match (key.name, SLOTS.iter().find(|(name, _)| *name == key.name)) {
            ("NumCPUs", _) => slots.number("max_cpus", numbers::range(value).and_then(|(_, most)| most)),
            ("Switches", _) => slots.switches(Some(number), value),
            ("ThreadSpec", _) => slots.number("core_spec", Some(reserved(value) | 1 << 15)),
            (_, Some((_, slot))) => match key.reads {
                ValueKind::MailType => slots.number(slot, keywords::mail_type(value)),
                // A start in the past is now.
                ValueKind::Moment => {
                    slots.number(slot, dates::moment(value, client).map(|at| at.max(client.now)))
                }
                ValueKind::Reserved => slots.number(slot, Some(reserved(value))),
                ValueKind::Switch | ValueKind::Sharing => slots.number(slot, switch(value)),
                ValueKind::Short | ValueKind::Long | ValueKind::Priority => slots.number(slot, Some(number)),
                _ => slots.text(slot, Some(value)),
            },
            _ => {}
        }
    }
    slots
}

/// `-1` and `*` ask for none, by the highest value.
fn reserved(text: &str) -> i64 {
    numbers::below(text, numbers::UNSET_16).unwrap_or(0xffff)
}
