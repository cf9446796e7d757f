//! The difference between a policy and slurmdbd, as steps that sacctmgr can take.

mod moves;
mod obstacles;
mod order;
mod people;
mod revoke;
mod step;
mod target;
mod unused;

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;

pub use self::step::{Action, Edit, Step};
use crate::{Accounting, Error, Live, Run, Subject, tres};

/// The most users in one command, which keeps it well within the system's limit on an argument.
const MOST_NAMES: usize = 250;

/// What it takes for slurmdbd to hold what a policy declares.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The steps, in order.
    pub steps: Vec<Step>,
    /// What the policy does not mention, but stays. With pruning, each has its reason.
    pub kept: Vec<String>,
}

/// A step that sacctmgr refused.
#[derive(Debug)]
pub struct Halt {
    /// How many steps had been made.
    pub done: usize,
    /// How many steps after those were in the command that failed.
    pub failed: usize,
    /// The command, and what it said.
    pub error: Error,
}

impl Plan {
    /// Plans. With `prune`, what the policy does not mention goes; `run` is then asked which QOS partitions name.
    pub fn new(declared: &Accounting, live: &Live, prune: bool, run: Run<'_>) -> Result<Self, Error> {
        let declared = &target::respelled(declared, live);
        let mut target = target::merged(declared, live, prune);
        let mut kept = people::keep_irremovable(&mut target, live);
        let obstacles = obstacles::all(declared, &target, live);
        if !obstacles.is_empty() {
            return Err(Error::Refused(obstacles));
        }
        let mut going = unused::undeclared(declared, &target);
        if !prune {
            kept = left_by(&target, &target::merged(declared, live, true));
            kept.extend(going.into_iter().map(|name| Subject::Qos(name).to_string()));
        } else if !going.is_empty() {
            for (name, reason) in unused::needed(&going, [declared, &target], live, run)? {
                going.remove(&name);
                kept.push(format!("{}: {reason}", Subject::Qos(name)));
            }
            unused::remove(&going, &mut target);
        }
        Ok(Self { steps: order::steps(live, &target), kept })
    }

    /// Takes the steps until one fails, and tells `on_done` of each. Users with the same change share one command.
    pub fn apply(&self, run: Run<'_>, mut on_done: impl FnMut(&Step)) -> Result<(), Halt> {
        let mut done = 0;
        for batch in self.steps.chunk_by(Step::goes_with).flat_map(|batch| batch.chunks(MOST_NAMES)) {
            let names = Vec::from_iter(batch.iter().map(|step| step.subject.parts().1.as_str()));
            for words in [batch[0].command_for(&names.join(","))].into_iter().chain(batch[0].sequel()) {
                if let Err(error) = run(&Vec::from_iter(words.iter().map(String::as_str))) {
                    let error = Error::Failed { command: words.join(" "), error };
                    return Err(Halt { done, failed: batch.len(), error });
                }
            }
            batch.iter().for_each(&mut on_done);
            done += batch.len();
        }
        Ok(())
    }
}

/// What pruning would remove. Options are listed first, since they are the likeliest to have been forgotten.
fn left_by(target: &Accounting, pruned: &Accounting) -> Vec<String> {
    let settings = BTreeMap::from_iter(pruned.subjects());
    let (mut options, mut subjects) = (Vec::new(), Vec::new());
    for (subject, own) in target.subjects() {
        let Some(rest) = settings.get(&subject) else {
            subjects.push(subject.to_string());
            continue;
        };
        for (option, value) in own {
            let Some(rest) = rest.get(option) else {
                options.push(format!("{option} of {subject}"));
                continue;
            };
            let left = tres::amounts(Some(value))
                .filter(|one| !tres::amounts(Some(rest)).any(|other| other == *one));
            options.extend(left.map(|(resource, _)| format!("{resource} in {option} of {subject}")));
        }
    }
    for (name, account) in &target.accounts {
        let Some(rest) = pruned.accounts.get(name) else { continue };
        if account.parent != rest.parent {
            options.push(format!("Parent of {}", Subject::Account(name.clone())));
        }
        let left: BTreeSet<Text> = &account.coordinators - &rest.coordinators;
        options.extend(left.into_iter().map(|user| Subject::Coordinator(name.clone(), user).to_string()));
    }
    [options, subjects].concat()
}
