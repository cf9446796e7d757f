//! The columns of the field table, and the macro that reads its rows.

use std::ops::RangeInclusive;

use super::Field;
use super::value::Kind;
use crate::Release;

/// How Slurm's record keeps a stored field, which decides what the note in AdminComment must remember.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// As it was given. It may be long, so it is noted only if the policy rewrote it.
    Verbatim,
    /// As it was given. It is noted, as part of the user's request.
    InNote,
    /// Slurm fills it in when it is missing, so a value in the record need not have been asked for.
    Defaulted,
    /// Slurm works it out anew or drops it, so the note is the only witness.
    Recomputed,
    /// Not at all: it means something only in the call that carries it.
    Transient,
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

/// Something that is true of some fields.
#[derive(Clone, Copy, Debug)]
pub enum Trait {
    /// It is compared in lower case.
    Folded,
    /// `false` is the same as not being set.
    Switch,
    /// Slurm takes 0 for not being set.
    IgnoresZero,
    /// It bears on the size of the allocation, or on the kinds of node in it.
    Size,
    /// A lower number is a smaller or a shorter job.
    Amount,
    /// Few jobs give it, and it makes a proof slow. The prover first looks for examples without it.
    Rare,
    /// It is worked out from the job's burst buffer lines.
    Buffer,
    /// Slurm fails an update that would leave it empty.
    NeverEmpty,
    /// Its text is made of Slurm's [keywords](super::keywords).
    Keywords,
    /// Its value, or each of its names, has no spaces or commas.
    OneWord,
    /// An update may give it a long text.
    MayBeLong,
    /// Slurm can change it for a running job.
    WhileRunning,
    /// The record that slurmctld shows a plugin lacks it, so only the note can tell it on an update.
    Dropped,
    /// A policy that reads it needs the note, to tell what the user asked for from what Slurm filled in.
    NeedsNote,
    /// No update brings it to the plugin.
    NoUpdate,
    /// It has no option, and describes the command that the job runs or how it was submitted.
    Command,
    /// No policy can name it, but it describes the job as Slurm has it.
    OfTheJob,
    /// Only the cluster's facts give it.
    FromFacts,
    /// The name service gives it. Offline it comes from the cluster's facts, or from a job's history.
    FromLogin,
    /// It needs accounting's limits and usage.
    FromUsage,
}

/// Where the C adapter finds a field.
#[derive(Debug)]
pub struct CMember {
    /// One of `enum encoding`, in `fields.c`.
    pub encoding: &'static str,
    /// The member of `job_desc_msg_t`.
    pub name: &'static str,
    /// A C expression for its value in the record `job`, which has the parts `details` and `cores` and the QOS `qos`.
    pub recorded: &'static str,
    /// When Slurm changes it in an update: one of `enum step`, in `order.c`.
    pub step: &'static str,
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
    /// The release of jobweir that added it, counted from 1.
    pub since: u8,
    /// Its line in the reference.
    pub description: &'static str,
    /// How the record keeps it.
    pub storage: Storage,
    /// Who may write it.
    pub access: Access,
    /// A bit for each [`Trait`].
    pub(super) traits: u32,
    /// The sbatch options behind it.
    pub option: &'static str,
    /// Whether it gets the value of the first of them as it is.
    pub is_as_typed: bool,
    /// The other options that set it.
    pub other_options: &'static [&'static str],
    /// The `scontrol update` keys that messages name for it.
    pub key: &'static str,
    /// The other keys that set it.
    pub other_keys: &'static [&'static str],
    /// The columns of sacct that tell something about it, the best first, with spaces between them.
    pub sacct: &'static str,
    /// Absent if jobweir works the field out.
    pub c: Option<CMember>,
    /// The member of `job_desc` as which a Lua script sees it.
    pub lua_request: &'static str,
    /// Likewise, the members of `job_rec`.
    pub lua_record: &'static [&'static str],
    /// Whether a release of Slurm has it.
    pub exists_in: fn(Release) -> bool,
    /// Whether a release lets an update change it, if any does.
    pub updatable_in: fn(Release) -> bool,
    /// A text that Slurm's commands take for it.
    pub example: &'static str,
    /// The numbers that Slurm's member can hold.
    pub range: RangeInclusive<i64>,
    /// The fields that it excludes.
    pub alternatives: &'static [Field],
    /// The field that holds the other end of its range.
    pub upper_end: Option<Field>,
    /// The field whose value sbatch copies into this one, unless the user gives both.
    pub repeats: Option<Field>,
    /// The Slurm error for a refusal over it.
    pub code: Option<&'static str>,
}

/// What a row does not say.
pub(super) const PLAIN: Row = Row {
    name: "",
    kind: Kind::Text,
    noun: "",
    since: 0,
    description: "",
    storage: Storage::Transient,
    access: Access::ReadOnly,
    traits: 0,
    option: "",
    is_as_typed: false,
    other_options: &[],
    key: "",
    other_keys: &[],
    sacct: "",
    c: None,
    lua_request: "",
    lua_record: &[],
    exists_in: |_| true,
    updatable_in: |_| true,
    example: "other",
    range: i64::MIN..=i64::MAX,
    alternatives: &[],
    upper_end: None,
    repeats: None,
    code: None,
};

macro_rules! fields {
    (stored {$(
        #[doc = $doc:literal]
        $name:ident($kind:ident, $noun:literal, $since:literal, $storage:ident, $access:ident) $traits:tt
        sbatch($(= $typed:literal)? $($option:literal)?) scontrol($key:literal $($other_key:literal)*) sacct($sacct:expr)
        c($($encoding:ident $member:ident $recorded:literal $step:ident)?) lua($($request:ident)?; $($record:ident)*)
        { $($column:ident: $value:expr),* }
    )*} derived {$(
        #[doc = $d_doc:literal]
        $d_name:ident($d_kind:ident, $d_noun:literal, $d_since:literal, $d_option:literal, $d_key:literal) $d_traits:tt
        { $($d_column:ident: $d_value:expr),* }
    )*}) => {
        impl Field {
            pub(crate) const STORED: usize = [$(Self::$name),*].len();
        }
        fields!(@rows $($doc $name($kind, $noun, $since) $traits {
            storage: Storage::$storage,
            access: Access::$access,
            $(option: $typed, is_as_typed: true,)? $(option: $option,)?
            key: $key,
            other_keys: &[$($other_key),*],
            sacct: $sacct,
            $(c: Some(CMember {
                encoding: stringify!($encoding),
                name: stringify!($member),
                recorded: $recorded,
                step: stringify!($step),
            }),)?
            $(lua_request: stringify!($request),)?
            lua_record: &[$(stringify!($record)),*],
            $($column: $value,)*
        })* $($d_doc $d_name($d_kind, $d_noun, $d_since) $d_traits {
            option: $d_option, key: $d_key, $($d_column: $d_value,)*
        })*);
    };
    (@rows $(
        $doc:literal $name:ident($kind:ident, $noun:literal, $since:literal) [$($trait:ident)*] { $($columns:tt)* }
    )*) => {
        /// A built-in field of the policy language.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Field {
            $(#[doc = $doc] $name,)*
        }

        impl Field {
            /// Every field, the stored ones first.
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub(super) fn called(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The field's row of the table.
            #[doc(hidden)]
            pub const fn row(self) -> &'static Row {
                static ROWS: [Row; Field::ALL.len()] = [$(Row {
                    name: stringify!($name),
                    kind: Kind::$kind,
                    noun: $noun,
                    since: $since,
                    description: $doc.trim_ascii(),
                    traits: 0 $(| 1 << Trait::$trait as u32)*,
                    $($columns)*
                    ..PLAIN
                }),*];
                &ROWS[self as usize]
            }
        }
    };
}
pub(super) use fields;
