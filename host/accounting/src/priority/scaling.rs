//! The factors that Slurm normalises by the largest value of their kind, unless a NO_NORMAL flag turns that off.

use super::factors::JobPlacement;
use super::queue::Job;
use super::{Config, Factor, Queue, ratio};

/// The kinds of such factors, as the flags name them.
const KINDS: [&str; 4] = ["ASSOC", "PART", "QOS", "TRES"];

const ASSOCIATION: usize = 0;
const PARTITION: usize = 1;
const QOS: usize = 2;
const TRES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scale {
    Divided,
    Whole,
    /// scontrol prints NO_NORMAL_ALL for any of the four flags.
    PerhapsWhole,
}

/// The scale of each kind.
pub(super) type Scaling = [Scale; KINDS.len()];

impl Config {
    pub(super) fn scaling(&self) -> Scaling {
        KINDS.map(|kind| match self.flags.contains(&format!("NO_NORMAL_{kind}")) {
            true => Scale::Whole,
            false if self.flags.contains("NO_NORMAL_ALL") => Scale::PerhapsWhole,
            false => Scale::Divided,
        })
    }
}

impl Queue {
    /// Where scontrol does not say if a factor is normalised, picks the scale that best matches sprio's points.
    pub(super) fn scaling_seen_in(&self, jobs: &[Job]) -> Scaling {
        let miss = |factor: &Factor| (factor.points - factor.sprio.unwrap_or(0.0)).abs();
        let mut votes = [0_i64; KINDS.len()];
        for placement in
            self.placements(jobs).filter(|placement| placement.reported.is_some_and(|sprio| !sprio.is_fixed))
        {
            let [whole, divided] =
                [Scale::Whole, Scale::Divided].map(|scale| placement.scalable([scale; KINDS.len()]));
            for ((kind, whole), (_, divided)) in whole.iter().zip(&divided) {
                // sprio rounds to whole points.
                votes[*kind] += i64::from(miss(whole) + 1.0 < miss(divided));
                votes[*kind] -= i64::from(miss(divided) + 1.0 < miss(whole));
            }
        }
        std::array::from_fn(|kind| match (self.scaling[kind], votes[kind]) {
            (Scale::PerhapsWhole, 1..) => Scale::Whole,
            (Scale::PerhapsWhole, ..=-1) => Scale::Divided,
            (scale, _) => scale,
        })
    }
}

impl JobPlacement<'_> {
    /// Each factor with its kind.
    pub fn scalable(&self, scaling: Scaling) -> Vec<(usize, Factor)> {
        let (queue, weights) = (self.queue, &self.queue.config.weights);
        let factor = |kind: usize, name: &str, weight, what: &str, own: f64, whole: f64| {
            let part = ratio(own, whole);
            let (value, reason) = match scaling[kind] {
                Scale::Divided if kind == TRES => (part, format!("{what} {own} of the partition's {whole}")),
                Scale::Divided => (part, format!("{what} {own}, and the highest is {whole}")),
                Scale::PerhapsWhole if own != part => {
                    (own, format!("{what} {own}; no waiting job shows if NO_NORMAL_{} is set", KINDS[kind]))
                }
                Scale::Whole | Scale::PerhapsWhole => (own, format!("{what} {own}")),
            };
            (kind, self.factor(name, value, weight, reason))
        };
        let (associations, partitions) = (&queue.associations, &queue.partitions);
        let association = self.association(&associations.of).copied().unwrap_or(0.0);
        let partition = partitions.of.get(self.partition).copied().unwrap_or(0.0);
        let (qos, priority) = self.qos_priority();
        let of_association = "the association has Priority";
        let of_partition = format!("{} has PriorityJobFactor", self.partition);
        let mut factors = vec![
            factor(
                ASSOCIATION,
                "Assoc",
                weights.association,
                of_association,
                association,
                associations.highest,
            ),
            factor(PARTITION, "Partition", weights.partition, &of_partition, partition, partitions.highest),
            factor(QOS, "QOS", weights.qos, &format!("{qos} has Priority"), priority, queue.qos.highest),
        ];
        for (name, weight) in &weights.tres {
            let asked = self.job.tres.get(name).copied().unwrap_or(0.0);
            let whole = queue.partition_sizes.get(self.partition).and_then(|sizes| sizes.get(name));
            let name = format!("TRES {name}");
            factors.push(factor(TRES, &name, *weight, "asks for", asked, whole.copied().unwrap_or(0.0)));
        }
        factors
    }

    /// The QOS whose priority counts. In a list, Slurm gives one that has none the points of the best.
    fn qos_priority(&self) -> (&str, f64) {
        let with_priority = |name| (name, self.queue.qos.of.get(name).copied().unwrap_or(0.0));
        let own = with_priority(self.qos);
        let better = |best: (_, f64), next: (_, f64)| if next.1 > best.1 { next } else { best };
        if own.1 > 0.0 { own } else { self.job.qos.split(',').map(with_priority).fold(own, better) }
    }
}
