//! Tells which of Slurm's choices a job's own options leave open.

use crate::ir::Choices;
use crate::job::set::FieldSet;
use crate::judge::Evaluator;
use crate::{Field, Value};

impl Evaluator<'_> {
    /// Whether Slurm still has any of these choices for the job. With `-N 4`, say, it cannot choose the node count.
    pub(in crate::judge) fn is_open(&mut self, choices: Choices) -> bool {
        choices != Choices::default()
            && (choices.overlaps(Choices::READS_OTHER.and(Choices::READS_GPUS))
                || choices.overlaps(Choices::TIME) && self.job.get(Field::TimeLimit).is_none()
                || self.has_alternatives(choices)
                || choices.overlaps(Choices::READS_NODES) && !self.has_one_node_count()
                || choices.overlaps(Choices::READS_ARCH) && !self.names_its_arch())
    }

    /// The same, for only `--prefer` and a list of reservations.
    pub(in crate::judge) fn has_alternatives(&self, choices: Choices) -> bool {
        choices.overlaps(Choices::PREFER) && self.job.get(Field::Prefer).is_some()
            || choices.overlaps(Choices::RESERVATION)
                && self.job.text(Field::Reservation).is_some_and(|list| list.contains(','))
    }

    /// Whether `--nodes` fixes the count. It is false for a heterogeneous job, whose components must be added up.
    fn has_one_node_count(&self) -> bool {
        let (job, nodes) = (&self.job, self.job.get(Field::Nodes));
        !self.ir.grant.recounts
            && nodes.and_then(Value::as_number).is_some_and(|nodes| nodes > 0)
            && nodes == job.get(Field::NodesUpTo)
            && !job
                .fields()
                .overlaps(const { FieldSet::listed(&[Field::Resized, Field::NodeList, Field::GresPerJob]) })
            && !self.input.request.fields().contains(Field::LaterComponent)
    }

    /// Whether `--constraint` fixes the architecture. `knl*4` does not: it applies to only some of the job's nodes.
    pub(super) fn names_its_arch(&mut self) -> bool {
        self.job.text(Field::Features).is_some_and(|features| !features.contains('*'))
            && self.value(self.ir.grant.named_arch[0]).is_some()
    }

    pub(super) fn asks_for_gpus(&self) -> bool {
        self.job.get(Field::TasksPerGpu).is_some()
            || Field::GPU_LISTS
                .iter()
                .filter_map(|list| self.job.text(*list))
                .any(|list| list.contains("gpu"))
    }

    /// Whether whole nodes could bring the job GPUs.
    pub(super) fn may_find_gpus(&mut self) -> bool {
        let Some(choice) = self.only_choice() else { return true };
        self.choose(choice);
        let facts =
            self.text(self.ir.grant.partition).and_then(|name| self.input.cluster.partitions.get(name));
        match facts.filter(|facts| !facts.nodes.is_empty()) {
            Some(facts) => {
                facts.nodes.iter().filter_map(|kind| kind.gres.as_ref()).any(|list| list.contains("gpu"))
            }
            // No decision can depend on unknown nodes, but a trace tells that they are missing.
            None => self.trace.is_some(),
        }
    }
}
