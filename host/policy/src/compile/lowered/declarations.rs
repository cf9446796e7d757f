//! The `qos` and `accounts` sections, kept as they were typed for the tools that read the rest of them.

use crate::compile::Compiler;
use crate::ir::{Declarations, entries};
use crate::yaml::{Entry, Node, Shape};

const SECTIONS: [&str; 2] = ["qos", "accounts"];

impl Compiler<'_> {
    pub(in crate::compile) fn declarations(&mut self, sections: &[Entry]) {
        let [qos, accounts] = SECTIONS.map(|name| {
            let section = sections.iter().find(|section| section.key == name)?;
            let value = match file_named_by(section) {
                Some(path) => self.section_file(name, path, sections)?,
                None => section.value.clone(),
            };
            let shape = Shape::Map(self.reader.map(&value, &format!("`{name}`")).into());
            Some(Entry { value: Node { span: value.span, shape }, ..section.clone() })
        });
        self.ir.declarations = Declarations { qos, accounts };
    }

    /// A file holds a section's entries, or the section with its heading and perhaps the other one.
    fn section_file(&mut self, name: &str, path: &Node, sections: &[Entry]) -> Option<Node> {
        let file = &self.path(path)?;
        let text = self.resources.read(file).map_err(|error| self.reader.error(path.span, error)).ok()?;
        let root = self.reader.parse(file, &text)?;
        if root.is_none() {
            return self.reader.fail_with(
                path.span,
                format!("`{file}` is empty"),
                "if that is meant, write `{}` in it",
            );
        }
        if !entries(&root).iter().any(|entry| entry.key == name) {
            return Some(root);
        }
        let [version, qos, accounts] =
            self.reader.sections(&root, "the file", ["version", "qos", "accounts"]);
        self.reader.version(version);
        for heading in entries(&root).iter().filter(|entry| SECTIONS.contains(&entry.key.as_str())) {
            let section = sections.iter().find(|section| section.key == heading.key);
            if section.and_then(file_named_by).is_none_or(|other| !self.is_same_path(other, path)) {
                let help = format!("write `{}: {{File: {file}}}` in the policy, or remove it", heading.key);
                self.reader.error_with(heading.span, "the policy does not read this section", help);
            }
        }
        if name == "qos" { qos.cloned() } else { accounts.cloned() }
    }
}

/// The path in `{File: PATH}`.
fn file_named_by(section: &Entry) -> Option<&Node> {
    match entries(&section.value) {
        [Entry { key, value: path @ Node { shape: Shape::Scalar { .. }, .. }, .. }] if key == "File" => {
            Some(path)
        }
        _ => None,
    }
}
