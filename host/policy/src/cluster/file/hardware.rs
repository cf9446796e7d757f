//! Reads the kinds of node, and the settings that decide an allocation, in a file of the cluster's facts.

use super::{Facts, given, items};
use crate::cluster::hardware::{NodeKind, OverSubscribe, SelectFacts, SizeSettings};
use crate::syntax::{hosts, resources};
use crate::yaml::Node;
use crate::{Kind, Text, UNLIMITED};

/// Slurm counts the CPUs of a node in 16 bits, and nodes in 32.
const MAX_CPUS: i64 = u16::MAX as i64;
const MAX_NODES: i64 = u32::MAX as i64;

/// The words of SelectTypeParameters that are not kept.
const OTHER_PARAMETERS: [&str; 8] = [
    "none",
    "other_cons_res",
    "other_cons_tres",
    "cr_no_dist_topo_block",
    "enforce_binding_gres",
    "ll_shared_gres",
    "multiple_sharing_gres_pj",
    "one_task_per_sharing_gres",
];

impl Facts<'_> {
    pub(super) fn select(&mut self, node: &Node) -> SelectFacts {
        #[rustfmt::skip]
        let keys = [
            "SelectType", "AllowSpecResourcesUsage",
            "DefMemPerCPU", "DefMemPerNode", "DefMemPerGPU", "DefCpuPerGPU", "MaxMemPerCPU", "MaxMemPerNode",
            "SelectTypeParameters",
        ];
        let [plugin, specialized, sizes @ ..] = self.0.members(node, "`select`", keys);
        let select_type = given(plugin).and_then(|node| {
            let word = self.0.text(node)?;
            SelectFacts::type_named(word).or_else(|| {
                self.0.unknown(node.span, "select type", word, SelectFacts::TYPES);
                None
            })
        });
        let allow_spec_resources_usage = match specialized.and_then(Node::plain) {
            Some(digit @ ("0" | "1")) => digit == "1",
            _ => self.flag(specialized),
        };
        SelectFacts { select_type, allow_spec_resources_usage, sizes: self.sizes(sizes) }
    }

    pub(super) fn sizes(&mut self, nodes: [Option<&Node>; 7]) -> SizeSettings {
        let [def_cpu, def_node, def_gpu, cpus_per_gpu, max_cpu, max_node, parameters] = nodes;
        let (def_mem_per_cpu, def_mem_per_node) = self.memory_setting("DefMem", def_cpu, def_node);
        let (max_mem_per_cpu, max_mem_per_node) = self.memory_setting("MaxMem", max_cpu, max_node);
        let mut sizes = SizeSettings {
            def_mem_per_cpu,
            def_mem_per_node,
            def_mem_per_gpu: self.limit(def_gpu, Kind::Megabytes),
            def_cpu_per_gpu: self.limit(cpus_per_gpu, Kind::Count),
            max_mem_per_cpu,
            max_mem_per_node,
            select_type_parameters: None,
        };
        let words = self.words(parameters);
        let mut unit = None;
        for (word, span) in &words {
            let is_among = |known: &[&str]| known.iter().any(|known| word.eq_ignore_ascii_case(known));
            if is_among(&SizeSettings::UNITS) {
                if let Some(first) = unit.replace(word) {
                    let help = "give one, such as CR_Core_Memory";
                    self.0.error_with(*span, format!("`{word}` cannot go with `{first}`"), help);
                }
            } else if !is_among(&SizeSettings::OPTIONS) && !is_among(&OTHER_PARAMETERS) {
                let known = SizeSettings::UNITS.into_iter().chain(SizeSettings::OPTIONS);
                self.0.unknown(*span, "select parameter", word, known);
            }
        }
        sizes.set_parameters(words.iter().map(|(word, _)| word.as_str()));
        sizes
    }

    /// Slurm keeps the two in one number, in which 0 for a node is the same as nothing.
    fn memory_setting(
        &mut self,
        name: &str,
        per_cpu: Option<&Node>,
        per_node: Option<&Node>,
    ) -> (Option<i64>, Option<i64>) {
        let of_cpu = self.limit(per_cpu, Kind::Megabytes);
        let of_node = self.limit(per_node, Kind::Megabytes).filter(|size| *size > 0);
        if let (Some(_), Some(_), Some(node)) = (of_cpu, of_node, per_node) {
            self.0.error(node.span, format!("give `{name}PerCPU` or `{name}PerNode`, not both"));
        }
        (of_cpu, of_node)
    }

    pub(super) fn over_subscribe(&mut self, node: Option<&Node>) -> Option<OverSubscribe> {
        let node = given(node)?;
        let word = self.0.text(node)?;
        OverSubscribe::named(word).or_else(|| {
            self.0.unknown(node.span, "way to share nodes", word, ["NO", "EXCLUSIVE", "YES", "FORCE"]);
            None
        })
    }

    pub(super) fn is_closed(&mut self, state: Option<&Node>, closed: Option<&Node>) -> bool {
        let Some(state) = given(state) else { return self.flag(closed) };
        if let Some(closed) = given(closed) {
            self.0.error(closed.span, "give `State` or `Closed`, not both");
        }
        let Some(word) = self.0.text(state) else { return false };
        match word.to_ascii_lowercase().as_str() {
            "drain" | "inactive" => return true,
            "up" | "down" => {}
            _ => self.0.unknown(state.span, "state", word, ["UP", "DOWN", "DRAIN", "INACTIVE"]),
        }
        false
    }

    pub(super) fn node_kind(&mut self, node: &Node) -> Option<NodeKind> {
        #[rustfmt::skip]
        let keys = [
            "Names", "Count", "Cpus", "SpecializedCpus", "Sockets", "CoresPerSocket", "ThreadsPerCore",
            "Memory", "Features", "Gres",
        ];
        let errors = self.0.errors();
        let [names, count, cpus, specialized, sockets, cores, threads, memory, features, gres] =
            self.0.members(node, "a kind of node", keys);
        let (names, named) = self.host_list(names).unzip();
        let count = self.within(count, 1, MAX_NODES);
        let [cpus, sockets, cores, threads] =
            [cpus, sockets, cores, threads].map(|node| self.within(node, 1, MAX_CPUS));
        let mut kind = NodeKind {
            names,
            specialized_cpus: self.within(specialized, 0, MAX_CPUS),
            sockets: sockets.unwrap_or(1),
            threads_per_core: threads.unwrap_or(1),
            memory: self.limit(memory, Kind::Megabytes).unwrap_or(0),
            features: Some(
                Vec::from_iter(self.words(features).into_iter().map(|(word, _)| word)).join(",").into(),
            ),
            gres: Some(self.joined(gres).into()),
            ..NodeKind::default()
        }
        .normalized();
        if let (Some(node), Some(list)) = (gres, &kind.gres)
            && !resources::terms(list).all(is_resource)
        {
            self.0.error(node.span, "expected generic resources such as `gpu:v100:8,craynetwork:4`");
        }
        // What follows would only repeat a mistake above.
        if self.0.errors() > errors {
            return None;
        }
        let outcome = node_count(count, named).and_then(|count| {
            kind.count = count;
            cpus_and_cores(&kind, cpus, cores)
        });
        match outcome {
            Ok((cpus, cores_per_socket)) => Some(NodeKind { cpus, cores_per_socket, ..kind }),
            Err(message) => self.0.fail(node.span, message),
        }
    }

    /// The list, and how many hosts it names.
    fn host_list(&mut self, node: Option<&Node>) -> Option<(Text, i64)> {
        let (span, list) = (given(node)?.span, self.joined(node));
        match hosts::count(&list) {
            Ok(0) => self.0.fail(span, "this list names no node"),
            Ok(count) => Some((list.into(), count as i64)),
            Err(error) => self.0.fail(span, format!("`{list}` {error}")),
        }
    }

    /// A list whose items may hold commas of their own, between brackets.
    fn joined(&mut self, node: Option<&Node>) -> String {
        Vec::from_iter(items(node).iter().filter_map(|item| self.text(Some(item)))).join(",")
    }

    fn within(&mut self, node: Option<&Node>, least: i64, most: i64) -> Option<i64> {
        let node = given(node)?;
        let number = Some(self.0.number(node, Kind::Count)?).filter(|number| (least..=most).contains(number));
        number.or_else(|| self.0.fail(node.span, format!("expected a number from {least} to {most}")))
    }
}

fn is_resource(term: resources::Term<'_>) -> bool {
    let is_word = |word: &str| !word.is_empty() && !word.contains([':', ' ', '(', ')']);
    is_word(term.name) && term.model.is_none_or(is_word) && term.count != UNLIMITED
}

fn node_count(given: Option<i64>, named: Option<i64>) -> Result<i64, String> {
    match (given, named) {
        (Some(given), Some(named)) if given != named => {
            Err(format!("`Count` is {given}, but `Names` has {named}"))
        }
        _ => given.or(named).ok_or_else(|| "a kind of node needs `Names` or a `Count`".into()),
    }
}

/// Works out either from the other.
fn cpus_and_cores(kind: &NodeKind, cpus: Option<i64>, cores: Option<i64>) -> Result<(i64, i64), String> {
    let (sockets, threads) = (kind.sockets, kind.threads_per_core);
    let specialized = kind.specialized_cpus.unwrap_or(0);
    let cores = match (cpus.map(|cpus| cpus + specialized), cores) {
        (_, Some(cores)) => cores,
        (Some(all), None) if all % (sockets * threads) == 0 => all / (sockets * threads),
        (Some(all), None) => {
            return Err(format!(
                "{all} CPUs do not divide by `Sockets` times `ThreadsPerCore`; give `CoresPerSocket`"
            ));
        }
        (None, None) => return Err("a kind of node needs `Cpus` or `CoresPerSocket`".into()),
    };
    let room = sockets * cores * threads;
    let cpus = cpus.unwrap_or(room - specialized).max(1);
    match cpus + specialized {
        all if all > room => {
            Err(format!("{all} CPUs are more than the {room} that the sockets, cores and threads come to"))
        }
        all if all > MAX_CPUS => Err(format!("a node has at most {MAX_CPUS} CPUs, not {all}")),
        _ => Ok((cpus, cores)),
    }
}
