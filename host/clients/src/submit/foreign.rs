//! `#BSUB` and `#PBS` lines, which sbatch translates into its own options.

use jobweir_policy::Release;
use jobweir_policy::spank::Argument::{self, Required};

use super::run::Run;
use super::script;
use crate::error::{quoted, refuse};
use crate::getopt::{self, Spelling};
use crate::values::{after, numbers};
use crate::{LineError, limits};

/// sbatch stops looking after this many lines that are not comments.
const MOST_COMMANDS: usize = 100;

/// What an option of another scheduler becomes.
#[derive(Clone, Copy)]
enum Meaning {
    /// This option of sbatch, with the same value.
    Same(&'static str),
    Translated(fn(&mut Run<'_>, &str) -> Result<(), LineError>),
    Ignored,
}

use Meaning::{Ignored, Same, Translated};

/// An option's letter, its long name, whether it has a value, and its meaning.
type Row = (char, &'static str, Argument, Meaning);

const BSUB: &[Row] = &[
    ('c', "cwd", Required, Same("chdir")),
    ('e', "error_file", Required, Same("error")),
    ('J', "job_name", Required, Same("job-name")),
    ('m', "hostname", Required, Translated(|run, hosts| run.imply("nodelist", &hosts.replace(' ', ",")))),
    ('M', "memory_limit", Required, Translated(bsub_memory)),
    ('n', "", Required, Translated(bsub_tasks)),
    ('o', "output_file", Required, Same("output")),
    ('q', "queue_name", Required, Same("partition")),
    ('W', "time", Required, Same("time")),
    ('x', "exclusive", Argument::None, Same("exclusive")),
];

const PBS: &[Row] = &[
    ('a', "start_time", Required, Same("begin")),
    ('A', "account", Required, Same("account")),
    ('c', "checkpoint", Required, Ignored),
    ('C', "working_dir", Required, Ignored),
    ('e', "error", Required, Same("error")),
    ('h', "hold", Argument::None, Same("hold")),
    ('I', "interactive", Argument::None, Ignored),
    ('j', "join", Required, Ignored),
    ('J', "job_array", Required, Same("array")),
    ('k', "keep", Required, Ignored),
    ('l', "resource_list", Required, Translated(pbs_resources)),
    ('m', "mail_options", Required, Translated(pbs_mail)),
    ('M', "mail_user_list", Required, Same("mail-user")),
    ('N', "job_name", Required, Same("job-name")),
    ('o', "out", Required, Same("output")),
    ('p', "priority", Required, Same("nice")),
    ('q', "destination", Required, Same("partition")),
    ('r', "rerunable", Required, Ignored),
    ('S', "script_path", Required, Ignored),
    ('t', "array", Required, Same("array")),
    ('u', "running_user", Required, Ignored),
    ('v', "variable_list", Required, Translated(pbs_variables)),
    ('V', "all_env", Argument::None, Ignored),
    ('W', "attributes", Required, Translated(pbs_attribute)),
    ('z', "no_std", Argument::None, Ignored),
];

const PBS_WORK_DIR: &[Row] = &[('d', "", Required, Same("chdir")), ('w', "", Required, Same("chdir"))];

/// The directives of one other scheduler.
pub(super) struct ForeignDirectives {
    marker: &'static str,
    rows: Vec<Row>,
    words: Vec<String>,
}

impl ForeignDirectives {
    /// A script's `#BSUB` lines or, if it has none, its `#PBS` lines.
    pub(super) fn find(text: &str, release: Release) -> Result<Option<Self>, LineError> {
        if let Some(mut words) = words(text, "#BSUB", release)? {
            // The one long option with a single dash.
            words.iter_mut().step_by(2).filter(|word| *word == "-cwd").for_each(|word| word.truncate(2));
            return Ok(Some(Self { marker: "#BSUB", rows: BSUB.to_vec(), words }));
        }
        let rows = [PBS, if release.has_pbs_work_dir() { PBS_WORK_DIR } else { &[] }].concat();
        Ok(words(text, "#PBS", release)?.map(|words| Self { marker: "#PBS", rows, words }))
    }

    pub(super) fn apply(&self, run: &mut Run<'_>) -> Result<(), LineError> {
        run.notice(format!("sbatch reads the script's {} lines; `--ignore-pbs` would stop it", self.marker));
        self.translate(run).map_err(|error| error.within(self.marker))
    }

    fn translate(&self, run: &mut Run<'_>) -> Result<(), LineError> {
        let spelling = |&(letter, long, takes, _): &Row| Spelling {
            long,
            short: Some(letter),
            takes,
            last_resort: false,
        };
        let scan = getopt::scan(&self.rows.iter().map(spelling).collect::<Vec<_>>(), &self.words)?;
        for (index, value) in scan.found {
            match self.rows[index] {
                (.., Same(option)) => run.imply(option, value)?,
                (.., Translated(translate)) => translate(run, value)?,
                (.., Ignored) => {}
            }
        }
        match scan.rest.first() {
            Some(stray) => refuse!("{} is neither an option nor the value of one", quoted(stray)),
            None => Ok(()),
        }
    }
}

/// The words of the lines that start with a marker, if there is such a line.
fn words(text: &str, marker: &str, release: Release) -> Result<Option<Vec<String>>, LineError> {
    let mut words = None;
    let (mut commands, mut bytes) = (0, 0);
    for (number, line) in (1..).zip(text.split('\n')) {
        commands += usize::from(!line.starts_with('#'));
        if commands > MOST_COMMANDS {
            break;
        }
        let Some(directive) = line.strip_prefix(marker) else { continue };
        bytes += line.len();
        if bytes > limits::FOREIGN_BYTES {
            refuse!("the {marker} lines are longer than {} KiB together", limits::FOREIGN_BYTES >> 10);
        }
        let found =
            script::split(directive, release).map_err(|error| error.within(&format!("line {number}")))?;
        words.get_or_insert_with(Vec::new).extend(found);
    }
    Ok(words)
}

/// LSF counts memory in KB.
fn bsub_memory(run: &mut Run<'_>, size: &str) -> Result<(), LineError> {
    let unit = if size.ends_with(|letter: char| letter.is_ascii_digit()) { "K" } else { "" };
    run.imply("mem-per-cpu", &format!("{size}{unit}"))
}

/// Of `FEWEST,MOST`, sbatch takes the most.
fn bsub_tasks(run: &mut Run<'_>, range: &str) -> Result<(), LineError> {
    run.imply("ntasks", range.split_once(',').map_or(range, |(_, most)| most))
}

fn pbs_mail(_: &mut Run<'_>, events: &str) -> Result<(), LineError> {
    if !events.to_ascii_lowercase().contains(['a', 'b', 'e', 'n']) {
        refuse!("`-m` takes the letters a, b, e or n, not {}", quoted(events));
    }
    Ok(())
}

fn pbs_variables(run: &mut Run<'_>, list: &str) -> Result<(), LineError> {
    let earlier = run.options.text("export").map(|earlier| format!("{earlier},")).unwrap_or_default();
    run.imply("export", &format!("{earlier}{list}"))
}

fn pbs_attribute(run: &mut Run<'_>, attribute: &str) -> Result<(), LineError> {
    after(attribute, "depend=").map_or(Ok(()), |jobs| run.imply("dependency", jobs))
}

/// The resources of `-l` that sbatch knows: the name, what ends the value, and the option, if it has just one.
const PBS_RESOURCES: &[(&str, char, Option<&str>)] = &[
    ("accelerator=", ',', None),
    ("arch=", ',', None),
    ("cput=", ',', Some("time")),
    ("file=", ',', Some("tmp")),
    ("host=", ',', None),
    ("mem=", ',', Some("mem")),
    ("mpiprocs=", ':', Some("ntasks-per-node")),
    ("naccelerators=", ',', None),
    ("ncpus=", ':', Some("mincpus")),
    ("nice=", ',', Some("nice")),
    ("nodes=", ',', None),
    ("opsys=", ',', None),
    ("other=", ',', None),
    ("pcput=", ',', Some("time")),
    ("pmem=", ',', None),
    ("proc=", ',', None),
    ("pvmem=", ',', None),
    ("select=", ':', Some("nodes")),
    ("software=", ',', None),
    ("vmem=", ',', None),
    ("walltime=", ',', Some("time")),
];

fn pbs_resources(run: &mut Run<'_>, mut list: &str) -> Result<(), LineError> {
    let mut gpus = 0;
    let mut seen = Vec::new();
    while let Some(first) = list.chars().next() {
        // sbatch looks for a known name at every letter, so `nomem=1` asks for memory.
        let Some((name, end, option)) = PBS_RESOURCES.iter().find(|(name, ..)| list.starts_with(name)) else {
            list = &list[first.len_utf8()..];
            continue;
        };
        let value;
        (value, list) = list[name.len()..].split_once(*end).unwrap_or((&list[name.len()..], ""));
        seen.push(*name);
        match (*name, option) {
            ("mem=" | "file=", Some(option)) => {
                run.imply(option, value.strip_suffix(['b', 'B']).unwrap_or(value))?
            }
            (_, Some(option)) => run.imply(option, value)?,
            ("accelerator=", _) if after(value, "true").is_some() => gpus = gpus.max(1),
            ("naccelerators=", _) => match numbers::positive(value) {
                Some(count) => gpus = count,
                None => refuse!("`naccelerators` takes a whole number from 1 up, not {}", quoted(value)),
            },
            ("nodes=", _) => pbs_nodes(run, value)?,
            ("proc=", _) => {
                let earlier = run.options.text("constraint").map(|earlier| format!(",{earlier}"));
                run.imply("constraint", &format!("{value}{}", earlier.unwrap_or_default()))?;
                // sbatch loses the resource after this one.
                list = list.split_once(',').map_or("", |(_, rest)| rest);
            }
            _ => {}
        }
    }
    if ["select=", "ncpus=", "mpiprocs="].iter().all(|name| seen.contains(name))
        && let Some((cpus, tasks)) = run.options.number("mincpus").zip(run.options.number("ntasks-per-node"))
        && cpus > tasks
    {
        run.imply("cpus-per-task", &(cpus / tasks).to_string())?;
    }
    if gpus > 0 {
        let earlier = run.options.text("gres").map(|earlier| format!("{earlier},")).unwrap_or_default();
        run.imply("gres", &format!("{earlier}gpu:{gpus}"))?;
    }
    Ok(())
}

/// `nodes=2:ppn=8+n17`: counts add up, and words are taken for hosts.
fn pbs_nodes(run: &mut Run<'_>, text: &str) -> Result<(), LineError> {
    let (mut nodes, mut per_node, mut hosts) = (0_i64, 0_i64, Vec::new());
    for part in text.split(['+', ':']) {
        let part = part.trim_start_matches(|letter: char| !letter.is_ascii_alphanumeric());
        if let Some(gpus) = part.strip_prefix("gpus=") {
            run.imply("gpus-per-node", gpus)?;
        } else if let Some(count) = part.strip_prefix("ppn=") {
            per_node = per_node.saturating_add(numbers::leading_or_zero(count).0);
        } else if let Some((count, _)) = numbers::leading(part) {
            nodes = nodes.saturating_add(count);
        } else if !part.is_empty() {
            hosts.push(part);
        }
    }
    if nodes != 0 {
        run.imply("nodes", &nodes.to_string())?;
    }
    if per_node != 0 {
        run.imply("ntasks", &per_node.saturating_mul(nodes.max(1)).to_string())?;
    }
    if hosts.is_empty() { Ok(()) } else { run.imply("nodelist", &hosts.join(",")) }
}
