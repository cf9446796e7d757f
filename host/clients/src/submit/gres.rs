//! Generic resources: the lists that a request carries, and the counts that the client derives from them.

use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, Release, UNLIMITED};

use super::options::Options;
use super::shape::{Shape, product};
use crate::error::{quoted, refuse};
use crate::values::{after, is_any, members};
use crate::{LineError, limits};

const GPU: &str = "gpu";

/// Parts of a GPU, which cannot be asked for beside whole ones.
const GPU_SHARES: &[&str] = &["mps", "shard"];

/// The members of a list of resources.
pub(super) fn terms(list: Option<&str>) -> Result<Vec<&str>, LineError> {
    let terms: Vec<_> = members(list.unwrap_or_default(), ',').take(limits::RESOURCES + 1).collect();
    if terms.len() > limits::RESOURCES {
        refuse!("a list of resources has more than {} members", limits::RESOURCES);
    }
    Ok(terms)
}

/// A request's lists, each term with the prefix that the release gives it.
pub(super) struct Lists {
    release: Release,
    per_job: Vec<String>,
    per_node: Vec<String>,
    per_socket: Vec<String>,
    per_task: Vec<String>,
}

/// What a job asks of one resource of one type.
#[derive(Default)]
struct Demand<'a> {
    name: &'a str,
    model: Option<&'a str>,
    per_job: Option<i64>,
    per_node: Option<i64>,
    per_socket: Option<i64>,
    per_task: Option<i64>,
    /// The most that any one of those comes to for the whole job.
    total: i64,
}

impl Lists {
    pub(super) fn new(options: &Options, per_task: Vec<String>, release: Release) -> Result<Self, LineError> {
        let prefix = release.gres_prefix();
        let gpus = |option| -> Result<Vec<_>, LineError> {
            Ok(terms(options.text(option))?.iter().map(|term| format!("{prefix}gpu:{term}")).collect())
        };
        let mut per_node = gpus("gpus-per-node")?;
        let others = terms(options.text("gres").filter(|list| !is_any(list, &["none"])))?;
        per_node.extend(
            others.iter().map(|term| format!("{prefix}{}", term.strip_prefix(prefix).unwrap_or(term))),
        );
        Ok(Self { release, per_job: gpus("gpus")?, per_node, per_socket: gpus("gpus-per-socket")?, per_task })
    }

    /// The lists as a job holds them.
    pub(super) fn fields(&self) -> impl Iterator<Item = (Field, String)> {
        let lists = [
            (Field::GresPerJob, &self.per_job),
            (Field::Gres, &self.per_node),
            (Field::GresPerSocket, &self.per_socket),
            (Field::GresPerTask, &self.per_task),
        ];
        let spelled = lists.into_iter().map(|(field, list)| (field, without_prefixes(&list.join(","))));
        spelled.filter(|(_, list)| !list.is_empty())
    }

    /// Checks the resources against each other and the shape, and fills in the counts that follow from them.
    pub(super) fn reconcile(&self, options: &Options, shape: &mut Shape) -> Result<(), LineError> {
        if let (None, Some(nodes)) = (shape.tasks, shape.nodes)
            && shape.most_nodes == shape.nodes
            && (!self.per_task.is_empty() || shape.tasks_per_gpu.is_some())
        {
            let per_node = shape.tasks_per_gpu.or(shape.tasks_per_node);
            let per_node = per_node.or(shape.cpus_per_task.is_none().then_some(1));
            shape.tasks = per_node.map(|per_node| product(&[nodes, per_node]));
        }
        let mut demands = self.demands(shape)?;
        relate_tasks_to_gpus(&mut demands, shape)?;
        let has = |names: &[&str]| demands.iter().any(|demand| names.contains(&demand.name));
        let needs_gpus = [
            // `--mem-per-gpu=0` is sent as 0, which this check of Slurm's skips.
            (
                "mem-per-gpu",
                options.number("mem-per-gpu") != Some(UNLIMITED)
                    || !demands.is_empty()
                    || options.has("cpus-per-gpu"),
            ),
            ("cpus-per-gpu", self.release.cpus_per_gpu_needs_gpus()),
        ];
        for (option, is_checked) in needs_gpus {
            if is_checked && options.has(option) && !has(&[GPU]) {
                refuse!("`--{option}` needs a request for GPUs");
            }
        }
        if has(&[GPU]) && has(GPU_SHARES) {
            refuse!("a job cannot ask for both GPUs and shares of GPUs");
        }
        let cpus_per_gpu = options.number("cpus-per-gpu");
        if cpus_per_gpu.is_some() && shape.cpus_per_task.is_some() {
            refuse!("`--cpus-per-gpu` and `--cpus-per-task` cannot be used together");
        }
        for demand in &demands {
            if demand.model.is_some()
                && demands.iter().any(|other| other.name == demand.name && other.model.is_none())
            {
                refuse!("{} is asked for both with a type and without", quoted(demand.name));
            }
            demand.reconcile(shape, cpus_per_gpu.filter(|_| demand.name == GPU && demand.model.is_none()))?;
        }
        Ok(())
    }

    fn demands(&self, shape: &Shape) -> Result<Vec<Demand<'_>>, LineError> {
        let sockets = match (shape.nodes.zip(shape.sockets), shape.tasks.zip(shape.tasks_per_socket)) {
            (Some((nodes, sockets)), _) => Some(nodes * sockets),
            (_, Some((tasks, per_socket @ 1..))) => Some((tasks + per_socket - 1) / per_socket),
            _ => shape.sockets.filter(|_| self.release.counts_sockets_without_nodes()),
        };
        type Slot = for<'d> fn(&'d mut Demand<'_>) -> &'d mut Option<i64>;
        let scopes: [(_, _, Slot); 4] = [
            (&self.per_job, None, |demand| &mut demand.per_job),
            (&self.per_node, shape.nodes, |demand| &mut demand.per_node),
            (&self.per_socket, sockets, |demand| &mut demand.per_socket),
            (&self.per_task, shape.tasks, |demand| &mut demand.per_task),
        ];
        let mut demands: Vec<Demand<'_>> = Vec::new();
        for (list, times, slot) in scopes {
            for text in list.iter().filter_map(|term| term.strip_prefix(self.release.gres_prefix())) {
                let Some(term) = self.read_term(text)?.filter(|term| term.count > 0) else { continue };
                let known =
                    demands.iter().position(|demand| (demand.name, demand.model) == (term.name, term.model));
                let place = known.unwrap_or_else(|| {
                    demands.push(Demand { name: term.name, model: term.model, ..Demand::default() });
                    demands.len() - 1
                });
                let demand = &mut demands[place];
                *slot(demand) = Some(term.count);
                demand.total = demand.total.max(term.count.saturating_mul(times.unwrap_or(1)));
            }
        }
        Ok(demands)
    }

    /// Reads one resource. Only its spelling is checked, since the names that exist depend on the cluster.
    fn read_term<'t>(&self, text: &'t str) -> Result<Option<resources::Term<'t>>, LineError> {
        if let Some((name, model)) =
            text.split_once(':').filter(|_| !self.release.takes_equals_in_gres() && text.contains('='))
        {
            // These releases know no `=` before a count, and take it all for a type.
            return Ok(Some(resources::Term { text, name, model: Some(model), count: 1 }));
        }
        let Some(term) = resources::terms(text).next() else { return Ok(None) };
        let is_word = |word: &str| !word.is_empty() && !word.contains([':', '=']);
        let is_old_form = !text.contains("::")
            && !text.starts_with(|letter: char| letter.is_ascii_digit())
            && !text.contains('=');
        let is_well_formed = term.text == text
            && is_word(term.name)
            && term.model.is_none_or(is_word)
            && !text.ends_with(':')
            && (self.release.takes_equals_in_gres() || is_old_form);
        if !is_well_formed {
            refuse!("{} is not a resource of the form NAME[:TYPE][:COUNT] in {}", quoted(text), self.release);
        }
        Ok(Some(term))
    }
}

/// A list of Slurm's as a job holds it: without prefixes, and without the CPUs that newer releases add.
pub fn without_prefixes(list: &str) -> String {
    let is_cpus = |term| after(term, "cpu").is_some_and(|count| count.starts_with([':', '=']));
    let terms = members(list, ',').filter(|term| !is_cpus(term)).map(resources::without_prefix);
    terms.filter(|term| !term.is_empty()).collect::<Vec<_>>().join(",")
}

/// With `--ntasks-per-gpu`, the GPUs give the tasks, or else the tasks give the GPUs.
fn relate_tasks_to_gpus(demands: &mut Vec<Demand<'_>>, shape: &mut Shape) -> Result<(), LineError> {
    let Some(per_gpu @ 1..) = shape.tasks_per_gpu else { return Ok(()) };
    let gpus = demands.iter().filter(|demand| demand.name == GPU).map(|demand| demand.total);
    match (gpus.reduce(i64::saturating_add), shape.tasks) {
        (Some(gpus), _) => shape.tasks = Some(product(&[gpus, per_gpu])),
        (None, Some(tasks @ 1..)) if tasks < per_gpu && demands.is_empty() => {}
        (None, Some(tasks @ 1..)) if tasks % per_gpu != 0 => {
            refuse!("{tasks} tasks are not a multiple of `--ntasks-per-gpu`")
        }
        (None, Some(tasks @ 1..)) => {
            demands.push(Demand { name: GPU, per_job: Some(tasks / per_gpu), ..Demand::default() });
        }
        (None, _) => refuse!("`--ntasks-per-gpu` needs a count of GPUs, of tasks or of nodes"),
    }
    Ok(())
}

impl Demand<'_> {
    fn reconcile(&self, shape: &mut Shape, cpus_per_gpu: Option<i64>) -> Result<(), LineError> {
        let name = quoted(self.name);
        let (job, node) = (("job", self.per_job), ("node", self.per_node));
        let (socket, task) = (("socket", self.per_socket), ("task", self.per_task));
        if self.per_socket.is_some() && shape.sockets.is_none() {
            refuse!("a count of {name} per socket needs `--sockets-per-node`");
        }
        if let Some(nodes) = self.ratio(job, node)? {
            if shape.nodes.is_some_and(|fewest| nodes < fewest)
                || shape.most_nodes.is_some_and(|most| nodes > most)
            {
                refuse!("the counts of {name} per job and per node mean {nodes} nodes, unlike `--nodes`");
            }
            (shape.nodes, shape.most_nodes) = (Some(nodes), Some(nodes));
        }
        self.settle(&mut shape.sockets, self.ratio(node, socket)?, "--sockets-per-node")?;
        self.settle(&mut shape.tasks, self.ratio(job, task)?, "--ntasks")?;
        self.settle(&mut shape.tasks_per_node, self.ratio(node, task)?, "--ntasks-per-node")?;
        self.settle(&mut shape.tasks_per_socket, self.ratio(socket, task)?, "--ntasks-per-socket")?;
        let cpus = cpus_per_gpu.zip(self.per_task).map(|(cpus, gpus)| product(&[cpus, gpus]));
        self.settle(&mut shape.cpus_per_task, cpus, "--cpus-per-task")?;
        if self.per_socket > self.per_job && self.per_job.is_some() {
            refuse!("the count of {name} per socket is more than the count per job");
        }
        let total = match (self.per_job, self.per_task, shape.tasks) {
            (Some(total), ..) => total,
            (None, Some(per_task), Some(tasks)) => per_task.saturating_mul(tasks),
            (None, Some(_), None) => {
                refuse!("a count of {name} per task needs `--ntasks` or a count per job")
            }
            (None, None, _) => return Ok(()),
        };
        if let Some(nodes) = shape.nodes.filter(|nodes| total < *nodes) {
            refuse!("{total} of {name} are too few for {nodes} nodes");
        }
        shape.most_nodes = shape.most_nodes.map(|most| most.min(total));
        Ok(())
    }

    /// How many times a count for a small unit goes into the count for a larger one.
    fn ratio(
        &self,
        large: (&str, Option<i64>),
        small: (&str, Option<i64>),
    ) -> Result<Option<i64>, LineError> {
        let ((outer, Some(whole)), (inner, Some(part))) = (large, small) else { return Ok(None) };
        if whole % part != 0 {
            refuse!("{whole} of {} per {outer} is not a multiple of {part} per {inner}", quoted(self.name));
        }
        Ok(Some(whole / part))
    }

    /// Sets a count that follows from this demand, unless the job already has another.
    fn settle(&self, count: &mut Option<i64>, derived: Option<i64>, option: &str) -> Result<(), LineError> {
        match (*count, derived) {
            (Some(given), Some(derived)) if given != derived => {
                refuse!("the counts of {} mean `{option}={derived}`, not {given}", quoted(self.name))
            }
            _ => *count = derived.or(*count),
        }
        Ok(())
    }
}
