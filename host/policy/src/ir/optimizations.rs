//! Tables that are computed at load to make decisions faster. They never change a decision.

use super::index::{EXPENSIVE, Index};
use super::{Choices, Expr, Fact, Id, Ir, Source, Stage, Unary};
use crate::job::set::FieldSet;
use crate::{Field, Storage};

/// The optimizations for one [`Ir`].
pub(crate) struct Optimizations {
    /// The index of each stage.
    indices: [Index; 4],
    /// For each stored field, the [`Expr::Memoized`] slots to invalidate when it is written.
    pub dependents: [Vec<usize>; Field::STORED],
    /// The slots to invalidate when another of Slurm's possible allocations is tried.
    pub granted: Vec<usize>,
    /// For [`UpdateIr::merged`](super::UpdateIr::merged), which starts from what was asked before.
    pub merged: Overlay,
    /// For [`UpdateIr::left`](super::UpdateIr::left), which starts from the record without Slurm's defaults.
    pub unjudged: Overlay,
    /// For the results of [`UpdateIr::settled`](super::UpdateIr::settled), which start from that too.
    pub judged: Overlay,
}

/// The expression for each field of a job after an update. Where a set is given, the field keeps its earlier value
/// unless the request names a field of that set.
pub(crate) type Overlay = Vec<(Field, Id, Option<FieldSet>)>;

impl Optimizations {
    pub fn new(ir: &Ir) -> Self {
        let mut dependents = [const { Vec::new() }; Field::STORED];
        let mut granted = Vec::new();
        let mut reads: Vec<FieldSet> = Vec::new();
        let mut named: Vec<FieldSet> = Vec::new();
        let mut is_pure: Vec<bool> = Vec::new();
        let mut costs: Vec<usize> = Vec::new();
        for expression in &ir.expressions {
            let (own, operands) = match expression {
                Expr::Stored(Source::Current, field) | Expr::Chosen(field) => {
                    (FieldSet::of(*field), Vec::new())
                }
                Expr::FirstPartition => (FieldSet::of(Field::Partition), Vec::new()),
                Expr::Granted(_, estimate) => {
                    (FieldSet::SIZES.union(FieldSet::of(Field::Partition)), vec![*estimate])
                }
                _ => (FieldSet::default(), ir.operands(expression)),
            };
            let all = operands.iter().map(|id| reads[id.index()]).fold(own, FieldSet::union);
            if let Expr::Memoized(slot, inner) = expression {
                granted.extend((ir.choices(*inner) != Choices::default()).then_some(*slot));
                all.for_each(|field| dependents[field as usize].push(*slot));
            }
            reads.push(all);
            named.push(match expression {
                Expr::Stored(Source::Request, field) | Expr::Carries(field) => FieldSet::of(*field),
                _ => operands.iter().map(|id| named[id.index()]).fold(FieldSet::default(), FieldSet::union),
            });
            costs.push(cost(expression, &costs));
            let has_effect = matches!(expression, Expr::Guest(_) | Expr::CapturedAtSubmit(..));
            is_pure.push(!has_effect && operands.iter().all(|id| is_pure[id.index()]));
        }
        let overlaid = |(field, id): (Field, Id)| {
            let follows_the_request =
                field.row().storage != Storage::Transient && reads[id.index()].is_empty();
            (field, id, follows_the_request.then(|| named[id.index()]))
        };
        let (update, stages) =
            (&ir.update, [Stage::Exempt, Stage::Preprocess, Stage::Queue, Stage::Postprocess]);
        Self {
            indices: stages.map(|stage| Index::new(ir, ir.stage(stage), &is_pure, &costs)),
            dependents,
            granted,
            merged: update.merged.iter().map(|entry| overlaid(*entry)).collect(),
            unjudged: update.left.iter().map(|entry| overlaid(*entry)).collect(),
            judged: update.settled.iter().map(|one| overlaid((one.field, one.result))).collect(),
        }
    }

    pub fn index(&self, stage: Stage) -> &Index {
        &self.indices[stage as usize]
    }
}

/// About how long an expression takes for a job that gives its main options. It only orders tests.
fn cost(expression: &Expr, costs: &[usize]) -> usize {
    let of = |id: &Id| costs[id.index()];
    match expression {
        Expr::First(options) => options.first().map_or(0, of),
        // It is often known already.
        Expr::Memoized(_, inner) => of(inner) / 2,
        Expr::Fact(Fact::Ancestors(_)) => 4 * EXPENSIVE,
        Expr::Find(_, list, _) | Expr::Unary(Unary::Count(_) | Unary::Matches(_), list) => {
            of(list).saturating_add(EXPENSIVE)
        }
        _ => expression.operands().iter().map(of).fold(1, usize::saturating_add),
    }
}
