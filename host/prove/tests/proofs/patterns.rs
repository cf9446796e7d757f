//! Texts that must fit several patterns and a length at once.

use std::sync::Arc;

use fastrand::Rng;
use jobweir_policy::Policy;
use jobweir_prove::{Finding, Options, Outcome, Property, prove};

use crate::audit::NO_HURRY;
use crate::history::{SOME_DAY, Sight, Site};

fn site(criteria: &str) -> Site {
    let policy =
        format!("preprocess: [{{Label: r, MatchingCriteria: {{{criteria}}}, Apply: {{Warn: seen}}}}]");
    Site { policy: Policy::from_yaml(&policy).unwrap(), other: None, facts: Arc::default() }
}

fn acts(site: &Site, user: &str, words: &[String]) -> bool {
    site.submit(user, words, SOME_DAY).is_some_and(|job| job.sights.contains(&Sight::Acts(0)))
}

/// Whether the rule can act. A witness is played again.
fn reach(site: &Site) -> Finding {
    let options = Options { facts: site.facts.clone(), time_limit: NO_HURRY, deadline: None, now: 0 };
    let finding = prove(&site.policy, &[Property::Reachable], &options).unwrap().remove(0);
    assert!(finding.witness.iter().all(|witness| acts(site, &witness.user, &witness.submit)), "{finding:?}");
    finding
}

#[test]
fn any_text_field_gets_a_witness_or_is_ruled_out() {
    let fields = ["Name", "Account", "Qos", "Partition", "Comment", "Wckey", "Reservation", "User", "Env[X]"];
    for field in fields {
        let patterns = format!(
            "'{field}Glob': 'ab*', '{field}RegexMatch': '_%d%d$', Not: {{'{field}RegexMatch': ['aa', '11']}}"
        );
        let lengths = [
            (format!("'Min{field}Length': 12, 'Max{field}Length': 12"), Outcome::Proved),
            (format!("'Min{field}Length': 300"), Outcome::Proved),
            (format!("'Max{field}Length': 5"), Outcome::Proved),
            (format!("'Max{field}Length': 4"), Outcome::Refuted),
        ];
        for (length, outcome) in lengths {
            assert_eq!(reach(&site(&format!("{patterns}, {length}"))).outcome, outcome, "{length}");
        }
    }
}

#[test]
fn patterns_bound_a_length_in_either_direction() {
    let cases = [
        ("CommentRegexMatch: '^%d%d?$', MinCommentLength: 3", Outcome::Refuted),
        ("CommentGlob: [a, abcde], MinCommentLength: 2, MaxCommentLength: 4", Outcome::Refuted),
        ("CommentGlob: ['a?', 'abcde*'], MinCommentLength: 3", Outcome::Proved),
        // A pattern reads bytes, and a length counts characters.
        ("CommentGlob: 'é*', CommentRegexMatch: 'ü$', MaxCommentLength: 2", Outcome::Proved),
        ("CommentGlob: 'é*', CommentRegexMatch: 'ü$', MaxCommentLength: 1", Outcome::Refuted),
        ("CommentRegexMatch: '^...$', MaxCommentLength: 1", Outcome::Proved),
        ("CommentGlob: 'a?', Not: {Comment: [aa, ab]}, MinCommentLength: 2", Outcome::Proved),
        ("CommentGlob: [ab, 'abc*'], Not: {Comment: ab}, MaxCommentLength: 2", Outcome::Refuted),
        ("WorkDirUnder: /scratch/long, MaxWorkDirLength: 12", Outcome::Refuted),
        ("WorkDirUnder: /scratch/long, MaxWorkDirLength: 13", Outcome::Proved),
        ("WorkDirUnder: /scratch/long, WorkDirGlob: '*.d', MinWorkDirLength: 30", Outcome::Proved),
        ("WorkDirUnder: /scratch, Not: {WorkDirGlob: '/scratch*'}", Outcome::Proved),
    ];
    for (criteria, outcome) in cases {
        assert_eq!(reach(&site(criteria)).outcome, outcome, "{criteria}");
    }
}

/// Every name of up to six of these letters is tried. Other letters are all alike to the patterns.
#[test]
fn agrees_with_brute_force_on_short_names() {
    let mut names = vec![String::new()];
    for place in 0..(0..6).map(|length| 3_usize.pow(length)).sum() {
        names.extend(["a", "b", "c"].map(|letter| names[place].clone() + letter));
    }
    let patterns = ["^a", "b$", "ab", "ba", "aa", "^a*$", "^.b", "a..$", "^[ab]+$", "b.*b", "^..?$", "bab"];
    let mut outcomes = Vec::new();
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let [a, b, c] = [(); 3].map(|()| rng.choice(patterns).unwrap());
        let (least, most) = (rng.u8(1..=4), rng.u8(0..=2));
        let criteria = format!(
            "NameRegexMatch: '{a}', AnyOf: [{{NameRegexMatch: '{b}'}}], Not: {{NameRegexMatch: '{c}'}}, \
             MinNameLength: {least}, MaxNameLength: {}",
            least + most
        );
        let site = site(&criteria);
        let outcome = reach(&site).outcome;
        let fits = |name: &String| acts(&site, "alice", &["sbatch".into(), "-J".into(), name.clone()]);
        let exists = outcome == Outcome::Proved || names[1..].iter().any(fits);
        assert_eq!(outcome, if exists { Outcome::Proved } else { Outcome::Refuted }, "{criteria}");
        outcomes.push(outcome);
    }
    assert!(outcomes.contains(&Outcome::Proved) && outcomes.contains(&Outcome::Refuted));
}

#[test]
fn a_text_too_long_to_make_up_is_unknown() {
    assert_eq!(reach(&site("MinCommentLength: 8000")).outcome, Outcome::Proved);
    for criteria in ["MinCommentLength: 60001", "MinCommentLength: 70000, CommentRegexMatch: '^a.*b$'"] {
        assert_eq!(reach(&site(criteria)).outcome, Outcome::Unknown);
    }
}
