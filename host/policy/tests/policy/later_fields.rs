//! A field that is younger than the first release takes no name from an extension.

use std::sync::Arc;

use jobweir_policy::extension::{
    Answer, Call, Extension, ExtensionEntry, Hook, Instance, Leaf, Manifest, Resources, Role,
};
use jobweir_policy::{Field, Input, Job, Kind, Policy, decide};

/// An extension whose every test holds, and whose action says if it inherited anything.
#[derive(Clone)]
struct Site(Manifest);

impl Resources for Site {
    fn read(&mut self, path: &str) -> Result<String, String> {
        Err(format!("there is no {path}"))
    }

    fn extension(&mut self, _: &ExtensionEntry) -> Result<Arc<dyn Extension>, String> {
        Ok(Arc::new(self.clone()))
    }
}

impl Extension for Site {
    fn manifest(&self) -> &Manifest {
        &self.0
    }

    fn identity(&self) -> u64 {
        0
    }

    fn generate(&self) -> Result<Option<String>, Vec<String>> {
        Ok(None)
    }

    fn check(&self, _: &str, _: &[Leaf]) -> Result<(), String> {
        Ok(())
    }

    fn instantiate(&self) -> Result<Box<dyn Instance>, String> {
        Ok(Box::new(self.clone()))
    }
}

impl Instance for Site {
    fn call(&mut self, call: &Call<'_>) -> Result<Answer, String> {
        let said = if call.inherited.is_some() { "overriding" } else { "own" };
        Ok(match call.hook.role {
            Role::Match | Role::Validate => Answer::Holds(true),
            Role::Derive(_) => Answer::Value(Some(7.into())),
            _ => Answer::Edits { edits: Vec::new(), warnings: vec![said.to_owned()] },
        })
    }

    fn take_log(&mut self) -> Vec<String> {
        Vec::new()
    }

    fn fuel_used(&self) -> u64 {
        0
    }
}

fn load(name: &str, role: Role, rule: &str) -> Policy {
    let hook = Hook { name: name.into(), role, description: String::new(), reads: vec![], writes: vec![] };
    let text = format!("extensions: {{site: {{Module: site.wasm}}}}\npreprocess: [{{{rule}}}]");
    Policy::load("policy.yaml", &text, &mut Site(Manifest { hooks: vec![hook] }))
        .unwrap_or_else(|mistakes| panic!("{mistakes}"))
}

/// What a job that asks for nothing is told.
fn told(policy: &Policy) -> String {
    decide(policy, &Input::submission(Job::new(), "alice", Arc::default())).messages.concat()
}

#[test]
fn an_extension_keeps_its_key_when_a_later_release_gains_that_name() {
    for (key, role, rule, expected) in [
        ("MinCoreSpec", Role::Match, "MatchingCriteria: {MinCoreSpec: 5}, Apply: {Warn: matched}", "matched"),
        (
            "MinCoreSpec",
            Role::Match,
            "MatchingCriteria: {MinCoreSpec: {a: b}}, Apply: {Warn: matched}",
            "matched",
        ),
        (
            "RequireCoreSpec",
            Role::Validate,
            "Requirements: {RequireCoreSpec: very}, Apply: {Warn: met}",
            "met",
        ),
        ("AddExclusiveMode", Role::Apply, "Apply: {AddExclusiveMode: fast}", "own"),
        ("CapExclusiveMode", Role::Apply, "Apply: {CapExclusiveMode: 1}", "own"),
    ] {
        for class in ["", "Class: site, "] {
            let policy = load(key, role, &format!("{class}{rule}"));
            assert_eq!(told(&policy), expected, "{class}{rule}");
            assert!(policy.ir().rules[0].actions.iter().all(|action| !action.is_repeated), "{rule}");
        }
    }
}

#[test]
fn a_later_key_is_built_in_where_no_extension_has_its_name() {
    assert_eq!(
        told(&load("MaxCoreSpec", Role::Match, "MatchingCriteria: {MinCoreSpec: 5}, Apply: {Warn: matched}")),
        ""
    );
}

#[test]
fn a_key_of_the_first_release_is_overridden_only_under_the_class() {
    for (class, expected) in [("", ""), ("Class: site, ", "overriding")] {
        let rule = format!("{class}Apply: {{AddFeatures: fast}}");
        assert_eq!(told(&load("AddFeatures", Role::Apply, &rule)), expected);
    }
}

#[test]
fn an_extension_keeps_its_field_when_a_later_release_gains_that_name_or_a_part_of_it() {
    for field in ["CoreSpec", "MinCoreSpec", "AskedCoreSpec", "ExclusiveModeLength"] {
        let rule =
            format!("MatchingCriteria: {{{field}: 7, Min{field}: 7}}, Apply: {{Warn: '${{{field}}}'}}");
        assert_eq!(told(&load(field, Role::Derive(Kind::Count), &rule)), "7", "{field}");
    }
}

#[test]
fn the_first_release_gains_and_loses_no_field() {
    assert_eq!(Field::ALL.iter().filter(|field| field.is_public() && field.row().since == 1).count(), 93);
}
