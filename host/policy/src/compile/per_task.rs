//! Counts the licences in `--tres-per-task=license/x:2`, which Slurm adds to those in `--licenses`.

use super::Compiler;
use super::key::{Suffix, View};
use super::reading::Reading;
use super::test::Tested;
use crate::ir::Arithmetic::{Add, Scale};
use crate::ir::{Binary, Check, Comparison, Edit, Expr, Id, Source, Unary};
use crate::{Field, Kind, Text, UNLIMITED, Value};

/// The job of a view that adds the two up. The others show each option as it is.
fn source(view: View) -> Option<Source> {
    match view {
        View::Plain => Some(Source::Current),
        View::Asked => Some(Source::Asked),
        View::Request | View::Record => None,
    }
}

impl Compiler<'_> {
    /// `Licenses`, which counts as set by either option. Its text is that of `--licenses` alone.
    pub(super) fn all_licenses(&mut self, view: View) -> Reading {
        self.ir.reads.insert(Field::Licenses);
        self.reads_missing_per_task += 1;
        let listed = self.derived_job(view).reading(Field::Licenses).clone();
        let per_task = source(view).map_or(Id::FALSE, |job| self.has_licenses_per_task(job, &[]));
        let is_set = self.b.any([listed.is_set, per_task]);
        Reading { is_set, is_named: is_set, ..listed }
    }

    /// Extends a test of `Licenses` to those per task, if it only asks for names or whether there are any.
    pub(super) fn or_licenses_per_task(&mut self, tested: &Tested<'_>, check: &Check, holds: Id) -> Id {
        let b = self.b;
        let Some(job) = source(tested.view).filter(|_| tested.reading.field == Some(Field::Licenses)) else {
            return holds;
        };
        let name = |value: &Id| match b.literal(*value)? {
            Value::Text(name) if !name.contains([':', '=']) => Some(name),
            _ => None,
        };
        let names: Option<Vec<_>> = match check {
            Check::Specified(_) => Some(Vec::new()),
            Check::OneOf(values) => values.iter().filter(|value| **value != Id::NONE).map(name).collect(),
            _ => None,
        };
        let Some(names) = names else { return holds };
        self.reads_missing_per_task -= 1;
        b.any([holds].into_iter().chain(names.iter().map(|name| self.has_license_per_task(job, name))))
    }

    /// `Gres[name]`, `Licenses[name]` and the like.
    pub(super) fn resource_count(&mut self, view: View, list: Field, name: &Text) -> Id {
        let b = self.b;
        let listed = b.unary(Unary::Count(name.clone()), self.derived_job(view).reading(list).low);
        let Some(job) = source(view).filter(|_| list == Field::Licenses) else { return listed };
        let per_task = b.arithmetic(self.count_per_task(job, name), Scale, self.licensed_tasks(job));
        // A sum that overflows has no value, and would then pass every `Max`.
        let total = b.first([b.arithmetic(listed, Add, per_task), b.constant(UNLIMITED)]);
        b.choose(self.has_license_per_task(job, name), total, listed)
    }

    /// What Slurm multiplies by. Without `--ntasks` that comes from the fewest nodes, whatever the job then gets.
    fn licensed_tasks(&self, job: Source) -> Id {
        let b = self.b;
        let (given, one) = (|field| b.stored(job, field), b.constant(1));
        let on_each_node = b.first([given(Field::TasksPerGpu), given(Field::TasksPerNode)]);
        let nodes = b.largest(one, [given(Field::Nodes)]);
        b.first([given(Field::Tasks), b.arithmetic(nodes, Scale, on_each_node), one])
    }

    fn count_per_task(&self, job: Source, name: &str) -> Id {
        self.b.unary(Unary::Count(format!("license/{name}").into()), self.b.stored(job, Field::GresPerTask))
    }

    pub(super) fn has_license_per_task(&self, job: Source, name: &str) -> Id {
        self.b.compare(self.count_per_task(job, name), Comparison::Greater, self.b.constant(0))
    }

    /// Whether the job asks per task for any licence besides these.
    pub(super) fn has_licenses_per_task(&mut self, job: Source, besides: &[&Text]) -> Id {
        let b = self.b;
        let list = besides.chunks(super::lowered::NAMES_AT_ONCE).fold(
            b.stored(job, Field::GresPerTask),
            |list, names| {
                let names = Vec::from_iter(names.iter().map(|name| format!("license/{name}"))).join(",");
                b.binary(Binary::Edit(Kind::Resources, Edit::Remove), list, b.constant(names))
            },
        );
        self.any_member_like(list, "^license")
    }

    /// Whether the job has `licensex` or `license:x`, which Slurm may take for `license/x`.
    pub(super) fn has_misspelt_licenses_per_task(&mut self) -> Id {
        self.any_member_like(self.b.stored(Source::Current, Field::GresPerTask), "license[^/]")
    }

    fn any_member_like(&mut self, list: Id, pattern: &str) -> Id {
        let b = self.b;
        let Ok(pattern) = self.compiled(&pattern.into(), Suffix::RegexMatch) else { return Id::FALSE };
        let is_like = b.unary(Unary::Matches(pattern), b.add(Expr::Member));
        b.is_set(b.add(Expr::Find(Kind::Resources, list, is_like)))
    }
}
