//! A Lua script, as the whole policy or as one action.

use super::Compiler;
use crate::ir::Policy;
use crate::script::{Loaded, Script};
use crate::yaml::{Diagnostics, Node, Sources};
use crate::{Field, Trait};

impl Policy {
    /// The policy that leaves every job to a script, whose files are the sources.
    #[doc(hidden)]
    pub fn of_script((script, warnings): Loaded, sources: Sources) -> Result<Self, Diagnostics> {
        // The empty policy knows what Slurm makes of a request, and of an update.
        let mut policy = Self::from_yaml("{}")?;
        policy.ir.reads = fields_read(&*script).collect();
        policy.ir.variables = script.mentions().variables.iter().cloned().collect();
        (policy.ir.sources, policy.ir.scripts) = (sources, vec![script]);
        Ok(Self { is_script: true, warnings, ..policy })
    }
}

/// What an input must hold for a script. It asks the controller for the batch script and for burst buffers.
pub(super) fn fields_read(script: &dyn Script) -> impl Iterator<Item = Field> {
    Field::ALL.iter().copied().filter(|field| {
        let is_sent = field.is_stored() && !field.is(Trait::Buffer);
        *field != Field::Script
            && (is_sent || *field == Field::Uid || script.mentions().fields.contains(field))
    })
}

impl Compiler<'_> {
    /// Loads the script that an action names, and returns its index. Actions that name one file share its globals.
    pub(super) fn script(&mut self, node: &Node) -> Option<usize> {
        let path = self.path(node)?;
        self.watches_updates = true;
        if let Some(known) = self.scripts.get(&path) {
            return *known;
        }
        let index = self.load_script(node, &path);
        self.scripts.insert(path, index);
        index
    }

    fn load_script(&mut self, node: &Node, path: &str) -> Option<usize> {
        let loaded = self.resources.script(path).map_err(|error| self.reader.error(node.span, error)).ok()?;
        let (script, warnings) = loaded.map_err(|found| self.reader.add(&found)).ok()?;
        self.reader.add(&warnings);
        // The note tells scripts apart by their names.
        if self.ir.scripts.iter().any(|other| other.name() == script.name()) {
            return self.reader.fail(node.span, format!("another script is called `{}` too", script.name()));
        }
        self.variables.extend(script.mentions().variables.iter().cloned());
        self.ir.scripts.push(script);
        Some(self.ir.scripts.len() - 1)
    }
}
