//! Jobs are judged throughout a reconfiguration as systemd does it, and a backup controller's takeover.

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::process::{Child, Stdio};
use std::time::Duration;

use jobweir_engine::status::Snapshot;

use super::revisions::{Files, signer};
use super::submitters::Submitters;
use crate::controller::lab::{Controller, eventually};

const RECONFIGURATIONS: u32 = 4;
/// Each controller listens on its own address alone.
const WITH_A_BACKUP: [&str; 5] = [
    "JobSubmitPlugins=jobweir",
    // Slurm 24.11 can crash as it starts, if it has a job's record left to send to slurmdbd.
    "AccountingStorageEnforce=associations,limits,qos,nojobs",
    "SlurmctldHost=backup(127.0.0.3)",
    "CommunicationParameters=NoCtldInAddrAny",
    "SlurmctldTimeout=10",
];

/// A slurmctld that the test has started itself.
struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(controller: &Controller, probe: &[u8]) {
    let revise = |number| Files::new(number, probe).write_to(&controller.path("etc"));
    revise(0);
    controller.start_afresh(&WITH_A_BACKUP);
    controller.halt();
    let (_primary, systemd) = start_under_systemd(controller);
    let _backup = start_backup(controller);
    let host = controller.must("root", "hostname -s");
    let mut revision = in_force(controller, host.trim(), None);

    Submitters::during(controller, |submitters| {
        for number in 1..=RECONFIGURATIONS {
            submitters.let_some_pass();
            revise(number);
            submitters.during_outage(|| reconfigure(controller, &systemd));
            revision = in_force(controller, host.trim(), Some(&revision));
        }
        submitters.let_some_pass();
        submitters.during_outage(|| {
            controller.must("root", "scontrol takeover");
            eventually("the backup to take a job", || {
                (controller.run("bob", "sbatch -H job.sh").status == 0).then_some(())
            });
        });
        assert_eq!(in_force(controller, "backup", None), revision);
        revise(RECONFIGURATIONS + 1);
        in_force(controller, "backup", Some(&revision));
        submitters.let_some_pass();
    });

    // `signer` fails on a job that no whole revision has judged.
    let comments = controller.must("root", "squeue --noheader --format=%k");
    let signers = std::collections::BTreeSet::from_iter(comments.lines().map(signer));
    assert_eq!(Vec::from_iter(signers), Vec::from_iter(0..=RECONFIGURATIONS + 1));
    assert_eq!(controller.run("root", "jobweir status").status, 0);
    controller.cancel_all();
}

/// The revision of a controller, once it is another than `before`.
fn in_force(controller: &Controller, host: &str, before: Option<&str>) -> String {
    eventually(&format!("a new revision on {host}"), || {
        let status = Snapshot::read(&controller.path(&format!("save/jobweir/{host}/status.json"))).ok()?;
        let is_sound = status.staleness().is_none() && status.findings().is_empty();
        status.revision.filter(|digest| is_sound && Some(digest.as_str()) != before)
    })
}

fn start(controller: &Controller, words: &str) -> Daemon {
    let errors =
        fs::File::options().create(true).append(true).open(controller.path("log/slurmctld.out")).unwrap();
    Daemon(controller.command("root", words).stdout(Stdio::null()).stderr(errors).spawn().unwrap())
}

/// With the options and the user of each release's unit file. The socket is the one that systemd would listen on.
fn start_under_systemd(controller: &Controller) -> (Daemon, UnixDatagram) {
    let path = controller.path("run/notify");
    let _ = fs::remove_file(&path);
    let socket = UnixDatagram::bind(&path).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    controller.must("root", &format!("chmod 666 {}", path.display()));
    let options = if controller.is_old() { "-D -s" } else { "--systemd" };
    let as_slurm = "setpriv --reuid=slurm --regid=slurm --init-groups";
    let daemon =
        start(controller, &format!("{as_slurm} env NOTIFY_SOCKET={} slurmctld {options}", path.display()));
    controller.write("run/slurmctld.pid", daemon.0.id().to_string());
    eventually("slurmctld to answer", || (controller.run("root", "sinfo").status == 0).then_some(()));
    (daemon, socket)
}

/// From 23.11, slurmctld answers the signal with a new process, and tells systemd its number.
fn reconfigure(controller: &Controller, systemd: &UnixDatagram) {
    let old = super::pid_of(controller, "slurmctld");
    controller.must("root", &format!("sh -c 'kill -HUP {old}'"));
    if controller.is_old() {
        return;
    }
    let mut message = [0; 256];
    let new = eventually("a new main process", || {
        let length = systemd.recv(&mut message).unwrap();
        let text = String::from_utf8_lossy(&message[..length]).into_owned();
        text.lines()
            .find_map(|line| line.strip_prefix("MAINPID=")?.parse().ok())
            .filter(|pid: &u32| *pid != old)
    });
    controller.write("run/slurmctld.pid", new.to_string());
}

/// It has the same files under another host name, and its own lock and journal.
fn start_backup(controller: &Controller) -> Daemon {
    let own = format!(
        "SlurmctldPidFile={}\nSlurmctldParameters=jobweir_journal={}\n",
        controller.path("run/backup.lock").display(),
        controller.path("log/backup.jsonl").display()
    );
    controller
        .write("etc/backup.conf", fs::read_to_string(controller.path("etc/slurm.conf")).unwrap() + &own);
    let conf = controller.path("etc/backup.conf");
    let daemon = start(
        controller,
        &format!("unshare --uts sh -c 'hostname backup && SLURM_CONF={} exec slurmctld -D'", conf.display()),
    );
    let is_up = || controller.run("root", "scontrol ping").stdout.matches("is UP").count() == 2;
    eventually("the backup to answer", || is_up().then_some(()));
    daemon
}
