//! Drives the clusters that `tests/cluster/cluster start` has started, one test at a time.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Once};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::product::{Ran, built, checkout, command, is_full_tier};

/// Keeps a job pending without holding it. The make-believe nodes cannot run one.
pub const LATER: &str = "--begin=now+1day";

/// Debian's two suites, the newest last, or else the one Slurm that `JOBWEIR_SLURM_PREFIX` names.
pub static SUITES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let listed = Ran::of(command(checkout("tests/cluster/cluster")).arg("suites"));
    assert_eq!(listed.status, 0, "{listed:?}");
    listed.stdout.lines().map(String::from).collect()
});

/// Runs a test on the newest suite and, in the full tier, on the other at the same time.
pub fn on_both(test: impl Fn(&Controller) + Sync) {
    on_newest(if is_full_tier() { SUITES.len() } else { 1 }, test);
}

/// Runs a test on both suites even in the quick tier, because it is about 22.05 or needs two controllers.
pub fn always_on_both(test: impl Fn(&Controller) + Sync) {
    on_newest(SUITES.len(), test);
}

fn on_newest(count: usize, test: impl Fn(&Controller) + Sync) {
    static INSTALLED: LazyLock<Vec<Once>> = LazyLock::new(|| SUITES.iter().map(|_| Once::new()).collect());
    let test = &test;
    thread::scope(|scope| {
        for (suite, installed) in SUITES.iter().zip(&*INSTALLED).rev().take(count) {
            let run = move || {
                let controller = Controller::new(suite);
                // A lock on a file, since `tests/run` has two processes that use the clusters.
                let lock = File::create(controller.base.join("test.lock")).unwrap();
                lock.lock().unwrap();
                installed.call_once_force(|_| controller.install());
                controller.cancel_all();
                test(&controller);
            };
            let name = format!("{} on {suite}", thread::current().name().unwrap_or_default());
            thread::Builder::new().name(name).spawn_scoped(scope, run).unwrap();
        }
    });
}

/// Polls until something is there.
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// One cluster, for as long as a test has it.
pub struct Controller {
    pub suite: &'static str,
    /// Such as `24.11`.
    pub release: String,
    /// The folder of this release's programs, source and state.
    pub base: PathBuf,
    shape: Cell<&'static str>,
    log_read: Cell<u64>,
    journal_read: Cell<u64>,
}

impl Controller {
    pub fn new(suite: &'static str) -> Self {
        let lab = std::env::var_os("JOBWEIR_LAB").unwrap_or_else(|| "/var/tmp/jobweir-lab".into());
        let mut controller = Self {
            suite,
            release: String::new(),
            base: Path::new(&lab).join(suite),
            shape: Cell::new("small"),
            log_read: Cell::new(0),
            journal_read: Cell::new(0),
        };
        let version = controller.must("root", "sinfo --version");
        controller.release = version.split_whitespace().nth(1).unwrap()[.."24.11".len()].into();
        controller
    }

    /// Whether this is the release that cannot show a message on an update, or reload by starting afresh.
    pub fn is_old(&self) -> bool {
        self.release == "22.05"
    }

    /// Whether this is that release, such as `25.11`, or a later one.
    pub fn is_since(&self, release: &str) -> bool {
        *self.release >= *release
    }

    /// A path under the cluster's state, such as `etc/policy.yaml` or `work/job.sh`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.base.join("state").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Copies a file in without disturbing a process that has the old one mapped.
    pub fn copy(&self, from: &Path, name: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Another process does the writing: a child forked from this one meanwhile would keep the file busy.
        assert!(Command::new("install").arg(from).arg(path).status().unwrap().success());
    }

    /// Installs as an administrator would. SlurmUser may not be able to read the checkout.
    pub fn install(&self) {
        self.copy(&built("jobweir"), "prefix/bin/jobweir");
        self.copy(&built("libjobweir.so"), "prefix/lib/libjobweir.so");
        // A machine without clang has no Lua.
        for lua in
            fs::read_dir(built("jobweir").with_file_name("../lib/jobweir")).into_iter().flatten().flatten()
        {
            self.copy(&lua.path(), &format!("prefix/lib/jobweir/{}", lua.file_name().display()));
        }
        self.write("work/job.sh", "#!/bin/sh\ntrue\n");
        self.build_adapter("");
    }

    pub fn build_adapter(&self, options: &str) {
        let (source, include) = (self.base.join("source"), self.base.join("include"));
        self.build_adapter_from(&source, &include, options);
    }

    pub fn build_adapter_from(&self, source: &Path, include: &Path, options: &str) {
        let mut build = self.command("root", &format!("jobweir plugin build --out ../plugins {options}"));
        let ran = Ran::of(build.arg("--slurm-source").arg(source).arg("--slurm-include").arg(include));
        assert_eq!(ran.status, 0, "{ran:?}");
        assert!(!options.is_empty() || ran.stderr.is_empty(), "the adapter has warnings: {}", ran.stderr);
    }

    /// Gives the cluster all of Cori's nodes from the next restart on.
    pub fn grow(&self) {
        self.reshape("full");
    }

    /// Gives the cluster one of the shapes of `tests/cluster/cluster` from the next restart on.
    pub fn reshape(&self, shape: &'static str) {
        self.shape.set(shape);
    }

    /// Restarts slurmctld with these lines added to slurm.conf. Its log is read from here on.
    pub fn restart(&self, lines: &[&str]) {
        self.new_log();
        let ran = Ran::of(
            command(checkout("tests/cluster/cluster"))
                .args(["restart", self.suite, self.shape.get()])
                .args(lines),
        );
        assert_eq!(ran.status, 0, "{ran:?}");
    }

    pub fn halt(&self) {
        let ran = Ran::of(command(checkout("tests/cluster/cluster")).args(["halt", self.suite]));
        assert_eq!(ran.status, 0, "{ran:?}");
    }

    /// Restarts slurmctld as if jobweir had never run in it: with no last good revision, and an empty journal.
    pub fn start_afresh(&self, lines: &[&str]) {
        // A slurmctld that is still running could store a revision again.
        self.halt();
        let _ = fs::remove_dir_all(self.path("save/jobweir"));
        let _ = fs::remove_file(self.path("log/jobweir.jsonl"));
        self.journal_read.set(0);
        self.restart(lines);
    }

    /// Starts slurmctld afresh with the plugin and this policy, which need not load.
    pub fn start_with(&self, policy: &str) {
        self.write("etc/policy.yaml", policy);
        self.start_afresh(&["JobSubmitPlugins=jobweir"]);
    }

    /// Puts a policy in force, and saves the cluster's facts for `explain`.
    pub fn enforce(&self, policy: &str) {
        self.start_with(policy);
        let log = self.log_until("jobweir: policy ");
        assert!(log.contains("is in force"), "{}", self.run("root", "jobweir check").stderr);
        self.snapshot();
    }

    pub fn snapshot(&self) {
        self.write("work/cluster.yaml", self.must("root", "jobweir snapshot"));
    }

    /// A command in the cluster, in its folder `work`. The words are split as a shell would.
    pub fn command(&self, user: &str, words: &str) -> Command {
        let mut run = command(checkout("tests/cluster/cluster"));
        run.args(["run", self.suite, user]).args(shlex::split(words).unwrap());
        let path = std::env::var_os("PATH").unwrap_or_default();
        run.env("PATH", [self.path("prefix/bin").as_os_str(), &path].join(OsStr::new(":")));
        run
    }

    pub fn run(&self, user: &str, words: &str) -> Ran {
        Ran::of(&mut self.command(user, words))
    }

    /// The output of a command that has to succeed.
    #[track_caller]
    pub fn must(&self, user: &str, words: &str) -> String {
        let ran = self.run(user, words);
        assert_eq!(ran.status, 0, "{user}: {words}: {ran:?}");
        ran.stdout
    }

    /// The complaint of a command that has to fail.
    #[track_caller]
    pub fn refused(&self, user: &str, words: &str) -> String {
        let ran = self.run(user, words);
        assert_ne!(ran.status, 0, "{user}: {words}: {ran:?}");
        ran.stderr
    }

    /// Submits a job that stays pending.
    #[track_caller]
    pub fn submit(&self, user: &str, options: &str) -> u32 {
        self.must(user, &format!("sbatch --parsable {LATER} {options} job.sh")).trim().parse().unwrap()
    }

    /// Submits a job to the one real node, and waits until it runs.
    pub fn launch(&self, user: &str, options: &str) -> u32 {
        let id = self
            .must(user, &format!("sbatch --parsable {options} --wrap 'sleep 100'"))
            .trim()
            .parse()
            .unwrap();
        eventually("the job to start", || (self.show(id)["JobState"] == "RUNNING").then_some(id))
    }

    pub fn cancel_all(&self) {
        // It fails if an earlier test has left no slurmctld running.
        self.run("root", "sh -c 'scancel --state=pending; scancel --state=running'");
    }

    /// Later tests would be slow with many jobs in the controller's memory.
    pub fn forget_jobs(&self) {
        self.halt();
        self.must("root", "sh -c 'rm -rf ../save/job_state* ../save/hash.*'");
        self.restart(&[]);
    }

    /// What `scontrol show job` says of a job, or of the first record if the id names several.
    #[track_caller]
    pub fn show(&self, id: impl std::fmt::Display) -> BTreeMap<String, String> {
        let output = self.must("root", &format!("scontrol show job {id}"));
        let lines = output.lines().map(str::trim).take_while(|line| !line.is_empty());
        let items = lines.flat_map(|line| {
            // Texts that may hold spaces have a line to themselves.
            let is_text = line.starts_with("AdminComment=") || line.starts_with("Comment=");
            line.splitn(if is_text { 1 } else { usize::MAX }, ' ')
        });
        let pairs = items.filter_map(|item| item.split_once('='));
        respelled(pairs.map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// Checks what `scontrol show job` says against `Key=value` words. `Key=` expects nothing there.
    #[track_caller]
    pub fn confirm(&self, id: impl std::fmt::Display, expected: &str) {
        let shown = self.show(&id);
        for word in shlex::split(expected).unwrap() {
            let (key, value) = word.split_once('=').unwrap();
            let found = shown.get(key).filter(|found| *found != "(null)").cloned().unwrap_or_default();
            let found = found.replace("gres:", "").replace("gres/", "");
            assert_eq!(found, value, "{key} of job {id}: {shown:?}");
        }
    }

    /// The whole lines of a file after the first `read` bytes, which then count as read too.
    fn unread(&self, name: &str, read: &Cell<u64>) -> String {
        let Ok(mut file) = File::open(self.path(name)) else { return String::new() };
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(read.get())).unwrap();
        file.read_to_end(&mut bytes).unwrap();
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        read.set(read.get() + bytes.len() as u64);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The plugin's lines in slurmctld's log since this was last called.
    fn new_log(&self) -> String {
        let log = self.unread("log/slurmctld.log", &self.log_read);
        log.split_inclusive('\n').filter(|line| line.contains("jobweir: ")).collect()
    }

    /// The plugin's unread lines, once one of them holds this text.
    pub fn log_until(&self, text: &str) -> String {
        let mut log = String::new();
        eventually(&format!("`{text}` in the log"), || {
            log += &self.new_log();
            log.contains(text).then(|| log.clone())
        })
    }

    /// The journal's unread decisions about all the calls made so far, each in the shape of a step of
    /// `jobweir explain`, with its `record`, `now` and `mode`.
    pub fn decisions(&self) -> Vec<Value> {
        // Lines are written in order, so that of one more call marks the end.
        self.run("root", "sbatch --test-only --comment=end-of-journal -p none job.sh");
        let mut journal = String::new();
        eventually("the end of the journal", || {
            journal += &self.unread("log/jobweir.jsonl", &self.journal_read);
            journal.contains("end-of-journal").then_some(())
        });
        let lines = journal.lines().filter(|line| !line.contains("end-of-journal"));
        lines.filter_map(|line| as_step(&serde_json::from_str(line).unwrap())).collect()
    }
}

/// What `scontrol show job` says, in one spelling for all releases.
fn respelled(mut shown: BTreeMap<String, String>) -> BTreeMap<String, String> {
    if let Some(value) = shown.remove("KillOInInvalidDependent") {
        shown.insert("KillOnInvalidDependent".into(), value);
    }
    // Before 26.05, these two are one key.
    if let Some(exclusive) = shown.remove("Exclusive") {
        let sharing = match (&*shown["OverSubscribe"], &*exclusive) {
            ("YES", _) => "YES",
            (_, "NO") => "OK",
            (_, "NODE") => "NO",
            (_, mode) => mode,
        };
        shown.insert("OverSubscribe".into(), sharing.into());
    }
    shown
}

/// Nothing, for a line of the journal that is not a decision.
fn as_step(line: &Value) -> Option<Value> {
    let (mut step, input) = (line.get("decision")?.as_object()?.clone(), &line["input"]);
    for list in ["changes", "messages"] {
        step.entry(list).or_insert(json!([]));
    }
    let mut step = Value::from(step);
    for change in step["changes"].as_array_mut()? {
        change.as_object_mut()?.entry("from").or_insert(Value::Null);
    }
    step["event"] = if input["record"].is_null() { "submit" } else { "update" }.into();
    step["request"] = input["request"].clone();
    step["request"].as_object_mut()?.remove("Script");
    step["record"] = input["record"]["job"].clone();
    step["now"] = input["now"].clone();
    step["mode"] = line["mode"].clone();
    Some(step)
}
