//! The `counts` section, and `Count[NAME]`.

use super::Compiler;
use super::key::View;
use super::reading::Reading;
use super::rule::Body;
use crate::ir::{
    Arithmetic, Claim, Context, Count, Expr, Fact, Id, JobState, Requirement, Rule, Source, Stage, Test,
};
use crate::section_keys::COUNT;
use crate::syntax::units;
use crate::yaml::{Entry, Node, Span};
use crate::{Field, Kind, Text, codes};

/// The family of counts: `Count[NAME]`.
pub(super) const FAMILY: &str = "Count";

const MAX_COUNTS: usize = 64;
/// Each submission is remembered for so long, in seconds.
const LONGEST_WINDOW: i64 = 31 * 86_400;

impl Compiler<'_> {
    pub(super) fn counts(&mut self, section: &Node) {
        for entry in self.reader.map(section, "`counts`") {
            if self.ir.counts.len() == MAX_COUNTS {
                return self.reader.error(entry.span, format!("there are more than {MAX_COUNTS} counts"));
            }
            if self.count_named(&entry.key).is_some() {
                self.reader.error(entry.span, format!("there is already a count `{}`", entry.key));
            }
            if entry.key.is_empty() || entry.key.contains(['[', ']', '=', '\'', '"']) {
                self.reader.error(entry.span, "the name of a count has no brackets, quotes or `=`");
            }
            let count = self.count(entry);
            self.ir.counts.push(count);
        }
    }

    fn count(&mut self, entry: &Entry) -> Count {
        let b = self.b;
        let [per, of, state, within, description] = self.reader.members(&entry.value, "a count", COUNT);
        let per = per.map_or(&[][..], Node::items).iter().filter_map(|node| self.counted_per(node));
        let per = Vec::from_iter(per);
        let plain = self.derived_job(View::Plain).clone();
        let parts = per.iter().filter(|field| **field != Field::User);
        let parts =
            parts.flat_map(|field| [b.constant(","), b.first([plain.reading(*field).low, b.constant("")])]);
        let key = b.join(parts.skip(1));

        let mut rule = Rule::new(entry.key.clone(), entry.span, Stage::Postprocess);
        rule.description = description.and_then(|node| self.reader.text(node).cloned());
        if let Some(node) = of {
            rule.criteria = self.criteria(node, &mut Body { label: entry.key.clone(), ..Body::default() });
            self.check_is_of_the_job(&rule, node);
        }
        let never =
            Test { span: entry.span, text: String::new(), holds: Id::FALSE, claim: Claim::Guest(None) };
        rule.requirements = vec![Requirement { test: never, message: None, code: codes::DENIED }];
        self.check_depth(entry.span);
        rule.mentions = std::mem::take(&mut self.mentions);
        if let Some(node) = state.filter(|_| within.is_some()) {
            let help = "`Within` counts submissions, whatever has become of them";
            self.reader.error_with(node.span, "a count has `State` or `Within`, not both", help);
        }
        let criteria = of.map(Node::summary).unwrap_or_default();
        Count {
            identity: format!("{} {per:?} {criteria}", entry.key).into(),
            state: state.and_then(|node| self.job_state(node)),
            within: within.and_then(|node| self.window(node)),
            is_read: false,
            per,
            key,
            rule,
        }
    }

    fn counted_per(&mut self, node: &Node) -> Option<Field> {
        let is_a_name = |field: &Field| {
            let is_text = matches!(field.kind(), Kind::Text | Kind::Choice | Kind::Path);
            *field == Field::User
                || field.is_stored() && field.is_public() && is_text && *field != Field::Script
        };
        let (name, mut fields) = (self.reader.text(node)?, Field::ALL.iter().copied().filter(is_a_name));
        let found = fields.clone().find(|field| field.name().eq_ignore_ascii_case(name));
        if found.is_none() {
            self.reader.unknown(node.span, "field to count by", name, fields.by_ref().map(Field::name));
        }
        found
    }

    fn job_state(&mut self, node: &Node) -> Option<JobState> {
        match self.reader.text(node)?.to_ascii_lowercase().as_str() {
            "pending" => Some(JobState::Pending),
            "running" => Some(JobState::Running),
            other => {
                self.reader.unknown(node.span, "state", other, ["pending", "running"]);
                None
            }
        }
    }

    /// In seconds.
    fn window(&mut self, node: &Node) -> Option<i64> {
        let seconds = units::seconds(self.reader.text(node)?).filter(|it| (1..=LONGEST_WINDOW).contains(it));
        let help = "write 30s, 1m, 4h or 7d";
        seconds.or_else(|| self.reader.fail_with(node.span, "this is not a time from 1s to 31d", help))
    }

    /// Whether a job fits is worked out once, from its record and its owner.
    fn check_is_of_the_job(&mut self, rule: &Rule, node: &Node) {
        use Context::*;
        let is_of_the_call = |id: &Id| match self.b.get(*id) {
            Expr::Stored(source, _) => matches!(source, Source::Request | Source::Record),
            Expr::Context(it) => matches!(it, Actor | ActorIsAdmin | IsUpdate | Now | UntilMaintenance),
            Expr::Fact(fact) => matches!(fact, Fact::Coordinates(_) | Fact::OfAssociation(..)),
            other => matches!(other, Expr::Carries(_) | Expr::Guest(_) | Expr::Others(..)),
        };
        if self.underlying(rule.criteria_tests().map(|test| test.holds).collect()).iter().any(is_of_the_call)
        {
            let help =
                "test the call, the time, a balance or an extension's field in the rule that reads the count";
            self.reader.error_with(node.span, "`Of` can test only a job and its owner", help);
        }
    }

    pub(super) fn count_named(&self, name: &str) -> Option<usize> {
        self.ir.counts.iter().position(|count| count.rule.label == name)
    }

    /// The other jobs, and this one's tasks if it fits.
    pub(super) fn count_reading(&mut self, name: &Text) -> Option<Reading> {
        let (b, index) = (self.b, self.count_named(name)?);
        let array = self.derived_job(View::Plain).reading(Field::ArrayTasks).low;
        self.ir.counts[index].is_read = true;
        let count = &self.ir.counts[index];
        let fits = count.rule.criteria.iter().map(|set| self.matches(set));
        let is_in_state = match count.state {
            Some(JobState::Pending) => b.not(b.context(Context::HasStarted)),
            Some(JobState::Running) => b.context(Context::HasStarted),
            None => Id::TRUE,
        };
        let tasks = b.first([b.context(Context::Tasks), array, b.constant(1)]);
        let own = b.choose(b.all([is_in_state, b.any(fits)]), tasks, b.constant(0));
        let others = b.add(Expr::Others(index, count.key));
        let total = b.arithmetic(others, Arithmetic::Add, own);
        Some(Reading { others: Some(others), ..Reading::new(Kind::Count, total, Id::TRUE) })
    }

    /// Reports a name that `counts` lacks.
    pub(super) fn check_count(&mut self, name: &Text, span: Span) {
        if self.count_named(name).is_none() {
            self.reader.unknown(span, "count", name, self.ir.counts.iter().map(|count| &count.rule.label));
        }
    }
}
