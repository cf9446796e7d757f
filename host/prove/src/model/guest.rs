//! An extension's or a script's answer, as an unknown function of all that it is handed.

use jobweir_policy::extension::Role;
use jobweir_policy::ir::{Effect, Expr, GuestCall, Inherited, OnFailure, Rule};
use jobweir_policy::{Field, Trait};

use super::frame::Frame;
use super::inputs::Origin;
use super::{CHOICES, within};
use crate::logic::{Bit, Operation, Sort, Term};

/// What an action does: whether it refuses, and what it writes.
pub(super) struct ActionResult {
    pub refuses: Bit,
    /// Each field with when it is written, and what.
    pub writes: Vec<(Field, Bit, Term)>,
}

/// What is handed to an extension.
struct GuestInput {
    function: String,
    operands: Vec<Term>,
    /// A key whose value cannot be worked out is not called.
    is_asked: Bit,
}

impl Frame<'_> {
    pub fn outcome(&mut self, effect: &Effect) -> ActionResult {
        let logic = self.logic;
        match effect {
            Effect::Write { lacks_value, assignments } => {
                let refuses = self.holds(*lacks_value);
                let writes = assignments.iter().map(|write| {
                    (write.field, logic.all([!refuses, self.holds(write.when)]), self.value(write.value))
                });
                ActionResult { refuses, writes: writes.collect() }
            }
            Effect::SetVariable { when, value, .. } => {
                let (when, value) = (self.holds(*when), self.value(*value));
                ActionResult { refuses: logic.all([when, !logic.is_set(value)]), writes: Vec::new() }
            }
            Effect::Warn(_) => ActionResult { refuses: Bit::FALSE, writes: Vec::new() },
            Effect::Reject(_) => ActionResult { refuses: Bit::TRUE, writes: Vec::new() },
            Effect::RejectIf { when, .. } => ActionResult { refuses: self.holds(*when), writes: Vec::new() },
            Effect::Script(script) => {
                let is_a_member = |field: &Field| field.is_writable() || !field.row().lua_request.is_empty();
                let is_sent = |it: &Expr| matches!(it, Expr::Variable(_) | Expr::Stored(_, Field::Script));
                let tests = self.ir.rules.iter().chain(&self.ir.invariants).flat_map(Rule::tests);
                let reads_buffers = within(self.ir, tests.map(|test| test.holds))
                    .any(|it| matches!(it, Expr::Stored(_, field) if field.is(Trait::Buffer)));
                if reads_buffers || within(self.ir, self.ir.seen.iter().copied()).any(is_sent) {
                    logic.mark_incomplete("a Lua script may rewrite the batch script, variables or burst buffers that rules read");
                }
                let question = self.question_for_script(*script);
                let mut result = self.unknown_action(&question, Field::stored().filter(is_a_member));
                // It may write a list of partitions or QOS, as a user may.
                for (field, _, value) in
                    result.writes.iter_mut().filter(|(field, ..)| CHOICES.contains(field))
                {
                    *value =
                        logic.only_if(logic.is_set(*value), self.world.any_text(*field, Origin::Submission));
                }
                result
            }
            Effect::Guest(call) => {
                let call = &self.ir.calls[*call];
                let question = self.question(call);
                let ActionResult { refuses, mut writes } =
                    self.unknown_action(&question, call.writes.iter().copied());
                if let Some(&(_, when, _)) = writes.iter().find(|(field, ..)| *field == Field::Features) {
                    // It comes first, so that the extension's own edit of `Prefer` stands.
                    writes.insert(0, (Field::Prefer, when, Term::None));
                }
                ActionResult { refuses, writes }
            }
        }
    }

    fn unknown_action(&self, question: &GuestInput, fields: impl Iterator<Item = Field>) -> ActionResult {
        let logic = self.logic;
        let refuses = logic.any([!question.is_asked, self.answer(question, "refuses", Sort::Flag).holds()]);
        let write = |field: Field| {
            let is_edited = self.answer(question, &format!("edits {field:?}"), Sort::Flag).holds();
            let value = self.fit(field, self.answer(question, field.name(), Sort::Optional(field.kind())));
            (field, logic.all([!refuses, is_edited]), value)
        };
        ActionResult { refuses, writes: fields.map(write).collect() }
    }

    /// A script gets the job as it stands. Its two functions have nothing to do with each other.
    fn question_for_script(&self, script: usize) -> GuestInput {
        let function = format!("{} {}", self.ir.scripts[script].identity(), self.before.is_some());
        let operands = Field::stored().map(|field| self.logic.atoms(self.job[field])).collect();
        GuestInput { function, operands, is_asked: Bit::TRUE }
    }

    pub(super) fn guest_value(&mut self, call: &GuestCall) -> Term {
        let question = self.question(call);
        let sort =
            if let Role::Derive(kind) = self.ir.hook(call).role { Sort::Optional(kind) } else { Sort::Flag };
        self.logic.only_if(question.is_asked, self.answer(&question, "answers", sort))
    }

    fn answer(&self, question: &GuestInput, part: &str, sort: Sort) -> Term {
        self.logic.apply(
            Operation::Unknown(format!("{} {part}", question.function).into()),
            &question.operands,
            sort,
        )
    }

    fn question(&mut self, call: &GuestCall) -> GuestInput {
        let (logic, ir) = (self.logic, self.ir);
        let is_transient =
            |expression: &Expr| matches!(expression, Expr::Variable(_) | Expr::Stored(_, Field::Script));
        if self.before.is_some() && within(ir, call.reads.iter().map(|(value, _)| *value)).any(is_transient) {
            logic.mark_incomplete(
                "an extension reads the script or environment, which an update does not have",
            );
        }
        let mut operands: Vec<_> = call.argument.iter().map(|(_, text)| self.value(*text)).collect();
        let mut is_asked = logic.all(operands.iter().map(|text| logic.is_set(*text)));
        operands.extend(
            call.reads.iter().flat_map(|(value, is_set)| [self.value(*value), self.holds(*is_set).into()]),
        );
        match &call.inherited {
            Some(Inherited::Test(holds)) => operands.push(self.holds(*holds).into()),
            Some(Inherited::Action(effect)) => {
                let inherited = self.outcome(effect);
                if let Effect::Write { .. } = effect {
                    is_asked = logic.all([is_asked, !inherited.refuses]);
                }
                operands.extend(
                    inherited
                        .writes
                        .iter()
                        .flat_map(|(_, when, value)| [(*when).into(), logic.only_if(*when, *value)]),
                );
            }
            None => {}
        }
        let paths: Vec<_> = call.argument.iter().map(|(path, _)| path).collect();
        // A call that may be skipped is another function than the extension's own.
        let may_be_skipped = call.on_failure != OnFailure::Refuse;
        let function = format!(
            "{} {} {:?} {paths:?} {may_be_skipped}",
            ir.extensions[call.extension].1.identity(),
            call.hook,
            call.label
        );
        GuestInput {
            function,
            operands: operands.into_iter().map(|operand| logic.atoms(operand)).collect(),
            is_asked,
        }
    }
}
