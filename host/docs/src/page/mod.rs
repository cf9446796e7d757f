//! Lays out the users' page.

mod example;
mod json;
mod limit;
mod markdown;
mod offers;
mod options;
mod qos;
mod queue;
mod values;
mod wording;

use std::sync::Arc;

use jobweir_accounting::Accounting;
use jobweir_policy::extension::{Hook, Role};
use jobweir_policy::ir::{Ir, Rule, Stage};
use jobweir_policy::{ClusterFacts, Field, PartitionFacts, Policy, Text};

use self::example::{Example, Search};
use self::limit::{Limit, texts};
use self::markdown::{Markdown, code, codes, text};
use self::qos::QosOptions;
use self::queue::{LaterRules, Queue};
use self::values::Values;
use self::wording::{Wording, scope_of};

const CHARGE: &str = "Slurm multiplies what a job uses by the usage factor of its QOS.";

/// The page that tells users how to ask for each queue, and what its limits and charges are.
pub struct Page<'p> {
    ir: &'p Ir,
    facts: &'p ClusterFacts,
    declared: &'p Accounting,
    queues: Vec<Queue<'p>>,
    later: LaterRules<'p>,
    values: Values<'p>,
}

impl<'p> Page<'p> {
    /// Searches for an example command for each queue. `declared` holds the policy's own QOS. `progress` is called
    /// after each queue.
    pub fn new(
        policy: &'p Policy,
        facts: &'p Arc<ClusterFacts>,
        declared: &'p Accounting,
        progress: impl Fn(),
    ) -> Self {
        let (ir, search, later) = (policy.ir(), Search { policy, facts }, LaterRules::of(policy.ir()));
        let queues = ir.rules[ir.stage(Stage::Queue)].iter().map(|rule| Queue::new(&search, rule, &later));
        let queues = queues.inspect(|_| progress()).collect();
        Self { ir, facts, declared, queues, later, values: Values::new(ir, facts) }
    }

    /// The labels of the queues for which no accepted command was found.
    pub fn queues_without_example(&self) -> impl Iterator<Item = &str> {
        let lacking = self.queues.iter().filter(|queue| queue.examples.iter().all(Option::is_none));
        lacking.map(|queue| queue.rule.label.as_str())
    }

    /// The page as Markdown.
    pub fn text(&self) -> String {
        let (mut page, wording) = (Markdown::default(), Wording { values: &self.values, prose: text });
        let place = self.facts.name.as_ref().map(|name| format!(" on {}", text(name))).unwrap_or_default();
        page.heading(1, &format!("Running jobs{place}"));
        page.paragraph("`jobweir docs` writes this page from the site's policy.");
        if self.queues.is_empty() {
            self.each_qos(&mut page);
        } else {
            self.overview(&mut page);
            self.queues.iter().for_each(|queue| self.queue(&mut page, queue, &wording));
        }
        self.rules(&mut page, &wording);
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
            for name in &queue.qos.names {
                let factor = self
                    .qos_options(name)
                    .map_or_else(|| format!("that of QOS {}", code(name)), |it| it.factor());
                factors.extend((!factors.contains(&factor)).then_some(factor));
            }
            let is_open = queue.qos.caveat.is_some() || factors.is_empty();
            let factor = if is_open { "depends on the QOS".to_owned() } else { factors.join(" or ") };
            [code(&queue.rule.label), example.unwrap_or_else(|| "see below".to_owned()), factor]
        };
        page.table(["Queue", "For example", "Usage factor"], self.queues.iter().map(row));
    }

    fn queue(&self, page: &mut Markdown, queue: &Queue<'_>, wording: &Wording<'_>) {
        page.heading(3, &code(&queue.rule.label));
        queue.rule.description.iter().for_each(|description| page.paragraph(text(description)));
        let way = |(conditions, example): (String, Option<&Example>)| match example {
            Some(Example { line, is_personal: false, .. }) => format!("{conditions}: {}", code(line)),
            Some(Example { line, .. }) => format!("{conditions}: {} (not open to everyone)", code(line)),
            None => conditions,
        };
        page.list("Ask for it with:", &Vec::from_iter(queue.ways(wording).map(way)));
        let limits = self.limits_of(queue, wording);
        if limits.is_empty() {
            page.paragraph(
                "The policy sets no limit for this queue; Slurm's own for the job's QOS and partition apply.",
            );
        }
        page.list("Limits:", &texts(&limits));
        page.list("Charge:", &self.charges_of(queue));
    }

    fn limits_of(&self, queue: &Queue<'_>, wording: &Wording<'_>) -> Vec<Limit> {
        let mut limits = wording.limits(queue.rule, &scope_of(self.ir, &queue.rule.criteria));
        limits.extend(queue.later_limits(&self.later, wording));
        let of_qos = |name: &Text| self.qos_options(name).map(|options| options.limits()).unwrap_or_default();
        let mut add = |own: Vec<Limit>, (kind, word, name): (&'static str, &str, &Text)| {
            let source = Some((kind, name.clone()));
            let (field, offer) =
                if kind == "qos" { (Field::Qos, &queue.qos) } else { (Field::Partition, &queue.partition) };
            limits.extend(own.into_iter().map(|limit| Limit {
                text: format!("{} ({word} {})", limit.text, code(name)),
                source: source.clone(),
                only_in: (offer.names.len() > 1).then(|| (field, name.clone())),
                ..limit
            }));
        };
        queue.qos.names.iter().for_each(|name| add(of_qos(name), ("qos", "QOS", name)));
        for (name, partition) in self.partitions_of(queue) {
            let own = partition.max_time.map(Limit::at_most_minutes).into_iter();
            add(own.chain(partition.qos.iter().flat_map(of_qos)).collect(), ("partition", "partition", name));
        }
        limits
    }

    fn partitions_of(&self, queue: &Queue<'_>) -> impl Iterator<Item = (&Text, &PartitionFacts)> {
        queue.partition.names.iter().filter_map(|name| self.facts.partitions.get_key_value(name))
    }

    fn charges_of(&self, queue: &Queue<'_>) -> Vec<String> {
        let of_qos = |name: &Text| match self.qos_options(name) {
            Some(options) => Some(format!("usage factor {} (QOS {})", options.factor(), code(name))),
            None => queue
                .qos
                .caveat
                .is_none()
                .then(|| format!("the usage factor that Slurm has for QOS {}", code(name))),
        };
        let caveat = queue.qos.caveat.iter().map(|caveat| format!("that of the job's QOS, which {caveat}"));
        let billing = self.partitions_of(queue).filter_map(|(name, partition)| qos::billing(name, partition));
        queue.qos.names.iter().filter_map(of_qos).chain(caveat).chain(billing).collect()
    }

    fn qos_names(&self) -> Vec<&Text> {
        if self.declared.qos.is_empty() {
            self.facts.qos.keys().collect()
        } else {
            self.declared.qos.keys().collect()
        }
    }

    /// Without queues, users ask for a QOS by its own name.
    fn each_qos(&self, page: &mut Markdown) {
        let names = self.qos_names();
        if names.is_empty() {
            return page.paragraph(
                "The policy has no queues: choose a partition and a QOS as on any Slurm cluster.",
            );
        }
        page.heading(2, "QOS");
        page.paragraph(format!("Ask for one with `--qos`. {CHARGE}"));
        let row = |name: &&Text| {
            let qos_options = self.qos_options(name)?;
            Some([code(name), texts(&qos_options.limits()).join("; "), qos_options.factor()])
        };
        page.table(["QOS", "Limits", "Usage factor"], names.iter().filter_map(row));
    }

    /// The site's own rules that limit a job, and those of its service levels and SPANK options. Each comes with the
    /// jobs that it is for, and its limits.
    fn other_rules(&self, wording: &Wording<'_>) -> Vec<(&Rule, String, Vec<Limit>)> {
        let is_listed = |rule: &&Rule| {
            matches!(rule.stage, Stage::Preprocess | Stage::Postprocess)
                && !rule.is_precheck
                && (!rule.is_lowered
                    || ["qos/", "spank/"].iter().any(|section| rule.label.starts_with(section)))
        };
        let row = |rule: &'p Rule| {
            let limits =
                Some(wording.limits(rule, &scope_of(self.ir, &rule.criteria))).filter(|it| !it.is_empty())?;
            let jobs = if rule.criteria.iter().any(|set| set.tests.is_empty()) {
                "every job".to_owned()
            } else {
                Vec::from_iter(rule.criteria.iter().map(|set| wording.conditions(set))).join("; or ")
            };
            Some((rule, jobs, limits))
        };
        self.ir.rules.iter().filter(is_listed).filter_map(row).collect()
    }

    /// Limits that are looked up get a row for each name.
    fn rules(&self, page: &mut Markdown, wording: &Wording<'_>) {
        let mut rows = Vec::new();
        for (rule, jobs, limits) in self.other_rules(wording) {
            let about =
                rule.description.as_ref().map(|about| format!(": {}", text(about))).unwrap_or_default();
            let (named, general): (Vec<_>, Vec<_>) =
                limits.into_iter().partition(|limit| !limit.when.is_empty());
            let general = (!general.is_empty()).then(|| texts(&general).join("; "));
            let mut heads = [code(&rule.label) + &about, jobs];
            for limits in general.into_iter().chain(texts(&named)) {
                let [rule, jobs] = std::mem::take(&mut heads);
                rows.push([rule, jobs, limits]);
            }
        }
        if !rows.is_empty() {
            page.heading(2, "Other limits");
            page.table(["Rule", "For jobs with", "Limits"], rows);
        }
    }

    fn extension_keys(&self) -> impl Iterator<Item = &Hook> {
        let is_a_key =
            |hook: &&Hook| matches!(hook.role, Role::Match | Role::Validate | Role::Apply | Role::Derive(_));
        self.ir.hooks().filter(|hook| !hook.description.is_empty()).filter(is_a_key)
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
        let keys = Vec::from_iter(
            self.extension_keys().map(|hook| format!("{}: {}", code(&hook.name), text(&hook.description))),
        );
        page.list("It defines:", &keys);
    }
}
