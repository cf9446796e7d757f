//! A job's nodes, tasks and CPUs, with the counts that the client works out from the others.

use jobweir_policy::Release;

use super::row::Command;
use super::run::Run;
use super::{node_list, syntax};
use crate::LineError;
use crate::error::{quoted, refuse};
use crate::values::keywords::Distribution;
use crate::values::nodes;

#[derive(Debug, Default)]
pub(super) struct Shape {
    pub(super) nodes: Option<i64>,
    pub(super) most_nodes: Option<i64>,
    pub(super) tasks: Option<i64>,
    pub(super) tasks_per_node: Option<i64>,
    pub(super) tasks_per_socket: Option<i64>,
    pub(super) tasks_per_core: Option<i64>,
    pub(super) tasks_per_gpu: Option<i64>,
    pub(super) cpus_per_task: Option<i64>,
    pub(super) cpus_per_node: Option<i64>,
    pub(super) sockets: Option<i64>,
    pub(super) cores: Option<i64>,
    pub(super) threads: Option<i64>,
    pub(super) distribution: Distribution,
    /// The required nodes, in order and with repeats.
    pub(super) hosts: Option<Vec<String>>,
}

impl Shape {
    /// The shape that the options ask for, completed as the command completes it.
    pub(super) fn work_out(run: &mut Run<'_>, cpus_per_task: Option<i64>) -> Result<Self, LineError> {
        let release = run.client.release;
        let hint = settle_hint(run);
        let mut shape = Self::given(run, cpus_per_task);
        shape.check_segments(run)?;
        shape.hosts = node_list::required(run, &mut shape)?;
        if shape.distribution == Distribution::Arbitrary && shape.hosts.as_ref().is_none_or(Vec::is_empty) {
            refuse!("an arbitrary distribution needs `--nodelist` or a host file");
        }
        if let Some(hint) = hint {
            shape.apply_hint(&hint)?;
        }
        match run.command {
            Command::Srun => shape.complete_for_srun(run),
            _ => shape.complete(run)?,
        }
        if release.checks_tasks_per_core()
            && shape.threads.zip(shape.tasks_per_core).is_some_and(|(threads, tasks)| threads < tasks)
        {
            refuse!("`--ntasks-per-core` cannot be more than `--threads-per-core`");
        }
        if let (None, Some(tasks), Some(per_node)) = (shape.nodes, shape.tasks, shape.tasks_per_node)
            && release.derives_nodes_from_tasks()
        {
            shape.nodes = Some((tasks + per_node - 1) / per_node);
        }
        if shape.tasks == Some(0) {
            shape.nodes.get_or_insert(0);
        }
        Ok(shape)
    }

    fn given(run: &Run<'_>, cpus_per_task: Option<i64>) -> Self {
        let options = &run.options;
        let nodes = options.text("nodes").and_then(|text| nodes::count(text, run.client.release));
        let layout = options.text("extra-node-info").and_then(syntax::layout).unwrap_or_default();
        let part = |name, place: usize| match options.latest(&[name, "extra-node-info"])? {
            "extra-node-info" => layout[place],
            _ => options.number(name),
        };
        let distribution =
            options.text("distribution").and_then(|text| syntax::distribution(text, run.client));
        Self {
            nodes: nodes.map(|(fewest, _)| fewest),
            most_nodes: nodes.map(|(_, most)| most).filter(|most| *most != 0),
            tasks: options.number("ntasks"),
            tasks_per_node: options.number("ntasks-per-node"),
            tasks_per_socket: options.number("ntasks-per-socket"),
            tasks_per_core: options.number("ntasks-per-core"),
            tasks_per_gpu: options.number("ntasks-per-tres").or(options.number("ntasks-per-gpu")),
            cpus_per_task,
            cpus_per_node: options.number("mincpus").max(cpus_per_task),
            sockets: part("sockets-per-node", 0),
            cores: part("cores-per-socket", 1),
            threads: part("threads-per-core", 2),
            distribution: distribution.unwrap_or_default(),
            hosts: None,
        }
    }

    fn check_segments(&self, run: &Run<'_>) -> Result<(), LineError> {
        let is_list = run.options.text("nodes").is_some_and(|text| text.contains([',', ':']));
        if let Some(nodes) = self.most_nodes.filter(|_| is_list).or(self.nodes)
            && let Some(size) = run.options.number("segment").filter(|size| (1..nodes).contains(size))
            && nodes % size != 0
            && run.client.release.checks_segment_size()
        {
            refuse!("{nodes} nodes do not divide into segments of {size}");
        }
        Ok(())
    }

    fn apply_hint(&mut self, hint: &str) -> Result<(), LineError> {
        for word in hint.split([',', ';']) {
            match word.to_ascii_lowercase().as_str() {
                "compute_bound" => (self.sockets, self.cores, self.threads) = (None, None, Some(1)),
                "memory_bound" => (self.cores, self.threads) = (Some(1), Some(1)),
                "multithread" => (self.threads, self.tasks_per_core) = (None, Some(0xffff)),
                "nomultithread" => self.threads = Some(1),
                _ => refuse!(
                    "`--hint` takes compute_bound, memory_bound, multithread or nomultithread, not {}",
                    quoted(word)
                ),
            }
        }
        Ok(())
    }

    /// Fills in the counts that follow from the others, as sbatch and salloc do.
    fn complete(&mut self, run: &mut Run<'_>) -> Result<(), LineError> {
        let release = run.client.release;
        let listed = self.count_listed_nodes(release);
        let nodes = self.nodes.unwrap_or(1);
        if let Some(most) = self.most_nodes.filter(|most| *most < nodes) {
            refuse!("the node list names {nodes} nodes, and `--nodes` allows {most}");
        }
        if !release.leaves_task_count_unset() && (run.command == Command::Salloc || self.has_one_size()) {
            self.tasks = self.tasks.or(self.tasks_per_node.map(|per_node| product(&[nodes, per_node])));
        }
        if let Distribution::Plane(size) = self.distribution
            && (nodes - 1) * size >= self.tasks.unwrap_or(1)
        {
            refuse!("there are too few tasks to reach {nodes} nodes in planes of {size}");
        }
        if self.takes_tasks_from_layout(run) {
            let parts: Vec<_> = [self.sockets, self.cores, self.threads].into_iter().flatten().collect();
            let nodes = if run.command == Command::Sbatch { nodes.max(1) } else { nodes };
            self.tasks = (!parts.is_empty()).then(|| product(&[nodes, product(&parts)]));
        } else {
            self.fit_nodes_to_tasks(run, listed && !release.chooses_from_hosts());
        }
        if !release.keeps_arbitrary_node_list() {
            self.hosts = self.distinct_hosts();
        }
        self.take_tasks_from_list();
        Ok(())
    }

    fn complete_for_srun(&mut self, run: &mut Run<'_>) {
        let release = run.client.release;
        if self.distribution == Distribution::Packed && run.options.is_variable("nodes") {
            self.nodes = Some(1);
        }
        if self.distribution == Distribution::Arbitrary {
            self.tasks = self.tasks.filter(|_| !run.options.is_variable("ntasks"));
            self.take_tasks_from_list();
            if self.nodes.is_none() || run.options.is_variable("nodes") {
                self.nodes = self.distinct_hosts().map(|hosts| hosts.len() as i64);
                self.most_nodes = self.nodes;
            }
        } else if let (Some(hosts), Some(most)) = (&mut self.hosts, self.most_nodes)
            && !release.chooses_from_hosts()
        {
            hosts.truncate(most as usize);
        }
        let listed = self.count_listed_nodes(release);
        if self.takes_tasks_from_layout(run) {
            if let (Some(sockets), Some(cores), Some(threads)) = (self.sockets, self.cores, self.threads) {
                self.tasks = Some(product(&[self.nodes.unwrap_or(1), sockets, cores, threads]));
            }
        } else if self.nodes.is_some() && self.tasks.is_some() {
            self.fit_nodes_to_tasks(run, listed);
            self.settle_tasks_per_node(run);
        }
        let nodes = self.nodes.unwrap_or(1);
        self.tasks = self.tasks.or(self.tasks_per_node.map(|per_node| product(&[nodes, per_node])));
    }

    /// srun drops one of two task counts that disagree.
    fn settle_tasks_per_node(&mut self, run: &Run<'_>) {
        let release = run.client.release;
        let (Some(nodes @ 1..), Some(tasks), Some(per_node)) = (self.nodes, self.tasks, self.tasks_per_node)
        else {
            return;
        };
        let is_inherited = run.options.is_variable("ntasks") && !run.options.is_variable("nodes");
        if is_inherited && release.srun_drops_inherited_tasks() {
            self.tasks = None;
        } else if !release.srun_keeps_tasks_per_node() && per_node != tasks / nodes {
            self.tasks_per_node = None;
        }
    }

    /// Lets the node list set the node count, and says whether it did. Only 22.05 overrules `--nodes`.
    fn count_listed_nodes(&mut self, release: Release) -> bool {
        let Some(hosts) = self.distinct_hosts() else { return false };
        // A name with braces stands for a part of the topology, whose size only the controller knows.
        let is_countable =
            !release.has_topology_in_node_lists() || !hosts.iter().any(|host| host.contains('{'));
        let counts = is_countable && (!release.chooses_from_hosts() || self.nodes.is_none());
        if counts {
            self.nodes = self.nodes.max(Some(hosts.len() as i64));
        }
        counts
    }

    pub(super) fn has_one_size(&self) -> bool {
        self.most_nodes.is_none() || self.most_nodes == self.nodes
    }

    fn takes_tasks_from_layout(&self, run: &Run<'_>) -> bool {
        (self.nodes.is_some() || run.options.has("extra-node-info"))
            && self.has_one_size()
            && self.tasks.is_none()
            && (self.tasks_per_node.is_none() || !run.client.release.prefers_tasks_per_node())
    }

    fn take_tasks_from_list(&mut self) {
        if self.distribution == Distribution::Arbitrary {
            self.tasks = self.tasks.or(self.hosts.as_ref().map(|hosts| hosts.len() as i64));
        }
    }

    /// A job gets no more nodes than it has tasks.
    fn fit_nodes_to_tasks(&mut self, run: &mut Run<'_>, shortens_list: bool) {
        let (Some(nodes), Some(tasks)) = (self.nodes, self.tasks) else { return };
        self.most_nodes = self.most_nodes.map(|most| most.min(tasks));
        if tasks >= nodes {
            return;
        }
        run.notice(format!("{} lowers the node count from {nodes} to the task count, {tasks}", run.command));
        (self.nodes, self.most_nodes) = (Some(tasks), Some(tasks));
        if let Some(mut hosts) =
            self.distinct_hosts().filter(|hosts| shortens_list && hosts.len() as i64 > tasks)
        {
            hosts.truncate(tasks as usize);
            self.hosts = Some(hosts);
        }
    }

    pub(super) fn distinct_hosts(&self) -> Option<Vec<String>> {
        let mut hosts = self.hosts.clone()?;
        nodes::sort(&mut hosts);
        Some(hosts)
    }
}

/// The value of `--hint`, unless a more exact option such as `--threads-per-core` overrules it.
fn settle_hint(run: &mut Run<'_>) -> Option<String> {
    let options = &mut run.options;
    let hint = options.text("hint")?.to_owned();
    let mut rivals = vec!["ntasks-per-core", "threads-per-core", "extra-node-info"];
    if options.text("cpu-bind").is_some_and(|binding| !matches!(binding, "v" | "verbose")) {
        rivals.push("cpu-bind");
    }
    let layout = ["sockets-per-node", "cores-per-socket"];
    let is_overruled = rivals
        .iter()
        .any(|name| options.is_typed(name) || (options.has(name) && options.is_variable("hint")))
        || (run.client.release.layout_overrules_hint() && layout.iter().any(|name| options.is_typed(name)));
    if is_overruled {
        return None;
    }
    if options.is_typed("hint") {
        rivals.iter().chain(&layout).for_each(|name| options.forget(name));
    }
    // This hands the hint on to the later components, too.
    if run.command != Command::Srun {
        run.environment.insert("SLURM_HINT".to_owned(), hint.clone());
    }
    Some(hint)
}

/// A product that wraps at 32 bits, as it does in the clients.
pub(super) fn product(factors: &[i64]) -> i64 {
    factors.iter().fold(1_u32, |product, factor| product.wrapping_mul(*factor as u32)).into()
}
