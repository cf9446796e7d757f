//! The records of `scontrol show job`, with or without `--oneliner`.
//!
//! scontrol escapes nothing. A value ends at a space, but a user's text goes on until a key that may follow it.

use memchr::memmem;

use super::Values;
use crate::Unreadable;
use crate::recover::Recoverer;
use crate::source::Lines;

const FIRST_KEY: &str = "JobId=";
const MOST_LINES_BEFORE: usize = 100;
const NO_JOBS: &str = "No jobs in the system";

const AFTER_NAME: &[&str] = &["SLUID", "HetJobIdSet", "UserId"];
/// The keys that end a record, in scontrol's order as far as their values are texts.
const TAIL: &[&str] = &[
    "Command",
    "SubmitLine",
    "WorkDir",
    "AdminComment",
    "SystemComment",
    "Comment",
    "Extra",
    "StdErr",
    "StdIn",
    "StdOut",
    "SegmentSize",
    "Switches",
    "BurstBuffer",
    "BurstBufferState",
    "Power",
    "OOMKillStep",
    "CpusPerTres",
    "MemPerTres",
    "TresBind",
    "TresFreq",
    "TresPerJob",
    "TresPerNode",
    "TresPerSocket",
    "TresPerTask",
    "MailUser",
    "NtasksPerTRES",
    "ContainerType",
    "Container",
    "SELinuxContext",
    "ResvPorts",
];
/// So many of those come first, and are texts.
const TEXTS: usize = 10;

fn is_start(line: &str) -> bool {
    line.strip_prefix(FIRST_KEY).is_some_and(|id| id.starts_with(|letter: char| letter.is_ascii_digit()))
}

/// How many lines, such as a prompt, come before the first job. None if this is not scontrol's output.
pub(crate) fn recognise(head: &str) -> Option<usize> {
    let mut lines =
        head.lines().take(MOST_LINES_BEFORE).take_while(|line| !line.contains('|') || is_start(line));
    lines.position(|line| is_start(line) || line.trim() == NO_JOBS)
}

/// The length of the records in these lines that are sure to be whole.
pub(crate) fn whole_records(lines: &[u8], is_all: bool) -> usize {
    let last = memmem::rfind(lines, format!("\n{FIRST_KEY}").as_bytes()).filter(|_| !is_all);
    last.map_or(lines.len(), |end| end + 1)
}

pub(crate) fn read(mut lines: Lines<'_>, recoverer: &mut Recoverer<'_>) {
    loop {
        let start = lines;
        let Some(first) = lines.next() else { return };
        while let mut ahead = lines
            && ahead.next().is_some_and(|line| !is_start(line))
        {
            lines = ahead;
        }
        let text = start.until(&lines).trim_end();
        let read = match first {
            _ if is_start(first) => super::read(&values(text), start.number, text, recoverer),
            _ if text.trim().is_empty() || first.trim() == NO_JOBS => Ok(()),
            _ => Err(format!("this is no job of scontrol's, which starts with `{FIRST_KEY}`")),
        };
        read.unwrap_or_else(|why| recoverer.unreadable(Unreadable::new(start.number, text, why)));
    }
}

fn values(record: &str) -> Values<'_> {
    let has_lines = record.lines().any(|line| line.trim_start().starts_with("JobState="));
    let (mut values, mut rest) = (Values::new(), record);
    while let Some((before, after)) = rest.split_once('=') {
        let key = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        let followers = match TAIL.iter().position(|known| *known == key) {
            Some(place) if place < TEXTS => &TAIL[place + 1..],
            _ if key == "JobName" => AFTER_NAME,
            _ => &[],
        };
        let end = match followers {
            [] => after.find(char::is_whitespace),
            followers => end_of_text(after, followers, has_lines),
        };
        let value;
        (value, rest) = after.split_at(end.unwrap_or(after.len()));
        values.entry(key).or_insert(value.trim_end().into());
    }
    values
}

/// Where the first of these keys stands: at the start of a line or, with `--oneliner`, after a space.
fn end_of_text(text: &str, followers: &[&str], has_lines: bool) -> Option<usize> {
    let is_followed = |at: &usize| {
        let rest = text[at + 1..].trim_start_matches(if has_lines { ' ' } else { '\0' });
        followers.iter().any(|key| rest.strip_prefix(key).is_some_and(|rest| rest.starts_with('=')))
    };
    text.match_indices(if has_lines { '\n' } else { ' ' }).map(|(at, _)| at).find(is_followed)
}
