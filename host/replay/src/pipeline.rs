//! Reads the files on this thread, has the others judge their batches, and adds up the tallies in order.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;

use jobweir_history::Stored;

use crate::cache::OutcomeCache;
use crate::doubts::Doubts;
use crate::policy_inputs::PolicyInputs;
use crate::seen::Seen;
use crate::source::{Batch, Source};
use crate::summary::Summary;
use crate::tally::Tally;
use crate::worker::{Shared, Worker};
use crate::{Error, Report, Setup, listing};

/// Replays files of history, each given by its name and opened only when its turn comes. The changed jobs or,
/// without a baseline, the refused ones are written to `listing` as CSV.
pub fn replay<R: Read>(
    setup: &Setup<'_>,
    files: impl IntoIterator<Item = (String, io::Result<R>)>,
    mut listing: Option<&mut dyn Write>,
) -> Result<Report, Error> {
    let inputs = &PolicyInputs::of(setup.policies());
    if let Some(listing) = &mut listing {
        listing.write_all(listing::HEADER.as_bytes()).map_err(Error::Listing)?;
    }
    let (cache, doubts) = (OutcomeCache::new(setup.cache_bytes, setup.threads), Doubts::of(setup));
    let shared =
        &Shared { setup, inputs, cache, doubts, seen: Seen::default(), is_listing: listing.is_some() };
    let (tasks, waiting) = mpsc::channel();
    let waiting = &Mutex::new(waiting);
    thread::scope(|scope| {
        // Dropping the pipeline, on an error too, lets the threads end.
        let summary = Summary::new(setup, inputs);
        let mut pipeline = Pipeline {
            setup,
            inputs,
            tasks,
            pending: VecDeque::new(),
            stored: Arc::default(),
            summary,
            listing,
        };
        for _ in 0..if inputs.has_script || inputs.reads_counts { 1 } else { setup.threads.get() } {
            let run = move || work(Worker::new(shared), waiting);
            thread::Builder::new().spawn_scoped(scope, run).map_err(Error::Thread)?;
        }
        for (name, bytes) in files {
            pipeline.read(&name, bytes)?;
        }
        pipeline.collect_down_to(0)?;
        Ok(pipeline.summary.report())
    })
}

struct Task {
    file: String,
    batch: Batch,
    answer: SyncSender<Tally>,
}

fn work(mut worker: Worker<'_>, waiting: &Mutex<Receiver<Task>>) {
    let next = || waiting.lock().ok()?.recv().ok();
    while let Some(Task { file, batch, answer }) = next() {
        // Nobody waits for it if the replay has failed.
        let _ = answer.send(worker.tally(file, batch));
    }
}

struct Pipeline<'p, 'l> {
    setup: &'p Setup<'p>,
    inputs: &'p PolicyInputs,
    tasks: Sender<Task>,
    /// The tallies to come, in the order of the history, each with the index of its file.
    pending: VecDeque<(usize, Receiver<Tally>)>,
    stored: Arc<Stored>,
    summary: Summary<'p>,
    listing: Option<&'l mut dyn Write>,
}

impl Pipeline<'_, '_> {
    fn read(&mut self, name: &str, bytes: io::Result<impl Read>) -> Result<(), Error> {
        let unreadable =
            |why: Box<dyn std::error::Error>| Error::Unreadable { file: name.into(), why: why.to_string() };
        let bytes = bytes.map_err(|error| unreadable(error.into()))?;
        // Of a job that two files hold, the first one's row counts.
        self.collect_down_to(0)?;
        let mut source =
            Source::open(bytes, self.setup, self.inputs, &mut self.stored).map_err(unreadable)?;
        let file = self.summary.add_file(name, &source);
        // Enough that no thread waits for work. Only this limits the memory that batches take.
        let most_pending = 2 * self.setup.threads.get() + 4;
        while let Some(batch) = source.next_batch().map_err(unreadable)? {
            let (answer, tally) = mpsc::sync_channel(1);
            self.tasks.send(Task { file: name.to_owned(), batch, answer }).map_err(|_| stopped())?;
            self.pending.push_back((file, tally));
            self.collect_down_to(most_pending)?;
        }
        self.summary.end_file(file, &source);
        Ok(())
    }

    fn collect_down_to(&mut self, most_pending: usize) -> Result<(), Error> {
        let surplus = self.pending.len().saturating_sub(most_pending);
        for (file, tally) in self.pending.drain(..surplus) {
            let tally = tally.recv().map_err(|_| stopped())?;
            if let Some(listing) = &mut self.listing {
                listing.write_all(tally.listing.as_bytes()).map_err(Error::Listing)?;
            }
            self.summary.add(file, tally);
        }
        Ok(())
    }
}

fn stopped() -> Error {
    Error::Thread(io::Error::other("it stopped before its work was done"))
}
