//! Takes out of the shared slurmdbd what a test has put in.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::lab::Controller;

/// Removes a test's jobs, users, accounts and QOS, however it ends.
pub struct Tidying<'a> {
    pub controller: &'a Controller,
    /// The users that the lab does not have.
    pub users: &'a [&'a str],
    /// Lists between commas, from the bottom of the tree up.
    pub accounts: &'a [&'a str],
    pub qos: &'a [&'a str],
}

impl Drop for Tidying<'_> {
    fn drop(&mut self) {
        let (controller, accounts) = (self.controller, self.accounts.join(","));
        if controller.run("root", "scontrol show partition debug").status != 0 {
            // A test that has failed may have left a slurm.conf that sacctmgr cannot read either.
            let _ = catch_unwind(AssertUnwindSafe(|| controller.restart(&[])));
        }
        controller.cancel_all();
        let mut deletions = Vec::from_iter(self.users.iter().map(|user| format!("user {user}")));
        deletions.push(format!("user where account={accounts}"));
        deletions.extend(self.accounts.iter().map(|accounts| format!("account {accounts}")));
        deletions.extend(self.qos.iter().map(|qos| format!("qos {qos}")));
        for what in deletions {
            // slurmdbd refuses until it has heard that the jobs have ended.
            for _ in 0..150 {
                let ran = controller.run("root", &format!("sacctmgr -i delete {what}"));
                if !(ran.stdout + &ran.stderr).to_lowercase().contains("job") {
                    break;
                }
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
        }
        if !std::thread::panicking() {
            assert_eq!(controller.must("root", &format!("sacctmgr -nP show account {accounts}")), "");
        }
    }
}
