//! Proves properties of a policy for all jobs, and finds how two policies differ.
//!
//! `model` turns a policy into the formulas of `logic`; `prover` asks a solver about them, for chains of updates
//! by induction; and `witness` turns each answer into commands and runs them through the real evaluator.
#![forbid(unsafe_code)]

mod induction;
mod logic;
mod model;
mod properties;
mod prover;
mod scenario;
mod search;
mod witness;

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jobweir_policy::yaml::Span;
use jobweir_policy::{ClusterFacts, Policy};
use serde::Serialize;

use self::prover::Prover;
pub use self::search::{TRIES, search};
pub use self::witness::Witness;

/// Formulas nest as deep as a policy is long, and are walked by recursion. Only what is used is ever mapped.
const STACK: usize = 2 << 30;

/// The setting of a proof.
#[derive(Clone)]
pub struct Options {
    /// The cluster's facts.
    pub facts: Arc<ClusterFacts>,
    /// How long one question may take before its answer is `unknown`.
    pub time_limit: Duration,
    /// When all that is still open becomes `unknown`.
    pub deadline: Option<Instant>,
    /// The present, in Unix seconds. An exception that has run out by then opens no invariant.
    pub now: i64,
}

/// What can be proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Property {
    /// Some submission or update makes a queue or rule act.
    Reachable,
    /// No job matches two queues of equal priority and no higher one.
    Unambiguous,
    /// No updates end in a job that would be refused if it were submitted so.
    UpdateSafe,
    /// An update ends as a fresh submission would.
    UpdateConsistent,
    /// One of the site's invariants holds.
    Invariant,
    /// Every QOS that the policy can write is in its `qos` section.
    QosDeclared,
    /// Two policies decide alike.
    Equivalent,
}

/// How a proof ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It holds, for all jobs.
    Proved,
    /// Neither could be shown.
    Unknown,
    /// It does not hold.
    Refuted,
}

/// The result for one property of one subject.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The property.
    pub property: Property,
    /// The queue, rule or invariant; none for the policy as a whole.
    pub subject: Option<String>,
    /// How it ended.
    pub outcome: Outcome,
    /// What the witness shows, what shadows the subject, or why the outcome is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The commands that show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// The site's reason for waiving the property.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
    /// For an invariant that is proved but for them, the exceptions that let a job break it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub opened_by: Vec<Opening>,
    /// Whether the subject is unreachable only for what the cluster's facts say, or do not say.
    #[serde(skip)]
    pub rests_on_facts: bool,
    /// The subject's place in the policy.
    #[serde(skip)]
    pub span: Option<Span>,
}

/// Jobs that between them reach all that can be reached in a policy.
#[derive(Default)]
#[non_exhaustive]
pub struct Suite {
    /// Each job with what it is for.
    pub cases: Vec<(String, Witness)>,
    /// What no job was found for, though there may be one.
    pub missed: Vec<String>,
}

/// An exception that lets a job break an invariant.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Opening {
    /// The exception, in words.
    pub exception: String,
    /// Such a job; absent if there were too many exceptions to try each.
    pub witness: Option<Witness>,
}

impl Options {
    /// The deadline for a step that may take `1 / parts` of the time limit.
    fn after_part(&self, parts: u32) -> Instant {
        self.at_most(Instant::now() + self.time_limit / parts)
    }

    fn at_most(&self, end: Instant) -> Instant {
        self.deadline.map_or(end, |deadline| deadline.min(end))
    }
}

impl Property {
    /// Those that [`prove`] decides.
    pub const OF_ONE_POLICY: [Self; 6] = [
        Self::Reachable,
        Self::Unambiguous,
        Self::UpdateSafe,
        Self::UpdateConsistent,
        Self::Invariant,
        Self::QosDeclared,
    ];
}

impl From<Property> for &str {
    fn from(property: Property) -> Self {
        // The variants are in the order of `PROPERTIES`. The last one compares two policies.
        jobweir_policy::section_keys::PROPERTIES.get(property as usize).unwrap_or(&"equivalent")
    }
}

/// How far [`prove_with_progress`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The property that it is at.
    pub property: Property,
    /// How many questions are settled. Each rule's reach is one, each invariant, and each other property.
    pub settled: usize,
    /// How many there are.
    pub questions: usize,
}

/// Decides these properties of a policy. Fails only if no thread can be started.
pub fn prove(policy: &Policy, wanted: &[Property], options: &Options) -> std::io::Result<Vec<Finding>> {
    prove_with_progress(policy, wanted, options, &|_| ())
}

/// Like [`prove`], and reports each step.
pub fn prove_with_progress(
    policy: &Policy,
    wanted: &[Property],
    options: &Options,
    report: &(dyn Fn(Progress) + Sync),
) -> std::io::Result<Vec<Finding>> {
    let (ir, settings) = (policy.ir(), &policy.ir().settings);
    let parts = |property: &Property| match property {
        Property::Reachable => Some(properties::own_rules(ir).len()),
        Property::Invariant => Some(ir.invariants.len()),
        _ => None,
    };
    let questions = wanted.iter().map(|property| parts(property).unwrap_or(1)).sum();
    let mut findings = with_large_stack(|| {
        let (anyone, ordinary) = (Prover::new(vec![policy], options, false), OnceCell::new());
        let untrusted = || match settings.trusts_administrators {
            true => ordinary.get_or_init(|| Prover::new(vec![policy], options, true)),
            false => &anyone,
        };
        let settled = Cell::new(0);
        let decide = |&property: &Property| {
            let advance = |steps| {
                settled.set(settled.get() + steps);
                report(Progress { property, settled: settled.get(), questions });
            };
            advance(0);
            let findings = match property {
                Property::Reachable => properties::reachable(&anyone, &|| advance(1)),
                Property::Unambiguous => properties::unambiguous(&anyone),
                Property::UpdateSafe => properties::update_safe(untrusted()),
                Property::UpdateConsistent => properties::update_consistent(untrusted()),
                Property::Invariant => properties::invariants(untrusted(), &|| advance(1)),
                Property::QosDeclared => properties::qos_declared(&anyone),
                Property::Equivalent => Vec::new(),
            };
            advance(parts(&property).map_or(1, |_| 0));
            findings
        };
        wanted.iter().flat_map(decide).collect::<Vec<_>>()
    })?;
    for finding in &mut findings {
        finding.waived = settings.waivers.get(<&str>::from(finding.property)).map(ToString::to_string);
    }
    Ok(findings)
}

/// Proves two policies equivalent, or gives a finding for each kind of difference.
pub fn diff(old: &Policy, new: &Policy, options: &Options) -> std::io::Result<Vec<Finding>> {
    with_large_stack(|| properties::differences(&Prover::new(vec![old, new], options, false)))
}

/// Finds jobs for every set of criteria, every requirement, and both sides of every bound.
pub fn suite(policy: &Policy, options: &Options) -> std::io::Result<Suite> {
    with_large_stack(|| properties::suite(&Prover::new(vec![policy], options, false)))
}

fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work)?;
        Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
