//! What a hook sees and what it gives back: the job, the site's grants, and changes.

use crate::field::{Field, Writable};
use crate::{FromYaml, Kind, Value, Yaml};

/// The host's functions: the real ones in a component, a fake in a native test.
pub(crate) trait Host {
    fn get(&self, field: &str) -> Option<Value>;
    fn is_specified(&self, field: &str) -> bool;
    fn settings(&self, path: &[String]) -> Yaml;
    fn facts(&self, path: &[String]) -> Yaml;
    fn list_files(&self) -> Vec<String>;
    fn read_file(&self, path: &str) -> Option<Vec<u8>>;
    fn look_up(&self, file: &str, path: &[String]) -> Result<Yaml, String>;
    fn inherited_matches(&self) -> bool;
    fn inherited_validate(&self) -> Result<bool, String>;
    fn inherited_apply(&self) -> Result<Changes, String>;
    fn log(&self, line: &str);
    fn fail(&self, message: &str) -> !;
}

/// What the extension's entry in the policy gives it.
pub struct Site<'a>(pub(crate) &'a dyn Host);

impl Site<'_> {
    /// One member of `Settings`. Read an `Option` if it may be absent.
    pub fn setting<T: FromYaml>(&self, name: &str) -> Result<T, String> {
        self.0.settings(&[name.to_owned()]).read().map_err(|error| format!("setting `{name}`: {error}"))
    }

    /// All of `Settings`.
    pub fn settings(&self) -> Yaml {
        self.0.settings(&[])
    }

    /// The sorted paths of the files under `Files`.
    pub fn files(&self) -> Vec<String> {
        self.0.list_files()
    }

    /// The content of one of those files.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        self.0.read_file(path).ok_or_else(|| format!("there is no `{path}` under `Files`"))
    }

    /// Looks a key up in a CSV or JSON file, which the host has indexed. The rest of the path leads to a column, or further
    /// into a member. Read it as an `Option` if it may be absent.
    pub fn look_up<T: FromYaml>(&self, file: &str, path: &[&str]) -> Result<T, String> {
        let found = self.0.look_up(file, &Vec::from_iter(path.iter().map(ToString::to_string)))?;
        found.read().map_err(|error| format!("`{}` in `{file}`: {error}", path.join(".")))
    }

    /// The text of one of those files.
    pub fn read_text(&self, path: &str) -> Result<String, String> {
        String::from_utf8(self.read(path)?).map_err(|_| format!("`{path}` is not UTF-8"))
    }
}

/// The job being judged. Reading a field that the hook did not declare fails the call.
pub struct Job<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) label: &'a str,
}

impl Job<'_> {
    /// A field's value, which may be Slurm's default or an estimate.
    pub fn get<T: Kind, Access>(&self, field: Field<T, Access>) -> Option<T> {
        let value = T::from_value(self.host.get(field.name())?);
        value.or_else(|| self.host.fail(&format!("`{}` is not of the kind `{}`", field.name(), T::NAME)))
    }

    /// Whether a field counts as set.
    pub fn is_specified<T, Access>(&self, field: Field<T, Access>) -> bool {
        self.host.is_specified(field.name())
    }

    /// The cluster's facts under a path such as `["partitions", "gpu", "Nodes"]`, as `jobweir snapshot` spells them. It
    /// starts with `partitions`, `qos` or `associations`. The hook must read [`FACTS`](crate::field::FACTS).
    pub fn facts<T: FromYaml>(&self, path: &[&str]) -> Result<T, String> {
        let facts = self.host.facts(&Vec::from_iter(path.iter().map(ToString::to_string)));
        facts.read().map_err(|error| format!("facts `{}`: {error}", path.join(".")))
    }

    /// The queue or rule that holds the key; empty in a derived field or a hook.
    pub fn label(&self) -> &str {
        self.label
    }

    /// The extension's settings and files.
    pub fn site(&self) -> Site<'_> {
        Site(self.host)
    }

    /// Adds a line to the controller's log.
    pub fn log(&self, line: &str) {
        self.host.log(line);
    }

    /// What the built-in criterion that this key overrides would answer.
    pub fn inherited_matches(&self) -> bool {
        self.host.inherited_matches()
    }

    /// What the built-in requirement that this key overrides would answer.
    pub fn inherited_validate(&self) -> Result<bool, String> {
        self.host.inherited_validate()
    }

    /// What the built-in action that this key overrides would do. Its writes count as declared.
    pub fn inherited_apply(&self) -> Result<Changes, String> {
        self.host.inherited_apply()
    }
}

/// What an action does to an accepted job. Writing a field that the hook did not declare fails the call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Changes {
    pub(crate) edits: Vec<(String, Option<Value>)>,
    pub(crate) warnings: Vec<String>,
}

impl Changes {
    /// No change.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces a field whole.
    pub fn set<T: Kind>(self, field: Field<T, Writable>, value: impl Into<T>) -> Self {
        self.edit(field.name(), Some(value.into().into_value()))
    }

    /// Unsets a field.
    pub fn unset<T>(self, field: Field<T, Writable>) -> Self {
        self.edit(field.name(), None)
    }

    /// Sets or unsets a field by name; the host checks the kind.
    pub fn edit(mut self, field: &str, value: Option<Value>) -> Self {
        self.edits.retain(|(name, _)| name != field);
        self.edits.push((field.to_owned(), value));
        self
    }

    /// Tells the user something.
    pub fn warn(mut self, text: impl Into<String>) -> Self {
        self.warnings.push(text.into());
        self
    }

    /// What a field is being set to.
    pub fn get<T: Kind>(&self, field: Field<T, Writable>) -> Option<T> {
        T::from_value(self.edits.iter().find(|(name, _)| name == field.name())?.1.clone()?)
    }
}
