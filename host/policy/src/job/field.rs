//! The columns of the field table, and look-ups in it.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};

use super::Field;
use super::value::{Kind, Text, UNLIMITED, Value};
use crate::syntax::{features, hosts, names, resources};

/// How Slurm's record keeps a stored field, which decides what the note in AdminComment must remember.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    /// As it was given. It may be long, so it is noted only if the policy rewrote it.
    Verbatim,
    /// As it was given. It is noted, as part of the user's request.
    Noted,
    /// Slurm fills it in when it is missing, so a value in the record need not have been asked for.
    Filled,
    /// Slurm works it out anew or drops it, so the note is the only witness.
    Reworked,
    /// Not at all: it means something only in the call that carries it.
    Passing,
}

/// Whose update may carry a write to a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Anyone's.
    Anyone,
    /// An operator's or administrator's.
    Admin,
    /// Nobody's: the policy can write it only at submission.
    Submission,
    /// The policy can only read it.
    ReadOnly,
    /// It serves other fields, and a policy cannot name it.
    Internal,
}

/// One row of the field table.
#[derive(Debug)]
pub struct Row {
    /// The name in the policy language.
    pub name: &'static str,
    /// What it holds.
    pub kind: Kind,
    /// What a message calls it. For a count, this is what is counted.
    pub noun: &'static str,
    /// The sbatch options behind it.
    pub option: &'static str,
    /// The `scontrol update` keys behind it.
    pub key: &'static str,
    /// Its line in the reference.
    pub description: &'static str,
    /// How the record keeps it.
    pub kept: Kept,
    /// Who may write it.
    pub access: Access,
    /// Whether it is compared in lower case.
    pub folded: bool,
    /// The numbers that Slurm's member can hold.
    pub range: RangeInclusive<i64>,
    /// The fields that it excludes.
    pub alternatives: &'static [Field],
    /// The field that holds the other end of its range.
    pub upper_end: Option<Field>,
    /// The Slurm error for a refusal over it.
    pub code: Option<&'static str>,
}

impl Field {
    /// The field that a policy or a JSON document calls by this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::called(if name == "AdvancedReservation" { "Reservation" } else { name })
    }

    /// The fields that a [`Job`](super::Job) holds.
    #[doc(hidden)]
    pub fn stored() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().take(Self::STORED)
    }

    /// Those of them that a policy may write.
    #[doc(hidden)]
    pub fn writable() -> impl Iterator<Item = Self> {
        Self::stored().filter(|field| field.is_writable())
    }

    /// The name in the policy language.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// What it holds.
    #[doc(hidden)]
    pub fn kind(self) -> Kind {
        self.row().kind
    }

    /// Whether a job holds it, as opposed to its being worked out.
    pub fn is_stored(self) -> bool {
        (self as usize) < Self::STORED
    }

    /// Whether a policy may write it.
    pub fn is_writable(self) -> bool {
        !matches!(self.row().access, Access::ReadOnly | Access::Internal)
    }

    /// Whether a policy may name it.
    #[doc(hidden)]
    pub fn is_public(self) -> bool {
        self.row().access != Access::Internal
    }

    /// Whether it describes the job as Slurm has it, and is no working value of ours.
    #[doc(hidden)]
    pub fn is_of_the_job(self) -> bool {
        self.is_public() || matches!(self, Self::LaterComponent | Self::BindsGres)
    }

    /// Whether `false` is the same as not being set.
    #[doc(hidden)]
    pub fn is_switch(self) -> bool {
        use Field::{Exclusive, Hold, Interactive, Overcommit, Oversubscribe, Resized};
        matches!(self, Exclusive | Oversubscribe | Overcommit | Hold | Interactive | Resized)
            || self.kind() == Kind::Flag && crate::buffers::FIELDS.contains(&self)
            || matches!(
                self,
                Self::Reboot | Self::SortPages | Self::LaterComponent | Self::UseMinNodes | Self::SpreadJob
            )
            || self == Self::BindsGres
    }

    /// Whether the record that slurmctld shows a plugin lacks it, so that only the note can tell it on an update.
    #[doc(hidden)]
    pub fn is_dropped(self) -> bool {
        matches!(self, Self::Array | Self::MemoryBinding | Self::SortPages)
    }

    /// Whether it is a list of generic resources.
    #[doc(hidden)]
    pub fn is_gres(self) -> bool {
        self.kind() == Kind::Resources && self != Self::Licenses
    }

    /// Whether Slurm takes 0 for not being set. Read as a number, it would make every total 0.
    fn ignores_zero(self) -> bool {
        use Field::{CpusPerGpu, CpusPerTask, SocketsPerNode, Tasks, TasksPerGpu, TasksPerNode};
        matches!(self, Tasks | TasksPerNode | TasksPerGpu | CpusPerTask | CpusPerGpu | SocketsPerNode)
            || matches!(self, Self::TasksPerSocket | Self::TasksPerCore | Self::CoresPerSocket)
    }

    /// A value as the policy reads it: in lower case where Slurm ignores case, without the generic resources
    /// that Slurm overrides, and absent if it says nothing.
    #[doc(hidden)]
    pub fn normal(self, value: Option<&Value>) -> Option<Value> {
        self.normalised(value?).map(Cow::into_owned)
    }

    #[inline]
    pub(crate) fn normalised(self, value: &Value) -> Option<Cow<'_, Value>> {
        match value {
            Value::Flag(false) if self.is_switch() => None,
            Value::Number(0) if self.ignores_zero() => None,
            Value::Text(text) if text.is_empty() => None,
            Value::Text(text) if self.kind() == Kind::Choice && text.bytes().all(|byte| byte == b',') => None,
            Value::Text(text) if self.row().folded && text.bytes().any(|byte| byte.is_ascii_uppercase()) => {
                Some(Cow::Owned(lower_case(text).into()))
            }
            Value::Text(list) if self.is_gres() && list.contains(',') => Some(
                resources::without_repeats(list).map_or(Cow::Borrowed(value), |list| Cow::Owned(list.into())),
            ),
            value => Some(Cow::Borrowed(value)),
        }
    }

    /// Whether Slurm's member can hold this value.
    #[doc(hidden)]
    pub fn fits(self, value: &Value) -> bool {
        match (self.kind(), value) {
            (Kind::Minutes | Kind::Megabytes, Value::Number(UNLIMITED)) => true,
            (kind, Value::Number(number)) => kind.is_number() && self.row().range.contains(number),
            (Kind::Hosts, Value::Text(list)) if hosts::check(list).is_err() => false,
            (kind, Value::Text(text)) => kind.is_text() && !text.contains('\0'),
            (kind, flag) => kind.admits(flag),
        }
    }

    /// Whether two values mean the same to Slurm, which respells lists in its record.
    #[inline]
    #[doc(hidden)]
    pub fn same(self, a: Option<&Value>, b: Option<&Value>) -> bool {
        a == b || self.same_once_normal(a, b)
    }

    fn same_once_normal(self, a: Option<&Value>, b: Option<&Value>) -> bool {
        let (a, b) = (a.and_then(|a| self.normalised(a)), b.and_then(|b| self.normalised(b)));
        self.same_as_normal(a.as_deref(), b.as_deref())
    }

    /// Like [`Self::same`], for values as the policy reads them.
    #[inline]
    pub(crate) fn same_as_normal(self, a: Option<&Value>, b: Option<&Value>) -> bool {
        match (a, b) {
            (Some(Value::Text(a)), Some(Value::Text(b))) if a != b => match self.kind() {
                Kind::Choice => names::same(a, b),
                Kind::Features => features::same(a, b),
                Kind::Resources => resources::same(a, b),
                Kind::Hosts => hosts::same(a, b),
                _ => false,
            },
            (a, b) => a == b,
        }
    }
}

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Slurm folds names byte by byte, so only ASCII letters change.
pub(crate) fn lower_case(text: &Text) -> Text {
    smol_str::StrExt::to_ascii_lowercase_smolstr(text.as_str())
}
