//! Reads a policy's `qos` and `accounts` sections, and reports every mistake in them.

mod options;
mod users;

use std::collections::{BTreeMap, HashMap};

use jobweir_policy::ir::SERVICE_LEVEL_KEYS;
use jobweir_policy::yaml::{Entry, Node, Reader, Shape, Span};
use jobweir_policy::{Diagnostics, Policy, Severity, Text};

use crate::fault::{self, Fault};
use crate::model::DEEPEST;
use crate::{Account, Accounting, ROOT, setting};

/// What a policy declares. A section that it lacks is empty.
pub fn declared(policy: &Policy) -> Result<Accounting, Diagnostics> {
    let (sections, reader) = policy.declarations();
    let mut reading = SectionReader { reader, accounting: Accounting::default(), users: HashMap::new() };
    sections.each_qos().iter().for_each(|entry| reading.qos(entry));
    if let Some(section) = &sections.accounts {
        reading.accounts(&section.value);
    }
    reading.reader.finish().map(|_| reading.accounting)
}

struct SectionReader {
    reader: Reader,
    accounting: Accounting,
    /// Each user's name as first spelled, by its lower case. slurmdbd takes them for one user.
    users: HashMap<String, Text>,
}

impl SectionReader {
    fn qos(&mut self, entry: &Entry) {
        let (settings, _) = self.options(&entry.value, "a QOS", setting::of_qos(), SERVICE_LEVEL_KEYS);
        if let Some(name) = self.folded(&entry.key, entry.span)
            && self.accounting.qos.insert(name, settings).is_some()
        {
            self.twice("QOS", &entry.key, entry.span);
        }
    }

    fn accounts(&mut self, section: &Node) {
        let mut places = BTreeMap::new();
        for entry in self.reader.map(section, "`accounts`") {
            let Some(name) = self.folded(&entry.key, entry.span) else { continue };
            let account = self.account(&name, &entry.value);
            places.insert(name.clone(), entry.span);
            if self.accounting.accounts.insert(name, account).is_some() {
                self.twice("account", &entry.key, entry.span);
            }
        }
        if let Some((name, span)) = places.iter().find(|(name, _)| self.accounting.is_rootless(name)) {
            let help = format!("they form a circle, or are more than {DEEPEST} deep");
            self.reader.error_with(*span, format!("the parents of `{name}` do not lead to `{ROOT}`"), help);
        }
    }

    fn account(&mut self, name: &Text, node: &Node) -> Account {
        let (settings, [parent, coordinators, users]) =
            self.options(node, "an account", setting::of_account(), ["Parent", "Coordinators", "Users"]);
        let parent = parent.and_then(|node| match self.reader.text(node) {
            Some(_) if name == ROOT => self.reader.fail(node.span, format!("`{ROOT}` has no parent")),
            parent => self.folded(parent?, node.span),
        });
        let coordinators = coordinators.map(|node| self.names(node)).unwrap_or_default();
        let coordinators = coordinators.iter().filter_map(|(user, span)| self.user(user, *span)).collect();
        let users = users.map(|node| self.members(name, node)).unwrap_or_default();
        Account { parent, settings, coordinators, users }
    }

    /// The items of a list, or of a text with commas as sacctmgr takes it.
    fn names<'n>(&mut self, node: &'n Node) -> Vec<(&'n str, Span)> {
        let texts =
            self.reader.list(node).iter().filter_map(|item| Some((self.reader.text(item)?, item.span)));
        let is_one_text = matches!(node.shape, Shape::Scalar { .. });
        let pieces = if is_one_text { usize::MAX } else { 1 };
        let names =
            texts.flat_map(|(text, span)| text.splitn(pieces, ',').map(move |name| (name.trim(), span)));
        names.filter(|(name, _)| !name.is_empty()).collect()
    }

    /// The name of a QOS, an account or a partition.
    fn folded(&mut self, name: &str, span: Span) -> Option<Text> {
        self.report(span, fault::in_name(name))?;
        Some(name.to_ascii_lowercase().into())
    }

    /// A user's name keeps its case, which slurmdbd may be set to preserve.
    fn user(&mut self, name: &str, span: Span) -> Option<Text> {
        self.report(span, fault::in_name(name))?;
        Some(self.users.entry(name.to_ascii_lowercase()).or_insert_with(|| name.into()).clone())
    }

    fn twice(&mut self, what: &str, name: &str, span: Span) {
        let help = "Slurm takes no notice of letter case; keep one of them";
        self.reader.error_with(span, format!("{what} `{name}` is declared twice"), help);
    }

    /// Returns `None` if there is a fault.
    fn report(&mut self, span: Span, fault: Option<Fault>) -> Option<()> {
        let Some(Fault { message, help }) = fault else { return Some(()) };
        self.reader.report(Severity::Error, span, message, help);
        None
    }
}
