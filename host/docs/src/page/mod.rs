//! Lays out the users' page.

mod example;
mod markdown;
mod offers;
mod options;
mod qos;
mod queue;
mod wording;

use std::sync::Arc;

use jobweir_accounting::Accounting;
use jobweir_policy::extension::Role;
use jobweir_policy::ir::{Ir, Rule, Stage};
use jobweir_policy::syntax::units;
use jobweir_policy::{ClusterFacts, Policy};

use self::example::Search;
use self::markdown::{Markdown, code, codes, text};
use self::qos::QosOptions;
use self::queue::Queue;

const CHARGE: &str = "Slurm multiplies what a job uses by the usage factor of its QOS.";

/// The page that tells users how to ask for each queue, and what its limits and charges are.
pub struct Page<'p> {
    ir: &'p Ir,
    facts: &'p ClusterFacts,
    declared: &'p Accounting,
    queues: Vec<Queue<'p>>,
}

impl<'p> Page<'p> {
    /// Searches for an example command for each queue. `declared` holds the policy's own QOS.
    pub fn new(policy: &'p Policy, facts: &'p Arc<ClusterFacts>, declared: &'p Accounting) -> Self {
        let (ir, search) = (policy.ir(), Search { policy, facts });
        let queues = ir.rules[ir.stage(Stage::Queue)].iter().map(|rule| Queue::new(&search, rule)).collect();
        Self { ir, facts, declared, queues }
    }

    /// The labels of the queues for which no accepted command was found.
    pub fn queues_without_example(&self) -> impl Iterator<Item = &str> {
        let lacking = self.queues.iter().filter(|queue| queue.examples.iter().all(Option::is_none));
        lacking.map(|queue| queue.rule.label.as_str())
    }

    /// The page as Markdown.
    pub fn text(&self) -> String {
        let mut page = Markdown::default();
        let place = self.facts.name.as_ref().map(|name| format!(" on {}", text(name))).unwrap_or_default();
        page.heading(1, &format!("Running jobs{place}"));
        page.paragraph("`jobweir docs` writes this page from the site's policy.");
        if self.queues.is_empty() {
            self.each_qos(&mut page);
        } else {
            self.overview(&mut page);
            self.queues.iter().for_each(|queue| self.queue(&mut page, queue));
        }
        self.rules(&mut page);
        offers::describe(&mut page, self.ir);
        self.extensions(&mut page);
        page.finish()
    }

    fn qos_options(&self, qos: &str) -> Option<QosOptions> {
        QosOptions::of(qos, self.declared, self.facts)
    }

    fn overview(&self, page: &mut Markdown) {
        page.heading(2, "Queues");
        page.paragraph(format!(
            "A job goes to the first of these queues that it fits, and is refused if it fits none. In a command, \
             a word such as `ACCOUNT` or `NAME` stands for one of your own. {CHARGE}"
        ));
        if !self.ir.extensions.is_empty() {
            page.paragraph(
                "The site's extensions may work out a charge of their own, which these factors do not show.",
            );
        }
        let row = |queue: &Queue<'_>| {
            let example = queue.examples.iter().flatten().next().map(|example| code(&example.line));
            let mut factors = Vec::new();
            for factor in queue
                .qos
                .names
                .iter()
                .map(|name| self.qos_options(name).map(|qos_options| qos_options.factor()))
            {
                let factor = factor.unwrap_or_else(|| "not known".to_owned());
                factors.extend((!factors.contains(&factor)).then_some(factor));
            }
            let is_open = queue.qos.caveat.is_some() || factors.is_empty();
            let factor = if is_open { "depends on the QOS".to_owned() } else { factors.join(" or ") };
            [code(&queue.rule.label), example.unwrap_or_else(|| "see below".to_owned()), factor]
        };
        page.table(["Queue", "For example", "Usage factor"], self.queues.iter().map(row));
    }

    fn queue(&self, page: &mut Markdown, queue: &Queue<'_>) {
        page.heading(3, &code(&queue.rule.label));
        queue.rule.description.iter().for_each(|description| page.paragraph(text(description)));
        page.list("Ask for it with:", &queue.ways(self.ir));
        let mut limits = wording::limits(self.ir, queue.rule);
        limits.extend(queue.later_limits(self.ir));
        let mut charges = Vec::new();
        for name in &queue.qos.names {
            let Some(qos_options) = self.qos_options(name) else {
                let is_sure = queue.qos.caveat.is_none();
                charges.extend(
                    is_sure.then(|| format!("the usage factor of QOS {} is not known here", code(name))),
                );
                continue;
            };
            limits.extend(qos_options.limits().iter().map(|limit| format!("{limit} (QOS {})", code(name))));
            charges.push(format!("usage factor {} (QOS {})", qos_options.factor(), code(name)));
        }
        charges
            .extend(queue.qos.caveat.iter().map(|caveat| format!("that of the job's QOS, which {caveat}")));
        for (name, partition) in
            queue.partition.names.iter().filter_map(|name| self.facts.partitions.get_key_value(name))
        {
            let own = partition
                .qos
                .as_ref()
                .and_then(|qos| self.qos_options(qos))
                .map(|qos_options| qos_options.limits());
            let time =
                partition.max_time.map(|most| format!("time limit at most {}", units::show_minutes(most)));
            let each = time.into_iter().chain(own.unwrap_or_default());
            limits.extend(each.map(|limit| format!("{limit} (partition {})", code(name))));
            charges.extend(qos::billing(name, partition));
        }
        if limits.is_empty() {
            page.paragraph(
                "No limit of its own is known here; Slurm may have some for its QOS or partition.",
            );
        }
        page.list("Limits:", &limits);
        page.list("Charge:", &charges);
    }

    /// Without queues, users ask for a QOS by its own name.
    fn each_qos(&self, page: &mut Markdown) {
        let names = if self.declared.qos.is_empty() {
            Vec::from_iter(self.facts.qos.keys())
        } else {
            Vec::from_iter(self.declared.qos.keys())
        };
        if names.is_empty() {
            return page.paragraph(
                "The policy has no queues: choose a partition and a QOS as on any Slurm cluster.",
            );
        }
        page.heading(2, "QOS");
        page.paragraph(format!("Ask for one with `--qos`. {CHARGE}"));
        let row = |name: &&jobweir_policy::Text| {
            let qos_options = self.qos_options(name)?;
            Some([code(name), qos_options.limits().join("; "), qos_options.factor()])
        };
        page.table(["QOS", "Limits", "Usage factor"], names.iter().filter_map(row));
    }

    /// The site's own rules that limit a job, and those of its service levels and SPANK options.
    fn rules(&self, page: &mut Markdown) {
        let is_listed = |rule: &&Rule| {
            matches!(rule.stage, Stage::Preprocess | Stage::Postprocess)
                && !rule.is_precheck
                && (!rule.is_lowered
                    || ["qos/", "spank/"].iter().any(|section| rule.label.starts_with(section)))
        };
        let row = |rule: &Rule| {
            let limits = Some(wording::limits(self.ir, rule)).filter(|limits| !limits.is_empty())?;
            let jobs = if rule.criteria.iter().any(|set| set.tests.is_empty()) {
                "every job".to_owned()
            } else {
                Vec::from_iter(rule.criteria.iter().map(|set| wording::conditions(self.ir, set)))
                    .join("; or ")
            };
            let about =
                rule.description.as_ref().map(|about| format!(": {}", text(about))).unwrap_or_default();
            Some([code(&rule.label) + &about, jobs, limits.join("; ")])
        };
        let rows = Vec::from_iter(self.ir.rules.iter().filter(is_listed).filter_map(row));
        if !rows.is_empty() {
            page.heading(2, "Other limits");
            page.table(["Rule", "For jobs with", "Limits"], rows);
        }
    }

    fn extensions(&self, page: &mut Markdown) {
        if self.ir.extensions.is_empty() {
            return;
        }
        page.heading(2, "What the site's extensions decide");
        let names = codes(self.ir.extensions.iter().map(|(name, _)| name), ", ");
        page.paragraph(format!(
            "Part of the policy is code ({names}). Any limit or charge that it works out is not in the figures above."
        ));
        let hooks = self.ir.hooks().filter(|hook| !hook.description.is_empty());
        let keys = hooks
            .filter(|hook| matches!(hook.role, Role::Match | Role::Validate | Role::Apply | Role::Derive(_)));
        let keys =
            Vec::from_iter(keys.map(|hook| format!("{}: {}", code(&hook.name), text(&hook.description))));
        page.list("It defines:", &keys);
    }
}
