//! What is worked out at load so that a decision does less. A policy means the same without it.

use super::index::Index;
use super::{Expr, Form, Source, Stage};
use crate::job::set::FieldSet;

/// The shortcuts of one form.
pub(crate) struct Shortcuts {
    /// The index of each stage.
    indices: [Index; 4],
    /// For each [`Expr::Shared`], the fields of the job as it stands that its value follows.
    pub followed: Vec<FieldSet>,
}

impl Shortcuts {
    pub fn new(form: &Form) -> Self {
        let mut followed = vec![FieldSet::default(); form.shared];
        let mut reads: Vec<FieldSet> = Vec::new();
        let mut is_pure: Vec<bool> = Vec::new();
        for expression in &form.expressions {
            let (own, operands) = match expression {
                Expr::Stored(Source::Current, field) | Expr::Chosen(field) => {
                    (FieldSet::of(*field), Vec::new())
                }
                Expr::Guest(call) => (FieldSet::default(), form.calls[*call].operands()),
                _ => (FieldSet::default(), expression.operands()),
            };
            let all = operands.iter().map(|id| reads[id.index()]).fold(own, FieldSet::union);
            if let Expr::Shared(slot, _) = expression {
                followed[*slot] = all;
            }
            reads.push(all);
            let has_effect = matches!(expression, Expr::Guest(_) | Expr::Seen(..));
            is_pure.push(!has_effect && operands.iter().all(|id| is_pure[id.index()]));
        }
        let stages = [Stage::Exempt, Stage::Preprocess, Stage::Queue, Stage::Postprocess];
        Self { indices: stages.map(|stage| Index::new(form, form.stage(stage), &is_pure)), followed }
    }

    pub fn index(&self, stage: Stage) -> &Index {
        &self.indices[stage as usize]
    }
}
