//! Asks a guest for its keys, fields and hooks.

use std::collections::BTreeSet;

use jobweir_policy::Kind;
use jobweir_policy::extension::{Hook, Manifest, Role};
use wasmtime::Result;

use crate::bindings::logical_queue::Section;
use crate::bindings::wit::Declaration;
use crate::failure::Failure;
use crate::instance::Guest;
use crate::limits::{DECLARED_FIELDS, HOOKS};
use crate::program::Program;
use crate::text;

pub(crate) fn read(program: &Program, guest: &mut Guest) -> Result<Manifest> {
    let mut hooks = Vec::new();
    if program.logical_queue.is_some() {
        let (exports, store) = guest.logical_queue()?;
        for key in exports.call_keys(store)?.map_err(Failure)? {
            hooks.push(hook(&key.declaration, section(key.section)));
        }
    }
    if program.derived_job.is_some() {
        let (exports, store) = guest.derived_job()?;
        for field in exports.call_fields(&mut *store)?.map_err(Failure)? {
            hooks.push(hook(&field.declaration, Role::Derive(kind(&field.kind)?)));
        }
        for declared in exports.call_hooks(store)?.map_err(Failure)? {
            hooks.push(hook(&declared.declaration, stage(&declared.stage)?));
        }
    }
    check(&hooks)?;
    Ok(Manifest { hooks })
}

fn check(hooks: &[Hook]) -> Result<(), Failure> {
    if hooks.len() > HOOKS {
        return Err(Failure(format!("declares more than {HOOKS} keys, fields and hooks")));
    }
    if let Some(Hook { name, .. }) =
        hooks.iter().find(|hook| hook.reads.len() + hook.writes.len() > DECLARED_FIELDS)
    {
        return Err(Failure(format!("declares more than {DECLARED_FIELDS} reads and writes for `{name}`")));
    }
    let mut names = BTreeSet::new();
    if let Some(twice) = hooks.iter().find(|hook| !names.insert(&hook.name)) {
        return Err(Failure(format!("declares `{}` twice", twice.name)));
    }
    Ok(())
}

fn hook(declaration: &Declaration, role: Role) -> Hook {
    let clean = |names: &[String]| names.iter().map(|name| text::line(name)).collect();
    Hook {
        name: text::line(&declaration.name),
        role,
        description: text::line(&declaration.description),
        reads: clean(&declaration.reads),
        writes: clean(&declaration.writes),
    }
}

fn section(section: Section) -> Role {
    match section {
        Section::MatchingCriteria => Role::Match,
        Section::Requirements => Role::Validate,
        Section::Apply => Role::Apply,
    }
}

fn kind(name: &str) -> Result<Kind, Failure> {
    match name {
        "text" => Ok(Kind::Text),
        "path" => Ok(Kind::Path),
        "count" => Ok(Kind::Count),
        "minutes" => Ok(Kind::Minutes),
        "megabytes" => Ok(Kind::Megabytes),
        "fraction" => Ok(Kind::Fraction),
        "flag" => Ok(Kind::Flag),
        "names" => Ok(Kind::Names),
        _ => Err(Failure(format!("declares a field of the unknown kind `{name}`"))),
    }
}

fn stage(name: &str) -> Result<Role, Failure> {
    match name {
        "before-queues" => Ok(Role::BeforeQueues),
        "after-queues" => Ok(Role::AfterQueues),
        _ => Err(Failure(format!("declares a hook at the unknown stage `{name}`"))),
    }
}
