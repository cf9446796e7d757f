//! What slurm.conf says about priority, as the controller has it.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Release;
use jobweir_policy::syntax::units;

use super::{Algorithm, Error, Run, number, output, unreadable};

const SCONTROL: &str = "scontrol";

/// Amounts or weights by TRES, whose names are in lower case. Sizes are in MB.
pub(super) type Tres = BTreeMap<String, f64>;

/// The controller's settings for the multifactor plugin.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    /// The fair-share algorithm.
    pub algorithm: Algorithm,
    /// `FairShareDampeningFactor`.
    pub dampening: f64,
    pub(super) cluster: String,
    pub(super) release: Release,
    pub(super) weights: Weights,
    /// In seconds.
    pub(super) max_age: f64,
    pub(super) favours_small: bool,
    pub(super) flags: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Weights {
    pub age: f64,
    pub association: f64,
    pub fair_share: f64,
    pub job_size: f64,
    pub partition: f64,
    pub qos: f64,
    pub tres: Tres,
}

impl Config {
    /// Asks the controller.
    pub fn read(run: Run<'_>) -> Result<Self, Error> {
        let text = output(run, &[SCONTROL, "show", "config"])?;
        let setting = |name: &str| {
            let mut pairs = text.lines().filter_map(|line| line.split_once('='));
            let found = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name));
            let missing = || unreadable(SCONTROL, &format!("a configuration without {name}"));
            found.map(|(_, value)| value.trim().trim_start_matches("(null)")).ok_or_else(missing)
        };
        match setting("PriorityType")? {
            "priority/multifactor" => {}
            other => return Err(Error::NotMultifactor(other.to_owned())),
        }
        let weight = |name: &str| number(SCONTROL, setting(&format!("PriorityWeight{name}"))?);
        let flags: BTreeSet<_> = setting("PriorityFlags")?.split(',').map(str::to_owned).collect();
        let (version, max_age) = (setting("SLURM_VERSION")?, setting("PriorityMaxAge")?);
        Ok(Self {
            algorithm: match (flags.contains("DEPTH_OBLIVIOUS"), flags.contains("NO_FAIR_TREE")) {
                (true, _) => Algorithm::DepthOblivious,
                (false, true) => Algorithm::Classic,
                (false, false) => Algorithm::FairTree,
            },
            dampening: number(SCONTROL, setting("FairShareDampeningFactor")?)?,
            cluster: setting("ClusterName")?.to_owned(),
            release: version.parse().map_err(|_| unreadable(SCONTROL, version))?,
            weights: Weights {
                age: weight("Age")?,
                association: weight("Assoc")?,
                fair_share: weight("FairShare")?,
                job_size: weight("JobSize")?,
                partition: weight("Partition")?,
                qos: weight("QOS")?,
                tres: tres(SCONTROL, setting("PriorityWeightTRES")?, |weight, unit| weight / unit)?,
            },
            max_age: units::minutes(max_age).ok_or_else(|| unreadable(SCONTROL, max_age))? as f64 * 60.0,
            favours_small: setting("PriorityFavorSmall")?.eq_ignore_ascii_case("yes"),
            flags,
        })
    }
}

/// Reads `cpu=8,mem=1.50G`. `scale` is given a number and the size of its unit: an amount is that many units, and
/// a weight is for each unit.
pub(super) fn tres(program: &'static str, list: &str, scale: fn(f64, f64) -> f64) -> Result<Tres, Error> {
    let item = |(name, amount): (&str, &str)| {
        let name = name.trim().to_ascii_lowercase();
        let digits = amount.trim_end_matches(|sign: char| sign.is_ascii_alphabetic());
        let unit = amount[digits.len()..].chars().next().map(|unit| unit.to_ascii_uppercase());
        let base = if name == "mem" || name.starts_with("bb/") { 2 } else { 0 };
        let power = (1..).zip("KMGTP".chars()).find(|(_, known)| Some(*known) == unit);
        let size = 1024_f64.powi(power.map_or(0, |(power, _)| power - base));
        Ok((name, scale(number(program, digits)?, size)))
    };
    list.split(',').filter_map(|item| item.split_once('=')).map(item).collect()
}
