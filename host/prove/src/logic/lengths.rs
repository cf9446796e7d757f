//! Finds a text that an automaton accepts: the shortest, or one of a given length.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::automaton::{Example, Reason};

/// The longest text that is made up to reach a length.
pub(super) const LONGEST: u64 = 60_000;
/// The most states times lengths that are looked at.
const MAX_WORK: usize = 50_000_000;

/// An automaton over UTF-8. The first state is the start, and the others are in the order of their distance from it.
#[derive(Default)]
pub(super) struct Graph(pub Vec<State>);

pub(super) struct State {
    pub accepts: bool,
    /// A byte that leads to each next state, the most natural first.
    pub steps: Vec<(u8, usize)>,
}

/// How many characters a byte adds.
fn weight(byte: u8) -> u64 {
    u64::from(byte & 0xc0 != 0x80)
}

fn found(bytes: Vec<u8>) -> Example {
    String::from_utf8(bytes).map_or(Example::Undecided, Example::Found)
}

impl Graph {
    pub fn shortest(&self) -> Example {
        let Some(mut place) = self.0.iter().position(|state| state.accepts) else {
            return Example::Impossible(Reason::default());
        };
        let mut ways_in = vec![None; place + 1];
        for (from, state) in self.0[..place].iter().enumerate() {
            for (byte, to) in state.steps.iter().filter(|(_, to)| *to <= place) {
                ways_in[*to].get_or_insert((*byte, from));
            }
        }
        let mut bytes = Vec::new();
        while let Some((byte, from)) = ways_in[place].filter(|_| place > 0) {
            bytes.push(byte);
            place = from;
        }
        bytes.reverse();
        found(bytes)
    }

    pub fn of_length(&self, length: u64) -> Example {
        let Some((layers, repeats_from)) = self.layers() else { return Example::Undecided };
        let (count, period) = (layers.len() as u64, layers.len() as u64 - repeats_from);
        let can_end = |place: usize, left: u64| {
            let layer = if left < count { left } else { repeats_from + (left - repeats_from) % period };
            layers[layer as usize][place]
        };
        if !can_end(0, length) {
            let is_possible = |length: &u64| can_end(0, *length);
            let mut shorter =
                (length.saturating_sub(period)..length).rev().chain((0..count.min(length)).rev());
            let other_lengths = [shorter.find(is_possible), (length..=length + count).find(is_possible)];
            return Example::Impossible(Reason { other_lengths, ..Reason::default() });
        }
        let (mut bytes, mut place, mut left) = (Vec::new(), 0, length);
        while left > 0 || !self.0[place].accepts {
            let leads_on =
                |(byte, to): &&(u8, usize)| left >= weight(*byte) && can_end(*to, left - weight(*byte));
            let Some(&(byte, to)) = self.0[place].steps.iter().find(leads_on).filter(|_| length <= LONGEST)
            else {
                return Example::Undecided;
            };
            bytes.push(byte);
            (place, left) = (to, left - weight(byte));
        }
        found(bytes)
    }

    /// For 0, 1, 2… characters, the states from which just so many lead to a text that is accepted. After the last
    /// they repeat, from the one whose number is given.
    fn layers(&self) -> Option<(IndexSet<Vec<bool>, FxBuildHasher>, u64)> {
        let mut ways_in = vec![[Vec::new(), Vec::new()]; self.0.len()];
        for (from, state) in self.0.iter().enumerate() {
            state.steps.iter().for_each(|(byte, to)| ways_in[*to][weight(*byte) as usize].push(from));
        }
        let mut pending = Vec::from_iter((0..self.0.len()).filter(|place| self.0[*place].accepts));
        let mut layers = IndexSet::default();
        while layers.len() * self.0.len() < MAX_WORK {
            let (mut layer, mut next) = (vec![false; self.0.len()], Vec::new());
            while let Some(place) = pending.pop() {
                if !std::mem::replace(&mut layer[place], true) {
                    pending.extend(&ways_in[place][0]);
                    next.extend(&ways_in[place][1]);
                }
            }
            if let (earlier, false) = layers.insert_full(layer) {
                return Some((layers, earlier as u64));
            }
            pending = next;
        }
        None
    }
}
