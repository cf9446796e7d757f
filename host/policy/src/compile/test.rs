//! Compiles a test of one field.

use sha2::{Digest as _, Sha256};

use super::Compiler;
use super::key::{self, Bound, Suffix, TestKey, View};
use super::reading::{Reading, Target};
use super::rule::Body;
use crate::ir::{Arithmetic, Binary, Check, Claim, Comparison, Expr, Id, Measure, Mention, Subject, Unary};
use crate::syntax::{hosts, units};
use crate::yaml::{Entry, Node, Shape, Span};
use crate::{Field, Kind, Text, Trait, Value, keywords};

/// The most hosts that the tests of a policy may name in all, since each is kept in a table.
const MAX_HOSTS: usize = 1_000_000;

/// A field as one test reads it.
pub(super) struct Tested<'t> {
    pub reading: Reading,
    pub view: View,
    pub entry: &'t Entry,
    /// Whether a list passes only if every member does.
    pub needs_all: bool,
}

/// The key under which a job's note keeps `what` a test found. It is a stored format, pinned in `tests/policy/note.rs`,
/// so it must not depend on how a test is laid out or worded. It is a digest, so as not to reveal the tested value.
fn stored_key(test: &Entry, what: &str) -> String {
    fn scalars<'n>(node: &'n Node, found: &mut Vec<&'n str>) {
        match &node.shape {
            Shape::Scalar { text, .. } => found.push(if node.is_none() { "" } else { text }),
            Shape::List(items) => items.iter().for_each(|item| scalars(item, found)),
            Shape::Map(entries) => entries.iter().for_each(|entry| scalars(&entry.value, found)),
        }
    }
    let mut values = Vec::new();
    if what != " (set)" {
        scalars(&test.value, &mut values);
    }
    values.sort_unstable();
    let name = test.key.strip_prefix("Require").unwrap_or(&test.key).replace([' ', '"', '\''], "");
    let digest =
        Sha256::digest([name.as_str(), what].into_iter().chain(values).collect::<Vec<_>>().join("\0"));
    hex::encode(&digest[..6])
}

impl Compiler<'_> {
    pub(super) fn field_test(
        &mut self,
        key: &TestKey<Target>,
        entry: &Entry,
        is_requirement: bool,
        body: &mut Body,
    ) -> Option<(Id, Claim)> {
        body.measure = match key.bound {
            Bound::Exact => Measure::Exact,
            // The fullest node decides a plain `Max`, but not a ratio.
            Bound::Max if is_requirement && has_template(&entry.value, key.suffix) => Measure::EachNode,
            Bound::Min if is_requirement => Measure::EachNode,
            Bound::Min | Bound::Max => Measure::Bound,
        };
        let mut reading = self.read(key.view, &key.target, body)?;
        let name = self.subject_name(key);
        self.mention_counted(&key.target, entry.span);
        if matches!(key.target, Target::Variable(_) | Target::Spank { is_secret: true, .. })
            && reading.is_passing
            && has_template(&entry.value, key.suffix)
        {
            // An update can change the other side of the comparison, so the value is saved and not the result.
            let value = self.remember(&name, reading.low);
            reading = Reading::new(Kind::Text, value, self.b.is_set(value));
        }
        if entry.value.items().is_empty() {
            self.reader.warn(entry.value.span, "a test of an empty list never holds", "list a value or more");
        }
        if !key::takes_test(reading.kind, key.bound, key.suffix) {
            let plain = key::tests_of(&name, reading.kind).filter(|(_, key)| key.view == View::Plain);
            let help = format!("it takes {}", plain.map(|(key, _)| key).collect::<Vec<_>>().join(", "));
            let message = format!("`{}` makes no sense: `{name}` is {}", entry.key, reading.kind.describe());
            return self.reader.fail_with(entry.span, message, help);
        }
        let needs_all = is_requirement && matches!(reading.field, Some(Field::GpuType | Field::BufferPool));
        let tested = Tested { reading, view: key.view, entry, needs_all };
        let comparison = match key.bound {
            Bound::Exact => Comparison::Equal,
            Bound::Min => Comparison::AtLeast,
            Bound::Max => Comparison::AtMost,
        };
        let (holds, check) = match key.suffix {
            Suffix::Bare if key.bound == Bound::Exact => self.equality(&tested, body)?,
            Suffix::Bare => self.bound(&tested, comparison, body)?,
            Suffix::Specified => self.specified(&tested)?,
            Suffix::RegexMatch | Suffix::Glob => self.patterns(&tested, key.suffix, body)?,
            Suffix::Under => self.under(&tested, body)?,
            Suffix::MultipleOf => self.multiple(&tested, body)?,
            Suffix::Length => self.length(&tested, comparison, body)?,
        };
        let holds = self.or_licenses_per_task(&tested, &check, holds);
        let holds = if is_requirement { self.required(&tested, holds, &check, body) } else { holds };
        let Reading { field, kind, low, high, is_set, share, others, .. } = tested.reading;
        if field == Some(Field::Event) {
            let is_submit = matches!(&check, Check::OneOf(values) if *values == [self.b.constant("submit")]);
            body.is_persistent = if is_submit { Id::TRUE } else { body.is_persistent };
            self.watches_updates |= !is_submit || body.is_negated;
        }
        let value = if key.bound == Bound::Max { high } else { low };
        let name = format!("{}{name}", key::VIEWS[key.view as usize].0).into();
        let set_by = if let Target::Count(list, _) = key.target { Some(list) } else { field };
        let noun = self.noun(&key.target);
        let subject = Subject { name, noun, field, set_by, others, kind, value, is_set, share };
        Some((holds, Claim::About(Box::new(subject), check)))
    }

    fn subject_name(&self, key: &TestKey<Target>) -> String {
        match &key.target {
            Target::Builtin(field) => field.name().to_owned(),
            Target::Guest(extension, hook) => {
                self.ir.extensions[*extension].1.manifest().hooks[*hook].name.clone()
            }
            Target::Count(list, name) => format!("{}[{name}]", list.name()),
            Target::Spank { name, .. } => crate::spank::field(name),
            Target::Jobs(name) => format!("Count[{name}]"),
            Target::Variable(name) => format!("Env[{name}]"),
        }
    }

    /// Saves the result of a test of the script or the environment in the note, for updates. Only the result is saved,
    /// since every user can read AdminComment and a variable may hold a secret.
    pub(super) fn capture_at_submit(&self, tested: &Tested<'_>, what: &str, found: Id) -> Id {
        if !tested.reading.is_passing {
            return found;
        }
        let (key, as_typed) = (stored_key(tested.entry, what), tested.entry.summary());
        let old_key = format!("{}{what}", as_typed.strip_prefix("Require").unwrap_or(&as_typed));
        self.old_keys.borrow_mut().insert(key.as_str().into(), old_key.into());
        self.remember(&key, found)
    }

    fn is_set(&self, tested: &Tested<'_>) -> Id {
        self.capture_at_submit(tested, " (set)", tested.reading.is_set)
    }

    /// A condition on the field, or on the members of a list.
    pub(super) fn holds(&self, tested: &Tested<'_>, condition: impl Fn(Id) -> Id) -> Id {
        let (b, reading) = (self.b, &tested.reading);
        let exists = |condition| b.is_set(b.add(Expr::Find(reading.kind, reading.low, condition)));
        let holds = match reading.kind.is_list() {
            false => condition(reading.low),
            true if tested.needs_all => b.not(exists(b.not(condition(b.add(Expr::Member))))),
            true => exists(condition(b.add(Expr::Member))),
        };
        self.capture_at_submit(tested, "", holds)
    }

    fn specified(&mut self, tested: &Tested<'_>) -> Option<(Id, Check)> {
        let wanted = self.reader.flag(&tested.entry.value)?;
        if tested.reading.field == Some(Field::Arch) && self.architectures.is_empty() {
            self.reader.warn(
                tested.entry.span,
                "no job can name an architecture",
                "list them under `architectures`",
            );
        }
        let is_named = self.capture_at_submit(tested, " (set)", tested.reading.is_named);
        Some((if wanted { is_named } else { self.b.not(is_named) }, Check::Specified(wanted)))
    }

    fn equality(&mut self, tested: &Tested<'_>, body: &Body) -> Option<(Id, Check)> {
        let (b, node) = (self.b, &tested.entry.value);
        if tested.reading.field == Some(Field::Reservation)
            && node.plain().is_some_and(|word| word.len() > 3 && units::flag(word).is_some())
        {
            return self.specified(tested);
        }
        if let Shape::Map(_) = node.shape {
            return self.in_table(tested);
        }
        let values: Vec<_> = node.items().iter().map(|item| self.wanted(tested, item, body)).collect();
        let values = values.into_iter().collect::<Option<Vec<_>>>()?;
        let mut wanted: Vec<Id> = values.iter().copied().filter(|value| *value != Id::NONE).collect();
        let mut tables = Vec::new();
        if tested.reading.kind == Kind::Hosts {
            tables = wanted.iter().filter_map(|list| self.host_table(*list, node.span)).collect();
            wanted.retain(|list| b.literal(*list).is_none());
        }
        // `MailType: all` stands for several members, which must all be there.
        let several = wanted.extract_if(.., |value| {
            let is_a_list = |text: &Text| tested.reading.kind == Kind::Names && text.contains(',');
            b.literal(*value).is_some_and(|value| value.as_text().is_some_and(is_a_list))
        });
        let has_all = b.any(Vec::from_iter(several).into_iter().map(|list| {
            let list = b.literal(list).and_then(|list| list.as_text().cloned()).unwrap_or_default();
            b.all(
                list.split(',')
                    .map(|name| self.holds(tested, |it| b.compare(it, Comparison::Equal, b.constant(name)))),
            )
        }));
        let is_wanted = |value| {
            let listed = tables.iter().map(|table| b.unary(Unary::InTable(*table), value));
            b.any(wanted.iter().map(|wanted| b.compare(value, Comparison::Equal, *wanted)).chain(listed))
        };
        let is_equal =
            if wanted.is_empty() && tables.is_empty() { Id::FALSE } else { self.holds(tested, is_wanted) };
        let is_unset = if values.contains(&Id::NONE) { b.not(self.is_set(tested)) } else { Id::FALSE };
        Some((b.any([is_unset, is_equal, has_all]), Check::OneOf(values)))
    }

    fn host_table(&mut self, list: Id, span: Span) -> Option<usize> {
        if let Some(known) = self.host_tables.get(&list) {
            return Some(*known);
        }
        let literal = self.b.literal(list)?;
        self.hosts_named += hosts::parts(literal.as_text()?);
        if self.hosts_named > MAX_HOSTS {
            return self
                .reader
                .fail(span, format!("the policy's tests name more than {MAX_HOSTS} hosts in all"));
        }
        let hosts = hosts::expand(literal.as_text()?).ok()?;
        self.host_tables.insert(list, self.ir.tables.len());
        self.ir.tables.push(hosts.into_iter().map(|host| (host.into(), None)).collect());
        Some(self.ir.tables.len() - 1)
    }

    /// One of the values that a field is compared with.
    fn wanted(&mut self, tested: &Tested<'_>, item: &Node, body: &Body) -> Option<Id> {
        let (b, reading) = (self.b, &tested.reading);
        if item.is_none() {
            return Some(Id::NONE);
        }
        let value = self.value(item, reading.kind, body)?;
        let value = if reading.is_folded() { b.lower(value) } else { value };
        let Some(literal) = b.literal(value) else { return Some(value) };
        let is_split = reading.kind.is_list() || (reading.kind == Kind::Choice && tested.view == View::Plain);
        match &literal {
            Value::Text(text) if text.is_empty() => Some(Id::NONE),
            Value::Text(text)
                if is_split && reading.kind != Kind::Hosts && text.contains([',', '&', '|']) =>
            {
                let help = "to test for any of several, write a list: `[a, b]`";
                self.reader.fail_with(item.span, format!("`{text}` is not one name"), help)
            }
            _ => {
                self.check_literal(reading.field, &literal, item.span, false)?;
                let respelled =
                    |field: Field| field.normal(Some(&literal)).map_or(Id::NONE, |it| b.constant(it));
                Some(reading.field.filter(|field| field.is(Trait::Keywords)).map_or(value, respelled))
            }
        }
    }

    /// Checks a literal against what its field can be, and notes the names that the cluster should have.
    pub(super) fn check_literal(
        &mut self,
        field: Option<Field>,
        value: &Value,
        span: Span,
        is_written: bool,
    ) -> Option<()> {
        let Some(field) = field else { return Some(()) };
        let zero = "Slurm reads 0 as no limit";
        match (field, value) {
            (_, Value::Number(0)) if field.fits(value) && *field.row().range.start() == 0 => {}
            (_, Value::Number(0)) if field.kind() == Kind::Minutes => {
                self.reader.fail_with(span, zero, "write `unlimited`")?
            }
            (_, Value::Number(0)) if field.kind() == Kind::Megabytes => {
                self.reader.fail_with(span, zero, "write `all`")?
            }
            (Field::ArrayThrottle, Value::Number(0)) => {
                self.reader.fail_with(span, zero, "write `unlimited`")?
            }
            (_, Value::Text(text))
                if field.is(Trait::Keywords) && keywords::respelled(field, text).is_none() =>
            {
                let help = format!("write {}", keywords::expected(field));
                self.reader.fail_with(span, format!("`{text}` is no {}", field.row().noun), help)?;
            }
            (Field::Event, Value::Text(name)) if name != "submit" && name != "update" => {
                self.reader.unknown(span, "event", name, ["submit", "update"]);
                return None;
            }
            (Field::Arch, Value::Text(name)) if self.architectures.is_empty() => {
                self.reader.fail_with(
                    span,
                    format!("unknown architecture `{name}`"),
                    "list it under `architectures`",
                )?;
            }
            (Field::Arch, Value::Text(name)) if !self.architectures.contains_key(name) => {
                self.reader.unknown(span, "architecture", name, self.architectures.keys());
                return None;
            }
            (_, Value::Text(list))
                if field.kind() == Kind::Hosts
                    && let Err(error) = hosts::check(list) =>
            {
                self.reader.fail(span, format!("`{list}` {error}"))?;
            }
            (_, Value::Text(text)) => {
                self.mentions.push(Mention { field, text: text.clone(), span, is_written, is_negated: false })
            }
            _ => {}
        }
        Some(())
    }

    fn in_table(&mut self, tested: &Tested<'_>) -> Option<(Id, Check)> {
        let (b, reading, node) = (self.b, &tested.reading, &tested.entry.value);
        let [name] = self.reader.members(node, "a table's name", ["Table"]);
        let name = name.or_else(|| {
            self.reader.fail_with(node.span, "expected a value or a table", "write `{Table: NAME}`")
        })?;
        let (span, name) = (name.span, self.reader.text(name)?);
        let table = self.tested_table(name, reading, span)?;
        let as_text =
            |value| if reading.kind.is_text() { value } else { b.unary(Unary::Show(reading.kind), value) };
        Some((
            self.holds(tested, |value| b.unary(Unary::InTable(table), as_text(value))),
            Check::InTable(name.clone()),
        ))
    }

    /// A number that a field is measured against.
    pub(super) fn limit(&mut self, reading: &Reading, node: &Node, body: &Body) -> Option<Id> {
        let limit = self.value(node, reading.kind, body)?;
        self.b
            .literal(limit)
            .map_or(Some(()), |literal| self.check_literal(reading.field, &literal, node.span, false))?;
        Some(limit)
    }

    fn bound(&mut self, tested: &Tested<'_>, comparison: Comparison, body: &Body) -> Option<(Id, Check)> {
        let (b, reading) = (self.b, &tested.reading);
        let limit = self.limit(reading, &tested.entry.value, body)?;
        let holds = match comparison {
            Comparison::AtMost => {
                b.all([b.is_set(limit), b.not(b.compare(reading.high, Comparison::Greater, limit))])
            }
            _ => b.compare(reading.low, comparison, limit),
        };
        Some((holds, Check::Bound(comparison, limit)))
    }

    fn length(&mut self, tested: &Tested<'_>, comparison: Comparison, body: &Body) -> Option<(Id, Check)> {
        let (b, reading) = (self.b, &tested.reading);
        let limit = self.value(&tested.entry.value, Kind::Count, body)?;
        let compares = self.holds(tested, |text| b.compare(b.unary(Unary::Length, text), comparison, limit));
        let has_value = if reading.is_passing || reading.kind.is_list() {
            self.is_set(tested)
        } else {
            b.is_set(reading.low)
        };
        let is_excused = if comparison == Comparison::AtMost {
            b.all([b.is_set(limit), b.not(has_value)])
        } else {
            Id::FALSE
        };
        Some((b.any([is_excused, compares]), Check::Length(comparison, limit)))
    }

    fn multiple(&mut self, tested: &Tested<'_>, body: &Body) -> Option<(Id, Check)> {
        let b = self.b;
        let step = self.value(&tested.entry.value, tested.reading.kind, body)?;
        if b.literal(step) == Some(Value::Number(0)) {
            return self.reader.fail(tested.entry.value.span, "nothing is a multiple of 0");
        }
        let remainder = b.arithmetic(tested.reading.low, Arithmetic::Remainder, step);
        Some((b.compare(remainder, Comparison::Equal, b.constant(0)), Check::MultipleOf(step)))
    }

    fn under(&mut self, tested: &Tested<'_>, body: &Body) -> Option<(Id, Check)> {
        let b = self.b;
        let mut directory = |item: &Node| {
            let directory = self.value(item, Kind::Path, body)?;
            match b.literal(directory) {
                Some(Value::Text(path)) if !path.starts_with('/') => self.reader.fail_with(
                    item.span,
                    format!("`{path}` is not an absolute path"),
                    "start it with `/`",
                ),
                _ => Some(directory),
            }
        };
        let directories: Vec<_> = tested.entry.value.items().iter().map(&mut directory).collect();
        let directories = directories.into_iter().collect::<Option<Vec<_>>>()?;
        // sbatch makes these paths absolute, but an update may carry a relative one.
        let is_file = matches!(tested.reading.field, Some(Field::Output | Field::Error));
        let work_dir = self.derived_job(tested.view).reading(Field::WorkDir).low;
        let resolved = |path| {
            if is_file { b.first([b.binary(Binary::FromDirectory, path, work_dir), path]) } else { path }
        };
        let is_under = |path| {
            b.any(directories.iter().map(|directory| b.binary(Binary::Under, resolved(path), *directory)))
        };
        Some((self.holds(tested, is_under), Check::Under(directories)))
    }
}

fn has_template(value: &Node, suffix: Suffix) -> bool {
    !matches!(suffix, Suffix::RegexMatch | Suffix::Glob) && value.summary().contains("${")
}
