//! One instance of a component, in a store of its own, and the calls into it.

use std::sync::Arc;

use jobweir_policy::Text;
use jobweir_policy::extension::{Answer, Call, Instance, Leaf, Role};
use wasmtime::{Result, Store, component};

use crate::bindings::{derived_job, lift_changes, lift_value, logical_queue, lower_leaves};
use crate::failure::{self, Failure};
use crate::imports::{Grants, State};
use crate::limits::{Budget, HANDLES, MEMORY};
use crate::program::Program;
use crate::text::{self, Lines};
use crate::{supervisor, watchdog};

/// A running guest. Nothing in it outlives the job, or the step of loading, that it was made for.
pub(crate) struct Guest {
    pub(crate) store: Store<State>,
    program: Arc<Program>,
    instance: component::Instance,
    /// Its exports, each interface once their types have been checked.
    logical_queue: Option<logical_queue::Guest>,
    derived_job: Option<derived_job::Guest>,
    budget: Budget,
    /// One allowance serves all the job's calls: slurmctld copies its whole message for each line.
    warnings: Lines,
}

impl Guest {
    pub(crate) fn new(program: &Arc<Program>, grants: &Arc<Grants>, budget: Budget) -> Result<Self> {
        let state = State { grants: Arc::clone(grants), ..State::default() };
        let mut store = Store::new(program.linked.engine(), state);
        store.limiter(|state| &mut state.usage);
        store.set_hostcall_fuel(budget.transfer_bytes);
        store.set_max_component_handles(HANDLES);
        store.set_fuel(budget.fuel)?;
        watchdog::watch(&mut store, budget.time);
        let instance = program.linked.instantiate(&mut store);
        let instance = instance.map_err(|error| Failure(failure::explain(error, store.data_mut(), true)))?;
        let (program, warnings) = (Arc::clone(program), Lines::default());
        Ok(Self { store, program, instance, logical_queue: None, derived_job: None, budget, warnings })
    }

    /// Runs one step of loading in a fresh instance. The error says how the guest failed.
    pub(crate) fn once<T>(
        program: &Arc<Program>,
        grants: &Arc<Grants>,
        budget: Budget,
        step: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T, String> {
        supervisor::ask()?;
        let mut guest = Self::new(program, grants, budget).map_err(failure::describe)?;
        step(&mut guest).map_err(|error| guest.describe(error))
    }

    /// Says how a call failed, with the end of the guest's standard error.
    fn describe(&mut self, error: wasmtime::Error) -> String {
        failure::explain(error, self.store.data_mut(), false)
    }

    pub(crate) fn logical_queue(&mut self) -> Result<(&logical_queue::Guest, &mut Store<State>)> {
        let indices = self.program.logical_queue.as_ref().ok_or_else(|| missing("logical-queue"))?;
        let exports = match &mut self.logical_queue {
            Some(exports) => exports,
            none => none.insert(indices.load(&mut self.store, &self.instance)?),
        };
        Ok((exports, &mut self.store))
    }

    pub(crate) fn derived_job(&mut self) -> Result<(&derived_job::Guest, &mut Store<State>)> {
        let indices = self.program.derived_job.as_ref().ok_or_else(|| missing("derived-job"))?;
        let exports = match &mut self.derived_job {
            Some(exports) => exports,
            none => none.insert(indices.load(&mut self.store, &self.instance)?),
        };
        Ok((exports, &mut self.store))
    }

    pub(crate) fn generate(&mut self) -> Result<Result<String, Vec<String>>> {
        let indices = self.program.site_config.as_ref().ok_or_else(|| missing("site-config"))?;
        let generated = indices.load(&mut self.store, &self.instance)?.call_generate(&mut self.store)?;
        Ok(generated.map_err(|errors| Lines::default().admit(&errors)))
    }

    pub(crate) fn check(&mut self, key: &str, argument: &[Leaf]) -> Result<Result<(), String>> {
        let (exports, store) = self.logical_queue()?;
        let checked = exports.call_check(store, key, &lower_leaves(argument, &[]))?;
        Ok(checked.map_err(|error| text::line(&error)))
    }

    fn dispatch(&mut self, call: &Call<'_>) -> Result<Answer> {
        let (name, label, argument) = (&call.hook.name, call.label, lower_leaves(call.argument, &[]));
        Ok(match call.hook.role {
            Role::Match => {
                let (exports, store) = self.logical_queue()?;
                Answer::Holds(exports.call_matches(store, name, label, &argument)?)
            }
            Role::Validate => {
                let (exports, store) = self.logical_queue()?;
                match exports.call_validate(store, name, label, &argument)? {
                    Ok(holds) => Answer::Holds(holds),
                    Err(message) => Answer::Refuse(text::line(&message)),
                }
            }
            Role::Apply => {
                let (exports, store) = self.logical_queue()?;
                lift_changes(exports.call_apply(store, name, label, &argument)?, &mut self.warnings)
            }
            Role::Derive(_) => {
                let (exports, store) = self.derived_job()?;
                Answer::Value(exports.call_derive(store, name)?.map(lift_value))
            }
            Role::BeforeQueues | Role::AfterQueues => {
                let (exports, store) = self.derived_job()?;
                lift_changes(exports.call_run(store, name)?, &mut self.warnings)
            }
        })
    }
}

impl Instance for Guest {
    fn call(&mut self, call: &Call<'_>) -> Result<Answer, String> {
        let state = self.store.data_mut();
        state.reads.clear();
        state.reads.extend(call.hook.reads.iter().map(Text::from).zip(call.reads.iter().cloned()));
        state.facts = call.facts.map(|(cluster, owner)| (std::sync::Arc::clone(cluster), owner.clone()));
        state.inherited = call.inherited.cloned();
        state.console.clear_stderr_tail();
        self.dispatch(call).map_err(|error| self.describe(error))
    }

    fn take_log(&mut self) -> Vec<String> {
        let State { console, log, .. } = self.store.data_mut();
        console.flush(log);
        log.take()
    }

    fn fuel_used(&self) -> u64 {
        self.budget.fuel - self.store.get_fuel().unwrap_or(0)
    }

    fn spend(&mut self, fuel: u64) {
        let _ = self.store.get_fuel().and_then(|left| self.store.set_fuel(left.saturating_sub(fuel)));
    }

    fn nearest_limit(&self) -> (u64, &'static str) {
        let memory = 100 * self.store.data().usage.memory as u64 / MEMORY as u64;
        (100 * self.fuel_used() / self.budget.fuel, "fuel").max((memory, "memory"))
    }
}

fn missing(point: &str) -> Failure {
    Failure(format!("does not export `{point}`"))
}
