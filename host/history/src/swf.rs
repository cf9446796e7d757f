//! The Standard Workload Format of the Parallel Workloads Archive: comments, then 18 numbers a job.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::Unreadable;
use super::columns::Column;
use super::recover::Recoverer;
use super::row::{ColumnIndex, RowBuilder};
use super::source::{Lines, too_long};
use crate::limits::RECORD_BYTES;
use jobweir_clients::quoted;

const FIELDS: usize = 18;

/// The place of a line's status, and its values for a part of a run.
const STATUS: usize = 10;
const PARTS: RangeInclusive<i64> = 2..=4;

/// What a trace's header says.
#[derive(Debug, Default)]
pub(super) struct Trace {
    start: Option<i64>,
    nodes: Option<i64>,
    processors: Option<i64>,
    queues: BTreeMap<i64, String>,
    partitions: BTreeMap<i64, String>,
    /// Some traces add fields of their own to every line.
    fields: usize,
    /// Whether a job that was preempted has a line for each part of its run, besides its own.
    repeats_parts: bool,
    /// The columns for which one of the first jobs has a value. Many traces have -1 all down a field.
    known: ColumnIndex,
}

impl Trace {
    /// Reads the header, if this is the start of a trace.
    pub(super) fn recognise(head: &str) -> Option<Self> {
        let mut trace = Self { fields: FIELDS, ..Self::default() };
        let mut has_header = false;
        let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
        while let Some(comment) = lines.next_if(|line| line.starts_with(';')) {
            if let Some((key, value)) = comment.trim_start_matches(';').split_once(':') {
                has_header |= trace.learn(key.trim(), value.trim()).is_some();
            }
        }
        let numbers =
            |line: &str| line.split_whitespace().take_while(|word| word.parse::<f64>().is_ok()).count();
        let fewest = lines.clone().take(20).map(numbers).filter(|count| *count >= FIELDS).min();
        trace.fields = fewest.unwrap_or(FIELDS);
        if !has_header && fewest.is_none() {
            return None;
        }
        let (mut known, mut builder) = (ColumnIndex::default(), RowBuilder::default());
        for numbers in lines.filter_map(|line| trace.numbers(line).ok()) {
            trace.fill(&mut builder, numbers);
            known.include(builder.row().places);
        }
        Some(Self { known, ..trace })
    }

    pub(super) fn has(&self, column: Column) -> bool {
        self.known.of(column).is_some()
    }

    /// None if the key is none of those that we know.
    fn learn(&mut self, key: &str, value: &str) -> Option<()> {
        if key.eq_ignore_ascii_case("Preemption") {
            self.repeats_parts = value.eq_ignore_ascii_case("Double");
        }
        let mut words = value.split_whitespace();
        let number = words.next()?.parse::<f64>().ok()? as i64;
        let positive = Some(number).filter(|number| *number > 0);
        match key.to_ascii_lowercase().as_str() {
            "unixstarttime" => self.start = positive,
            "maxnodes" => self.nodes = positive,
            "maxprocs" => self.processors = positive,
            "queue" => drop(self.queues.insert(number, words.next()?.to_owned())),
            "partition" => drop(self.partitions.insert(number, words.next()?.to_owned())),
            "version" | "maxjobs" | "maxrecords" => {}
            _ => return None,
        }
        Some(())
    }

    pub(super) fn read(&self, mut lines: Lines<'_>, recoverer: &mut Recoverer<'_>) {
        let mut builder = RowBuilder::default();
        while let (number, Some(line)) = (lines.number, lines.next()) {
            if line.trim().is_empty() || line.trim_start().starts_with(';') {
                continue;
            }
            match self.numbers(line) {
                Ok(numbers)
                    if self.repeats_parts
                        && numbers[STATUS].is_some_and(|status| PARTS.contains(&status)) => {}
                Ok(numbers) => {
                    self.fill(&mut builder, numbers);
                    recoverer.job(&builder.row(), number, line);
                }
                Err(why) => recoverer.unreadable(Unreadable::new(number, line, why)),
            }
        }
    }

    /// A line's fields. A trace has -1 for what it does not know.
    fn numbers(&self, line: &str) -> Result<[Option<i64>; FIELDS], String> {
        if line.len() > RECORD_BYTES {
            return Err(too_long());
        }
        let words = line.split(';').next().unwrap_or_default().split_ascii_whitespace();
        let count = words.clone().count();
        // What is no number cannot be one of the fields, slipped out of its place.
        let numbers = words.clone().take_while(|word| word.parse::<f64>().is_ok()).count();
        if ![count, numbers].iter().any(|count| *count == FIELDS || *count == self.fields) {
            return Err(format!("a job has {} fields, and this line has {count}", self.fields));
        }
        let mut numbers = [None; FIELDS];
        for (place, word) in words.take(FIELDS).enumerate() {
            let number = word.parse::<f64>().ok().filter(|number| number.abs() < 1e15);
            let number = number
                .ok_or_else(|| format!("field {} is {}, which is not a number", place + 1, quoted(word)))?;
            numbers[place] = (number >= 0.0).then(|| number.ceil() as i64);
        }
        Ok(numbers)
    }

    fn fill(&self, row: &mut RowBuilder, numbers: [Option<i64>; FIELDS]) {
        let [
            id,
            submit,
            _,
            run,
            given,
            _,
            _,
            asked,
            limit,
            kilobytes,
            _,
            user,
            group,
            _,
            queue,
            partition,
            ..,
        ] = numbers;
        let named = |names: &BTreeMap<i64, String>, number: i64| {
            names.get(&number).cloned().unwrap_or_else(|| number.to_string())
        };
        // Without a start, submit times count from an unknown moment, unless they are Unix times themselves.
        let submit = submit.map(|submit| submit.saturating_add(self.start.unwrap_or_default()));
        let per_node =
            self.processors.zip(self.nodes).map_or(1, |(processors, nodes)| (processors / nodes).max(1));
        let nodes =
            given.or(asked).map(|processors| processors.unsigned_abs().div_ceil(per_node.unsigned_abs()));
        row.clear();
        row.put(Column::JobId, id);
        row.put(Column::Submit, submit.filter(|seconds| (500_000_000..10_000_000_000).contains(seconds)));
        row.put(Column::ElapsedRaw, run);
        row.put(Column::AllocCpus, given);
        row.put(Column::ReqCpus, asked);
        row.put(Column::NNodes, nodes);
        row.put(Column::TimelimitRaw, limit.map(|seconds| (seconds + 59) / 60));
        row.put(Column::ReqMem, kilobytes.map(|size| format!("{}Mc", (size + 1023) / 1024)));
        row.put(Column::User, user);
        row.put(Column::Uid, user);
        row.put(Column::Group, group);
        row.put(Column::Account, group);
        row.put(Column::Qos, queue.map(|number| named(&self.queues, number)));
        row.put(Column::Partition, partition.map(|number| named(&self.partitions, number)));
    }
}
