//! Reads an account's `Users`: a list of names, or a map of each name to a share or to options.

use std::collections::BTreeMap;

use jobweir_policy::Text;
use jobweir_policy::yaml::{Node, Shape, Span};

use super::SectionReader;
use crate::{Member, Settings, setting};

type Members = BTreeMap<Member, Settings>;

impl SectionReader {
    pub(super) fn members(&mut self, account: &Text, node: &Node) -> Members {
        let mut members = Members::new();
        for item in
            if matches!(node.shape, Shape::List(_)) { node.items() } else { std::slice::from_ref(node) }
        {
            if let Shape::Map(entries) = &item.shape {
                for entry in entries.iter() {
                    let Some(user) = self.user(&entry.key, entry.span) else { continue };
                    if entry.value.items().is_empty() {
                        self.reader.error_with(
                            entry.value.span,
                            "the list is empty",
                            "write {} for no options",
                        );
                    }
                    for options in entry.value.items() {
                        self.association(account, &user, options, &mut members);
                    }
                }
                continue;
            }
            for (name, span) in self.names(item) {
                if let Some(user) = self.user(name, span) {
                    self.add(Member { user, partition: None }, Settings::new(), span, &mut members);
                }
            }
        }
        members
    }

    fn association(&mut self, account: &Text, user: &Text, node: &Node, members: &mut Members) {
        let (settings, [partitions, default]) = match &node.shape {
            Shape::Scalar { .. } if !node.is_none() => (self.share(node), [None; 2]),
            _ => self.options(node, "a user", setting::of_user(), ["Partition", "Default"]),
        };
        if let Some(node) = default
            && self.reader.flag(node) == Some(true)
            && let Some(other) = self.accounting.default_accounts.insert(user.clone(), account.clone())
            && other != *account
        {
            let help = format!("it is already `{other}`");
            self.reader.error_with(node.span, format!("`{user}` can have only one default account"), help);
        }
        let partitions = partitions.map(|node| self.names(node)).unwrap_or_default();
        if partitions.is_empty() {
            self.add(Member { user: user.clone(), partition: None }, settings.clone(), node.span, members);
        }
        for (name, span) in partitions {
            if let partition @ Some(_) = self.folded(name, span) {
                self.add(Member { user: user.clone(), partition }, settings.clone(), span, members);
            }
        }
    }

    fn share(&mut self, node: &Node) -> Settings {
        let share = setting::of_user().filter(|setting| setting.name == "Fairshare");
        share.filter_map(|setting| Some((setting.name, self.value(node, setting, None)?))).collect()
    }

    fn add(&mut self, member: Member, settings: Settings, span: Span, members: &mut Members) {
        if members.contains_key(&member) {
            let place =
                member.partition.as_ref().map_or("account".to_owned(), |name| format!("partition `{name}`"));
            self.reader.error(span, format!("user `{}` is given twice for the {place}", member.user));
        }
        members.insert(member, settings);
    }
}
