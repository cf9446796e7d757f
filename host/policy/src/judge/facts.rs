//! What expressions can learn of the call and the cluster.

use super::Evaluator;
use crate::ir::{Context, Fact, Settings};
use crate::syntax::{dates, names};
use crate::{UNLIMITED, Value};

impl Evaluator<'_> {
    pub(super) fn context(&self, context: Context) -> Option<Value> {
        let (input, cluster) = (self.input, &*self.input.cluster);
        let value: Value = match context {
            Context::User => input.user.clone().into(),
            Context::Uid => input.user_facts.uid?.into(),
            Context::Groups => {
                self.needs.groups.set(true);
                input.user_facts.groups.join(",").into()
            }
            Context::Actor => input.actor.clone().into(),
            Context::ActorIsAdmin => input.actor_is_admin.into(),
            Context::Cluster => cluster.name.clone()?.into(),
            Context::IsUpdate => input.record.is_some().into(),
            Context::HasStarted => input.record.as_ref().is_some_and(|record| record.started).into(),
            Context::Since(release) => (input.release >= release).into(),
            Context::Now => {
                self.reads_clock.set(true);
                input.now.into()
            }
            Context::UtcOffset => {
                let Settings { time_zone, names_time_zone, .. } = &self.ir.settings;
                let recorded = input.utc_offset.filter(|_| !names_time_zone);
                recorded.unwrap_or_else(|| dates::offset(input.now, time_zone)).into()
            }
            Context::Tasks => input.tasks?.into(),
            Context::ExceptionIsOpen(_) => true.into(),
            Context::UntilMaintenance => {
                self.reads_clock
                    .update(|reads| reads || cluster.reservations.values().any(|it| it.maintenance));
                cluster.until_maintenance(input.now)?.into()
            }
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
            Fact::TooManyJobs([account, partition, qos, tasks]) => {
                let place = [account, partition, qos].map(|name| self.text(name));
                input.user_facts.too_many_jobs(cluster, place, self.value(tasks)?.as_number()?)?.into()
            }
            Fact::Coordinates(account) => {
                let is_theirs = |name| input.actor_coordinates.contains(name);
                self.text(account).is_some_and(|account| cluster.lineage(account).any(is_theirs)).into()
            }
        })
    }
}
