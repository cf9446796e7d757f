//! A later release is played by leaving some of today's fields out of the first.

use std::sync::Arc;

use super::{FIELDS, Overridable};
use crate::compile::extension::Guests;
use crate::compile::key::{self, Bound, Suffix, View};
use crate::extension::{
    Answer, Call, Extension, ExtensionEntry, Hook, Instance, Leaf, Manifest, Resources, Role,
};
use crate::{Field, Input, Job, Kind, Policy, decide};

const LATER: [&str; 2] = ["Nice", "Prefer"];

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
    let first = Overridable { fields: FIELDS.into_iter().filter(|name| !LATER.contains(name)).collect() };
    let text = format!("extensions: {{site: {{Module: site.wasm}}}}\npreprocess: [{{{rule}}}]");
    Policy::compile("policy.yaml", &text, &mut Site(Manifest { hooks: vec![hook] }), Guests::new(first))
        .unwrap_or_else(|mistakes| panic!("{mistakes}"))
}

/// What a job that asks for nothing is told.
fn told(policy: &Policy) -> String {
    decide(policy, &Input::submission(Job::new(), "alice", Arc::default())).messages.concat()
}

#[test]
fn an_extension_keeps_its_key_when_a_later_release_gains_that_name() {
    for (key, role, rule, expected) in [
        ("MinNice", Role::Match, "MatchingCriteria: {MinNice: 5}, Apply: {Warn: matched}", "matched"),
        ("MinNice", Role::Match, "MatchingCriteria: {MinNice: {a: b}}, Apply: {Warn: matched}", "matched"),
        ("RequireNice", Role::Validate, "Requirements: {RequireNice: very}, Apply: {Warn: met}", "met"),
        ("AddPrefer", Role::Apply, "Apply: {AddPrefer: fast}", "own"),
        ("CapPrefer", Role::Apply, "Apply: {CapPrefer: 1}", "own"),
    ] {
        for class in ["", "Class: site, "] {
            let policy = load(key, role, &format!("{class}{rule}"));
            assert_eq!(told(&policy), expected, "{class}{rule}");
            assert!(policy.form.rules[0].actions.iter().all(|action| !action.is_repeated), "{rule}");
        }
    }
}

#[test]
fn a_later_key_is_built_in_where_no_extension_has_its_name() {
    assert_eq!(
        told(&load("MaxNice", Role::Match, "MatchingCriteria: {MinNice: 5}, Apply: {Warn: matched}")),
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
    for field in ["Nice", "MinNice", "AskedNice", "PreferLength"] {
        let rule =
            format!("MatchingCriteria: {{{field}: 7, Min{field}: 7}}, Apply: {{Warn: '${{{field}}}'}}");
        assert_eq!(told(&load(field, Role::Derive(Kind::Count), &rule)), "7", "{field}");
    }
}

/// The longest name in a key wins, so a field `MinRacks` would take that key from an extension's field `Racks`.
#[test]
fn no_built_in_field_begins_or_ends_with_a_word_of_the_grammar() {
    for field in Field::ALL.iter().filter(|field| field.is_public()) {
        let part = key::test(field.name(), |name| (name != field.name() && !name.is_empty()).then_some(()));
        assert!(part.is_none() && !field.name().starts_with("Require"), "{field:?}: {part:?}");
    }
    let part = key::test("MinRacks", |name| (name != "MinRacks").then_some(())).unwrap();
    assert_eq!((part.bound, part.view, part.suffix), (Bound::Min, View::Plain, Suffix::Bare));
}

#[test]
fn every_field_of_the_first_release_can_still_be_named() {
    assert_eq!(FIELDS.iter().find(|name| key::public_field(name).is_none()), None);
}
