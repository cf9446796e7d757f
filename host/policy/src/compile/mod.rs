//! Compiles a policy's YAML to the IR, section by section.

mod action;
mod count;
mod criteria;
mod derived;
mod exception;
mod extension;
mod federation;
mod grant;
mod graph;
mod include;
pub mod key;
mod lowered;
mod pattern;
mod per_task;
mod prefer;
mod proof;
mod reading;
mod rule;
mod script;
mod table;
mod table_columns;
mod table_lines;
mod test;
mod update;
mod value;
mod variable;
mod words;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use self::derived::DerivedJob;
use self::extension::Guests;
use self::key::View;
use self::table::NamedTable;
use crate::extension::{Extension, ExtensionEntry, Resources};
use crate::ir::{Builder, Expr, Id, Ir, Measure, Mention, Optimizations, Policy, Stage};
use crate::syntax::features;
use crate::yaml::{Diagnostics, Entry, Node, Reader, Span};
use crate::{Field, Kind, Text};

/// The top-level keys of a policy.
const SECTIONS: [&str; 19] = [
    "version",
    "include",
    "architectures",
    "modes",
    "extensions",
    "tables",
    "counts",
    "qos",
    "accounts",
    "licenses",
    "spank",
    "exempt",
    "defaults",
    "preprocess",
    "queues",
    "postprocess",
    "invariants",
    "settings",
    "federation",
];

/// Those that an extension may generate.
const GENERATED_SECTIONS: [&str; 4] = ["tables", "preprocess", "queues", "postprocess"];

const MAX_ARCHITECTURES: usize = 256;

/// Each architecture's CPUs per node.
type Architectures = IndexMap<Text, Option<i64>>;

impl Policy {
    /// Compiles the text of the file called `name`, which gets the files that it names from `resources`.
    #[doc(hidden)]
    pub fn load(name: &str, text: &str, resources: &mut dyn Resources) -> Result<Self, Diagnostics> {
        let builder = Builder::default();
        let mut compiler = Compiler::new(&builder, resources);
        if let Some(root) = compiler.reader.parse(name, text) {
            compiler.policy(name, &root);
            compiler.check_tables_of_names();
        }
        let Compiler { reader, mut ir, old_keys, .. } = compiler;
        ir.old_keys = old_keys.into_inner();
        let (warnings, sources) = reader.finish()?;
        ir.sources = sources;
        (ir.expressions, ir.memo_slots) = builder.finish();
        grant::find_choices(&mut ir);
        update::finish(&mut ir);
        Ok(Self { optimizations: Optimizations::new(&ir), ir, warnings, is_script: false })
    }

    /// Compiles a policy that names no files and no extensions.
    pub fn from_yaml(text: &str) -> Result<Self, Diagnostics> {
        Self::load("policy.yaml", text, &mut NoResources)
    }
}

struct NoResources;

impl Resources for NoResources {
    fn read(&mut self, _: &str) -> Result<String, String> {
        Err("this policy was not loaded from a folder".into())
    }

    fn extension(&mut self, entry: &ExtensionEntry) -> Result<Arc<dyn Extension>, String> {
        Err(self.read(&entry.module).err().unwrap_or_default())
    }
}

struct Compiler<'c> {
    b: &'c Builder,
    resources: &'c mut dyn Resources,
    reader: Reader,
    folders: include::Folders,
    ir: Ir,
    architectures: Architectures,
    tables: IndexMap<Text, NamedTable>,
    /// The name of each table in [`Ir::tables`], by its index.
    table_names: HashMap<usize, Text>,
    /// The tables whose values are all known to be of a kind.
    checked_tables: HashSet<(usize, Kind)>,
    /// The table that each literal host list became.
    host_tables: HashMap<Id, usize>,
    hosts_named: usize,
    /// The entries of all the tables, and the bytes of all the compiled patterns.
    table_entries: usize,
    table_bytes: usize,
    pattern_size: usize,
    variables: IndexSet<Text>,
    /// The depth of each expression of the rules so far.
    depths: Vec<usize>,
    patterns: HashMap<(key::Suffix, Text), usize>,
    views: HashMap<(View, Option<Measure>), DerivedJob>,
    guests: Guests,
    /// The counts that extensions say they read, to be checked once `counts` is known.
    declared_counts: Vec<(reading::Target, Span)>,
    /// Each script by its path, with its index in [`Ir::scripts`] if it has loaded.
    scripts: HashMap<Text, Option<usize>>,
    /// See [`Ir::old_keys`].
    old_keys: RefCell<BTreeMap<Text, Text>>,
    /// Those of the rule being compiled.
    mentions: Vec<Mention>,
    /// The captures that its actions name.
    used_captures: BTreeSet<usize>,
    /// Whether some rule asks if the call is an update, and so must see them all.
    watches_updates: bool,
    /// How often `Licenses` is read in a way that misses those asked for per task.
    reads_missing_per_task: usize,
}

impl<'c> Compiler<'c> {
    fn new(b: &'c Builder, resources: &'c mut dyn Resources) -> Self {
        Self {
            b,
            resources,
            reader: Reader::for_a_policy(),
            folders: HashMap::new(),
            ir: Ir::default(),
            architectures: Architectures::new(),
            tables: IndexMap::new(),
            table_names: HashMap::new(),
            checked_tables: HashSet::new(),
            host_tables: HashMap::new(),
            hosts_named: 0,
            table_entries: 0,
            table_bytes: 0,
            pattern_size: 0,
            variables: IndexSet::new(),
            depths: Vec::new(),
            patterns: HashMap::new(),
            views: HashMap::new(),
            guests: Guests::default(),
            declared_counts: Vec::new(),
            scripts: HashMap::new(),
            old_keys: RefCell::default(),
            mentions: Vec::new(),
            used_captures: BTreeSet::new(),
            watches_updates: false,
            reads_missing_per_task: 0,
        }
    }

    fn policy(&mut self, name: &str, root: &Node) {
        if root.is_none() {
            // An editor or a copy that has only just begun to write leaves this, and it would admit every job.
            return self.reader.error_with(
                root.span,
                "the policy is empty",
                "to accept every job, write `{}`",
            );
        }
        let mut sections = self.gather(name, root);
        self.time_zone(&sections);
        let typed = |name| sections.iter().find(|entry| entry.key == name).map(|entry| entry.value.clone());
        let [architectures, extensions] = ["architectures", "extensions"].map(typed);
        architectures.inspect(|node| self.architectures(node));
        self.declare_spank_options(&sections);
        for generated in extensions.map(|node| self.extensions(&node)).unwrap_or_default() {
            sections.extend(self.sections(&generated, &GENERATED_SECTIONS));
        }
        if self.guests.lacks_one {
            return;
        }
        self.declarations(&sections);
        let all = |name| sections.iter().filter(move |entry| entry.key == name);
        all("tables").for_each(|entry| self.tables(&entry.value));
        all("counts").for_each(|entry| self.counts(&entry.value));
        std::mem::take(&mut self.declared_counts)
            .iter()
            .for_each(|(it, span)| self.mention_counted(it, *span));
        all("exempt").for_each(|entry| self.exempt(entry));
        self.watches_updates = false;
        all("defaults").for_each(|entry| self.defaults(entry));
        let levels = self.levels();
        self.lower_first(&sections, &levels);
        self.rules(all("preprocess"), Stage::Preprocess);
        self.add_queue_hooks();
        self.queues(all("queues"));
        self.rules(all("postprocess"), Stage::Postprocess);
        self.lower_last(&sections, &levels);
        self.check_lowered_labels();
        self.ir.rules.sort_by_key(|rule| (rule.stage, std::cmp::Reverse(rule.priority)));
        self.slurm_semantics();
        all("invariants").for_each(|entry| self.invariants(&entry.value));
        all("settings").for_each(|entry| self.settings(&entry.value));
        all("federation").for_each(|entry| self.federation(&entry.value));
    }

    fn sections(&mut self, root: &Node, known: &[&str]) -> Vec<Entry> {
        let entries = self.reader.map(root, "a policy").iter().filter(|entry| !entry.key.starts_with("x-"));
        let (sections, unknown): (Vec<_>, _) =
            entries.cloned().partition(|entry| known.contains(&entry.key.as_str()));
        for entry in unknown {
            self.reader.unknown(entry.span, "section", &entry.key, known);
        }
        sections
    }

    fn architectures(&mut self, node: &Node) {
        for entry in self.reader.map(node, "`architectures`") {
            if self.architectures.len() == MAX_ARCHITECTURES {
                return self
                    .reader
                    .error(entry.span, format!("there are more than {MAX_ARCHITECTURES} architectures"));
            }
            if !features::names(&entry.key).eq([entry.key.as_str()]) {
                self.reader.error(entry.span, format!("`{}` is not the name of one feature", entry.key));
            }
            let [cpus] = self.reader.members(&entry.value, "an architecture", ["CpusPerNode"]);
            let cpus = cpus.and_then(|node| match self.reader.number(node, Kind::Count)? {
                ..=0 => self.reader.fail(node.span, "a node has at least one CPU"),
                cpus => Some(cpus),
            });
            self.architectures.insert(entry.key.clone(), cpus);
        }
    }

    /// Adds what Slurm does with a job, now that it is known which fields the rules touch.
    fn slurm_semantics(&mut self) {
        let deciding = self.deciding();
        let (mut read, mut written) = (self.fields_read(&deciding), self.fields_written());
        self.describe_grants(&deciding, &mut read, &mut written);
        let late = self.outlasting_a_deadline();
        read.extend(late.iter().map(|denial| denial.field));
        let needs_note = update::needs_note(self.b, &deciding);
        self.ir.seen =
            deciding.into_iter().filter(|id| matches!(self.b.get(*id), Expr::CapturedAtSubmit(..))).collect();
        self.ir.seen.extend(self.recorded_spank_options());
        self.ir.architectures = self.architectures.keys().cloned().collect();
        self.ir.variables = self.variables.iter().cloned().collect();
        let plain = self.derived_job(View::Plain).clone();
        self.ir.update =
            update::ir(self.b, &plain, &read, &written, self.watches_updates, !self.ir.scripts.is_empty());
        self.ir.update.denials.extend(late);
        self.ir.update.needs_note = needs_note;
        self.ir.recorded = update::recorded(self.b, &plain);
        self.ir.reads.extend(read);
        let is_counted = |field: &Field| matches!(field.kind(), Kind::Hosts | Kind::Resources);
        self.ir.counted = self.ir.reads.iter().copied().filter(is_counted).collect();
        self.ir.reads.extend(self.ir.scripts.iter().flat_map(|script| script::fields_read(&**script)));
    }
}
