//! Compiles `MatchingCriteria` and `Requirements`: maps of tests, and the tests that nest.

use super::Compiler;
use super::key::{self, COMPOUND_TESTS};
use super::rule::Body;
use crate::extension::Role;
use crate::ir::{Claim, CriteriaSet, Expr, Id, Inherited, Measure, Requirement, Test};
use crate::yaml::{Entry, Node};
use crate::{ERROR_CODES, codes};

const REQUIRE: &str = "Require";
/// The keys beside the tests in a map of requirements.
const BESIDE: [&str; 3] = ["Message", "Code", "Retry"];

impl Compiler<'_> {
    /// Compiles criteria, and leaves in `body` the captures of whichever set matches.
    pub(super) fn criteria(&mut self, node: &Node, body: &mut Body) -> Vec<CriteriaSet> {
        let b = self.b;
        if node.items().iter().any(Node::is_none) {
            self.reader.error_with(node.span, "criteria are missing here", "to match every job, write `{}`");
        }
        if node.items().is_empty() {
            self.reader.error_with(
                node.span,
                "an empty list matches no job",
                "to match every job, write `{}`",
            );
        }
        let before = body.captures.clone();
        let (mut sets, mut captures) = (Vec::new(), Vec::new());
        for map in node.items() {
            body.is_persistent = Id::FALSE;
            let entries = self.reader.map(map, "a set of criteria");
            let tests = entries.iter().filter_map(|entry| self.test(entry, Role::Match, body)).collect();
            sets.push(CriteriaSet { span: map.span, tests, is_persistent: body.is_persistent });
            captures.push(std::mem::replace(&mut body.captures, before.clone()));
        }
        let nth = |index| {
            let each = sets
                .iter()
                .zip(&captures)
                .map(|(set, own)| (self.matches(set), *own.get(index).unwrap_or(&Id::NONE)));
            b.cases(each, *before.get(index).unwrap_or(&Id::NONE))
        };
        body.captures = (0..captures.iter().map(Vec::len).max().unwrap_or(0)).map(nth).collect();
        sets
    }

    pub(super) fn matches(&self, set: &CriteriaSet) -> Id {
        self.b.all(set.tests.iter().map(|test| test.holds))
    }

    pub(super) fn requirements(&mut self, node: &Node, body: &mut Body) -> Vec<Requirement> {
        let mut requirements = Vec::new();
        // A requirement acts on the jobs for which its test fails.
        body.is_negated = true;
        for map in self.reader.list(node) {
            let entries = self.reader.map(map, "`Requirements`");
            let member = |key| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
            let tests = entries.iter().filter(|entry| !BESIDE.contains(&entry.key.as_str()));
            if !entries.is_empty() && tests.clone().next().is_none() {
                let help = "put it in the same map as its tests, without a `-` of its own";
                self.reader.error_with(
                    map.span,
                    format!("this `{}` has no requirement beside it", entries[0].key),
                    help,
                );
            }
            let tests: Vec<_> = tests.filter_map(|entry| self.test(entry, Role::Validate, body)).collect();
            body.measure = Measure::Bound;
            let message = member("Message").and_then(|node| self.message(node, body));
            let retries = member("Retry").is_some_and(|node| self.reader.flag(node) == Some(true));
            if let Some(node) = member("Code").filter(|_| retries) {
                self.reader.error_with(node.span, "`Retry` has an error of its own", "leave out `Code`");
            }
            let code = retries.then_some(codes::RETRY).or_else(|| self.code(member("Code")?));
            requirements.extend(tests.into_iter().map(|test| {
                let fitting = match &test.claim {
                    Claim::About(subject, _) if subject.others.is_some() => Some("ESLURM_ACCOUNTING_POLICY"),
                    Claim::About(subject, _) => subject.field.and_then(|field| field.row().code),
                    _ => None,
                };
                let code = code.or(fitting).unwrap_or(codes::DENIED);
                Requirement { test, message, code }
            }));
        }
        requirements
    }

    fn code(&mut self, node: &Node) -> Option<&'static str> {
        let name = self.reader.text(node)?.to_ascii_uppercase();
        let is_named = |code: &&str| {
            ["", "ESLURM_", "SLURM_"].iter().any(|prefix| code.strip_prefix(prefix) == Some(&name))
        };
        let code = ERROR_CODES.iter().copied().find(is_named);
        if code.is_none() {
            self.reader.unknown(node.span, "Slurm error", &name, ERROR_CODES);
        }
        code
    }

    /// One key of the criteria (`Role::Match`) or of the requirements (`Role::Validate`).
    fn test(&mut self, entry: &Entry, role: Role, body: &mut Body) -> Option<Test> {
        let key =
            if role == Role::Validate { entry.key.strip_prefix(REQUIRE) } else { Some(entry.key.as_str()) };
        let key = key.filter(|key| self.is_test(key));
        let overrides = key.is_some_and(|key| self.guests.overrides_test(key));
        let hook = self.guests.key(&entry.key, role, overrides, body.class);
        let key = key.filter(|_| hook.is_none() || overrides);
        body.measure = Measure::Bound;
        let test = |(holds, claim)| Test { span: entry.span, text: entry.summary(), holds, claim };
        let compiled = match (hook, key) {
            (None, None) => return self.unknown_test(entry, role),
            (None, Some(key)) => self.builtin_test(key, entry, role, body)?,
            (Some(hook), _) => {
                let builtin = match key {
                    Some(key) => Some(Box::new(test(self.builtin_test(key, entry, role, body)?))),
                    None => None,
                };
                body.measure = Measure::Bound;
                let inherited = builtin.as_ref().map(|test| Inherited::Test(test.holds));
                (
                    self.b.add(Expr::Guest(self.guest_key(hook, entry, inherited, body)?)),
                    Claim::Guest(builtin),
                )
            }
        };
        Some(test(compiled))
    }

    fn is_test(&self, key: &str) -> bool {
        COMPOUND_TESTS.contains(&key) || key::test(key, |name| self.indexed_target(name)).is_some()
    }

    fn builtin_test(&mut self, key: &str, entry: &Entry, role: Role, body: &mut Body) -> Option<(Id, Claim)> {
        let b = self.b;
        let summaries = || entry.value.items().iter().map(without_braces);
        match key {
            "Not" => {
                let earlier = self.mentions.len();
                let sets =
                    self.criteria(&entry.value, &mut Body { is_negated: !body.is_negated, ..body.clone() });
                self.mentions[earlier..].iter_mut().for_each(|mention| mention.is_negated ^= true);
                let holds = b.not(b.any(sets.iter().map(|set| self.matches(set))));
                Some((holds, Claim::Not(summaries().collect::<Vec<_>>().join("` or `"), sets)))
            }
            "AnyOf" => {
                let was_persistent = body.is_persistent;
                let sets = self.criteria(&entry.value, body);
                let now_persistent =
                    b.cases(sets.iter().map(|set| (self.matches(set), set.is_persistent)), Id::FALSE);
                body.is_persistent = b.any([was_persistent, now_persistent]);
                let holds = b.any(sets.iter().map(|set| self.matches(set)));
                Some((holds, Claim::AnyOf(summaries().collect(), sets)))
            }
            "Holds" => self.comparison(&entry.value, role == Role::Validate, body),
            _ => {
                let key = key::test(key, |name| self.indexed_target(name))?;
                self.field_test(&key, entry, role == Role::Validate, body)
            }
        }
    }

    fn unknown_test(&mut self, entry: &Entry, role: Role) -> Option<Test> {
        let (key, prefix) = (entry.key.as_str(), if role == Role::Validate { REQUIRE } else { "" });
        let bare = key.strip_prefix(REQUIRE).unwrap_or(key);
        let swapped = ["Min", "Max"].iter().find_map(|bound| {
            key::VIEWS.iter().find_map(|(view, _)| {
                Some(format!("{bound}{view}{}", bare.strip_prefix(view)?.strip_prefix(bound)?))
            })
        });
        let unknown = format!("unknown key `{key}`");
        if let Some(right) =
            [Some(bare), swapped.as_deref()].into_iter().flatten().find(|key| self.is_test(key))
        {
            return self.reader.fail_with(entry.span, unknown, format!("did you mean `{prefix}{right}`?"));
        }
        if key::action(key).is_some()
            || super::variable::action(key).is_some()
            || key::OTHER_ACTIONS.contains(&key)
        {
            return self.reader.fail_with(entry.span, unknown, "this is an action: it belongs under `Apply`");
        }
        if key::names_in(bare).any(|name| self.points_to_a_field(entry.span, "key", key, name)) {
            return None;
        }
        let readable = self.readable();
        let tests = readable.iter().flat_map(|(name, kind)| key::tests_of(name, *kind)).map(|(key, _)| key);
        let tests = tests.chain(COMPOUND_TESTS.map(String::from)).map(|key| format!("{prefix}{key}"));
        let beside = BESIDE.into_iter().filter(|_| role == Role::Validate);
        let hooks = self.ir.hooks().filter(|hook| hook.role == role).map(|hook| hook.name.as_str());
        self.reader.unknown(entry.span, "key", key, tests.chain(hooks.chain(beside).map(String::from)));
        None
    }
}

fn without_braces(map: &Node) -> String {
    let summary = map.summary();
    summary.strip_prefix('{').and_then(|open| open.strip_suffix('}')).unwrap_or(&summary).to_owned()
}
