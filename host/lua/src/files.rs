//! The files that a script may open: those in its folder that it names.
//!
//! That folder usually holds Slurm's secrets too, so it is never granted whole. A script spells paths for the
//! controller, as `/etc/slurm/limits.txt`, and must find the same file in a checkout: so an absolute path stands
//! for the longest of its endings that the folder has.

use std::collections::BTreeMap;

/// No path is looked for that is longer, or has more parts.
const LONGEST_PATH: usize = 1024;
const MOST_PARTS: usize = 16;

/// The content of each file, by its path from the script's folder.
pub type Files = BTreeMap<String, Vec<u8>>;

/// A place in the script's folder that a literal may mean.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    /// The path from there, without `.` or `..`.
    pub path: String,
    /// Whether a folder at that path is granted, with all that it holds.
    pub may_be_folder: bool,
}

/// The file that a script means by a path.
pub(super) fn open<'f>(files: &'f Files, path: &[u8]) -> Option<&'f [u8]> {
    endings(str::from_utf8(path).ok()?).iter().find_map(|path| files.get(path)).map(Vec::as_slice)
}

/// What a literal may name: a file, a folder, the end of a path, a template of paths, or a module.
pub(super) fn candidates(literal: &str) -> Vec<Candidate> {
    let mut found = Vec::new();
    if literal.len() > LONGEST_PATH || literal.contains(char::is_control) {
        return found;
    }
    let mut add = |path: &str, may_be_folder| {
        found.extend(endings(path).into_iter().map(|path| Candidate { path, may_be_folder }));
    };
    for path in literal.split(';') {
        match path.split_once(['?', '%']) {
            Some((fixed, _)) => add(fixed.rsplit_once('/').map_or("", |(folder, _)| folder), true),
            None => add(path, path.contains('/')),
        }
    }
    if literal.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-./".contains(letter)) {
        let module = literal.trim_start_matches("./").replace('.', "/");
        if literal.ends_with('.') {
            add(&module, true);
        } else if !module.is_empty() && !module.starts_with('/') {
            add(&format!("{module}.lua"), false);
            add(&format!("{module}/init.lua"), false);
        }
    }
    found
}

/// Whether `require` could find a module of this name, or one whose name starts so if that ends in a dot.
pub(super) fn has_module(files: &Files, name: &str) -> bool {
    let module = name.trim_start_matches("./").replace('.', "/");
    let endings = [format!("/{module}.lua"), format!("/{module}/init.lua")];
    let is_it = |path: String| {
        endings.iter().any(|ending| path.ends_with(ending))
            || name.ends_with(['.', '/']) && path.contains(&module)
    };
    files.keys().map(|path| format!("/{path}")).any(is_it)
}

/// Whether no file lies under a folder that a script names so.
pub(super) fn has_none_in(files: &Files, folder: &str) -> bool {
    // A folder that ends in `slurm` may be the script's own.
    let is_under =
        |path: &String| endings(folder).iter().any(|folder| path.starts_with(&format!("{folder}/")));
    !files.keys().any(is_under) && !folder.ends_with("slurm") && !matches!(folder, "" | ".")
}

/// The paths from the script's folder that a path may stand for, the longest first.
fn endings(path: &str) -> Vec<String> {
    let (mut parts, is_absolute) = (Vec::new(), path.starts_with('/'));
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." {
            parts.push(part);
        } else if parts.pop().is_none() && !is_absolute {
            return Vec::new();
        }
    }
    if path.len() > LONGEST_PATH || parts.len() > MOST_PARTS {
        return Vec::new();
    }
    let starts = (0..parts.len()).take_while(|start| is_absolute || *start == 0);
    starts.map(|start| parts[start..].join("/")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_names_files_and_folders_but_never_the_whole_folder_or_what_is_above() {
        let cases = [
            ("/etc/slurm/a.txt", "etc/slurm/a.txt/ slurm/a.txt/ a.txt/"),
            ("site.rules", "site.rules site/rules.lua site/rules/init.lua"),
            ("rules.", "rules. rules/"),
            ("/etc/lib/?.lua;./?.lua", "etc/lib/ lib/"),
            ("users/%s.txt", "users/"),
            ("/", ""),
            ("./", ""),
            (".", ""),
            ("..", ""),
            ("", ""),
            ("../secret", ""),
        ];
        for (literal, expected) in cases {
            let show = |it: Candidate| it.path + if it.may_be_folder { "/" } else { "" };
            let found: Vec<_> = candidates(literal).into_iter().map(show).collect();
            assert_eq!(found.join(" "), expected, "{literal}");
        }
    }

    #[test]
    fn an_absolute_path_finds_its_longest_ending() {
        let files = Files::from(["a", "lib/a"].map(|path| (path.to_owned(), path.into())));
        let cases = [
            ("/etc/slurm/lib/a", Some("lib/a")),
            ("/etc/slurm//lib/../a", Some("a")),
            ("./a", Some("a")),
            ("other/a", None),
            ("../a", None),
        ];
        for (path, expected) in cases {
            assert_eq!(open(&files, path.as_bytes()), expected.map(str::as_bytes), "{path}");
        }
    }
}
