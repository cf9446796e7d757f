//! The rules that `licenses` stands for.

use super::{License, NAMES_AT_ONCE, Outage};
use crate::compile::Compiler;
use crate::compile::lowered::Place;
use crate::compile::lowered::builder::Name;
use crate::ir::{
    Arithmetic, Assignment, Binary, Comparison, Context, Edit, Effect, Expr, Id, Mention, Source, Unary,
};
use crate::yaml::Entry;
use crate::{Field, Kind, Text};

const CODE: &str = "ESLURM_INVALID_LICENSES";

/// A refusal that lists more licences than this gives only their names.
const MOST_DESCRIBED: usize = 20;

impl Compiler<'_> {
    /// Corrects a job's licences before the site's own rules read them.
    pub(in crate::compile::lowered) fn licenses(&mut self, sections: &[Entry]) {
        let errors = self.reader.errors();
        self.read_licenses(sections);
        if self.reader.errors() > errors {
            return self.ir.licenses.clear();
        }
        let licenses = self.ir.licenses.clone();
        self.refuse_unknown_licenses(&licenses);
        // With the paths last, the prover need not follow their licences through the sums of the aliases.
        licenses.iter().for_each(|license| self.resolve_aliases(license));
        licenses.iter().for_each(|license| self.license_by_path(license));
    }

    /// These run last, to see the licences that the site's own rules add.
    pub(in crate::compile::lowered) fn outages(&mut self) {
        for license in self.ir.licenses.clone() {
            if let Some(outage) = license.down {
                self.tell_of_outage(&license, outage);
            }
        }
    }

    fn refuse_unknown_licenses(&mut self, licenses: &[License]) {
        let Some(first) = licenses.first() else { return };
        let b = self.b;
        let names = licenses.iter().flat_map(|license| license.aliases.iter().chain([&license.name]));
        let unknown = self.licenses_without(names);
        let list = if licenses.len() > MOST_DESCRIBED {
            format!(" {}", Vec::from_iter(licenses.iter().map(|license| license.name.as_str())).join(", "))
        } else {
            let line = |license: &License| match &license.description {
                Some(description) => format!("\n  {}: {description}", license.name),
                None => format!("\n  {}", license.name),
            };
            licenses.iter().map(line).collect()
        };
        let rest = b.constant(format!("`\nthe licences here are:{list}"));
        let message = b.join([b.constant("unknown licence `"), unknown, rest]);
        // The policy cannot rewrite `--tres-per-task`, so an alias is no name there.
        let known = Vec::from_iter(licenses.iter().map(|license| &license.name));
        let is_unknown_per_task = self.has_licenses_per_task(Source::Current, &known);
        let per_task =
            b.constant(format!("unknown licence in --tres-per-task\nthe licences here are:{list}"));
        let asks = b.any([b.is_set(b.stored(Source::Current, Field::Licenses)), is_unknown_per_task]);
        let are_known = b.all([b.is_unset(unknown), b.not(is_unknown_per_task)]);
        self.mentions.extend(licenses.iter().map(|license| Mention {
            field: Field::Licenses,
            text: license.name.clone(),
            span: license.span,
            is_written: false,
            is_negated: false,
        }));
        self.lowered(Place::First, &["licenses", "known"], first.span)
            .when_holds("the job asks for licences", asks)
            .require_holds("each is in `licenses`", are_known, b.first([message, per_task]), CODE)
            .add();
    }

    /// The counts under all of a licence's names add up, as Slurm's do when one name is repeated.
    fn resolve_aliases(&mut self, license: &License) {
        if license.aliases.is_empty() {
            return;
        }
        let (b, field) = (self.b, Field::Licenses);
        let (list, without) = (b.stored(Source::Current, field), self.licenses_without(&license.aliases));
        let count = |name: &Text| b.unary(Unary::Count(name.clone()), list);
        let add = |sum, alias| b.arithmetic(sum, Arithmetic::Add, count(alias));
        let total = license.aliases.iter().fold(count(&license.name), add);
        let term =
            b.join([b.constant(format!("{}:", license.name)), b.unary(Unary::Show(Kind::Count), total)]);
        let value = b.binary(Binary::Edit(Kind::Resources, Edit::Replace), without, term);
        let assignments = vec![Assignment { field, when: Id::TRUE, value }];
        let aliases = license.aliases.join(", ");
        self.lowered(Place::First, &["licenses", &license.name, "aliases"], license.span)
            .when_holds(
                &format!("Licenses: [{aliases}]"),
                b.not(b.binary(Binary::Same(field), list, without)),
            )
            .effect(
                &format!("ExecutionLicenses: {}", license.name),
                Effect::Write { lacks_value: b.is_unset(total), assignments },
            )
            .add();
    }

    /// The licence is set, not added, or a job could avoid it by asking for 0. The first component of a
    /// heterogeneous job holds the licence for all.
    fn license_by_path(&mut self, license: &License) {
        if license.paths.is_empty() {
            return;
        }
        let b = self.b;
        let lacks_it = b.not(self.has_license(Source::Current, license));
        let first = b.stored(Source::Current, Field::FirstLicenses);
        let first_has_it = b.binary(Binary::Covers, first, b.constant(license.name.clone()));
        self.lowered(Place::First, &["licenses", &license.name, "paths"], license.span)
            .when("WorkDirUnder", Vec::from_iter(license.paths.iter().map(|path| Name(path))))
            .when_holds(&format!("Not: {{Licenses: {}}}", license.name), lacks_it)
            .when_holds("no earlier component has the licence", b.not(first_has_it))
            .apply("ExecutionLicenses", Name(&license.name))
            .add();
    }

    /// A submission is held, and so is an update that brings a job to the resource. A job that was there before is only
    /// told.
    fn tell_of_outage(&mut self, license: &License, outage: Outage) {
        let b = self.b;
        let notice = license.notice.as_ref().map(|notice| format!(": {notice}")).unwrap_or_default();
        let news = match &license.resource {
            Some(resource) => format!("{resource} (licence `{}`) is down{notice}", license.name),
            None => format!("the resource behind licence `{}` is down{notice}", license.name),
        };
        let told = |more: &str| b.constant(format!("{news}{more}"));
        let [has_it, had_it] = [Source::Current, Source::Record].map(|job| self.has_license(job, license));
        let rule = self
            .lowered(Place::Last, &["licenses", &license.name, "down"], license.span)
            .when_holds(&format!("Licenses: {}", license.name), has_it);
        if outage == Outage::Warn {
            return rule.effect("Down: warn", Effect::Warn(told(""))).add();
        }
        let is_new = b.not(b.context(Context::IsUpdate));
        let is_named = b.any([Field::Licenses, Field::GresPerTask].map(|field| b.add(Expr::Carries(field))));
        let is_left_running = b.all([b.context(Context::HasStarted), b.not(is_named)]);
        let when = b.any([is_new, b.not(b.any([had_it, is_left_running]))]);
        let held = told("\nthis job is held; release it with `scontrol release` when that is back");
        let assignments = vec![Assignment { field: Field::Hold, when, value: Id::TRUE }];
        rule.persistent()
            .effect("ExecutionHold: true", Effect::Write { lacks_value: Id::FALSE, assignments })
            .effect("Down: hold", Effect::Warn(b.choose(when, held, told(""))))
            .add();
    }

    fn has_license(&self, job: Source, license: &License) -> Id {
        let b = self.b;
        let count = b.unary(Unary::Count(license.name.clone()), b.stored(job, Field::Licenses));
        let is_listed = b.compare(count, Comparison::Greater, b.constant(0));
        b.any([is_listed, self.has_license_per_task(job, &license.name)])
    }

    /// The job's licences, less those of these names.
    fn licenses_without<'n>(&self, names: impl IntoIterator<Item = &'n Text>) -> Id {
        let (b, names) = (self.b, Vec::from_iter(names.into_iter().map(Text::as_str)));
        names.chunks(NAMES_AT_ONCE).fold(b.stored(Source::Current, Field::Licenses), |list, names| {
            b.binary(Binary::Edit(Kind::Resources, Edit::Remove), list, b.constant(names.join(",")))
        })
    }
}
