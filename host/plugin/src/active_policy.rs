//! The revision in force, with what its policy reads of each call, which is worked out once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jobweir_engine::Revision;
use jobweir_policy::Field;
use jobweir_policy::ir::{Context, Expr, reached};
use jobweir_policy::script::ScriptState;

pub struct ActivePolicy {
    pub revision: Arc<Revision>,
    pub batch_script: bool,
    pub buffers: bool,
    /// Whether it names a variable or a SPANK option.
    pub environment: bool,
    pub limits: bool,
    pub counts: bool,
    /// Whether a count's `Of` tests the name or the groups of a job's owner.
    pub counts_read_logins: bool,
    /// Whether some rule holds jobs.
    pub holds: bool,
    /// Whether it runs a script or an extension.
    pub has_guests: bool,
    scripts: Mutex<ScriptState>,
    fields: [bool; Field::ALL.len()],
}

impl ActivePolicy {
    pub fn of(revision: Arc<Revision>) -> Self {
        let policy = revision.policy();
        let mut fields = [false; Field::ALL.len()];
        Field::ALL.iter().for_each(|field| fields[*field as usize] = policy.reads(*field));
        let holds = policy.ir().written().any(|field| field == Field::Hold);
        let ir = policy.ir();
        let of_counts = ir.counts.iter().flat_map(|count| count.rule.criteria_tests()).map(|test| test.holds);
        let is_of_a_login = |id| matches!(ir.expression(id), Expr::Context(Context::User | Context::Groups));
        Self {
            counts: policy.reads_counts(),
            counts_read_logins: reached(of_counts, |id| ir.expression(id).operands())
                .into_iter()
                .any(is_of_a_login),
            batch_script: policy.reads(Field::Script),
            buffers: policy.reads_buffers(),
            environment: !policy.variables().is_empty() || !policy.ir().spank.is_empty(),
            limits: policy.reads_limits(),
            holds,
            has_guests: policy.has_guests(),
            scripts: Mutex::default(),
            fields,
            revision,
        }
    }

    /// Waits for the turn of the policy's Lua scripts, if it has any.
    pub fn scripts(&self) -> Option<MutexGuard<'_, ScriptState>> {
        let has_any = !self.revision.policy().ir().scripts.is_empty();
        has_any.then(|| self.scripts.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn reads(&self, field: Field) -> bool {
        self.fields[field as usize]
    }
}
