//! Puts an extension's description, which is a comment in its source, into the component.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use jobweir_engine::inspection::DESCRIPTION;
use jobweir_policy::description::{Description, HEADING};
use wasm_encoder::{ComponentSection as _, CustomSection};

/// The description in a file, if it has one. It is checked.
pub fn read(path: &Path) -> Result<Option<String>> {
    let source = fs::read_to_string(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    let Some((first, mark)) = source.lines().enumerate().find_map(|(number, line)| {
        let mark = line.trim_end().strip_suffix(':')?.strip_suffix(HEADING)?;
        (!mark.contains(char::is_alphanumeric)).then_some((number, mark))
    }) else {
        return Ok(None);
    };
    let lines = source.lines().skip(first + 1).map_while(|line| {
        line.strip_prefix(mark)
            .filter(|it| it.starts_with(' '))
            .or((line.trim() == mark.trim()).then_some(""))
    });
    let text = format!("{HEADING}:\n{}", Vec::from_iter(lines).join("\n"));
    // Empty lines in front give a mistake the number of its line in the source.
    Description::from_yaml(&path.to_string_lossy(), &("\n".repeat(first) + &text))?;
    Ok(Some(text))
}

pub fn add_to(component: &mut Vec<u8>, text: &str) {
    CustomSection { name: DESCRIPTION.into(), data: text.as_bytes().into() }.append_to_component(component);
}
