//! The three extension points, and the declarations that an extension makes at them.

use crate::field::{Field, Writable};
use crate::{Changes, Config, FromYaml, Job, Kind, Site, Value, Yaml};

/// Adds keys to queues and rules. Export it with [`export_logical_queue!`](crate::export_logical_queue).
pub trait LogicalQueue {
    /// The keys. This runs at load, where an error stops the policy, and again as each job's instance is made. A
    /// controller does that ahead of the job, so this is the place to read settings and files.
    fn keys(site: &Site<'_>) -> Result<Vec<Key>, String>;
}

/// Adds derived fields and hooks. Export it with [`export_derived_job!`](crate::export_derived_job).
pub trait DerivedJob {
    /// The fields. This runs whenever [`LogicalQueue::keys`] would.
    fn fields(_site: &Site<'_>) -> Result<Vec<DerivedField>, String> {
        Ok(Vec::new())
    }

    /// The hooks round the queues, likewise.
    fn hooks(_site: &Site<'_>) -> Result<Vec<Hook>, String> {
        Ok(Vec::new())
    }
}

/// Adds to the policy as it loads. Export it with [`export_site_config!`](crate::export_site_config).
pub trait SiteConfig {
    /// Returns queues, rules and tables, or all the errors that it found.
    fn generate(site: &Site<'_>) -> Result<Config, Vec<String>>;
}

/// Code with its name, and the fields that it may read and write.
#[must_use]
pub struct Declared<Code> {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) reads: Vec<String>,
    pub(crate) writes: Vec<String>,
    pub(crate) code: Code,
}

/// A key of a queue or rule. With a built-in key's name, it overrides that key in the queues whose `Class`
/// is this extension.
pub type Key = Declared<KeyCode>;

/// A field that is worked out only if the policy reads it.
pub type DerivedField = Declared<FieldCode>;

/// An action that runs for every job, before or after the queues.
pub type Hook = Declared<HookCode>;

/// The outer error says that the key's value in the policy could not be read.
type Run<Answer> = Box<dyn Fn(&Job<'_>, Yaml) -> Result<Answer, String>>;
type Check = Box<dyn Fn(Yaml) -> Result<(), String>>;
type Work<Answer> = Box<dyn Fn(&Job<'_>) -> Answer>;

pub struct KeyCode {
    pub(crate) section: Section,
    checks: Vec<Check>,
}

pub(crate) enum Section {
    MatchingCriteria(Run<bool>),
    Requirements(Run<Result<bool, String>>),
    Apply(Run<Result<Changes, String>>),
}

pub struct FieldCode {
    pub(crate) kind: &'static str,
    pub(crate) derive: Work<Option<Value>>,
}

pub struct HookCode {
    #[cfg_attr(not(target_family = "wasm"), expect(dead_code, reason = "only the real host asks"))]
    pub(crate) stage: &'static str,
    pub(crate) run: Work<Result<Changes, String>>,
}

impl<Code> Declared<Code> {
    fn named(name: &str, code: Code) -> Self {
        Self {
            name: name.to_owned(),
            description: String::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            code,
        }
    }

    /// Gives it a line for the schema and the reference.
    pub fn describe(mut self, description: &str) -> Self {
        description.clone_into(&mut self.description);
        self
    }

    /// Lets it read a field, in one view.
    pub fn reads<T, Access>(mut self, field: Field<T, Access>) -> Self {
        self.reads.push(field.name().to_owned());
        self
    }

    /// Lets an action or a hook write a field.
    pub fn writes<T>(mut self, field: Field<T, Writable>) -> Self {
        self.writes.push(field.name().to_owned());
        self
    }
}

impl Key {
    /// A key of `MatchingCriteria`. Its value is read as an `A`, and checked as one at load.
    pub fn criterion<A: FromYaml + 'static>(
        name: &str,
        matches: impl Fn(&Job<'_>, A) -> bool + 'static,
    ) -> Self {
        Self::in_section::<A>(name, Section::MatchingCriteria(typed(matches)))
    }

    /// A key of `Requirements`, whose name starts with `Require`. An error refuses the job with that message,
    /// and `Ok(false)` refuses it in the host's words.
    pub fn requirement<A: FromYaml + 'static>(
        name: &str,
        validate: impl Fn(&Job<'_>, A) -> Result<bool, String> + 'static,
    ) -> Self {
        Self::in_section::<A>(name, Section::Requirements(typed(validate)))
    }

    /// A key of `Apply`. An error refuses the job with that message.
    pub fn action<A: FromYaml + 'static>(
        name: &str,
        apply: impl Fn(&Job<'_>, A) -> Result<Changes, String> + 'static,
    ) -> Self {
        Self::in_section::<A>(name, Section::Apply(typed(apply)))
    }

    /// Checks the key's value at load, beyond its type.
    pub fn check<A: FromYaml>(mut self, check: impl Fn(A) -> Result<(), String> + 'static) -> Self {
        self.code.checks.push(Box::new(move |argument| check(argument.read()?)));
        self
    }

    fn in_section<A: FromYaml + 'static>(name: &str, section: Section) -> Self {
        Self::named(name, KeyCode { section, checks: Vec::new() }).check(|_: A| Ok(()))
    }

    pub(crate) fn run_checks(&self, argument: &Yaml) -> Result<(), String> {
        self.code.checks.iter().try_for_each(|check| check(argument.clone()))
    }

    pub(crate) fn matches(&self, job: &Job<'_>, argument: Yaml) -> bool {
        let Section::MatchingCriteria(run) = &self.code.section else { self.fail(job, "it is no criterion") };
        run(job, argument).unwrap_or_else(|error| self.fail(job, &error))
    }

    pub(crate) fn validate(&self, job: &Job<'_>, argument: Yaml) -> Result<bool, String> {
        let Section::Requirements(run) = &self.code.section else { self.fail(job, "it is no requirement") };
        run(job, argument).unwrap_or_else(|error| self.fail(job, &error))
    }

    pub(crate) fn apply(&self, job: &Job<'_>, argument: Yaml) -> Result<Changes, String> {
        let Section::Apply(run) = &self.code.section else { self.fail(job, "it is no action") };
        run(job, argument).unwrap_or_else(|error| self.fail(job, &error))
    }

    fn fail(&self, job: &Job<'_>, reason: &str) -> ! {
        job.host.fail(&format!("`{}`: {reason}", self.name))
    }
}

impl DerivedField {
    /// A field of the kind that `derive` returns.
    pub fn new<T: Kind>(name: &str, derive: impl Fn(&Job<'_>) -> Option<T> + 'static) -> Self {
        Self::named(
            name,
            FieldCode { kind: T::NAME, derive: Box::new(move |job| derive(job).map(T::into_value)) },
        )
    }
}

impl Hook {
    /// Runs after the last rule of `preprocess`. An error refuses the job with that message.
    pub fn before_queues(name: &str, run: impl Fn(&Job<'_>) -> Result<Changes, String> + 'static) -> Self {
        Self::named(name, HookCode { stage: "before-queues", run: Box::new(run) })
    }

    /// Runs before the first rule of `postprocess`. An error refuses the job with that message.
    pub fn after_queues(name: &str, run: impl Fn(&Job<'_>) -> Result<Changes, String> + 'static) -> Self {
        Self::named(name, HookCode { stage: "after-queues", run: Box::new(run) })
    }
}

fn typed<A: FromYaml, Answer>(run: impl Fn(&Job<'_>, A) -> Answer + 'static) -> Run<Answer> {
    Box::new(move |job, argument| Ok(run(job, argument.read()?)))
}
