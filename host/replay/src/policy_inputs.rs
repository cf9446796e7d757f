//! What the policies of a replay read of a submission. Jobs that agree in all of it are decided alike.

use std::collections::BTreeSet;

use jobweir_policy::ir::{Context, Effect, Expr, Fact};
use jobweir_policy::script::Script;
use jobweir_policy::spank::SpankOption;
use jobweir_policy::{Field, Input, Policy, Storage, UserFacts, Value};

use crate::reach;

/// What a report calls the limits of QOS, allocations and fair shares, when a history lacks them.
pub(crate) const LIMITS: &str = "accounting limits";

/// All that some policies read or write.
#[derive(Default)]
pub(crate) struct PolicyInputs {
    /// The fields, derived ones included, on which a verdict or a write may depend.
    pub read: BTreeSet<Field>,
    /// The stored ones among them, but for those that only help to guess one that a job leaves unset.
    needed: BTreeSet<Field>,
    /// The fields that an action may change.
    pub written: BTreeSet<Field>,
    /// The environment variables.
    pub variables: BTreeSet<String>,
    /// The SPANK options.
    pub spank: Vec<SpankOption>,
    /// Whether each stored field bears on a decision, by its place in the table.
    matters: Vec<bool>,
    /// Whether a policy reads the limits of QOS, allocations or fair shares.
    pub reads_limits: bool,
    /// Whether one reads a field for burst buffers.
    pub reads_buffers: bool,
    /// Whether one counts other jobs, so that the calls must be judged in order.
    pub reads_counts: bool,
    reads_name: bool,
    reads_user_facts: bool,
    /// The stored fields that the rules' expressions hold, those in messages included.
    quoted: BTreeSet<Field>,
    /// A script may read any field, and the user's name and facts.
    pub has_script: bool,
}

impl PolicyInputs {
    pub fn of<'p>(policies: impl IntoIterator<Item = &'p Policy>) -> Self {
        let mut inputs = Self::default();
        for policy in policies {
            let ir = policy.ir();
            inputs.variables.extend(policy.variables().iter().map(ToString::to_string));
            for option in &ir.spank {
                if inputs.spank.iter().all(|known| known.key != option.key) {
                    inputs.spank.push(option.clone());
                }
            }
            ir.scripts.iter().for_each(|script| inputs.add_script(&**script));
            if policy.script().is_some() {
                continue;
            }
            inputs.reads_limits |= policy.reads_limits();
            inputs.reads_counts |= policy.reads_counts();
            inputs.reads_buffers |= policy.reads_buffers();
            let is_read =
                |field: &&Field| policy.reads(**field) && (ir.scripts.is_empty() || !field.is_stored());
            inputs.read.extend(Field::ALL.iter().filter(is_read).chain(&reach::needed_fields(ir)));
            let effects = ir.rules.iter().flat_map(|rule| &rule.actions).map(|action| &action.effect);
            for field in
                effects.filter(|it| !matches!(it, Effect::Script(_))).flat_map(|it| ir.written_by(it))
            {
                inputs.written.extend(field.row().alternatives.iter().chain([&field]));
            }
            reach::expressions(ir).for_each(|expression| inputs.add_expression(expression));
            inputs.needed.extend(reach::needed_fields(ir));
        }
        // All but verbatim fields go into the note, whose length can refuse a job.
        let matters = |field: Field| inputs.touches(field) || field.row().storage != Storage::Verbatim;
        inputs.matters = Field::stored().map(matters).collect();
        inputs
    }

    /// Takes a script to read the fields that its text mentions, so that only those are reported missing.
    fn add_script(&mut self, script: &dyn Script) {
        let mentioned = || Field::stored().filter(|field| script.mentions().fields.contains(field));
        self.read.extend(mentioned().chain([Field::Uid, Field::Interactive]));
        self.needed.extend(mentioned());
        (self.has_script, self.reads_name) = (true, true);
    }

    /// The fields to recover from a history.
    pub fn wanted(&self) -> impl Iterator<Item = Field> {
        Field::ALL
            .iter()
            .copied()
            .filter(|field| self.touches(*field) || self.has_script && field.is_stored())
            .chain(self.reads_counts.then_some(Field::EndTime))
    }

    fn add_expression(&mut self, expression: &Expr) {
        match expression {
            Expr::Context(Context::User | Context::Actor) => self.reads_name = true,
            Expr::Context(
                Context::Uid | Context::Groups | Context::ActorIsAdmin | Context::DefaultAccount,
            )
            | Expr::Fact(
                Fact::DefaultQos(..) | Fact::OfAssociation(..) | Fact::MayUse(..) | Fact::Coordinates(_),
            ) => self.reads_user_facts = true,
            Expr::Stored(_, field) => _ = self.quoted.insert(*field),
            _ => {}
        }
    }

    pub fn reads(&self, field: Field) -> bool {
        self.read.contains(&field)
    }

    /// Whether it is worth telling that a history lacks the field.
    pub fn needs(&self, field: Field) -> bool {
        field.is_public() && self.reads(field) && (!field.is_stored() || self.needed.contains(&field))
    }

    /// Whether a policy reads, writes or quotes the field.
    pub fn touches(&self, field: Field) -> bool {
        self.reads(field) || self.written.contains(&field) || self.quoted.contains(&field)
    }

    /// Whether a stored field can bear on a decision.
    pub fn matters(&self, field: Field) -> bool {
        self.matters.get(field as usize) == Some(&true)
    }

    /// Writes the cache key: all that the policies read of a submission, whose user's facts, but for the id and groups,
    /// must be the cluster's. Equal keys mean equal verdicts, queues and writes, unless a rule reads the clock.
    pub fn write_key(&self, input: &Input, key: &mut Vec<u8>) {
        key.clear();
        let has_facts = || input.actor_is_admin || input.user_facts != UserFacts::default();
        let is_user_seen = self.reads_name || self.reads_user_facts && has_facts();
        key.push(is_user_seen.into());
        if is_user_seen {
            write_text(&input.user, key);
            key.extend(input.user_facts.uid.map_or(-1, i64::from).to_le_bytes());
            key.extend(input.user_facts.groups.len().to_le_bytes());
            input.user_facts.groups.iter().for_each(|group| write_text(group, key));
        }
        write_text(input.cluster.name.as_deref().unwrap_or_default(), key);
        input.environment.iter().flat_map(<[_; 2]>::from).for_each(|text| write_text(text, key));
        key.push(0xfe);
        for option in &self.spank {
            write_text(input.spank.get(&option.key).map_or("", |value| value), key);
        }
        for (field, value) in input.request.iter().filter(|(field, _)| self.matters(*field)) {
            key.push(field as u8);
            match value {
                Value::Flag(flag) => key.push((*flag).into()),
                Value::Number(number) => key.extend(number.to_le_bytes()),
                Value::Text(text) => write_text(text, key),
            }
        }
    }
}

/// UTF-8 never holds the byte 0xff, so it marks the end.
fn write_text(text: &str, key: &mut Vec<u8>) {
    key.extend(text.as_bytes());
    key.push(0xff);
}
