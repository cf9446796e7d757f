//! The members of Slurm's request that `scontrol update` fills in. One that has a field need not be here.

use super::keys::ValueKind;
use super::switch;
use super::words::Setting;
use crate::slots::Slots;
use crate::values::numbers;

/// The slot of each key whose value goes into one as it is read.
const SLOTS: &[(&str, &str)] = &[
    ("ArrayTaskThrottle", "array_inx"),
    ("BurstBuffer", "burst_buffer"),
    ("CoreSpec", "core_spec"),
    ("MinTmpDiskNode", "pn_min_tmp_disk"),
    ("OverSubscribe", "shared"),
    ("Priority", "priority"),
    ("Shared", "shared"),
    ("TresPerTask", "tres_per_task"),
    ("wait-for-switch", "wait4switch"),
];

pub(super) fn build(settings: &[Setting]) -> Slots {
    let mut slots = Slots::default();
    for Setting { key, value, .. } in settings {
        let number = numbers::leading_or_zero(value).0;
        match (key.name, SLOTS.iter().find(|(name, _)| *name == key.name)) {
            ("NumCPUs", _) => slots.number("max_cpus", numbers::range(value).and_then(|(_, most)| most)),
            ("Switches", _) => slots.switch_wait(value),
            ("ThreadSpec", _) => slots.number("core_spec", Some(reserved(value) | 1 << 15)),
            (_, Some((_, slot))) => match key.reads {
                ValueKind::Reserved => slots.number(slot, Some(reserved(value))),
                ValueKind::Switch | ValueKind::Sharing => slots.number(slot, switch(value)),
                ValueKind::Short | ValueKind::Long | ValueKind::Priority | ValueKind::Seconds => {
                    slots.number(slot, Some(number))
                }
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
