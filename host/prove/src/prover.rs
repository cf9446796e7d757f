//! Answers "is there a job for which…", by going through the scenes from the simplest on.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use jobweir_policy::ir::{Context, Expr, Ir};
use jobweir_policy::{ClusterFacts, Field, Policy};
use jobweir_scenario::Played;

use crate::induction::{Induction, any_history};
use crate::logic::{Bit, Found, OUT_OF_TIME};
use crate::model::World;
use crate::scene::Scene;
use crate::witness::Draft;
use crate::{Options, Witness};

/// The most names that a proof makes room for in a list of partitions or QOS.
const MOST_ROOM: usize = 12;

/// How long a witness with one update is looked for before a proof is tried.
const GLIMPSE: Duration = Duration::from_secs(1);

/// How a job comes to the call in question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// So many updates after a submission, with everyday options alone. Most witnesses are found here, cheaply.
    Everyday(usize),
    /// So many, with any options but one partition and one QOS.
    Plain(usize),
    /// So many, with lists.
    Lists(usize),
    /// An update to a job in any state at all, which is enough to compare most pairs of policies.
    Anyhow,
    /// Any number of updates. Like `Anyhow`, this gives proofs but no witnesses.
    Ever,
}

const SETTINGS: [Setting; 10] = [
    Setting::Everyday(0),
    Setting::Plain(0),
    Setting::Lists(0),
    Setting::Everyday(1),
    Setting::Plain(1),
    Setting::Anyhow,
    Setting::Ever,
    Setting::Plain(2),
    Setting::Lists(1),
    Setting::Plain(3),
];

/// What is looked for in the last call of a job.
pub trait Question {
    /// What a witness shows.
    type Shown: PartialEq;

    fn goal(&self, scene: &Scene<'_>) -> Bit;

    /// What the real evaluator's decisions show, with one play for each policy; nothing if it is not what is asked.
    fn shown(&self, plays: &[Played]) -> Option<Self::Shown>;

    /// What a witness should preferably do besides.
    fn wishes(&self, _: &Scene<'_>) -> Vec<Bit> {
        Vec::new()
    }

    /// A part of the question that is quicker to answer, and whose witnesses answer the whole.
    fn easiest(&self) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// Whether the goal is about exact numbers, which [`Self::shown`] cannot see.
    fn is_exact(&self) -> bool {
        false
    }
}

pub struct Prover<'p> {
    pub policies: Vec<&'p Policy>,
    options: &'p Options,
    /// Whether administrators are left out.
    is_ordinary: bool,
    scenes: [OnceCell<Scene<'p>>; SETTINGS.len()],
}

impl<'p> Prover<'p> {
    pub fn new(policies: Vec<&'p Policy>, options: &'p Options, is_ordinary: bool) -> Self {
        Self { policies, options, is_ordinary, scenes: Default::default() }
    }

    pub fn ir(&self) -> &'p Ir {
        self.policies[0].ir()
    }

    pub fn facts(&self) -> &'p ClusterFacts {
        &self.options.facts
    }

    /// Finds a witness, or proves that no job has one after any number of updates.
    pub fn settle<Q: Question>(&self, question: &Q) -> Found<(Witness, Q::Shown)> {
        let deadline = self.options.after_part(1);
        let mut doubt = None;
        let is_of_use = |setting: &Setting| *setting != Setting::Anyhow || self.policies.len() > 1;
        let (mut settings, mut tried_proof) =
            (VecDeque::from_iter(SETTINGS.into_iter().filter(is_of_use)), false);
        while let Some(setting) = settings.pop_front() {
            let is_a_proof = matches!(setting, Setting::Lists(0) | Setting::Ever);
            // A proof is often quicker than a vain search for a witness, so a long search waits until after it.
            let may_wait = !tried_proof && matches!(setting, Setting::Everyday(1) | Setting::Plain(1));
            let deadline = if may_wait { deadline.min(Instant::now() + GLIMPSE) } else { deadline };
            tried_proof |= setting == Setting::Ever;
            match self.ask(question, setting, deadline) {
                Found::Example(example) => return Found::Example(example),
                Found::Undecided(OUT_OF_TIME) if may_wait => {
                    let place = settings.iter().position(|later| *later == Setting::Plain(2));
                    settings.insert(place.unwrap_or(settings.len()), setting);
                }
                Found::Undecided(reason) if is_a_proof => doubt = doubt.or(Some(reason)),
                Found::Nothing
                    if setting == Setting::Anyhow
                        && doubt.or(self.scene(setting).world.logic.doubts()).is_none() =>
                {
                    return Found::Nothing;
                }
                Found::Nothing if is_a_proof => doubt = doubt.or(self.scene(setting).world.logic.doubts()),
                _ => {}
            }
            if setting == Setting::Ever && doubt.is_none() {
                return Found::Nothing;
            }
        }
        Found::Undecided(doubt.unwrap_or_default())
    }

    /// Looks for a witness of at most one update, for a tenth of the time limit and no longer than `longest`.
    pub fn look<Q: Question>(&self, question: &Q, longest: Duration) -> Found<(Witness, Q::Shown)> {
        let deadline = self.options.after_part(10).min(Instant::now() + longest);
        let mut found = Found::Nothing;
        for setting in SETTINGS.into_iter().take_while(|setting| *setting != Setting::Anyhow) {
            match self.ask(question, setting, deadline) {
                Found::Example(example) => return Found::Example(example),
                Found::Undecided(reason) => found = Found::Undecided(reason),
                Found::Nothing => {}
            }
        }
        found
    }

    /// Whether the solver sees a way to something in one setting. It need not be real, so this serves only to explain.
    pub fn seems_possible(&self, setting: Setting, goal: impl Fn(&Scene<'_>) -> Bit) -> bool {
        let scene = self.scene(setting);
        let goal = scene.world.logic.all([scene.premise, goal(scene)]);
        let deadline = self.options.after_part(20);
        matches!(
            scene.search.borrow_mut().find(goal, &[], deadline, |values| values.is_settled.then_some(())),
            Found::Example(())
        )
    }

    pub fn ask<Q: Question>(
        &self,
        question: &Q,
        setting: Setting,
        deadline: Instant,
    ) -> Found<(Witness, Q::Shown)> {
        if Instant::now() > deadline {
            return Found::Undecided(OUT_OF_TIME);
        }
        let scene = self.scene(setting);
        let goal = scene.world.logic.all([scene.premise, question.goal(scene)]);
        // No one setting may use up the time of the others.
        let deadline = deadline.min(self.options.after_part(3));
        let mut search = scene.search.borrow_mut();
        if scene.before.is_some() {
            return match search.find(goal, &scene.wishes, deadline, |values| values.is_settled.then_some(()))
            {
                Found::Nothing => Found::Nothing,
                Found::Example(()) if scene.was_rushed => Found::Undecided(OUT_OF_TIME),
                Found::Example(()) => {
                    Found::Undecided("three updates show nothing, but induction could not rule out more")
                }
                Found::Undecided(reason) => Found::Undecided(reason),
            };
        }
        let wishes = [question.wishes(scene), scene.wishes.clone()].concat();
        search.find(goal, &wishes, deadline, |values| {
            if question.is_exact() && !values.is_settled {
                return None;
            }
            let draft =
                Draft::new(&scene.world, &scene.requests, scene.actor, self.reads_the_clock(), values);
            let is_sized = self.policies.iter().any(|policy| policy.ir().reads_sizes());
            let variants = draft
                .variants(self.facts())
                .filter(|_| is_sized && values.is_settled && !question.is_exact());
            let mut drafts = std::iter::once(draft.clone()).chain(variants);
            let (draft, (verdicts, shown)) =
                drafts.find_map(|draft| self.shown(question, &draft).map(|shown| (draft, shown)))?;
            let is_alike = |draft: &Draft| {
                self.shown(question, draft).is_some_and(|other| other.0 == verdicts && other.1 == shown)
            };
            let draft = if question.is_exact() { draft } else { draft.shrunk(is_alike) };
            Some((draft.witness(), shown))
        })
    }

    pub fn play(&self, witness: &Witness) -> Option<Vec<Played>> {
        self.policies.iter().map(|policy| witness.play(policy, &self.options.facts)).collect()
    }

    /// The last call's verdicts, and what a draft shows. All calls before the last must be accepted.
    fn shown<Q: Question>(&self, question: &Q, draft: &Draft) -> Option<(Vec<bool>, Q::Shown)> {
        let witness = draft.witness();
        let plays = self.play(&witness)?;
        let mut verdicts = Vec::new();
        for played in &plays {
            let (last, earlier) =
                played.steps.split_last().filter(|_| played.steps.len() > witness.updates.len())?;
            let has_admin =
                played.steps.iter().flat_map(|step| &step.calls).any(|call| call.input.actor_is_admin);
            if earlier.iter().any(|step| step.is_refused()) || (self.is_ordinary && has_admin) {
                return None;
            }
            verdicts.push(last.is_refused());
        }
        Some((verdicts, question.shown(&plays)?))
    }

    fn reads_the_clock(&self) -> bool {
        let has_maintenance = self.options.facts.reservations.values().any(|facts| facts.maintenance);
        self.policies.iter().any(|policy| {
            let ir = policy.ir();
            let tests = ir.invariants.iter().flat_map(|rule| rule.tests());
            let is_clock = |expression: &Expr| {
                matches!(expression, Expr::Context(Context::Now | Context::UntilMaintenance))
            };
            policy.reads(Field::Now)
                || policy.reads(Field::Deadline)
                || (has_maintenance && policy.reads(Field::TimeUntilMaintenance))
                || crate::model::within(ir, tests.map(|test| test.holds)).any(is_clock)
        })
    }

    pub fn scene(&self, setting: Setting) -> &Scene<'p> {
        let place = SETTINGS.iter().position(|other| *other == setting).unwrap_or_default();
        self.scenes[place].get_or_init(|| {
            let after = |world, updates| Scene::after_updates(world, updates, self.is_ordinary);
            let induction = |guesses: &[_]| {
                self.roomy(
                    |world| Induction::new(world, guesses, self.is_ordinary),
                    |induction| &induction.scene.world,
                )
            };
            match setting {
                Setting::Everyday(updates) => after(self.world([1, 1]).without_rare_options(), updates),
                Setting::Plain(updates) => after(self.world([1, 1]), updates),
                Setting::Lists(0) => {
                    Scene { is_for_proof: true, ..self.roomy(|world| after(world, 0), |scene| &scene.world) }
                }
                Setting::Lists(updates) => after(self.world([2, 2]), updates),
                Setting::Anyhow => induction(&[]).scene,
                Setting::Ever => any_history(self.ir(), induction, || self.options.after_part(10)),
            }
        })
    }

    fn world(&self, room: [usize; 2]) -> World<'p> {
        World::new(self.policies.iter().map(|policy| policy.ir()).collect(), &self.options.facts, room)
    }

    /// Builds something with as much room in lists as a proof about it needs, which shows only once it is built.
    fn roomy<T>(&self, build: impl Fn(World<'p>) -> T, world: impl Fn(&T) -> &World<'p>) -> T {
        let trial = build(self.world([2, 2]));
        match world(&trial).room_needed() {
            needed if needed.iter().all(|room| *room <= 2) => trial,
            needed if needed.iter().all(|room| *room <= MOST_ROOM) => build(self.world(needed)),
            _ => {
                world(&trial)
                    .logic
                    .doubt("too many rules tell the names in a list of partitions or QOS apart");
                trial
            }
        }
    }
}
