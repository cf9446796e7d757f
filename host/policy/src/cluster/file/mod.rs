//! Reads the cluster's facts from a file that `jobweir snapshot` wrote or a person typed.

mod hardware;
mod limits;

use std::collections::BTreeMap;

use super::hardware::NodeKind;
use super::{
    AccountFacts, AssociationFacts, ClusterFacts, LicenseFacts, PartitionFacts, ReservationFacts, UserFacts,
};
use crate::job::field::lower_case;
use crate::syntax::names;
use crate::yaml::{Diagnostics, Node, Reader, Span};
use crate::{Kind, Text, UNLIMITED};

impl ClusterFacts {
    /// Reads the text of the file called `name`.
    pub fn from_yaml(name: &str, text: &str) -> Result<Self, Diagnostics> {
        let mut reader = Reader::default();
        let facts = reader.parse(name, text).map(|root| Facts(&mut reader).cluster(&root));
        reader.finish().map(|_| facts.unwrap_or_default())
    }
}

struct Facts<'r>(&'r mut Reader);

impl Facts<'_> {
    fn cluster(&mut self, root: &Node) -> ClusterFacts {
        let keys = [
            "version",
            "name",
            "release",
            "enforce",
            "select",
            "partitions",
            "qos",
            "accounts",
            "users",
            "licenses",
            "reservations",
        ];
        let [
            version,
            name,
            release,
            enforce,
            select,
            partitions,
            qos,
            accounts,
            users,
            licenses,
            reservations,
        ] = self.0.sections(root, "the cluster's facts", keys);
        self.0.version(version);
        let release = given(release).and_then(|node| match self.0.text(node)?.parse::<crate::Release>() {
            Ok(release) => Some(release),
            Err(error) => self.0.fail(node.span, error.to_string()),
        });
        ClusterFacts {
            name: self.text(name),
            release,
            enforce: self.enforced(enforce),
            select: given(select).map(|node| self.select(node)),
            partitions: self.partitions(partitions),
            qos: self.section(qos, lower_case, Self::qos),
            accounts: self.section(accounts, lower_case, Self::account),
            users: self.section(users, Text::clone, Self::user),
            licenses: self.section(licenses, Text::clone, Self::license),
            reservations: self.section(reservations, Text::clone, Self::reservation),
        }
    }

    fn section<T>(
        &mut self,
        node: Option<&Node>,
        name: fn(&Text) -> Text,
        read: fn(&mut Self, &Node) -> T,
    ) -> BTreeMap<Text, T> {
        let mut section = BTreeMap::new();
        for entry in node.map_or(&[][..], |node| self.0.map(node, "this section")) {
            if section.insert(name(&entry.key), read(self, &entry.value)).is_some() {
                self.0.error(entry.span, format!("`{}` is given twice", name(&entry.key)));
            }
        }
        section
    }

    fn partitions(&mut self, node: Option<&Node>) -> BTreeMap<Text, PartitionFacts> {
        let partitions = self.section(node, Text::clone, Self::partition);
        let mut defaults = partitions.iter().filter(|(_, facts)| facts.default).map(|(name, _)| name);
        if let (Some(node), Some(first), Some(second)) = (node, defaults.next(), defaults.next()) {
            self.0.error(node.span, format!("both `{first}` and `{second}` are the default partition"));
        }
        partitions
    }

    fn partition(&mut self, node: &Node) -> PartitionFacts {
        #[rustfmt::skip]
        let keys = [
            "Default", "MaxTime", "DefaultTime", "CpusPerNode", "Qos", "BillingWeights", "BillsDearest",
            "Nodes", "OverSubscribe", "MinNodes", "MaxNodes", "MaxCPUsPerNode", "MaxCPUsPerSocket",
            "State", "Closed", "Alternate",
            "DefMemPerCPU", "DefMemPerNode", "DefMemPerGPU", "DefCpuPerGPU", "MaxMemPerCPU", "MaxMemPerNode",
            "SelectTypeParameters",
        ];
        let [default, max_time, default_time, cpus, qos, weights, max_tres, rest @ ..] =
            self.0.members(node, "a partition", keys);
        let [nodes, sharing, min_nodes, max_nodes, node_cpus, socket_cpus, rest @ ..] = rest;
        let [state, closed, alternate, sizes @ ..] = rest;
        let nodes = Vec::from_iter(items(nodes).iter().filter_map(|node| self.node_kind(node)));
        let largest = nodes.iter().map(NodeKind::configured_cpus).max();
        PartitionFacts {
            default: self.flag(default),
            max_time: self.limit(max_time, Kind::Minutes),
            default_time: self.limit(default_time, Kind::Minutes),
            cpus_per_node: self.limit(cpus, Kind::Count).or(largest),
            qos: self.name(qos),
            billing_weights: self.weights(weights),
            bills_dearest: self.flag(max_tres),
            nodes,
            over_subscribe: self.over_subscribe(sharing).unwrap_or_default(),
            min_nodes: self.limit(min_nodes, Kind::Count).filter(|nodes| *nodes > 1),
            max_nodes: self.limit(max_nodes, Kind::Count),
            max_cpus_per_node: self.limit(node_cpus, Kind::Count),
            max_cpus_per_socket: self.limit(socket_cpus, Kind::Count),
            closed: self.is_closed(state, closed),
            alternate: self.text(alternate),
            sizes: self.sizes(sizes),
        }
    }

    fn account(&mut self, node: &Node) -> AccountFacts {
        let [parent, qos, allocation] = self.0.members(node, "an account", ["Parent", "Qos", "Allocation"]);
        AccountFacts {
            parent: self.name(parent),
            qos: self.qos_list(qos),
            allocation: self.allocations(allocation),
        }
    }

    fn user(&mut self, node: &Node) -> UserFacts {
        let keys = [
            "Uid",
            "Groups",
            "DefaultAccount",
            "DefaultQos",
            "Admin",
            "Coordinates",
            "Associations",
            "JobLimits",
        ];
        let [uid, groups, account, qos, admin, coordinates, associations, job_limits] =
            self.0.members(node, "a user", keys);
        UserFacts {
            uid: self.limit(uid, Kind::Count),
            groups: self.words(groups).into_iter().map(|(group, _)| group).collect(),
            default_account: self.name(account),
            default_qos: self.name(qos),
            admin: self.flag(admin),
            coordinates: self.names(coordinates),
            allocations: BTreeMap::new(),
            job_limits: items(job_limits).iter().filter_map(|node| self.job_limit(node)).collect(),
            associations: items(associations).iter().map(|node| self.association(node)).collect(),
        }
    }

    fn association(&mut self, node: &Node) -> AssociationFacts {
        let keys = ["Account", "Partition", "DefaultQos", "Qos", "Allocation", "FairShare"];
        let [account, partition, qos, allowed, allocation, fair_share] =
            self.0.members(node, "an association", keys);
        let account =
            self.name(account).or_else(|| self.0.fail(node.span, "an association needs an `Account`"));
        AssociationFacts {
            account: account.unwrap_or_default(),
            partition: self.text(partition),
            default_qos: self.name(qos),
            qos: self.qos_list(allowed),
            allocation: self.allocations(allocation),
            fair_share: self.decimal(fair_share),
        }
    }

    fn license(&mut self, node: &Node) -> LicenseFacts {
        let [count] = self.0.members(node, "a licence", ["Count"]);
        LicenseFacts { count: self.limit(count, Kind::Count) }
    }

    fn reservation(&mut self, node: &Node) -> ReservationFacts {
        let [start, end, maintenance, partition, magnetic] =
            self.0.members(node, "a reservation", ["Start", "End", "Maintenance", "Partition", "Magnetic"]);
        ReservationFacts {
            start: self.limit(start, Kind::Count).unwrap_or_default(),
            end: self.limit(end, Kind::Count),
            maintenance: self.flag(maintenance),
            partition: self.text(partition),
            magnetic: self.flag(magnetic),
        }
    }

    fn text(&mut self, node: Option<&Node>) -> Option<Text> {
        self.0.text(given(node)?).cloned()
    }

    /// A list, in which an item may be several words between commas, as `id` and sacctmgr print them.
    fn words(&mut self, node: Option<&Node>) -> Vec<(Text, Span)> {
        let mut words = Vec::new();
        for item in items(node) {
            let text = self.text(Some(item)).unwrap_or_default();
            words.extend(names::split(&text).map(|word| (word.trim().into(), item.span)));
        }
        words
    }

    fn names(&mut self, node: Option<&Node>) -> Vec<Text> {
        self.words(node).iter().map(|(word, _)| lower_case(word)).collect()
    }

    fn qos_list(&mut self, node: Option<&Node>) -> Option<Text> {
        given(node).map(|node| self.names(Some(node)).join(",").into())
    }

    fn name(&mut self, node: Option<&Node>) -> Option<Text> {
        self.text(node).as_ref().map(lower_case)
    }

    fn flag(&mut self, node: Option<&Node>) -> bool {
        given(node).and_then(|node| self.0.flag(node)).unwrap_or_default()
    }

    /// A number, where Slurm's own words for no limit stand for none.
    fn limit(&mut self, node: Option<&Node>, kind: Kind) -> Option<i64> {
        let is_no_limit =
            |word: &str| ["none", "unlimited"].iter().any(|none| word.eq_ignore_ascii_case(none));
        let node = given(node).filter(|node| !node.plain().is_some_and(is_no_limit))?;
        match self.0.number(node, kind)? {
            UNLIMITED => None,
            ..0 => self.0.fail(node.span, "this number cannot be negative"),
            number => Some(number),
        }
    }
}

fn given(node: Option<&Node>) -> Option<&Node> {
    node.filter(|node| !node.is_none())
}

fn items(node: Option<&Node>) -> &[Node] {
    given(node).map_or(&[], Node::items)
}
