//! The exported functions, each of which finds an author's declaration by name and runs it.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::thread::LocalKey;

use super::derived_job::exports::jobweir::extension::derived_job;
use super::host::{RealHost, lift_yaml, lower_changes, lower_value, report_panics};
use super::logical_queue::exports::jobweir::extension::logical_queue;
use super::site_config::exports::jobweir::extension::site_config;
use super::wit::types::{Changes, Declaration, Leaf, Value};
use crate::job::Host;
use crate::points::{Declared, Section};
use crate::{DerivedField, DerivedJob, Hook, Job, Key, LogicalQueue, Site, SiteConfig};

/// An extension as the bindings call it.
pub struct Exported<Extension>(PhantomData<Extension>);

type Declarations<Code> = Result<Vec<Declared<Code>>, String>;
type Kept<Code> = &'static LocalKey<OnceCell<Declarations<Code>>>;

thread_local! {
    static KEYS: OnceCell<Result<Vec<Key>, String>> = const { OnceCell::new() };
    static FIELDS: OnceCell<Result<Vec<DerivedField>, String>> = const { OnceCell::new() };
    static HOOKS: OnceCell<Result<Vec<Hook>, String>> = const { OnceCell::new() };
}

/// Runs as an instance is made, which in a controller is before its job comes. The export macros list what it calls.
#[unsafe(export_name = "_initialize")]
extern "C" fn initialize() {
    report_panics();
    wit_bindgen::rt::run_ctors_once();
}

impl<E: LogicalQueue> Exported<E> {
    pub extern "C" fn prepare_logical_queue() {
        keep(&KEYS, E::keys);
    }
}

impl<E: DerivedJob> Exported<E> {
    pub extern "C" fn prepare_derived_job() {
        keep(&FIELDS, E::fields);
        keep(&HOOKS, E::hooks);
    }
}

impl<E: SiteConfig> Exported<E> {
    pub extern "C" fn prepare_site_config() {}
}

impl<E: LogicalQueue> logical_queue::Guest for Exported<E> {
    fn keys() -> Result<Vec<logical_queue::Key>, String> {
        let lower = |key: Key| {
            let section = match key.code.section {
                Section::MatchingCriteria(_) => logical_queue::Section::MatchingCriteria,
                Section::Requirements(_) => logical_queue::Section::Requirements,
                Section::Apply(_) => logical_queue::Section::Apply,
            };
            logical_queue::Key { section, declaration: declaration(key) }
        };
        Ok(E::keys(&Site(&RealHost))?.into_iter().map(lower).collect())
    }

    fn check(key: String, argument: Vec<Leaf>) -> Result<(), String> {
        call(&KEYS, &key, "", |key, _| key.run_checks(&lift_yaml(argument)))
    }

    fn matches(key: String, label: String, argument: Vec<Leaf>) -> bool {
        call(&KEYS, &key, &label, |key, job| key.matches(job, lift_yaml(argument)))
    }

    fn validate(key: String, label: String, argument: Vec<Leaf>) -> Result<bool, String> {
        call(&KEYS, &key, &label, |key, job| key.validate(job, lift_yaml(argument)))
    }

    fn apply(key: String, label: String, argument: Vec<Leaf>) -> Result<Changes, String> {
        call(&KEYS, &key, &label, |key, job| key.apply(job, lift_yaml(argument))).map(lower_changes)
    }
}

impl<E: DerivedJob> derived_job::Guest for Exported<E> {
    fn fields() -> Result<Vec<derived_job::Field>, String> {
        let lower = |field: DerivedField| derived_job::Field {
            kind: field.code.kind.into(),
            declaration: declaration(field),
        };
        Ok(E::fields(&Site(&RealHost))?.into_iter().map(lower).collect())
    }

    fn hooks() -> Result<Vec<derived_job::Hook>, String> {
        let lower =
            |hook: Hook| derived_job::Hook { stage: hook.code.stage.into(), declaration: declaration(hook) };
        Ok(E::hooks(&Site(&RealHost))?.into_iter().map(lower).collect())
    }

    fn derive(field: String) -> Option<Value> {
        call(&FIELDS, &field, "", |field, job| (field.code.derive)(job)).map(lower_value)
    }

    fn run(hook: String) -> Result<Changes, String> {
        call(&HOOKS, &hook, "", |hook, job| (hook.code.run)(job)).map(lower_changes)
    }
}

impl<E: SiteConfig> site_config::Guest for Exported<E> {
    fn generate() -> Result<String, Vec<String>> {
        Ok(E::generate(&Site(&RealHost))?.to_string())
    }
}

fn declaration<Code>(Declared { name, description, reads, writes, .. }: Declared<Code>) -> Declaration {
    Declaration { name, description, reads, writes }
}

fn keep<Code>(kept: Kept<Code>, declare: fn(&Site<'_>) -> Declarations<Code>) {
    kept.with(|kept| _ = kept.set(declare(&Site(&RealHost))));
}

fn call<Code, Answer>(
    kept: Kept<Code>,
    name: &str,
    label: &str,
    run: impl FnOnce(&Declared<Code>, &Job<'_>) -> Answer,
) -> Answer {
    let host = &RealHost;
    kept.with(|kept| {
        let all = kept.get().map_or(&[][..], |all| all.as_ref().unwrap_or_else(|error| host.fail(error)));
        match all.iter().find(|declared| declared.name == name) {
            Some(declared) => run(declared, &Job { host, label }),
            None => host.fail(&format!("`{name}` is no longer declared")),
        }
    })
}
