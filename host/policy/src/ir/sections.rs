//! The sections of a policy that tools read as they were typed. No decision depends on these.

use super::Policy;
use crate::Text;
use crate::yaml::{Entry, Node, Reader, Shape, Span};

/// The keys of a QOS that are jobweir's own and mean nothing to sacctmgr. Their letter case is free.
pub const SERVICE_LEVEL_KEYS: [&str; 4] = ["Access", "DefaultFor", "QueueTimeTarget", "Reservations"];

/// What a policy declares of Slurm's accounting. Each section's value is a map, read from its file if it has one.
#[derive(Debug, Default)]
pub struct Declarations {
    /// The `qos` section, with the [`SERVICE_LEVEL_KEYS`] still in its entries.
    pub qos: Option<Entry>,
    /// The `accounts` section.
    pub accounts: Option<Entry>,
}

impl Declarations {
    /// The entries of `qos`.
    pub fn each_qos(&self) -> &[Entry] {
        self.qos.as_ref().map_or(&[], |section| entries(&section.value))
    }

    /// The names in `qos` as Slurm spells them, and `normal`, which Slurm makes by itself.
    pub fn qos_names(&self) -> impl Iterator<Item = Text> {
        names(self.qos.as_ref()).chain(self.qos.as_ref().map(|_| "normal".into()))
    }

    /// The names in `accounts`, likewise, and `root`.
    pub fn account_names(&self) -> impl Iterator<Item = Text> {
        names(self.accounts.as_ref()).chain(self.accounts.as_ref().map(|_| "root".into()))
    }
}

impl Policy {
    /// The `qos` and `accounts` sections, with a reader that can report mistakes in them.
    #[doc(hidden)]
    pub fn declarations(&self) -> (&Declarations, Reader) {
        (&self.ir.declarations, Reader::over(self.ir.sources.clone()))
    }
}

/// One entry of `licenses`.
#[derive(Clone, Debug)]
pub struct License {
    /// Its name in Slurm.
    pub name: Text,
    /// Its place.
    pub span: Span,
    /// Its `Description`.
    pub description: Option<Text>,
    /// The other names by which a job may ask for it.
    pub aliases: Vec<Text>,
    /// What it stands for.
    pub resource: Option<Text>,
    /// The directories under which a job gets it unasked.
    pub paths: Vec<Text>,
    /// What becomes of its jobs, if the resource is down.
    pub down: Option<Outage>,
    /// What they are told besides.
    pub notice: Option<Text>,
}

/// What a job gets for needing a resource that is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// A warning.
    Warn,
    /// A warning and a hold.
    Hold,
}

/// The modes of one architecture.
#[derive(Debug)]
pub struct OfferedModes {
    /// The architecture.
    pub architecture: Text,
    /// Each group's name, and the modes that a job may have, the default first.
    pub groups: Vec<(Text, Vec<Text>)>,
    /// The sets of criteria in `MayReboot`, as typed, if it is given.
    pub may_reboot: Option<Vec<String>>,
    /// `DelayBoot`, as typed.
    pub delay_boot: Option<String>,
}

/// One cluster of a federation. Its paths start from the policy's folder, and loading opens neither.
#[derive(Clone, Debug)]
pub struct Sibling {
    /// Its ClusterName, in lower case as Slurm has it.
    pub name: Text,
    /// The place of the name.
    pub span: Span,
    /// The file of its policy.
    pub policy: Text,
    /// The file of its facts.
    pub facts: Option<Text>,
}

fn names(section: Option<&Entry>) -> impl Iterator<Item = Text> {
    section
        .into_iter()
        .flat_map(|section| entries(&section.value))
        .map(|entry| entry.key.to_ascii_lowercase().into())
}

/// The entries of a map; none for anything else.
pub(crate) fn entries(node: &Node) -> &[Entry] {
    if let Shape::Map(entries) = &node.shape { entries } else { &[] }
}
