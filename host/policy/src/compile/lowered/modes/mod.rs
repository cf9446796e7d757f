//! `modes`: features that a node can change only by rebooting, such as KNL's NUMA and MCDRAM modes.

mod asking;
mod section;

use self::asking::OPTIONS;
use self::section::{Architecture, Group};
use super::Place;
use super::builder::{Name, RuleBuilder};
use crate::compile::Compiler;
use crate::ir::{Assignment, Binary, Edit, Effect, Id, Mention, Source};
use crate::yaml::{Entry, Span};
use crate::{Field, Kind, Release};

impl<'c> Compiler<'c> {
    pub(super) fn node_modes(&mut self, sections: &[Entry]) {
        let all = self.with_modes(sections);
        self.ir.modes = all.iter().map(Architecture::offered).collect();
        for own in &all {
            OPTIONS.into_iter().for_each(|field| self.check_modes_in(field, own, &all));
        }
        for own in &all {
            let reboots = self.may_cause_a_reboot(own);
            self.limit_reboots(own, reboots);
            self.default_modes(own);
            self.route_by_modes(own, reboots);
            self.boot_delay(own);
            self.page_sorting(own);
        }
    }

    /// Starts a rule for the jobs of one architecture.
    fn for_architecture(&mut self, own: &Architecture<'_>, purpose: &str, span: Span) -> RuleBuilder<'_, 'c> {
        self.lowered(Place::First, &["modes", own.name, purpose], span).when("Arch", Name(own.name))
    }

    fn may_cause_a_reboot(&mut self, own: &Architecture<'_>) -> Id {
        let b = self.b;
        let mut causes = vec![b.is_set(b.stored(Source::Current, Field::Reboot))];
        for mode in own.groups.iter().flat_map(|group| &group.others) {
            causes.extend(OPTIONS.map(|field| self.names_feature(field, mode)));
        }
        b.any(causes)
    }

    /// A job with `--reboot` may be given these nodes too if it names no architecture, or prefers this one.
    fn limit_reboots(&mut self, own: &Architecture<'_>, reboots: Id) {
        let Some(allowed) = own.may_reboot else { return };
        let defaults = Vec::from_iter(own.groups.iter().map(|group| group.default.as_str()));
        let message = format!(
            "this job could reboot {} nodes, which it is not allowed to do\n\
             keep to the default modes ({}) in --constraint and --prefer, and leave out --reboot",
            own.name,
            defaults.join(", "),
        );
        let (b, code) = (self.b, "ESLURM_ACCESS_DENIED");
        let is_nobody = allowed.items().is_empty();
        let may_land = b.any([
            b.is_unset(self.expression_in(Field::Arch)),
            self.asks_for(own),
            self.names_feature(Field::Prefer, own.name),
        ]);
        let rule = self
            .lowered(Place::First, &["modes", own.name, "may-reboot"], allowed.span)
            .when_holds(&format!("it may run on {}", own.name), may_land)
            .when_holds("it asks for another mode or a reboot", reboots);
        match is_nobody {
            true => rule.require_holds("MayReboot: []", Id::FALSE, b.constant(message), code),
            false => rule.require("RequireAnyOf", allowed, &Name(&message).escaped(), code),
        }
        .add();
    }

    fn default_modes(&mut self, own: &Architecture<'_>) {
        for group in &own.groups {
            let named = Vec::from_iter(group.offered().map(|mode| self.names_feature(Field::Features, mode)));
            let is_open = self.b.not(self.b.any(named));
            let effect = self.default_mode(own, group);
            self.mentions.push(Mention {
                field: Field::Features,
                text: group.default.clone(),
                span: group.span,
                is_written: true,
                is_negated: false,
            });
            self.for_architecture(own, &format!("default-{}", group.name), group.span)
                .when_holds(&format!("--constraint names no {} mode", group.name), is_open)
                .effect(&format!("AddFeatures: {}", group.default), effect)
                .add();
        }
    }

    /// `--prefer` gets the default too, unless it names a mode of the group or another architecture.
    fn default_mode(&mut self, own: &Architecture<'_>, group: &Group<'_>) -> Effect {
        let b = self.b;
        let mut choices = Vec::from_iter(group.offered().map(|mode| self.names_feature(Field::Prefer, mode)));
        choices.push(self.prefers_another(Field::Arch, b.constant(own.name.clone())));
        let is_open = b.all([b.is_set(b.stored(Source::Current, Field::Prefer)), b.not(b.any(choices))]);
        let add = |(field, when)| {
            let (list, mode) = (b.stored(Source::Current, field), b.constant(group.default.clone()));
            Assignment { field, when, value: b.binary(Binary::Edit(Kind::Features, Edit::Add), list, mode) }
        };
        let assignments = [(Field::Features, Id::TRUE), (Field::Prefer, is_open)].map(add).into();
        Effect::Write { lacks_value: Id::FALSE, assignments }
    }

    fn route_by_modes(&mut self, own: &Architecture<'_>, reboots: Id) {
        let routes = [
            (own.partition, "partition", "it keeps to the default modes", self.b.not(reboots)),
            (own.reboot_partition, "reboot-partition", "it asks for another mode or a reboot", reboots),
        ];
        for (partition, purpose, text, holds) in routes {
            if let Some(partition) = partition {
                self.for_architecture(own, purpose, partition.span)
                    .when_holds(text, holds)
                    .apply("ExecutionPartition", partition)
                    .add();
            }
        }
    }

    fn boot_delay(&mut self, own: &Architecture<'_>) {
        if let Some(delay) = own.delay_boot {
            self.for_architecture(own, "delay-boot", delay.span).apply("DefaultDelayBoot", delay).add();
        }
    }

    /// `--mem-bind=sort` reaches a job's steps through its environment, which the controller has only for a batch job, and
    /// only at submission.
    fn page_sorting(&mut self, own: &Architecture<'_>) {
        let Some(wanted) = own.sort_pages.filter(|node| self.reader.flag(node) == Some(true)) else { return };
        let can_sort = self.b.not(self.b.release(Release::refuses_page_sorting));
        self.for_architecture(own, "sort-pages", wanted.span)
            .when("Event", "submit")
            .when("Interactive", "false")
            .when("MemoryBinding", "None")
            .when_holds("this release of Slurm sorts pages", can_sort)
            .apply("DefaultSortPages", "true")
            .add();
    }
}
