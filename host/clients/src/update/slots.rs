//! The slots that `scontrol update` fills in, and that no field stands for.

use super::keys::Reads;
use super::switch;
use super::words::Setting;
use crate::Client;
use crate::slots::Slots;
use crate::values::{dates, durations, keywords, numbers};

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
            ("Switches", _) => {
                slots.number("req_switch", Some(number));
                slots.number(
                    "wait4switch",
                    value.split_once('@').and_then(|(_, wait)| durations::seconds(wait)),
                );
            }
            ("ThreadSpec", _) => slots.number("core_spec", Some(reserved(value) | 1 << 15)),
            (_, Some((_, slot))) => match key.reads {
                Reads::MailType => slots.number(slot, keywords::mail_type(value)),
                // A start in the past is now.
                Reads::Moment => {
                    slots.number(slot, dates::moment(value, client).map(|at| at.max(client.now)))
                }
                Reads::Reserved => slots.number(slot, Some(reserved(value))),
                Reads::Switch | Reads::Sharing => slots.number(slot, switch(value)),
                Reads::Short | Reads::Long | Reads::Priority => slots.number(slot, Some(number)),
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
