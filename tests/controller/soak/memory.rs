//! Measures what the library holds in slurmctld, apart from slurmctld's own memory, which grows with its jobs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Duration;

use crate::controller::lab::Controller;
use crate::product::{Ran, checkout};

/// Less than one small block for each job of the short form, or one page for each reload.
const HEAP_TOLERANCE: i64 = 16 << 10;

/// `heap_meter.c`, and the file in which it counts.
pub struct Meter {
    library: PathBuf,
    counter: PathBuf,
}

#[derive(Debug, PartialEq)]
pub struct Usage {
    /// Bytes that the library has allocated and nobody has freed.
    heap: i64,
    /// Mappings of compiled extensions.
    code: usize,
    threads: usize,
    /// Open files other than sockets and pipes.
    files: usize,
}

impl Meter {
    pub fn build(controller: &Controller) -> Self {
        let [library, counter] =
            ["run/heap_meter.so", "run/heap_meter.count"].map(|name| controller.path(name));
        // An earlier slurmctld may still have both mapped.
        let _ = [&library, &counter].map(fs::remove_file);
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared", "-o"]).arg(&library);
        let ran = Ran::of(cc.arg(checkout("tests/controller/soak/heap_meter.c")));
        assert_eq!(ran.status, 0, "{ran:?}");
        Self { library, counter }
    }

    /// Makes a command, and the slurmctld that it starts, count from zero.
    pub fn attach<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        fs::write(&self.counter, 0_i64.to_ne_bytes()).unwrap();
        fs::set_permissions(&self.counter, fs::Permissions::from_mode(0o666)).unwrap();
        command.env("LD_PRELOAD", &self.library).env("HEAP_METER_COUNTER", &self.counter)
    }

    /// The least of several readings of an idle controller, whose background threads come and go with memory.
    pub fn read(&self, pid: u32) -> Usage {
        let reading = |_| {
            thread::sleep(Duration::from_millis(70));
            self.reading(pid)
        };
        let readings: Vec<_> = (0..10).map(reading).collect();
        let files = readings.iter().map(|usage| usage.files).min().unwrap();
        Usage { files, ..readings.into_iter().min_by_key(|usage| usage.heap).unwrap() }
    }

    fn reading(&self, pid: u32) -> Usage {
        let text = |name: &str| fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap();
        let entries = |name: &str| fs::read_dir(format!("/proc/{pid}/{name}")).unwrap().flatten();
        let maps = text("maps");
        let mappings = Vec::from_iter(maps.lines().map(|line| Vec::from_iter(line.split_whitespace())));
        let names = entries("task").filter_map(|task| fs::read_to_string(task.path().join("comm")).ok());
        Usage {
            heap: i64::from_ne_bytes(fs::read(&self.counter).unwrap().try_into().unwrap()),
            code: mappings.iter().filter(|words| words.len() == 5 && words[1] == "r-xp").count(),
            threads: names.filter(|name| name.starts_with("jobweir")).count(),
            files: entries("fd")
                .flat_map(|fd| fs::read_link(fd.path()))
                .filter(|to| to.is_absolute())
                .count(),
        }
    }
}

impl Usage {
    pub fn assert_no_growth_since(&self, first: &Self) {
        assert!(first.heap > 0 && first.code > 0 && first.threads > 0, "nothing was measured: {first:?}");
        let is_level = self.heap <= first.heap + HEAP_TOLERANCE
            && self.code <= first.code
            && self.threads <= first.threads
            && self.files <= first.files;
        assert!(is_level, "{first:?} grew to {self:?}");
    }
}
