//! Reads the `modes` section: for each architecture, its groups of modes and what follows from them.

use std::collections::HashMap;

use crate::Text;
use crate::compile::Compiler;
use crate::ir::OfferedModes;
use crate::section_keys::{MODE_GROUP, MODES};
use crate::syntax::features;
use crate::yaml::{Entry, Node, Span};

/// The most modes in the whole section. Each is looked for in a job's features.
const MOST_MODES: usize = 128;

/// What the section says of one architecture.
pub(super) struct Architecture<'n> {
    pub name: &'n Text,
    pub span: Span,
    pub groups: Vec<Group<'n>>,
    pub partition: Option<&'n Node>,
    pub reboot_partition: Option<&'n Node>,
    pub may_reboot: Option<&'n Node>,
    pub delay_boot: Option<&'n Node>,
    pub sort_pages: Option<&'n Node>,
}

/// Modes of which a node is in exactly one.
pub(super) struct Group<'n> {
    pub name: &'n Text,
    pub span: Span,
    pub default: Text,
    pub others: Vec<Text>,
    pub unsupported: Vec<Text>,
}

impl Architecture<'_> {
    /// What the users' page says of it.
    pub(super) fn offered(&self) -> OfferedModes {
        let group = |group: &Group<'_>| (group.name.clone(), group.offered().cloned().collect());
        OfferedModes {
            architecture: self.name.clone(),
            groups: self.groups.iter().map(group).collect(),
            may_reboot: self.may_reboot.map(|sets| sets.items().iter().map(Node::summary).collect()),
            delay_boot: self.delay_boot.map(Node::summary),
        }
    }

    pub fn modes(&self) -> impl Iterator<Item = &Text> {
        self.groups.iter().flat_map(Group::modes)
    }
}

impl Group<'_> {
    /// The modes that a job may have, the default first.
    pub fn offered(&self) -> impl Iterator<Item = &Text> {
        [&self.default].into_iter().chain(&self.others)
    }

    pub fn modes(&self) -> impl Iterator<Item = &Text> {
        self.offered().chain(&self.unsupported)
    }
}

impl Compiler<'_> {
    pub(super) fn with_modes<'n>(&mut self, sections: &'n [Entry]) -> Vec<Architecture<'n>> {
        let mut found: Vec<Architecture<'_>> = Vec::new();
        let mut count = 0;
        for section in sections.iter().filter(|section| section.key == "modes") {
            for entry in self.reader.map(&section.value, "`modes`") {
                if let Some(first) = found.iter().find(|first| *first.name == entry.key) {
                    let help = format!("the others are at {}", self.reader.place(first.span));
                    self.reader.error_with(entry.span, format!("`{}` already has modes", entry.key), help);
                } else if let Some(architecture) = self.modes_of(entry) {
                    count += architecture.modes().count();
                    if count > MOST_MODES {
                        self.reader.error(entry.span, format!("there are more than {MOST_MODES} modes"));
                        return Vec::new();
                    }
                    found.push(architecture);
                }
            }
        }
        found
    }

    fn modes_of<'n>(&mut self, entry: &'n Entry) -> Option<Architecture<'n>> {
        if !self.architectures.contains_key(&entry.key) {
            let message = format!("unknown architecture `{}`", entry.key);
            let known = crate::yaml::suggest(&entry.key, self.architectures.keys());
            let help = known.unwrap_or_else(|| "list it under `architectures`".to_owned());
            return self.reader.fail_with(entry.span, message, help);
        }
        let errors = self.reader.errors();
        let [groups, partition, reboot_partition, may_reboot, delay_boot, sort_pages] =
            self.caseless_members(entry, MODES);
        let typed = groups.map_or(&[][..], |node| self.reader.map(node, "`Groups`"));
        if typed.is_empty() && self.reader.errors() == errors {
            let help = "as in `Groups: {MCDRAM: {Default: cache, Others: flat}}`";
            self.reader.error_with(entry.span, format!("`{}` needs `Groups` of modes", entry.key), help);
        }
        let mut places = HashMap::new();
        let groups = typed.iter().filter_map(|group| self.group_of_modes(group, &mut places)).collect();
        let [partition, reboot_partition, delay_boot, sort_pages] =
            [partition, reboot_partition, delay_boot, sort_pages]
                .map(|node| node.filter(|node| !node.is_none()));
        (self.reader.errors() == errors).then_some(Architecture {
            name: &entry.key,
            span: entry.span,
            groups,
            partition,
            reboot_partition,
            may_reboot,
            delay_boot,
            sort_pages,
        })
    }

    /// `places` has the modes that the architecture has listed so far.
    fn group_of_modes<'n>(
        &mut self,
        entry: &'n Entry,
        places: &mut HashMap<Text, Span>,
    ) -> Option<Group<'n>> {
        let (name, span, errors) = (&entry.key, entry.span, self.reader.errors());
        let lists = self.caseless_members(entry, MODE_GROUP);
        let [default, others, unsupported] =
            lists.map(|node| node.map(|node| self.mode_names(node, places)).unwrap_or_default());
        match &default[..] {
            _ if self.reader.errors() > errors => None,
            [default] => Some(Group { name, span, default: default.clone(), others, unsupported }),
            _ => {
                let help = "name the mode that its nodes are kept in";
                self.reader.fail_with(span, format!("`{name}` needs one `Default`"), help)
            }
        }
    }

    /// Takes `a2a,hemi` for two names, as Slurm's knl.conf does.
    fn mode_names(&mut self, node: &Node, places: &mut HashMap<Text, Span>) -> Vec<Text> {
        let mut names = Vec::new();
        for item in self.reader.list(node) {
            let typed = self.reader.text(item).into_iter().flat_map(|text| text.split(','));
            for name in typed.map(str::trim).filter(|name| !name.is_empty()).map(Text::from) {
                if !features::names(&name).eq([name.as_str()]) || name.contains(char::is_whitespace) {
                    let message = format!("`{name}` is not the name of one feature");
                    self.reader.error_with(item.span, message, "put commas between modes");
                } else if self.architectures.contains_key(&name) {
                    self.reader.error(item.span, format!("`{name}` is an architecture, and not a mode"));
                } else if let Some(first) = places.insert(name.clone(), item.span) {
                    let help = format!("the other is at {}", self.reader.place(first));
                    self.reader.error_with(item.span, format!("the mode `{name}` is listed twice"), help);
                } else {
                    names.push(name);
                }
            }
        }
        names
    }
}
