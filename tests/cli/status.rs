//! `jobweir status`, on files written as the plugin writes them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use jobweir_engine::journal::Mode;
use jobweir_engine::status::{Event, Files, Snapshot, Status, Verdict};

use crate::product::{Folder, Ran, built, command};

fn busy() -> Status {
    let status = Status::new(Path::new("/etc/slurm/policy.yaml"), Mode::Enforce);
    status.loaded("abc123");
    (0..99).for_each(|_| status.count(Event::Submit, Verdict::Accept, Duration::from_micros(18)));
    status.count(Event::Update, Verdict::Fault, Duration::from_millis(4));
    status
}

/// A site whose slurm.conf leads, by way of an included file, to these controllers' files.
fn site(controllers: &[Snapshot]) -> Folder {
    let folder = Folder::with(&[(
        "etc/slurm.conf",
        "ClusterName=cori\nStateSaveLocation=/old\nInclude %c.conf # paths\n#StateSaveLocation=/older\n",
    )]);
    folder.write(
        "etc/cori.conf",
        format!("MailProg=x statesavelocation = \"{}/a b\"\n", folder.path().display()),
    );
    for (number, snapshot) in controllers.iter().enumerate() {
        let own = folder.path().join(format!("a b/jobweir/ctl{number}"));
        fs::create_dir_all(&own).unwrap();
        Files::in_folder(&own).write(snapshot).unwrap();
    }
    folder
}

fn status(site: &Folder, options: &[&str]) -> Ran {
    let mut jobweir = command(built("jobweir"));
    Ran::of(jobweir.arg("status").args(options).env("SLURM_CONF", site.path().join("etc/slurm.conf")))
}

#[test]
fn it_finds_the_file_and_shows_the_revision_counts_and_latency() {
    let site = site(&[busy().snapshot()]);
    let ran = status(&site, &[]);
    assert_eq!(ran.status, 0, "{ran:?}");
    for row in [
        "revision     abc123",
        "submissions  99 accepted, 0 refused, 0 failed, 0 not judged",
        "updates      0 accepted, 0 refused, 1 failed, 0 not judged",
        "latency      p50 within 20 µs, p99 within 20 µs, longest 4000 µs",
    ] {
        assert!(ran.stdout.lines().any(|line| line == row), "{row}: {}", ran.stdout);
    }
    let json = &status(&site, &["--format", "json"]).json()["controllers"][0];
    assert!(json["revision"] == "abc123" && json["submit"]["accept"] == 99 && json["stale"].is_null());
}

#[test]
fn a_failed_load_is_a_finding_until_one_succeeds() {
    let live = busy();
    live.load_failed("error: unknown key `Qso`\u{1b}[2J");
    live.stands_in("def456", true);
    let ran = status(&site(&[live.snapshot()]), &[]);
    assert_eq!(ran.status, 1);
    assert!(
        ran.stdout.contains("the stored copy") && ran.stdout.contains("unknown key `Qso` [2J"),
        "{ran:?}"
    );
    live.loaded("def456");
    let ran = status(&site(&[live.snapshot()]), &[]);
    assert!(ran.status == 0 && !ran.stdout.contains("stored"), "{ran:?}");
}

#[test]
fn a_revision_that_could_not_be_stored_is_a_finding() {
    let live = busy();
    live.set_store_error(Some("cannot keep the last good revision"));
    let ran = status(&site(&[live.snapshot()]), &[]);
    assert!(ran.status == 1 && ran.stdout.contains("cannot keep the last good revision"), "{ran:?}");
}

#[test]
fn a_controller_that_is_gone_is_stale_and_a_finding_unless_another_runs() {
    let (mut dead, mut silent) = (busy().snapshot(), busy().snapshot());
    // Above Linux's largest process id.
    dead.pid = 1 << 23;
    silent.written -= 600;
    for (snapshot, why) in [(dead, "is not running"), (silent, "nothing has been written for")] {
        for (controllers, expected) in [(&[snapshot.clone()][..], 1), (&[snapshot, busy().snapshot()], 0)] {
            let ran = status(&site(controllers), &[]);
            assert!(ran.status == expected && ran.stdout.contains(why), "{ran:?}");
        }
    }
}

#[test]
fn a_status_that_cannot_be_read_says_why() {
    let site = site(&[]);
    site.write("later.json", r#"{"version": 2}"#);
    let [later, conf] = ["later.json", "etc/slurm.conf"].map(|name| site.path().join(name));
    for (options, why) in [
        (&[][..], "there is no status under"),
        (&[later.to_str().unwrap()], "it has version 2"),
        (&[conf.to_str().unwrap()], "it is not a status file"),
    ] {
        let ran = status(&site, options);
        assert!(ran.status == 2 && ran.stderr.contains(why), "{ran:?}");
    }
}

#[test]
fn the_metrics_hold_the_same_and_are_open_to_a_collector() {
    let site = site(&[busy().snapshot()]);
    let files = Files::in_folder(&site.path().join("a b/jobweir/ctl0"));
    let modes = [&files.json, &files.prometheus].map(|path| fs::metadata(path).unwrap().mode() & 0o777);
    assert_eq!(modes, [0o640, 0o644]);
    let metrics = fs::read_to_string(files.prometheus).unwrap();
    for sample in [
        r#"mode="enforce",revision="abc123"} 1"#,
        "jobweir_last_load_failed 0",
        r#"jobweir_calls_total{event="update",verdict="fault"} 1"#,
        r#"jobweir_call_duration_seconds_bucket{le="0.00002"} 99"#,
        r#"jobweir_call_duration_seconds_bucket{le="+Inf"} 100"#,
        "jobweir_call_duration_seconds_sum 0.005782",
    ] {
        assert!(metrics.lines().any(|line| line.ends_with(sample)), "{sample}: {metrics}");
    }
}
