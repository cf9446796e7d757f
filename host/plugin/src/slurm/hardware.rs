//! Turns what the adapter says of nodes, and of the settings that decide an allocation, into facts.

use jobweir_policy::hardware::{Inventory, NodeKind, OverSubscribe, SelectFacts, SizeSettings};

use super::lists::limit;
use super::{abi, array, text};

/// Slurm's bits for each of [`SizeSettings::UNITS`] and [`SizeSettings::OPTIONS`]. The adapter checks them.
const UNIT_BITS: [u32; SizeSettings::UNITS.len()] = [0x11, 0x14, 0x12, 0x1, 0x4, 0x2, 0x10];
const OPTION_BITS: [u32; SizeSettings::OPTIONS.len()] = [0x100, 0x1000, 0x4000, 0x200];

pub(super) fn sizes(fact: &abi::Sizes) -> SizeSettings {
    let mut sizes = SizeSettings::default();
    sizes.def_mem_per_cpu = limit(fact.def_mem_per_cpu);
    sizes.def_mem_per_node = limit(fact.def_mem_per_node);
    sizes.def_mem_per_gpu = limit(fact.def_mem_per_gpu);
    sizes.def_cpu_per_gpu = limit(fact.def_cpu_per_gpu);
    sizes.max_mem_per_cpu = limit(fact.max_mem_per_cpu);
    sizes.max_mem_per_node = limit(fact.max_mem_per_node);
    let if_set = |(word, bits): (&'static str, u32)| (fact.parameters & bits == bits).then_some(word);
    let unit = SizeSettings::UNITS.into_iter().zip(UNIT_BITS).find_map(if_set);
    let options = SizeSettings::OPTIONS.into_iter().zip(OPTION_BITS).filter_map(if_set);
    sizes.set_parameters(unit.into_iter().chain(options));
    sizes
}

pub(super) fn over_subscribe(number: u32) -> OverSubscribe {
    match number {
        abi::SHARE_EXCLUSIVE => OverSubscribe::Exclusive,
        abi::SHARE_YES => OverSubscribe::Yes,
        abi::SHARE_FORCE => OverSubscribe::Force,
        _ => OverSubscribe::No,
    }
}

/// # Safety
/// The fact's string is live.
pub(super) unsafe fn select(fact: &abi::Select) -> SelectFacts {
    let mut facts = SelectFacts::default();
    // SAFETY: the caller's promise.
    facts.select_type = unsafe { text(fact.plugin) }.and_then(|name| SelectFacts::type_named(&name));
    facts.allow_spec_resources_usage = fact.allow_spec_resources_usage;
    facts.sizes = sizes(&fact.sizes);
    facts
}

/// # Safety
/// The fact's strings and list are live.
pub(super) unsafe fn add_node(inventory: &mut Inventory, fact: &abi::Node) {
    let mut kind = NodeKind::default();
    kind.cpus = fact.usable_cpus.into();
    kind.specialized_cpus = Some(i64::from(fact.cpus) - kind.cpus);
    kind.sockets = fact.sockets.into();
    kind.cores_per_socket = fact.cores_per_socket.into();
    kind.threads_per_core = fact.threads_per_core.into();
    kind.memory = fact.memory;
    // SAFETY: the caller's promise.
    unsafe {
        (kind.features, kind.gres) = (text(fact.features), text(fact.gres));
        let partitions = array(fact.partitions, fact.partition_count).iter().filter_map(|name| text(*name));
        if let Some(name) = text(fact.name) {
            inventory.add(&name, kind, partitions);
        }
    }
}
