//! Says in the user's terms why Slurm would give a job what a rule does not allow.

use super::place::Places;
use crate::Field;
use crate::allocation::{Gpus, Memory, Whole};
use crate::ir::{Choices, Claim, Measure, Rule, Size, Subject};
use crate::judge::Evaluator;
use crate::judge::wording::quoted;

impl Evaluator<'_> {
    /// The refusal for a job that matches a rule's criteria under some allocations and not under others.
    pub(super) fn ambiguity_message(&mut self, index: usize, places: &Places<'_>) -> String {
        let (ir, rule) = (self.ir, self.ir.rule(index));
        let open = rule.criteria_tests().filter(|test| self.is_open(ir.choices(test.holds)));
        let open: indexmap::IndexSet<_> = open.map(|test| test.text.as_str()).collect();
        let choices = ir.grant.of_rules[index];
        let advice = match () {
            () if choices.overlaps(Choices::RESERVATION) && places.reservations > 1 => {
                "give --reservation only one name"
            }
            () if choices.overlaps(Choices::TIME) && places.job.get(Field::TimeLimit).is_none() => {
                "add --time"
            }
            () if places.grants.iter().any(|grant| grant.fit.is_some_and(|fit| fit.cpus_per_gpu > 0)) => {
                "say exactly what the job needs, with --nodes, --ntasks-per-node, --gres and --cpus-per-task"
            }
            () => "say exactly what the job needs, with --nodes, --ntasks-per-node and --constraint",
        };
        let tests = if open.is_empty() {
            "what it writes".to_owned()
        } else {
            format!("`{}`", Vec::from_iter(open).join("`, `"))
        };
        format!(
            "{} goes by {tests}, and Slurm could start this job on either side of that\n{advice}",
            rule.title()
        )
    }

    /// If a test failed for an allocation: why Slurm would give the job that, and what the user can do about it.
    pub(in crate::judge) fn cause(&mut self, subject: &Subject) -> Option<String> {
        let view = self.grant_view.clone().filter(|_| self.is_open(self.ir.choices(subject.value)))?;
        let grant = view.grant;
        if subject.field == Some(Field::Reservation) {
            return None;
        }
        let field = subject.field?;
        let partition =
            grant.partition.map_or("the partition".to_owned(), |name| format!("partition {}", quoted(name)));
        if let Some(prefer) = self.job.text(Field::Prefer).filter(|_| grant.prefers) {
            return Some(format!(
                "--prefer={} takes the place of --constraint; leave it out",
                quoted(prefer).trim_matches('`')
            ));
        }
        if field == Field::TimeLimit {
            return Some(format!("that is the default of {partition}; add --time"));
        }
        let fit = grant.fit?;
        let (node, is_memory) = (fit.node, field == Field::MemoryPerNode);
        let is_gpus = matches!(field, Field::Gpus | Field::GpusPerNode | Field::GpuType);
        let counts_gpus = is_gpus || is_memory && matches!(fit.memory, Memory::PerGpu(_));
        let all = if counts_gpus {
            format!("all {} GPUs", node.gpus)
        } else {
            format!("all {} CPUs", node.kind.cpus)
        };
        let (nodes, size) =
            (grant.share.nodes.low, if field == Field::Cpus { Size::Cpus } else { Size::CpusPerNode });
        let count = |nodes| format!("{nodes} node{} of {partition}", if nodes == 1 { "" } else { "s" });
        let is_rounded =
            fit.size(size, Measure::Bound, &grant.share) != fit.size(size, Measure::Exact, &grant.share);
        Some(match (field, fit.whole, fit.memory) {
            (Field::Nodes | Field::NodesUpTo | Field::Tasks, ..) => {
                format!("what the job asks for takes {}", count(nodes))
            }
            (Field::Arch, ..) => format!("the job may run on such nodes of {partition}; change --constraint"),
            _ if view.mix.is_some() && field != Field::GpuType => {
                "the job may get nodes of several kinds, and all of them count; ask for nodes of one kind"
                    .to_owned()
            }
            (Field::GpuType, None, _) => {
                "the job names no type of GPU, and fits only on such nodes".to_owned()
            }
            _ if is_memory && node.quirks.loses_default_memory => {
                format!(
                    "after trying a partition with memory per GPU, Slurm gives all of a node's memory in {partition}; add --mem"
                )
            }
            (_, _, Memory::PerNode(_)) if is_memory && fit.job.memory.is_none() => {
                format!("that is the default of {partition}; add --mem")
            }
            (_, _, Memory::PerNode(_)) if is_memory => "--mem=0 is all the memory of a node".to_owned(),
            (_, Some(Whole::Exclusive), _) => format!("--exclusive gives you {all} of each node"),
            (_, Some(Whole::Specialised), _) => {
                format!("--core-spec and --thread-spec give you {all} of each node")
            }
            (_, Some(Whole::Partition), _) => format!("{partition} gives you {all} of each node"),
            (_, _, Memory::PerCpu(each)) if is_memory && fit.job.memory.is_none() => {
                format!("{partition} gives {each} MB for each CPU; add --mem")
            }
            (_, _, Memory::PerGpu(each)) if is_memory && fit.job.memory.is_none() => {
                format!("{partition} gives {each} MB for each GPU; add --mem")
            }
            _ if is_gpus && matches!(fit.job.gpus, Gpus::PerSocket(_)) => {
                "Slurm gives that many GPUs on every socket that the job uses".to_owned()
            }
            _ if is_gpus => format!("that is what its options come to on {}", count(nodes)),
            _ if fit.is_raised_for_memory => {
                format!("{partition} limits the memory for each CPU, so Slurm adds CPUs; lower the memory")
            }
            _ if fit.job.binds_gres && fit.job.has_gpus() => {
                "--gres-flags=enforce-binding takes the cores beside each GPU; add --ntasks, or leave it out"
                    .to_owned()
            }
            _ if node.quirks.kept_cpus_per_gpu.is_some() => {
                format!(
                    "one of its partitions gives {} CPUs for each GPU; add --cpus-per-gpu",
                    fit.cpus_per_gpu
                )
            }
            _ if fit.job.takes_default_cpus && fit.cpus_per_gpu > 0 && fit.job.tasks_per_gpu.is_none() => {
                format!("{partition} gives {} CPUs for each GPU; add --cpus-per-gpu", fit.cpus_per_gpu)
            }
            _ if !is_rounded => format!("that is what its options come to on {}", count(nodes)),
            _ if fit.unit > fit.threads => format!("Slurm gives out whole sockets, of {} CPUs", fit.unit),
            _ if fit.used_threads < fit.threads => {
                format!("each core is {} CPUs, which count even if the job leaves them idle", fit.threads)
            }
            _ => format!("Slurm gives out whole cores on each node, and a core is {} CPUs", fit.threads),
        })
    }

    /// What the earlier components of a heterogeneous job add to a total that a rule bounds.
    pub(in crate::judge) fn earlier_share(&self, rule: &Rule, claim: &Claim) -> Option<i64> {
        let Claim::About(subject, _) = claim else { return None };
        let place = Field::TOTALS.iter().position(|field| field.name() == subject.name)?;
        Some(self.input.earlier.get(&rule.label)?[place]).filter(|earlier| *earlier > 0)
    }
}
