//! The time and memory of `jobweir replay`, on two cores beside one, and beside `mawk` counting one column of the
//! same file. The argument `cores` or `mawk` chooses one of those.
//!
//! `REPLAY_ROWS` sets the size of the largest history. A million rows take 300 MB in `target/tmp`.
#![allow(clippy::panic, clippy::unwrap_used, reason = "a failed step fails the benchmark")]

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod cori_parts;
mod sacct_rows;
mod turns;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use sacct_rows::Shape;

/// The percentage of jobs that repeat an earlier request of the same user, in 3,170 jobs of the HPC2N log. In
/// 4,285 of Open XDMoD's reference jobs it is over 99.
const REPEATS: u32 = 87;

/// The policy follows.
const REPLAY: [&str; 5] = ["replay", "sacct", "--format=json", "--cluster=cluster.yaml", "--policy"];

/// Beside `mawk`, each command counts with its best time.
const RUNS: usize = 3;

fn main() {
    let rows: u64 = env::var("REPLAY_ROWS").map_or(2_000_000, |rows| rows.parse().unwrap());
    let bench = Bench::new();
    if turns::is_chosen("cores") {
        two_cores_beside_one(&bench, rows / 2);
    }
    if turns::is_chosen("mawk") {
        beside_mawk(&bench, rows);
    }
}

/// taskset confines the whole process, the thread that reads the file included.
fn two_cores_beside_one(bench: &Bench, rows: u64) {
    sacct_rows::write(&bench.path("sacct"), Shape { rows, repeats: REPEATS, has_submit_line: false });
    let replay_on = |cores: &str| {
        let mut replay = Command::new("taskset");
        replay.args(["--cpu-list", cores]).arg(&bench.jobweir).args(REPLAY).arg("policy.yaml");
        replay.current_dir(bench.folder.path()).stdout(File::create(bench.path(cores)).unwrap());
        turns::timed(|| assert!(matches!(replay.status().unwrap().code(), Some(0 | 1)), "{replay:?} failed"))
    };
    let [one, two] = turns::take([&mut || replay_on("0"), &mut || replay_on("0,1")]);
    assert_eq!(bench.checked_report("0", rows), bench.checked_report("0,1", rows));
    println!("| Rows | One core | Two cores | Ratio |\n|---|---|---|---|");
    println!("| {rows} | {:.2} s | {:.2} s | {:.2} |\n", one.median(), two.median(), one.over(&two));
}

fn beside_mawk(bench: &Bench, rows: u64) {
    let (plain, with_extension) = (bench.path("policy.yaml"), cori().join("policy.yaml"));
    let [plain, with_extension] = [&plain, &with_extension].map(|path| path.to_str().unwrap());
    let usual = Shape { rows, repeats: REPEATS, has_submit_line: false };
    println!(
        "| Case | Rows | Bytes a row | mawk | replay | Ratio | Peak memory |\n|---|---|---|---|---|---|---|"
    );
    bench.history(usual, &[("YAML alone", &[plain])]);

    let usual = Shape { rows: rows / 4, ..usual };
    bench.history(
        usual,
        &[
            ("Against a second policy", &[plain, "--against", plain]),
            ("With the extension", &[with_extension]),
        ],
    );
    bench.history(Shape { repeats: 0, ..usual }, &[("No request repeated", &[plain])]);
    bench.history(
        Shape { has_submit_line: true, ..usual },
        &[("With SubmitLine", &[plain]), ("With SubmitLine and the extension", &[with_extension])],
    );
    bench.history(
        Shape { has_submit_line: true, repeats: 100, ..usual },
        &[("The same, where rows differ only in id, name and times", &[with_extension])],
    );
}

fn cori() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../site-policies/cori")
}

struct Bench {
    folder: tempfile::TempDir,
    jobweir: PathBuf,
}

struct Cost {
    seconds: f64,
    peak_kilobytes: u64,
}

impl Bench {
    fn new() -> Self {
        let jobweir = env::current_exe().unwrap().ancestors().nth(2).unwrap().join("jobweir");
        assert!(jobweir.exists(), "{} is not built; `make bench` builds it first", jobweir.display());
        let bench = Self { folder: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), jobweir };
        let policy = serde_yaml::to_string(&cori_parts::in_yaml_alone(&cori())).unwrap();
        let facts = fs::read_to_string(cori().join("cluster.yaml")).unwrap() + &sacct_rows::users();
        fs::write(bench.path("policy.yaml"), policy).unwrap();
        fs::write(bench.path("cluster.yaml"), facts).unwrap();
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a history, and prints a line for each case: a policy, and further options.
    fn history(&self, shape: Shape, cases: &[(&str, &[&str])]) {
        sacct_rows::write(&self.path("sacct"), shape);
        let width = fs::metadata(self.path("sacct")).unwrap().len() / shape.rows;
        let count = "{ jobs[$5]++ } END { for (qos in jobs) print qos, jobs[qos] }";
        let mawk = self.best(Command::new("mawk").args(["-F|", count, "sacct"])).seconds;
        for (case, options) in cases {
            let mut replay = Command::new(&self.jobweir);
            replay.args(REPLAY).args(*options);
            let Cost { seconds, peak_kilobytes } = self.best(&mut replay);
            self.checked_report("out", shape.rows);
            let (rows, ratio, megabytes) = (shape.rows, seconds / mawk, peak_kilobytes * 1024 / 1_000_000);
            println!(
                "| {case} | {rows} | {width} | {mawk:.2} s | {seconds:.2} s | {ratio:.1} | {megabytes} MB |"
            );
        }
    }

    fn checked_report(&self, name: &str, rows: u64) -> serde_json::Value {
        let report: serde_json::Value = serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap();
        assert_eq!((report["jobs"].as_u64(), report["unreadable"].as_u64()), (Some(rows), Some(0)));
        assert!(report["accepted"].as_u64().unwrap() > rows * 6 / 10, "{:#}", report["doubts"]);
        report
    }

    fn best(&self, command: &mut Command) -> Cost {
        let costs: Vec<_> = (0..RUNS).map(|_| self.run(command)).collect();
        Cost {
            seconds: costs.iter().map(|cost| cost.seconds).fold(f64::INFINITY, f64::min),
            peak_kilobytes: costs.iter().map(|cost| cost.peak_kilobytes).max().unwrap(),
        }
    }

    fn run(&self, command: &mut Command) -> Cost {
        command.current_dir(self.folder.path()).stdout(File::create(self.path("out")).unwrap());
        let (start, mut peak_kilobytes) = (Instant::now(), 0);
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        while child.try_wait().unwrap().is_none() {
            peak_kilobytes = high_water_mark(child.id()).unwrap_or(peak_kilobytes);
            thread::sleep(Duration::from_millis(5));
        }
        assert!(matches!(child.wait().unwrap().code(), Some(0 | 1)), "{command:?} failed");
        Cost { seconds: start.elapsed().as_secs_f64(), peak_kilobytes }
    }
}

/// The most resident memory that a running process has had, in kilobytes.
fn high_water_mark(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?.parse().ok()
}
