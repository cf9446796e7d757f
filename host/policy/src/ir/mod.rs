//! The intermediate representation (IR) that a policy compiles to. The evaluator runs it and the prover reads it.

mod accounting;
mod builder;
mod constants;
mod count;
mod expression;
mod grant;
mod index;
mod operation;
mod optimizations;
mod reads;
mod rule;
mod sections;
mod walks;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::tz::TimeZone;

pub use self::accounting::{AssociationFact, PartitionFact, QosFact};
pub(crate) use self::builder::Builder;
pub use self::count::{Count, JobState};
pub use self::expression::{Context, Expr, Fact, Id, Source};
pub use self::grant::{Choices, GrantIr, Granted};
pub(crate) use self::index::Index;
pub use self::operation::{Binary, Edit, Unary};
pub(crate) use self::optimizations::{Optimizations, Overlay};
pub(crate) use self::reads::Reads;
pub use self::rule::{
    Action, Assignment, Check, Claim, CriteriaSet, Effect, Exception, GuestCall, Inherited, Mention,
    OnFailure, Requirement, Rule, Stage, Subject, Test,
};
pub(crate) use self::sections::entries;
pub use self::sections::{Declarations, License, OfferedModes, Outage, SERVICE_LEVEL_KEYS, Sibling};
pub use self::walks::reached;
pub use crate::allocation::{Measure, Size};
use crate::extension::{Extension, Hook, Role};
use crate::job::set::FieldSet;
use crate::script::Script;
use crate::syntax::dates;
pub use crate::syntax::operators::{Arithmetic, Comparison};
use crate::syntax::pattern::Pattern;
use crate::yaml::{Diagnostics, Sources};
use crate::{Field, Job, Kind, Text, Trait};

/// The fields of which a job may list several, for Slurm to choose from.
pub const CHOICES: [Field; 2] = [Field::Partition, Field::Qos];

/// The fields that Slurm defaults only at submission, each with the internal field that holds that default in an
/// update.
pub const FILLED: [(Field, Field); 4] = [
    (Field::Account, Field::FilledAccount),
    (Field::Qos, Field::FilledQos),
    (Field::Partition, Field::FilledPartition),
    (Field::TimeLimit, Field::FilledTimeLimit),
];

/// A checked policy, ready to decide.
pub struct Policy {
    pub(crate) ir: Ir,
    pub(crate) optimizations: Optimizations,
    pub(crate) warnings: Diagnostics,
    /// Whether its one script judges every call alone.
    pub(crate) is_script: bool,
}

impl Policy {
    /// The warnings from loading the file.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// Whether the policy may read a field. `Script` and `Groups` need be supplied only if it does.
    pub fn reads(&self, field: Field) -> bool {
        self.ir.reads.contains(&field)
    }

    /// Whether the policy may read the limits of a QOS, an allocation or a fair share. Only then need the facts
    /// hold them.
    #[doc(hidden)]
    pub fn reads_limits(&self) -> bool {
        self.ir.has_prechecks
            || self.ir.shows_facts
            || Field::having(Trait::FromUsage).any(|field| self.reads(field))
    }

    /// Whether it needs the fields for burst buffers.
    #[doc(hidden)]
    pub fn reads_buffers(&self) -> bool {
        self.ir.reads.iter().any(|field| crate::buffers::is_about_them(*field))
    }

    /// Removes the burst buffer fields from a submission if the policy does not read them. If it does, a job without a
    /// buffer gets `BurstBuffer: false`, so that the journal can tell "no buffer" from "not checked".
    #[doc(hidden)]
    pub fn settle_buffers(&self, request: &mut Job) {
        if !self.reads_buffers() {
            Field::having(Trait::Buffer).for_each(|field| request.put(field, None));
        } else if request.get(Field::BurstBuffer).is_none() {
            request.set(Field::BurstBuffer, false);
        }
    }

    /// Whether it runs a script or an extension.
    #[doc(hidden)]
    pub fn has_guests(&self) -> bool {
        !self.ir.scripts.is_empty() || !self.ir.extensions.is_empty()
    }

    /// Whether some rule reads one of its `counts`.
    #[doc(hidden)]
    pub fn reads_counts(&self) -> bool {
        self.ir.counts.iter().any(|count| count.is_read)
    }

    /// Whether the rules read or write a stored field.
    #[doc(hidden)]
    pub fn goes_by(&self, field: Field) -> bool {
        self.ir.update.touched.contains(field)
    }

    /// The environment variables that the policy reads.
    pub fn variables(&self) -> &[Text] {
        &self.ir.variables
    }

    /// The script that judges jobs, if the policy is one. Its IR then has no rules.
    #[doc(hidden)]
    pub fn script(&self) -> Option<&dyn Script> {
        self.ir.scripts.first().filter(|_| self.is_script).map(|script| &**script)
    }

    /// The IR, for jobweir's own tools. It is not a stable interface.
    #[doc(hidden)]
    pub fn ir(&self) -> &Ir {
        &self.ir
    }
}

impl std::fmt::Debug for Policy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.ir.rules.iter().map(|rule| &rule.label)).finish()
    }
}

/// A set of names, each perhaps with a value.
pub type Table = IndexMap<Text, Option<Text>>;

/// Everything that a policy compiled to.
#[derive(Default)]
pub struct Ir {
    /// The expressions. Each refers only to those before it.
    pub expressions: Vec<Expr>,
    /// The rules and queues, in the order in which they are tried.
    pub rules: Vec<Rule>,
    /// What should hold of every accepted job. No decision depends on them.
    pub invariants: Vec<Rule>,
    /// The `counts` section.
    pub counts: Vec<Count>,
    /// The exceptions of all rules.
    pub exceptions: Vec<Exception>,
    /// What each extension says of itself.
    pub descriptions: Vec<crate::description::Description>,
    /// The variables that some action sets.
    pub written_variables: BTreeSet<Text>,
    /// The files that have a `MaxAge`, by their paths from the policy's folder, with that in seconds.
    pub max_ages: Vec<(String, i64)>,
    /// The `settings` section.
    pub settings: Settings,
    /// The `qos` and `accounts` sections.
    pub declarations: Declarations,
    /// The `licenses` section. Its rules do the work; this is for the users' page.
    pub licenses: Vec<License>,
    /// The names in `architectures`, for the users' page.
    pub architectures: Vec<Text>,
    /// What templates read: the field if it is a built-in one, and what a message calls it. This is for the users' page.
    pub named: BTreeMap<Id, (Option<Field>, String)>,
    /// The `modes` section, for the users' page.
    pub modes: Vec<OfferedModes>,
    /// The `federation` section.
    pub federation: Vec<Sibling>,
    /// The `spank` section.
    pub spank: Vec<crate::spank::SpankOption>,
    /// Patterns, by the index that expressions hold.
    pub patterns: Vec<Pattern>,
    /// Tables, by the index that expressions hold.
    pub tables: Vec<Table>,
    /// The extensions with their names, by the index that calls hold.
    pub extensions: Vec<(Text, Arc<dyn Extension>)>,
    /// The Lua scripts, by the index that effects hold.
    pub scripts: Vec<Arc<dyn Script>>,
    /// The calls to extensions, by the index that expressions and effects hold.
    pub calls: Vec<GuestCall>,
    /// What depends on the allocation that Slurm will choose.
    pub grant: GrantIr,
    /// What an update means.
    pub update: UpdateIr,
    /// What Slurm puts in the record for a field that a submission leaves unset.
    pub recorded: Vec<(Field, Id)>,
    /// The [`Expr::CapturedAtSubmit`] expressions, all of which an accepted submission must remember.
    pub seen: Vec<Id>,
    /// Maps the key of such an expression to the key that jobweir 0.1 used for it in notes.
    pub(crate) old_keys: BTreeMap<Text, Text>,
    /// How many [`Expr::Memoized`] there are.
    pub memo_slots: usize,
    /// The files that spans point into.
    pub sources: Sources,
    /// Whether any rule is an [accounting precheck](Rule::is_precheck).
    pub has_prechecks: bool,
    /// Whether some hook reads the cluster's facts.
    pub(crate) shows_facts: bool,
    pub(crate) reads: BTreeSet<Field>,
    /// The host and resource lists among `reads`. Their counts are checked before any rule runs.
    pub(crate) counted: FieldSet,
    pub(crate) variables: Vec<Text>,
}

impl Ir {
    /// The indices of one stage's rules.
    pub fn stage(&self, stage: Stage) -> Range<usize> {
        self.rules.partition_point(|rule| rule.stage < stage)
            ..self.rules.partition_point(|rule| rule.stage <= stage)
    }

    /// The fields that an effect may assign.
    pub fn written_by(&self, effect: &Effect) -> Vec<Field> {
        match effect {
            Effect::Write { assignments, .. } => assignments.iter().map(|write| write.field).collect(),
            Effect::Guest(call) => {
                let declared = &self.calls[*call].writes;
                let prefer = declared.contains(&Field::Features).then_some(Field::Prefer);
                declared.iter().copied().chain(prefer).collect()
            }
            Effect::Script(_) => Field::stored().filter(|field| field.is_writable()).collect(),
            Effect::Warn(_) | Effect::Reject(_) | Effect::RejectIf { .. } | Effect::SetVariable { .. } => {
                Vec::new()
            }
        }
    }

    /// The zone in which the site's dates are written.
    pub fn time_zone(&self) -> TimeZone {
        self.settings.time_zone.clone()
    }

    /// Whether a name in [`Input::counts`](crate::Input::counts) is that of one of its counts.
    pub fn has_count(&self, entry: &str) -> bool {
        self.counts.iter().any(|count| Some(count.rule.label.as_str()) == entry.split('[').next())
    }

    /// An exception in words, for `explain`, the log and the journal.
    pub fn describe_exception(&self, index: usize) -> String {
        let Exception { rule, reason, criteria, until, .. } = &self.exceptions[index];
        let jobs = criteria.as_ref().map(|criteria| format!(" for `{criteria}`")).unwrap_or_default();
        let until = until.map(|until| format!(" until {}", dates::show(until, &self.settings.time_zone)));
        let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("the exception to {rule}{jobs}{}{reason}", until.unwrap_or_default())
    }

    /// The fields that extensions add, with their kinds.
    pub fn guest_fields(&self) -> impl Iterator<Item = (&str, Kind)> {
        self.hooks().filter_map(|hook| {
            if let Role::Derive(kind) = hook.role { Some((hook.name.as_str(), kind)) } else { None }
        })
    }

    /// The hooks of all extensions.
    pub fn hooks(&self) -> impl Iterator<Item = &Hook> {
        self.extensions.iter().flat_map(|(_, extension)| &extension.manifest().hooks)
    }

    /// The hook that a call goes to.
    pub fn hook(&self, call: &GuestCall) -> &Hook {
        &self.extensions[call.extension].1.manifest().hooks[call.hook]
    }

    /// An expression.
    pub fn expression(&self, id: Id) -> &Expr {
        &self.expressions[id.index()]
    }
}

/// The `settings` section.
#[derive(Debug)]
pub struct Settings {
    /// `Note`.
    pub keeps_note: bool,
    /// The properties that need not hold, each with the reason.
    pub waivers: BTreeMap<Text, Text>,
    /// `TrustAdministrators`.
    pub trusts_administrators: bool,
    /// `TimeZone`, or else that of the machine which loaded the policy.
    pub time_zone: TimeZone,
    /// Whether `TimeZone` is given.
    pub names_time_zone: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            keeps_note: true,
            waivers: BTreeMap::new(),
            trusts_administrators: false,
            time_zone: TimeZone::UTC,
            names_time_zone: false,
        }
    }
}

/// The meaning of an update, as expressions over the request, the record and the job's previous state.
#[derive(Default)]
pub struct UpdateIr {
    /// Each field of the job that the user has now asked for.
    pub merged: Vec<(Field, Id)>,
    /// Whether the policy judges the update at all.
    pub is_judged: Id,
    /// For each number that Slurm cannot unset, its recorded value if the rules have left it unset.
    pub kept: Vec<(Field, Id)>,
    /// Each field of the job after an update that the rules do not judge.
    pub left: Vec<(Field, Id)>,
    /// Each field of the job after an update that the rules have judged and accepted.
    pub settled: Vec<FieldAfterUpdate>,
    /// The updates that Slurm cannot carry out.
    pub denials: Vec<Denial>,
    /// The fields that the rules read or write.
    pub(crate) touched: FieldSet,
    /// Whether the rules see every update, or every release.
    pub(crate) sees_all: bool,
    /// Whether they read or write the fields from which Slurm derives a total of CPUs.
    pub(crate) counts_cpus: bool,
    /// Whether some rule holds jobs.
    pub(crate) holds: bool,
    /// Whether every job needs a note, because the rules read something that Slurm's record does not show.
    pub(crate) needs_note: bool,
    /// The fields that are read or overwritten by a rule which also reads the script or the environment.
    pub(crate) bound_by_script: FieldSet,
    /// What each expression reads.
    pub(crate) reads: Vec<Reads>,
}

/// What becomes of one field once the rules have accepted an update.
pub struct FieldAfterUpdate {
    /// The field.
    pub field: Field,
    /// Its value afterwards, without Slurm's defaults.
    pub result: Id,
    /// Whether the request must be altered.
    pub alters: Id,
    /// What the request must then carry.
    pub value_to_send: Id,
}

/// A write that Slurm would deny, or would only pretend to make.
pub struct Denial {
    /// The field.
    pub field: Field,
    /// Whether the update needs that write.
    pub when: Id,
    /// What Slurm will not do.
    pub reason: &'static str,
}
