//! One limit, in words and as data.

use indexmap::IndexMap;
use jobweir_policy::{Field, Kind, Text, Value};
use serde_json::{Value as Json, json};

use super::markdown::codes;

#[derive(Clone, Default)]
pub struct Limit {
    /// It in words, but for `when`.
    pub text: String,
    /// What is limited: a field, or one of sacctmgr's options.
    pub subject: Option<Text>,
    pub relation: Option<&'static str>,
    pub value: Json,
    /// The least and the most, for a table whose names are not shown.
    pub range: Option<[Json; 2]>,
    pub unit: Option<&'static str>,
    /// The names of the jobs that it is for.
    pub when: Vec<(Field, Text)>,
    /// The one of a queue's several partitions or QOS that sets it. The words name that already.
    pub only_in: Option<(Field, Text)>,
    /// Whether the words say still more about which jobs those are.
    pub is_conditional: bool,
    pub is_warning: bool,
    /// The QOS or partition that sets it, if the policy does not.
    pub source: Option<(&'static str, Text)>,
}

impl Limit {
    pub fn in_words(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn on(subject: &str, relation: &'static str, text: String) -> Self {
        Self { text, subject: Some(subject.into()), relation: Some(relation), ..Self::default() }
    }

    pub fn at_most_minutes(minutes: i64) -> Self {
        let text = format!("time limit at most {}", Kind::Minutes.show_with_unit(&minutes.into()));
        Self::on(Field::TimeLimit.name(), "at_most", text)
            .of(Kind::Minutes, Kind::Minutes.to_json(&Value::from(minutes)))
    }

    pub fn of(self, kind: Kind, value: Json) -> Self {
        let unit = match kind {
            Kind::Minutes => Some("minutes"),
            Kind::Megabytes => Some("megabytes"),
            _ => None,
        };
        Self { value, unit, ..self }
    }

    pub fn json(&self) -> Json {
        let when = self.when.iter().chain(&self.only_in);
        let when = when.map(|(field, name)| (field.name().to_owned(), name.as_str().into()));
        json!({
            "text": texts(std::slice::from_ref(self)).concat(),
            "subject": self.subject,
            "relation": self.relation,
            "value": self.value,
            "unit": self.unit,
            "when": Json::Object(when.collect()),
            "range": self.range,
            "is_conditional": self.is_conditional,
            "is_warning": self.is_warning,
            "source": self.source.as_ref().map(|(kind, name)| json!({"kind": kind, "name": name})),
        })
    }
}

/// A limit's words, its names but the last, and the field of that last.
type Alike<'l> = (&'l String, &'l [(Field, Text)], Option<Field>);

/// Limits in words. Those that differ only in the name that they are for are said once.
pub fn texts(limits: &[Limit]) -> Vec<String> {
    let mut alike = IndexMap::<_, Vec<&Text>>::new();
    for Limit { text, when, .. } in limits {
        let (last, earlier) =
            when.split_last().map_or((None, &when[..]), |(last, earlier)| (Some(last), earlier));
        alike
            .entry((text, earlier, last.map(|(field, _)| *field)))
            .or_default()
            .extend(last.map(|(_, name)| name));
    }
    let said = |((text, earlier, last), names): (Alike<'_>, Vec<&Text>)| {
        let Some(last) = last else { return text.clone() };
        let keys = earlier.iter().map(|(field, name)| (*field, vec![name])).chain([(last, names)]);
        let keys = Vec::from_iter(
            keys.map(|(field, names)| format!("{} {}", field.row().noun, codes(names, " or "))),
        );
        format!("with {}: {text}", keys.join(" and "))
    };
    alike.into_iter().map(said).collect()
}
