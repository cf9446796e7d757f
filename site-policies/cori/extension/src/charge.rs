//! `ChargeHours`: the most that a job can be charged.

use std::collections::BTreeMap;

use jobweir_guest::{DerivedField, DerivedJob, FromYaml, Job, Millionths, Minutes, Site, Yaml, field};

use crate::Cori;

const WHOLE_NODE: Millionths = Millionths(1_000_000);

/// The `Charge` setting.
struct Tariff {
    /// The charge for a node-hour, by architecture.
    rates: BTreeMap<String, i64>,
    /// How much of that each execution QOS pays, where it is not 100%.
    percent: BTreeMap<String, i64>,
}

impl FromYaml for Tariff {
    fn from_yaml(mut yaml: Yaml) -> Result<Self, String> {
        let percent: BTreeMap<String, i64> = yaml.take("Percent")?;
        // A job's QOS is read in lower case.
        let percent = percent.into_iter().map(|(qos, share)| (qos.to_ascii_lowercase(), share)).collect();
        let tariff = Self { rates: yaml.take("Rates")?, percent };
        yaml.finish()?;
        if tariff.rates.is_empty() {
            return Err("`Rates` must give the rate of each architecture".into());
        }
        match tariff.rates.iter().chain(&tariff.percent).find(|(_, number)| **number < 0) {
            Some((name, _)) => Err(format!("the charge for `{name}` is negative")),
            None => Ok(tariff),
        }
    }
}

impl DerivedJob for Cori {
    fn fields(site: &Site) -> Result<Vec<DerivedField>, String> {
        let tariff: Tariff = site.setting("Charge")?;
        let charge = DerivedField::new("ChargeHours", move |job| tariff.estimate(job))
            .describe("The charge, in hours, if the job gets all its nodes and runs to its time limit.")
            .reads(field::ARCH)
            .reads(field::CPU_PER_NODE_FRACTION)
            .reads(field::NODES)
            .reads(field::NODES_UP_TO)
            .reads(field::PARTITION)
            .reads(field::QOS)
            .reads(field::TIME_LIMIT);
        Ok(vec![charge])
    }
}

impl Tariff {
    fn estimate(&self, job: &Job) -> Option<i64> {
        let time = job.get(field::TIME_LIMIT)?;
        if time == Minutes::UNLIMITED {
            // Unless the user asked for that, it means only that the partition's default is not known.
            return job.is_specified(field::TIME_LIMIT).then_some(i64::MAX);
        }
        let nodes = job.get(field::NODES_UP_TO).or_else(|| job.get(field::NODES))?;
        let percent = job.get(field::QOS).and_then(|qos| self.percent.get(&qos).copied()).unwrap_or(100);
        let factors = [nodes, time.0, self.rate(job)?, percent, share(job).0];
        let product = factors.into_iter().map(i128::from).fold(1, i128::saturating_mul);
        let hour = 60 * 100 * i128::from(WHOLE_NODE.0);
        Some(i64::try_from(product.saturating_add(hour - 1) / hour).unwrap_or(i64::MAX))
    }

    /// A job that names no architecture may get the dearest.
    fn rate(&self, job: &Job) -> Option<i64> {
        let named = job.get(field::ARCH).and_then(|arch| self.rates.get(&arch));
        named.or_else(|| self.rates.values().max()).copied()
    }
}

/// A job pays for whole nodes, except where nodes are shared.
fn share(job: &Job) -> Millionths {
    match job.get(field::PARTITION).as_deref() {
        Some("shared" | "resv_shared") => job.get(field::CPU_PER_NODE_FRACTION).unwrap_or(WHOLE_NODE),
        _ => WHOLE_NODE,
    }
}

#[cfg(test)]
mod tests {
    use jobweir_guest::Keys;
    use jobweir_guest::testing::FakeJob;

    use super::*;

    fn site() -> FakeJob {
        let rates = Keys::new().with("haswell", 140).with("knl", 80);
        let tariff = Keys::new().with("Rates", rates).with("Percent", Keys::new().with("Premium", 200));
        FakeJob::new().setting("Charge", tariff)
    }

    fn job(nodes: i64, minutes: i64) -> FakeJob {
        site().with(field::NODES, nodes).with(field::TIME_LIMIT, Minutes(minutes))
    }

    fn charge(job: FakeJob) -> Option<i64> {
        job.derive::<Cori, i64>("ChargeHours")
    }

    #[test]
    fn the_charge_is_node_hours_at_the_rate_of_the_architecture_and_qos() {
        assert_eq!(charge(job(10, 120).with(field::ARCH, "knl")), Some(1600));
        assert_eq!(charge(job(10, 120).with(field::ARCH, "knl").with(field::QOS, "premium")), Some(3200));
    }

    #[test]
    fn what_is_left_open_is_charged_at_its_dearest() {
        assert_eq!(charge(job(1, 60)), Some(140));
        assert_eq!(charge(job(1, 60).with(field::NODES_UP_TO, 3)), Some(420));
    }

    #[test]
    fn only_a_shared_job_pays_for_part_of_a_node_and_that_rounds_up() {
        let sixteenth = job(1, 60).with(field::CPU_PER_NODE_FRACTION, Millionths(62_500));
        assert_eq!(charge(sixteenth.clone().with(field::PARTITION, "shared")), Some(9));
        assert_eq!(charge(sixteenth.with(field::PARTITION, "regular")), Some(140));
    }

    #[test]
    fn a_huge_charge_does_not_wrap_round() {
        assert_eq!(charge(job(1, i64::MAX)), Some(i64::MAX));
        assert_eq!(charge(job(i64::MAX - 1, i64::MAX - 1)), Some(i64::MAX));
    }

    #[test]
    fn there_is_no_estimate_without_a_time() {
        assert_eq!(
            charge(site().with(field::NODES, 1).with_default(field::TIME_LIMIT, Minutes::UNLIMITED)),
            None
        );
    }

    #[test]
    #[should_panic(expected = "setting `Charge`: unknown key `Rate`")]
    fn a_misspelt_setting_is_not_ignored() {
        charge(FakeJob::new().setting("Charge", Keys::new().with("Rate", 1)));
    }
}
