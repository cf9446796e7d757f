//! The jobs of `sacct --json`, as releases from 22.05 on spell them.

mod cutter;

use serde_json::Value;

pub(super) use self::cutter::{Cutter, Object};
use super::Unreadable;
use super::columns::Column::{self, *};
use super::columns::{Heading, is_id};
use super::queue;
use super::recover::Recoverer;
use super::row::RowBuilder;
use super::source::lossy;

const MOST_LINES_BEFORE: usize = 100;

/// The members that hold a column's value as it is.
const MEMBERS: &[(Column, &[&str])] = &[
    (Account, &["account"]),
    (AdminComment, &["comment", "administrator"]),
    (Cluster, &["cluster"]),
    (Comment, &["comment", "job"]),
    (Constraints, &["constraints"]),
    (Group, &["group"]),
    (JobName, &["name"]),
    (Licenses, &["licenses"]),
    (Partition, &["partition"]),
    (Qos, &["qos"]),
    (QosReq, &["qosreq"]),
    (ReqReservation, &["reservation", "requested"]),
    (Reservation, &["reservation", "name"]),
    (StdErr, &["stderr"]),
    (StdOut, &["stdout"]),
    (SubmitLine, &["submit_line"]),
    (Wckey, &["wckey", "wckey"]),
    (WorkDir, &["working_directory"]),
];

/// The members that hold a column's number.
const NUMBERS: &[(Column, &[&str])] = &[
    (ElapsedRaw, &["time", "elapsed"]),
    (NNodes, &["allocation_nodes"]),
    (ReqCpus, &["required", "CPUs"]),
    (Submit, &["time", "submission"]),
];

/// How many lines, such as sacct's own warnings, come before the document. None if this is not JSON.
pub(super) fn recognise(head: &str) -> Option<usize> {
    let mut rest = head;
    // A table's cell may be JSON too, so the search ends at a header or a row.
    for (number, line) in head.split_inclusive('\n').take(MOST_LINES_BEFORE).enumerate() {
        let start: String = rest.chars().take(200).filter(|letter| !letter.is_whitespace()).collect();
        let is_sacct = ["jobs", "meta", "errors", "warnings"]
            .iter()
            .any(|key| start.starts_with(&format!("{{\"{key}\":")));
        let is_other = start.starts_with("{\"") && number == 0 && !head.contains('|');
        if is_sacct || is_other || start.starts_with("[{\"") || start == "[]" {
            return Some(number);
        }
        rest = Some(&rest[line.len()..]).filter(|_| !is_of_a_table(line))?;
    }
    None
}

fn is_of_a_table(line: &str) -> bool {
    let mut cells = line.split('|').map(str::trim);
    line.contains('|') && cells.any(|cell| is_id(cell) || Heading::named(cell).is_some())
}

pub(super) fn has(column: Column) -> bool {
    [JobId, User, Timelimit, ReqMem, ReqTres].contains(&column)
        || MEMBERS.iter().chain(NUMBERS).any(|(known, _)| *known == column)
}

pub(super) fn read(objects: Vec<Result<Object, Unreadable>>, recoverer: &mut Recoverer<'_>) {
    let mut builder = RowBuilder::default();
    for object in objects {
        match object {
            Ok(Object { line, bytes }) => {
                let text = lossy(bytes);
                let read = parse(&text).and_then(|job| match queue::json::values(&job) {
                    Some(values) => queue::read(&values, line, &text, recoverer),
                    None => fill(&mut builder, &job).map(|()| recoverer.job(&builder.row(), line, &text)),
                });
                read.unwrap_or_else(|why| recoverer.unreadable(Unreadable::new(line, &text, why)));
            }
            Err(unreadable) => recoverer.unreadable(unreadable),
        }
    }
}

fn parse(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| {
        let error = error.to_string();
        // The position is one in our copy, which has no line breaks.
        format!("the job is not valid JSON: {}", error.split(" at line ").next().unwrap_or_default())
    })
}

fn fill(row: &mut RowBuilder, job: &Value) -> Result<(), String> {
    let Some(id) = id(job).filter(|_| job["time"].is_object()) else {
        return Err(
            "this is no job of `sacct --json`, which has `job_id` and `time`, nor of `squeue --json`"
                .to_owned(),
        );
    };
    let at = |path: &[&str]| path.iter().fold(job, |value, key| &value[key]);
    row.clear();
    row.put(JobId, Some(id));
    for (column, path) in MEMBERS {
        let is_default =
            *column == Wckey && job["wckey"]["flags"].as_array().is_some_and(|flags| !flags.is_empty());
        row.put(*column, at(path).as_str().filter(|_| !is_default));
    }
    for (column, path) in NUMBERS {
        row.put(*column, cell(at(path)));
    }
    let user = job["user"].as_str().filter(|name| !name.is_empty());
    row.put(User, user.or(job["association"]["user"].as_str()));
    row.put(TimelimitRaw, cell(&job["time"]["limit"]));
    // 22.05 has one `memory`, which does not say whether it is per CPU; the total in the TRES serves there.
    let memory = |key, suffix| {
        number(&job["required"][key]).filter(|size| *size > 0).map(|size| format!("{size}{suffix}"))
    };
    row.put(ReqMem, memory("memory_per_cpu", "Mc").or_else(|| memory("memory_per_node", "Mn")));
    row.put(ReqTres, tres(&job["tres"]["requested"]));
    row.put(AllocTres, tres(&job["tres"]["allocated"]));
    Ok(())
}

/// From 23.02, a number that may be unset is an object that says so.
fn unwrapped(value: &Value) -> &Value {
    match value.get("set") {
        Some(Value::Bool(true)) => &value["number"],
        Some(_) => &Value::Null,
        None => value,
    }
}

fn number(value: &Value) -> Option<u64> {
    match unwrapped(value) {
        Value::String(text) => text.parse().ok(),
        other => other.as_f64().filter(|number| *number >= 0.0).map(|number| number as u64),
    }
}

/// A number as a table would hold it. What is no number is kept, to be reported as in a table.
pub(super) fn cell(value: &Value) -> Option<String> {
    match unwrapped(value) {
        _ if value["infinite"] == true || value == "Infinity" => Some("UNLIMITED".to_owned()),
        Value::Null => None,
        Value::Number(number) if number.as_i64().is_some_and(i64::is_negative) => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// The id as `sacct -P` prints it.
fn id(job: &Value) -> Option<String> {
    let own = number(&job["job_id"])?;
    let part = |value| number(value).filter(|number| *number < 0xffff_fffe);
    let (array, het) = (&job["array"], &job["het"]);
    let array_id = part(&array["job_id"]).filter(|id| *id > 0);
    let het_id = part(&het["job_id"]).filter(|id| *id > 0);
    Some(match (array_id, part(&array["task_id"]), het_id.zip(part(&het["job_offset"]))) {
        (Some(id), Some(task), _) => format!("{id}_{task}"),
        (Some(id), None, _) => match array["task"].as_str().filter(|tasks| !tasks.is_empty()) {
            Some(tasks) => {
                format!("{id}_[{}]", tasks.strip_prefix("0x").map_or(tasks.to_owned(), task_ranges))
            }
            None => own.to_string(),
        },
        (None, _, Some((id, offset))) => format!("{id}+{offset}"),
        (None, _, None) => own.to_string(),
    })
}

/// The pending tasks of an array, which JSON gives as a bitmap in hexadecimal.
fn task_ranges(bitmap: &str) -> String {
    let digits = bitmap.chars().rev().map_while(|digit| digit.to_digit(16));
    let bits = digits.flat_map(|digit| (0..4).map(move |bit| digit >> bit & 1 == 1));
    let tasks: Vec<_> = bits.enumerate().filter_map(|(task, is_set)| is_set.then_some(task)).collect();
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    tasks.chunk_by(|task, next| task + 1 == *next).map(range).collect::<Vec<_>>().join(",")
}

/// A list of TRES as `sacct -P` prints it. Memory is in MB.
fn tres(list: &Value) -> Option<String> {
    let term = |tres: &Value| {
        let (kind, count) = (tres["type"].as_str()?, number(&tres["count"])?);
        Some(match tres["name"].as_str().filter(|name| !name.is_empty()) {
            Some(name) => format!("{kind}/{name}={count}"),
            None => format!("{kind}={count}"),
        })
    };
    Some(list.as_array()?.iter().filter_map(term).collect::<Vec<_>>().join(","))
}
