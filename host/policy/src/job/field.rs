//! Look-ups in the field table, and how each field's values compare.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::row::{Access, Trait};
use super::value::{Kind, Text, Value};
use super::{Field, keywords};
use crate::syntax::units::UNLIMITED;
use crate::syntax::{features, hosts, names, resources};

impl Field {
    /// The lists that can ask for GPUs: per node, per job, per task and per socket.
    pub(crate) const GPU_LISTS: [Self; 4] =
        [Self::Gres, Self::GresPerJob, Self::GresPerTask, Self::GresPerSocket];

    /// The sizes that add up over the components of a heterogeneous job.
    pub(crate) const TOTALS: [Self; 4] = [Self::Nodes, Self::Tasks, Self::Cpus, Self::Gpus];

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
        self.is_public() || self.is(Trait::OfTheJob)
    }

    /// Whether its row has a trait.
    #[doc(hidden)]
    pub const fn is(self, wanted: Trait) -> bool {
        self.row().traits >> wanted as u32 & 1 == 1
    }

    /// The fields that have a trait.
    #[doc(hidden)]
    pub fn having(wanted: Trait) -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied().filter(move |field| field.is(wanted))
    }

    /// Each field into which sbatch copies another's value, with that other.
    #[doc(hidden)]
    pub fn copies() -> impl Iterator<Item = (Self, Self)> {
        Self::stored().filter_map(|copy| Some((copy, copy.row().repeats?)))
    }

    /// Whether Slurm changes it before it has checked the rest of an update.
    pub(crate) fn is_changed_first(self) -> bool {
        self.row().c.as_ref().is_some_and(|member| member.step == "FIRST")
    }

    /// Whether it is a list of generic resources.
    #[doc(hidden)]
    pub fn is_gres(self) -> bool {
        self.kind() == Kind::Resources && self != Self::Licenses
    }

    /// A value as the policy reads it: in lower case where Slurm ignores case, without the generic resources
    /// that Slurm overrides, and absent if it says nothing.
    #[doc(hidden)]
    pub fn normal(self, value: Option<&Value>) -> Option<Value> {
        self.normalised(value?).map(Cow::into_owned)
    }

    pub(crate) fn normalised(self, value: &Value) -> Option<Cow<'_, Value>> {
        match value {
            Value::Flag(false) if self.is(Trait::Switch) => None,
            Value::Number(0) if self.is(Trait::IgnoresZero) => None,
            Value::Text(text) if text.is_empty() => None,
            Value::Text(text) if self.kind() == Kind::Choice && text.bytes().all(|byte| byte == b',') => None,
            Value::Text(text)
                if self.is(Trait::Keywords)
                    && let Some(respelled) = keywords::respelled(self, text).filter(|it| it != text) =>
            {
                (!respelled.is_empty()).then(|| Cow::Owned(respelled.into()))
            }
            Value::Text(text)
                if self.is(Trait::Folded) && text.bytes().any(|byte| byte.is_ascii_uppercase()) =>
            {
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
            (Kind::Minutes, Value::Number(UNLIMITED)) => true,
            (Kind::Count, Value::Number(UNLIMITED)) if self == Self::ArrayThrottle => true,
            (Kind::Megabytes, Value::Number(UNLIMITED)) => !self.is(Trait::IgnoresZero),
            (kind, Value::Number(number)) => kind.is_number() && self.row().range.contains(number),
            // An arbitrary layout needs a host for each task, which only the user can give.
            (_, Value::Text(text)) if self.is(Trait::Keywords) => {
                keywords::respelled(self, text).is_some_and(|text| !text.starts_with("arbitrary"))
            }
            (Kind::Hosts, Value::Text(list)) if hosts::check(list).is_err() => false,
            (kind, Value::Text(text)) => kind.is_text() && !text.contains('\0'),
            (kind, flag) => kind.admits(flag),
        }
    }

    /// Whether two values mean the same to Slurm, which respells lists in its record.
    #[inline]
    #[doc(hidden)]
    pub fn same(self, a: Option<&Value>, b: Option<&Value>) -> bool {
        let normal = |value| self.normalised(value);
        a == b || self.same_as_normal(a.and_then(normal).as_deref(), b.and_then(normal).as_deref())
    }

    /// Like [`Self::same`], for values as the policy reads them.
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
