//! Writes a small random policy, and a mutant that differs from it in one word.

use fastrand::Rng;

use crate::topics::{CALLS, PREAMBLE, Topic};

/// The texts of a policy about these topics, and of its mutant. They need not be valid.
pub fn policy_and_mutant(rng: &mut Rng, topics: &[&Topic]) -> [String; 2] {
    let sketch = Writer { rng, topics }.policy();
    // Every other piece stood between backticks.
    let pieces: Vec<Vec<_>> = sketch.split('`').map(|piece| piece.split(';').collect()).collect();
    let mut words: Vec<_> = pieces.iter().map(|choices| choices[rng.usize(..choices.len())]).collect();
    let policy = words.concat();
    if let Some(place) = rng.choice(Vec::from_iter((1..pieces.len()).step_by(2))) {
        let others: Vec<_> = pieces[place].iter().filter(|word| **word != words[place]).collect();
        words[place] = rng.choice(others).unwrap();
    }
    [policy, words.concat()].map(|text| format!("{PREAMBLE}{text}"))
}

struct Writer<'w> {
    rng: &'w mut Rng,
    topics: &'w [&'w Topic],
}

impl Writer<'_> {
    fn policy(&mut self) -> String {
        let mut text = String::new();
        if self.one_in(6) {
            text += &format!("exempt: {}\n", self.criteria());
        }
        if self.one_in(6) {
            // What follows the verb in an action that may be a `Default`.
            let action = self.action();
            if let Some((_, default)) =
                action.split_once("Default").and_then(|(_, rest)| rest.split_once('`'))
            {
                text += &format!("defaults: {{{default}}}\n");
            }
        }
        text += &self.section("preprocess", 2, |writer, n| format!("- {{Label: pre{n}, {}}}", writer.body()));
        text += &self.section("queues", 3, |writer, n| {
            format!("queue{n}: {{EvaluationPriority: `0;0;1`, {}}}", writer.body())
        });
        text +=
            &self.section("postprocess", 1, |writer, n| format!("- {{Label: post{n}, {}}}", writer.body()));
        text + &self.section("invariants", 1, |writer, n| {
            let criteria = if writer.one_in(2) {
                format!("MatchingCriteria: {}, ", writer.criteria())
            } else {
                String::new()
            };
            format!("- {{Label: always{n}, {criteria}Requirements: {{Require{}}}}}", writer.test())
        })
    }

    fn section(&mut self, name: &str, most: usize, entry: impl Fn(&mut Self, usize) -> String) -> String {
        let entries: String =
            (0..self.rng.usize(..=most)).map(|n| format!("  {}\n", entry(self, n))).collect();
        if entries.is_empty() { entries } else { format!("{name}:\n{entries}") }
    }

    fn body(&mut self) -> String {
        let mut parts = Vec::new();
        if !self.one_in(4) {
            parts.push(format!("MatchingCriteria: {}", self.criteria()));
        }
        let has_requirement = self.one_in(3);
        if has_requirement {
            parts.push(format!("Requirements: {{Require{}}}", self.test()));
        }
        if !has_requirement || self.one_in(2) {
            let actions: Vec<_> =
                (0..=u8::from(self.one_in(4))).map(|_| format!("{{{}}}", self.action())).collect();
            parts.push(format!("Apply: [{}]", actions.join(", ")));
        }
        if self.one_in(12) {
            parts.push("Enforce: warn".to_owned());
        }
        parts.join(", ")
    }

    fn criteria(&mut self) -> String {
        match self.rng.u8(..6) {
            0 => format!("[{{{}}}, {{{}}}]", self.test(), self.test()),
            1 | 2 => format!("{{{}, {}}}", self.test(), self.test()),
            _ => format!("{{{}}}", self.test()),
        }
    }

    fn test(&mut self) -> String {
        let tests = self.topic().tests;
        match self.rng.u8(..16) {
            0 => format!("Not: {}", self.criteria()),
            1 => format!("Not: {{{}}}", self.pick(tests)),
            2 => format!("AnyOf: [{{{}}}, {{{}}}]", self.pick(tests), self.test()),
            3 | 4 => self.pick(CALLS),
            _ => self.pick(tests),
        }
    }

    fn action(&mut self) -> String {
        let actions = self.topic().actions;
        if self.one_in(12) { "`Warn;Reject`: sorry".to_owned() } else { self.pick(actions) }
    }

    fn topic(&mut self) -> &Topic {
        self.topics[self.rng.usize(..self.topics.len())]
    }

    fn pick(&mut self, texts: &[&str]) -> String {
        texts[self.rng.usize(..texts.len())].to_owned()
    }

    fn one_in(&mut self, many: u8) -> bool {
        self.rng.u8(..many) == 0
    }
}
