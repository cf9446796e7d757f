//! The crate's tests, through its public interface, and the notation that their tables share.

mod buffers;
mod fields;
mod lines;
mod members;
mod properties;
mod refusals;
mod scripts;
mod updates;

use std::io;

use jobweir_policy::{Field, Job};

use crate::{Client, LineError, Submission};

/// 2030-03-15T10:30:00 in UTC, a Friday.
const NOW: i64 = 1_899_801_000;

const RELEASES: [&str; 8] = ["22.05", "23.02", "23.11", "24.05", "24.11", "25.05", "25.11", "26.05"];

/// The releases in a range such as `23.02..24.11`, which includes its start and not its end.
fn releases(range: &str) -> Vec<&'static str> {
    let (since, until) = range.split_once("..").unwrap();
    let within = |release: &&str| *release >= since && (until.is_empty() || *release < until);
    let found: Vec<_> = RELEASES.into_iter().filter(within).collect();
    assert!(!found.is_empty(), "no release is in {range}");
    found
}

fn client(release: &str) -> Client {
    Client { release: release.parse().unwrap(), now: NOW, work_dir: "/home/u".into(), ..Client::default() }
}

/// Runs a line as a shell would, with `NAME=value` words before the command. `job.sh` holds the script.
fn submit(mut client: Client, line: &str, script: &[u8]) -> Result<Submission, LineError> {
    let mut words = shlex::split(line).unwrap();
    let variables = words.iter().take_while(|word| word.contains('=')).count();
    for word in words.drain(..variables) {
        let (name, value) = word.split_once('=').unwrap();
        client.environment.insert(name.into(), value.into());
    }
    client.submission(&words, &|path| match path {
        "job.sh" | "/opt/bin/far.sh" | "/data/there.sh" => Ok(script.to_vec()),
        "./hosts" => Ok(b"n3\n# a comment\nn1*2,n2\n".to_vec()),
        "variables" => Ok(b"A=from file\0B=2\0".to_vec()),
        _ => Err(io::ErrorKind::NotFound.into()),
    })
}

/// A job as `Field=value` words, without the script and what every line of these tests gives.
fn show(job: &Job) -> String {
    let usual = [
        "Name=sbatch",
        "Name=job.sh",
        "Name=interactive",
        "Name=x",
        "WorkDir=/home/u",
        "Interactive=true",
        "LaterComponent=true",
        "LaterComponent=false",
    ];
    let fields = job.iter().filter(|(field, _)| ![Field::Script, Field::Component].contains(field));
    let words = fields.map(|(field, value)| format!("{}={}", field.name(), field.kind().show(value)));
    words.filter(|word| !usual.contains(&word.as_str())).collect::<Vec<_>>().join(" ")
}

/// The components, between ` : `, or the refusal.
fn outcome(submission: Result<Submission, LineError>) -> String {
    match submission {
        Ok(submission) => submission.components.iter().map(show).collect::<Vec<_>>().join(" : "),
        Err(error) => format!("refused: {error}"),
    }
}

/// Runs rows of releases, an input and the expected outcome, and reports all that differ.
#[track_caller]
fn check(rows: &[(&str, &str, &str)], outcome: impl Fn(Client, &str) -> String) {
    let mut faults = Vec::new();
    for (range, input, expected) in rows {
        let mut outcomes =
            releases(range).into_iter().map(|release| (release, outcome(client(release), input)));
        if let Some((release, got)) =
            outcomes.find(|(release, got)| *got != expected.replace("{release}", release))
        {
            faults.push(format!("{input}\n  expected: {expected}\n  in {release}: {got}"));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[track_caller]
fn check_lines(rows: &[(&str, &str, &str)]) {
    check(rows, |client, line| outcome(submit(client, line, b"#!/bin/sh\n")));
}
