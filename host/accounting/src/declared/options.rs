//! Reads a map of sacctmgr's options, whose names may be in any letter case.

use std::collections::BTreeMap;

use jobweir_policy::yaml::{Entry, Node, Shape};

use super::SectionReader;
use crate::setting::{DEFAULT_QOS, QOS, SHORTHANDS, Setting};
use crate::{Kind, Settings, Value, access, fault, tres};

impl SectionReader {
    /// The options that are set, and the values of the `others` keys.
    pub(super) fn options<'n, const N: usize>(
        &mut self,
        node: &'n Node,
        what: &str,
        known: impl Iterator<Item = &'static Setting> + Clone,
        others: [&'static str; N],
    ) -> (Settings, [Option<&'n Node>; N]) {
        let (mut settings, mut values) = (Settings::new(), [None; N]);
        let mut given = BTreeMap::new();
        for entry in self.reader.map(node, what) {
            let is_key = |name: &str| name.eq_ignore_ascii_case(&entry.key);
            let name = if let Some(index) = others.into_iter().position(is_key) {
                values[index] = Some(&entry.value);
                others[index]
            } else if let Some(setting) = known.clone().find(|setting| setting.names().any(is_key)) {
                self.option(entry, setting, None, &mut settings);
                setting.name
            } else if let Some((name, setting, resource)) =
                shorthands(known.clone()).find(|row| is_key(row.0))
            {
                self.option(entry, setting, Some(resource), &mut settings);
                name
            } else if entry.key.contains('=') {
                let help = "write `Key: value`; between { and }, a value with a comma needs quotes";
                self.reader.error_with(entry.span, format!("unknown key `{}`", entry.key), help);
                continue;
            } else {
                let names = known.clone().flat_map(Setting::names).chain(others);
                let names = names.chain(shorthands(known.clone()).map(|row| row.0));
                self.reader.unknown(entry.span, "key", &entry.key, names);
                continue;
            };
            if let Some(first) = given.insert(name, entry) {
                let help = format!("`{}` is the same key", first.key);
                self.reader.error_with(entry.span, format!("duplicate key `{}`", entry.key), help);
            }
        }
        if let Some(entry) = given.get(DEFAULT_QOS) {
            self.default_is_allowed(entry, &settings);
        }
        (settings, values)
    }

    /// With `resource`, the entry gives the amount of that one, which joins those given so far.
    fn option(&mut self, entry: &Entry, setting: &Setting, resource: Option<&str>, settings: &mut Settings) {
        let Some(mut value) = self.value(&entry.value, setting, resource) else { return };
        if let Some(Value::Tres(earlier)) = settings.get(setting.name) {
            let mut amounts = earlier.clone();
            for (name, amount) in tres::amounts(Some(&value)) {
                if amounts.insert(name.clone(), *amount).is_some() {
                    self.reader.error(entry.span, format!("`{name}` of `{}` is given twice", setting.name));
                }
            }
            value = Value::Tres(amounts);
        }
        // Slurm makes up a description if it is given none, so an empty one says nothing.
        if setting.kind != Kind::Text || value != Value::Unset {
            settings.insert(setting.name, value);
        }
    }

    pub(super) fn value(&mut self, node: &Node, setting: &Setting, resource: Option<&str>) -> Option<Value> {
        let typed = match setting.kind {
            Kind::Text if node.is_none() => String::new(),
            kind => self.as_text(node, kind)?,
        };
        // An empty value is more likely a mistake, or a truncated file, than a request to lift the limit.
        if typed.split(',').all(|item| item.trim().is_empty()) {
            match (setting.kind, &node.shape) {
                (Kind::Text, _) | (Kind::Flags | Kind::PreemptMode | Kind::QosList, Shape::List(_)) => {}
                (Kind::QosAccess, _) => {
                    let help = "write None to inherit the list, or `-name` for each QOS to take away";
                    return self.reader.fail_with(node.span, "Slurm cannot store an empty list of QOS", help);
                }
                _ => {
                    let help = "give it one, or write None to clear it";
                    return self.reader.fail_with(
                        node.span,
                        format!("`{}` has no value", setting.name),
                        help,
                    );
                }
            }
        }
        let text = resource.map_or_else(|| typed.clone(), |resource| format!("{resource}={typed}"));
        let Some(value) = setting.read(&text) else {
            let (what, help) = expected(if resource.is_some() { Kind::Count } else { setting.kind });
            return self.reader.fail_with(node.span, format!("`{typed}` is not {what}"), help);
        };
        self.report(node.span, fault::in_value(setting, &value)).map(|()| value)
    }

    /// A list or a map, as the text with commas that sacctmgr would take for it.
    fn as_text(&mut self, node: &Node, kind: Kind) -> Option<String> {
        let is_list =
            matches!(kind, Kind::Tres | Kind::Flags | Kind::PreemptMode | Kind::QosList | Kind::QosAccess);
        let items: Vec<_> = match &node.shape {
            _ if node.plain() == Some("") => Vec::new(),
            _ if node.is_none() => vec!["-1".to_owned()],
            Shape::Map(entries) if kind == Kind::Tres => {
                let term = |entry: &Entry| {
                    Some(format!("{}={}", entry.key, self.as_text(&entry.value, Kind::Count)?))
                };
                entries.iter().map(term).collect::<Option<_>>()?
            }
            Shape::List(items) if is_list => {
                items.iter().map(|item| Some(self.reader.text(item)?.to_string())).collect::<Option<_>>()?
            }
            _ => vec![self.reader.text(node)?.to_string()],
        };
        Some(items.join(","))
    }

    /// What an association inherits is known only to slurmdbd, so the plan checks the other cases.
    fn default_is_allowed(&mut self, entry: &Entry, settings: &Settings) {
        let Some(Value::Word(default)) = settings.get(DEFAULT_QOS) else { return };
        if !access::allowed(&[default.clone()].into(), settings.get(QOS)).contains(default) {
            let message = format!("the default QOS `{default}` is not among those allowed");
            self.reader.error_with(entry.value.span, message, "add it to `Qos`");
        }
    }
}

/// The shorthands for some options: each name, its option and its resource.
fn shorthands(
    known: impl Iterator<Item = &'static Setting> + Clone,
) -> impl Iterator<Item = (&'static str, &'static Setting, &'static str)> {
    SHORTHANDS.into_iter().filter_map(move |(name, option, resource)| {
        Some((name, known.clone().find(|setting| setting.name == option)?, resource))
    })
}

fn expected(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Share => ("a share", "write a whole number, or parent"),
        Kind::Minutes | Kind::Time => ("a time", "write 30, 4:00:00, 2-0, 90m, 4h, 2d or unlimited"),
        Kind::Seconds => ("a time", "write a number of seconds, 0:02:00 or 2m"),
        Kind::Factor => ("a factor", "write a decimal such as 0.5, with at most six places"),
        Kind::Tres => {
            ("a list of resources", "name each once, as in cpu=8,mem=4G,gres/gpu=2; only sizes take a unit")
        }
        _ => ("a whole number", "write digits alone, or None for no limit"),
    }
}
