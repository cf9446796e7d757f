//! The files that follow from the field table are fresh. With `JOBWEIR_GENERATE` set, this writes them.

use std::path::Path;
use std::{env, fs};

use jobweir_policy::extension::FACTS;
use jobweir_policy::{Field, Kind, Release, Trait};

/// Holds the lines of a file, from the first that has `first` to the end of its paragraph, equal to these.
fn check(path: &str, first: &str, lines: impl Iterator<Item = String>) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    let old = fs::read_to_string(&file).unwrap();
    let before = old.lines().take_while(|line| !line.starts_with(first));
    let after = old.lines().skip(before.clone().count()).skip_while(|line| !matches!(*line, "" | "}"));
    let all = before.map(String::from).chain(lines).chain(after.map(String::from));
    let new = String::from_iter(all.map(|line| line + "\n"));
    if new != old {
        assert!(env::var_os("JOBWEIR_GENERATE").is_some(), "{path} is stale; run `make generate`");
        fs::write(file, new).unwrap();
    }
}

#[test]
fn the_adapter_has_each_fields_member() {
    let row = |field: Field| {
        let (c, name, while_running) = (field.row().c.as_ref()?, field.name(), field.is(Trait::WhileRunning));
        let in_updates = !field.is(Trait::NoUpdate);
        let row = format!(
            "FIELD({name}, {}, {}, {}, {}, {while_running}, {in_updates})",
            c.encoding, c.name, c.recorded, c.step
        );
        let since = Release::first_that(field.row().exists_in);
        let numbers = since.to_string().replace(".0", ".").replace('.', ", ");
        Some(if since == Release::KNOWN[0] { row } else { format!("#if SINCE({numbers})\n{row}\n#endif") })
    };
    check("host/plugin/adapter/fields.def", "FIELD(", Field::stored().filter_map(row));
}

#[test]
fn each_sdk_has_a_constant_for_each_field() {
    let fields = Field::ALL.iter().filter(|field| field.is_public());
    let fields = fields.map(|field| (field.name(), field.kind(), field.is_stored() && field.is_writable()));
    let lines = fields.chain([(FACTS, Kind::Text, false)]).map(|(name, kind, is_writable)| {
        let [rust, python, js] = match kind {
            Kind::Count | Kind::Moment | Kind::Clock => ["i64", "int", "count"],
            Kind::Minutes => ["Minutes", "Minutes", "minutes"],
            Kind::Megabytes => ["Megabytes", "Megabytes", "megabytes"],
            Kind::Fraction => ["Millionths", "float", "fraction"],
            Kind::Flag => ["bool", "bool", "flag"],
            Kind::Names => ["Names", "list[str]", "names"],
            _ => ["String", "str", "text"],
        };
        let words = name.chars().map(|it| format!("{}{it}", if it.is_uppercase() { "_" } else { "" }));
        let constant = String::from_iter(words)[1..].to_uppercase();
        let (access, class) = if is_writable { ("Writable", "Writable") } else { ("ReadOnly", "Field") };
        [
            format!("    {constant}: {access} {rust} = \"{name}\";"),
            format!("{constant} = {class}(\"{name}\", {python})"),
            format!("export const {constant} = new {class}(\"{name}\", kind.{js});"),
        ]
    });
    let files = [
        ("guest-sdk/src/field.rs", "    ACCOUNT:"),
        ("guest-sdk/python/jobweir/field.py", "ACCOUNT ="),
        ("guest-sdk/js/field.js", "export const ACCOUNT "),
    ];
    for (language, (path, first)) in files.into_iter().enumerate() {
        check(path, first, lines.clone().map(|lines| lines[language].clone()));
    }
}
