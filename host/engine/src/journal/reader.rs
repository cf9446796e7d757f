//! Cuts a journal into batches, cheaply and in order, which any thread can then parse.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use jobweir_policy::{ClusterFacts, Text};

use super::line::{DecisionLine, Facts, LONGEST, Loss, VERSION};

const BATCH: usize = 1 << 20;
/// The writer states facts again whenever they change. Older ones serve where journals have been merged.
const REMEMBERED_FACTS: usize = 8;
/// How much of an unreadable line is shown.
const SHOWN: usize = 200;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Whether a file that starts with these bytes is a journal. Its first line may have been cut.
pub fn is_journal(head: &[u8]) -> bool {
    let lines = head.split(|byte| *byte == b'\n').map(trimmed);
    lines.filter(|line| !line.is_empty()).take(2).any(|line| after_version_key(line).is_some())
}

/// Reads a journal as a series of batches.
pub struct Reader<R> {
    source: R,
    lines_read: u64,
    facts: Vec<(Text, Arc<ClusterFacts>)>,
}

/// About a megabyte of whole lines, with the facts that they refer to.
pub struct Batch {
    text: Vec<u8>,
    /// Each line's number, and where it ends in the text.
    lines: Vec<(u64, usize)>,
    facts: Vec<(Text, Arc<ClusterFacts>)>,
}

/// What a line holds. Blank lines and the cluster's facts give no item.
#[derive(Debug)]
pub enum Item {
    /// A decision, with the cluster's facts in its input.
    Decision(Box<DecisionLine>),
    /// Decisions before this line were made but not written.
    Lost {
        /// How many.
        decisions: u64,
        /// When the line was written, in Unix seconds.
        now: i64,
    },
    /// A line that is torn or otherwise cannot be used.
    Unreadable {
        /// How the line starts. It may hold any characters.
        text: String,
        /// What is wrong with it.
        why: String,
    },
}

impl<R: BufRead> Reader<R> {
    /// A reader at the start of a journal.
    pub fn new(source: R) -> Self {
        Self { source, lines_read: 0, facts: Vec::new() }
    }

    /// The next batch, or none at the end.
    pub fn next_batch(&mut self) -> io::Result<Option<Batch>> {
        self.facts.drain(..self.facts.len().saturating_sub(REMEMBERED_FACTS));
        let (mut text, mut lines, mut taken) = (Vec::with_capacity(BATCH + (BATCH >> 4)), Vec::new(), 0);
        while taken < BATCH {
            let start = text.len();
            let length = self.source.by_ref().take(LONGEST as u64 + 1).read_until(b'\n', &mut text)?;
            if length == 0 {
                break;
            }
            if length > LONGEST && !text.ends_with(b"\n") {
                self.source.skip_until(b'\n')?;
            }
            self.lines_read += 1;
            let line = trimmed(&text[start..]);
            if line.is_empty() || self.learn_facts(line) {
                text.truncate(start);
            } else {
                lines.push((self.lines_read, text.len()));
            }
            taken += length;
        }
        Ok((taken > 0).then(|| Batch { text, lines, facts: self.facts.clone() }))
    }

    fn learn_facts(&mut self, line: &[u8]) -> bool {
        if opening(line) != Some((VERSION, b"facts")) {
            return false;
        }
        let Ok(Facts { facts: name, cluster, .. }) = serde_json::from_slice(line) else { return false };
        self.facts.retain(|(known, _)| *known != name);
        self.facts.push((name, cluster));
        true
    }
}

impl Batch {
    /// Parses the lines. Each item comes with its line's number, from 1.
    pub fn items(&self) -> impl Iterator<Item = (u64, Item)> {
        let mut start = 0;
        self.lines.iter().map(move |&(number, end)| {
            let line = trimmed(&self.text[start..end]);
            start = end;
            let item = parse(line).and_then(|item| match item {
                Item::Decision(entry) => self.with_facts(entry).map(Item::Decision),
                item => Ok(item),
            });
            (number, item.unwrap_or_else(|why| Item::unreadable(line, why)))
        })
    }

    fn with_facts(&self, mut entry: Box<DecisionLine>) -> Result<Box<DecisionLine>, String> {
        let Some((_, cluster)) = self.facts.iter().rfind(|(name, _)| *name == entry.facts) else {
            return Err(format!(
                "no line gives the cluster's facts `{}`; when you filter a journal, keep the lines that start \
                 with `{{\"journal\":{VERSION},\"facts\"`",
                entry.facts.escape_debug()
            ));
        };
        entry.input.cluster = Arc::clone(cluster);
        Ok(entry)
    }
}

impl Item {
    /// Reads a decision or a loss by itself. A decision's input then lacks the cluster's facts.
    pub fn alone(line: &[u8]) -> Self {
        parse(trimmed(line)).unwrap_or_else(|why| Self::unreadable(line, why))
    }

    fn unreadable(line: &[u8], why: String) -> Self {
        Self::Unreadable { text: String::from_utf8_lossy(&line[..line.len().min(SHOWN)]).into_owned(), why }
    }
}

fn parse(line: &[u8]) -> Result<Item, String> {
    if line.len() > LONGEST {
        return Err(format!("the line is longer than {} MiB", LONGEST >> 20));
    }
    match opening(line) {
        Some((VERSION, b"lost")) => {
            from_json(line).map(|Loss { lost, now, .. }| Item::Lost { decisions: lost, now })
        }
        Some((VERSION, b"facts")) => {
            from_json::<Facts<ClusterFacts>>(line).and(Err("these are not a cluster's facts".into()))
        }
        Some((VERSION, _)) => from_json(line).map(Item::Decision),
        Some((version, _)) => {
            Err(format!("the line has version {version}, and this jobweir reads {VERSION}"))
        }
        None => from_json::<serde::de::IgnoredAny>(line).and(Err("this is not a journal's line".into())),
    }
}

fn from_json<T: serde::de::DeserializeOwned>(line: &[u8]) -> Result<T, String> {
    serde_json::from_slice(line).map_err(|error| {
        if error.is_eof() {
            return "the line is cut off".into();
        }
        // serde_json counts lines from this one.
        error.to_string().replace(" at line 1 column ", " at column ")
    })
}

fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii()
}

/// The version and the second key of a line: `{"journal":1,"lost":...` gives 1 and `lost`.
fn opening(line: &[u8]) -> Option<(u32, &[u8])> {
    let mut parts = after_version_key(line)?.splitn(3, |byte| *byte == b'"');
    let version = str::from_utf8(parts.next()?).ok()?.trim_matches([':', ',', ' ']).parse().ok()?;
    Some((version, parts.next()?))
}

fn after_version_key(line: &[u8]) -> Option<&[u8]> {
    line.strip_prefix(b"{")?.trim_ascii_start().strip_prefix(b"\"journal\"")
}
