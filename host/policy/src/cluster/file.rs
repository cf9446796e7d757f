//! Reads the cluster's facts from a file that `jobweir snapshot` wrote or a person typed.

use std::collections::BTreeMap;

use super::{
    AccountFacts, AssociationFacts, ClusterFacts, LicenseFacts, PartitionFacts, QosFacts, ReservationFacts,
    UserFacts,
};
use crate::job::field::lower_case;
use crate::syntax::names;
use crate::yaml::{Diagnostics, Node, Reader};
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
            "partitions",
            "qos",
            "accounts",
            "users",
            "licenses",
            "reservations",
        ];
        let [version, name, release, partitions, qos, accounts, users, licenses, reservations] =
            self.0.sections(root, "the cluster's facts", keys);
        self.0.version(version);
        let release = given(release).and_then(|node| match self.0.text(node)?.parse::<crate::Release>() {
            Ok(release) => Some(release),
            Err(error) => self.0.fail(node.span, error.to_string()),
        });
        ClusterFacts {
            name: self.text(name),
            release,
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
        let [default, max_time, default_time, cpus] =
            self.0.members(node, "a partition", ["Default", "MaxTime", "DefaultTime", "CpusPerNode"]);
        PartitionFacts {
            default: self.flag(default),
            max_time: self.limit(max_time, Kind::Minutes),
            default_time: self.limit(default_time, Kind::Minutes),
            cpus_per_node: self.limit(cpus, Kind::Count),
        }
    }

    fn qos(&mut self, node: &Node) -> QosFacts {
        let [wall, nodes, cpus] = self.0.members(node, "a QOS", ["MaxWall", "MaxNodes", "MaxCpus"]);
        QosFacts {
            max_wall: self.limit(wall, Kind::Minutes),
            max_nodes: self.limit(nodes, Kind::Count),
            max_cpus: self.limit(cpus, Kind::Count),
        }
    }

    fn account(&mut self, node: &Node) -> AccountFacts {
        let [parent] = self.0.members(node, "an account", ["Parent"]);
        AccountFacts { parent: self.name(parent) }
    }

    fn user(&mut self, node: &Node) -> UserFacts {
        let keys = ["Uid", "Groups", "DefaultAccount", "DefaultQos", "Admin", "Associations"];
        let [uid, groups, account, qos, admin, associations] = self.0.members(node, "a user", keys);
        UserFacts {
            uid: self.limit(uid, Kind::Count),
            groups: items(groups).iter().flat_map(|names| self.names(names)).collect(),
            default_account: self.name(account),
            default_qos: self.name(qos),
            admin: self.flag(admin),
            associations: items(associations).iter().map(|node| self.association(node)).collect(),
        }
    }

    fn association(&mut self, node: &Node) -> AssociationFacts {
        let [account, partition, qos] =
            self.0.members(node, "an association", ["Account", "Partition", "DefaultQos"]);
        let account =
            self.name(account).or_else(|| self.0.fail(node.span, "an association needs an `Account`"));
        AssociationFacts {
            account: account.unwrap_or_default(),
            partition: self.text(partition),
            default_qos: self.name(qos),
        }
    }

    fn license(&mut self, node: &Node) -> LicenseFacts {
        let [count] = self.0.members(node, "a licence", ["Count"]);
        LicenseFacts { count: self.limit(count, Kind::Count) }
    }

    fn reservation(&mut self, node: &Node) -> ReservationFacts {
        let [start, end, maintenance] =
            self.0.members(node, "a reservation", ["Start", "End", "Maintenance"]);
        ReservationFacts {
            start: self.limit(start, Kind::Count).unwrap_or_default(),
            end: self.limit(end, Kind::Count),
            maintenance: self.flag(maintenance),
        }
    }

    fn text(&mut self, node: Option<&Node>) -> Option<Text> {
        self.0.text(given(node)?).cloned()
    }

    /// One name, or several between commas as `id` prints them.
    fn names(&mut self, node: &Node) -> Vec<Text> {
        names::split(&self.text(Some(node)).unwrap_or_default()).map(|name| name.trim().into()).collect()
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
