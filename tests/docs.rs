//! Runs the examples in the README, the changelog and docs/.
//!
//! Each page has a scratch folder. A block marked `title=NAME` is written there as that file, and checked if it
//! is a policy. In a `console` block, each `$` line is run there and must print the lines after it, where `...`
//! stands for any lines.

use std::fs;
use std::path::{Path, PathBuf};

use crate::product::{Folder, Ran, built, checkout, command};

const LUA_PAGE: &str = "docs/lua.md";

pub struct Block {
    pub line: usize,
    pub info: String,
    pub text: String,
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(checkout("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain(["README.md", "CHANGELOG.md"].map(checkout))
        .collect()
}

pub fn blocks(page: &str) -> Vec<Block> {
    let mut lines = page.lines().enumerate();
    let mut blocks = Vec::new();
    while let Some((index, info)) = lines.find_map(|(index, line)| Some((index, line.strip_prefix("```")?))) {
        let text = lines
            .by_ref()
            .take_while(|(_, line)| *line != "```")
            .map(|(_, line)| format!("{line}\n"))
            .collect();
        blocks.push(Block { line: index + 1, info: info.to_owned(), text });
    }
    blocks
}

fn is_match(expected: &[&str], got: &[&str]) -> bool {
    match (expected, got) {
        (["...", rest @ ..], _) => (0..=got.len()).any(|skipped| is_match(rest, &got[skipped..])),
        ([first, rest @ ..], [line, lines @ ..]) => first == line && is_match(rest, lines),
        _ => expected.is_empty() && got.is_empty(),
    }
}

fn shell(folder: &Folder, line: &str) -> String {
    let path = format!("{}:{}", built("jobweir").parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut bash = command("bash");
    bash.args(["-c", &format!("exec 2>&1; {line}")])
        .current_dir(folder.path())
        .env("PATH", path)
        .env("USER", "alice");
    Ran::of(&mut bash).stdout
}

/// What is wrong with the examples of a page, and how many commands were run.
fn run(page: &Path) -> (Vec<String>, usize) {
    let folder = Folder::with(&[("job.sh", "#!/bin/sh\n")]);
    std::os::unix::fs::symlink(checkout("site-policies"), folder.path().join("site-policies")).unwrap();
    let (mut faults, mut commands) = (Vec::new(), 0);
    for block in blocks(&fs::read_to_string(page).unwrap()) {
        let place = format!("{}:{}", page.display(), block.line);
        if let Some((_, name)) = block.info.split_once("title=") {
            folder.write(name, &block.text);
            if name == "policy.yaml"
                && let ran = folder.jobweir("check")
                && ran.status != 0
            {
                faults.push(format!("{place}: the policy does not load:\n{}", ran.stderr));
            }
        } else if block.info == "console" {
            for example in format!("\n{}", block.text.replace("\\\n", " ")).split("\n$ ").skip(1) {
                let (line, expected) = example.split_once('\n').unwrap_or((example, ""));
                let got = shell(&folder, line);
                commands += 1;
                if !is_match(
                    &Vec::from_iter(expected.trim_end().lines()),
                    &Vec::from_iter(got.trim_end().lines()),
                ) {
                    faults.push(format!("{place}: `{line}` printed:\n{got}"));
                }
            }
        }
    }
    (faults, commands)
}

#[test]
fn every_example_prints_what_its_page_shows() {
    let (faults, commands): (Vec<_>, Vec<_>) =
        pages().iter().filter(|page| !page.ends_with(LUA_PAGE)).map(|page| run(page)).unzip();
    assert!(faults.concat().is_empty(), "{}", faults.concat().join("\n"));
    assert!(commands.iter().sum::<usize>() > 10, "the examples were not found");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn every_example_about_lua_prints_what_its_page_shows() {
    let (faults, commands) = run(&checkout(LUA_PAGE));
    assert!(faults.is_empty() && commands > 0, "{}", faults.join("\n"));
}

#[test]
fn every_link_leads_to_a_file() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains([':', ' ', '%'])) {
            assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
        }
    }
}

/// The pages that tell a contributor where things are.
fn maps() -> String {
    ["docs/architecture.md", "docs/contributing.md"]
        .map(|page| fs::read_to_string(checkout(page)).unwrap())
        .concat()
}

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

#[test]
fn every_path_that_the_maps_name_exists() {
    let maps = maps().replace("```", "");
    let words = quoted(&maps).flat_map(str::split_whitespace);
    let paths = Vec::from_iter(words.filter(|word| word.contains('/')));
    assert!(paths.len() > 50, "the paths were not found");
    assert_eq!(Vec::from_iter(paths.into_iter().filter(|path| !checkout(path).exists())), [""; 0]);
}

#[test]
fn the_architecture_names_each_crate_with_those_that_it_uses() {
    let maps = maps();
    for folder in fs::read_dir(checkout("host")).unwrap().map(Result::unwrap) {
        let manifest = fs::read_to_string(folder.path().join("Cargo.toml")).unwrap();
        let lines = manifest.split_once("[dependencies]").unwrap().1.lines();
        let used = lines.take_while(|line| !line.starts_with('['));
        let used =
            Vec::from_iter(used.filter_map(|line| line.strip_prefix("jobweir-")?.split(['.', ' ']).next()));
        let start = format!("| `host/{}` |", folder.file_name().display());
        let row =
            maps.lines().find(|row| row.starts_with(&start)).unwrap_or_else(|| panic!("no row {start}"));
        assert_eq!(row.split('|').nth(3).unwrap().trim(), used.join(", "), "{start}");
    }
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = fs::read_to_string(checkout("README.md")).unwrap();
    for page in pages().iter().filter(|page| !page.ends_with("README.md")) {
        let link = format!("]({}", page.strip_prefix(checkout("")).unwrap().display());
        assert!(readme.contains(&link), "the README lacks {}", page.display());
    }
}
