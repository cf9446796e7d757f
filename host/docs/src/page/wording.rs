//! Says a rule's tests and actions in a user's words. What has no such words is quoted from the policy.

use jobweir_policy::ir::{
    Action, Check, Claim, Comparison, CriteriaSet, Effect, Expr, Id, Ir, Rule, Subject, Test, Unary,
};
use jobweir_policy::syntax::dates;
use jobweir_policy::{Field, Kind, Value, spank};

use super::markdown::{code, codes, text};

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

/// All that a set of criteria asks.
pub fn conditions(ir: &Ir, set: &CriteriaSet) -> String {
    all_of(ir, set.tests.iter())
}

pub fn all_of<'t>(ir: &Ir, tests: impl Iterator<Item = &'t Test>) -> String {
    Vec::from_iter(tests.map(|test| phrase(ir, test))).join(", ")
}

/// What a rule demands of a job, and the bounds and defaults that it applies.
pub fn limits(ir: &Ir, rule: &Rule) -> Vec<String> {
    let required = rule.requirements.iter().map(|required| {
        let own_words = required.message.and_then(|message| constant(ir, message)?.as_text());
        match (in_user_words(ir, &required.test), own_words.and_then(|words| words.lines().next())) {
            (Some(phrase), _) => phrase,
            (None, Some(words)) => format!("{} ({})", phrase(ir, &required.test), text(words)),
            (None, None) => phrase(ir, &required.test),
        }
    });
    let on_trial = if rule.is_trial { " (only a warning for now)" } else { "" };
    let applied = rule.actions.iter().filter_map(|action| bound_by(ir, rule, action, on_trial));
    required.map(|limit| limit + on_trial).chain(applied).collect()
}

fn bound_by(ir: &Ir, rule: &Rule, action: &Action, on_trial: &str) -> Option<String> {
    let assignments = match &action.effect {
        Effect::Reject(message) => {
            return Some(format!("the job is refused: {}{on_trial}", text(&outline(ir, *message))));
        }
        Effect::Script(_) => {
            return Some(format!("the site's script may change or refuse the job{on_trial}"));
        }
        Effect::Write { assignments, .. } => assignments,
        _ => return None,
    };
    let write = assignments.first().filter(|write| write.field.kind().is_number())?;
    let noun = write.field.row().noun;
    let Some(value) = constant(ir, write.value) else {
        // The formula of a generated rule would mean nothing to a user.
        return (!rule.is_lowered).then(|| format!("{noun} set by {}", code(&action.text)));
    };
    let value = write.field.kind().show_with_unit(value);
    Some(match &action.text {
        key if key.starts_with("Cap") => format!("{noun} lowered to {value} if above it"),
        key if key.starts_with("Floor") => format!("{noun} raised to {value} if below it"),
        key if key.starts_with("Execution") => format!("{noun} set to {value}"),
        _ => format!("{noun} {value} unless given"),
    })
}

fn phrase(ir: &Ir, test: &Test) -> String {
    in_user_words(ir, test).unwrap_or_else(|| {
        let quoted = code(test.text.strip_prefix("Require").unwrap_or(&test.text));
        match &test.claim {
            Claim::Not(criteria) => format!("not {}", code(criteria)),
            Claim::AnyOf(sets) => codes(sets, " or "),
            Claim::Guest(_) => format!("{quoted}, as the site's extension judges it"),
            _ => quoted,
        }
    })
}

fn in_user_words(ir: &Ir, test: &Test) -> Option<String> {
    let (subject, check) = match &test.claim {
        Claim::About(subject, check) => (subject, check),
        Claim::Comparison(.., words) => return Some(text(words)),
        _ => return None,
    };
    if subject.name.starts_with("Record") {
        return None;
    }
    let noun = noun(subject);
    let shown = |id: &Id| {
        let value = match constant(ir, *id)? {
            Value::Number(at) if subject.kind == Kind::Moment => dates::show(*at, &ir.time_zone()).into(),
            value => subject.kind.show_with_unit(value),
        };
        Some(if subject.kind.is_text() { code(&value) } else { value.to_string() })
    };
    let any = |ids: &[Id]| {
        let each = ids.iter().map(|id| if *id == Id::NONE { Some("none".to_owned()) } else { shown(id) });
        Some(each.collect::<Option<Vec<_>>>()?.join(" or "))
    };
    Some(match check {
        Check::Specified(is_given) => presence(subject, &noun, *is_given),
        Check::OneOf(ids) if matches!(ids[..], [Id::NONE | Id::FALSE]) => presence(subject, &noun, false),
        Check::OneOf(ids) if *ids == [Id::TRUE] => presence(subject, &noun, true),
        Check::OneOf(ids) if subject.field == Some(Field::AccountAncestor) => {
            format!("an account under {}", any(ids)?)
        }
        Check::OneOf(ids) => format!("{noun} {}", any(ids)?),
        Check::InTable(table) => format!("{noun} on the site's list {}", code(table)),
        Check::Bound(comparison, limit) if subject.others.is_some() => {
            format!("{} {} {}", extent(*comparison), shown(limit)?, text(&subject.noun))
        }
        Check::Bound(comparison, limit) => format!("{noun} {} {}", extent(*comparison), shown(limit)?),
        Check::MultipleOf(step) => format!("{noun} in multiples of {}", shown(step)?),
        Check::Matches(patterns) => format!("{noun} matching {}", codes(patterns, " or ")),
        Check::Under(directories) => format!("{noun} under {}", any(directories)?),
        Check::Length(comparison, limit) => {
            format!("{noun} of {} {} characters", extent(*comparison), constant(ir, *limit)?.as_number()?)
        }
    })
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

fn extent(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::AtMost => "at most",
        Comparison::AtLeast => "at least",
        _ => "exactly",
    }
}
