//! The reader, on journals that were filtered, joined, saved elsewhere or damaged.

use std::fs;

use jobweir_engine::journal::is_journal;

use super::{Bench, Contents};

/// The facts of `a`, job 1, the facts of `b`, and job 2.
fn lines() -> [String; 4] {
    let bench = Bench::new();
    bench.submit("1", "a");
    bench.submit("2", "b");
    bench.settle();
    Vec::from_iter(fs::read_to_string(&bench.path).unwrap().lines().map(String::from)).try_into().unwrap()
}

#[test]
fn a_decision_gets_its_own_facts_or_none() {
    let [a, first, b, second] = lines();
    // The second order is what a truncation in the middle of a write leaves.
    for order in [[&a, &b, &first, &second], [&first, &a, &second, &b]] {
        assert_eq!(Contents::of(order.map(String::as_str).join("\n").as_bytes()).jobs(), ["1@a", "2@b"]);
    }
    let contents = Contents::of([a, first, second].join("\n").as_bytes());
    assert_eq!(contents.jobs(), ["1@a"]);
    assert!(
        matches!(&contents.unreadable[..], [(3, why)] if why.contains("no line gives the cluster's facts"))
    );
}

#[test]
fn facts_and_line_numbers_carry_across_batches() {
    let [a, first, ..] = lines();
    let count = (3 << 20) / first.len();
    let contents = Contents::of(format!("{a}\n{}torn", format!("{first}\n").repeat(count)).as_bytes());
    assert_eq!(contents.jobs(), vec!["1@a"; count]);
    assert!(matches!(contents.unreadable[..], [(line, _)] if line == count as u64 + 2));
}

#[test]
fn a_journal_that_another_program_saved_reads_the_same() {
    let clean = lines().join("\n");
    let spaced = clean.replace("\":", "\": ").replace(",\"", ", \"");
    for text in
        [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n\r\n"), format!("\n{clean}\n\n"), spaced]
    {
        let contents = Contents::of(text.as_bytes());
        assert!(is_journal(text.as_bytes()) && contents.unreadable.is_empty(), "{text}: {contents:?}");
        assert_eq!(contents.jobs(), ["1@a", "2@b"]);
    }
    for other in ["", "JobID|User\n1|alice\n", "{\"jobs\": []}", "; Version: 2.2\n"] {
        assert!(!is_journal(other.as_bytes()), "{other}");
    }
}

#[test]
fn an_unreadable_line_is_named_with_its_cause_and_the_next_is_read() {
    let [a, first, ..] = lines();
    for (line, cause) in [
        (first.replace("\"journal\":1", "\"journal\":2"), "has version 2, and this jobweir reads 1"),
        (first.replace("\"Name\"", "\"Nome\""), "is no field of a job"),
        (first[..first.len() / 2].to_owned(), "cut off"),
        (a[..a.len() - 2].to_owned(), "cut off"),
        ("{\"other\":1}".into(), "not a journal's line"),
        ("\0\0\0".into(), "expected value at column 1"),
        ("x".repeat(33 << 20), "longer than 32 MiB"),
    ] {
        let contents = Contents::of(format!("{a}\n{line}\n{first}\n").as_bytes());
        assert!(
            matches!(&contents.unreadable[..], [(2, why)] if why.contains(cause)),
            "{cause}: {contents:?}"
        );
        assert_eq!(contents.jobs(), ["1@a"]);
    }
}
