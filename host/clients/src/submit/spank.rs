//! The SPANK options that a policy declares, as a command gathers them. They carry over to later components.

use std::collections::BTreeMap;

use jobweir_policy::spank::{Argument, Given, NO_VALUE, SpankOption};

pub(super) struct Spank<'a> {
    declared: &'a [SpankOption],
    /// The last value of each option found so far, by its place among those.
    found: BTreeMap<usize, String>,
}

impl<'a> Spank<'a> {
    pub(super) fn new(declared: &'a [SpankOption]) -> Self {
        Self { declared, found: BTreeMap::new() }
    }

    pub(super) fn set(&mut self, index: usize, value: &str) {
        let has_value = self.declared[index].argument != Argument::None;
        self.found.insert(index, if has_value { value } else { "" }.to_owned());
    }

    /// A variable turns its option on whatever its value, so that commands inside a job inherit the job's options.
    pub(super) fn read_variables(&mut self, environment: &BTreeMap<String, String>) {
        for (index, option) in self.declared.iter().enumerate() {
            if let Some(value) = environment.get(&inherited(option)) {
                self.set(index, value);
            }
        }
    }

    /// Sets the variables that sbatch and salloc set after each component, and read again for the next.
    pub(super) fn export(&self, environment: &mut BTreeMap<String, String>) {
        for (option, value) in self.each() {
            environment.insert(option.variable.to_string(), value.to_owned());
            environment.insert(inherited(option), if value.is_empty() { NO_VALUE } else { value }.to_owned());
        }
    }

    pub(super) fn given(&self) -> Given {
        self.each().map(|(option, value)| (option.key.clone(), option.value(value))).collect()
    }

    fn each(&self) -> impl Iterator<Item = (&SpankOption, &str)> {
        self.found.iter().map(|(index, value)| (&self.declared[*index], value.as_str()))
    }
}

fn inherited(option: &SpankOption) -> String {
    format!("SLURM_SPANK_{}", option.variable)
}
