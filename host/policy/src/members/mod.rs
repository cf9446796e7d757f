//! What Slurm's Lua plugin shows a script: objects, their members, and writes to them.

mod answers;
mod jobs;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::answers::Answers;
pub use self::jobs::{OtherJobs, only_in};

/// Something that has members. The WIT's `slurm` interface describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Object {
    /// The request.
    JobDesc,
    /// The job being updated.
    JobRec,
    /// The request's variables.
    Environment,
    /// A partition, by its name.
    Partition,
    /// A reservation, by its name.
    Reservation,
    /// Any job, by its id.
    Job,
    /// A QOS, by its name.
    Qos,
    /// The release, the cluster's name, the caller and the time.
    Call,
}

impl Object {
    /// What a script calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::JobDesc => "job_desc",
            Self::JobRec => "job_rec",
            Self::Environment => "job_desc.environment",
            Self::Partition => "part_list",
            Self::Reservation => "slurm.reservations",
            Self::Job => "slurm.jobs",
            Self::Qos => "qos",
            Self::Call => "slurm",
        }
    }
}

/// Text as Slurm and Lua hold it. In JSON it is a string, or its bytes if it is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "SpelledBytes", from = "SpelledBytes")]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    /// The text, with a mark for each byte that is not UTF-8.
    pub fn lossy(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }

    /// About how many bytes it takes in a list.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.0.len()
    }
}

impl From<&str> for Bytes {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum SpelledBytes {
    Text(String),
    Other { bytes: Vec<u8> },
}

impl From<Bytes> for SpelledBytes {
    fn from(Bytes(bytes): Bytes) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Other { bytes: error.into_bytes() }, Self::Text)
    }
}

impl From<SpelledBytes> for Bytes {
    fn from(spelled: SpelledBytes) -> Self {
        match spelled {
            SpelledBytes::Text(text) => Self(text.into_bytes()),
            SpelledBytes::Other { bytes } => Self(bytes),
        }
    }
}

/// The value of a member. Where Slurm gives nil, there is none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Member {
    /// A boolean.
    Flag(bool),
    /// A number, which may be a sentinel.
    #[serde(serialize_with = "exactly")]
    Number(f64),
    /// A string.
    Text(Bytes),
    /// A list of strings.
    Texts(Vec<Bytes>),
}

impl Member {
    /// About how many bytes its texts take.
    pub fn size(&self) -> usize {
        match self {
            Self::Flag(_) | Self::Number(_) => 0,
            Self::Text(text) => text.0.len(),
            Self::Texts(texts) => texts.iter().map(Bytes::size).sum(),
        }
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.lossy().fmt(f),
            Self::Texts(texts) => texts.iter().map(Bytes::lossy).collect::<Vec<_>>().join(" ").fmt(f),
        }
    }
}

/// JSON's readers may round a long decimal fraction, but not a whole number.
fn exactly<S: serde::Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match (*number as u64, *number as i64) {
        (whole, _) if whole as f64 == *number => serializer.serialize_u64(whole),
        (_, whole) if whole as f64 == *number => serializer.serialize_i64(whole),
        _ => serializer.serialize_f64(*number),
    }
}

/// What a write to a member takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// A [`Member::Number`].
    Number,
    /// A [`Member::Text`].
    Text,
}

/// One assignment by a script, to `job_desc` or to its `environment`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberWrite {
    /// [`Object::JobDesc`] or [`Object::Environment`].
    pub object: Object,
    /// The member or variable.
    pub name: Bytes,
    /// Its new value.
    pub value: Member,
}

/// A running controller, which knows more of a call than its [`Input`](crate::Input) does.
pub trait Controller {
    /// A member as the call delivered it, before any write. `key` is empty unless the object needs one.
    fn get(&self, object: Object, key: &[u8], name: &[u8]) -> Option<Member>;

    /// The keys of the partitions that the job's owner may use, or of the reservations.
    fn keys(&self, object: Object) -> Vec<Bytes>;

    /// The ids of all jobs.
    fn job_ids(&self) -> Vec<u32>;

    /// A member of one of them.
    fn job_member(&self, id: u32, name: &[u8]) -> Option<Member>;
}
