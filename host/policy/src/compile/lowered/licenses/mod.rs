//! Reads the `licenses` section: each licence, its other names, and the resource that it stands for.

mod rules;

use std::collections::HashMap;

use crate::Text;
use crate::compile::Compiler;
use crate::ir::{License, Outage};
use crate::job::value::clipped;
use crate::yaml::{Entry, Node, Span};

/// The most licences and aliases, counted together.
const MOST_NAMES: usize = 1000;

/// In bytes.
const LONGEST_NAME: usize = 100;

/// The most aliases of one licence.
const MOST_ALIASES: usize = 16;

/// The work counted for an edit grows with the square of the names in it.
pub(in crate::compile) const NAMES_AT_ONCE: usize = 64;

impl Compiler<'_> {
    pub(super) fn read_licenses(&mut self, sections: &[Entry]) {
        let mut names = HashMap::new();
        for section in sections.iter().filter(|section| section.key == "licenses") {
            for entry in self.reader.map(&section.value, "`licenses`") {
                let license = self.license(entry, &mut names);
                self.ir.licenses.push(license);
                if names.len() > MOST_NAMES {
                    let message = format!("there are more than {MOST_NAMES} licences and aliases");
                    return self.reader.error(entry.span, message);
                }
            }
        }
    }

    fn license(&mut self, entry: &Entry, names: &mut HashMap<Text, Span>) -> License {
        self.claim_license_name(&entry.key, entry.span, names);
        let [description, aliases, resource, paths, down, notice] = self
            .caseless_members(entry, crate::section_keys::LICENSE)
            .map(|node| node.filter(|node| !node.is_none()));
        let [description, resource, notice] = [description, resource, notice].map(|node| {
            let words = Vec::from_iter(self.reader.text(node?)?.split_whitespace());
            (!words.is_empty()).then(|| words.join(" ").into())
        });
        License {
            name: entry.key.clone(),
            span: entry.span,
            description,
            aliases: aliases.map(|node| self.license_aliases(node, names)).unwrap_or_default(),
            resource,
            paths: paths.map(|node| self.license_paths(node)).unwrap_or_default(),
            down: down.and_then(|node| self.outage(node)),
            notice,
        }
    }

    /// No name or alias may be used twice. Letter case counts, as it does to Slurm.
    fn claim_license_name(&mut self, name: &str, span: Span, names: &mut HashMap<Text, Span>) {
        let is_separator =
            |letter: char| letter.is_whitespace() || letter.is_control() || ",;:=|".contains(letter);
        let shown = clipped(name, 200);
        if name.is_empty() || name.contains(is_separator) || name.starts_with("gres/") {
            let help = "give the name alone, as slurm.conf or sacctmgr has it, without a count";
            self.reader.error_with(span, format!("`{shown}` is not the name of one licence"), help);
        } else if name.len() > LONGEST_NAME {
            self.reader.error(span, format!("a licence's name has at most {LONGEST_NAME} bytes"));
        } else if let Some(first) = names.insert(name.into(), span) {
            let help = format!("the other is at {}", self.reader.place(first));
            self.reader.error_with(span, format!("`{shown}` already names a licence"), help);
        }
    }

    fn license_aliases(&mut self, node: &Node, names: &mut HashMap<Text, Span>) -> Vec<Text> {
        let mut aliases = Vec::new();
        for item in node.items().iter().filter(|item| !item.is_none()) {
            let typed = self.reader.text(item).into_iter().flat_map(|text| text.split(','));
            for alias in typed.map(str::trim).filter(|alias| !alias.is_empty()) {
                if aliases.len() == MOST_ALIASES {
                    self.reader.error(item.span, format!("a licence has at most {MOST_ALIASES} aliases"));
                    return aliases;
                }
                self.claim_license_name(alias, item.span, names);
                aliases.push(alias.into());
            }
        }
        aliases
    }

    /// A path that no job could be under would leave the file system's jobs without their licence, and unnoticed.
    fn license_paths(&mut self, node: &Node) -> Vec<Text> {
        let path = |item: &Node| {
            let path = Some(self.reader.text(item)?.trim()).filter(|path| !path.is_empty())?;
            let (fault, help) = if !path.starts_with('/') {
                ("is not an absolute path", "start it with `/`")
            } else if [",/", " /", ":/", ";/"].iter().any(|joint| path.contains(joint)) {
                ("is not one path", "for several, write a list: `[/a, /b]`")
            } else if path.contains(['*', '?', '$']) {
                ("is a pattern, and not a path", "name the directory; all that is below it counts")
            } else {
                return Some(path.into());
            };
            self.reader.fail_with(item.span, format!("`{}` {fault}", clipped(path, 200)), help)
        };
        node.items().iter().filter(|item| !item.is_none()).filter_map(path).collect()
    }

    fn outage(&mut self, node: &Node) -> Option<Outage> {
        match self.reader.text(node)?.trim().to_ascii_lowercase().as_str() {
            "warn" => Some(Outage::Warn),
            "hold" => Some(Outage::Hold),
            "false" | "no" | "none" => None,
            _ => self.reader.fail_with(
                node.span,
                "`Down` says what becomes of the resource's jobs",
                "write `warn` or `hold`, or `false` if it is up",
            ),
        }
    }
}
