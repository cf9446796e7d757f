//! What slurmctld knows: its configuration, partitions, nodes, licences and reservations.

use jobweir_policy::limits::Enforced;
use jobweir_policy::{ClusterFacts, LicenseFacts, PartitionFacts, ReservationFacts, Text};

use super::{Run, Snapshot, SnapshotError, hardware, limits, output, time_limit, unreadable};

pub(super) const SCONTROL: &str = "scontrol";

/// Returns whether the controller works out fair shares.
pub(super) fn read(
    run: Run<'_>,
    snapshot: &mut Snapshot,
    skips_private: bool,
) -> Result<bool, SnapshotError> {
    let show = |what| output(run, &[SCONTROL, "--all", "--oneliner", "show", what]);
    let config = output(run, &[SCONTROL, "show", "config"])?;
    configuration(&config, snapshot)?;
    let max_tres = setting(&config, "PriorityFlags").is_some_and(|flags| flags.contains("MAX_TRES"));
    snapshot.facts.select = Some(hardware::select(&config)?);
    let private = snapshot.private.clone();
    let unless_private = |kind: &str, shown: Result<String, SnapshotError>| match shown {
        Err(_) if skips_private && private.iter().any(|hidden| hidden == kind) => Ok(String::new()),
        shown => shown,
    };
    let partition_lines = unless_private("partitions", show("partitions"))?;
    partitions(&partition_lines, max_tres, &mut snapshot.facts)?;
    let node_lines = output(run, &[SCONTROL, "--all", "--future", "--oneliner", "show", "nodes"]);
    let is_shown = node_lines.is_ok();
    let node_lines = unless_private("nodes", node_lines)?;
    if is_shown {
        hardware::nodes(&node_lines, &partition_lines, snapshot)?;
    }
    licenses(&show("licenses")?, &mut snapshot.facts)?;
    reservations(&show("reservations")?, &mut snapshot.facts)?;
    Ok(setting(&config, "PriorityType") == Some("priority/multifactor"))
}

pub(super) fn setting<'t>(configuration: &'t str, name: &str) -> Option<&'t str> {
    let mut pairs = configuration.lines().filter_map(|line| line.split_once('='));
    pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
}

fn configuration(text: &str, snapshot: &mut Snapshot) -> Result<(), SnapshotError> {
    let enforced = setting(text, "AccountingStorageEnforce").unwrap_or_default();
    snapshot.facts.enforce = enforced.split(',').filter_map(Enforced::named).collect();
    let setting = |name: &str| {
        setting(text, name).ok_or_else(|| unreadable(SCONTROL, &format!("a configuration without {name}")))
    };
    let version = setting("SLURM_VERSION")?;
    snapshot.facts.release =
        Some(version.parse().map_err(|_| unreadable(SCONTROL, &format!("Slurm {version}")))?);
    snapshot.facts.name = Some(setting("ClusterName")?.into());
    snapshot.has_accounting = setting("AccountingStorageType")?.ends_with("slurmdbd");
    // It is printed as `slurm(64030)`.
    let slurm_user = setting("SlurmUser")?.split('(').next().unwrap_or_default();
    for name in ["root", slurm_user] {
        snapshot.facts.users.entry(name.into()).or_default().admin = true;
    }
    let is_kept =
        |kind: &&str| ["accounts", "nodes", "partitions", "reservations", "usage", "users"].contains(kind);
    snapshot.private = setting("PrivateData")?.split(',').filter(is_kept).map(String::from).collect();
    if !snapshot.private.is_empty() {
        let kinds = snapshot.private.join(", ");
        snapshot.notices.push(format!("PrivateData hides {kinds} from all but operators and administrators"));
    }
    Ok(())
}

fn partitions(text: &str, max_tres: bool, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    for record in records(text, "PartitionName=") {
        let mut partition = PartitionFacts::default();
        partition.default = record.value("Default")? == "YES";
        partition.max_time = time_limit(SCONTROL, record.value("MaxTime")?)?;
        partition.default_time = time_limit(SCONTROL, record.value("DefaultTime")?)?;
        let qos = record.value("QoS").ok().filter(|name| !matches!(*name, "" | "N/A"));
        partition.qos = qos.map(|name| name.to_ascii_lowercase().into());
        if let Ok(weights) = record.value("TRESBillingWeights") {
            (partition.billing_weights, partition.bills_dearest) =
                (limits::billing_weights(weights)?, max_tres);
        }
        hardware::settings(&record, &mut partition)?;
        facts.partitions.insert(record.name_before("AllowGroups")?.into(), partition);
    }
    Ok(())
}

fn licenses(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    for record in records(text, "LicenseName=") {
        let mut license = LicenseFacts::default();
        license.count = Some(record.number("Total")?);
        facts.licenses.insert(record.name_before("Total")?.into(), license);
    }
    Ok(())
}

fn reservations(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    for record in records(text, "ReservationName=") {
        let flags = record.value("Flags")?;
        let is_set = |flag| flags.split(',').any(|set| set == flag);
        let mut reservation = ReservationFacts::default();
        reservation.start = record.number("StartTime")?;
        reservation.end = record.number("EndTime").ok();
        reservation.maintenance = is_set("MAINT") && is_set("ALL_NODES");
        reservation.magnetic = is_set("MAGNETIC");
        reservation.partition = record.text("PartitionName");
        facts.reservations.insert(record.name_before("StartTime")?.into(), reservation);
    }
    Ok(())
}

/// A line of `Key=value` items, from the first value on.
pub(super) struct Record<'t>(&'t str);

/// The lines that start with this key. Others, such as "No reservations in the system", are skipped.
pub(super) fn records<'t>(text: &'t str, first_key: &'t str) -> impl Iterator<Item = Record<'t>> {
    text.lines().filter_map(move |line| line.strip_prefix(first_key).map(Record))
}

impl<'t> Record<'t> {
    /// The first value, which may hold spaces and so ends only at the second key.
    pub(super) fn name_before(&self, key: &str) -> Result<&'t str, SnapshotError> {
        self.around(key).map(|(name, _)| name)
    }

    pub(super) fn value(&self, key: &str) -> Result<&'t str, SnapshotError> {
        self.around(key).map(|(_, rest)| rest.split(' ').next().unwrap_or_default())
    }

    pub(super) fn first_word(&self) -> &'t str {
        self.0.split(' ').next().unwrap_or_default()
    }

    /// A value that may be left out, or printed as `(null)`.
    pub(super) fn text(&self, key: &str) -> Option<Text> {
        self.value(key).ok().filter(|text| !matches!(*text, "" | "(null)")).map(Text::from)
    }

    pub(super) fn number(&self, key: &str) -> Result<i64, SnapshotError> {
        let value = self.value(key)?;
        value.parse().map_err(|_| unreadable(SCONTROL, &format!("{key}={value}")))
    }

    fn around(&self, key: &str) -> Result<(&'t str, &'t str), SnapshotError> {
        self.0
            .split_once(&format!(" {key}="))
            .ok_or_else(|| unreadable(SCONTROL, &format!("no {key} in {}", self.0)))
    }
}
