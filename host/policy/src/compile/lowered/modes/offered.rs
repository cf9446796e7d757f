//! What `modes` offers, kept for the users' page. Its rules do the work.

use super::section::{Architecture, Group};
use crate::Text;
use crate::yaml::Node;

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

impl Architecture<'_> {
    pub(super) fn offered(&self) -> OfferedModes {
        let group = |group: &Group<'_>| (group.name.clone(), group.offered().cloned().collect());
        OfferedModes {
            architecture: self.name.clone(),
            groups: self.groups.iter().map(group).collect(),
            may_reboot: self.may_reboot.map(|sets| sets.items().iter().map(Node::summary).collect()),
            delay_boot: self.delay_boot.map(Node::summary),
        }
    }
}
