//! Patterns as automata, to find a text that some match and others do not, or to show that there is none.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use regex_automata::dfa::{Automaton as _, StartKind, dense};
use regex_automata::meta::Regex;
use regex_automata::util::primitives::StateID;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{Hir, HirKind};

use super::Logic;

const LARGEST_AUTOMATON: usize = 16 << 20;
const MAX_STATES: usize = 100_000;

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
    Impossible,
    Undecided,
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

    /// The shortest text that meets the constraints and is none of `except`, by walking all the automata at once.
    pub(super) fn example(&self, constraints: &[Constraint], except: &[Rc<str>]) -> Example {
        let Some(patterns) = constraints
            .iter()
            .map(|constraint| self.pattern(&constraint.expression))
            .collect::<Option<Vec<_>>>()
        else {
            return Example::Undecided;
        };
        let automata = patterns.iter().map(|pattern| pattern.whole()).collect::<Option<Vec<_>>>();
        automata
            .and_then(|automata| Walk { automata, constraints }.search(except))
            .unwrap_or(Example::Undecided)
    }
}

struct Walk<'w> {
    automata: Vec<&'w dense::DFA<Vec<u32>>>,
    constraints: &'w [Constraint],
}

impl Walk<'_> {
    fn search(&self, except: &[Rc<str>]) -> Option<Example> {
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let starts = self.automata.iter().zip(self.constraints).map(|(automaton, constraint)| {
            Some(constraint.before.bytes().fold(automaton.start_state(&anchored).ok()?, |state, byte| {
                automaton.next_state(state, byte)
            }))
        });
        // Texts that lead to the same states are alike, unless one is the start of an exception.
        let beginnings: HashSet<&[u8]> =
            except.iter().flat_map(|text| (0..=text.len()).map(|end| &text.as_bytes()[..end])).collect();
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

        let mut queue = VecDeque::from([(Vec::new(), starts.collect::<Option<Vec<_>>>()?)]);
        let mut seen = HashSet::new();
        while let Some((text, states)) = queue.pop_front() {
            if self.accepts(&states) && !except.iter().any(|exception| exception.as_bytes() == text) {
                return Some(Example::Found(String::from_utf8_lossy(&text).into_owned()));
            }
            for byte in if beginnings.contains(&*text) { &every_byte } else { &distinct } {
                let next: Vec<_> = self
                    .automata
                    .iter()
                    .zip(&states)
                    .map(|(automaton, state)| automaton.next_state(*state, *byte))
                    .collect();
                let longer = [&text[..], &[*byte]].concat();
                if !self.is_hopeless(&next) && (beginnings.contains(&*longer) || seen.insert(next.clone())) {
                    queue.push_back((longer, next));
                }
            }
            if seen.len() > MAX_STATES {
                return None;
            }
        }
        Some(Example::Impossible)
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
