//! The lines that the scripts judge, and the shell script that types them.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::Path;

use serde_json::{Value, from_value};

/// Names a folder of recorded requests, whose lines are then used too.
const FOLDER_VARIABLE: &str = "JOBWEIR_REQUESTS";

/// Who types what. A line after `=>` updates the job, whose id stands for `000`.
const BUILT_IN: &[(&str, &str)] = &[
    ("alice", "sbatch -J other -N2 -c2 --mem-per-cpu=90 -d singleton --switches=1@5 job.sh a 'b c'"),
    ("alice", "sbatch --comment=cluster job.sh"),
    ("bob", "sbatch --comment=cluster job.sh"),
    ("root", "sbatch --comment=cluster --priority=7 --reboot job.sh"),
    ("root", "sbatch --uid=alice --gid=hpc --comment=cluster job.sh"),
    ("alice", "sbatch --comment=odd job.sh"),
    ("alice", "sbatch --comment=rewrite --export=ALL,LUA_OLD=old job.sh"),
    ("alice", "sbatch -n4 -c4 -t 2-0 --mem=100G --exclusive=user --mail-type=ALL -i in -a 1-3 job.sh"),
    ("alice", "sbatch -G2 --cpus-per-gpu=2 --gpu-freq=high --cpu-freq=low-high:ondemand --tmp=1 --wrap true"),
    (
        "alice",
        "sbatch -N 100 -C knl --acctg-freq=task=5 --batch=knl --mcs-label=x --kill-on-invalid-dep=no job.sh",
    ),
    ("alice", "sbatch -N1 -C 'knl|haswell' : -N2 job.sh"),
    ("alice", "srun -n2 --immediate -p gpu --gpus-per-task=1 /bin/echo a b"),
    ("alice", "salloc -N2-4 --comment=rewrite /bin/echo a"),
    ("alice", "sbatch -N2 -t10 job.sh a => scontrol update job=000 Comment=rewrite"),
    ("alice", "sbatch --mem=1G job.sh => scontrol update job=000 Comment=odd"),
    (
        "alice",
        "sbatch -t10 job.sh => scontrol update job=000 TimeLimit=20 NumCPUs=2-4 MailType=END Switches=1@2",
    ),
    ("alice", "sbatch -a 1-4 job.sh => scontrol update job=000_[2-3] Name=x"),
    ("alice", "sbatch job.sh => scontrol update job=000 qos=premium"),
    ("alice", "sbatch -N2 : -N1 job.sh => scontrol update job=000 Name=x"),
    ("alice", "sbatch -J '\"\\' job.sh => scontrol hold 000"),
];

/// One command, in the form of the recorded requests.
#[derive(Debug, Default)]
pub struct Line {
    argv: Vec<String>,
    env: BTreeMap<String, String>,
    script: Option<String>,
    user: Option<String>,
    /// For an update, how alice submits the job first.
    submitted_with: Vec<String>,
}

pub fn all(release: &str) -> Vec<Line> {
    let words = |line| shlex::split(line).unwrap();
    let built_in = BUILT_IN.iter().map(|(user, line)| {
        let (first, last) = line.split_once(" => ").unwrap_or(("", line));
        Line {
            argv: words(last),
            submitted_with: words(first),
            user: Some((*user).into()),
            ..Line::default()
        }
    });
    let mut lines: Vec<_> = built_in.collect();
    if let Some(folder) = std::env::var_os(FOLDER_VARIABLE) {
        for name in [format!("{release}.jsonl"), format!("updates-{release}.jsonl")] {
            let file = std::fs::read_to_string(Path::new(&folder).join(name)).unwrap();
            lines.extend(file.lines().map(|line| Line::recorded(&serde_json::from_str(line).unwrap())));
        }
    }
    lines
}

/// A shell script for root that runs what `typed` makes of each line, after a line of `#` with its number.
pub fn session(lines: &[Line], typed: impl Fn(&Line) -> String) -> String {
    let mut script = String::from("exec 2>&1 </dev/null\n");
    for (number, line) in lines.iter().enumerate() {
        let batch = quoted(line.script.as_deref().unwrap_or("#!/bin/sh\ntrue\n"));
        writeln!(script, "printf '\\n######## {number}\\n'; printf %s {batch} >job.sh\n{}", typed(line))
            .unwrap();
    }
    script
}

impl Line {
    fn recorded(case: &Value) -> Self {
        Self {
            argv: from_value(case["argv"].clone()).unwrap(),
            env: from_value(case["env"].clone()).unwrap(),
            script: case["script"].as_str().map(Into::into),
            user: case["user"].as_str().map(Into::into),
            submitted_with: from_value(case["submitted_with"].clone()).unwrap_or_default(),
        }
    }

    /// Whether root submits it in another's name, which `explain` has no way to say.
    pub fn is_for_another(&self) -> bool {
        self.argv.iter().any(|word| word.starts_with("--uid"))
    }

    pub fn is_update(&self) -> bool {
        !self.submitted_with.is_empty()
    }

    /// The commands that put it to the controller, and print the exit status.
    pub fn live(&self) -> String {
        let user = self.user();
        if !self.is_update() {
            return format!("{} {}; echo status $?", self.prefix(user), joined(&self.argv));
        }
        let words = self.argv.iter().map(|word| match split_at_id(word) {
            Some((before, after)) => format!("{}$id{}", quoted(before), quoted(after)),
            None => quoted(word),
        });
        format!(
            "id=$({} sbatch --parsable {} 2>/dev/null)\n{} {}; echo status $?",
            self.prefix("alice"),
            joined(&self.submitted_with[1..]),
            self.prefix(user),
            words.collect::<Vec<_>>().join(" "),
        )
    }

    /// The command that has `jobweir explain` judge it.
    pub fn offline(&self, options: &str) -> String {
        let explain = format!("env {} jobweir explain {options}", self.variables());
        if !self.is_update() {
            return format!("{explain} --user {} -- {}", self.user(), joined(&self.argv));
        }
        let update: Vec<_> = self.argv.iter().filter(|word| split_at_id(word).is_none()).cloned().collect();
        let (actor, update) = (self.user(), quoted(&joined(&update)));
        format!(
            "{explain} --user alice --actor {actor} --update {update} -- {}",
            joined(&self.submitted_with)
        )
    }

    fn user(&self) -> &str {
        self.user.as_deref().unwrap_or("alice")
    }

    fn prefix(&self, user: &str) -> String {
        format!(
            "timeout -s KILL 10 setpriv --reuid={user} --regid=hpc --init-groups env {}",
            self.variables()
        )
    }

    fn variables(&self) -> String {
        joined(&self.env.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>())
    }
}

/// What stands before and after the job's id, in a word of an update that has it.
fn split_at_id(word: &str) -> Option<(&str, &str)> {
    let id = word.strip_prefix("job=").unwrap_or(word);
    let after = id.trim_start_matches(|letter: char| letter.is_ascii_digit());
    (after != id).then(|| (&word[..word.len() - id.len()], after))
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn joined(words: &[String]) -> String {
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}
