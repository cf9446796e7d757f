//! A rule or logical queue, compiled.

use std::ops::Range;

use super::{Comparison, Id};
use crate::yaml::Span;
use crate::{Field, Kind, Text};

/// The steps by which a job is judged, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// A match accepts the job untouched.
    Exempt,
    /// `defaults` and `preprocess`: every rule that matches acts.
    #[default]
    Preprocess,
    /// The first queue that matches acts.
    Queue,
    /// Every rule that matches acts.
    Postprocess,
}

/// A rule, or a `LogicalQueue`: they have the same body.
#[derive(Debug, Default)]
pub struct Rule {
    /// The queue's name or the rule's `Label`.
    pub label: Text,
    /// Its `Description`.
    pub description: Option<Text>,
    /// Its place.
    pub span: Span,
    /// When it is tried.
    pub stage: Stage,
    /// Its `EvaluationPriority`.
    pub priority: i64,
    /// Whether it has `Enforce: warn`, so that its refusals are only warnings.
    pub is_trial: bool,
    /// Whether it was generated from a section such as `qos`, and not typed as a rule.
    pub is_lowered: bool,
    /// Whether it only refuses early what Slurm's accounting would stop anyway. Updates need not be judged for it.
    pub is_precheck: bool,
    /// Whether it was generated because of the fields that other rules use. Reports name it only when it acts.
    pub is_implied: bool,
    /// It matches if any set does.
    pub criteria: Vec<CriteriaSet>,
    /// What must then hold.
    pub requirements: Vec<Requirement>,
    /// Its part of [`Ir::exceptions`](super::Ir::exceptions). Its requirements and its `Reject` allow for them.
    pub exceptions: Range<usize>,
    /// The captures that its actions use, worked out before the first action can change their source.
    pub captures: Vec<Id>,
    /// What it then does.
    pub actions: Vec<Action>,
    /// What its `Cap` and `Floor` actions mean for the nodes and tasks that Slurm may then give the job.
    pub bounds: Vec<Requirement>,
    /// The names that it spells out, for `check` to compare with the cluster's.
    pub mentions: Vec<Mention>,
}

/// One item of a rule's `Except`.
#[derive(Debug)]
pub struct Exception {
    /// The [title](Rule::title) of that rule.
    pub rule: String,
    /// Its `Reason`.
    pub reason: Option<Text>,
    /// Its criteria as typed, on one line.
    pub criteria: Option<String>,
    /// `Until`, in Unix seconds.
    pub until: Option<i64>,
    /// Its place.
    pub span: Span,
    /// Whether it applies to the job now.
    pub applies: Id,
}

/// A literal value of a field.
#[derive(Clone, Debug)]
pub struct Mention {
    /// The field.
    pub field: Field,
    /// The value.
    pub text: Text,
    /// Its place.
    pub span: Span,
    /// Whether the policy writes it, as opposed to testing for it.
    pub is_written: bool,
    /// Whether it stands under `Not`.
    pub is_negated: bool,
}

impl Rule {
    /// How a message names it: ``queue `shared` ``.
    pub fn title(&self) -> String {
        format!("{} `{}`", if self.stage == Stage::Queue { "queue" } else { "rule" }, self.label)
    }
}

/// One map of `MatchingCriteria`.
#[derive(Debug)]
pub struct CriteriaSet {
    /// Its place.
    pub span: Span,
    /// All must hold.
    pub tests: Vec<Test>,
    /// Whether it matched through `Event: submit`, so that the rule's writes count as asked from then on.
    pub is_persistent: Id,
}

/// One key of the criteria or requirements.
#[derive(Debug)]
pub struct Test {
    /// Its place.
    pub span: Span,
    /// The key and its value as typed, on one line.
    pub text: String,
    /// Whether it holds.
    pub holds: Id,
    /// What it says, for wording a failure.
    pub claim: Claim,
}

/// What a test says.
#[derive(Debug)]
pub enum Claim {
    /// Something about one field.
    About(Box<Subject>, Check),
    /// A comparison of two numbers or texts of a kind, and the same in words.
    Comparison(Id, Comparison, Id, Kind, String),
    /// That these criteria do not match: as typed, and compiled.
    Not(String, Vec<CriteriaSet>),
    /// That one of these does. A generated test has only the words.
    AnyOf(Vec<String>, Vec<CriteriaSet>),
    /// Whatever an extension makes of it, perhaps in place of this built-in test.
    Guest(Option<Box<Test>>),
}

/// The field that a test reads.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Its name as typed, with the view.
    pub name: Text,
    /// The built-in field, if it is one.
    pub field: Option<Field>,
    /// What a message calls it. For a count, this is what is counted.
    pub noun: String,
    /// The field whose option a message tells the user to change.
    pub set_by: Option<Field>,
    /// For a count of jobs, how many of them are other jobs.
    pub others: Option<Id>,
    /// Its kind.
    pub kind: Kind,
    /// The value that the test saw.
    pub value: Id,
    /// Whether it counts as set.
    pub is_set: Id,
    /// For a fraction of a node: the CPUs asked for, the CPUs of the node, and the node's architecture.
    pub share: Option<[Id; 3]>,
}

/// What a test asks of a field.
#[derive(Debug)]
pub enum Check {
    /// To have one of these values, where [`Id::NONE`] is not to be set.
    OneOf(Vec<Id>),
    /// To be in the table of this name.
    InTable(Text),
    /// To be set, or not to be.
    Specified(bool),
    /// To compare so with a bound.
    Bound(Comparison, Id),
    /// To have a length that compares so.
    Length(Comparison, Id),
    /// To be a multiple.
    MultipleOf(Id),
    /// To match one of these patterns.
    Matches(Vec<Text>),
    /// To lie under one of these directories.
    Under(Vec<Id>),
}

/// A test that refuses the job if it fails.
#[derive(Debug)]
pub struct Requirement {
    /// The test.
    pub test: Test,
    /// The site's own words for the refusal.
    pub message: Option<Id>,
    /// The Slurm error.
    pub code: &'static str,
}

/// One key of `Apply`.
#[derive(Debug)]
pub struct Action {
    /// Its place.
    pub span: Span,
    /// The key and its value as typed, on one line.
    pub text: String,
    /// Whether it runs for each listed partition or QOS that matched, and not for the first alone.
    pub is_repeated: bool,
    /// What it does.
    pub effect: Effect,
}

/// What an action does.
#[derive(Debug)]
pub enum Effect {
    /// Writes fields. All values are worked out before any is written.
    Write {
        /// Whether the action needs a value that it does not have, which refuses the job.
        lacks_value: Id,
        /// The writes.
        assignments: Vec<Assignment>,
    },
    /// Sets a variable of a batch job. If the value is needed and there is none, the job is refused.
    SetVariable {
        /// The variable.
        name: Text,
        /// Whether to set it.
        when: Id,
        /// The value; an empty text unsets it.
        value: Id,
    },
    /// Tells the user.
    Warn(Id),
    /// Refuses the job.
    Reject(Id),
    /// Refuses the job if a condition holds.
    RejectIf {
        /// The condition.
        when: Id,
        /// What the user is told. It has a value whenever the condition holds.
        message: Id,
        /// The Slurm error.
        code: &'static str,
    },
    /// Makes one of [`Ir::calls`](super::Ir::calls), and does as it answers.
    Guest(usize),
    /// Runs one of [`Ir::scripts`](super::Ir::scripts), which may read and write anything.
    Script(usize),
}

/// A write to one field. Setting a field unsets its alternatives.
#[derive(Debug)]
pub struct Assignment {
    /// The field.
    pub field: Field,
    /// Whether to write it.
    pub when: Id,
    /// The value; none unsets the field.
    pub value: Id,
}

/// A call to an extension: an unknown function of the expressions here.
#[derive(Debug, Default)]
pub struct GuestCall {
    /// The index of the extension.
    pub extension: usize,
    /// The index of the hook in its manifest.
    pub hook: usize,
    /// The rule that makes the call.
    pub label: Text,
    /// The key's value: each scalar's path and text.
    pub argument: Vec<(Vec<String>, Id)>,
    /// For each declared read, its value and whether it is set.
    pub reads: Vec<(Id, Id)>,
    /// The fields that it may write.
    pub writes: Vec<Field>,
    /// The built-in key that it overrides.
    pub inherited: Option<Inherited>,
    /// What happens if it fails.
    pub on_failure: OnFailure,
}

/// What becomes of a job when a call to an extension fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnFailure {
    /// It is refused.
    #[default]
    Refuse,
    /// The rules go on as if the extension had nothing to say.
    Skip,
    /// The same, and the user is warned.
    Warn,
}

/// What a built-in key would do.
#[derive(Debug)]
pub enum Inherited {
    /// Whether its test holds.
    Test(Id),
    /// Its action.
    Action(Effect),
}

impl Effect {
    /// The expressions that bear on the verdict or the job. A message does not.
    pub fn operands(&self) -> Vec<Id> {
        match self {
            Self::Write { lacks_value, assignments } => {
                assignments.iter().flat_map(|write| [write.when, write.value]).chain([*lacks_value]).collect()
            }
            Self::RejectIf { when, .. } => vec![*when],
            Self::SetVariable { when, value, .. } => vec![*when, *value],
            Self::Warn(_) | Self::Reject(_) | Self::Guest(_) | Self::Script(_) => Vec::new(),
        }
    }

    /// The Slurm error if it refuses the job.
    pub fn code(&self) -> &'static str {
        if let Self::RejectIf { code, .. } = self { code } else { crate::codes::DENIED }
    }
}

impl GuestCall {
    /// The expressions that its answer depends on.
    pub fn operands(&self) -> Vec<Id> {
        let inherited = match &self.inherited {
            Some(Inherited::Test(holds)) => vec![*holds],
            Some(Inherited::Action(effect)) => effect.operands(),
            None => Vec::new(),
        };
        let reads = self.reads.iter().flat_map(|(value, is_set)| [*value, *is_set]);
        self.argument.iter().map(|(_, text)| *text).chain(reads).chain(inherited).collect()
    }
}
