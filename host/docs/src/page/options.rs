//! The options with which a job would pass a test, or fail it.

use std::collections::BTreeMap;

use jobweir_policy::ir::{Check, Claim, Comparison, Expr, Id, Ir, Subject, Test, Unary, reached};
use jobweir_policy::{Field, Kind, Text, UNLIMITED, Value, spank};

use super::wording::constant;

/// The placeholder for a text that belongs to no field.
const NAME: &str = "NAME";

/// One change to a command that is worth trying.
pub enum Suggestion {
    /// A field has this value.
    Field(Field, Text),
    /// A SPANK option is given, with a value if it takes one.
    Spank(Text, Option<Text>),
}

/// What a user asks for, and who they are.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    fields: BTreeMap<Field, Text>,
    spank: BTreeMap<Text, Option<Text>>,
}

impl Candidate {
    pub fn with(&self, suggestion: Suggestion) -> Self {
        let mut next = self.clone();
        match suggestion {
            Suggestion::Field(field, value) => drop(next.fields.insert(field, value)),
            Suggestion::Spank(name, value) => drop(next.spank.insert(name, value)),
        }
        next
    }

    pub fn get(&self, field: Field) -> Option<&Text> {
        self.fields.get(&field)
    }

    /// The command. For a reader, an account that only stands for those under it becomes a placeholder to fill in.
    pub fn words(&self, for_a_reader: bool) -> Vec<String> {
        let mut options = Vec::new();
        for (field, value) in &self.fields {
            match field {
                Field::Features | Field::Arch => {}
                Field::AccountAncestor if self.fields.contains_key(&Field::Account) => {}
                Field::AccountAncestor if for_a_reader => {
                    options.push(format!("--account={}", placeholder(Field::Account)))
                }
                // Slurm refuses a shortest time above the time limit, as the partition's default may be.
                Field::TimeMin if !self.fields.contains_key(&Field::TimeLimit) => {
                    options.extend([Field::TimeLimit, *field].into_iter().filter_map(|it| option(it, value)));
                }
                _ => options.extend(option(*field, value)),
            }
        }
        let features = [Field::Arch, Field::Features].map(|field| self.get(field).map(Text::as_str));
        let mut features = Vec::from_iter(features.into_iter().flatten());
        features.dedup();
        options.extend((!features.is_empty()).then(|| format!("--constraint={}", features.join("&"))));
        options.extend(self.spank.iter().map(|(name, value)| match value {
            Some(value) => format!("--{name}={value}"),
            None => format!("--{name}"),
        }));
        let (command, script) = if self.fields.contains_key(&Field::Interactive) {
            ("salloc", None)
        } else {
            ("sbatch", Some("job.sh"))
        };
        [command.to_owned()].into_iter().chain(options).chain(script.map(String::from)).collect()
    }
}

fn option(field: Field, value: &str) -> Option<String> {
    let name = match field {
        Field::GpuType => return Some(format!("--gres=gpu:{value}:1")),
        Field::Gpus => "--gpus",
        Field::GpusPerNode => "--gpus-per-node",
        Field::CpuPerNodeFraction => return None,
        _ => field.row().option.split(' ').next().filter(|name| name.starts_with("--"))?,
    };
    Some(if field.kind() == Kind::Flag { name.to_owned() } else { format!("{name}={value}") })
}

/// The placeholder, such as `ACCOUNT`, for a name that is the user's to choose.
pub fn placeholder(field: Field) -> Text {
    field.name().to_ascii_uppercase().into()
}

/// Changes to a command, each of which may alone make a test come out as `wanted`.
pub fn suggestions(ir: &Ir, test: &Test, wanted: bool) -> Vec<Suggestion> {
    let Claim::About(subject, check) = &test.claim else { return keys_looked_up(ir, test) };
    let shown = |value: &Value| subject.kind.show_with_unit(value);
    let each = |ids: &[Id]| {
        let values = ids.iter().filter(|id| **id != Id::FALSE).filter_map(|id| constant(ir, *id));
        Vec::from_iter(values.map(shown))
    };
    let values = match (check, wanted) {
        (Check::OneOf(ids) | Check::Under(ids), true) => each(ids),
        (Check::Bound(_, id) | Check::MultipleOf(id), true) => each(&[*id]),
        (Check::Specified(is_given), _) if *is_given == wanted => anything(ir, subject),
        (Check::Matches(patterns), true) if test.text.contains("Glob:") => {
            patterns.iter().map(|pattern| pattern.replace('*', NAME).into()).collect()
        }
        (Check::Matches(patterns), true) => patterns.iter().map(|pattern| likely_match(pattern)).collect(),
        (Check::InTable(_), true) => Vec::from_iter(
            table_tested(ir, test.holds).and_then(|table| ir.tables[table].keys().next().cloned()),
        ),
        (Check::Bound(comparison, id), false) => {
            let step = if *comparison == Comparison::AtMost { 1 } else { -1 };
            let bound = constant(ir, *id).and_then(Value::as_number).filter(|bound| *bound != UNLIMITED);
            Vec::from_iter(bound.map(|bound| shown(&bound.saturating_add(step).into())))
        }
        _ => Vec::new(),
    };
    values.into_iter().filter_map(|value| suggestion(subject, value)).collect()
}

fn suggestion(subject: &Subject, value: Text) -> Option<Suggestion> {
    if let Some(field) = subject.field {
        return Some(Suggestion::Field(field, value));
    }
    let (list, name) = subject.name.strip_suffix(']')?.split_once('[')?;
    if list.ends_with(spank::FAMILY) {
        return Some(Suggestion::Spank(name.into(), (subject.kind != Kind::Flag).then_some(value)));
    }
    Some(Suggestion::Field(Field::named(list)?, format!("{name}:{value}").into()))
}

fn anything(ir: &Ir, subject: &Subject) -> Vec<Text> {
    match (subject.field, subject.kind) {
        (Some(Field::Arch), _) => ir.architectures.clone(),
        (_, Kind::Minutes) => vec!["10".into()],
        (_, Kind::Megabytes) => vec!["1G".into()],
        (Some(field), kind) if kind.is_text() => vec![placeholder(field)],
        (None, Kind::Text) => vec![NAME.into()],
        _ => vec!["1".into()],
    }
}

/// The first keys of the tables in which a test looks something up, as each field that is commonly a key.
fn keys_looked_up(ir: &Ir, test: &Test) -> Vec<Suggestion> {
    let inside = reached([test.holds], |id| ir.operands(ir.expression(id)));
    let tables = inside.into_iter().filter_map(|id| match ir.expression(id) {
        Expr::Unary(Unary::Lookup(table), _) => Some(&ir.tables[*table]),
        _ => None,
    });
    let fields = [Field::Account, Field::User, Field::Partition, Field::Qos];
    let keys = tables.flat_map(|table| table.keys().take(4));
    keys.flat_map(|key| fields.map(|field| Suggestion::Field(field, key.clone()))).collect()
}

/// The table that a test looks in.
pub fn table_tested(ir: &Ir, id: Id) -> Option<usize> {
    match ir.expression(id) {
        Expr::Unary(Unary::InTable(table), _) => Some(*table),
        Expr::Unary(Unary::IsSet | Unary::Not, inner) | Expr::Find(_, _, inner) => table_tested(ir, *inner),
        Expr::Any(parts) | Expr::All(parts) => parts.iter().find_map(|part| table_tested(ir, *part)),
        _ => None,
    }
}

/// A text that a simple Lua pattern matches. It is only a guess, which the policy then judges.
fn likely_match(pattern: &str) -> Text {
    let (mut letters, mut text) = (pattern.chars(), String::new());
    while let Some(letter) = letters.next() {
        match letter {
            '^' | '$' | '(' | ')' | '+' | '*' | '-' | '?' => {}
            '.' => text.push_str(NAME),
            '[' => match letters.by_ref().take_while(|letter| *letter != ']').collect::<String>() {
                set if set.starts_with(['^', '%']) => text.push_str(NAME),
                set => text.extend(set.chars().next()),
            },
            '%' => match letters.next() {
                Some('d') => text.push('0'),
                Some('l') => text.push('x'),
                Some(class) if class.is_ascii_alphabetic() => text.push_str(NAME),
                escaped => text.extend(escaped),
            },
            _ => text.push(letter),
        }
    }
    text.into()
}
