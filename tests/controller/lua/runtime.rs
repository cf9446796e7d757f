//! The table `slurm` and Lua's own libraries answer in the sandbox as they do in Slurm's plugin.

use super::{OURS, SLURM_S, exact_difference, report, write_script};
use crate::controller::lab::on_both;

const SCRIPT: &str = include_str!("runtime.lua");
const ERRORS: &str = include_str!("../../../guest-lua/runtime/errors.def");

#[test]
#[ignore = "needs real Slurm"]
fn constants_and_functions_are_those_of_slurm_s_plugin() {
    let codes = ERRORS.lines().filter(|line| line.starts_with("CODE("));
    let names: Vec<_> = codes.filter_map(|line| line.split(", ").nth(1)).collect();
    on_both(|controller| {
        write_script(controller, &format!("NAMES = '{}'\n{SCRIPT}", names.join(" ")));
        let [theirs, ours] = [&SLURM_S[..], &OURS].map(|plugin| {
            controller.start_afresh(plugin);
            if plugin == OURS {
                controller.log_until("is in force");
            }
            controller.refused("root", "sbatch --wrap true")
        });
        assert!(theirs.contains("NO_VAL=4294967294") && theirs.contains("100% last"), "{theirs}");
        let differences =
            theirs.lines().zip(ours.lines()).filter_map(|(a, b)| exact_difference("line", a, b));
        report("in Slurm's plugin and in ours", differences.collect());
        assert_eq!(theirs, ours);
    });
}
