//! What each expression reads of a job and of the call.

use super::{Context, Expr, Granted, Id, Ir, Source};
use crate::Field;
use crate::job::set::FieldSet;

#[derive(Clone, Copy, Default)]
pub(crate) struct Reads {
    pub fields: FieldSet,
    /// Whether it reads the script or the environment.
    pub script: bool,
    /// Whether it reads the call itself, as `Event` and `RequestQos` do, and not only the resulting job.
    pub call: bool,
}

impl Reads {
    fn and(self, other: Self) -> Self {
        Self {
            fields: self.fields.union(other.fields),
            script: self.script || other.script,
            call: self.call || other.call,
        }
    }

    fn of(expression: &Expr) -> Self {
        let (mut fields, mut call) = (FieldSet::default(), false);
        match expression {
            Expr::Stored(source, field) => {
                (fields, call) = (FieldSet::of(*field), matches!(source, Source::Request | Source::Record));
            }
            Expr::Carries(field) => (fields, call) = (FieldSet::of(*field), true),
            Expr::Chosen(field) => fields = FieldSet::of(*field),
            Expr::FirstPartition => fields = FieldSet::of(Field::Partition),
            Expr::Granted(Granted::Size(..), _) => {
                fields = FieldSet::SIZES.union(FieldSet::of(Field::Partition))
            }
            Expr::Granted(Granted::Arch | Granted::GpuType | Granted::Exclusive, _) => {
                fields = FieldSet::listed(&[Field::Partition, Field::NodeList, Field::ExcludeNodes]);
            }
            Expr::Context(Context::IsUpdate) => call = true,
            _ => {}
        }
        Self { fields, script: matches!(expression, Expr::CapturedAtSubmit(..)), call }
    }

    /// What each expression of the IR reads, its operands included.
    pub fn of_each(ir: &Ir) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::with_capacity(ir.expressions.len());
        for expression in &ir.expressions {
            let operands = ir.operands(expression);
            all.push(operands.iter().map(|id| all[id.index()]).fold(Self::of(expression), Self::and));
        }
        all
    }
}

impl Ir {
    pub(crate) fn reads_of(&self, expressions: impl IntoIterator<Item = Id>) -> Reads {
        expressions
            .into_iter()
            .filter_map(|id| self.update.reads.get(id.index()).copied())
            .fold(Reads::default(), Reads::and)
    }
}
