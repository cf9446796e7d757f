//! The crate's modules depend one way.

use std::fs;
use std::path::Path;

/// Each module may use only those before it.
const ORDER: &str = "release codes section_keys syntax job printable yaml buffers spank cluster allocation members input \
                     script description extension decision ir judge compile";

/// The code of a file or a folder, without its comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The name after each `crate::`, and each name in a `crate::{…}`.
fn used(code: &str) -> impl Iterator<Item = &str> {
    code.split("crate::").skip(1).flat_map(|rest| {
        let paths = rest
            .strip_prefix('{')
            .map_or(vec![rest], |list| list.split(';').next().unwrap().split(',').collect());
        paths.into_iter().filter_map(|path| words(path).next())
    })
}

#[test]
fn a_module_uses_only_those_before_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (order, lib) = (Vec::from_iter(words(ORDER)), code(&src.join("lib.rs")));
    let exports = Vec::from_iter(lib.split(';').filter_map(|item| Some(item.split_once("pub use ")?.1)));
    let rank = |name: &str| order.iter().position(|module| *module == name);
    let rank_of_export =
        |name: &str| rank(words(exports.iter().find(|path| words(path).any(|word| word == name))?).next()?);

    for entry in fs::read_dir(&src).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let own = rank(module).unwrap_or_else(|| panic!("add `{module}` to `ORDER`"));
        for name in used(&code(&path)) {
            let other = rank(name).or_else(|| rank_of_export(name));
            assert!(other.is_some_and(|other| other <= own), "`{module}` must not use `crate::{name}`");
        }
    }
}
