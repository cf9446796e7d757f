//! The JSON Schema with which editors complete and check a policy.
//!
//! A section's schemas are paired with its [`keys`] by `keyed`, so a key without a schema does not compile.

mod accounting;

use jobweir_policy::description::Type;
use jobweir_policy::extension::Role;
use jobweir_policy::ir::Ir;
use jobweir_policy::key::{self, Suffix, Verb};
use jobweir_policy::{ERROR_CODES, Field, section_keys as keys};
use serde_json::{Map, Value as Json, json};

use self::accounting::caseless;

/// The schema of policies that have this one's extensions. It checks shapes and keys; an editor reads `4:00:00`
/// or `no` in its own way, so what a value means is left to `jobweir check`.
pub fn schema(ir: &Ir) -> Json {
    let writable = spellings().filter(|(_, field)| field.is_writable());
    let defaults = writable.map(|(name, field)| (name, described("values", field.row().description)));
    let architecture = closed([("CpusPerNode", json!({"type": "integer", "minimum": 1}))]);
    let invariant = closed(keyed(keys::INVARIANT, ["value", "value", "criteria", "requirements"].map(to)));
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "jobweir policy",
        "type": "object",
        "additionalProperties": false,
        "patternProperties": {"^x-": {"description": "Holds anchors; jobweir does not read it."}},
        "properties": {
            "version": {"const": 1, "description": "The version of the format."},
            "include": described("values", "Files whose sections come before this one's, by their paths from this file."),
            "architectures": map_of(&architecture, "Features that name a kind of node."),
            "modes": modes(),
            "extensions": extensions(ir),
            "tables": map_of(&json!({}), "Named sets and maps, inline or as {File: path} with perhaps Key, Column and MaxAge."),
            "counts": counts(),
            "qos": accounting::section("qos", "Each QOS, with sacctmgr's options and its service level."),
            "accounts": accounting::section("account", "Each account, with sacctmgr's options and its users."),
            "spank": spank(),
            "licenses": licenses(),
            "exempt": described("criteria", "A job that matches is accepted untouched."),
            "defaults": with_keys_like(closed(defaults), r"^Env\[.+\]$", to("value")),
            "preprocess": one_or_more(&to("rule"), "Rules that run before the queues. Every one that matches acts."),
            "queues": map_of(&to("queue"), "The first that matches acts, from the highest EvaluationPriority down."),
            "postprocess": one_or_more(&to("rule"), "Rules that run after the queue. Every one that matches acts."),
            "invariants": one_or_more(&invariant, "What `jobweir prove` is to show of every accepted job."),
            "settings": settings(),
            "federation": federation(),
        },
        "definitions": {
            "value": {"type": ["string", "number", "boolean", "null"]},
            "values": {"anyOf": [to("value"), {"type": "array", "items": to("value")}]},
            "wanted": {"anyOf": [to("values"), closed([("Table", to("value"))])]},
            "qos": accounting::qos(),
            "audience": accounting::audience(),
            "account": accounting::account(),
            "association": accounting::association(),
            "tests": tests(ir, Role::Match),
            "required": tests(ir, Role::Validate),
            "applied": actions(ir),
            "criteria": one_or_more(&to("tests"), "Any map may match; all the tests in a map must hold."),
            "requirements": one_or_more(&to("required"), "The job is refused unless all hold."),
            "actions": one_or_more(&to("applied"), "They run in the order written."),
            "rule": body("Label", described("value", "What messages and the log call this rule.")),
            "queue": body("EvaluationPriority", json!({"type": "integer", "description": "Higher is tried first; 0 by default."})),
        },
    })
}

/// The built-in fields, under each of their names.
fn spellings() -> impl Iterator<Item = (&'static str, Field)> {
    let public = Field::ALL.iter().filter(|field| field.is_public());
    public.map(|field| (field.name(), *field)).chain([("AdvancedReservation", Field::Reservation)])
}

fn extensions(ir: &Ir) -> Json {
    let entry = |settings: &Type| {
        let plain = ["Module", "Sha256", "Files", "MaxAge"].map(|key| (key, to("value")));
        closed(
            plain
                .into_iter()
                .chain([("OnFailure", json!({"enum": ["refuse", "skip"]})), ("Settings", of_type(settings))]),
        )
    };
    let mut schema = map_of(&entry(&Type::Any), "WebAssembly components that add keys, fields or queues.");
    let known = ir.extensions.iter().zip(&ir.descriptions);
    schema["properties"] =
        Map::from_iter(known.map(|((name, _), it)| (name.to_string(), entry(&it.settings)))).into();
    schema
}

/// What an extension's description says of a value.
fn of_type(holds: &Type) -> Json {
    match holds {
        Type::Any => json!({}),
        Type::Scalar(kind) => described("value", &format!("It holds {}.", kind.describe())),
        Type::List(item) => json!({"anyOf": [of_type(item), {"type": "array", "items": of_type(item)}]}),
        Type::Map(value) => json!({"type": ["object", "null"], "additionalProperties": of_type(value)}),
        Type::Record(members) => {
            let mut schema =
                closed(members.iter().map(|member| (member.key.as_str(), of_type(&member.holds))));
            schema["required"] =
                members.iter().filter(|it| !it.is_optional).map(|it| it.key.as_str()).collect();
            schema
        }
    }
}

fn licenses() -> Json {
    let down = json!({
        "anyOf": [to("value")],
        "examples": ["warn", "hold", false],
        "description": "The resource is down: its jobs are warned, or held.",
    });
    let license = [
        described("value", "What it is for, in a line for users."),
        described("values", "Other names by which a job may ask for it."),
        described("value", "The file system or server that it stands for."),
        described("values", "A job that works under one of these directories gets it."),
        down,
        described("value", "What users are told while it is down."),
    ];
    let license = caseless(keyed(keys::LICENSE, license));
    map_of(&license, "Every licence that a job may ask for, by its name in Slurm.")
}

fn modes() -> Json {
    let group = [
        described("value", "The mode that nodes are kept in, and that a job gets unless it asks."),
        described("values", "The modes that a node can be rebooted into."),
        described("values", "The modes that are refused."),
    ];
    let group = caseless(keyed(keys::MODE_GROUP, group));
    let architecture = [
        map_of(&group, "Each group of modes. A node is in one mode of each."),
        described("values", "Where jobs in the default modes go."),
        described("values", "Where jobs that may cause a reboot go."),
        described("criteria", "The jobs that may cause a reboot: all if absent, none if []."),
        described("value", "The default for --delay-boot."),
        described("value", "Whether a batch job without a memory binding gets --mem-bind=sort."),
    ];
    let architecture = caseless(keyed(keys::MODES, architecture));
    map_of(&architecture, "For an architecture, the modes that its nodes boot into.")
}

fn spank() -> Json {
    let value = json!({
        "type": ["string", "null"],
        "examples": ["required", "optional", "none"],
        "description": "Whether the option has a value: required (the default), optional or none.",
    });
    let plugin = described("value", "The name in the plugin's SPANK_PLUGIN(name, 1).");
    let record = described("value", "With false, AdminComment does not get the option's value.");
    let [description, criteria, requirements, apply, class] =
        ["value", "criteria", "requirements", "actions", "value"].map(to);
    let enforce = json!({"enum": ["reject", "warn"]});
    let schemas = [plugin, value, record, description, criteria, requirements, apply, enforce, class];
    let mut option = closed(keyed(keys::SPANK_OPTION, schemas));
    option["required"] = json!(["Plugin"]);
    map_of(
        &option,
        "Options of SPANK plugins. Each is the field Spank[NAME], and a rule for jobs that give it.",
    )
}

fn federation() -> Json {
    let keys =
        [("Policy", "The cluster's policy."), ("Cluster", "Its facts, as `jobweir snapshot` writes them.")];
    let mut cluster = closed(keys.map(|(key, description)| (key, described("value", description))));
    cluster["required"] = json!(["Policy"]);
    map_of(&cluster, "The clusters that `jobweir route` and `jobweir diff --federation` compare, by name.")
}

fn settings() -> Json {
    let waivers = closed(keys::PROPERTIES.map(|name| (name, described("value", "Why it need not hold."))));
    let trust = described("value", "Whether proofs of updates and invariants leave administrators out.");
    let kinds = closed(keys::EARLY_REFUSALS.map(|kind| (kind, to("value"))));
    let early = json!({
        "anyOf": [to("value"), kinds],
        "description": "Whether a job that Slurm's accounting would never start is told so at submission.",
    });
    let note = described("value", "Whether jobweir keeps a note in each job's AdminComment.");
    let zone =
        described("value", "The zone of the policy's dates, such as Europe/Oslo; by default the machine's.");
    closed(keyed(keys::SETTINGS, [waivers, trust, note, early, zone]))
}

fn counts() -> Json {
    let count = [
        described("values", "The fields by which jobs are counted apart, such as User or Account."),
        described("criteria", "Which jobs count; all, if it is left out."),
        json!({"type": "string", "examples": ["pending", "running"], "description": "Only jobs in this state count."}),
        described("value", "Count the submissions of this last stretch of time, such as 1m."),
        described("value", "What a refusal calls these jobs."),
    ];
    map_of(&closed(keyed(keys::COUNT, count)), "Sets of jobs, whose number Count[NAME] gives.")
}

fn exceptions() -> Json {
    let exception = [
        described("criteria", "The jobs that it is for."),
        described("value", "When it runs out, such as 2027-01-15."),
        described("value", "Why it was granted."),
    ];
    let listed =
        one_or_more(&closed(keyed(keys::EXCEPTION, exception)), "They lift the requirements for some jobs.");
    json!({"anyOf": [listed, closed([("File", to("value"))])]})
}

/// The same schema, which also takes the keys that match a pattern.
fn with_keys_like(mut schema: Json, pattern: &str, value: Json) -> Json {
    schema["patternProperties"] = json!({pattern: value});
    schema
}

fn body(own_key: &str, own: Json) -> Json {
    let enforce =
        json!({"enum": ["reject", "warn"], "description": "With warn, its refusals are only warnings."});
    closed([
        (own_key, own),
        ("Description", to("value")),
        ("MatchingCriteria", to("criteria")),
        ("MatchingCritera", json!({"allOf": [to("criteria")], "deprecated": true, "doNotSuggest": true})),
        ("Requirements", to("requirements")),
        ("Apply", to("actions")),
        ("Enforce", enforce),
        ("Except", exceptions()),
        ("Class", described("value", "The extension whose keys override the built-in ones here.")),
    ])
}

fn tests(ir: &Ir, role: Role) -> Json {
    let prefix = if role == Role::Validate { "Require" } else { "" };
    let builtin = spellings().map(|(name, field)| (name, field.kind(), field.row().description));
    let added = ir.hooks().filter_map(|hook| match hook.role {
        Role::Derive(kind) => Some((hook.name.as_str(), kind, hook.description.as_str())),
        _ => None,
    });
    let keys = builtin.chain(added).flat_map(|(name, kind, description)| {
        key::tests_of(name, kind).map(move |(key, parts)| {
            let shape = if parts.suffix == Suffix::Bare { "wanted" } else { "values" };
            (key, if parts.view == key::View::Plain { described(shape, description) } else { to(shape) })
        })
    });
    let compound = [
        ("Not", described("criteria", "Holds if these criteria do not match.")),
        ("AnyOf", described("criteria", "Holds if these criteria match.")),
        ("Holds", described("value", "A comparison of two expressions.")),
    ];
    let keys = keys
        .chain(compound.map(|(key, schema)| (key.to_owned(), schema)))
        .map(|(key, schema)| (format!("{prefix}{key}"), schema));
    let message = described("value", "What the user is told if a test in this map fails.");
    let code = json!({"type": "string", "examples": ERROR_CODES, "description": "The Slurm error for that refusal."});
    let retry = described("value", "With true, sbatch waits and tries again.");
    let beside = [("Message".to_owned(), message), ("Code".to_owned(), code), ("Retry".to_owned(), retry)];
    let beside = beside.into_iter().filter(|_| role == Role::Validate);
    let schema = closed(keys.chain(beside).chain(added_keys(ir, role)));
    let indexed =
        format!(r"^{prefix}(Min|Max)?(Asked|Request|Record)?(Env|Count|Spank|Licenses|Gres\w*)\[.+\]\w*$");
    with_keys_like(schema, &indexed, to("wanted"))
}

fn actions(ir: &Ir) -> Json {
    let pairs = spellings().flat_map(|spelling| key::VERBS.map(|verb| (verb, spelling)));
    let pairs = pairs.filter(|((_, verb), (_, field))| key::takes_action(*field, *verb));
    let writes = pairs.map(|((word, verb), (name, field))| {
        let does = match verb {
            Verb::Execution => "Sets it; None unsets it.",
            Verb::Default => "Sets it if it is not set.",
            Verb::Add => "Adds to it.",
            Verb::Remove => "Removes from it.",
            Verb::Cap => "Lowers it to this bound.",
            Verb::Floor => "Raises it to this bound.",
        };
        (format!("{word}{name}"), described("values", &format!("{} {does}", field.row().description)))
    });
    let others = [
        ("Warn", "Tells the user."),
        ("Reject", "Refuses the job with this message."),
        ("Lua", "Runs the submit or modify function of this job_submit.lua."),
        ("ExecutionQosAppendAccount", "Makes this rule's ExecutionQos <qos>_<account>."),
    ];
    let others = others.map(|(key, description)| (key.to_owned(), described("value", description)));
    let variable = described("value", "Sets a variable of a batch job; None unsets it.");
    with_keys_like(
        closed(writes.chain(others).chain(added_keys(ir, Role::Apply))),
        r"^(Execution|Default)Env\[.+\]$",
        variable,
    )
}

fn added_keys(ir: &Ir, role: Role) -> impl Iterator<Item = (String, Json)> {
    ir.hooks().filter(move |hook| hook.role == role).map(|hook| {
        let declared = ir.descriptions.iter().find_map(|it| it.keys.get(hook.name.as_str()));
        let mut schema = declared.map_or_else(|| json!({}), of_type);
        schema["description"] = hook.description.as_str().into();
        (hook.name.clone(), schema)
    })
}

fn to(definition: &str) -> Json {
    json!({"$ref": format!("#/definitions/{definition}")})
}

fn described(definition: &str, description: &str) -> Json {
    json!({"$ref": format!("#/definitions/{definition}"), "description": description})
}

fn keyed<const N: usize>(keys: [&str; N], schemas: [Json; N]) -> Vec<(&str, Json)> {
    keys.into_iter().zip(schemas).collect()
}

/// A map with these keys and no others.
fn closed(keys: impl IntoIterator<Item = (impl Into<String>, Json)>) -> Json {
    let keys = keys.into_iter().map(|(key, schema)| (key.into(), schema));
    json!({"type": ["object", "null"], "additionalProperties": false, "properties": Map::from_iter(keys)})
}

fn map_of(value: &Json, description: &str) -> Json {
    json!({"type": ["object", "null"], "additionalProperties": value, "description": description})
}

/// One map, or a list of them.
fn one_or_more(item: &Json, description: &str) -> Json {
    json!({"anyOf": [item, {"type": "array", "items": item}], "description": description})
}
