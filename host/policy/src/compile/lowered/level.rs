//! Reads the service-level keys of each QOS: those that jobweir enforces, and sacctmgr does not know.

use crate::Text;
use crate::compile::Compiler;
use crate::ir::{SERVICE_LEVEL_KEYS, entries};
use crate::yaml::{Entry, Node};

/// A QOS with the keys that it has.
pub(in crate::compile) struct Level {
    /// In lower case, as Slurm keeps it.
    pub name: Text,
    pub access: Option<Entry>,
    pub default_for: Option<Entry>,
    pub queue_time_target: Option<Entry>,
    pub reservations: Option<Entry>,
}

impl Compiler<'_> {
    /// The declared QOS, in file order.
    pub(in crate::compile) fn levels(&mut self) -> Vec<Level> {
        let declared = self.ir.declarations.each_qos().to_vec();
        declared.iter().map(|qos| self.level(qos)).collect()
    }

    fn level(&mut self, qos: &Entry) -> Level {
        let [access, default_for, queue_time_target, reservations] =
            SERVICE_LEVEL_KEYS.map(|key| self.in_any_case(entries(&qos.value), key).cloned());
        Level {
            name: qos.key.to_ascii_lowercase().into(),
            access,
            default_for,
            queue_time_target,
            reservations,
        }
    }

    /// The values in an entry's map, in the order of `keys`, which may be typed in any letter case.
    pub(super) fn caseless_members<'n, const N: usize>(
        &mut self,
        entry: &'n Entry,
        keys: [&str; N],
    ) -> [Option<&'n Node>; N] {
        let typed = self.reader.map(&entry.value, &format!("`{}`", entry.key));
        for other in typed.iter().filter(|term| !keys.iter().any(|key| term.key.eq_ignore_ascii_case(key))) {
            self.reader.unknown(other.span, "key", &other.key, keys);
        }
        keys.map(|key| Some(&self.in_any_case(typed, key)?.value))
    }

    fn in_any_case<'n>(&mut self, entries: &'n [Entry], key: &str) -> Option<&'n Entry> {
        let mut spellings = entries.iter().filter(|entry| entry.key.eq_ignore_ascii_case(key));
        let first = spellings.next()?;
        for again in spellings {
            let help = format!("the other is at {}", self.reader.place(first.span));
            self.reader.error_with(again.span, format!("`{key}` is given twice"), help);
        }
        Some(first)
    }
}
