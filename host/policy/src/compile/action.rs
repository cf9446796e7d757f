//! Compiles the keys of `Apply`.

use super::Compiler;
use super::key::{self, OTHER_ACTIONS, Verb, View};
use super::rule::Body;
use crate::extension::Role;
use crate::ir::{Action, Assignment, Binary, Comparison, Edit, Effect, Id, Inherited, Source, Unary};
use crate::syntax::features;
use crate::yaml::{Entry, Node};
use crate::{Field, Kind, Trait, UNLIMITED, Value};

pub(super) const APPEND_ACCOUNT: &str = "ExecutionQosAppendAccount";

impl Compiler<'_> {
    pub(super) fn action(&mut self, entry: &Entry, body: &Body) -> Option<Action> {
        if let Some((verb, name)) = super::variable::action(&entry.key) {
            let effect = self.set_variable(verb, name, entry, body)?;
            return Some(Action { span: entry.span, text: entry.summary(), is_repeated: false, effect });
        }
        let overrides = super::extension::is_first_action(&entry.key);
        let hook = self.guests.key(&entry.key, Role::Apply, overrides, body.class);
        let key = Some(entry.key.as_str()).filter(|_| hook.is_none() || overrides);
        let write = key.and_then(key::action);
        let is_builtin = write.is_some() || key.is_some_and(|key| OTHER_ACTIONS.contains(&key));
        let effect = match (hook, is_builtin) {
            (None, false) => return self.unknown_action(entry),
            (None, true) => self.builtin_action(entry, body)?,
            (Some(hook), false) => Effect::Guest(self.guest_key(hook, entry, None, body)?),
            (Some(hook), true) => {
                let inherited = Inherited::Action(self.builtin_action(entry, body)?);
                Effect::Guest(self.guest_key(hook, entry, Some(inherited), body)?)
            }
        };
        let is_repeated = write.is_some_and(|(verb, _)| !matches!(verb, Verb::Execution | Verb::Default));
        Some(Action { span: entry.span, text: entry.summary(), is_repeated, effect })
    }

    fn builtin_action(&mut self, entry: &Entry, body: &Body) -> Option<Effect> {
        match entry.key.as_str() {
            "Warn" => self.message(&entry.value, body).map(Effect::Warn),
            "Reject" => self.message(&entry.value, body).map(Effect::Reject),
            key::LUA => self.script(&entry.value).map(Effect::Script),
            // It has done its work as part of `ExecutionQos`.
            APPEND_ACCOUNT => None,
            key => key::action(key).and_then(|(verb, field)| self.write(verb, field, entry, body)),
        }
    }

    pub(super) fn write(&mut self, verb: Verb, field: Field, entry: &Entry, body: &Body) -> Option<Effect> {
        let b = self.b;
        if !field.is_writable() {
            return self.reader.fail(entry.span, format!("`{}` can only be read", field.name()));
        }
        if !key::takes_action(field, verb) {
            let verbs = key::actions().filter(|(_, _, written)| *written == field).map(|(key, ..)| key);
            let message =
                format!("`{}` makes no sense: `{}` is {}", entry.key, field.name(), field.kind().describe());
            return self.reader.fail_with(
                entry.span,
                message,
                format!("it takes {}", verbs.collect::<Vec<_>>().join(", ")),
            );
        }
        let mut value = self.written_value(verb, field, &entry.value, body)?;
        if body.appends_account && (verb, field) == (Verb::Execution, Field::Qos) {
            self.mentions.pop_if(|mention| mention.span == entry.value.span);
            value =
                b.join([value, b.constant("_"), self.derived_job(View::Plain).reading(Field::Account).low]);
        }
        let checked = if value == Id::NONE || b.literal(value).is_some() {
            value
        } else {
            b.unary(Unary::Fit(field), value)
        };
        let (applies, mut assignments) = self.assignments(verb, field, checked);
        assignments.extend(self.in_prefer(verb, field, applies, checked));
        let lacks_value = if value == Id::NONE { Id::FALSE } else { b.all([applies, b.is_unset(checked)]) };
        Some(Effect::Write { lacks_value, assignments })
    }

    /// The value of an action; [`Id::NONE`] unsets the field.
    pub(super) fn written_value(&mut self, verb: Verb, field: Field, node: &Node, body: &Body) -> Option<Id> {
        let (b, kind) = (self.b, field.kind());
        if node.plain() == Some("") {
            return self.reader.fail_with(
                node.span,
                "a value is needed here",
                "to unset the field, write `None`",
            );
        }
        let value = if node.is_none() {
            Id::NONE
        } else if kind.is_list() || kind == Kind::Choice {
            let items: Vec<_> = node.items().iter().map(|item| self.value(item, kind, body)).collect();
            let separator = b.constant(if kind == Kind::Features { "&" } else { "," });
            let items = items.into_iter().collect::<Option<Vec<_>>>()?;
            let grouped = |item: &Id| match b.literal(*item) {
                Some(Value::Text(text))
                    if kind == Kind::Features && items.len() > 1 && features::has_outer_or(&text) =>
                {
                    b.constant(format!("({text})"))
                }
                _ => *item,
            };
            b.join(items.iter().flat_map(|item| [separator, grouped(item)]).skip(1))
        } else {
            self.value(node, kind, body)?
        };
        match b.literal(value) {
            None if value != Id::NONE => Some(value),
            Some(literal) if !literal.is_empty() => {
                self.check_literal(Some(field), &literal, node.span, verb != Verb::Remove)?;
                if !field.fits(&literal) {
                    let range = &field.row().range;
                    let help = match literal {
                        Value::Text(_) if field.is(Trait::Keywords) => {
                            "only the user can give that".to_owned()
                        }
                        Value::Number(_) => format!("it goes from {} to {}", range.start(), range.end()),
                        _ => "remove the NUL character".to_owned(),
                    };
                    return self.reader.fail_with(
                        node.span,
                        format!("Slurm cannot hold this as `{}`", field.name()),
                        help,
                    );
                }
                if field == Field::GpuType && literal.as_text().is_some_and(|it| it.contains([',', ':'])) {
                    return self.reader.fail(node.span, "a job can be given only one type of GPU");
                }
                let respelled = field.normal(Some(&literal)).map_or(Id::NONE, |text| b.constant(text));
                Some(if field.is(Trait::Keywords) { respelled } else { value })
            }
            _ if verb == Verb::Execution => Some(Id::NONE),
            _ => self.reader.fail(node.span, "only `Execution…` can be given no value"),
        }
    }

    /// Whether the action needs its value, and its writes.
    fn assignments(&mut self, verb: Verb, field: Field, value: Id) -> (Id, Vec<Assignment>) {
        let (b, kind) = (self.b, field.kind());
        let reading = self.derived_job(View::Plain).reading(field).clone();
        let current = |field| b.stored(Source::Current, field);
        // The first release knew no `ExclusiveMode`, and so wrote over it.
        let rivals = field.row().alternatives.iter().filter(|other| other.row().since <= field.row().since);
        let is_free = b.not(b.any(rivals.map(|other| b.is_set(current(*other)))));
        // The evaluator would drop a repeat from the edited list, and the prover must count the same.
        let written = b.literal(value).filter(|_| kind == Kind::Resources);
        let value = field.normal(written.as_ref()).map_or(value, |list| b.constant(list));
        let edited = |edit| {
            let value = b.binary(Binary::Edit(kind, edit), current(field), value);
            let when = if edit == Edit::Replace || kind == Kind::Names {
                Id::TRUE
            } else {
                b.not(b.binary(Binary::Same(field), current(field), value))
            };
            (Id::TRUE, vec![Assignment { field, when, value }])
        };
        let ends =
            || [(field, reading.low)].into_iter().chain(field.row().upper_end.map(|end| (end, reading.high)));
        let set =
            |when| (when, ends().map(|(field, _)| Assignment { field, when, value }).collect::<Vec<_>>());
        let moved = |fails: &dyn Fn(Id) -> Id| {
            (
                is_free,
                ends()
                    .map(|(field, end)| Assignment { field, when: b.all([is_free, fails(end)]), value })
                    .collect(),
            )
        };
        match verb {
            _ if field == Field::Arch => {
                let when = if verb == Verb::Default { b.not(reading.is_set) } else { Id::TRUE };
                (
                    when,
                    vec![Assignment {
                        field: Field::Features,
                        when,
                        value: self.with_architecture(reading.low, value),
                    }],
                )
            }
            _ if field == Field::GpuType => {
                let is_due = if verb == Verb::Default { b.not(reading.is_set) } else { Id::TRUE };
                let gpu = b.constant("gpu");
                let typed = if value == Id::NONE { gpu } else { b.join([gpu, b.constant(":"), value]) };
                let writes = Field::GPU_LISTS.map(|field| {
                    let gpus = b.unary(Unary::Count("gpu".into()), current(field));
                    let when = b.all([is_due, b.compare(gpus, Comparison::Greater, b.constant(0))]);
                    let value = b.binary(Binary::Edit(Kind::Resources, Edit::Retype), current(field), typed);
                    Assignment { field, when, value }
                });
                (b.any(writes.iter().map(|write| write.when)), writes.into())
            }
            _ if field == Field::ArrayThrottle => {
                let when = match verb {
                    Verb::Default => b.not(reading.is_set),
                    Verb::Cap => b.compare(reading.low, Comparison::Greater, value),
                    Verb::Floor => b.compare(reading.low, Comparison::Less, value),
                    _ => Id::TRUE,
                };
                let value = if value == Id::NONE { b.constant(UNLIMITED) } else { value };
                let is_an_array = b.is_set(reading.low);
                (is_an_array, vec![Assignment { field, when: b.all([is_an_array, when]), value }])
            }
            Verb::Execution if kind == Kind::Resources && value != Id::NONE => edited(Edit::Replace),
            Verb::Execution if field == Field::Exclusive => {
                let (needs_value, mut writes): (_, Vec<_>) = set(Id::TRUE);
                writes.push(Assignment { field: Field::ExclusiveMode, when: Id::TRUE, value: Id::NONE });
                (needs_value, writes)
            }
            Verb::Execution => set(Id::TRUE),
            Verb::Default | Verb::Add if field == Field::Licenses => edited(Edit::Fill),
            Verb::Default if kind == Kind::Resources => edited(Edit::Add),
            Verb::Default => set(b.all([is_free, b.not(reading.is_set)])),
            Verb::Add => edited(Edit::Add),
            Verb::Remove => edited(Edit::Remove),
            Verb::Cap => moved(&|end| b.compare(end, Comparison::Greater, value)),
            Verb::Floor => moved(&|end| b.not(b.compare(end, Comparison::AtLeast, value))),
        }
    }

    /// The job's features with `new` in place of any architecture.
    fn with_architecture(&self, present: Id, new: Id) -> Id {
        let b = self.b;
        let features = b.stored(Source::Current, Field::Features);
        let edit = |edit, list, names| b.binary(Binary::Edit(Kind::Features, edit), list, names);
        let all = b.constant(self.architectures.keys().map(AsRef::as_ref).collect::<Vec<&str>>().join("&"));
        let without = edit(Edit::Remove, features, all);
        if new == Id::NONE {
            return without;
        }
        let others = b.first([edit(Edit::Remove, all, new), b.constant("")]);
        let kept = b.choose(
            b.compare(present, Comparison::Equal, new),
            edit(Edit::Remove, features, others),
            without,
        );
        edit(Edit::Add, kept, new)
    }

    fn unknown_action(&mut self, entry: &Entry) -> Option<Action> {
        if key::public_field(&entry.key).is_some_and(Field::is_writable) {
            let help = format!("did you mean `Execution{0}` or `Default{0}`?", entry.key);
            return self.reader.fail_with(entry.span, format!("unknown key `{}`", entry.key), help);
        }
        let mut names =
            key::VERBS.iter().filter_map(|(verb, _)| entry.key.strip_prefix(verb)).chain([&*entry.key]);
        if names.any(|name| self.points_to_a_field(entry.span, "key", &entry.key, name)) {
            return None;
        }
        let hooks = self.ir.hooks().filter(|hook| hook.role == Role::Apply).map(|hook| hook.name.clone());
        let known = key::actions().map(|(key, ..)| key).chain(OTHER_ACTIONS.map(String::from)).chain(hooks);
        self.reader.unknown(entry.span, "key", &entry.key, known);
        None
    }
}
