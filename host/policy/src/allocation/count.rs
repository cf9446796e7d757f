//! How many nodes Slurm can give a job in one partition.

use smallvec::SmallVec;

use super::{Fit, Gpus, Span, div_ceil, times};
use crate::UNLIMITED;

/// For each of a partition's kinds of node, the counts at which the job can have a node of that kind, if any.
///
/// `also` is what the job's other options call for: a host list, counts of features, or resources for the whole job.
pub(crate) fn node_counts(fits: &[Fit<'_>], also: Span) -> SmallVec<[Option<Span>; 4]> {
    let counts = partition_count(fits, also);
    let own = |fit: &Fit<'_>| {
        let counts = counts.filter(|_| fit.most_tasks > 0)?;
        // One node of this kind, and the rest of the largest.
        let fewest = loads(fit).map(|(total, _, capacity)| {
            let largest = fits.iter().filter(|fit| fit.most_tasks > 0).map(capacity).max().unwrap_or(1);
            1 + div_ceil(total - capacity(fit), largest)
        });
        let low = fewest.into_iter().fold(counts.low, i64::max);
        (low <= counts.high).then_some(Span { low, ..counts })
    };
    fits.iter().map(own).collect()
}

type Capacity = fn(&Fit<'_>) -> i64;

/// The totals to distribute over the nodes (the tasks' CPUs, GPUs and CPUs), each with the least that a busy node takes
/// and a node's capacity for it.
fn loads(fit: &Fit<'_>) -> [(i64, i64, Capacity); 3] {
    let tasks = fit.job.tasks.filter(|_| !fit.ignores_tasks_per_node()).unwrap_or(0);
    let each = fit.job.cpus_per_task.unwrap_or(1);
    let gpus = if let Gpus::PerJob(gpus) = fit.job.gpus { gpus } else { 0 };
    [
        (times(tasks, each), each, |fit| fit.cpus_for_tasks),
        (gpus, 1, |fit| fit.most_gpus),
        (fit.job.cpus_at_least, 1, |fit| fit.node.kind.cpus),
    ]
}

fn partition_count(fits: &[Fit<'_>], also: Span) -> Option<Span> {
    let usable: SmallVec<[&Fit<'_>; 4]> = fits.iter().filter(|fit| fit.most_tasks > 0).collect();
    let first = *usable.first()?;
    let (job, partition) = (&first.job, first.node.partition);
    let mut fewest = job.nodes.low.max(also.low).max(partition.min_nodes.unwrap_or(1));
    let mut most = also.high;
    for (total, least, capacity) in loads(first).into_iter().filter(|(total, ..)| *total > 0) {
        fewest = fewest.max(fewest_nodes(&usable, total, capacity)?);
        // A job with whole nodes fills each one, though perhaps only with whole tasks.
        let is_filled = first.whole.is_some() && !job.spreads && first.cpus_per_gpu == 0;
        let smallest =
            usable.iter().map(|fit| if is_filled { capacity(fit) / least * least } else { least }).min();
        most = most.max(div_ceil(total, smallest.unwrap_or(1)));
    }
    let has_cpus_for_all_gpus = first.cpus_per_gpu > 0 && matches!(job.gpus, Gpus::PerJob(_));
    // With idle threads, Slurm may look for those CPUs on more nodes than there are tasks.
    let exceeds_tasks = has_cpus_for_all_gpus && first.used_threads < first.threads;
    if exceeds_tasks && first.unit > first.threads {
        most = UNLIMITED;
    } else if let Some((tasks, each)) =
        job.tasks.zip(job.tasks_per_node).filter(|_| !job.spreads && !has_cpus_for_all_gpus)
    {
        most = most.min(div_ceil(tasks.max(job.cpus_at_least), each).max(also.high));
    } else if job.surely_overcommits()
        && job.cpus_at_least <= job.total_cpus()
        && !job.spreads
        && !matches!(job.gpus, Gpus::PerJob(_) | Gpus::PerTask(_))
    {
        most = also.high;
    }
    let most = most.max(job.nodes_for_gpus);
    let has_high_end = job.nodes.high != UNLIMITED || job.implies_most_nodes && job.tasks.is_some();
    let by_tasks = job.tasks.filter(|_| !exceeds_tasks).unwrap_or(UNLIMITED);
    let limits = [
        job.nodes.high,
        by_tasks.max(also.low).max(job.nodes_for_gpus).max(if job.is_new { 0 } else { job.cpus_at_least }),
        match job.gpus {
            Gpus::PerJob(gpus) if job.is_new && job.nodes.high != UNLIMITED => gpus,
            _ => UNLIMITED,
        },
        usable.iter().fold(0, |sum, fit| fit.node.count.saturating_add(sum)),
        // A QOS can lift MaxNodes, but only for a job that has a high end.
        partition.max_nodes.filter(|_| !has_high_end).unwrap_or(UNLIMITED),
    ];
    let is_greedy = !job.takes_fewest || (job.spreads && job.nodes.high != UNLIMITED);
    let high = limits.into_iter().fold(if is_greedy { UNLIMITED } else { most.max(fewest) }, i64::min);
    (fewest <= high).then_some(Span { low: fewest, high })
}

/// How many nodes hold a total if the job gets those that it names, and then the largest; `None` if all of them
/// together are too small.
fn fewest_nodes(fits: &[&Fit<'_>], mut remaining: i64, capacity: Capacity) -> Option<i64> {
    let named = fits.iter().map(|fit| (true, capacity(fit), fit.node.named.min(fit.node.count)));
    let others = fits.iter().map(|fit| (false, capacity(fit), (fit.node.count - fit.node.named).max(0)));
    let mut kinds: SmallVec<[_; 8]> = named.chain(others).collect();
    kinds.sort_unstable_by(|a, b| b.cmp(a));
    let mut nodes = 0_i64;
    for (_, capacity, count) in kinds {
        let taken = div_ceil(remaining, capacity).min(count);
        (nodes, remaining) = (nodes.saturating_add(taken), remaining.saturating_sub(times(taken, capacity)));
    }
    (remaining <= 0).then_some(nodes)
}
