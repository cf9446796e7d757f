//! Refuses an update after which the job could never start, or would get CPUs that it was not judged with.

use crate::judge::{Draft, Judge, Refused};
use crate::syntax::{names, resources};
use crate::{Decision, Field, Record, Text};

impl<'e> Judge<'e> {
    pub(super) fn check_runnable(
        &mut self,
        record: &'e Record,
        job: &Draft<'e>,
        decision: &Decision,
    ) -> Result<(), Refused> {
        let is_resized = decision.derived.iter().any(|(field, _)| *field == Field::CpusAtLeast);
        if record.started || !is_resized && decision.writes.is_empty() {
            return Ok(());
        }
        let size = self.eval.size_of(job);
        let names_cpus = self.eval.input.request.get(Field::CpusAtLeast).is_some();
        if is_resized && names_cpus && size.tasks_per_node.is_some() && size.cpus_at_least > size.total_cpus()
        {
            let message = "NumCPUs cannot add CPUs to a job with a number of tasks per node\n\
                           change NumNodes or CPUsPerTask";
            return Err(self.cannot_carry_out(Field::CpusAtLeast, message.into()));
        }
        if let Some(tasks) = size.tasks.filter(|tasks| is_resized && *tasks < size.nodes.low) {
            let message = format!(
                "the job would have more nodes than tasks ({} and {tasks})\nchange NumNodes and NumTasks together",
                size.nodes.low
            );
            return Err(self.cannot_carry_out(Field::Tasks, message));
        }
        // Slurm forgets `--overcommit` when it is sent a number of nodes.
        let for_tasks = size.tasks.unwrap_or(0).saturating_mul(size.cpus_per_task.unwrap_or(1));
        let is_recounted = is_resized
            && size.overcommits
            && size.tasks > Some(size.nodes.low)
            && super::sent(self.eval.input, Field::Nodes, &decision.writes).is_some();
        if is_recounted && for_tasks > size.total_cpus().max(size.cpus_at_least) {
            let message = format!(
                "with a new number of nodes, Slurm gives each task of an overcommitted job its own CPUs\n\
                 add NumCPUs={for_tasks}, or cancel the job and resubmit it"
            );
            return Err(self.cannot_carry_out(Field::CpusAtLeast, message));
        }
        let gpus = |list| job.text(list).map(|list| resources::count(list, "gpu")).filter(|gpus| *gpus > 0);
        let by_tasks =
            size.tasks.zip(gpus(Field::GresPerTask)).map(|(tasks, each)| tasks.saturating_mul(each));
        if let Some((all, by_tasks)) =
            gpus(Field::GresPerJob).zip(by_tasks).filter(|(all, by_tasks)| all != by_tasks)
        {
            let message = format!("the job would ask for {all} GPUs in all, and for {by_tasks} by its tasks");
            return Err(self.cannot_carry_out(Field::GresPerJob, message));
        }
        if self.fits(record, job) || !self.fits(record, &self.eval.previous.explicit.iter().collect()) {
            return Ok(());
        }
        let message = "after this update no node of the job's partition could run it\n\
                       change its nodes, tasks, CPUs and memory together, or cancel it and resubmit it";
        Err(self.cannot_carry_out(Field::Nodes, message.into()))
    }

    /// Whether some node of the job's partitions could run it. It is true if the facts do not describe the nodes.
    fn fits(&mut self, record: &'e Record, job: &Draft<'e>) -> bool {
        let Some(listed) = job.text(Field::Partition).or(record.job.text(Field::Partition)) else {
            return true;
        };
        let (size, facts) = (self.eval.size_of(job), &self.eval.input.cluster);
        let judged = std::mem::replace(&mut self.eval.job, *job);
        let fits = names::split(listed).map(Text::from).any(|name| {
            facts.partitions.get(&name).is_none_or(|partition| partition.nodes.is_empty())
                || self.eval.fits_in(Some(&name), size, false).iter().any(|(_, nodes)| nodes.is_some())
        });
        self.eval.job = judged;
        fits
    }
}
