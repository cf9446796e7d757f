//! Drops a partition from `-p a,b` if the job would break a rule there only because of what Slurm allocates.

use super::Condition;
use super::confine::Confinement;
use super::place::Places;
use crate::judge::Judge;
use crate::syntax::names;
use crate::{Field, Value};

/// A decision's conditions and places, and the bounds that keep them.
pub(super) type Confined<'e> = (Vec<Condition<'e>>, Places<'e>, Confinement<'e>);

/// A list with more partitions than this is not narrowed.
const MAX_PARTITIONS: usize = 32;

impl<'e> Judge<'e> {
    /// Confines the job to those of its partitions in which it can be confined, if that is some of them.
    pub(super) fn in_fewer_partitions(
        &mut self,
        conditions: &[Condition<'e>],
        places: &Places<'e>,
    ) -> Option<Confined<'e>> {
        let listed = Vec::from_iter(names::split(places.job.text(Field::Partition)?));
        if !(2..=MAX_PARTITIONS).contains(&listed.len())
            || conditions.iter().any(|one| self.fails_as_asked(one))
        {
            return None;
        }
        let mut within = |kept: &[&str]| {
            let is_dropped = |name: &str| listed.contains(&name) && !kept.contains(&name);
            let is_kept = |one: &&Condition<'e>| {
                one.choice[0].and_then(Value::as_text).is_none_or(|name| !is_dropped(name))
            };
            let (conditions, mut job) =
                (Vec::from_iter(conditions.iter().filter(is_kept).cloned()), places.job);
            job.put(Field::Partition, Some(self.eval.step_budget.alloc_new(kept.join(",").into())));
            self.eval.set_view(&job, None);
            let places = self.places().ok()?;
            let confinement = self.confine(&conditions, &places)?;
            Some((conditions, places, confinement))
        };
        // A partition that cannot hold the job would seem to need no bounds.
        let can_run = |(_, own, _): Confined<'e>| {
            own.all.iter().any(|place| place.estimate.is_none() || place.node.is_none())
        };
        let kept = Vec::from_iter(listed.iter().copied().filter(|name| within(&[name]).is_some_and(can_run)));
        let (fewer, own, confinement) = (!kept.is_empty()).then(|| within(&kept))??;
        let rule = self
            .first_failure(conditions, &places.grants, places)
            .map(|failure| conditions[failure.condition].rule);
        Some((fewer, own, Confinement { rule, ..confinement }))
    }
}
