//! The environment that sbatch sends with a job.

use std::collections::BTreeMap;

use jobweir_policy::Text;

use super::run::Run;
use crate::LineError;
use crate::values::is_any;

/// The variables that `--export` and `--export-file` let through.
pub(super) fn environment(run: &Run<'_>) -> Result<BTreeMap<Text, Text>, LineError> {
    let release = run.client.release;
    let mut own: BTreeMap<Text, Text> =
        run.environment.iter().map(|(name, value)| (name.into(), value.into())).collect();
    let mut sent = BTreeMap::new();
    if let Some(path) = run.options.text("export-file") {
        own.clear();
        sent.extend(run.read_named("file of variables", path)?.split('\0').filter_map(assignment));
    }
    let is_slurms = |name: &str| {
        name.starts_with("SLURM")
            || (release.exports_spank_options() && name.starts_with("_SLURM_SPANK_OPTION_"))
    };
    match run.options.text("export") {
        None if release.withholds_jwt() => own.retain(|name, _| name != "SLURM_JWT"),
        None => {}
        Some(all) if is_any(all, &["all"]) => {}
        Some(none) if is_any(none, &["none"]) || (release.has_export_nil() && is_any(none, &["nil"])) => {
            sent.clear();
            own.retain(|name, _| is_slurms(name));
        }
        Some(list) => {
            apply_list(list, &own, &mut sent);
            own.retain(|name, _| is_slurms(name));
        }
    }
    sent.append(&mut own);
    Ok(sent)
}

/// `ALL`, `NAME` and `NAME=value`, of which a later one wins.
fn apply_list(list: &str, own: &BTreeMap<Text, Text>, sent: &mut BTreeMap<Text, Text>) {
    let entries = entries(list);
    let last_all = entries.iter().rposition(|entry| is_any(entry, &["all"]));
    for (place, entry) in entries.into_iter().enumerate() {
        if Some(place) == last_all {
            sent.extend(own.clone());
        } else {
            sent.extend(assignment(entry).or_else(|| Some((entry.into(), own.get(entry)?.clone()))));
        }
    }
}

/// Splits at the commas outside quotes, and takes the quotes off an entry that is wholly in them.
fn entries(list: &str) -> Vec<&str> {
    let (mut in_single, mut in_double) = (false, false);
    let separates = |letter| {
        in_single ^= letter == '\'';
        in_double ^= letter == '"';
        letter == ',' && !in_single && !in_double
    };
    fn unquoted(entry: &str) -> &str {
        ['\'', '"'].iter().find_map(|quote| entry.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(entry)
    }
    list.split(separates).map(unquoted).collect()
}

fn assignment(entry: &str) -> Option<(Text, Text)> {
    entry.split_once('=').map(|(name, value)| (name.into(), value.into()))
}
