//! Sorts queues into groups by the constants in their criteria, so that two which can match one job share a group.
//! Most queues of a long policy differ in a name or a band of sizes, and the solver need not be asked about those.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Value;
use jobweir_policy::ir::{Binary, Comparison, Expr, Granted, Id, Ir, Measure, Size, Unary};

use crate::logic::beginnings;

/// How many times a group is split.
const MAX_DEPTH: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Point {
    Missing,
    Number(i64),
    Text(Vec<u8>),
}

/// Ranges, each with both its ends.
type Ranges = Vec<(Point, Point)>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Value(Id),
    /// The nodes that Slurm grants, which the model takes to be one number however they are measured.
    Nodes,
    /// 1 if the condition holds, and else 0.
    Truth(Id),
}

impl Subject {
    /// What must lie in these ranges for a value to.
    fn of(ir: &Ir, value: Id, ranges: &Ranges) -> Self {
        let is_outside = |(_, case): &(Id, Id)| match ir.expression(*case) {
            Expr::Constant(Some(Value::Number(number))) => {
                ranges.iter().all(|(low, high)| !(low..=high).contains(&&Point::Number(*number)))
            }
            _ => false,
        };
        match ir.expression(value) {
            Expr::Memoized(_, inner) => Self::of(ir, *inner, ranges),
            Expr::Cases(cases, otherwise) if cases.iter().all(is_outside) => Self::of(ir, *otherwise, ranges),
            Expr::Granted(Granted::Size(Size::Nodes, measure), _) if *measure != Measure::Least => {
                Self::Nodes
            }
            _ => Self::Value(value),
        }
    }
}

/// For some subjects, ranges outside of which a condition cannot come out as wanted.
type Limits = BTreeMap<Subject, Ranges>;

/// Queues in the policy's order, each with whether it is wide. Two of them may match one job if either is.
pub type Group = Vec<(usize, bool)>;

/// Groups such that any two of the queues that can match one job are in one, with at least one of them wide.
pub fn groups(ir: &Ir, queues: &[usize]) -> BTreeSet<Group> {
    let of_queue = |queue: &usize| {
        let sets = ir.rules[*queue].criteria.iter();
        Vec::from_iter(
            sets.map(|set| (*queue, both(set.tests.iter().map(|test| limits(ir, test.holds, true))))),
        )
    };
    let (sets, mut groups) = (Vec::from_iter(queues.iter().flat_map(of_queue)), BTreeSet::new());
    split(&Vec::from_iter(&sets), MAX_DEPTH, &mut groups);
    groups
}

/// Parts sets of criteria by the subject that most of them speak of. Those that say nothing of it are wide.
fn split(sets: &[&(usize, Limits)], depth: usize, groups: &mut BTreeSet<Group>) {
    let mut queues = BTreeMap::from_iter(sets.iter().map(|(queue, _)| (*queue, false)));
    if queues.len() < 2 {
        return;
    }
    let mut by_subject = BTreeMap::<Subject, Vec<usize>>::new();
    for (place, (_, limits)) in sets.iter().enumerate().filter(|_| depth > 0) {
        limits.keys().for_each(|subject| by_subject.entry(*subject).or_default().push(place));
    }
    let splits = by_subject.into_iter().filter_map(|(subject, places)| {
        let parts =
            BTreeSet::from_iter(parts(places.iter().map(|place| (*place, &sets[*place].1[&subject]))));
        let largest = parts.iter().map(BTreeSet::len).max().filter(|largest| *largest < places.len())?;
        Some(((sets.len() - places.len(), largest), places, parts))
    });
    let (_, places, parts) = splits.min_by_key(|(cost, ..)| *cost).unwrap_or_default();
    for part in parts {
        split(&Vec::from_iter(part.into_iter().map(|place| sets[place])), depth - 1, groups);
    }
    if places.len() < sets.len() {
        let silent = (0..sets.len()).filter(|place| places.binary_search(place).is_err());
        queues.extend(silent.map(|place| (sets[place].0, true)));
        groups.insert(Vec::from_iter(queues));
    }
}

/// The owners of each run of ranges that overlap.
fn parts<'r>(owned: impl Iterator<Item = (usize, &'r Ranges)>) -> Vec<BTreeSet<usize>> {
    let mut ranges =
        Vec::from_iter(owned.flat_map(|(owner, ranges)| ranges.iter().map(move |it| (it, owner))));
    ranges.sort();
    let mut parts: Vec<(&Point, BTreeSet<usize>)> = Vec::new();
    for ((low, high), owner) in ranges {
        match parts.last_mut().filter(|(end, _)| low <= *end) {
            Some((end, owners)) => {
                *end = high.max(*end);
                owners.insert(owner);
            }
            None => parts.push((high, BTreeSet::from([owner]))),
        }
    }
    parts.into_iter().map(|(_, owners)| owners).collect()
}

fn limits(ir: &Ir, condition: Id, is_wanted: bool) -> Limits {
    let each = |conditions: &[Id]| Vec::from_iter(conditions.iter().map(|it| limits(ir, *it, is_wanted)));
    let only = |point: Point| (point.clone(), point);
    let of = |subject: &Id, ranges: Ranges| Limits::from([(Subject::of(ir, *subject, &ranges), ranges)]);
    let mut found = match (ir.expression(condition), is_wanted) {
        (Expr::Memoized(_, inner), _) => limits(ir, *inner, is_wanted),
        (Expr::Unary(Unary::Not, inner), _) => limits(ir, *inner, !is_wanted),
        (Expr::All(conditions), true) | (Expr::Any(conditions), false) => both(each(conditions)),
        (Expr::Any(conditions), true) | (Expr::All(conditions), false) => either(each(conditions)),
        (Expr::Unary(Unary::IsSet, subject), false) => of(subject, vec![only(Point::Missing)]),
        (Expr::Unary(Unary::InTable(table), subject), true) => of(
            subject,
            ir.tables[*table].keys().map(|name| only(Point::Text(name.as_bytes().into()))).collect(),
        ),
        (Expr::Unary(Unary::Matches(pattern), subject), true)
            if let Some(starts) = beginnings(ir.patterns[*pattern].expression()) =>
        {
            // No text has the byte 0xff.
            let range =
                |start: Vec<u8>| (Point::Text(start.clone()), Point::Text([start, vec![0xff]].concat()));
            of(subject, starts.into_iter().map(range).collect())
        }
        (Expr::Binary(Binary::Compare(comparison), subject, other), _) => match ir.expression(*other) {
            Expr::Constant(Some(Value::Number(number))) => {
                of(subject, numbers(*comparison, *number, is_wanted))
            }
            Expr::Constant(Some(Value::Text(text))) if is_wanted && *comparison == Comparison::Equal => {
                of(subject, vec![only(Point::Text(text.as_bytes().into()))])
            }
            _ => Limits::new(),
        },
        _ => Limits::new(),
    };
    found.insert(Subject::Truth(condition), vec![only(Point::Number(is_wanted.into()))]);
    found
}

/// Where a comparison with a number holds, or fails. Without a value it fails.
fn numbers(comparison: Comparison, number: i64, is_wanted: bool) -> Ranges {
    use Comparison::{AtLeast, AtMost, Equal, Greater, Less, NotEqual};
    let sides = [
        (matches!(comparison, Less | AtMost | NotEqual), number.checked_sub(1).map(|high| (i64::MIN, high))),
        (matches!(comparison, Equal | AtMost | AtLeast), Some((number, number))),
        (
            matches!(comparison, Greater | AtLeast | NotEqual),
            number.checked_add(1).map(|low| (low, i64::MAX)),
        ),
    ];
    let sides = sides.into_iter().filter(|(holds, _)| *holds == is_wanted).filter_map(|(_, range)| range);
    let ranges = sides.map(|(low, high)| (Point::Number(low), Point::Number(high)));
    ranges.chain((!is_wanted).then_some((Point::Missing, Point::Missing))).collect()
}

fn both(all: impl IntoIterator<Item = Limits>) -> Limits {
    let mut limits = Limits::new();
    for (subject, mut ranges) in all.into_iter().flatten() {
        // Either one alone is a limit too, so two long lists are not worth crossing.
        if let Some(known) = limits.get(&subject).filter(|known| known.len().min(ranges.len()) <= 4) {
            let pairs = known.iter().flat_map(|one| ranges.iter().map(move |other| (one, other)));
            let shared = pairs.map(|((a, b), (c, d))| (a.max(c).clone(), b.min(d).clone()));
            ranges = shared.filter(|(low, high)| low <= high).collect();
        }
        limits.insert(subject, ranges);
    }
    limits
}

fn either(all: Vec<Limits>) -> Limits {
    let unite = |mut limits: Limits, mut more: Limits| {
        limits.retain(|subject, ranges| more.remove(subject).map(|more| ranges.extend(more)).is_some());
        limits
    };
    all.into_iter().reduce(unite).unwrap_or_default()
}
