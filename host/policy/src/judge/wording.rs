//! Words a failed test: for the user whose job it refuses, and for the administrator who asks why.

use super::Evaluator;
use crate::ir::{Check, Claim, Comparison, Expr, Id, Rule, Subject, Test};
use crate::job::value::clipped;
use crate::syntax::dates;
use crate::{Field, Kind, MILLION, Value, spank};

/// A message quotes no more of a user's text than this many characters.
pub(super) const MAX_QUOTE_LEN: usize = 120;

impl Evaluator<'_> {
    /// What a failed test found: `Nodes is 5`.
    pub(super) fn finding(&mut self, test: &Test) -> Option<String> {
        self.dry_run(|eval| match &test.claim {
            Claim::About(subject, _) if subject.is_private() => None,
            Claim::About(subject, _) => {
                let (name, is_set) = (&subject.name, eval.holds(subject.is_set));
                Some(match eval.shown(subject.value, subject.kind) {
                    Some(value) if is_set || subject.kind == Kind::Flag => format!("{name} is {value}"),
                    Some(value) => format!("{name} is not set, and counts as {value}"),
                    None => format!("{name} is not set"),
                })
            }
            Claim::Comparison(left, sign, right, kind, _) => {
                let [left, right] =
                    [left, right].map(|side| eval.shown(*side, *kind).unwrap_or_else(|| "none".to_owned()));
                Some(format!("here that is {left} {} {right}", sign.sign()))
            }
            _ => None,
        })
    }

    /// The refusal for a requirement that has no `Message`.
    pub(super) fn refusal(&mut self, rule: &Rule, test: &Test) -> String {
        let title = rule.title();
        match &test.claim {
            Claim::About(subject, check) if let Some(others) = subject.others => {
                let (demand, _) = self.demand(subject, check);
                format!("{title} {demand}; {}", self.figures(subject, others))
            }
            Claim::About(subject, check) => {
                let (demand, advice) = self.demand(subject, check);
                let says_it_all = matches!(check, Check::Specified(_))
                    || subject.kind == Kind::Flag
                    || subject.is_private()
                    || self.is_unrecorded(subject);
                let asked =
                    if says_it_all { String::new() } else { format!("; {}", self.asked_for(subject, check)) };
                let earlier = self.earlier_share(rule, &test.claim);
                let earlier =
                    earlier.map(|count| format!(", on top of {count} for the job's earlier components"));
                let advice =
                    self.cause(subject).or_else(|| Some(format!("{advice} {}", self.option(subject)?)));
                let advice = advice.map(|advice| format!("\n{advice}")).unwrap_or_default();
                format!("{title} {demand}{asked}{}{advice}", earlier.unwrap_or_default())
            }
            Claim::Not(criteria, _) => format!("{title} does not take a job with `{criteria}`"),
            Claim::AnyOf(sets, _) => format!("{title} needs a job with `{}`", sets.join("` or `")),
            Claim::Comparison(left, _, right, kind, words) => {
                let is_a_literal = |side: &Id| matches!(self.ir.expression(*side), Expr::Constant(_));
                let literals = [left, right].map(is_a_literal);
                let [left, right] = [left, right]
                    .map(|side| self.shown(*side, *kind).unwrap_or_else(|| "not known".to_owned()));
                let found = match literals {
                    [false, true] => format!("that is {left}"),
                    [true, false] => format!("that is {right}"),
                    _ => format!("those are {left} and {right}"),
                };
                format!("{title} needs {words}; for this job, {found}")
            }
            Claim::Guest(Some(builtin)) if !self.holds(builtin.holds) => self.refusal(rule, builtin),
            Claim::Guest(_) => format!("{title} needs `{}`", test.text),
        }
    }

    /// How many jobs a count has, without this one and with it.
    fn figures(&mut self, subject: &Subject, others: Id) -> String {
        let [others, total] =
            [others, subject.value].map(|id| self.value(id).and_then(Value::as_number).unwrap_or(0));
        let there = format!("there {} {others}", if others == 1 { "is" } else { "are" });
        match total - others {
            0 => there,
            1 => format!("{there}, and this job would make {total}"),
            tasks => format!("{there}, and this array's {tasks} tasks would make {total}"),
        }
    }

    /// What a test demands, and the verb for what the user should do about it.
    fn demand(&mut self, subject: &Subject, check: &Check) -> (String, &'static str) {
        let noun = &subject.noun;
        let mut listed = |values: &[Id]| {
            let values = values
                .iter()
                .map(|value| self.shown(*value, subject.kind).unwrap_or_else(|| "not set".to_owned()));
            values.collect::<Vec<_>>().join(" or ")
        };
        match check {
            Check::Specified(true) if subject.kind != Kind::Flag => {
                (format!("needs the {noun} to be given"), "add")
            }
            Check::Specified(false) if subject.kind != Kind::Flag => {
                (format!("does not let a job choose the {noun}"), "leave out")
            }
            Check::OneOf(values) if *values == [Id::NONE] => self.demand(subject, &Check::Specified(false)),
            Check::Specified(true) => (format!("needs {noun}"), "add"),
            Check::OneOf(values) if *values == [Id::TRUE] => (format!("needs {noun}"), "add"),
            Check::OneOf(values) if *values == [Id::FALSE] => (format!("does not allow {noun}"), "leave out"),
            Check::Specified(false) => (format!("does not allow {noun}"), "leave out"),
            Check::OneOf(values) if subject.kind == Kind::Count => {
                (format!("needs exactly {} {noun}", listed(values)), "change")
            }
            Check::OneOf(values) => (format!("needs the {noun} to be {}", listed(values)), "change"),
            Check::InTable(table) => (format!("needs the {noun} to be on the list `{table}`"), "change"),
            Check::MultipleOf(step) => {
                (format!("needs the {noun} to be a multiple of {}", listed(&[*step])), "change")
            }
            Check::Matches(patterns) => {
                (format!("needs the {noun} to match `{}`", patterns.join("` or `")), "change")
            }
            Check::Under(directories) => {
                (format!("needs the {noun} to be under {}", listed(directories)), "change")
            }
            Check::Length(comparison, limit) => {
                let limit = self.shown(*limit, Kind::Count).unwrap_or_else(|| "none".to_owned());
                (format!("needs the {noun} to have {} {limit} characters", extent(*comparison)), "change")
            }
            Check::Bound(comparison, limit) => {
                let (verb, advice) =
                    if *comparison == Comparison::AtMost { ("allows", "lower") } else { ("needs", "raise") };
                let advice = if subject.kind == Kind::Moment { "change" } else { advice };
                let advice = if self.holds(subject.is_set) { advice } else { "add" };
                match self.bound(subject, *comparison, *limit) {
                    Some(bound) => (format!("{verb} {bound}"), advice),
                    None => (format!("cannot work out its limit on the {noun} for this job"), "check"),
                }
            }
        }
    }

    fn bound(&mut self, subject: &Subject, comparison: Comparison, limit: Id) -> Option<String> {
        let (extent, noun, shown) = (extent(comparison), &subject.noun, self.shown(limit, subject.kind)?);
        if let Some([_, node_cpus, arch]) = subject.share {
            let (share, node_cpus) = (self.value(limit)?.as_number()?, self.value(node_cpus)?.as_number()?);
            let rounding = if comparison == Comparison::AtMost { 0 } else { MILLION - 1 };
            let cpus = share.saturating_mul(node_cpus).saturating_add(rounding) / MILLION;
            let share = if share == MILLION / 2 { "half".to_owned() } else { format!("{shown} of") };
            let arch = self.text(arch).map(|arch| format!("{arch} ")).unwrap_or_default();
            return Some(format!("{extent} {cpus} CPUs per node ({share} a {arch}node)"));
        }
        Some(match subject.kind {
            Kind::Moment | Kind::Clock => {
                format!(
                    "{} of {shown} or {}",
                    one(noun),
                    if comparison == Comparison::AtMost { "earlier" } else { "later" }
                )
            }
            // An extension's field is an amount, and no plural.
            _ if subject.set_by.is_none() && subject.others.is_none() => {
                format!("{} of {extent} {shown}", one(noun))
            }
            Kind::Count if shown == "1" => format!("{extent} 1 {}", singular(noun)),
            Kind::Count => format!("{extent} {shown} {noun}"),
            Kind::Megabytes => format!("{extent} {shown} of {noun}"),
            _ => format!("{} of {extent} {shown}", one(noun)),
        })
    }

    fn asked_for(&mut self, subject: &Subject, check: &Check) -> String {
        if let Check::Length(..) = check {
            return format!("yours has {}", self.text(subject.value).map_or(0, |text| text.chars().count()));
        }
        let value = match subject.share {
            Some([cpus, ..]) => self.shown(cpus, Kind::Count),
            None => self.shown(subject.value, subject.kind),
        };
        let has_option = self.option(subject).is_some();
        let is_rewritten = subject.field.is_some_and(|field| {
            subject.name == field.name() && self.job.get(field) != self.asked.get(field)
        });
        match value {
            Some(value) if self.grant_view.is_some() && self.is_open(self.ir.choices(subject.value)) => {
                format!("Slurm could give this job {value}")
            }
            Some(value) if is_rewritten => format!("the policy made it {value}"),
            Some(value) if matches!(subject.field, Some(Field::Now | Field::Weekday | Field::TimeOfDay)) => {
                format!("it is now {value}")
            }
            Some(value) if !has_option => format!("for this job it is {value}"),
            Some(value) if subject.field == Some(Field::ArrayThrottle) && value == "unlimited" => {
                "this array has no limit".to_owned()
            }
            Some(value) if self.holds(subject.is_set) => format!("you asked for {value}"),
            Some(value) if value == "0" => "you asked for none".to_owned(),
            Some(value) => format!("you gave none, which counts as {value}"),
            None if has_option => "you gave none".to_owned(),
            None => "this job has none".to_owned(),
        }
    }

    /// The option, or on an update the key, that the user should change.
    fn option(&self, subject: &Subject) -> Option<String> {
        if let Some(name) = spank::option_of(&subject.name) {
            return self.input.record.is_none().then(|| format!("--{name}"));
        }
        if subject.field == Some(Field::ArrayThrottle) && self.input.record.is_none() {
            return Some("the % limit in --array".to_owned());
        }
        let row = subject.set_by?.row();
        match self.input.record {
            Some(_) => (!row.key.is_empty()).then(|| format!("{}=", row.key.replace(" or ", "= or "))),
            None => (!row.option.is_empty()).then(|| row.option.to_owned()),
        }
    }

    /// Whether it is a SPANK option whose value the site keeps out of the note, and so out of the log too.
    fn is_unrecorded(&self, subject: &Subject) -> bool {
        spank::option_of(&subject.name)
            .is_some_and(|name| self.ir.spank.iter().any(|option| option.name == name && option.is_secret))
    }

    fn shown(&mut self, id: Id, kind: Kind) -> Option<String> {
        Some(match self.value(id)? {
            Value::Text(text) => quoted(text),
            Value::Number(at) if kind == Kind::Moment => dates::show(*at, &self.ir.settings.time_zone),
            value => kind.show_with_unit(value).into(),
        })
    }
}

impl Subject {
    /// Whether its value has no place in a message, which also goes to the controller's log.
    fn is_private(&self) -> bool {
        self.field == Some(Field::Script) || self.name.contains("Env[")
    }
}

/// A user's text, fit to stand in a message.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", crate::printable::blanked(&clipped(text, MAX_QUOTE_LEN)))
}

fn extent(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::AtMost => "at most",
        Comparison::AtLeast => "at least",
        _ => "exactly",
    }
}

/// `CPUs per node` for a count of one.
fn singular(noun: &str) -> String {
    let mut words = Vec::from_iter(noun.split(' '));
    let head = words.iter().take_while(|word| !["per", "of", "in", "running"].contains(word)).count().max(1);
    let counted =
        (0..head).rfind(|at| words[*at].ends_with('s')).or(words.iter().position(|it| it.ends_with('s')));
    if let Some(word) = counted.map(|at| &mut words[at]) {
        *word = if *word == "switches" { "switch" } else { &word[..word.len() - 1] };
    }
    words.join(" ")
}

/// A noun with its article.
fn one(noun: &str) -> String {
    format!("a{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "n" } else { "" })
}
