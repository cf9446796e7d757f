//! Numbered revisions, in which the policy, a table and a module each sign a job's comment with the number.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::thread;
use std::time::Duration;

/// How the files of a revision reach the controller.
#[derive(Clone, Copy)]
pub enum Arrival {
    Whole,
    WithMistake,
    HalfPolicy,
    HalfModule,
    /// The table's writer stops half way, and later goes on.
    SlowTable,
}

impl Arrival {
    /// Every even revision is whole.
    pub fn of(number: u32) -> Self {
        match number % 8 {
            1 => Self::WithMistake,
            3 => Self::HalfPolicy,
            5 => Self::HalfModule,
            7 => Self::SlowTable,
            _ => Self::Whole,
        }
    }

    pub fn ends_well(self) -> bool {
        matches!(self, Self::Whole | Self::SlowTable)
    }
}

pub struct Files {
    policy: String,
    table: String,
    module: Vec<u8>,
}

impl Files {
    pub fn new(number: u32, probe: &[u8]) -> Self {
        let policy = format!(
            "# jobweir: begin
extensions: {{probe: {{Module: soak.wasm}}}}
tables: {{marks: {{File: soak.txt}}}}
queues:
  small:
    Requirements: {{RequireMaxNodes: 2, RequireMaxTimeLimit: 30, RequireMischief: '${{Name}}'}}
    Apply: {{ExecutionQos: debug, CommentOnViews: true}}
postprocess:
  - Apply: {{ExecutionComment: '${{Comment}} t${{marks[User]}}=0 p{number:03}=0'}}
# jobweir: end
"
        );
        // The probe ends its comment with `gpus=0`.
        let mut module = probe.to_vec();
        let at = module.windows(5).position(|bytes| bytes == b"gpus=").unwrap();
        module[at..at + 4].copy_from_slice(format!("m{number:03}").as_bytes());
        Self { policy, table: format!("alice {number}\nbob {number}\n"), module }
    }

    /// Writes over the old files one by one, as `cp` would.
    pub fn write_to(&self, folder: &Path) {
        fs::write(folder.join("soak.txt"), &self.table).unwrap();
        self.write_code(folder);
    }

    fn write_code(&self, folder: &Path) {
        for (name, content) in [("policy.yaml", self.policy.as_bytes()), ("soak.wasm", &self.module)] {
            thread::sleep(Duration::from_millis(100));
            fs::write(folder.join(name), content).unwrap();
        }
    }

    /// Writes the files in this way, and calls `while_unusable` if they should then fail to load.
    ///
    /// A table loads apart from its policy. So that a mix is always a fault, it changes only with a policy that loads.
    pub fn deliver(mut self, folder: &Path, arrival: Arrival, while_unusable: impl FnOnce()) {
        match arrival {
            Arrival::Whole => return self.write_to(folder),
            Arrival::WithMistake => self.policy = self.policy.replace("ExecutionQos", "ExecutionQso"),
            // What is left is a valid policy.
            Arrival::HalfPolicy => self.policy.truncate(self.policy.find("postprocess").unwrap()),
            Arrival::HalfModule => self.module.truncate(self.module.len() / 2),
            Arrival::SlowTable => {
                let rest = self.table.split_off(self.table.find("bob").unwrap());
                let mut table = File::create(folder.join("soak.txt")).unwrap();
                table.write_all(self.table.as_bytes()).unwrap();
                while_unusable();
                self.write_code(folder);
                return table.write_all(rest.as_bytes()).unwrap();
            }
        }
        self.write_code(folder);
        while_unusable();
    }
}

/// The one revision that signed a comment.
#[track_caller]
pub fn signer(comment: &str) -> u32 {
    let marks = comment.split(' ').filter_map(|word| word.strip_suffix("=0")?.get(1..)?.parse().ok());
    match Vec::<u32>::from_iter(marks)[..] {
        [module, table, policy] if module == table && table == policy => policy,
        _ => panic!("a mix of revisions wrote `{comment}`"),
    }
}
