//! Holds our reports against the tables of sshare and sprio.

use serde_json::Value;

use super::super::lab::Controller;
use super::{clock, factor, priority};

/// Every figure of every association. `when` is `now` or `proposed`.
#[track_caller]
pub fn agrees_with_sshare(controller: &Controller, report: &Value, when: &str) {
    let mut figures =
        vec![("NormShares", "norm_shares"), ("EffectvUsage", "effective_usage"), ("FairShare", "fair_share")];
    figures.extend((report["algorithm"] == "fair-tree").then_some(("LevelFS", "level_fs")));
    let columns = Vec::from_iter(figures.iter().map(|(column, _)| *column)).join(",");
    let table = controller.must("root", &format!("sshare -a -n -P -o Account,User,Partition,{columns}"));
    let ours = report["associations"].as_array().unwrap();
    assert_eq!(ours.len() + 1, table.lines().count(), "{table}");
    let mut faults = Vec::new();
    for line in table.lines().skip(1) {
        let cells: Vec<_> = line.trim_start().split('|').collect();
        let names = |one: &Value| {
            ["account", "user", "partition"].map(|key| one[key].as_str().unwrap_or("").to_owned())
        };
        let one = &ours.iter().find(|one| names(one) == cells[..3]).unwrap()[when];
        for ((_, name), cell) in figures.iter().zip(&cells[3..]) {
            let is_same = match (one[name].as_f64(), cell.parse::<f64>()) {
                // sshare prints six places, and we have usage from it in whole seconds.
                (Some(ours), Ok(theirs)) if theirs.is_finite() => {
                    (ours - theirs).abs() <= 2e-6 + theirs * 1e-5
                }
                // Newer releases show it for users alone.
                (Some(_), _) => *name == "fair_share" && cells[1].is_empty() && cell.is_empty(),
                (None, _) => one[name].as_str().unwrap_or("") == *cell,
            };
            faults.extend((!is_same).then(|| format!("{name} is {}: {line}", one[name])));
        }
    }
    assert!(faults.is_empty(), "{} {when}:\n{}\n{table}", report["algorithm"], faults.join("\n"));
}

/// Every factor of every job that sprio lists. Slurm's ages are those at the time `calculated`, and ours are now.
#[track_caller]
pub fn agrees_with_sprio(controller: &Controller, calculated: u64, age_per_second: f64) -> Value {
    let (before, report, after) = (clock(), priority(controller, "--pending"), clock());
    let [least, most] = [before, after].map(|time| (time - calculated) as f64 * age_per_second);
    let qos = if controller.is_old() { "" } else { "%n" };
    let table = controller.must("root", &format!("sprio -h -o %i|%r|{qos}|%Y|%A|%B|%F|%J|%P|%Q|%S|%T"));
    let jobs = report["jobs"].as_array().unwrap();
    assert_eq!(jobs.iter().filter(|job| !job["sprio"].is_null()).count(), table.lines().count(), "{table}");
    let mut faults = Vec::new();
    for line in table.lines() {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let is_meant = |job: &&Value| {
            let id = job["job"].as_str().unwrap().split('_').next().unwrap();
            id == cells[0] && job["partition"] == cells[1] && (cells[2].is_empty() || job["qos"] == cells[2])
        };
        let job = jobs.iter().find(is_meant).unwrap();
        let points = |name: &str| factor(job, name)["points"].as_f64().unwrap();
        let mut compare = |name: &str, ours: f64, theirs: &str, leeway: f64| {
            let is_same = (ours - theirs.parse::<f64>().unwrap()).abs() <= leeway;
            faults.extend((!is_same).then(|| format!("{name} is {ours}: {line}")));
        };
        let total = job["priority"].as_f64().unwrap();
        if !job["remark"].is_null() {
            compare("Priority", total, cells[3], 0.0);
            continue;
        }
        let ageing = (points("Age") - cells[4].parse::<f64>().unwrap()).clamp(least, most);
        // sprio rounds the sum, where the controller cuts it.
        compare("Priority", total - ageing, cells[3], 1.1);
        compare("Age", points("Age") - ageing, cells[4], 0.01);
        for (name, cell) in
            ["Assoc", "FairShare", "JobSize", "Partition", "QOS", "Site"].iter().zip(&cells[5..])
        {
            compare(name, points(name), cell, 0.6);
        }
        for (name, cell) in cells[11].split(',').map(|item| item.split_once('=').unwrap()) {
            compare(name, points(&format!("TRES {name}")), cell, 0.6);
        }
    }
    assert!(faults.is_empty(), "{}:\n{}\n{table}", report["algorithm"], faults.join("\n"));
    report
}
