//! What `modes` offers, kept for the users' page. Its rules do the work.

use super::section::{Architecture, Group};
use crate::ir::OfferedModes;
use crate::yaml::Node;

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
