//! Look-ups in the cluster's facts.

use smallvec::SmallVec;

use super::{AssociationFacts, ClusterFacts, UserFacts};
use crate::Text;

/// Far deeper than any real tree of accounts. It ends the walk if a typed file has a loop.
const MAX_ACCOUNT_DEPTH: usize = 64;

impl ClusterFacts {
    pub(crate) fn until_maintenance(&self, now: i64) -> Option<i64> {
        let ahead = self
            .reservations
            .values()
            .filter(|facts| facts.maintenance && facts.end.is_none_or(|end| end > now));
        ahead.map(|facts| facts.start.saturating_sub(now).max(0) / 60).min()
    }

    /// Whether the facts tell the kinds of node of any partition.
    #[doc(hidden)]
    pub fn describes_nodes(&self) -> bool {
        self.partitions.values().any(|facts| !facts.nodes.is_empty())
    }

    /// The partition that takes the jobs of a closed one: the first of its chain of alternates that is open.
    #[doc(hidden)]
    pub fn alternate(&self, partition: &Text) -> Option<&Text> {
        let next = |name: &Text| self.partitions.get(name).filter(|facts| facts.closed)?.alternate.as_ref();
        let chain = std::iter::successors(next(partition), |name| next(name)).take(self.partitions.len());
        chain.last().filter(|name| self.partitions.get(*name).is_none_or(|facts| !facts.closed))
    }

    /// The account and all above it, between commas.
    #[doc(hidden)]
    pub fn ancestors(&self, account: &Text) -> String {
        self.lineage(account).map(Text::as_str).collect::<SmallVec<[_; 8]>>().join(",")
    }

    /// An association's partition as jobs spell it: sacctmgr folds its letter case, and slurm.conf does not.
    #[doc(hidden)]
    pub fn partition_meant(&self, name: &str) -> Text {
        let exact = self.partitions.get_key_value(name).map(|(known, _)| known);
        let known = exact.or_else(|| self.partitions.keys().find(|known| known.eq_ignore_ascii_case(name)));
        known.cloned().unwrap_or_else(|| name.into())
    }

    /// The account and all above it, the nearest first.
    #[doc(hidden)]
    pub fn lineage<'f>(&'f self, account: &'f Text) -> impl Iterator<Item = &'f Text> {
        std::iter::successors(Some(account), |account| self.accounts.get(*account)?.parent.as_ref())
            .take(MAX_ACCOUNT_DEPTH)
    }
}

impl UserFacts {
    /// Slurm prefers an association for the partition to one for the whole account.
    #[doc(hidden)]
    pub fn association(&self, account: Option<&Text>, partition: Option<&Text>) -> Option<&AssociationFacts> {
        let find = |partition| {
            self.associations
                .iter()
                .find(|facts| Some(&facts.account) == account && facts.partition.as_ref() == partition)
        };
        find(partition).or_else(|| find(None))
    }

    /// The QOS of a job that names none.
    #[doc(hidden)]
    pub fn default_qos(&self, account: Option<&Text>, partition: Option<&Text>) -> Option<&Text> {
        self.association(account, partition)
            .and_then(|facts| facts.default_qos.as_ref())
            .or(self.default_qos.as_ref())
    }
}

impl AssociationFacts {
    /// The QOS that it may use, between commas: its own list, or else that of the nearest account with one.
    #[doc(hidden)]
    pub fn allowed_qos<'f>(&'f self, cluster: &'f ClusterFacts) -> Option<&'f Text> {
        let inherited =
            || cluster.lineage(&self.account).find_map(|name| cluster.accounts.get(name)?.qos.as_ref());
        self.qos.as_ref().or_else(inherited)
    }
}
