//! Says a rule's tests and actions in a user's words. What has no such words is quoted from the policy.

use indexmap::IndexSet;
use jobweir_policy::ir::{
    Action, Check, Claim, Comparison, CriteriaSet, Effect, Expr, Id, Ir, Rule, Subject, Test, Unary,
};
use jobweir_policy::syntax::dates;
use jobweir_policy::{Field, Kind, Text, UNLIMITED, Value, spank};
use serde_json::Value as Json;

use super::limit::{Limit, texts};
use super::markdown::{code, codes};
use super::options::table_tested;
use super::values::{Amount, Case, Scope, Values, is_personal};

/// A longer table is only named.
const MOST_LISTED: usize = 50;

/// The value of an expression that is the same for every job.
pub fn constant(ir: &Ir, id: Id) -> Option<&Value> {
    if let Expr::Constant(value) = ir.expression(id) { value.as_ref() } else { None }
}

/// A text, with `…` for each part that depends on the job.
pub fn outline(ir: &Ir, id: Id) -> String {
    match ir.expression(id) {
        Expr::Constant(Some(Value::Text(text))) => text.to_string(),
        Expr::Join(parts) => parts.iter().map(|part| outline(ir, *part)).collect(),
        Expr::Unary(Unary::Fit(_), inner) => outline(ir, *inner),
        _ => "…".to_owned(),
    }
}

/// The names to which a set of criteria confines a field, if it does.
pub fn asked_in(ir: &Ir, set: &CriteriaSet, field: Field) -> Option<Vec<Text>> {
    set.tests.iter().find_map(|test| match &test.claim {
        Claim::About(subject, Check::OneOf(ids))
            if subject.name == field.name() && table_tested(ir, test.holds).is_none() =>
        {
            ids.iter().map(|id| constant(ir, *id)?.as_text().cloned()).collect()
        }
        _ => None,
    })
}

/// The names to which all of these sets confine some fields.
pub fn scope_of(ir: &Ir, sets: &[CriteriaSet]) -> Scope {
    let tested = sets.iter().take(1).flat_map(|set| &set.tests).filter_map(|test| match &test.claim {
        Claim::About(subject, _) => subject.field,
        _ => None,
    });
    let names = |field| {
        let mut names = sets.iter().map(|set| asked_in(ir, set, field)).collect::<Option<Vec<_>>>()?.concat();
        names.sort();
        names.dedup();
        Some((field, names))
    };
    tested.filter_map(names).collect()
}

pub struct Wording<'w> {
    pub values: &'w Values<'w>,
    /// Makes a site's own words fit for the page.
    pub prose: fn(&str) -> String,
}

impl Wording<'_> {
    /// All that a set of criteria asks.
    pub fn conditions(&self, set: &CriteriaSet) -> String {
        self.all_of(set.tests.iter(), &scope_of(self.values.ir, std::slice::from_ref(set)))
    }

    /// Words of ours, which have names in backticks.
    fn with_names(&self, words: &str) -> String {
        let part = |(place, part): (usize, &str)| match place % 2 {
            0 => Vec::from_iter(part.split(' ').map(self.prose)).join(" "),
            _ => code(part),
        };
        words.split('`').enumerate().map(part).collect()
    }

    pub fn all_of<'t>(&self, tests: impl Iterator<Item = &'t Test>, scope: &Scope) -> String {
        let phrase = |test| match &texts(&self.phrases(test, scope))[..] {
            [only] => only.clone(),
            several => format!("({})", several.join("; ")),
        };
        Vec::from_iter(tests.map(phrase)).join(", ")
    }

    /// What a rule demands of a job, and the bounds and defaults that it applies.
    pub fn limits(&self, rule: &Rule, scope: &Scope) -> Vec<Limit> {
        let ir = self.values.ir;
        let mut limits = Vec::new();
        for required in &rule.requirements {
            let own_words =
                required.message.and_then(|message| constant(ir, message)?.as_text()?.lines().next());
            let is_plain = matches!(required.test.claim, Claim::About(..) | Claim::Comparison(..));
            for mut limit in self.phrases(&required.test, scope) {
                limit.text.extend(
                    own_words.filter(|_| !is_plain).map(|words| format!(" ({})", (self.prose)(words))),
                );
                limits.push(Limit { is_warning: rule.is_trial, ..limit });
            }
        }
        let gaps = rule.requirements.iter().flat_map(|required| match &required.test.claim {
            Claim::About(subject, Check::Bound(_, limit)) => {
                self.values.lacking(&[*limit], subject.kind, scope)
            }
            _ => Vec::new(),
        });
        for (field, name) in IndexSet::<_>::from_iter(gaps) {
            let text = match name {
                Some(_) => "the job is refused".to_owned(),
                None => format!(
                    "the job is refused if the site has set no such limit for its {}",
                    field.row().noun
                ),
            };
            let when = Vec::from_iter(name.map(|name| (field, name)));
            limits.push(Limit { when, is_warning: rule.is_trial, ..Limit::in_words(text) });
        }
        limits.extend(rule.actions.iter().flat_map(|action| self.bounds_by(rule, action, scope)));
        for limit in limits.iter_mut().filter(|limit| limit.is_warning) {
            limit.text += " (only a warning for now)";
        }
        limits
    }

    fn bounds_by(&self, rule: &Rule, action: &Action, scope: &Scope) -> Vec<Limit> {
        let refusal = |text| vec![Limit { is_warning: rule.is_trial, ..Limit::in_words(text) }];
        let write = match &action.effect {
            Effect::Reject(message) => {
                return refusal(format!(
                    "the job is refused: {}",
                    (self.prose)(&outline(self.values.ir, *message))
                ));
            }
            Effect::Script(_) => return refusal("the site's script may change or refuse the job".to_owned()),
            Effect::Write { assignments, .. } => assignments.first().filter(|it| it.field.kind().is_number()),
            _ => None,
        };
        let Some(write) = write.filter(|write| write.value != Id::NONE) else { return Vec::new() };
        // The formula of a generated rule would mean nothing to a user.
        if rule.is_lowered && constant(self.values.ir, write.value).is_none() {
            return Vec::new();
        }
        let (relation, before, after) = match &action.text {
            key if key.starts_with("Cap") => ("lowered_to", "lowered to ", " if above it"),
            key if key.starts_with("Floor") => ("raised_to", "raised to ", " if below it"),
            key if key.starts_with("Execution") => ("set_to", "set to ", ""),
            _ => ("default", "", " unless given"),
        };
        let (field, noun) = (write.field, write.field.row().noun);
        let limit = |value: &str| Limit::on(field.name(), relation, format!("{noun} {before}{value}{after}"));
        let mut limits = self.each_case(&[write.value], field.kind(), scope, &limit);
        limits.retain(|limit| relation != "lowered_to" || limit.value != "unlimited");
        limits
    }

    /// A limit for each case of some templates, of which any one will do.
    fn each_case(&self, ids: &[Id], kind: Kind, scope: &Scope, limit: &dyn Fn(&str) -> Limit) -> Vec<Limit> {
        let each = |case: &Case| {
            let shown = Vec::from_iter(case.amounts.iter().map(|amount| self.shown(amount, kind)));
            let value = |amount: &Amount| match amount {
                Amount::Value(value) if value.as_text().is_none_or(|text| !text.is_empty()) => {
                    kind.to_json(value)
                }
                Amount::Range(least, most, _) if least == most => kind.to_json(least),
                _ => Json::Null,
            };
            let (limit, values) =
                (limit(&shown.join(" or ")), Vec::from_iter(case.amounts.iter().map(value)));
            let value = match limit.relation {
                Some("one_of") if !values.iter().all(Json::is_null) => values.into(),
                _ => values.into_iter().next().unwrap_or_default(),
            };
            let range = match &case.amounts[..] {
                [Amount::Range(least, most, _)] => Some([least, most].map(|end| kind.to_json(end))),
                _ => None,
            };
            for_case(Limit { range, ..limit.of(kind, value) }, case)
        };
        self.values.cases(ids, kind, scope).iter().map(each).collect()
    }

    fn shown(&self, amount: &Amount, kind: Kind) -> String {
        let value = |value: &Value| match value {
            Value::Text(text) if text.is_empty() => "none".to_owned(),
            Value::Text(text) => code(text),
            Value::Number(at) if kind == Kind::Moment && *at != UNLIMITED => {
                dates::show(*at, &self.values.ir.time_zone())
            }
            value => kind.show_with_unit(value).to_string(),
        };
        match amount {
            Amount::Value(own) => value(own),
            Amount::Words(words, _) => (self.prose)(words),
            Amount::Range(least, most, _) if least == most => value(least),
            Amount::Range(least, most, keys) => {
                format!("{} to {} (depending on the {keys})", value(least), value(most))
            }
        }
    }

    fn phrases(&self, test: &Test, scope: &Scope) -> Vec<Limit> {
        let sets = |sets: &[CriteriaSet]| {
            let within = |set| {
                scope.clone().into_iter().chain(scope_of(self.values.ir, std::slice::from_ref(set))).collect()
            };
            let each = sets.iter().map(|set| match self.all_of(set.tests.iter(), &within(set)) {
                words if set.tests.len() > 1 => format!("({words})"),
                words => words,
            });
            Vec::from_iter(each).join(" or ")
        };
        let quoted = || code(test.text.strip_prefix("Require").unwrap_or(&test.text));
        let words = match &test.claim {
            Claim::About(subject, check) => match self.about(test, subject, check, scope) {
                limits if limits.is_empty() => quoted(),
                limits => return limits,
            },
            Claim::Comparison(left, sign, right, kind, words) => {
                let sides = [*left, *right];
                let keys = self.values.keys(&sides);
                // A table by account is likely to hold balances here.
                if keys.is_empty() || keys.keys().any(|field| is_personal(*field) || *field == Field::Account)
                {
                    return vec![Limit::in_words(self.with_names(words))];
                }
                let each = |case: &Case| {
                    let [left, right] = [0, 1].map(|side| self.shown(&case.amounts[side], *kind));
                    for_case(Limit::in_words(format!("{left} to be {}{right}", sign.in_words())), case)
                };
                match &*self.values.cases(&sides, *kind, scope) {
                    [] => self.with_names(words),
                    cases => return cases.iter().map(each).collect(),
                }
            }
            Claim::Not(_, criteria) if criteria.len() > 1 => format!("not ({})", sets(criteria)),
            Claim::Not(_, criteria) => format!("not {}", sets(criteria)),
            Claim::AnyOf(words, criteria) if criteria.is_empty() => codes(words, " or "),
            Claim::AnyOf(_, criteria) if criteria.len() > 1 => format!("either {}", sets(criteria)),
            Claim::AnyOf(_, criteria) => sets(criteria),
            Claim::Guest(Some(builtin)) if test.text.contains("${") => {
                format!("{}, as the site's extension judges it", self.all_of([&**builtin].into_iter(), scope))
            }
            Claim::Guest(_) => format!("{}, as the site's extension judges it", quoted()),
        };
        vec![Limit::in_words(words)]
    }

    fn about(&self, test: &Test, subject: &Subject, check: &Check, scope: &Scope) -> Vec<Limit> {
        let (ir, noun) = (self.values.ir, noun(subject));
        let noun = if subject.name.starts_with("Record") { format!("current {noun}") } else { noun };
        let on = |relation, words| Limit::on(&subject.name, relation, words);
        let presence = |is_given| {
            vec![on(if is_given { "given" } else { "not_given" }, presence(subject, &noun, is_given))]
        };
        let each = |ids: &[Id], relation, words: &dyn Fn(&str) -> String| {
            self.each_case(ids, subject.kind, scope, &|value| on(relation, words(value)))
        };
        match check {
            Check::Specified(is_given) => presence(*is_given),
            Check::OneOf(ids) if matches!(ids[..], [Id::NONE | Id::FALSE]) => presence(false),
            Check::OneOf(ids) if *ids == [Id::TRUE] => presence(true),
            Check::OneOf(ids) if subject.field == Some(Field::AccountAncestor) => {
                each(ids, "one_of", &|names| format!("an account under {names}"))
            }
            Check::OneOf(ids)
                if subject.kind.is_number()
                    && ids.iter().any(|id| *id != Id::NONE && constant(ir, *id).is_none()) =>
            {
                each(ids, "one_of", &|values| format!("{noun} equal to {values}"))
            }
            Check::OneOf(ids) => each(ids, "one_of", &|values| format!("{noun} {values}")),
            Check::InTable(name) => {
                let is_public =
                    |field| !is_personal(field) && ![Field::Account, Field::AccountAncestor].contains(&field);
                let table = table_tested(ir, test.holds).filter(|_| subject.field.is_some_and(is_public));
                vec![match table
                    .map(|table| &ir.tables[table])
                    .filter(|it| (1..=MOST_LISTED).contains(&it.len()))
                {
                    Some(table) => on("one_of", format!("{noun} {}", codes(table.keys(), " or ")))
                        .of(Kind::Text, table.keys().map(Text::as_str).collect()),
                    None => Limit::in_words(format!("{noun} on the site's list {}", code(name))),
                }]
            }
            Check::Bound(comparison, limit) => {
                let (extent, relation) = extent(*comparison);
                each(&[*limit], relation, &|value| match subject.others {
                    Some(_) => format!("{extent} {value} {}", self.with_names(&subject.noun)),
                    None if value == "unlimited" && *comparison == Comparison::AtMost => {
                        format!("any {noun}")
                    }
                    None => format!("{noun} {extent} {value}"),
                })
            }
            Check::MultipleOf(step) => {
                each(&[*step], "multiple_of", &|step| format!("{noun} in multiples of {step}"))
            }
            Check::Matches(patterns) => {
                vec![Limit::in_words(format!("{noun} matching {}", codes(patterns, " or ")))]
            }
            Check::Under(directories) => self.each_case(directories, Kind::Text, scope, &|directories| {
                Limit::in_words(format!("{noun} under {directories}"))
            }),
            Check::Length(comparison, limit) => self.each_case(&[*limit], Kind::Count, scope, &|length| {
                Limit::in_words(format!("{noun} of {} {length} characters", extent(*comparison).0))
            }),
        }
    }
}

fn for_case(limit: Limit, case: &Case) -> Limit {
    let value = if limit.relation.is_some() { limit.value } else { Json::Null };
    Limit { when: case.when.clone(), value, ..limit }
}

fn noun(subject: &Subject) -> String {
    let indexed = subject.name.strip_suffix(']').and_then(|open| open.split_once('['));
    match (subject.field, indexed) {
        (Some(field), _) => field.row().noun.to_owned(),
        (None, Some((spank::FAMILY, option))) => code(&format!("--{option}")),
        (None, Some(("Licenses", name))) => format!("{} licences", code(name)),
        (None, Some(("Gres", name))) => format!("{} per node", code(name)),
        _ => code(&subject.name),
    }
}

fn presence(subject: &Subject, noun: &str, is_given: bool) -> String {
    match (subject.kind, is_given) {
        (Kind::Flag, true) => noun.to_owned(),
        (Kind::Flag, false) => format!("not {noun}"),
        (_, true) => format!("{noun} given"),
        (_, false) => format!("no {noun} given"),
    }
}

/// In words, and as the JSON names it.
fn extent(comparison: Comparison) -> (&'static str, &'static str) {
    match comparison {
        Comparison::AtMost => ("at most", "at_most"),
        Comparison::AtLeast => ("at least", "at_least"),
        _ => ("exactly", "exactly"),
    }
}
