//! Reads the limits, allocations and factors in a file of the cluster's facts.

use std::collections::{BTreeMap, BTreeSet};

use super::{Facts, given};
use crate::Kind;
use crate::cluster::limits::{JobLimit, JobLimitName};
use crate::cluster::{Allocation, Allocations, Enforced, Limit, Millionths, QosFacts, QosFlag, Tres};
use crate::yaml::Node;

/// The words of AccountingStorageEnforce that bear on no refusal.
const OTHER_ENFORCED: [&str; 5] = ["associations", "nojobs", "nosteps", "wckeys", "none"];

impl Facts<'_> {
    pub(super) fn enforced(&mut self, node: Option<&Node>) -> BTreeSet<Enforced> {
        let mut enforced = BTreeSet::new();
        for (word, span) in self.words(node) {
            match Enforced::named(&word) {
                Some(Enforced::Safe) => enforced.extend([Enforced::Safe, Enforced::Limits]),
                Some(known) => enforced.extend([known]),
                None if word.eq_ignore_ascii_case("all") => enforced.extend(Enforced::ALL),
                None if OTHER_ENFORCED.iter().any(|other| word.eq_ignore_ascii_case(other)) => {}
                None => self.0.unknown(span, "thing to enforce", &word, Enforced::ALL.map(Enforced::name)),
            }
        }
        enforced
    }

    pub(super) fn qos(&mut self, node: &Node) -> QosFacts {
        let keys = ["MaxWall", "MaxNodes", "MaxCpus", "Limits", "Flags", "UsageFactor"];
        let [wall, nodes, cpus, limits, flags, factor] = self.0.members(node, "a QOS", keys);
        let mut qos = QosFacts {
            max_wall: self.limit(wall, Kind::Minutes),
            max_nodes: self.limit(nodes, Kind::Count),
            max_cpus: self.limit(cpus, Kind::Count),
            usage_factor: self.decimal(factor),
            ..QosFacts::default()
        };
        for (word, span) in self.words(flags) {
            match QosFlag::named(&word) {
                Some(flag) => qos.flags.extend([flag]),
                None => self.0.unknown(span, "flag", &word, QosFlag::ALL.map(QosFlag::name)),
            }
        }
        for entry in limits.map_or(&[][..], |node| self.0.map(node, "`Limits`")) {
            let Some(limit) = Limit::named(&entry.key) else {
                self.0.unknown(entry.span, "limit", &entry.key, Limit::ALL.map(Limit::name));
                continue;
            };
            let amounts =
                self.by_resource(Some(&entry.value), |facts, tres, node| facts.amount(tres, Some(node)));
            amounts.into_iter().for_each(|(tres, amount)| qos.set_limit(limit, tres, amount));
        }
        qos
    }

    pub(super) fn allocations(&mut self, node: Option<&Node>) -> Allocations {
        self.by_resource(node, |facts, tres, node| {
            let [limit, used] = facts.0.members(node, "an allocation", ["Limit", "Used"]);
            let limit = limit.or_else(|| facts.0.fail(node.span, "an allocation needs a `Limit`"));
            Some(Allocation {
                limit: facts.amount(tres, limit)?,
                used: facts.amount(tres, used).unwrap_or(0),
            })
        })
    }

    pub(super) fn job_limit(&mut self, node: &Node) -> Option<JobLimit> {
        let keys = ["Name", "Qos", "Account", "Partition", "Limit", "Used"];
        let [name, qos, account, partition, limit, used] = self.0.members(node, "a limit on jobs", keys);
        let Some((word, limit)) = self.text(name).zip(self.limit(limit, Kind::Count)) else {
            return self.0.fail(node.span, "a limit on jobs needs a `Name` and a `Limit`");
        };
        let Some(name) = JobLimitName::named(&word) else {
            self.0.unknown(node.span, "limit", &word, JobLimitName::ALL.map(JobLimitName::name));
            return None;
        };
        let (qos, account, partition) = (self.name(qos), self.name(account), self.text(partition));
        Some(JobLimit {
            name,
            qos,
            account,
            partition,
            limit,
            used: self.limit(used, Kind::Count).unwrap_or(0),
        })
    }

    pub(super) fn weights(&mut self, node: Option<&Node>) -> BTreeMap<Tres, Millionths> {
        self.by_resource(node, |facts, _, node| facts.decimal(Some(node)))
    }

    pub(super) fn decimal(&mut self, node: Option<&Node>) -> Option<Millionths> {
        let node = given(node)?;
        match self.0.text(node)?.trim().parse::<f64>() {
            Ok(number) if number.is_finite() && number >= 0.0 => Some(number.into()),
            _ => self.0.fail(node.span, "expected a number such as `0.5`, and not a negative one"),
        }
    }

    fn amount(&mut self, tres: Tres, node: Option<&Node>) -> Option<i64> {
        self.limit(node, if tres == Tres::Memory { Kind::Megabytes } else { Kind::Count })
    }

    fn by_resource<T>(
        &mut self,
        node: Option<&Node>,
        read: fn(&mut Self, Tres, &Node) -> Option<T>,
    ) -> BTreeMap<Tres, T> {
        let mut found = BTreeMap::new();
        for entry in node.map_or(&[][..], |node| self.0.map(node, "a list of resources")) {
            match Tres::named(&entry.key) {
                Some(tres) => found.extend(read(self, tres, &entry.value).map(|value| (tres, value))),
                None => self.0.unknown(entry.span, "resource", &entry.key, Tres::ALL.map(Tres::name)),
            }
        }
        found
    }
}
