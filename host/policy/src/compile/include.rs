//! The `include` section: gathers the sections of a policy's files, and joins those of one name.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::{Compiler, SECTIONS};
use crate::Text;
use crate::yaml::{Entry, Node, Shape, Span};

const DEEPEST: usize = 8;
const MOST_FILES: usize = 64;

/// Sections whose items are joined, though one item may stand without its list.
const LISTS: [&str; 4] = ["exempt", "preprocess", "postprocess", "invariants"];
/// Sections in which a later file's key replaces an earlier one's.
const OVERRIDDEN: [&str; 2] = ["defaults", "settings"];
/// Sections that may be `{File: PATH}`.
const FROM_A_FILE: [&str; 2] = ["qos", "accounts"];

/// The folder of each included file, by its source, as a prefix for the paths in it.
pub(super) type Folders = HashMap<usize, String>;

/// The state of a walk through the files.
struct Walk<'w> {
    /// The policy's folder, for messages.
    home: &'w str,
    /// The files being read, outermost first.
    open: Vec<String>,
    seen: HashSet<String>,
    sections: IndexMap<Text, Vec<Entry>>,
}

impl Compiler<'_> {
    /// The sections of the policy called `name` and of all that it includes, each once.
    pub(super) fn gather(&mut self, name: &str, root: &Node) -> Vec<Entry> {
        let (home, open) = (folder_of(name), vec![normalized(name)]);
        let mut walk = Walk { home, open, seen: HashSet::new(), sections: IndexMap::new() };
        self.gather_from(root, &mut walk);
        walk.sections.values().filter_map(|parts| self.join(parts)).collect()
    }

    /// A path as seen from the policy's folder. It was typed as seen from the file that holds it.
    pub(super) fn path(&mut self, node: &Node) -> Option<Text> {
        let path = self.reader.text(node)?;
        if path.trim().is_empty() {
            return self.reader.fail(node.span, "a path is needed here");
        }
        Some(self.placed(node, path).into())
    }

    /// Whether two paths, perhaps typed in different files, spell the same one.
    pub(super) fn is_same_path(&self, one: &Node, other: &Node) -> bool {
        let [one, other] = [one, other].map(|node| normalized(&self.placed(node, &node.summary())));
        one == other
    }

    fn placed(&self, node: &Node, path: &str) -> String {
        within(self.folders.get(&node.span.source).map_or("", String::as_str), path)
    }

    fn gather_from(&mut self, root: &Node, walk: &mut Walk<'_>) {
        let (includes, own): (Vec<_>, Vec<_>) =
            self.sections(root, &SECTIONS).into_iter().partition(|section| section.key == "include");
        for node in includes.iter().flat_map(|section| section.value.items()).filter(|node| !node.is_none()) {
            self.include(node, walk);
        }
        for section in own {
            if section.key == "version" {
                self.reader.version(Some(&section.value));
            } else {
                walk.sections.entry(section.key.clone()).or_default().push(section);
            }
        }
    }

    fn include(&mut self, node: &Node, walk: &mut Walk<'_>) -> Option<()> {
        let path = self.path(node)?;
        let name = normalized(&within(walk.home, &path));
        let whole = absolute(&name);
        if let Some(start) = walk.open.iter().position(|open| absolute(open) == whole) {
            let help = format!("{} includes {name}", walk.open[start..].join(" includes "));
            return self.reader.fail_with(node.span, format!("`{name}` includes itself"), help);
        }
        if !walk.seen.insert(whole) {
            return None;
        }
        if walk.open.len() > DEEPEST {
            return self.reader.fail(node.span, format!("includes are nested more than {DEEPEST} deep"));
        }
        if walk.seen.len() > MOST_FILES {
            return self.reader.fail(node.span, format!("a policy includes at most {MOST_FILES} files"));
        }
        let text = self.resources.include(&path).map_err(|error| self.reader.error(node.span, error)).ok()?;
        let root = self.reader.parse(&name, &text)?;
        if root.is_none() {
            // A file that is still being copied would otherwise drop the file's rules without a word.
            let help = "if that is meant, write `{}` in it";
            return self.reader.fail_with(node.span, format!("`{name}` is empty"), help);
        }
        self.folders.insert(root.span.source, folder_of(&path).to_owned());
        walk.open.push(name);
        self.gather_from(&root, walk);
        walk.open.pop().map(drop)
    }

    /// One section from the parts that the files give of it.
    fn join(&mut self, parts: &[Entry]) -> Option<Entry> {
        let given: Vec<_> = parts.iter().filter(|part| !part.value.is_none()).collect();
        let [_, .., last] = given[..] else { return given.first().copied().or(parts.last()).cloned() };
        let is_list = |part: &&Entry| matches!(part.value.shape, Shape::List(_));
        let shape = if LISTS.contains(&last.key.as_str()) || given.iter().all(is_list) {
            Shape::List(given.iter().flat_map(|part| part.value.items()).cloned().collect())
        } else {
            Shape::Map(self.join_maps(&last.key, &given).into())
        };
        Some(Entry { value: Node { span: last.value.span, shape }, ..last.clone() })
    }

    fn join_maps(&mut self, section: &str, parts: &[&Entry]) -> Vec<Entry> {
        let mut joined = IndexMap::<&Text, &Entry>::new();
        for part in parts {
            let entries = self.reader.map(&part.value, &format!("`{section}`"));
            if FROM_A_FILE.contains(&section) && matches!(entries, [only] if only.key == "File") {
                let message = format!("`{section}` is given in several files, so none may be `{{File: …}}`");
                self.reader.error_with(part.span, message, "include that file, with the heading in it");
                continue;
            }
            for entry in entries {
                if let Some(first) = joined.insert(&entry.key, entry)
                    && !OVERRIDDEN.contains(&section)
                {
                    self.given_twice(section, entry, first.span);
                }
            }
        }
        joined.into_values().cloned().collect()
    }

    pub(super) fn given_twice(&mut self, section: &str, entry: &Entry, first: Span) {
        let help = format!("the other is at {}", self.reader.place(first));
        self.reader.error_with(entry.span, format!("`{section}` already has `{}`", entry.key), help);
    }
}

/// The folder part of a path, which is empty or ends in `/`.
fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

fn within(folder: &str, path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("{folder}{path}") }
}

/// The controller names a policy by its absolute path, and a person may not. Both must agree on which files are the same.
fn absolute(name: &str) -> String {
    std::path::absolute(name).map_or_else(|_| name.to_owned(), |path| normalized(&path.to_string_lossy()))
}

/// A path without `.`, `..` and repeated slashes, for comparing. Files are still opened as typed, since a folder may be a link.
fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(last) if part == ".." && *last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}
