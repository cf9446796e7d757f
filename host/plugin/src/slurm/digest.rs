//! One number for all that the adapter says about partitions, QOS, reservations and the select plugin.
//!
//! Each fact is taken apart without `..`, so that a new member cannot be forgotten here.

use std::ffi::c_char;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::abi;

/// A hash whose steps are one-to-one, so a change to any one number always changes it.
#[derive(Default)]
pub(super) struct Digest(pub u64);

impl Digest {
    pub fn word(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_add(1);
    }

    /// # Safety
    /// The fact's strings are live.
    pub unsafe fn partition(&mut self, fact: &abi::Partition) {
        let abi::Partition {
            name,
            max_time,
            default_time,
            qos,
            weights,
            alternate,
            min_nodes,
            max_nodes,
            max_cpus_per_node,
            max_cpus_per_socket,
            sizes,
            over_subscribe,
            cpus_per_node,
            closed,
            is_default,
            has_weights,
            max_tres,
        } = *fact;
        // SAFETY: the caller's promise.
        unsafe { [name, qos, alternate].into_iter().for_each(|text| self.text(text)) };
        self.numbers(&[max_time, default_time, cpus_per_node.into(), over_subscribe.into()]);
        self.numbers(&[min_nodes, max_nodes, max_cpus_per_node, max_cpus_per_socket]);
        self.sizes(sizes);
        self.flags(&[closed, is_default, has_weights, max_tres]);
        if has_weights {
            weights.into_iter().for_each(|weight| self.word(weight.to_bits()));
        }
    }

    /// # Safety
    /// The fact's string is live.
    pub unsafe fn qos(&mut self, fact: &abi::Qos, with_limits: bool) {
        let abi::Qos { name, max_wall, limits, usage_factor, id, flags } = fact;
        // SAFETY: the caller's promise.
        unsafe { self.text(*name) };
        self.numbers(&[*max_wall, (*id).into()]);
        if with_limits {
            self.numbers(limits.as_flattened());
            self.word(usage_factor.to_bits());
            self.flags(flags);
        }
    }

    /// # Safety
    /// The fact's strings are live.
    pub unsafe fn reservation(&mut self, fact: &abi::Reservation) {
        let abi::Reservation { name, partition, start, end, maintenance, magnetic } = *fact;
        // SAFETY: the caller's promise.
        unsafe { [name, partition].into_iter().for_each(|text| self.text(text)) };
        self.numbers(&[start, end]);
        self.flags(&[maintenance, magnetic]);
    }

    /// # Safety
    /// The fact's string is live.
    pub unsafe fn select(&mut self, fact: &abi::Select) {
        let abi::Select { plugin, sizes, allow_spec_resources_usage } = *fact;
        // SAFETY: the caller's promise.
        unsafe { self.text(plugin) };
        self.sizes(sizes);
        self.flags(&[allow_spec_resources_usage]);
    }

    fn sizes(&mut self, sizes: abi::Sizes) {
        self.word(FxBuildHasher.hash_one(sizes));
    }

    /// # Safety
    /// The pointer is null, or to a string.
    unsafe fn text(&mut self, text: *const c_char) {
        // SAFETY: the caller's promise.
        let bytes = unsafe { super::bytes(text) }.unwrap_or_default();
        self.word(FxBuildHasher.hash_one(bytes));
    }

    fn numbers(&mut self, numbers: &[i64]) {
        numbers.iter().for_each(|number| self.word(number.cast_unsigned()));
    }

    fn flags(&mut self, flags: &[bool]) {
        self.word(flags.iter().fold(0, |bits, flag| bits << 1 | u64::from(*flag)));
    }
}
