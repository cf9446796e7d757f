//! A log that never makes its caller wait: lines go through a bounded queue to a thread that writes them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use jobweir_policy::printable::escaped_as_json;

use crate::slurm::Level;

const QUEUED_LINES: usize = 8192;
/// With the length of the queue, this bounds the memory that a stalled log can take.
const LONGEST_LINE: usize = 16 << 10;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Log {
    queue: SyncSender<Message>,
    dropped: Arc<AtomicU64>,
}

enum Message {
    Line(Level, String),
    Flush(SyncSender<()>),
}

impl Log {
    pub fn start(write: impl Fn(Level, &str) + Send + 'static) -> io::Result<Self> {
        let (queue, messages) = mpsc::sync_channel(QUEUED_LINES);
        let log = Self { queue, dropped: Arc::default() };
        let dropped = Arc::clone(&log.dropped);
        thread::Builder::new().name("jobweir-log".into()).spawn(move || {
            for message in messages {
                match message {
                    Message::Line(level, line) => write(level, &line),
                    Message::Flush(done) => drop(done),
                }
                if let count @ 1.. = dropped.swap(0, Ordering::Relaxed) {
                    write(Level::Error, &format!("{count} lines were dropped because the log is slow"));
                }
            }
        })?;
        Ok(log)
    }

    /// Queues one line, which stays one line whatever it holds.
    pub fn line(&self, level: Level, text: &str) {
        let end = text.floor_char_boundary(LONGEST_LINE);
        let line = escaped_as_json(&text[..end]) + if end < text.len() { "..." } else { "" };
        if self.queue.try_send(Message::Line(level, line)).is_err() {
            self.count_dropped();
        }
    }

    /// Counts a line that could not be queued.
    pub fn count_dropped(&self) {
        self.dropped.fetch_add(1, Ordering::Relaxed);
    }

    /// Queues each line of a text that no user wrote.
    pub fn lines(&self, level: Level, text: &str) {
        text.lines().for_each(|line| self.line(level, line));
    }

    /// A callback with which another thread can log errors.
    pub fn error_sink(&self) -> impl Fn(&str) + Send + use<> {
        let log = self.clone();
        move |text| log.line(Level::Error, text)
    }

    /// Waits a moment for what is queued to be written.
    pub fn flush(&self) {
        let (done, wait) = mpsc::sync_channel(0);
        if self.queue.try_send(Message::Flush(done)).is_ok() {
            let _ = wait.recv_timeout(FLUSH_TIMEOUT);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stalled_writer_costs_lines_and_says_how_many() {
        let (written, read) = mpsc::sync_channel(0);
        let log = Log::start(move |_, line| drop(written.send(line.to_owned()))).unwrap();
        for _ in 0..2 * QUEUED_LINES {
            log.line(Level::Info, "x");
        }
        drop(log);
        let (kept, notices): (Vec<_>, Vec<_>) = read.iter().partition(|line| line == "x");
        let dropped: usize =
            notices.iter().map(|line| line.split(' ').next().unwrap().parse::<usize>().unwrap()).sum();
        assert!(dropped > 0);
        assert_eq!(kept.len() + dropped, 2 * QUEUED_LINES);
    }

    #[test]
    fn a_line_stays_one_line_of_bounded_length() {
        let (written, read) = mpsc::channel();
        let log = Log::start(move |_, line| drop(written.send(line.to_owned()))).unwrap();
        log.line(Level::Info, "a\nb\u{1b}[0m");
        log.line(Level::Info, &"€".repeat(LONGEST_LINE));
        log.flush();
        assert_eq!(read.recv().unwrap(), r"a\u000ab\u001b[0m");
        assert_eq!(read.recv().unwrap(), "€".repeat(LONGEST_LINE / 3) + "...");
    }
}
