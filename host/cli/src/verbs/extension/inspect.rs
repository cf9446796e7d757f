//! `jobweir extension inspect`: a module's digest, and its keys, fields and hooks with what they declare.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail};
use jobweir_engine::LoadError;
use jobweir_engine::inspection::{self, Inspection};
use jobweir_explain::BOLD;
use jobweir_policy::Kind;
use jobweir_policy::description::Description;
use jobweir_policy::extension::{ExtensionEntry, Hook, Role};
use jobweir_policy::printable::escaped;
use serde_json::{Value as Json, json};

use crate::site::Format;
use crate::verbs::Exit;

const POLICY: &str = "policy.yaml";

#[derive(clap::Args)]
pub struct Options {
    /// The component [default: each one that the policy names]
    module: Option<PathBuf>,
    /// The policy whose Settings and Files it gets [default: a policy.yaml that names it, here, beside it or one folder up]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

/// A module with what it is granted.
struct Subject {
    /// The policy that has the entry, if any does.
    policy: Option<PathBuf>,
    entry: ExtensionEntry,
}

pub fn run(options: Options) -> Result<Exit> {
    let policy = options.policy.map(|path| if path.is_dir() { path.join(POLICY) } else { path });
    let mut found = Vec::new();
    for subject in subjects(options.module.as_deref(), policy.as_deref())? {
        let inspection = inspection::inspect(subject.folder(), &subject.entry).map_err(Error::msg)?;
        found.push((subject, inspection));
    }
    let mut out = anstream::stdout().lock();
    if options.format == Format::Json {
        let extensions: Vec<_> = found.iter().map(|(subject, found)| as_json(subject, found)).collect();
        writeln!(out, "{:#}", json!({"extensions": extensions}))?;
    } else {
        found.iter().try_for_each(|(subject, found)| write_text(&mut out, subject, found))?;
    }
    let faults: Vec<_> = found.iter().flat_map(|(subject, found)| faults(subject, found)).collect();
    for fault in &faults {
        anstream::eprintln!("error: {}", escaped(fault));
    }
    Ok(Exit::finding_if(!faults.is_empty()))
}

impl Subject {
    fn folder(&self) -> &Path {
        self.policy.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    fn module(&self) -> PathBuf {
        self.folder().join(&self.entry.module)
    }
}

fn subjects(module: Option<&Path>, policy: Option<&Path>) -> Result<Vec<Subject>> {
    match (module, policy) {
        (Some(module), None) => Ok(in_nearest_policy(module)),
        (None, None) if !Path::new(POLICY).exists() => {
            bail!("there is no {POLICY} here; name a component, or a policy with --policy")
        }
        (module, policy) => {
            let policy = policy.unwrap_or(Path::new(POLICY));
            let subjects = in_policy(policy, module).map_err(|error| match error {
                LoadError::Invalid(mistakes) => Error::from(mistakes),
                error => error.into(),
            })?;
            if subjects.is_empty() {
                let wanted =
                    module.map_or("any extension".into(), |module| format!("`{}`", module.display()));
                bail!("`{}` does not name {wanted}", policy.display());
            }
            Ok(subjects)
        }
    }
}

/// A policy's entries, or only those for one module.
fn in_policy(policy: &Path, module: Option<&Path>) -> Result<Vec<Subject>, LoadError> {
    let subjects =
        inspection::entries(policy)?.into_iter().map(|entry| Subject { policy: Some(policy.into()), entry });
    let place = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    Ok(subjects
        .filter(|subject| module.is_none_or(|module| place(module) == place(&subject.module())))
        .collect())
}

/// What a module declares may depend on its settings, so it gets none only if no policy nearby names it.
fn in_nearest_policy(module: &Path) -> Vec<Subject> {
    let beside = module.with_file_name(POLICY);
    let above = match module.parent() {
        Some(folder) if folder.file_name().is_some() => folder.with_file_name(POLICY),
        _ => module.with_file_name("..").join(POLICY),
    };
    let mut named =
        [POLICY.into(), beside, above].into_iter().flat_map(|policy| in_policy(&policy, Some(module)));
    named.find(|subjects| !subjects.is_empty()).unwrap_or_else(|| {
        let entry = ExtensionEntry { module: module.to_string_lossy().into(), ..ExtensionEntry::default() };
        vec![Subject { policy: None, entry }]
    })
}

/// What would keep a policy with this module from loading.
fn faults(subject: &Subject, found: &Inspection) -> Vec<String> {
    let module = subject.module();
    let pin = subject.entry.sha256.iter().filter(|pinned| **pinned != found.sha256).map(|pinned| {
        format!("`{}` does not have the digest that the policy's `Sha256` says, {pinned}", module.display())
    });
    let advice =
        if subject.policy.is_none() { "; if it needs settings, name a policy with --policy" } else { "" };
    // Without the settings that it describes, it cannot be expected to load.
    let failure =
        found.offer.as_ref().err().filter(|_| subject.policy.is_some() || found.description.is_none());
    pin.chain(failure.map(|failure| format!("`{}` failed to load: {failure}{advice}", module.display())))
        .collect()
}

/// Whether it is a key, a field or a hook; and its section, kind or stage.
fn classify(role: Role) -> (&'static str, &'static str) {
    match role {
        Role::Match => ("key", "MatchingCriteria"),
        Role::Validate => ("key", "Requirements"),
        Role::Apply => ("key", "Apply"),
        Role::Derive(kind) => ("field", kind_name(kind)),
        Role::BeforeQueues => ("hook", "before-queues"),
        Role::AfterQueues => ("hook", "after-queues"),
    }
}

/// The WIT's name for a kind.
fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Text | Kind::Choice | Kind::Features | Kind::Resources | Kind::Hosts => "text",
        Kind::Path => "path",
        Kind::Count | Kind::Moment | Kind::Clock => "count",
        Kind::Minutes => "minutes",
        Kind::Megabytes => "megabytes",
        Kind::Fraction => "fraction",
        Kind::Flag => "flag",
        Kind::Names => "names",
    }
}

fn write_text(out: &mut impl Write, subject: &Subject, found: &Inspection) -> io::Result<()> {
    let shown = |path: &Path| escaped(&path.to_string_lossy());
    let entry = subject.policy.as_ref().map_or("without settings or files".into(), |policy| {
        format!("as `{}` in {}", escaped(&subject.entry.name), shown(policy))
    });
    writeln!(out, "{BOLD}{}{BOLD:#}, {entry}", shown(&subject.module()))?;
    writeln!(out, "  Sha256: {}\n  size: {} bytes", found.sha256, found.size)?;
    if let Some(Description { name, version, settings, keys }) = &found.description {
        let named = [("name", name), ("version", version)]
            .into_iter()
            .filter_map(|(what, text)| Some((what.to_owned(), text.as_ref()?.to_string())));
        let keys = keys.iter().map(|(key, holds)| (format!("value of {key}"), holds.to_string()));
        for (what, text) in named.chain([("settings".to_owned(), settings.to_string())]).chain(keys) {
            writeln!(out, "  {}: {}", escaped(&what), escaped(&text))?;
        }
    }
    let Ok(offer) = &found.offer else { return Ok(()) };
    writeln!(out, "  points: {}", offer.points.join(", "))?;
    for hook in &offer.hooks {
        let (class, detail) = classify(hook.role);
        writeln!(out, "  {class} {BOLD}{}{BOLD:#} ({detail})", hook.name)?;
        if !hook.description.is_empty() {
            writeln!(out, "    {}", hook.description)?;
        }
        for (verb, fields) in [("reads", &hook.reads), ("writes", &hook.writes)] {
            if !fields.is_empty() {
                writeln!(out, "    {verb} {}", fields.join(", "))?;
            }
        }
    }
    Ok(())
}

fn as_json(subject: &Subject, found: &Inspection) -> Json {
    let mut json = json!({
        "module": subject.module().to_string_lossy(),
        "name": subject.policy.as_ref().map(|_| &subject.entry.name),
        "sha256": found.sha256,
        "size": found.size,
        "errors": faults(subject, found),
    });
    if let Some(Description { name, version, settings, keys }) = &found.description {
        let keys = serde_json::Map::from_iter(
            keys.iter().map(|(key, holds)| (key.to_string(), holds.to_string().into())),
        );
        json["description"] =
            json!({"name": name, "version": version, "settings": settings.to_string(), "keys": keys});
    }
    if let Ok(offer) = &found.offer {
        json["points"] = json!(offer.points);
        for (class, list, detail) in
            [("key", "keys", "section"), ("field", "fields", "kind"), ("hook", "hooks", "stage")]
        {
            let hooks = offer.hooks.iter().filter(|hook| classify(hook.role).0 == class);
            json[list] = hooks.map(|hook| hook_json(hook, detail)).collect();
        }
    }
    json
}

fn hook_json(hook: &Hook, detail: &str) -> Json {
    json!({
        "name": hook.name,
        detail: classify(hook.role).1,
        "description": hook.description,
        "reads": hook.reads,
        "writes": hook.writes,
    })
}
