//! Searches files for the few lines that matter, several files at a time, and parses only those.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use jobweir_engine::journal::{DecisionLine, Item, LONGEST_LINE};
use memchr::{memchr, memmem, memrchr};

use crate::files::{JournalFile, Journals};

/// This much is searched at a time, while it is in the processor's cache.
const CHUNK: u64 = 256 << 10;
/// A thread waits for its file's turn once it has this many chunks' worth of wanted lines ready.
const AHEAD: usize = 32;
const MOST_THREADS: usize = 8;

/// What may be missing from an answer.
#[derive(Default)]
pub struct Gaps {
    /// When the journal said that it had lost decisions, and how many.
    pub lost: BTreeSet<(i64, u64)>,
    /// Why a file, or a line that might belong, could not be read.
    pub damage: BTreeSet<(PathBuf, String)>,
}

/// Whether a line is wanted, given the text before the needle and after it.
type Fits<'n> = &'n (dyn Fn(&[u8], &[u8]) -> bool + Sync);

/// A text to look for. JSON escapes a quote inside a user's text, so a key in quotes is found only as a key.
pub(crate) struct Needle<'n>(pub &'n str, pub Fits<'n>);

pub(crate) enum Found {
    Decision(Box<DecisionLine>),
    EndOfFile,
}

/// Hands over each of a user's decisions, oldest first, until `take` returns an error.
pub fn decisions_of_user(
    journals: &Journals,
    user: &str,
    gaps: &mut Gaps,
    mut take: impl FnMut(DecisionLine) -> io::Result<()>,
) -> io::Result<()> {
    let name = serde_json::Value::from(user).to_string();
    let is_owner = |before: &[u8], _: &[u8]| before.trim_ascii_end().ends_with(b"\"user\":");
    let mut outcome = Ok(());
    scan(journals.files.iter(), &[Needle(&name, &is_owner)], gaps, |found| {
        if let Found::Decision(line) = found
            && line.input.user == user
        {
            outcome = take(*line);
        }
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    outcome
}

/// Hands over the lines that hold a needle, file by file.
pub(crate) fn scan<'f>(
    files: impl Iterator<Item = &'f JournalFile>,
    needles: &[Needle<'_>],
    gaps: &mut Gaps,
    mut take: impl FnMut(Found) -> ControlFlow<()>,
) {
    let (work, results): (Vec<_>, Vec<_>) = files
        .map(|file| {
            let (send, receive) = mpsc::sync_channel(AHEAD);
            ((file, send), (file, receive))
        })
        .unzip();
    let (work, threads) =
        (Mutex::new(work.into_iter()), thread::available_parallelism().map_or(1, NonZeroUsize::get));
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..threads.min(MOST_THREADS) {
            scope.spawn(|| {
                while let Some((file, send)) = work.lock().ok().and_then(|mut work| work.next()) {
                    if let Err(error) = search(file, needles, &send, &is_done) {
                        let _ = send.send(Err(error));
                    }
                }
            });
        }
        let _ = results.into_iter().try_for_each(|(file, receive)| {
            for lines in receive {
                match lines {
                    Ok(lines) => hand_over(&lines, file, gaps, &mut take)?,
                    Err(error) => {
                        _ = gaps.damage.insert((file.path.clone(), format!("it is damaged: {error}")))
                    }
                }
            }
            take(Found::EndOfFile)
        });
        is_done.store(true, Relaxed);
    });
}

fn hand_over(
    lines: &[u8],
    file: &JournalFile,
    gaps: &mut Gaps,
    take: &mut impl FnMut(Found) -> ControlFlow<()>,
) -> ControlFlow<()> {
    for line in lines.split_inclusive(|byte| *byte == b'\n') {
        match Item::alone(line) {
            Item::Decision(line) => take(Found::Decision(line))?,
            Item::Lost { decisions, now } => _ = gaps.lost.insert((now, decisions)),
            Item::Unreadable { why, .. } => _ = gaps.damage.insert((file.path.clone(), why)),
        }
    }
    ControlFlow::Continue(())
}

fn search(
    file: &JournalFile,
    needles: &[Needle<'_>],
    send: &SyncSender<io::Result<Vec<u8>>>,
    is_done: &AtomicBool,
) -> io::Result<()> {
    let (mut source, mut text, mut wanted) = (file.open()?, Vec::new(), Vec::new());
    let starts_a_loss = |before: &[u8], _: &[u8]| before.len() < 20;
    let loss = Needle("\"lost\":", &starts_a_loss);
    let finders = Vec::from_iter(needles.iter().chain([&loss]).map(|it| (memmem::Finder::new(it.0), it)));
    while !is_done.load(Relaxed) {
        let held = text.len();
        let read = source.by_ref().take(CHUNK).read_to_end(&mut text);
        let is_last = !matches!(read, Ok(1..));
        let whole = memrchr(b'\n', &text[held..]).map_or(0, |end| held + end + 1);
        let whole = if is_last || text.len() - whole > LONGEST_LINE { text.len() } else { whole };
        wanted.extend(wanted_lines(&text[..whole], &finders));
        if is_last || wanted.len() as u64 > CHUNK {
            let _ = send.send(Ok(std::mem::take(&mut wanted)));
        }
        if is_last {
            return read.map(drop);
        }
        text.drain(..whole);
    }
    Ok(())
}

fn wanted_lines(text: &[u8], finders: &[(memmem::Finder<'_>, &Needle<'_>)]) -> Vec<u8> {
    let mut starts = BTreeSet::new();
    for (finder, Needle(needle, fits)) in finders {
        for at in finder.find_iter(text) {
            let near = at.saturating_sub(32);
            let before = &text[memrchr(b'\n', &text[near..at]).map_or(near, |end| near + end + 1)..at];
            if fits(before, &text[at + needle.len()..]) {
                starts.insert(memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1));
            }
        }
    }
    let line =
        |start: usize| &text[start..memchr(b'\n', &text[start..]).map_or(text.len(), |end| start + end + 1)];
    let is_facts = |line: &&[u8]| memmem::find(&line[..line.len().min(30)], b"\"facts\":").is_some();
    Vec::from_iter(starts.into_iter().map(line).filter(|line| !is_facts(line))).concat()
}
