//! A fake job, for testing an extension natively with `cargo test`.
//!
//! Where the host would fail the call and refuse the job (an undeclared read or write, a value of the wrong
//! kind), the fake panics. It derives nothing: set each field, in each view, that the hook reads.
#![allow(clippy::panic, reason = "a failed call fails the test")]

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::field::{self, Field};
use crate::job::Host;
use crate::points::Declared;
use crate::yaml::Leaf;
use crate::{Changes, Config, DerivedJob, Job, Kind, LogicalQueue, Site, SiteConfig, Term, Value, Yaml};

/// A job, with the settings and files of the extension that judges it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FakeJob {
    values: BTreeMap<String, Value>,
    specified: Vec<String>,
    label: String,
    settings: Vec<Leaf>,
    facts: Vec<Leaf>,
    rows: Vec<Leaf>,
    files: BTreeMap<String, Vec<u8>>,
    inherited_holds: Option<Result<bool, String>>,
    inherited_changes: Option<Result<Changes, String>>,
    log: RefCell<Vec<String>>,
}

impl FakeJob {
    /// A job with nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a field.
    pub fn with<T: Kind, Access>(mut self, field: Field<T, Access>, value: impl Into<T>) -> Self {
        self.specified.push(field.name().to_owned());
        self.with_default(field, value)
    }

    /// Gives a field a value that does not count as set, like Slurm's default time.
    pub fn with_default<T: Kind, Access>(mut self, field: Field<T, Access>, value: impl Into<T>) -> Self {
        self.values.insert(field.name().to_owned(), value.into().into_value());
        self
    }

    /// Names the queue or rule that holds the key.
    pub fn label(self, label: &str) -> Self {
        Self { label: label.to_owned(), ..self }
    }

    /// Adds a member to `Settings`.
    pub fn setting(mut self, name: &str, value: impl Into<Term>) -> Self {
        self.settings.extend(value.into().leaves(&[name.to_owned()]));
        self
    }

    /// Adds to the cluster's facts, under a path such as `["partitions", "gpu", "MaxNodes"]`.
    pub fn fact(mut self, path: &[&str], value: impl Into<Term>) -> Self {
        self.facts.extend(value.into().leaves(&Vec::from_iter(path.iter().map(ToString::to_string))));
        self
    }

    /// Adds a file under `Files`.
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.to_owned(), content.into());
        self
    }

    /// Adds what a look-up of a key in a file finds.
    pub fn row(mut self, file: &str, key: &str, value: impl Into<Term>) -> Self {
        self.rows.extend(value.into().leaves(&[file.to_owned(), key.to_owned()]));
        self
    }

    /// Sets what the overridden criterion or requirement would answer.
    pub fn inheriting(self, answer: Result<bool, String>) -> Self {
        Self { inherited_holds: Some(answer), ..self }
    }

    /// Sets what the overridden action would do.
    pub fn inheriting_changes(self, answer: Result<Changes, String>) -> Self {
        Self { inherited_changes: Some(answer), ..self }
    }

    /// What the extension has logged.
    pub fn log(&self) -> Vec<String> {
        self.log.borrow().clone()
    }

    /// Checks the settings and a key's value, as loading the policy does.
    pub fn check<E: LogicalQueue>(&self, key: &str, argument: impl Into<Term>) -> Result<(), String> {
        find(Ok(E::keys(&Site(&self.host(&[])))?), key).run_checks(&yaml(argument))
    }

    /// Runs a key of `MatchingCriteria`.
    pub fn matches<E: LogicalQueue>(&self, key: &str, argument: impl Into<Term>) -> bool {
        self.call(E::keys, key, |key, job| key.matches(job, yaml(argument)))
    }

    /// Runs a key of `Requirements`.
    pub fn validate<E: LogicalQueue>(&self, key: &str, argument: impl Into<Term>) -> Result<bool, String> {
        self.call(E::keys, key, |key, job| key.validate(job, yaml(argument)))
    }

    /// Runs a key of `Apply`.
    pub fn apply<E: LogicalQueue>(&self, key: &str, argument: impl Into<Term>) -> Result<Changes, String> {
        let inherited = self.inherited_changes.as_ref().and_then(|answer| answer.as_ref().ok());
        self.call(E::keys, key, |key, job| {
            key.apply(job, yaml(argument)).inspect(|made| check_writes(key, made, inherited))
        })
    }

    /// Works out a derived field.
    pub fn derive<E: DerivedJob, T: Kind>(&self, field: &str) -> Option<T> {
        self.call(E::fields, field, |declared, job| {
            assert_eq!(declared.code.kind, T::NAME, "the kind of `{field}`");
            T::from_value((declared.code.derive)(job)?)
        })
    }

    /// Runs a hook.
    pub fn run<E: DerivedJob>(&self, hook: &str) -> Result<Changes, String> {
        self.call(E::hooks, hook, |hook, job| {
            (hook.code.run)(job).inspect(|made| check_writes(hook, made, None))
        })
    }

    /// Runs `site-config`.
    pub fn generate<E: SiteConfig>(&self) -> Result<Config, Vec<String>> {
        E::generate(&Site(&self.host(&[])))
    }

    fn call<Code, Answer>(
        &self,
        declare: fn(&Site<'_>) -> Result<Vec<Declared<Code>>, String>,
        name: &str,
        run: impl FnOnce(&Declared<Code>, &Job<'_>) -> Answer,
    ) -> Answer {
        let declared = find(declare(&Site(&self.host(&[]))), name);
        run(&declared, &Job { host: &self.host(&declared.reads), label: &self.label })
    }

    fn host<'a>(&'a self, reads: &'a [String]) -> FakeHost<'a> {
        FakeHost { job: self, reads }
    }
}

fn yaml(argument: impl Into<Term>) -> Yaml {
    Yaml(argument.into().leaves(&[]))
}

fn under(leaves: &[Leaf], path: &[String]) -> Yaml {
    let cut = |leaf: &Leaf| Some(Leaf { path: leaf.path.strip_prefix(path)?.to_vec(), ..leaf.clone() });
    Yaml(leaves.iter().filter_map(cut).collect())
}

fn find<Code>(declared: Result<Vec<Declared<Code>>, String>, name: &str) -> Declared<Code> {
    let declared = declared.unwrap_or_else(|error| panic!("the extension says: {error}"));
    let found = declared.into_iter().find(|declared| declared.name == name);
    found.unwrap_or_else(|| panic!("the extension does not declare `{name}`"))
}

fn check_writes<Code>(declared: &Declared<Code>, changes: &Changes, inherited: Option<&Changes>) {
    for (name, value) in &changes.edits {
        let is_inherited =
            inherited.is_some_and(|changes| changes.edits.iter().any(|(field, _)| field == name));
        assert!(
            declared.writes.contains(name) || is_inherited,
            "the extension wrote `{name}`, which it did not declare"
        );
        let kind = field::ALL.iter().find(|(field, ..)| field == name).map(|(_, kind, _)| *kind);
        let fits = match value {
            None => true,
            Some(Value::Flag(_)) => kind == Some(bool::NAME),
            Some(Value::Text(_)) => kind == Some(String::NAME),
            Some(Value::Number(_)) => kind != Some(bool::NAME) && kind != Some(String::NAME),
        };
        assert!(fits, "the extension wrote a value of the wrong kind to `{name}`");
    }
}

struct FakeHost<'a> {
    job: &'a FakeJob,
    reads: &'a [String],
}

impl FakeHost<'_> {
    fn check_read(&self, field: &str) {
        let is_declared = self.reads.iter().any(|name| name == field);
        assert!(is_declared, "the extension read `{field}`, which it did not declare");
    }

    fn nothing_inherited(&self) -> ! {
        panic!("the extension called an inherited behaviour that this key does not have")
    }
}

impl Host for FakeHost<'_> {
    fn get(&self, field: &str) -> Option<Value> {
        self.check_read(field);
        self.job.values.get(field).cloned()
    }

    fn is_specified(&self, field: &str) -> bool {
        self.check_read(field);
        self.job.specified.iter().any(|name| name == field)
    }

    fn settings(&self, path: &[String]) -> Yaml {
        under(&self.job.settings, path)
    }

    fn facts(&self, path: &[String]) -> Yaml {
        self.check_read(field::FACTS.name());
        under(&self.job.facts, path)
    }

    fn list_files(&self) -> Vec<String> {
        self.job.files.keys().cloned().collect()
    }

    fn read_file(&self, path: &str) -> Option<Vec<u8>> {
        self.job.files.get(path).cloned()
    }

    fn look_up(&self, file: &str, path: &[String]) -> Result<Yaml, String> {
        Ok(under(&self.job.rows, &[&[file.to_owned()], path].concat()))
    }

    fn inherited_matches(&self) -> bool {
        self.inherited_validate().unwrap_or_else(|_| self.nothing_inherited())
    }

    fn inherited_validate(&self) -> Result<bool, String> {
        self.job.inherited_holds.clone().unwrap_or_else(|| self.nothing_inherited())
    }

    fn inherited_apply(&self) -> Result<Changes, String> {
        self.job.inherited_changes.clone().unwrap_or_else(|| self.nothing_inherited())
    }

    fn log(&self, line: &str) {
        self.job.log.borrow_mut().push(line.to_owned());
    }

    fn fail(&self, message: &str) -> ! {
        panic!("the extension failed: {message}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Key, Keys, Megabytes, Minutes};

    struct Careless;

    impl LogicalQueue for Careless {
        fn keys(_: &Site<'_>) -> Result<Vec<Key>, String> {
            let write = |job: &Job<'_>, field: String| {
                job.log(job.label());
                Ok(Changes::new().edit(&field, Some(Value::Number(7))))
            };
            Ok(vec![
                Key::criterion("Asked", |job, _: bool| job.is_specified(field::QOS.asked()))
                    .reads(field::QOS),
                Key::criterion("Inherited", |job, wanted: bool| job.inherited_matches() == wanted),
                Key::action("ExecutionNodes", |job, _: i64| job.inherited_apply()),
                Key::action("Write", write).writes(field::NICE).writes(field::QOS),
            ])
        }
    }

    #[test]
    fn a_declared_write_comes_back_with_the_log() {
        let job = FakeJob::new().label("debug");
        assert_eq!(job.apply::<Careless>("Write", "Nice"), Ok(Changes::new().set(field::NICE, 7)));
        assert_eq!(job.log(), ["debug"]);
    }

    #[test]
    #[should_panic(expected = "read `AskedQos`, which it did not declare")]
    fn a_field_is_declared_for_one_view_only() {
        FakeJob::new().matches::<Careless>("Asked", true);
    }

    #[test]
    #[should_panic(expected = "wrote `Nodes`, which it did not declare")]
    fn an_undeclared_write_fails() {
        let _ = FakeJob::new().apply::<Careless>("Write", "Nodes");
    }

    #[test]
    #[should_panic(expected = "wrong kind to `Qos`")]
    fn a_write_of_the_wrong_kind_fails() {
        let _ = FakeJob::new().apply::<Careless>("Write", "Qos");
    }

    #[test]
    #[should_panic(expected = "an inherited behaviour that this key does not have")]
    fn only_an_overriding_key_inherits() {
        assert!(FakeJob::new().inheriting(Ok(false)).matches::<Careless>("Inherited", false));
        FakeJob::new().matches::<Careless>("Inherited", false);
    }

    #[test]
    fn inherited_writes_need_no_declaration() {
        let changes = Ok(Changes::new().set(field::NODES, 2));
        let job = FakeJob::new().inheriting_changes(changes.clone());
        assert_eq!(job.apply::<Careless>("ExecutionNodes", 2), changes);
    }

    struct Surveyor;

    impl DerivedJob for Surveyor {
        fn fields(_: &Site<'_>) -> Result<Vec<crate::DerivedField>, String> {
            let most = |job: &Job<'_>| job.facts::<i64>(&["partitions", "gpu", "MaxNodes"]).ok();
            Ok(vec![crate::DerivedField::new("Most", most).reads(field::FACTS)])
        }
    }

    #[test]
    fn facts_are_read_under_their_path() {
        let job = FakeJob::new().fact(&["partitions", "gpu"], Keys::new().with("MaxNodes", "4"));
        assert_eq!(job.derive::<Surveyor, i64>("Most"), Some(4));
    }

    #[test]
    fn no_value_is_spelled_as_the_host_spells_it() {
        assert_eq!(yaml(Term::none()).read(), Ok("None".to_owned()));
    }

    #[test]
    fn values_are_read_by_type_and_a_mistake_names_its_place() {
        let limits = Keys::new().with("Time", "2-0").with("Sizes", vec!["4G", "all"]).with("One", "7");
        let mut map = yaml(limits.with("Extra", true));
        assert_eq!(map.take("Time"), Ok(Minutes(2880)));
        assert_eq!(map.take("Sizes"), Ok(vec![Megabytes(4096), Megabytes::ALL]));
        assert_eq!(map.take("One"), Ok(vec![7]));
        assert_eq!(map.take::<Option<i64>>("Absent"), Ok(None));
        assert_eq!(
            map.take::<i64>("Absent").unwrap_err(),
            "`Absent`: expected a whole number, but there is nothing"
        );
        assert_eq!(map.finish().unwrap_err(), "unknown key `Extra`");

        let nested = yaml(Keys::new().with("a", vec!["1", "two"]));
        let error = nested.clone().read::<BTreeMap<String, Vec<i64>>>().unwrap_err();
        assert_eq!(error, "`a`: item 2: expected a whole number, not `two`");
        assert_eq!(nested.read::<Vec<i64>>().unwrap_err(), "expected a list, not a map");
        assert_eq!(yaml("x").read::<BTreeMap<String, i64>>().unwrap_err(), "expected a map, not `x`");
    }
}
