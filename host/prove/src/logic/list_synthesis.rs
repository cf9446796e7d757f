//! Makes up a list with the members and counts that a solution needs.

use std::collections::BTreeMap;
use std::rc::Rc;

use jobweir_policy::Kind;

use super::automaton::{Constraint, Example, escaped};
use super::synthesis::Wanted;
use super::{Bit, Operation, Shape};

/// A member is better, and passes Slurm's commands, if it keeps to this.
const PLAIN_MEMBER: &str = "^[A-Za-z0-9_.:-]+$";

impl Wanted<'_> {
    /// A lemma, if a list must have a member of a shape that the members it must not have use up.
    pub(super) fn impossible_member(&self) -> Option<Bit> {
        let logic = self.solution.logic;
        self.applications.iter().find_map(|application| match &application.operation {
            Operation::HasLike(kind, shape)
                if self.holds(application) && (*kind != Kind::Resources || shape.model_of.is_some()) =>
            {
                let (reasons, constraints, except) = self.member_constraints(shape);
                let is_impossible = matches!(logic.example(&constraints, &except), Example::Impossible(_));
                is_impossible.then(|| !logic.all(reasons.into_iter().chain([application.result.holds()])))
            }
            _ => None,
        })
    }

    /// What a member of this shape must be, given the members that the list must not have; and the bits that say so.
    fn member_constraints(&self, shape: &Shape) -> (Vec<Bit>, Vec<Constraint>, Vec<Rc<str>>) {
        let mut constraints: Vec<_> =
            shape.patterns.iter().map(|(pattern, is_wanted)| Constraint::new(pattern, *is_wanted)).collect();
        let (mut reasons, mut except) = (Vec::new(), shape.except.clone());
        for application in &self.applications {
            let is_absent = match &application.operation {
                Operation::Has(_, name) if !self.holds(application) => {
                    except.push(name.clone());
                    !application.result.holds()
                }
                Operation::Count(typed)
                    if self.number(application) == 0
                        && let Some((name, model)) = typed.split_once(':')
                        && shape.model_of.as_deref() == Some(name) =>
                {
                    except.push(model.into());
                    self.solution.logic.equal(application.result, self.solution.logic.number(0))
                }
                Operation::HasLike(_, other)
                    if !self.holds(application)
                        && other.model_of == shape.model_of
                        && other.without.is_empty()
                        && other.patterns.len() <= 1 =>
                {
                    let escapes = other.except.iter().map(|name| format!("^{}$", escaped(name)));
                    match (other.patterns.first(), other.except.is_empty()) {
                        (Some((pattern, is_wanted)), true) => {
                            constraints.push(Constraint::new(pattern, !is_wanted))
                        }
                        (None, false) => {
                            constraints.push(Constraint::new(&escapes.collect::<Vec<_>>().join("|"), true))
                        }
                        _ => continue,
                    }
                    !application.result.holds()
                }
                _ => continue,
            };
            reasons.push(is_absent);
        }
        (reasons, constraints, except)
    }

    /// The members that a list must have, by name or by shape, of the types of `resource` if one is given.
    fn members(&self, resource: Option<&str>) -> Vec<String> {
        let logic = self.solution.logic;
        let mut members: Vec<String> = Vec::new();
        for application in &self.applications {
            match &application.operation {
                Operation::Has(_, name) | Operation::Demands(name, _)
                    if self.holds(application) && !members.iter().any(|member| **member == **name) =>
                {
                    members.push(name.to_string());
                }
                Operation::Count(typed) if self.number(application) > 0 => {
                    members.extend(
                        typed
                            .split_once(':')
                            .filter(|(name, _)| resource == Some(name))
                            .map(|(_, model)| model.to_owned()),
                    );
                }
                _ => {}
            }
        }
        for application in self.applications.iter().filter(|application| self.holds(application)) {
            if let Operation::HasLike(_, shape) = &application.operation
                && shape.model_of.as_deref() == resource
                && !members.iter().any(|member| logic.fits(member, shape))
            {
                let (_, mut constraints, except) = self.member_constraints(shape);
                constraints.push(Constraint::new(PLAIN_MEMBER, true));
                if let Example::Found(member) = logic.example(&constraints, &except) {
                    members.push(member);
                }
            }
        }
        members
    }

    pub(super) fn features(&self) -> Vec<String> {
        let demand = |name: &str, everywhere| {
            let operation = Operation::Demands(name.into(), everywhere);
            self.applications
                .iter()
                .find(|application| application.operation == operation)
                .map(|found| self.holds(found))
        };
        let is_optional = |name: &String| demand(name, false).or(demand(name, true)) == Some(false);
        let (mut optional, demanded): (Vec<_>, Vec<_>) =
            self.members(None).into_iter().partition(is_optional);
        let counted = |name: String| if demand(&name, true) == Some(false) { name + "*1" } else { name };
        let demanded: Vec<_> = demanded.into_iter().map(counted).collect();
        if optional.len() == 1 {
            optional.push("other".to_owned());
        }
        let choice = optional.join("|");
        let choice = (!choice.is_empty())
            .then(|| if demanded.is_empty() { choice.clone() } else { format!("({choice})") });
        let parts: Vec<_> = choice.into_iter().chain(demanded).collect();
        let padded = |extra: &[&'static str]| {
            parts.iter().map(String::as_str).chain(extra.iter().copied()).collect::<Vec<_>>()
        };
        [&[][..], &["big"], &["big", "fast"]]
            .into_iter()
            .flat_map(|extra| ["&", ","].map(|and| padded(extra).join(and)))
            .collect()
    }

    pub(super) fn resources(&self) -> Vec<String> {
        let mut counts: BTreeMap<&str, BTreeMap<Option<String>, i64>> = BTreeMap::new();
        for application in &self.applications {
            match &application.operation {
                Operation::Count(resource) if self.number(application) > 0 => {
                    let (name, model) = resource
                        .split_once(':')
                        .map_or((&**resource, None), |(name, model)| (name, Some(model.to_owned())));
                    counts.entry(name).or_default().insert(model, self.number(application));
                }
                Operation::Names(name) if self.holds(application) => _ = counts.entry(name).or_default(),
                Operation::HasLike(_, shape)
                    if self.holds(application)
                        && let Some(name) = &shape.model_of =>
                {
                    _ = counts.entry(name).or_default()
                }
                _ => {}
            }
        }
        let mut terms = Vec::new();
        for (name, mut models) in counts {
            let is_zero = self.applications.iter().any(|application| {
                application.operation == Operation::Count(name.into()) && self.number(application) == 0
            });
            let total = models.remove(&None);
            let fresh: Vec<_> = self
                .members(Some(name))
                .into_iter()
                .filter(|model| !models.contains_key(&Some(model.clone())))
                .collect();
            let rest = total.unwrap_or(0) - models.values().sum::<i64>();
            for (place, model) in fresh.iter().enumerate() {
                models.insert(
                    Some(model.clone()),
                    if place == 0 { (rest + 1 - fresh.len() as i64).max(1) } else { 1 },
                );
            }
            if models.is_empty() || (rest > 0 && fresh.is_empty()) {
                models.insert(None, if is_zero { 0 } else { rest.max(1) });
            }
            terms.extend(models.into_iter().map(|(model, count)| {
                format!("{name}:{}{count}", model.map(|model| model + ":").unwrap_or_default())
            }));
        }
        let shaped = [terms.clone(), self.members(None)].concat();
        vec![
            terms.join(","),
            [terms.clone(), vec!["other:1".to_owned()]].concat().join(","),
            shaped.join(","),
        ]
    }

    pub(super) fn names(&self, filler: &str) -> Vec<String> {
        let names = self.members(None);
        vec![names.join(","), [names, vec![filler.to_owned()]].concat().join(",")]
    }

    pub(super) fn hosts(&self) -> Vec<String> {
        let mut hosts = self.members(None);
        let count = self.applications.iter().find(|application| application.operation == Operation::Hosts);
        match count.map_or(1, |count| self.number(count)) - hosts.len() as i64 {
            ..=0 => {}
            1 => hosts.push("node1".to_owned()),
            more => hosts.push(format!("node[1-{more}]")),
        }
        vec![hosts.join(",")]
    }
}
