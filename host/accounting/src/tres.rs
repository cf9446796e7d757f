//! Amounts of trackable resources, such as `cpu=8,mem=4G,gres/gpu=2`.

use std::collections::BTreeMap;

use jobweir_policy::syntax::units;
use jobweir_policy::{MILLION, Text};

use crate::Value;

/// The resources whose name is one word.
pub(crate) const PLAIN: [&str; 7] = ["cpu", "mem", "node", "billing", "energy", "vmem", "pages"];

/// What stands before the slash in the names of the others.
pub(crate) const TYPES: [&str; 5] = ["gres", "license", "bb", "fs", "ic"];

/// The amount of a resource whose limit a policy clears. Slurm uses the same.
pub(crate) const NO_LIMIT: u64 = u64::MAX;

/// Reads terms in lower case.
pub(crate) fn read<'t>(terms: impl Iterator<Item = &'t str>) -> Option<Value> {
    let mut amounts = BTreeMap::new();
    for term in terms {
        let (name, amount) = term.split_once('=')?;
        let name = match name.trim() {
            "cpus" => "cpu",
            "nodes" => "node",
            "memory" => "mem",
            name => name,
        };
        let amount = match amount.trim() {
            "-1" | "none" | "unlimited" => NO_LIMIT,
            amount => amount.parse().ok().or_else(|| megabytes(amount).filter(|_| is_size(name)))?,
        };
        if amounts.insert(Text::from(name), amount).is_some() {
            return None;
        }
    }
    Some(Value::Tres(amounts))
}

/// The current limits, with those that a policy states on top. Each resource is a limit of its own.
pub(crate) fn merged(current: Option<&Value>, stated: &Value) -> Value {
    let each = amounts(current).chain(amounts(Some(stated)));
    let mut merged = BTreeMap::from_iter(each.map(|(name, amount)| (name.clone(), *amount)));
    merged.retain(|_, amount| *amount != NO_LIMIT);
    if merged.is_empty() { Value::Unset } else { Value::Tres(merged) }
}

fn is_size(name: &str) -> bool {
    matches!(name, "mem" | "gres/gpumem") || name.starts_with("bb/")
}

/// Unlike sbatch, sacctmgr prints fractions and petabytes: `1.50G`, `2P`.
fn megabytes(size: &str) -> Option<u64> {
    let size = size.strip_suffix("ib").or_else(|| size.strip_suffix('b')).unwrap_or(size);
    let (number, power) = ['m', 'g', 't', 'p']
        .into_iter()
        .zip(0..)
        .find_map(|(unit, power)| Some((size.strip_suffix(unit)?, power)))?;
    let millionths = u128::try_from(units::fraction(number)?).ok()?;
    u64::try_from((millionths * 1024_u128.pow(power)).div_ceil(MILLION.unsigned_abs().into())).ok()
}

pub(crate) fn show(amounts: &BTreeMap<Text, u64>) -> String {
    let term = |(name, amount): (&Text, &u64)| match i64::try_from(*amount) {
        Ok(size) if is_size(name) => format!("{name}={}", units::show_megabytes(size)),
        _ => format!("{name}={amount}"),
    };
    Vec::from_iter(amounts.iter().map(term)).join(",")
}

/// The amounts in a value, if it is of this kind.
pub(crate) fn amounts(value: Option<&Value>) -> impl Iterator<Item = (&Text, &u64)> {
    let amounts = if let Some(Value::Tres(amounts)) = value { Some(amounts) } else { None };
    amounts.into_iter().flatten()
}

/// sacctmgr changes only the resources that it is given, so those that go are named too.
pub(crate) fn argument(from: Option<&Value>, to: Option<&Value>) -> String {
    let mut terms = BTreeMap::from_iter(amounts(from).map(|(name, _)| (name, format!("{name}=-1"))));
    terms.extend(amounts(to).map(|(name, amount)| (name, format!("{name}={amount}"))));
    Vec::from_iter(terms.into_values()).join(",")
}
