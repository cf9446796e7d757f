//! What an extension must do, and what a policy needs from the outside world in order to load.
//!
//! A call is a function of its arguments and of the fields that it declared. Those are read beforehand and
//! handed over as values, so an extension never calls back into the evaluator.

use std::sync::Arc;

use crate::script::Loaded;
use crate::{ClusterFacts, Diagnostics, Kind, Text, UserFacts, Value};

/// What a hook names among its reads to see the cluster's facts.
pub const FACTS: &str = "Facts";

/// The files and modules that a policy names. Errors are shown at the line that named them.
pub trait Resources {
    /// The text of a file, by its path from the policy's folder.
    fn read(&mut self, path: &str) -> Result<String, String>;

    /// Like [`Self::read`], for a table or a list of exceptions, which may be rewritten apart from the policy.
    #[doc(hidden)]
    fn data(&mut self, path: &str) -> Result<String, String> {
        self.read(path)
    }

    /// Loads one entry of the `extensions` section.
    fn extension(&mut self, entry: &ExtensionEntry) -> Result<Arc<dyn Extension>, String>;

    /// The [description](crate::description) in that entry's module, if it has one.
    #[doc(hidden)]
    fn description(&mut self, _: &ExtensionEntry) -> Option<String> {
        None
    }

    /// Reads a file that `include` names.
    #[doc(hidden)]
    fn include(&mut self, path: &str) -> Result<String, String> {
        self.read(path)
    }

    /// Loads the script of an `Apply: {Lua: FILE}`. The outer error says why the file cannot be read.
    #[doc(hidden)]
    fn script(&mut self, path: &str) -> Result<Result<Loaded, Diagnostics>, String> {
        Err(self.read(path).err().unwrap_or_else(|| "Lua cannot run here".to_owned()))
    }

    /// The name that the field `Cluster` is to have whatever the facts say, for comparing two clusters.
    #[doc(hidden)]
    fn cluster(&self) -> Option<&str> {
        None
    }
}

/// One entry of the `extensions` section.
#[derive(Clone, Debug, Default)]
pub struct ExtensionEntry {
    /// The name that the policy gives it.
    pub name: Text,
    /// `Module`: the path of the component.
    pub module: String,
    /// `Sha256`: the digest that the component must have, in lower-case hex.
    pub sha256: Option<String>,
    /// `Settings`.
    pub settings: Vec<Leaf>,
    /// `Files`: the folder that it may read at load.
    pub files: Option<String>,
}

/// One scalar of a YAML value, which crosses to a guest as the list of its scalars in file order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    /// The keys that lead to it; an item of a list has its index from 0. Empty for a lone scalar.
    pub path: Vec<String>,
    /// The scalar as typed.
    pub text: String,
}

/// A loaded extension.
pub trait Extension: Send + Sync {
    /// What it adds to the language.
    fn manifest(&self) -> &Manifest;

    /// A hash of its module, settings and granted files: two loads of the same agree. It is not for storing.
    fn identity(&self) -> u64;

    /// Runs its `site-config`, if it has one. Returns YAML with any of `queues`, `preprocess`, `postprocess`
    /// and `tables`, or the errors.
    fn generate(&self) -> Result<Option<String>, Vec<String>>;

    /// Checks the value of one of its keys at load.
    fn check(&self, key: &str, argument: &[Leaf]) -> Result<(), String>;

    /// Makes the instance that serves one job.
    fn instantiate(&self) -> Result<Box<dyn Instance>, String>;
}

/// An extension while it serves one job. It is dropped after its first failure.
pub trait Instance {
    /// Makes one call. The error says, for a user, how the extension failed: `ran out of fuel`.
    fn call(&mut self, call: &Call<'_>) -> Result<Answer, String>;

    /// The lines that it has logged since this was last called.
    fn take_log(&mut self) -> Vec<String>;

    /// The fuel that it has used so far.
    fn fuel_used(&self) -> u64;

    /// Takes from its fuel for calls that were answered without it.
    fn spend(&mut self, _fuel: u64) {}

    /// The highest percentage that it has used of any limit, and what that limits.
    fn nearest_limit(&self) -> (u64, &'static str) {
        (0, "fuel")
    }
}

/// The hooks of an extension.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// Its keys, fields and hooks round the queues.
    pub hooks: Vec<Hook>,
}

/// Something that the host calls, with all that it may read and write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// The key or field. The name of a built-in key overrides it in the queues whose `Class` is this extension.
    pub name: String,
    /// When it is called.
    pub role: Role,
    /// One line for the schema and the reference.
    pub description: String,
    /// What it reads, as a policy would name it in `${…}`: `Qos`, `RequestNodes`, `Gres[gpu]`.
    pub reads: Vec<String>,
    /// The stored fields that it writes.
    pub writes: Vec<String>,
}

/// When a hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A key of `MatchingCriteria`; it answers [`Answer::Holds`].
    Match,
    /// A key of `Requirements`, whose name starts with `Require`; it answers [`Answer::Holds`] or refuses.
    Validate,
    /// A key of `Apply`; it answers [`Answer::Edits`] or refuses.
    Apply,
    /// A derived field of this kind; it answers [`Answer::Value`].
    Derive(Kind),
    /// A rule after the last of `preprocess`; it answers like `Apply`.
    BeforeQueues,
    /// A rule before the first of `postprocess`; it answers like `Apply`.
    AfterQueues,
}

/// One call of a hook.
#[derive(Debug)]
pub struct Call<'a> {
    /// The hook, which is one of the manifest's.
    pub hook: &'a Hook,
    /// The queue or rule that holds the key; empty for a derived field.
    pub label: &'a str,
    /// The key's value in the policy, with templates filled in.
    pub argument: &'a [Leaf],
    /// The value of each of the hook's `reads`, in order. A list is one text, and a fraction is millionths.
    pub reads: &'a [Reading],
    /// What the built-in key would answer, if the hook overrides one.
    pub inherited: Option<&'a Answer>,
    /// The cluster's facts and the owner's, if the hook reads [`FACTS`].
    pub facts: Option<(&'a Arc<ClusterFacts>, &'a UserFacts)>,
}

/// A field as a hook reads it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reading {
    /// Its value, which may be a default or an estimate.
    pub value: Option<Value>,
    /// Whether it counts as set.
    pub specified: bool,
}

/// What a hook answered. The policy checks it against the hook's role and declared writes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    /// Whether the test holds.
    Holds(bool),
    /// The derived value.
    Value(Option<Value>),
    /// Fields by name, each with the value that replaces it whole; and texts to tell the user.
    Edits {
        /// The fields; `None` unsets one.
        edits: Vec<(String, Option<Value>)>,
        /// The warnings.
        warnings: Vec<String>,
    },
    /// The job is refused with this message.
    Refuse(String),
}
