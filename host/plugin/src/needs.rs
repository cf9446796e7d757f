//! A revision with what its policy needs of each call, which is worked out once.

use std::sync::Arc;

use jobweir_engine::Revision;
use jobweir_policy::{Decision, Field, Input, buffers, decide_watching_groups};

use crate::scratch;

pub struct Needs {
    pub revision: Arc<Revision>,
    pub batch_script: bool,
    pub buffers: bool,
    /// Whether it names a variable or a SPANK option.
    pub environment: bool,
    pub limits: bool,
    /// Whether some rule holds jobs.
    pub holds: bool,
    patterns: bool,
    fields: [bool; Field::ALL.len()],
}

impl Needs {
    pub fn of(revision: Arc<Revision>) -> Self {
        let policy = revision.policy();
        let mut fields = [false; Field::ALL.len()];
        Field::ALL.iter().for_each(|field| fields[*field as usize] = policy.reads(*field));
        let holds = policy.form().written().any(|field| field == Field::Hold);
        Self {
            // A Lua script asks the controller for the batch script, if it ever wants it.
            batch_script: policy.reads(Field::Script) && policy.script().is_none(),
            buffers: buffers::are_read_by(policy),
            environment: !policy.variables().is_empty() || !policy.form().spank.is_empty(),
            limits: policy.reads_limits(),
            holds,
            patterns: !policy.form().patterns.is_empty(),
            fields,
            revision,
        }
    }

    pub fn field(&self, field: Field) -> bool {
        self.fields[field as usize]
    }

    /// Also tells whether the decision turned on the owner's groups.
    ///
    /// A pattern keeps the states that each new text leads it to, and those would soon hold every scratch page.
    #[inline]
    pub fn decide(&self, input: &Input) -> (Decision, bool) {
        let decide = || decide_watching_groups(self.revision.policy(), input);
        if self.patterns { scratch::lasting(decide) } else { decide() }
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, thread};

    use super::*;

    #[test]
    fn a_pattern_holds_no_scratch_page_after_its_calls() {
        let folder = tempfile::tempdir().unwrap();
        let policy = folder.path().join("policy.yaml");
        let rule = "{Label: a, MatchingCriteria: {NameGlob: '*a????b*e'}, Apply: {Warn: a}}";
        fs::write(&policy, format!("preprocess: [{rule}]")).unwrap();
        let needs = Needs::of(Revision::load(&policy).unwrap().into());
        let (mut random, mut input) = (fastrand::Rng::with_seed(1), Input::default());
        for _ in 0..300 {
            input.request.set(Field::Name, String::from_iter((0..12).map(|_| random.char('a'..='e'))));
            let call = || scratch::lease().is_some_and(|_pages| needs.decide(&input).0.is_accepted());
            // Before Slurm 24.11, each call has a new thread.
            assert!(thread::scope(|scope| scope.spawn(call).join().unwrap()));
        }
        assert_eq!(scratch::pages_held(), 0);
    }
}
