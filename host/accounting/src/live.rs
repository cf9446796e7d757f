//! What slurmdbd holds, from sacctmgr's listings.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use jobweir_policy::Text;

use crate::setting::{self, Setting};
use crate::{Account, Accounting, Error, Kind, Member, Settings, Value, access, fault};

/// Runs a command, given as its words, and returns its standard output.
pub type Run<'r> = &'r dyn Fn(&[&str]) -> io::Result<String>;

/// One cluster's accounting, and what it shares with the other clusters of its slurmdbd.
#[derive(Clone, Debug, Default)]
pub struct Live {
    /// The cluster's name.
    pub cluster: Text,
    /// The QOS of all clusters, and this one's accounts.
    pub accounting: Accounting,
    /// The accounts that this cluster lacks. Their descriptions and coordinators are those of every cluster.
    pub(crate) other_accounts: BTreeMap<Text, Account>,
    /// The accounts, users and QOS that other clusters use.
    pub(crate) elsewhere: Names,
    /// If there are several clusters, those whose controllers are up.
    running: Vec<Text>,
    /// Likewise, one whose controller has been up before, but cannot be asked now.
    pub(crate) stopped: Option<Text>,
    /// Every user that slurmdbd knows.
    pub(crate) users: BTreeSet<Text>,
    /// The associations that are marked as their user's default, each with its account.
    pub(crate) marked_default: BTreeSet<(Text, Member)>,
    /// The resources that slurmdbd tracks.
    pub(crate) tres: BTreeSet<Text>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub accounts: BTreeSet<Text>,
    pub users: BTreeSet<Text>,
    pub qos: BTreeSet<Text>,
}

/// Each account's parents, on any cluster.
type Parents = BTreeMap<Text, BTreeSet<Text>>;

impl Live {
    /// Asks slurmdbd about a cluster: by default its only one, or else that of slurm.conf.
    pub fn read(run: Run<'_>, cluster: Option<&str>) -> Result<Self, Error> {
        let mut live = Self::default();
        live.choose_cluster(run, cluster)?;
        live.read_qos(run)?;
        let parents = live.read_associations(run)?;
        live.read_accounts(run, &parents)?;
        live.read_users(run)?;
        for row in list(run, &["tres"], &["Type", "Name"])? {
            live.tres.insert(folded(row.join("/").trim_end_matches('/')));
        }
        Ok(live)
    }

    /// The QOS that slurm.conf gives to partitions. slurmctld does not start if one of them is gone.
    pub(crate) fn partition_qos(&self, run: Run<'_>) -> Result<BTreeSet<Text>, Error> {
        let mut shown = output(run, &["scontrol", "--all", "--oneliner", "show", "partition"])?;
        for cluster in &self.running {
            let cluster = format!("--clusters={cluster}");
            shown += &output(run, &["scontrol", &cluster, "--all", "--oneliner", "show", "partition"])?;
        }
        let items = shown.split_whitespace().filter_map(|item| item.split_once('='));
        let lists = items.filter(|(key, _)| matches!(*key, "QoS" | "AllowQos" | "DenyQos"));
        Ok(lists.flat_map(|(_, list)| list.split(',')).map(folded).collect())
    }

    fn choose_cluster(&mut self, run: Run<'_>, named: Option<&str>) -> Result<(), Error> {
        let clusters = list(run, &["clusters"], &["Cluster", "ControlHost", "RPC"])?;
        self.cluster = match (named, clusters.as_slice()) {
            (Some(name), _) => folded(name),
            (None, [only]) => folded(&only[0]),
            (None, _) => {
                let shown = output(run, &["scontrol", "show", "config"]).map_err(|error| {
                    Error::Refused(vec![format!("name the cluster with --cluster-name, since {error}")])
                })?;
                let name = shown.lines().find_map(|line| line.strip_prefix("ClusterName")?.split_once('='));
                folded(name.unwrap_or_default().1.trim())
            }
        };
        if !fault::is_name(&self.cluster) || !clusters.iter().any(|row| folded(&row[0]) == self.cluster) {
            let known = Vec::from_iter(clusters.iter().map(|row| row[0].as_str())).join(", ");
            return Err(Error::Refused(vec![format!(
                "slurmdbd has no cluster `{}`; it has: {known}",
                self.cluster
            )]));
        }
        for row in clusters.iter().filter(|_| clusters.len() > 1) {
            if !row[1].is_empty() {
                self.running.push(folded(&row[0]));
            } else if row[2] != "0" {
                self.stopped = Some(folded(&row[0]));
            }
        }
        Ok(())
    }

    fn read_qos(&mut self, run: Run<'_>) -> Result<(), Error> {
        let (texts, options): (Vec<_>, Vec<_>) =
            setting::of_qos().partition(|setting| setting.kind == Kind::Text);
        for row in list(run, &["qos"], &columns(&["Name"], &options))? {
            self.accounting.qos.insert(folded(&row[0]), settings(&options, &row[1..])?);
        }
        let mut qos = self.accounting.qos.iter_mut().collect();
        texts.into_iter().try_for_each(|setting| read_text(run, ["qos", "Name"], setting, &mut qos))
    }

    fn read_associations(&mut self, run: Run<'_>) -> Result<Parents, Error> {
        let (options, mut parents) = (Vec::from_iter(setting::of_user()), Parents::new());
        let columns = columns(&["Cluster", "Account", "User", "Partition", "ParentName"], &options);
        for row in list(run, &["associations", "WOPLimits", "WithRawQOSLevel"], &columns)? {
            let (name, parent) = (folded(&row[1]), given(&row[4]));
            let mut own = settings(&options, &row[5..])?;
            // A default that has been deleted is shown by its number.
            let is_gone =
                |default: &Value| default.names().any(|name| !self.accounting.qos.contains_key(name));
            own.retain(|option, value| *option != setting::DEFAULT_QOS || !is_gone(value));
            parents.entry(name.clone()).or_default().extend(parent.clone());
            if folded(&row[0]) != self.cluster {
                self.elsewhere.accounts.insert(name);
                self.elsewhere.users.insert(row[2].as_str().into());
                self.elsewhere.qos.extend(qos_named(&own));
                continue;
            }
            let account = self.accounting.accounts.entry(name).or_default();
            if row[2].is_empty() {
                (account.parent, account.settings) = (parent, own);
            } else {
                account.users.insert(member(&row[2], &row[3]), own);
            }
        }
        Ok(parents)
    }

    /// sacctmgr lists with an account's coordinators those of the accounts above it.
    fn read_accounts(&mut self, run: Run<'_>, parents: &Parents) -> Result<(), Error> {
        let rows = list(run, &["accounts", "WithCoordinators"], &["Account", "Coordinators"])?;
        let users = |list: &str| BTreeSet::from_iter(list.split_terminator(',').map(Text::from));
        let listed = BTreeMap::from_iter(rows.iter().map(|row| (folded(&row[0]), users(&row[1]))));
        for (name, users) in &listed {
            let above = parents.get(name).into_iter().flatten().filter_map(|parent| listed.get(parent));
            let account = match self.accounting.accounts.get_mut(name) {
                Some(account) => account,
                None => self.other_accounts.entry(name.clone()).or_default(),
            };
            account.coordinators = above.fold(users.clone(), |own, inherited| &own - inherited);
        }
        let accounts = self.accounting.accounts.iter_mut().chain(&mut self.other_accounts);
        let mut accounts = accounts.map(|(name, account)| (name, &mut account.settings)).collect();
        setting::OF_ACCOUNT
            .iter()
            .try_for_each(|text| read_text(run, ["accounts", "Account"], text, &mut accounts))
    }

    fn read_users(&mut self, run: Run<'_>) -> Result<(), Error> {
        self.users = list(run, &["users"], &["User"])?.iter().map(|row| row[0].as_str().into()).collect();
        let defaults = ["associations", "WOPInfo", "OnlyDefaults", &format!("cluster={}", self.cluster)];
        for row in list(run, &defaults, &["Account", "User", "Partition"])? {
            self.accounting.default_accounts.insert(row[1].as_str().into(), folded(&row[0]));
            self.marked_default.insert((folded(&row[0]), member(&row[1], &row[2])));
        }
        Ok(())
    }
}

/// The QOS that some settings name.
pub(crate) fn qos_named(settings: &Settings) -> impl Iterator<Item = Text> {
    let values = [setting::QOS, setting::DEFAULT_QOS, setting::PREEMPT].map(|option| settings.get(option));
    values.into_iter().flatten().flat_map(Value::names).map(|item| access::name_in(item).into())
}

pub(crate) fn output(run: Run<'_>, words: &[&str]) -> Result<String, Error> {
    run(words).map_err(|error| Error::Failed { command: words.join(" "), error })
}

fn show(run: Run<'_>, what: &[&str], columns: &[&str]) -> Result<String, Error> {
    let format = format!("format={}", columns.join(","));
    output(run, &[&["sacctmgr", "--noheader", "--parsable2", "show"], what, &[&format]].concat())
}

/// Rows that all have these columns.
fn list(run: Run<'_>, what: &[&str], columns: &[&str]) -> Result<Vec<Vec<String>>, Error> {
    let row = |line: &str| {
        let row = Vec::from_iter(line.split('|').map(String::from));
        match row.len().cmp(&columns.len()) {
            Ordering::Equal => Ok(row),
            Ordering::Less => Err(Error::Unreadable(line.to_owned())),
            Ordering::Greater => Err(Error::Refused(vec![format!(
                "a name in slurmdbd has a `|`, which makes sacctmgr's listing ambiguous: `{}`",
                line.trim_end_matches('|').escape_debug()
            )])),
        }
    };
    show(run, what, columns)?.lines().filter(|line| !line.is_empty()).map(row).collect()
}

fn columns<'c>(first: &[&'c str], options: &[&Setting]) -> Vec<&'c str> {
    first.iter().copied().chain(options.iter().map(|setting| setting.word)).collect()
}

fn settings(options: &[&Setting], cells: &[String]) -> Result<Settings, Error> {
    let mut settings = Settings::new();
    for (setting, cell) in options.iter().zip(cells) {
        match setting.read(cell).ok_or_else(|| Error::Unreadable(format!("{}={cell}", setting.name)))? {
            Value::Unset => None,
            value => settings.insert(setting.name, value),
        };
    }
    Ok(settings)
}

/// Free text may hold bars and line breaks, so each has a listing of its own, in which it comes last.
fn read_text(
    run: Run<'_>,
    [what, key]: [&str; 2],
    setting: &Setting,
    owners: &mut BTreeMap<&Text, &mut Settings>,
) -> Result<(), Error> {
    let mut texts = Vec::<(Text, String)>::new();
    for line in show(run, &[what], &[key, setting.word])?.lines() {
        match (line.split_once('|').map(|(name, text)| (folded(name), text)), texts.last_mut()) {
            (Some((name, text)), _) if owners.contains_key(&name) => texts.push((name, text.to_owned())),
            (_, Some((_, text))) => text.extend(["\n", line]),
            (_, None) => {}
        }
    }
    for (name, text) in texts {
        if let (Some(settings), Some(value @ Value::Word(_))) = (owners.get_mut(&name), setting.read(&text)) {
            settings.insert(setting.name, value);
        }
    }
    Ok(())
}

fn member(user: &str, partition: &str) -> Member {
    Member { user: user.into(), partition: given(partition) }
}

fn given(name: &str) -> Option<Text> {
    (!name.is_empty()).then(|| folded(name))
}

fn folded(name: &str) -> Text {
    name.to_ascii_lowercase().into()
}
