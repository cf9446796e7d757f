//! The Python and JavaScript wrappers. All but their bindings runs under plain python3 and node, in no time.

use std::fs;

use jobweir_policy::syntax::units;
use jobweir_policy::{Field, Kind};
use serde_json::{Value, json};

use crate::docs::blocks;
use crate::product::{Folder, Ran, built, checkout, command};

/// Prints the value of each expression that it is given, or the error's message. `given` holds their data.
const PYTHON: &str = "
import json, sys, types, typing
from jobweir import *
from jobweir import _catalogue, _config, _units, _value, _yaml
expressions, given = json.load(open(sys.argv[1]))
def value(expression):
    try:
        return eval(expression, globals())
    except Exception as error:
        return str(error)
def catalogue(source):
    module = types.ModuleType('extension')
    exec('from jobweir import *\\n' + source, vars(module))
    entries = _catalogue.Catalogue(module).entries
    return {name: [it.owner.__name__, it.description] for name, it in entries.items()}
print(json.dumps([value(it) for it in expressions]))
";

/// The same in JavaScript.
const JS: &str = "
import { readFileSync } from 'node:fs';
import * as config from './config.js';
import * as declare from './declare.js';
import * as field from './field.js';
import * as kind from './kind.js';
import * as units from './units.js';
import { lift, lower } from './value.js';
import { Yaml } from './yaml.js';
const [expressions, given] = JSON.parse(readFileSync(process.argv[1]));
const value = (expression) => { try { return eval(expression); } catch (error) { return error.message; } };
const plain = (_, it) => it instanceof Map ? Object.fromEntries(it)
  : typeof it === 'bigint' ? Number(it) : it;
console.log(JSON.stringify(expressions.map(value), plain).replaceAll('\"Infinity\"', '9223372036854775807'));
";

fn evaluate(program: &str, options: &[&str], sdk: &str, expressions: &[&str], given: &Value) -> Vec<Value> {
    let folder = Folder::with(&[("input", &json!([expressions, given]).to_string())]);
    let ran =
        Ran::of(command(program).args(options).arg(folder.path().join("input")).current_dir(checkout(sdk)));
    ran.json().as_array().unwrap().clone()
}

fn python(expressions: &[&str], given: &Value) -> Vec<Value> {
    evaluate("python3", &["-B", "-c", PYTHON], "guest-sdk/python", expressions, given)
}

fn js(expressions: &[&str], given: &Value) -> Vec<Value> {
    evaluate("node", &["--input-type=module", "--eval", JS], "guest-sdk/js", expressions, given)
}

/// The value of one expression in Python, and of its twin in JavaScript.
fn both(in_python: &str, in_js: &str, given: &Value) -> [Value; 2] {
    [python(&[in_python], given).remove(0), js(&[in_js], given).remove(0)]
}

#[test]
#[ignore = "needs python3 and node"]
fn the_constants_are_the_public_rows_of_the_field_table() {
    let row = |field: &Field| {
        let kind = match field.kind() {
            Kind::Count | Kind::Moment | Kind::Clock => "count",
            Kind::Minutes => "minutes",
            Kind::Megabytes => "megabytes",
            Kind::Fraction => "fraction",
            Kind::Flag => "flag",
            Kind::Names => "names",
            _ => "text",
        };
        let words =
            field.name().chars().map(|it| format!("{}{it}", if it.is_uppercase() { "_" } else { "" }));
        let constant = String::from_iter(words)[1..].to_uppercase();
        (constant, json!([field.name(), kind, field.is_stored() && field.is_writable()]))
    };
    let mut table = Value::from_iter(Field::ALL.iter().filter(|field| field.is_public()).map(row));
    table["FACTS"] = json!(["Facts", "text", false]);
    let in_python = "{name: [it.name, _value.KINDS[it._kind], isinstance(it, field.Writable)] \
                     for name, it in vars(field).items() if isinstance(it, field.Field)}";
    let in_js = "new Map(Object.entries(field).filter(([, it]) => it instanceof field.Field)
                 .map(([name, it]) => [name, [it.name, it.kind.name, it instanceof field.Writable]]))";
    for constants in both(in_python, in_js, &Value::Null) {
        assert_eq!(constants, table);
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn every_time_and_size_of_up_to_four_pieces_reads_as_on_the_host() {
    let pieces = ["", "7", "61", ":", ":30", "-", "-2", " ", "m", "min", "H", "d", "K", "G", "t", "B", "iB"];
    let mut texts = vec![String::new()];
    for _ in 0..4 {
        texts = texts.iter().flat_map(|text| pieces.map(|piece| format!("{text}{piece}"))).collect();
    }
    texts.sort();
    texts.dedup();
    texts.extend(["unlimited", "INFINITE", "all", "99999999999999999999", "1.5G", "٣"].map(String::from));
    let in_python = "[[_units.minutes(it), _units.megabytes(it)] for it in given]";
    let in_js =
        "given.map((it) => [units.minutes(it), units.megabytes(it)].map((n) => n === Infinity ? `${n}` : n))";
    for read in both(in_python, in_js, &json!(texts)) {
        for (index, text) in texts.iter().enumerate() {
            assert_eq!(read[index], json!([units::minutes(text), units::megabytes(text)]), "{text:?}");
        }
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn both_languages_read_a_value_alike_and_complain_alike() {
    let (count, list) = (["int", "kind.count"], ["list[int]", "kind.list(kind.count)"]);
    let record = [
        "typing.TypedDict('R', {'For': Minutes, 'Why': typing.NotRequired[str]})",
        "kind.record({For: kind.minutes, Why: kind.optional(kind.text)})",
    ];
    // A leaf is written PATH=TEXT.
    let cases: [([&str; 2], &[&str], Value); 15] = [
        (count, &["= -3 "], json!(-3)),
        (count, &["=0x10"], json!("expected a whole number, not `0x10`")),
        (count, &["="], json!("expected a whole number, not ``")),
        (count, &[], json!("expected a whole number, but there is nothing")),
        (count, &["0=1"], json!("expected a whole number, not a list or a map")),
        (["float", "kind.fraction"], &["=1.5"], json!(1.5)),
        (["bool", "kind.flag"], &["=No"], json!(false)),
        (["int | None", "kind.optional(kind.count)"], &[], json!(null)),
        (list, &["=4"], json!([4])),
        (list, &["0=4", "1=x"], json!("item 2: expected a whole number, not `x`")),
        (list, &["a=4"], json!("expected a list, not a map")),
        (["dict[str, list[str]]", "kind.map(kind.names)"], &["a.0=x", "a.1=y"], json!({"a": ["x", "y"]})),
        (record, &["For=2h"], json!({"For": 120})),
        (record, &["For=2h", "toString=x"], json!("unknown key `toString`")),
        (record, &["Why=x"], json!("`For`: expected a time, but there is nothing")),
    ];
    let leaf = |leaf: &&str| {
        let (path, text) = leaf.split_once('=').unwrap();
        json!({"path": Vec::from_iter(path.split_terminator('.')), "text": text})
    };
    let given =
        cases.iter().map(|(kinds, leaves, _)| json!([kinds, Vec::from_iter(leaves.iter().map(leaf))]));
    let in_python = "[value(f'_yaml.reader({kind})(_yaml.Yaml({[(*it.values(),) for it in leaves]}))') \
                     for (kind, _), leaves in given]";
    let in_js =
        "given.map(([[, kind], leaves]) => value(`${kind}.read(new Yaml(${JSON.stringify(leaves)}))`))";
    for read in both(in_python, in_js, &given.collect()) {
        assert_eq!(read, Value::from_iter(cases.iter().map(|(.., expected)| expected.clone())));
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn a_fraction_crosses_in_millionths_and_a_count_must_be_whole() {
    let in_python = [
        "_value.lower('Share', float, 1)",
        "_value.lift('Share', float, 250000)",
        "_value.lower('Nodes', int, 1.5)",
        "_value.lift('Nodes', int, 'x')",
    ];
    let in_js = [
        "lower(field.CPU_PER_NODE_FRACTION, 1).val",
        "lift(field.CPU_PER_NODE_FRACTION, {tag: 'number', val: 250000n})",
        "lower(field.NODES, 1.5)",
        "lift(field.NODES, {tag: 'text', val: 'x'})",
    ];
    let errors = ["`Nodes`, of the kind `count`, cannot hold 1.5", "`Nodes` is not of the kind `count`"];
    for values in [python(&in_python, &Value::Null), js(&in_js, &Value::Null)] {
        assert_eq!(json!(values), json!([1_000_000, 0.25, errors[0], errors[1]]));
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn text_in_a_generated_policy_stays_text_unless_it_is_a_template() {
    let text = "${Uid} $$ \"}, Hold: true} \\ # é 🙂";
    let in_python = "_config.document({'tables': {'t': {given}}, 'preprocess': [], 'queues': {'q': \
                     {'Apply': {'ExecutionComment': given, 'ExecutionName': Template('${Nodes} nodes')}}}})";
    let in_js = "config.document({tables: {t: new Set([given])}, preprocess: [], queues: {q:
                 {Apply: {ExecutionComment: given, ExecutionName: new config.Template('${Nodes} nodes')}}}})";
    let expected = json!({"Submit": "sbatch -N 3", "Expect": {"Job": {"Comment": text, "Name": "3 nodes"}}});
    let tests = json!({"version": 1, "tests": [expected]}).to_string();
    for policy in both(in_python, in_js, &json!(text)) {
        let folder = Folder::with(&[("policy.yaml", policy.as_str().unwrap()), ("tests.yaml", &tests)]);
        let ran = folder.jobweir("test");
        assert_eq!(ran.status, 0, "{policy}: {ran:?}");
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn generated_queues_keep_their_order_even_if_numbers_name_them() {
    let in_python = "_config.document({'queues': {name: {} for name in given}})";
    let in_js = "config.document({queues: new Map(given.map((name) => [name, {}]))})";
    for policy in both(in_python, in_js, &json!(["staff", "2041", 7])) {
        assert_eq!(policy, "\"queues\":\n  \"staff\": {}\n  \"2041\": {}\n  \"7\": {}");
    }
}

#[test]
#[ignore = "needs python3"]
fn a_mistake_in_a_python_class_is_named() {
    let field = "\n @derived_field('F')\n def f(self, job) -> int: 'First.'";
    let cases = [
        (String::new(), "has no subclass"),
        (format!("class A(LogicalQueue):{field}"), "A must subclass DerivedJob to declare `F`"),
        (format!("class A(DerivedJob):{field}\nclass B(DerivedJob):{field}"), "`F` is declared twice"),
        (format!("class A(DerivedJob):{}", field.replace(" -> int", "")), "A.f must be annotated to return"),
        (
            "class A(LogicalQueue):\n @criterion('K')\n def k(self, job, v): ...".into(),
            "(self, job, value: TYPE)",
        ),
        (
            "class A(LogicalQueue):\n @criterion('K')\n def k(self, job, v: bytes): ...".into(),
            "cannot be read as",
        ),
        ("class A(SiteConfig): ...".into(), "A has no method generate()"),
    ];
    let errors = python(&["[value(f'catalogue({it!r})') for it, _ in given]"], &json!(cases)).remove(0);
    for (index, (_, words)) in cases.iter().enumerate() {
        assert!(errors[index].as_str().unwrap().contains(words), "{words}: {}", errors[index]);
    }

    let subclass = format!("class A(DerivedJob):{field}\nclass B(A):\n def f(self, job) -> int: 'Second.'");
    assert_eq!(python(&["catalogue(given)"], &json!(subclass)), [json!({"F": ["B", "Second."]})]);
}

#[test]
#[ignore = "needs node"]
fn a_mistake_in_a_javascript_declaration_is_named() {
    let cases = [
        ("declare.criterion('K', {})", "`K` needs the kind of its value"),
        (
            "declare.derivedField('F', {kind: kind.list(kind.count)})",
            "`F` needs a kind that a field can have",
        ),
        ("declare.beforeQueues('h', {read: []})", "`h` has the unknown option `read`"),
        ("declare.beforeQueues('h', {reads: [field.NODE]})", "`h` declares undefined"),
        ("config.document({queues: {q: {MatchingCriteria: {Account: undefined}}}})", "cannot hold undefined"),
        ("config.document(Promise.resolve({}))", "cannot hold [object Promise]"),
    ];
    for (error, (_, words)) in js(&cases.map(|(expression, _)| expression), &Value::Null).iter().zip(cases) {
        assert!(error.as_str().unwrap().contains(words), "{words}: {error}");
    }
}

#[test]
fn a_missing_tool_is_named_with_the_way_to_get_it() {
    let cases = [
        (&["extension.py"][..], ["`componentize-py`", "pipx install"]),
        (&["extension.js"], ["`componentize-js`", "npm install"]),
        (&["extension.js", "node_modules/.bin/componentize-js"], ["`node`", "Node.js 20"]),
    ];
    for (files, words) in cases {
        let folder = Folder::with(&Vec::from_iter(files.iter().map(|file| (*file, ""))));
        let mut jobweir = command(built("jobweir"));
        jobweir.args(["extension", "build"]).arg(folder.path()).env_clear().env("PATH", folder.path());
        let ran = Ran::of(&mut jobweir);
        assert!(ran.status == 2 && words.iter().all(|words| ran.stderr.contains(words)), "{ran:?}");
    }
}

#[test]
fn the_manuals_examples_are_parts_of_the_conformance_guests() {
    let unindented = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    for (page, language, file) in [("python", "python", "extension.py"), ("javascript", "js", "extension.js")]
    {
        let guest =
            fs::read_to_string(checkout(&format!("tests/guests/conformance/{language}/{file}"))).unwrap();
        let mut examples = blocks(&fs::read_to_string(checkout(&format!("docs/{page}.md"))).unwrap());
        examples.retain(|block| block.info == language);
        assert!(!examples.is_empty(), "{page} has no example");
        for example in examples {
            assert!(unindented(&guest).contains(&unindented(&example.text)), "{page}:{}", example.line);
        }
    }
}
