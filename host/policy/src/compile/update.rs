//! The meaning of an update: how it merges with what was asked before, and what Slurm can then write.

use std::collections::BTreeSet;

use super::derived::{DerivedJob, mincpus_is_a_copy};
use crate::ir::{
    Arithmetic, Binary, Builder, Comparison, Context, Denial, Effect, Expr, FILLED, FieldAfterUpdate, Id, Ir,
    Reads, Source, Unary, UpdateIr,
};
use crate::job::set::FieldSet;
use crate::{Access, Field, Kind, Release, Storage, Trait};

/// `read` and `written` are the stored fields that the rules touch.
pub(super) fn ir(
    b: &Builder,
    plain: &DerivedJob,
    read: &BTreeSet<Field>,
    written: &BTreeSet<Field>,
    watches_updates: bool,
    has_scripts: bool,
) -> UpdateIr {
    let update = Update { b, plain };
    let kept = || Field::stored().filter(|field| field.row().storage != Storage::Transient);
    let touched = || kept().filter(|field| read.contains(field) || written.contains(field));
    let others_named =
        Field::stored().filter(|field| *field != Field::Hold).map(|field| update.carries(field));
    // A script sees holds, as under Slurm. They may come with members that are no fields.
    let is_hold = if has_scripts {
        Id::FALSE
    } else {
        b.all([update.carries(Field::Hold), b.not(b.any(others_named))])
    };
    let matters =
        if watches_updates { Id::TRUE } else { b.any(touched().map(|field| update.changes(field))) };
    let unjudged = |field| (field, update.overlaid(Source::RecordWithoutDefaults, field));
    let unaltered =
        |field, result| FieldAfterUpdate { field, result, alters: Id::FALSE, value_to_send: Id::NONE };
    let settled = |field| match written.contains(&field) {
        // The evaluator writes `Hold` itself, since that depends on whether an operator has released the job.
        true if field == Field::Hold => {
            let sources = [Source::Current, Source::RecordWithoutDefaults];
            unaltered(field, b.first(sources.map(|source| b.stored(source, field))))
        }
        true => update.after_write(field),
        false if field == Field::CpusPerNodeAtLeast && touched().any(|field| field == Field::CpusPerTask) => {
            update.mincpus_after_update()
        }
        false => unaltered(field, unjudged(field).1),
    };
    let bears_on_rules =
        |field: Field| touched().any(|other| other == field || other.row().alternatives.contains(&field));
    let counts_nodes = touched().any(|field| matches!(field, Field::Nodes | Field::NodesUpTo));
    let settled = |field| match field {
        Field::NodesUpTo if counts_nodes => update.move_upper_end(settled(field)),
        _ => settled(field),
    };
    let settled: Vec<_> = kept().map(settled).collect();
    let merged = |field| {
        if counts_nodes { update.merged(field) } else { update.overlaid(Source::PreviouslyAsked, field) }
    };
    let is_a_stuck_number = |field: &Field| {
        // A range of nodes that the rules no longer write is replaced.
        field.kind().is_number() && !matches!(field, Field::Nodes | Field::NodesUpTo) && read.contains(field)
    };
    let stuck: Vec<_> =
        written.iter().copied().filter(is_a_stuck_number).map(|field| (field, update.kept(field))).collect();
    let denials = settled
        .iter()
        .filter(|settled| bears_on_rules(settled.field))
        .flat_map(|settled| update.denials(settled));
    let still_stuck = stuck.iter().map(|(field, kept)| Denial {
        field: *field,
        when: b.is_set(*kept),
        reason: "Slurm cannot unset it",
    });
    let holds = written.contains(&Field::Hold);
    UpdateIr {
        merged: kept()
            .map(|field| (field, merged(field)))
            .chain(FILLED.map(|(field, filled)| (filled, update.filled(field))))
            .collect(),
        is_judged: b.all([b.not(is_hold), matters]),
        left: kept().map(unjudged).collect(),
        denials: denials.chain(still_stuck).collect(),
        kept: stuck,
        touched: touched().chain(read.contains(&Field::TimeLimit).then_some(Field::EndTime)).collect(),
        sees_all: watches_updates || holds,
        counts_cpus: touched().any(|field| matches!(field, Field::Nodes | Field::Tasks | Field::CpusPerTask)),
        holds,
        settled,
        ..UpdateIr::default()
    }
}

/// Whether these expressions read something that Slurm's record does not show, such as whether a QOS was a default.
pub(super) fn needs_note(b: &Builder, deciding: &BTreeSet<Id>) -> bool {
    let is_filled = |field: Field| FILLED.iter().any(|(own, _)| *own == field);
    deciding.iter().any(|id| match b.get(*id) {
        Expr::CapturedAtSubmit(..) => true,
        Expr::Stored(_, field) if field.is(Trait::NeedsNote) => true,
        Expr::Stored(Source::Asked, field) => is_filled(field),
        Expr::Unary(Unary::IsSet, operand) => {
            matches!(b.get(operand), Expr::Stored(_, field) if is_filled(field))
        }
        _ => false,
    })
}

/// Fills in the parts of [`UpdateIr`] that need the finished expressions.
pub(super) fn finish(ir: &mut Ir) {
    ir.update.reads = Reads::of_each(ir);
    ir.update.needs_note |= !ir.seen.is_empty();
    let mut bound = FieldSet::default();
    for rule in ir.rules.iter().filter(|rule| !rule.is_trial && !rule.is_precheck) {
        // A default takes nothing from a job that has a value.
        let binding = rule.actions.iter().filter(|action| {
            !matches!(action.effect, Effect::Warn(_) | Effect::SetVariable { .. })
                && !action.text.starts_with("Default")
        });
        let (reads, binding) = (ir.reads_of(rule.operands()), Vec::from_iter(binding));
        if reads.script && !(binding.is_empty() && rule.requirements.is_empty()) {
            bound = bound
                .union(reads.fields)
                .union(binding.iter().flat_map(|action| ir.written_by(&action.effect)).collect());
        }
    }
    ir.update.bound_by_script = bound;
}

/// What Slurm puts in the record for the fields that a submission leaves unset, as it is usually configured.
pub(super) fn recorded(b: &Builder, plain: &DerivedJob) -> Vec<(Field, Id)> {
    use Field::{Account, CpusPerTask, DelayBoot, Nice, Nodes, Partition, Qos, SiteFactor, TimeLimit};
    let read = |field| plain.reading(field).low;
    let visible = [Account, Partition, Qos, TimeLimit, CpusPerTask].map(|field| (field, read(field)));
    let zeros = [Nice, SiteFactor, DelayBoot].map(|field| (field, b.constant(0)));
    let others = [
        (Nodes, b.constant(1)),
        (Field::MailUser, read(Field::User)),
        (Field::Requeue, b.not(read(Field::Interactive))),
    ];
    [&visible[..], &zeros, &others].concat()
}

struct Update<'u> {
    b: &'u Builder,
    plain: &'u DerivedJob,
}

impl Update<'_> {
    fn carries(&self, field: Field) -> Id {
        self.b.add(Expr::Carries(field))
    }

    fn same(&self, field: Field, a: Id, b: Id) -> Id {
        self.b.binary(Binary::Same(field), a, b)
    }

    /// Whether the update sets a field, directly or through another field, and the value that it sets.
    fn given(&self, field: Field) -> (Id, Id) {
        let b = self.b;
        let request = |field| b.stored(Source::Request, field);
        match field {
            // `Priority=0` arrives as `Hold`, but asks for no other job.
            _ if field.row().access == Access::Submission => (Id::FALSE, Id::NONE),
            Field::Resized => {
                let needs_all = b.all([b.is_set(request(Field::NodeList)), b.not(self.chooses_from_hosts())]);
                (b.any([b.is_set(request(Field::CpusAtLeast)), needs_all]), Id::TRUE)
            }
            Field::Nodes => {
                let keeps_count = b.all([b.is_set(request(Field::NodeList)), self.chooses_from_hosts()]);
                let is_first = b.all([keeps_count, b.is_unset(b.stored(Source::PreviouslyAsked, field))]);
                (b.any([self.carries(field), is_first]), b.first([request(field), b.constant(1)]))
            }
            Field::CpusPerNodeAtLeast => {
                let follows =
                    b.all([self.carries(Field::CpusPerTask), mincpus_is_a_copy(b, Source::PreviouslyAsked)]);
                (
                    b.any([self.carries(field), follows]),
                    b.first([request(field), request(Field::CpusPerTask)]),
                )
            }
            // `QOS=` with the job's present QOS is no new request: the policy may have written that value.
            Field::Qos => (self.differs_from_record(field), request(field)),
            Field::Partition => {
                let is_slurms = b.is_unset(b.stored(Source::RecordWithoutDefaults, field));
                let is_named =
                    b.all([self.carries(field), b.any([is_slurms, self.differs_from_record(Field::Qos)])]);
                (b.any([self.differs_from_record(field), is_named]), request(field))
            }
            // Memory per node or per CPU outranks it, and no update can take those back.
            Field::MemoryPerGpu => {
                let others = [Source::RecordWithoutDefaults, Source::Request]
                    .map(|source| b.not(self.has_plain_memory(source)));
                (b.all([self.carries(field), others[0], others[1]]), request(field))
            }
            // Slurm counts the tasks anew when a job with tasks per node gets another number of nodes, and gives every
            // node a task. Before 23.02 only its clients count so.
            Field::Tasks => {
                let each = b.first([
                    request(Field::TasksPerNode),
                    b.stored(Source::PreviouslyAsked, Field::TasksPerNode),
                ]);
                let is_a_range =
                    b.compare(request(Field::NodesUpTo), Comparison::Greater, request(Field::Nodes));
                let had = b.stored(Source::RecordWithoutDefaults, field);
                let were_counted = b.any([
                    b.release(Release::recounts_tasks),
                    b.compare(
                        had,
                        Comparison::Equal,
                        b.arithmetic(
                            b.stored(Source::RecordWithoutDefaults, Field::Nodes),
                            Arithmetic::Scale,
                            each,
                        ),
                    ),
                ]);
                let has_tasks = b.all([b.is_set(had), were_counted]);
                let follows =
                    b.all([self.carries(Field::Nodes), b.is_set(each), has_tasks, b.not(is_a_range)]);
                let tasks = b.arithmetic(request(Field::Nodes), Arithmetic::Scale, each);
                let are_too_few = b.all([
                    b.compare(had, Comparison::Less, request(Field::Nodes)),
                    b.not(b.context(Context::HasStarted)),
                ]);
                let cases = [(self.carries(field), request(field)), (follows, tasks)];
                (b.any([self.carries(field), follows, are_too_few]), b.cases(cases, request(Field::Nodes)))
            }
            Field::TimeLimit => {
                let by_end = self.time_to_new_end();
                (b.any([self.carries(field), b.is_set(by_end)]), b.first([by_end, request(field)]))
            }
            _ => (self.carries(field), request(field)),
        }
    }

    /// Whether a new host list leaves the job's number of nodes alone, and is a list to choose those from.
    fn chooses_from_hosts(&self) -> Id {
        self.b.release(Release::chooses_from_hosts)
    }

    fn differs_from_record(&self, field: Field) -> Id {
        let [given, recorded] = [Source::Request, Source::Record].map(|source| self.b.stored(source, field));
        self.b.all([self.carries(field), self.b.not(self.b.compare(given, Comparison::Equal, recorded))])
    }

    fn has_plain_memory(&self, source: Source) -> Id {
        self.b.any(
            [Field::Memory, Field::MemoryPerCpu].map(|field| self.b.is_set(self.b.stored(source, field))),
        )
    }

    /// The default that Slurm filled in for a field, unless the update clears the field to get a new default.
    fn filled(&self, field: Field) -> Id {
        let b = self.b;
        let is_cleared = b.all([self.carries(field), b.is_unset(b.stored(Source::Request, field))]);
        let is_slurms =
            b.all([b.is_unset(b.stored(Source::RecordWithoutDefaults, field)), b.not(is_cleared)]);
        b.choose(is_slurms, b.stored(Source::Record, field), Id::NONE)
    }

    /// The recorded value of a number, if the rules have left the job without one.
    fn kept(&self, field: Field) -> Id {
        let b = self.b;
        let rivals = field.row().alternatives.iter().chain([&field]);
        let is_replaced = match field {
            Field::Memory | Field::MemoryPerCpu => self.has_plain_memory(Source::Current),
            _ => b.any(rivals.map(|own| b.is_set(b.stored(Source::Current, *own)))),
        };
        b.choose(
            b.any([is_replaced, b.context(Context::HasStarted)]),
            Id::NONE,
            b.stored(Source::RecordWithoutDefaults, field),
        )
    }

    /// The time limit that `EndTime=` amounts to, rounded as Slurm does.
    fn time_to_new_end(&self) -> Id {
        let b = self.b;
        let [new, old] = [Source::Request, Source::Record].map(|source| b.stored(source, Field::EndTime));
        let seconds =
            b.arithmetic(b.arithmetic(new, Arithmetic::Subtract, old), Arithmetic::Add, b.constant(30));
        let minutes = b.arithmetic(seconds, Arithmetic::Divide, b.constant(60));
        let limit = b
            .first([b.stored(Source::Request, Field::TimeLimit), b.stored(Source::Record, Field::TimeLimit)]);
        b.arithmetic(limit, Arithmetic::Add, minutes)
    }

    /// Whether the update sets a field that excludes this one.
    fn is_displaced(&self, field: Field) -> Id {
        let b = self.b;
        let lower_end = Field::stored().filter(|lower| lower.row().upper_end == Some(field));
        let outranking =
            field.row().alternatives.iter().copied().filter(|other| *other != Field::MemoryPerGpu);
        let displacing = outranking.chain(lower_end);
        if field == Field::NodeList {
            // A running job that shrinks gives up nodes whether or not it named them.
            return b
                .all([b.context(Context::HasStarted), b.is_set(b.stored(Source::Request, Field::Nodes))]);
        }
        b.any(displacing.map(|other| b.is_set(b.stored(Source::Request, other))))
    }

    /// A field of `base` after the update's own changes.
    fn overlaid(&self, base: Source, field: Field) -> Id {
        self.b.cases([self.given(field), (self.is_displaced(field), Id::NONE)], self.b.stored(base, field))
    }

    /// What the user has now asked for.
    fn merged(&self, field: Field) -> Id {
        let overlaid = self.overlaid(Source::PreviouslyAsked, field);
        if field != Field::NodesUpTo {
            return overlaid;
        }
        self.b.choose(self.implies_upper_end(), self.b.stored(Source::Request, Field::Nodes), overlaid)
    }

    /// On 22.05, `NumNodes=80` carries only the low end, and Slurm would keep the high end that it has.
    fn implies_upper_end(&self) -> Id {
        let b = self.b;
        b.all([
            b.is_set(b.stored(Source::Request, Field::Nodes)),
            b.not(self.carries(Field::NodesUpTo)),
            b.is_set(b.stored(Source::Record, Field::NodesUpTo)),
        ])
    }

    /// Writes the high end that an update implied, so that the job gets the size at which it was judged.
    fn move_upper_end(&self, otherwise: FieldAfterUpdate) -> FieldAfterUpdate {
        let (b, field) = (self.b, otherwise.field);
        let wanted = b.stored(Source::Current, field);
        let moves =
            b.all([self.implies_upper_end(), b.is_set(wanted), b.not(b.context(Context::HasStarted))]);
        let differs = b.not(self.same(field, wanted, b.stored(Source::Record, field)));
        FieldAfterUpdate {
            field,
            result: b.choose(moves, wanted, otherwise.result),
            alters: b.choose(moves, differs, otherwise.alters),
            value_to_send: b.choose(moves, wanted, otherwise.value_to_send),
        }
    }

    /// Whether the update asks for something new, or would overwrite what the policy wrote.
    fn changes(&self, field: Field) -> Id {
        let b = self.b;
        let ends = |source| (self.overlaid(source, field), b.stored(source, field));
        // A test can tell `a,b` from `b,a`, so only the record, which Slurm respells, is compared by meaning.
        let differs = |(new, old)| {
            let is_equal = b.compare(new, Comparison::Equal, old);
            b.not(b.any([is_equal, b.all([b.is_unset(new), b.is_unset(old)])]))
        };
        let (new, recorded) = ends(Source::Record);
        let is_new = b.any([
            differs(ends(Source::PreviouslyAsked)),
            differs(ends(Source::RecordWithoutDefaults)),
            b.not(self.same(field, new, recorded)),
        ]);
        // The first test is redundant, but cheaply skips the fields that the update does not name.
        b.all([b.any([self.given(field).0, self.is_displaced(field)]), is_new])
    }

    /// What becomes of a field that the policy writes.
    fn after_write(&self, field: Field) -> FieldAfterUpdate {
        let b = self.b;
        let [wanted, explicit, record] = [Source::Current, Source::RecordWithoutDefaults, Source::Record]
            .map(|source| b.stored(source, field));
        let (is_named, given) = self.given(field);
        let has_started = b.context(Context::HasStarted);
        let is_replaced = b.any(field.row().alternatives.iter().map(|other| {
            b.all([
                b.is_set(b.stored(Source::Current, *other)),
                b.any([b.not(has_started), self.carries(*other)]),
            ])
        }));
        // Slurm has no way to unset a number.
        let can_be_unset = field.kind().is_text() || field.is(Trait::Switch);
        let is_stuck = b.any([
            b.all([has_started, b.not(is_named)]),
            if can_be_unset { Id::FALSE } else { b.is_unset(wanted) },
        ]);
        let result = b.choose(is_stuck, b.choose(is_replaced, Id::NONE, explicit), wanted);

        let emptied = match field.kind() {
            _ if field.is(Trait::NeverEmpty) => b.first([self.plain.reading(field).low, b.constant("")]),
            _ if field == Field::ExclusiveMode => b.choose(is_replaced, Id::NONE, b.constant("")),
            Kind::Flag => b.choose(is_replaced, Id::NONE, Id::FALSE),
            _ => b.constant(""),
        };
        let value = b.first([wanted, emptied]);
        let is_recorded = match field {
            // The record never shows it.
            Field::SortPages => Id::FALSE,
            _ => self.same(field, value, record),
        };
        let is_there = b.any([self.same(field, wanted, explicit), is_recorded]);
        let value_to_send = b.choose(b.any([is_stuck, is_there]), Id::NONE, value);
        let alters = b.choose(is_named, b.not(self.same(field, wanted, given)), b.is_set(value_to_send));
        FieldAfterUpdate { field, result, alters, value_to_send }
    }

    /// Slurm would keep the `--mincpus` that sbatch copied from the old `--cpus-per-task`, so it is moved too.
    fn mincpus_after_update(&self) -> FieldAfterUpdate {
        let (b, field) = (self.b, Field::CpusPerNodeAtLeast);
        let [cpus, recorded] =
            [Source::Current, Source::Record].map(|source| b.stored(source, Field::CpusPerTask));
        let alters = b.all([
            mincpus_is_a_copy(b, Source::Asked),
            b.compare(cpus, Comparison::NotEqual, recorded),
            b.not(b.any([self.carries(field), b.context(Context::HasStarted)])),
        ]);
        FieldAfterUpdate {
            field,
            result: self.overlaid(Source::RecordWithoutDefaults, field),
            alters,
            value_to_send: cpus,
        }
    }

    fn denials(&self, settled: &FieldAfterUpdate) -> Vec<Denial> {
        let (b, field) = (self.b, settled.field);
        let (is_named, given) = self.given(field);
        let record = b.stored(Source::Record, field);
        let is_sent = b.choose(settled.alters, b.is_set(settled.value_to_send), is_named);
        let sent = b.choose(settled.alters, settled.value_to_send, given);
        let is_changed = b.all([is_sent, b.not(self.same(field, sent, record))]);
        let by_user = b.not(b.context(Context::ActorIsAdmin));
        let is_empty = self.same(field, sent, Id::NONE);
        let denial = match field {
            _ if field.is(Trait::NeverEmpty) => (b.all([is_sent, is_empty]), "Slurm cannot leave it empty"),
            Field::Exclusive | Field::ExclusiveMode => {
                // The record also shows whole nodes where only the job's partition gives them.
                let is_new = b.not(self.same(field, sent, b.stored(Source::RecordWithoutDefaults, field)));
                (b.all([is_sent, is_new]), "Slurm cannot change that for a job that it already has")
            }
            Field::Error | Field::Input | Field::Extra | Field::McsLabel => {
                let is_ignored = b.not(b.release(field.row().updatable_in));
                (b.all([is_changed, is_ignored]), "this release of Slurm ignores that")
            }
            Field::Nice => {
                let is_negative = b.compare(sent, Comparison::Less, b.constant(0));
                (b.all([is_changed, by_user, is_negative]), "only an administrator may make it negative")
            }
            // Slurm would refuse only this field, and still apply the rules' other writes.
            Field::Reboot => (b.all([is_changed, by_user]), "only an administrator may change it"),
            Field::Contiguous => {
                (b.all([is_changed, by_user, b.not(is_empty)]), "only an administrator may ask for that")
            }
            Field::TimeLimit => {
                let is_moot = b.all([b.is_set(self.time_to_new_end()), settled.alters]);
                (is_moot, "`EndTime=` would override the limit that the policy sets")
            }
            Field::Gres | Field::GresPerJob | Field::GresPerTask | Field::GresPerSocket => {
                (b.all([is_changed, self.zeroes(field, sent)]), "Slurm cannot lower a resource to zero")
            }
            _ => match field.row().access {
                Access::Admin => (b.all([is_changed, by_user]), "only an administrator may change it"),
                Access::Submission => (settled.alters, "it can be set only at submission"),
                _ => return Vec::new(),
            },
        };
        vec![Denial { field, when: denial.0, reason: denial.1 }]
    }

    /// Whether the update would take a resource to zero. Only the text that Slurm shows would change.
    fn zeroes(&self, field: Field, sent: Id) -> Id {
        let b = self.b;
        let is_cleared_by_plugin = b.all([
            b.not(self.carries(field)),
            b.compare(b.unary(Unary::Length, sent), Comparison::Equal, b.constant(0)),
        ]);
        let works = b.all([b.not(b.release(Release::ignores_empty_gres)), is_cleared_by_plugin]);
        b.all([b.not(works), b.binary(Binary::Zeroes, b.stored(Source::Record, field), sent)])
    }
}
