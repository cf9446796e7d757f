//! The `extensions` section, and the calls that their keys and fields compile to.

use std::collections::HashMap;

use super::Compiler;
use super::key::{self, View};
use super::reading::{Reading, Target};
use super::rule::Body;
use crate::description::Description;
use crate::extension::{ExtensionEntry, FACTS, Hook, Leaf, Role};
use crate::ir::{Action, Effect, Expr, GuestCall, Id, Inherited, Measure, OnFailure, Rule, Stage};
use crate::yaml::{Entry, Node, Shape, Span};
use crate::{Field, Kind, Value};

/// How many extensions' fields may stand on each other. It bounds the evaluator's depth.
const MAX_FIELD_DEPTH: usize = 16;

/// A hook, by the indices of its extension and of itself in the manifest.
pub(super) type HookId = (usize, usize);

/// What the extensions add to the language.
#[derive(Default)]
pub(super) struct Guests {
    /// Each extension's entry in the policy.
    spans: Vec<Span>,
    /// Each one's `OnFailure`.
    on_failure: Vec<OnFailure>,
    /// Whether one did not load for a mistake in its settings, so that its keys are not known.
    pub lacks_one: bool,
    /// What is being compiled.
    pub within: Within,
    fields: HashMap<String, HookId>,
    keys: HashMap<String, Vec<(Role, HookId)>>,
    readings: HashMap<(View, Measure, HookId, Within), (Reading, usize)>,
    /// The fields being compiled, each with the depth of those under it so far.
    deriving: Vec<(HookId, usize)>,
}

/// The places that treat an extension's failure differently.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Within {
    #[default]
    Rule,
    /// A rule with `Enforce: warn`.
    Trial,
    /// It is about the extension's own answer, so nothing is skipped.
    Invariant,
}

impl Guests {
    /// Whether an extension's key of this name, without `Require`, overrides a built-in test.
    pub fn overrides_test(&self, key: &str) -> bool {
        is_first_test(key, |name| self.fields.contains_key(name))
    }

    pub fn field(&self, name: &str) -> Option<Target> {
        self.fields.get(name).map(|(extension, hook)| Target::Guest(*extension, *hook))
    }

    /// The hook behind a key: that of the body's class, or else any, unless it overrides a built-in key.
    pub fn key(&self, name: &str, role: Role, overrides: bool, class: Option<usize>) -> Option<HookId> {
        let mut offered =
            self.keys.get(name)?.iter().filter(|(offered, _)| *offered == role).map(|(_, hook)| *hook);
        offered
            .clone()
            .find(|(extension, _)| Some(*extension) == class)
            .or_else(|| offered.next().filter(|_| !overrides))
    }
}

impl Compiler<'_> {
    /// Loads the extensions, and returns the documents that they generate.
    pub(super) fn extensions(&mut self, section: &Node) -> Vec<Node> {
        let entries = self.reader.map(section, "`extensions`");
        let generated = entries.iter().filter_map(|entry| self.extension(entry)).collect();
        for id in self.hook_ids() {
            self.check_hook(id);
        }
        generated
    }

    fn extension(&mut self, entry: &Entry) -> Option<Node> {
        let name = &entry.key;
        let [module, sha256, settings, files, max_age, on_failure] = self.reader.members(
            &entry.value,
            "an extension",
            ["Module", "Sha256", "Settings", "Files", "MaxAge", "OnFailure"],
        );
        let module =
            module.or_else(|| self.reader.fail(entry.span, format!("extension `{name}` has no `Module`")))?;
        let [module_path, files] = [Some(module), files].map(|node| self.path(node?).map(String::from));
        match (max_age, &files) {
            (Some(node), Some(folder)) => self.max_age(folder, node),
            (Some(node), None) => self.reader.error(node.span, "`MaxAge` is for `Files`, and there are none"),
            (None, _) => {}
        }
        let request = ExtensionEntry {
            name: name.clone(),
            module: module_path?,
            sha256: sha256
                .and_then(|node| self.reader.text(node))
                .map(|digest| digest.as_str().to_ascii_lowercase()),
            files,
            settings: settings
                .map(scalars)
                .unwrap_or_default()
                .into_iter()
                .map(|(path, node)| Leaf { path, text: node.summary() })
                .collect(),
        };
        let on_failure = on_failure.and_then(|node| self.on_failure(node)).unwrap_or_default();
        let description = self.resources.description(&request);
        let description = description
            .and_then(|text| Description::read(&mut self.reader, &format!("(description of {name})"), &text));
        let description = description.unwrap_or_default();
        let has_fit_settings = description.settings.check(&mut self.reader, settings, "setting", entry.span);
        let extension = match self.resources.extension(&request) {
            Ok(extension) => extension,
            Err(_) if !has_fit_settings => {
                self.guests.lacks_one = true;
                return None;
            }
            Err(error) => {
                return self.reader.fail(module.span, format!("cannot load extension `{name}`: {error}"));
            }
        };
        let hooks = &extension.manifest().hooks;
        for key in description.keys.keys().filter(|key| hooks.iter().all(|hook| hook.name != key.as_str())) {
            let message = format!("extension `{name}` describes the key `{key}`, which it does not have");
            self.reader.warn(entry.span, message, "correct the description in its source");
        }
        let generated = extension.generate();
        for (index, hook) in extension.manifest().hooks.iter().enumerate() {
            self.register(hook, (self.ir.extensions.len(), index), entry.span);
        }
        self.ir.extensions.push((name.clone(), extension));
        self.ir.descriptions.push(description);
        self.guests.spans.push(entry.span);
        self.guests.on_failure.push(on_failure);
        match generated {
            Ok(yaml) => self.reader.parse(&format!("(generated by {name})"), &yaml?),
            Err(errors) => {
                let errors = if errors.is_empty() { vec!["it gave no reason".to_owned()] } else { errors };
                errors
                    .iter()
                    .for_each(|error| self.reader.error(entry.span, format!("extension `{name}`: {error}")));
                None
            }
        }
    }

    fn on_failure(&mut self, node: &Node) -> Option<OnFailure> {
        match self.reader.text(node)?.to_ascii_lowercase().as_str() {
            "refuse" => Some(OnFailure::Refuse),
            "skip" => Some(OnFailure::Skip),
            _ => self.reader.fail(node.span, "`OnFailure` is `refuse` or `skip`"),
        }
    }

    fn register(&mut self, hook: &Hook, id: HookId, span: Span) {
        let name = &hook.name;
        let is_taken = match hook.role {
            Role::BeforeQueues | Role::AfterQueues => return,
            Role::Derive(_) => self.guests.fields.insert(name.clone(), id).is_some(),
            role => {
                let bare = name.strip_prefix("Require").unwrap_or(name);
                let overrides = is_first_action(name) || is_first_test(bare, |_| false);
                let is_taken = self.guests.key(name, role, overrides, Some(id.0)).is_some();
                self.guests.keys.entry(name.clone()).or_default().push((role, id));
                is_taken
            }
        };
        if is_taken {
            self.reader.error(span, format!("`{name}` is added twice by the extensions"));
        } else if !name.starts_with(|c: char| c.is_ascii_uppercase())
            || !name.chars().all(|c| c.is_ascii_alphanumeric())
        {
            self.reader.error_with(
                span,
                format!("an extension adds `{name}`, which is no fit name"),
                "names are spelled `LikeThis`",
            );
        } else if hook.role == Role::Validate && !name.starts_with("Require") {
            self.reader.error(
                span,
                format!("an extension adds the requirement `{name}`, which does not start with `Require`"),
            );
        }
    }

    fn hook_ids(&self) -> Vec<HookId> {
        let extensions = self.ir.extensions.iter().enumerate();
        extensions
            .flat_map(|(index, (_, extension))| {
                (0..extension.manifest().hooks.len()).map(move |hook| (index, hook))
            })
            .collect()
    }

    fn hook(&self, (extension, hook): HookId) -> Hook {
        self.ir.extensions[extension].1.manifest().hooks[hook].clone()
    }

    /// Checks what a hook declares, even if the policy does not use it yet.
    fn check_hook(&mut self, id: HookId) {
        let (hook, span) = (self.hook(id), self.guests.spans[id.0]);
        for name in hook.reads.iter().filter(|name| *name != FACTS) {
            if let Some((_, target)) = key::viewed(name, |name| self.indexed_target(name)) {
                self.check_spank_target(&target, span);
                if let Target::Jobs(_) = target {
                    self.declared_counts.push((target, span));
                }
            } else {
                self.reader.error(
                    span,
                    format!("`{}` declares that it reads `{name}`, which is no field", hook.name),
                );
            }
        }
        for name in hook.writes.iter().filter(|name| writable(name).is_none()) {
            self.reader.error(
                span,
                format!("`{}` declares that it writes `{name}`, which cannot be written", hook.name),
            );
        }
    }

    pub(super) fn class(&mut self, node: &Node) -> Option<usize> {
        let name = self.reader.text(node)?;
        let class = self.ir.extensions.iter().position(|(known, _)| known == name);
        if class.is_none() {
            self.reader.unknown(
                node.span,
                "extension",
                name,
                self.ir.extensions.iter().map(|(name, _)| name),
            );
        }
        class
    }

    /// Adds the hooks that run before and after the queues, as rules.
    pub(super) fn add_queue_hooks(&mut self) {
        for id in self.hook_ids() {
            let hook = self.hook(id);
            let stage = match hook.role {
                Role::BeforeQueues => Stage::Preprocess,
                Role::AfterQueues => Stage::Postprocess,
                _ => continue,
            };
            let (span, label) =
                (self.guests.spans[id.0], format!("{}.{}", self.ir.extensions[id.0].0, hook.name));
            let body = Body { label: label.into(), measure: Measure::Bound, ..Body::default() };
            if let Some(call) = self.call(id, View::Plain, &body) {
                let action = Action {
                    span,
                    text: hook.name,
                    is_repeated: false,
                    effect: Effect::Guest(self.add_call(call)),
                };
                self.add_rule(Rule { actions: vec![action], ..Rule::new(body.label, span, stage) });
            }
        }
    }

    /// The call for a key of an extension.
    pub(super) fn guest_key(
        &mut self,
        id: HookId,
        entry: &Entry,
        inherited: Option<Inherited>,
        body: &Body,
    ) -> Option<usize> {
        let mut call = self.call(id, View::Plain, &Body { measure: Measure::Bound, ..body.clone() })?;
        if let Some(declared) = self.ir.descriptions[id.0].keys.get(&entry.key) {
            declared.check(&mut self.reader, Some(&entry.value), "key", entry.span).then_some(())?;
        }
        for (path, node) in scalars(&entry.value) {
            let text =
                if node.is_none() { self.b.constant("None") } else { self.value(node, Kind::Text, body)? };
            call.argument.push((path, text));
        }
        let literal = |(path, text): &(Vec<String>, Id)| match self.b.literal(*text)? {
            Value::Text(text) => Some(Leaf { path: path.clone(), text: text.to_string() }),
            _ => None,
        };
        if let Some(argument) = call.argument.iter().map(literal).collect::<Option<Vec<_>>>()
            && let Err(error) = self.ir.extensions[id.0].1.check(&entry.key, &argument)
        {
            return self.reader.fail(entry.value.span, format!("`{}`: {error}", entry.key));
        }
        if let Some(Inherited::Action(effect)) = &inherited {
            call.writes.extend(self.ir.written_by(effect));
        }
        Some(self.add_call(GuestCall { inherited, ..call }))
    }

    pub(super) fn guest_kind(&self, extension: usize, hook: usize) -> Kind {
        if let Role::Derive(kind) = self.hook((extension, hook)).role { kind } else { Kind::Text }
    }

    /// An extension's field. In another view, its plain reads are made in that view.
    pub(super) fn guest_field(&mut self, view: View, measure: Measure, id: HookId) -> Option<Reading> {
        let ((extension, hook), measure) =
            (id, if measure == Measure::Least { measure } else { Measure::Bound });
        let (reading, depth) = match self.guests.readings.get(&(view, measure, id, self.guests.within)) {
            Some(known) => known.clone(),
            None if self.guests.deriving.len() > MAX_FIELD_DEPTH
                || self.guests.deriving.iter().any(|(open, _)| *open == id) =>
            {
                return self.report_field_cycle(id);
            }
            None => {
                self.guests.deriving.push((id, 0));
                let call = self.call(id, view, &Body { measure, ..Body::default() });
                let (_, depth) = self.guests.deriving.pop()?;
                let value = self.b.share(self.b.add(Expr::Guest(self.add_call(call?))));
                let known =
                    (Reading::new(self.guest_kind(extension, hook), value, self.b.is_set(value)), depth + 1);
                self.guests.readings.insert((view, measure, id, self.guests.within), known.clone());
                known
            }
        };
        if let Some((_, above)) = self.guests.deriving.last_mut() {
            *above = depth.max(*above);
        }
        if depth > MAX_FIELD_DEPTH { self.report_field_cycle(id) } else { Some(reading) }
    }

    fn report_field_cycle(&mut self, id: HookId) -> Option<Reading> {
        let message = format!(
            "the field `{}` reads itself, or stands on more than {MAX_FIELD_DEPTH} others",
            self.hook(id).name
        );
        self.reader.fail(self.guests.spans[id.0], message)
    }

    fn call(&mut self, id: HookId, plain: View, body: &Body) -> Option<GuestCall> {
        let hook = self.hook(id);
        let mut reads = Vec::new();
        for name in &hook.reads {
            if name == FACTS && self.guests.field(name).is_none() {
                reads.push((Id::NONE, Id::FALSE));
                self.ir.shows_facts = true;
                continue;
            }
            let (view, target) = key::viewed(name, |name| self.indexed_target(name))?;
            self.watches_updates |= target == Target::Builtin(Field::Event);
            let reading = self.read(if view == View::Plain { plain } else { view }, &target, body)?;
            reads.push((reading.low, reading.is_named));
        }
        let writes = hook.writes.iter().filter_map(|name| writable(name));
        let writes = writes.flat_map(|field| [Some(field), field.row().upper_end]).flatten().collect();
        let label = body.label.clone();
        let on_failure = match (self.guests.within, self.guests.on_failure[id.0]) {
            (Within::Trial, _) => OnFailure::Warn,
            (Within::Invariant, _) => OnFailure::Refuse,
            (_, own) => own,
        };
        Some(GuestCall {
            extension: id.0,
            hook: id.1,
            label,
            reads,
            writes,
            on_failure,
            ..GuestCall::default()
        })
    }

    fn add_call(&mut self, call: GuestCall) -> usize {
        self.ir.calls.push(call);
        self.ir.calls.len() - 1
    }
}

/// An extension can override only the keys of the first release. Any other name is its own everywhere, so a field that
/// jobweir gains cannot change a site's policy.
fn is_first_field(name: &str) -> bool {
    key::public_field(name).is_some_and(|field| field.row().since == 1)
}

/// Whether a key, without `Require`, is a test that the first release had, or tests an extension's field.
fn is_first_test(key: &str, is_guest_field: impl Fn(&str) -> bool) -> bool {
    key::COMPOUND_TESTS.contains(&key)
        || key::test(key, |name| (is_first_field(name) || is_guest_field(name)).then_some(())).is_some()
}

pub(super) fn is_first_action(key: &str) -> bool {
    key::OTHER_ACTIONS.contains(&key) && key != key::LUA
        || key::VERBS.iter().filter_map(|(verb, _)| key.strip_prefix(verb)).any(is_first_field)
}

fn writable(name: &str) -> Option<Field> {
    Field::named(name).filter(|field| field.is_stored() && field.is_writable())
}

/// The scalars of a value, each with the keys that lead to it.
fn scalars(node: &Node) -> Vec<(Vec<String>, &Node)> {
    let children: Vec<_> = match &node.shape {
        Shape::Scalar { .. } => return vec![(Vec::new(), node)],
        Shape::List(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Shape::Map(entries) => entries.iter().map(|entry| (entry.key.to_string(), &entry.value)).collect(),
    };
    let below = children.into_iter().flat_map(|(step, child)| {
        scalars(child).into_iter().map(move |(path, scalar)| ([vec![step.clone()], path].concat(), scalar))
    });
    below.collect()
}
