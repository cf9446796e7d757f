//! Writes the bounds of a confinement into the job.

use super::confine::Confinement;
use super::place::{Place, Places};
use crate::allocation::{Gpus, Span};
use crate::ir::{Choices, Id};
use crate::judge::{Event, Judge, Refused};
use crate::syntax::{features, resources};
use crate::{Field, Text, UNLIMITED, Value};

type Writes = Vec<(Field, Option<Value>)>;

impl<'e> Judge<'e> {
    pub(super) fn write_bounds(
        &mut self,
        confinement: &Confinement<'e>,
        places: &Places<'e>,
    ) -> Result<(), Refused> {
        let mut writes = Writes::new();
        if places.job.get(Field::Partition) != self.eval.job.get(Field::Partition) {
            writes.push((Field::Partition, places.job.get(Field::Partition).cloned()));
        }
        self.bound_nodes(confinement, places, &mut writes);
        self.lay_out(confinement, places, &mut writes);
        self.bar_places(confinement, places, &mut writes);
        // A range that an earlier call wrote is replaced in the name of the first rule that reads a size.
        let is_sized = |choices: &Choices| choices.overlaps(Choices::NODES);
        let index = confinement
            .rule
            .or_else(|| self.eval.ir.grant.of_rules.iter().position(is_sized).or(self.acted.last().copied()));
        let index = index.filter(|index| !writes.is_empty() && *index < self.eval.ir.rules.len());
        let Some(index) = index else { return Ok(()) };
        let rule = &self.eval.ir.rules[index];
        // No update is judged by a rule for submissions, so its bounds count as asked.
        let is_persistent =
            confinement.rule.is_some() && rule.criteria.iter().any(|set| set.is_persistent != Id::FALSE);
        self.eval.is_trace_paused = false;
        self.eval.emit(|| Event::Confined { rule: index });
        for (field, value) in writes {
            let value = value.map(|value| self.eval.step_budget.alloc_new(value));
            self.confined.push(field);
            self.put(rule, field, value, is_persistent)?;
        }
        Ok(())
    }

    fn bound_nodes(&self, confinement: &Confinement<'e>, places: &Places<'e>, writes: &mut Writes) {
        let (eval, asked) = (&self.eval, places.size);
        let explicit = |field| eval.previous.explicit.get(field).is_some();
        let mut nodes = confinement.size.nodes;
        // An update cannot take a range back, only replace it.
        let is_left_over = asked.nodes.high == UNLIMITED && explicit(Field::NodesUpTo);
        if nodes == asked.nodes && !is_left_over {
            return;
        }
        if nodes.high == UNLIMITED {
            nodes.high =
                confinement.grants.iter().map(|grant| grant.share.nodes.high).fold(nodes.low, i64::max);
        }
        // A range makes Slurm take as many nodes as it can, where the job would have taken as few.
        let has_flag = places.job.get(Field::UseMinNodes).is_some() || explicit(Field::UseMinNodes);
        if asked.takes_fewest && !nodes.is_single() && !has_flag {
            match eval.input.record {
                None => writes.push((Field::UseMinNodes, Some(true.into()))),
                Some(_) => {
                    nodes = Span::of(places.fewest_everywhere(&confinement.grants).unwrap_or(nodes.low))
                }
            }
        }
        writes.splice(
            ..0,
            [(Field::Nodes, Some(nodes.low.into())), (Field::NodesUpTo, Some(nodes.high.into()))],
        );
    }

    fn lay_out(&self, confinement: &Confinement<'e>, places: &Places<'e>, writes: &mut Writes) {
        let (size, list) = (confinement.size, |field| places.job.text(field).map_or("", Text::as_str));
        if size.tasks_per_node != places.size.tasks_per_node {
            writes.push((Field::TasksPerNode, size.tasks_per_node.map(Value::from)));
        }
        if let (Gpus::PerJob(_), Gpus::PerNode(each)) = (places.size.gpus, size.gpus) {
            let model = resources::models(list(Field::GresPerJob), "gpu");
            let term = if model.is_empty() { format!("gpu:{each}") } else { format!("gpu:{model}:{each}") };
            writes.push((Field::Gres, Some(resources::replace(list(Field::Gres), &term).into())));
        }
    }

    /// Excludes kinds of node. A `--constraint` is preferred to `--exclude`, since it also covers nodes added later.
    fn bar_places(&self, confinement: &Confinement<'e>, places: &Places<'e>, writes: &mut Writes) {
        let is_barred = |place: &&Place<'e>| confinement.barred.contains(&place.grant.place);
        let (preferred, plain): (Vec<_>, Vec<_>) = places.all.iter().partition(|place| place.grant.prefers);
        let keeps_preference = !preferred.iter().all(is_barred);
        if !preferred.is_empty() && !keeps_preference {
            writes.push((Field::Prefer, None));
        }
        let barred = Vec::from_iter(plain.iter().copied().filter(is_barred).filter_map(|place| place.node));
        if barred.is_empty() {
            return;
        }
        let tells_apart = |name: &&Text| {
            !barred.iter().any(|node| node.has(name))
                && confinement.grants.iter().all(|grant| grant.fit.is_some_and(|fit| fit.node.has(name)))
        };
        let text = |field| places.job.text(field).map_or("", Text::as_str);
        if let Some(arch) = self.eval.ir.architectures.iter().find(tells_apart).filter(|_| !keeps_preference)
        {
            return writes.push((Field::Features, Some(features::add(text(Field::Features), arch).into())));
        }
        let names = barred.iter().filter_map(|node| node.kind.names.as_deref());
        let lists: indexmap::IndexSet<_> =
            [text(Field::ExcludeNodes)].into_iter().chain(names).filter(|list| !list.is_empty()).collect();
        writes.push((Field::ExcludeNodes, Some(Vec::from_iter(lists).join(",").into())));
    }
}
