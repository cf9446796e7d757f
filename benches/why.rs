//! The time of `jobweir why` over ten million lines, beside `zgrep` on the same files. They take 1.3 GB in `target/tmp`.
#![allow(clippy::unwrap_used, reason = "a failed step fails the benchmark")]

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod turns;

use std::env;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use jobweir_engine::journal::{Decided, Journal, Mode};
use jobweir_engine::status::Status;
use jobweir_engine::{Field, Input, Job, Policy, decide};

const FILES: u32 = 10;
const LINES: u32 = 1_000_000;
const USERS: u32 = 20_000;

/// A line as the plugin writes it, for the user `USER` and the job 999999999.
fn model_line(folder: &Path) -> String {
    let policy =
        Policy::from_yaml("queues: {regular: {Apply: {ExecutionQos: regular_1, DefaultLicenses: scratch}}}");
    let request = Job::new().with(Field::Qos, "regular").with(Field::Nodes, 4).with(Field::TimeLimit, 90);
    let request = request.with(Field::Name, "NAME").with(Field::WorkDir, "/scratch/USER/runs/NAME");
    let request = request.with(Field::Account, "m1234").with(Field::Output, "/scratch/USER/logs/%j.out");
    let (path, input) = (folder.join("model"), Input::submission(request, "USER", Arc::default()));
    let journal = Journal::start(path.clone(), Status::new(&path, Mode::Enforce), |_| {}).unwrap();
    journal.record(Decided {
        decision: decide(&policy.unwrap(), &input),
        input,
        revision: "0123456789abcdef".repeat(4).into(),
        new_job_id: Some(999_999_999),
        job_id: None,
        array_job_id: None,
        mode: Mode::Enforce,
        also: Vec::new(),
    });
    assert!(journal.flush(Duration::from_secs(60)));
    fs::read_to_string(path).unwrap().lines().last().unwrap().to_owned()
}

fn main() {
    let jobweir = env::current_exe().unwrap().ancestors().nth(2).unwrap().join("jobweir");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (model, mut random) = (model_line(folder.path()), fastrand::Rng::with_seed(1));
    let mut file = BufWriter::new(File::create(folder.path().join("journal")).unwrap());
    for id in 1..=LINES {
        let line =
            model.replace("USER", &format!("user{}", id % USERS)).replace("999999999", &id.to_string());
        writeln!(file, "{}", line.replace("NAME", &format!("run-{:x}", random.u32(..)))).unwrap();
    }
    drop(file);
    let run = |line: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).env("JOBWEIR", &jobweir).current_dir(folder.path());
        let mut said = Vec::new();
        let time = turns::timed(|| said = shell.output().unwrap().stdout);
        (time.as_secs_f64(), String::from_utf8(said).unwrap().trim().parse::<u32>().unwrap())
    };
    // As logrotate leaves them: the first two are plain.
    let rotate = format!(
        "gzip -k journal; ln journal journal.1; for n in $(seq 2 {}); do ln journal.gz journal.$n.gz; done",
        FILES - 1
    );
    run(&format!("{rotate}; rm journal.gz; echo 0"));

    println!("Lines of {} bytes\n\n| Search | zgrep | why | Ratio |\n|---|---|---|---|", model.len());
    for (name, text, words, found) in [
        ("A user", "\"user\":\"user7\"", "--user user7", FILES * LINES / USERS),
        ("A job that is in none of the files", "job_id\":1000001,", "1000001", 0),
    ] {
        let grep = run(&format!("zgrep -F '{text}' journal* | wc -l"));
        let why = run(&format!("$JOBWEIR why {words} --journal journal | grep -c submits"));
        assert_eq!((grep.1, why.1), (found, found));
        println!("| {name} | {:.1} s | {:.1} s | {:.1} |", grep.0, why.0, grep.0 / why.0);
    }
}
