//! Finds the kinds of node to keep a job from, where no limit on its node count will do.

use indexmap::IndexSet;

use super::Grant;
use super::confine::{Found, Search};

impl<'e> Search<'_, 'e> {
    /// Drops `--prefer`, or excludes the kinds of node on which no node count works.
    pub fn kinds(&mut self) -> Found<'e> {
        let (all, grants) = (&self.places.all, &self.places.grants);
        if all.len() < 2 {
            return None;
        }
        let mut wrong: Vec<_> =
            grants.iter().map(|grant| grant.place).filter(|place| !self.will_do(vec![*place])).collect();
        let preferred = Vec::from_iter((0..all.len()).filter(|place| all[*place].grant.prefers));
        let is_preference_wrong = wrong.iter().any(|place| all[*place].grant.prefers);
        wrong.retain(|place| !all[*place].grant.prefers);
        self.bar(&wrong)?;
        if !is_preference_wrong
            && let Some(found) =
                (!wrong.is_empty()).then(|| self.within_places()).flatten().or_else(|| self.unmixed())
        {
            return Some(found);
        }
        // A job that fits only the nodes that it prefers cannot do without them.
        let fits =
            |prefers| all.iter().any(|place| place.grant.prefers == prefers && place.estimate.is_none());
        if fits(true) && !fits(false) {
            return None;
        }
        self.barred.extend(&preferred);
        (!preferred.is_empty()).then(|| self.within_places().or_else(|| self.unmixed()))?
    }

    /// A kind with too few nodes to hold the job by itself may do so with others of the same hardware.
    pub fn small_kinds(&mut self) -> Found<'e> {
        let is_small =
            |grant: &Grant<'e>| grant.fit.is_some_and(|fit| fit.node.count < grant.share.nodes.low);
        self.barred.clear();
        self.places.grants.iter().any(is_small).then(|| self.unmixed())?
    }

    /// Whether the job could be confined if it had only these places.
    fn will_do(&mut self, places: Vec<usize>) -> bool {
        self.alone = Some(places);
        let found = self.within_places();
        self.alone = None;
        found.is_some()
    }

    /// Bars the kinds of node of these places; `None` if the job cannot be kept from one.
    fn bar(&mut self, places: &[usize]) -> Option<()> {
        let all = &self.places.all;
        let can_be_barred = |place: &usize| {
            let place = &all[*place];
            !place.needs.is_mixed
                && place.estimate.is_none()
                && place.node.is_some_and(|node| node.named == 0 && node.kind.names.is_some())
        };
        // A host list bars a kind under the preference too.
        let is_barred_kind =
            |place: &usize| places.iter().any(|other| all[*other].is_same_kind(&all[*place]));
        places.iter().all(can_be_barred).then(|| self.barred.extend((0..all.len()).filter(is_barred_kind)))
    }

    /// In case only a mix breaks a rule, bars one sort of hardware in each partition, or all but one. What bars the
    /// fewest nodes is tried first.
    fn unmixed(&mut self) -> Found<'e> {
        let (places, grants, before) = (self.places, self.grants(self.places.size), self.barred.len());
        let count = |place: &usize| places.all[*place].node.map_or(0, |node| node.count);
        for group in places.by_group(&grants).filter(|group| group.len() > 1 && !group[0].prefers) {
            let group = Vec::from_iter(group.iter().filter(|grant| !self.barred.contains(&grant.place)));
            let mut splits: Vec<[Vec<usize>; 2]> =
                vec![[Vec::new(), group.iter().map(|grant| grant.place).collect()]];
            for sort in IndexSet::<_>::from_iter(group.iter().map(|grant| grant.hardware())) {
                let part = |is_it| {
                    Vec::from_iter(
                        group
                            .iter()
                            .filter(|grant| (grant.hardware() == sort) == is_it)
                            .map(|grant| grant.place),
                    )
                };
                splits.extend([[part(true), part(false)], [part(false), part(true)]]);
            }
            splits.sort_by_key(|[barred, _]| barred.iter().map(count).fold(0, i64::saturating_add));
            splits.into_iter().find_map(|[barred, kept]| self.will_do(kept).then(|| self.bar(&barred))?);
        }
        let found = (self.barred.len() > before).then(|| self.within_places()).flatten();
        self.barred.truncate(if found.is_some() { usize::MAX } else { before });
        found
    }
}
