//! Spells a request as the line that a user would type for it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jobweir_policy::syntax::{array, resources};
use jobweir_policy::{Field, Job, Kind, Text, UNLIMITED, Value, spank};

use crate::submit::field_of_letter;

/// The options that users know by one letter, in the order in which they would type them.
static SHORT: LazyLock<Vec<(Field, char)>> = LazyLock::new(|| {
    "qpANnctCLwJDoe".chars().filter_map(|letter| Some((field_of_letter(letter)?, letter))).collect()
});

/// The words of the sbatch, salloc or srun line that makes this request. Among the `variables` may be SPANK
/// options, by their keys.
pub fn submission(job: &Job, variables: &BTreeMap<Text, Text>) -> Vec<String> {
    let is_interactive = job.get(Field::Interactive).is_some();
    // salloc runs in its own directory, whatever `-D` says.
    let path = job.get(Field::WorkDir).or(job.get(Field::Output)).or(job.get(Field::Error));
    let command = match (is_interactive, path) {
        (false, _) if job.get(Field::Cron).is_some() => "scrontab",
        (false, _) => "sbatch",
        (true, None) => "salloc",
        (true, Some(_)) => "srun",
    };
    let mut words = vec![command.to_owned()];
    let component = job.number(Field::Component).filter(|_| command != "scrontab");
    words.extend((0..component.unwrap_or(0)).flat_map(|_| ["-n1", ":"].map(String::from)));
    for &(field, letter) in SHORT.iter() {
        words.extend(spelled(job, field).into_iter().flat_map(|value| [format!("-{letter}"), value]));
    }
    for (field, value) in job.iter().filter(|(field, _)| SHORT.iter().all(|(short, _)| short != field)) {
        words.extend(match (field, value) {
            (Field::Requeue, Value::Flag(false)) => Some("--no-requeue".to_owned()),
            (Field::Requeue, _) => Some("--requeue".to_owned()),
            (Field::MemoryBinding, Value::Text(kind)) if kind.ends_with("_mem") => {
                Some(format!("--mem-bind={kind}:1"))
            }
            (Field::GresPerTask, Value::Text(list)) if has_licenses(list) => {
                Some(format!("--tres-per-task={}", per_task(list)))
            }
            (Field::Array, Value::Text(list)) if let Some(limit) = job.number(Field::ArrayThrottle) => {
                Some(format!("--array={}", array::with_throttle(list, limit)))
            }
            (Field::ArrayThrottle | Field::SwitchWait, _) => None,
            (Field::Switches, Value::Number(count)) if let Some(wait) = job.number(Field::SwitchWait) => {
                Some(format!("--switches={count}@{wait}"))
            }
            (Field::KillOnInvalidDep, Value::Flag(flag)) => {
                Some(format!("--kill-on-invalid-dep={}", if *flag { "yes" } else { "no" }))
            }
            (Field::OomKillStep | Field::WaitAllNodes, Value::Flag(flag)) => {
                Some(format!("{}={}", field.row().option, u8::from(*flag)))
            }
            (Field::TresFreq, Value::Text(text)) => {
                Some(format!("--gpu-freq={}", text.trim_start_matches("gpu:")))
            }
            _ if field.row().option.is_empty() => None,
            (_, Value::Flag(_)) => Some(field.row().option.to_owned()),
            _ => spelled(job, field).map(|value| format!("{}={value}", field.row().option)),
        });
    }
    let (options, environment): (Vec<_>, Vec<_>) =
        variables.iter().partition(|(name, _)| spank::is_key(name));
    for (key, value) in options.into_iter().filter(|(_, value)| !value.is_empty()) {
        words.push(if key.ends_with('=') { format!("{key}{value}") } else { key.to_string() });
    }
    words.extend(crate::buffers::option(job));
    if !environment.is_empty() && !is_interactive {
        let variables = environment.iter().map(|(name, value)| format!(",{name}={value}"));
        words.push(format!("--export=ALL{}", variables.collect::<String>()));
    }
    words.extend(
        component.filter(|first| *first == 0).into_iter().flat_map(|_| [":", "-n1"].map(String::from)),
    );
    let arguments = arguments(job);
    match job.text(Field::Script) {
        _ if command == "srun" => words.push("true".to_owned()),
        _ if is_interactive => {}
        Some(script) => words.push(format!("--wrap={script}")),
        None if arguments.is_empty() => {}
        None => words.extend(["job.sh".to_owned()].into_iter().chain(arguments)),
    }
    words
}

fn has_licenses(list: &str) -> bool {
    resources::terms(list).any(|term| term.name.starts_with("license"))
}

/// A list as `--tres-per-task` takes it.
fn per_task(list: &str) -> String {
    let prefixed = |term: resources::Term<'_>| {
        format!("{}{}", if has_licenses(term.text) { "" } else { "gres/" }, term.text)
    };
    Vec::from_iter(resources::terms(list).map(prefixed)).join(",")
}

fn arguments(job: &Job) -> Vec<String> {
    let count = job.number(Field::ArgumentCount).map(|count| count.clamp(1, 10_000) as usize);
    let given = job.text(Field::Arguments).into_iter().flat_map(|text| text.splitn(count.unwrap_or(1), ' '));
    let mut words: Vec<_> = given.map(String::from).collect();
    words.resize(words.len().max(count.unwrap_or(0)), "x".to_owned());
    words
}

/// The words of the `scontrol update` that makes this request, as one line.
pub fn update(job: &Job) -> String {
    let word = |(field, value): (Field, &Value)| {
        let value = match (field, value) {
            (Field::Hold, Value::Flag(true)) => return Some("Priority=0".to_owned()),
            (Field::Hold, _) => return Some("Priority=-1".to_owned()),
            (Field::ArrayThrottle, Value::Number(UNLIMITED)) => "0".to_owned(),
            (Field::SwitchWait, Value::Number(minutes)) => minutes.saturating_mul(60).to_string(),
            (Field::MailType, Value::Text(list)) if list.is_empty() => "NONE".to_owned(),
            (Field::GresPerTask, Value::Text(list)) => {
                return Some(format!("TresPerTask={}", per_task(list)));
            }
            (Field::Exclusive, _) => "no".to_owned(),
            (Field::Oversubscribe, _) => "yes".to_owned(),
            (_, Value::Flag(flag)) => u8::from(*flag).to_string(),
            _ => spelled(job, field)?,
        };
        let is_bare =
            value.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.,:/&|[]()*=".contains(letter));
        let value = if is_bare { value } else { shlex::try_quote(&value).ok()?.into_owned() };
        Some(format!("{}={value}", field.row().key))
    };
    let words: Vec<_> = job.iter().filter_map(word).collect();
    // scontrol refuses an empty update, so use a key that sets no field.
    if words.is_empty() { "ResetAccrueTime".to_owned() } else { words.join(" ") }
}

fn spelled(job: &Job, field: Field) -> Option<String> {
    Some(match (field, job.get(field)?) {
        (Field::NodesUpTo, _) => return None,
        (Field::Nodes, Value::Number(low)) => match job.number(Field::NodesUpTo) {
            Some(high) if high > *low => format!("{low}-{high}"),
            _ => low.to_string(),
        },
        (Field::Deadline | Field::Begin, Value::Number(seconds)) => {
            jiff::Timestamp::from_second(*seconds).ok()?.strftime("%FT%T").to_string()
        }
        (_, Value::Number(UNLIMITED)) if field.kind() == Kind::Megabytes => "0".to_owned(),
        (_, Value::Number(UNLIMITED)) => "UNLIMITED".to_owned(),
        (Field::GresPerJob | Field::GresPerTask | Field::GresPerSocket, Value::Text(list)) => {
            let gpus = resources::terms(list).filter_map(|term| term.text.strip_prefix("gpu:"));
            Some(gpus.collect::<Vec<_>>().join(",")).filter(|gpus| !gpus.is_empty())?
        }
        (_, value) => field.kind().show(value).into(),
    })
}
