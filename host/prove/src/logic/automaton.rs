//! Patterns as automata, to find a text that some match and others do not, or to show that there is none.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;
use regex_automata::dfa::{Automaton as _, StartKind, dense};
use regex_automata::meta::Regex;
use regex_automata::util::primitives::StateID;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind, Look};
use rustc_hash::FxBuildHasher;

use super::Logic;
use super::lengths::{Graph, State};

const LARGEST_AUTOMATON: usize = 16 << 20;
const MAX_STATES: usize = 100_000;

/// What every text matches. Patterns read bytes, and lengths count characters.
const UTF_8: &str = "^(?u:.)*$";

/// Bytes in the order in which an example should prefer them.
const NATURAL: &[u8] = b"abcdefghijklmnopqrstuvwxyz1234567890_-./ABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub(super) struct Automaton {
    regex: Regex,
    /// Accepts the whole of any text in which the pattern is found. A few patterns make it too large.
    whole: std::cell::OnceCell<Option<dense::DFA<Vec<u32>>>>,
    expression: String,
}

/// That a pattern is found, or is not, in the text with two literals round it.
#[derive(Clone, Debug)]
pub(super) struct Constraint {
    pub expression: Rc<str>,
    pub before: Rc<str>,
    pub after: Rc<str>,
    pub is_wanted: bool,
}

pub(super) enum Example {
    Found(String),
    Impossible(Reason),
    Undecided,
}

/// Why there is no text.
#[derive(Default)]
pub(super) struct Reason {
    /// The places of the constraints that are enough to rule one out.
    pub constraints: Vec<usize>,
    /// Whether it takes the exceptions too.
    pub heeds_exceptions: bool,
    /// The nearest lengths, below and above the one that was asked for, that those may leave a text of.
    pub other_lengths: [Option<u64>; 2],
}

impl Constraint {
    pub fn new(expression: &str, is_wanted: bool) -> Self {
        Self { expression: expression.into(), before: "".into(), after: "".into(), is_wanted }
    }
}

/// A pattern for this very text.
pub(super) fn escaped(text: &str) -> String {
    format!("(?-u:{})", text.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
}

/// Whether a capture of a pattern can be empty.
pub(super) fn may_capture_nothing(expression: &str, index: usize) -> bool {
    fn is_never_empty(hir: &Hir, index: usize) -> bool {
        match hir.kind() {
            HirKind::Capture(capture) if capture.index as usize == index => {
                hir.properties().minimum_len() != Some(0)
            }
            kind => kind.subs().iter().any(|inner| is_never_empty(inner, index)),
        }
    }
    !syntax::parse_with(expression, &syntax()).is_ok_and(|hir| is_never_empty(&hir, index))
}

/// Bytes with one of which every text starts that a pattern is found in, if that is plain to see.
pub fn beginnings(expression: &str) -> Option<Vec<Vec<u8>>> {
    let hir = syntax::parse_with(expression, &syntax()).ok()?;
    let starts = Extractor::new().limit_class(1).extract(&hir);
    let is_anchored = hir.properties().look_set_prefix().contains(Look::Start);
    Some(starts.literals().filter(|_| is_anchored)?.iter().map(|start| start.as_bytes().to_vec()).collect())
}

fn syntax() -> syntax::Config {
    syntax::Config::new().utf8(false).dot_matches_new_line(true)
}

impl Automaton {
    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// Where a capture lies in a text.
    pub fn span(&self, text: &str, index: usize) -> Option<std::ops::Range<usize>> {
        let mut captures = self.regex.create_captures();
        self.regex.captures(text, &mut captures);
        captures.get_group(index).map(|span| span.range())
    }

    pub fn capture(&self, text: &str, index: usize) -> Option<String> {
        Some(String::from_utf8_lossy(&text.as_bytes()[self.span(text, index)?]).into_owned())
    }

    fn whole(&self) -> Option<&dense::DFA<Vec<u32>>> {
        let build = || {
            let limit = Some(LARGEST_AUTOMATON);
            let config = dense::Config::new().start_kind(StartKind::Anchored).match_kind(MatchKind::All);
            let mut builder = dense::Builder::new();
            builder.configure(config.dfa_size_limit(limit).determinize_size_limit(limit)).syntax(syntax());
            builder.thompson(regex_automata::nfa::thompson::Config::new().utf8(false));
            builder.build(&format!("(?-u:.)*(?:{})(?-u:.)*$", self.expression)).ok()
        };
        self.whole.get_or_init(build).as_ref()
    }
}

impl Logic {
    pub(super) fn pattern(&self, expression: &str) -> Option<Rc<Automaton>> {
        let build = || {
            let regex = Regex::builder()
                .syntax(syntax())
                .configure(Regex::config().utf8_empty(false).dfa(false))
                .build(expression);
            Some(Rc::new(Automaton {
                regex: regex.ok()?,
                whole: std::cell::OnceCell::new(),
                expression: expression.to_owned(),
            }))
        };
        self.automata.borrow_mut().entry(expression.to_owned()).or_insert_with(build).clone()
    }

    /// Whether a text meets a constraint.
    fn meets(
        &self,
        text: &str,
        Constraint { expression, before, after, is_wanted }: &Constraint,
    ) -> Option<bool> {
        Some(self.pattern(expression)?.is_match(&format!("{before}{text}{after}")) == *is_wanted)
    }

    /// The shortest text that meets the constraints and is none of `except`.
    pub(super) fn example(&self, constraints: &[Constraint], except: &[Rc<str>]) -> Example {
        self.example_of_length(constraints, except, None)
    }

    /// The same, perhaps of so many characters. Of many constraints few matter, so one joins the search only after a
    /// text has broken it.
    pub(super) fn example_of_length(
        &self,
        constraints: &[Constraint],
        except: &[Rc<str>],
        length: Option<u64>,
    ) -> Example {
        let (mut places, mut heeded) = (Vec::new(), vec![Constraint::new(UTF_8, true)]);
        let mut heeds_exceptions = false;
        loop {
            let example = self.walk(&heeded, if heeds_exceptions { except } else { &[] }, length);
            let text = match example {
                Some(Example::Found(text)) => text,
                Some(Example::Impossible(reason)) => {
                    return Example::Impossible(Reason { constraints: places, heeds_exceptions, ..reason });
                }
                _ => return Example::Undecided,
            };
            let is_broken = |place: &usize| self.meets(&text, &constraints[*place]) != Some(true);
            let broken = |is_wanted| {
                (0..constraints.len())
                    .filter(|place| constraints[*place].is_wanted == is_wanted)
                    .find(is_broken)
            };
            match broken(true).or_else(|| broken(false)) {
                Some(place) if places.contains(&place) => return Example::Undecided,
                Some(place) => {
                    places.push(place);
                    heeded.push(constraints[place].clone());
                }
                None if !heeds_exceptions && except.iter().any(|other| **other == *text) => {
                    heeds_exceptions = true
                }
                None => return Example::Found(text),
            }
        }
    }

    /// Walks all the automata at once.
    fn walk(&self, constraints: &[Constraint], except: &[Rc<str>], length: Option<u64>) -> Option<Example> {
        let patterns = constraints.iter().map(|constraint| self.pattern(&constraint.expression));
        let patterns = patterns.collect::<Option<Vec<_>>>()?;
        let automata = patterns.iter().map(|pattern| pattern.whole()).collect::<Option<Vec<_>>>()?;
        let fits = |text: &&Rc<str>| constraints.iter().all(|it| self.meets(text, it) != Some(false));
        let except = except.iter().filter(fits).map(|text| text.as_bytes()).collect();
        let graph = Walk { automata, constraints }.graph(&except, length.is_none())?;
        Some(length.map_or_else(|| graph.shortest(), |length| graph.of_length(length)))
    }
}

struct Walk<'w> {
    automata: Vec<&'w dense::DFA<Vec<u32>>>,
    constraints: &'w [Constraint],
}

impl Walk<'_> {
    /// The automata as one. With `stops_early`, only as far as the first text that it accepts.
    fn graph(&self, except: &HashSet<&[u8]>, stops_early: bool) -> Option<Graph> {
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let starts = self.automata.iter().zip(self.constraints).map(|(automaton, constraint)| {
            Some(constraint.before.bytes().fold(automaton.start_state(&anchored).ok()?, |state, byte| {
                automaton.next_state(state, byte)
            }))
        });
        // Texts that lead to the same states are alike, unless one is the start of an exception.
        // Those starts form a trie, whose root is 0.
        let mut beginnings = HashMap::<(usize, u8), usize>::new();
        let mut extended = |beginning, byte: &u8| {
            let new = beginnings.len() + 1;
            *beginnings.entry((beginning, *byte)).or_insert(new)
        };
        let ends = HashSet::<usize>::from_iter(except.iter().map(|text| text.iter().fold(0, &mut extended)));
        let every_byte: Vec<u8> = NATURAL
            .iter()
            .copied()
            .chain((b' '..=u8::MAX).chain(1..b' ').filter(|byte| !NATURAL.contains(byte)))
            .collect();
        let mut classes = HashSet::new();
        let class = |byte: u8| {
            self.automata.iter().map(|automaton| automaton.byte_classes().get(byte)).collect::<Vec<_>>()
        };
        let distinct: Vec<u8> =
            every_byte.iter().copied().filter(|byte| classes.insert(class(*byte))).collect();

        let first = (starts.collect::<Option<Vec<_>>>()?, (!except.is_empty()).then_some(0));
        let (mut places, mut graph) = (IndexSet::<_, FxBuildHasher>::from_iter([first]), Graph::default());
        while let Some((states, beginning)) = places.get_index(graph.0.len()).cloned() {
            let accepts = self.accepts(&states) && !beginning.is_some_and(|node| ends.contains(&node));
            let mut steps: Vec<(u8, usize)> = Vec::new();
            for byte in if beginning.is_some() { &every_byte } else { &distinct } {
                let next = self.each(&states).map(|(automaton, _, state)| automaton.next_state(state, *byte));
                let next = Vec::from_iter(next);
                if !self.is_hopeless(&next) {
                    let longer = beginning.and_then(|node| beginnings.get(&(node, *byte)).copied());
                    let place = places.insert_full((next, longer)).0;
                    if steps.iter().all(|(_, known)| *known != place) {
                        steps.push((*byte, place));
                    }
                }
            }
            graph.0.push(State { accepts, steps });
            if accepts && stops_early {
                break;
            }
            if places.len() > MAX_STATES {
                return None;
            }
        }
        Some(graph)
    }

    fn each<'s>(
        &'s self,
        states: &'s [StateID],
    ) -> impl Iterator<Item = (&'s dense::DFA<Vec<u32>>, &'s Constraint, StateID)> {
        self.automata
            .iter()
            .zip(self.constraints)
            .zip(states)
            .map(|((automaton, constraint), state)| (*automaton, constraint, *state))
    }

    fn accepts(&self, states: &[StateID]) -> bool {
        self.each(states).all(|(automaton, constraint, state)| {
            let end = constraint.after.bytes().fold(state, |state, byte| automaton.next_state(state, byte));
            automaton.is_match_state(automaton.next_eoi_state(end)) == constraint.is_wanted
        })
    }

    fn is_hopeless(&self, states: &[StateID]) -> bool {
        self.each(states)
            .any(|(automaton, constraint, state)| constraint.is_wanted && automaton.is_dead_state(state))
    }
}
