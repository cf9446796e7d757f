//! What expressions can learn of the call and the cluster.

use smallvec::SmallVec;

use super::evaluator::Evaluator;
use crate::ir::{Context, Fact};
use crate::syntax::names;
use crate::{AssociationFacts, ClusterFacts, Text, UNLIMITED, UserFacts, Value};

/// Far deeper than any real tree of accounts. It ends the walk if a typed file has a loop.
const DEEPEST_ACCOUNT: usize = 64;

impl Evaluator<'_> {
    pub(super) fn context(&self, context: Context) -> Option<Value> {
        let (input, cluster) = (self.input, &*self.input.cluster);
        let value: Value = match context {
            Context::User => input.user.clone().into(),
            Context::Uid => input.user_facts.uid?.into(),
            Context::Groups => {
                self.reads_groups.set(true);
                input.user_facts.groups.join(",").into()
            }
            Context::Actor => input.actor.clone().into(),
            Context::ActorIsAdmin => input.actor_is_admin.into(),
            Context::Cluster => cluster.name.clone()?.into(),
            Context::IsUpdate => input.record.is_some().into(),
            Context::HasStarted => input.record.as_ref().is_some_and(|record| record.started).into(),
            Context::Since(release) => (input.release >= release).into(),
            Context::Now => input.now.into(),
            Context::UntilMaintenance => cluster.until_maintenance(input.now)?.into(),
            Context::DefaultAccount => input.user_facts.default_account.clone()?.into(),
            Context::DefaultPartition => {
                cluster.partitions.iter().find(|(_, facts)| facts.default)?.0.clone().into()
            }
            Context::Enforces(what) => cluster.enforce.contains(&what).into(),
            Context::HasPartitionQos => cluster.partitions.values().any(|facts| facts.qos.is_some()).into(),
        };
        Some(value).filter(|value| !value.is_empty())
    }

    pub(super) fn fact(&mut self, fact: Fact) -> Option<Value> {
        let (input, cluster) = (self.input, &*self.input.cluster);
        Some(match fact {
            Fact::MaxTime(name) => {
                cluster.partitions.get(self.text(name)?)?.max_time.unwrap_or(UNLIMITED).into()
            }
            Fact::DefaultTime(name) => cluster.partitions.get(self.text(name)?)?.default_time?.into(),
            Fact::CpusPerNode(name) => cluster.partitions.get(self.text(name)?)?.cpus_per_node?.into(),
            Fact::Alternate(name) => cluster.alternate(self.text(name)?)?.clone().into(),
            Fact::ReservedPartition(name) => {
                cluster.reservations.get(self.text(name)?)?.partition.clone()?.into()
            }
            Fact::MaxWall(name) => cluster.qos.get(self.text(name)?)?.max_wall?.into(),
            Fact::Ancestors(account) => cluster.ancestors(self.text(account)?).into(),
            Fact::DefaultQos(account, partition) => {
                let (account, partition) = (self.text(account), self.text(partition));
                input.user_facts.default_qos(account, partition)?.clone().into()
            }
            Fact::OfPartition(fact, name) => fact.of(cluster.partitions.get(self.text(name)?)?)?,
            Fact::OfQos(fact, name) => fact.of(cluster.qos.get(self.text(name)?)?)?,
            Fact::OfAssociation(fact, account, partition) => {
                let association = input.user_facts.association(self.text(account), self.text(partition))?;
                fact.of(association, &input.user_facts, cluster)?
            }
            Fact::MayUse(account, partition, qos) => {
                let association = input.user_facts.association(self.text(account), self.text(partition))?;
                let (allowed, qos) = (association.allowed_qos(cluster)?, self.text(qos)?);
                names::split(allowed).any(|name| name == qos).into()
            }
            Fact::Coordinates(account) => {
                let is_theirs = |name| input.actor_coordinates.contains(name);
                self.text(account).is_some_and(|account| cluster.lineage(account).any(is_theirs)).into()
            }
        })
    }
}

impl ClusterFacts {
    fn until_maintenance(&self, now: i64) -> Option<i64> {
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
            .take(DEEPEST_ACCOUNT)
    }
}

impl UserFacts {
    /// Slurm prefers an association for the partition to one for the whole account.
    fn association(&self, account: Option<&Text>, partition: Option<&Text>) -> Option<&AssociationFacts> {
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
