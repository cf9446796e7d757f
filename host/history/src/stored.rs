//! The scripts and environments that accounting stores, as `sacct --batch-script` and `--env-vars` print them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::BufRead;
use std::mem;
use std::sync::Arc;

use super::HistoryError;
use super::source::lossy;

const SCRIPT: &str = "Batch Script for ";
const ENVIRONMENT: &str = "Environment used for ";
const RULE: &str = "--------------------";
/// What sacct prints for a job of which nothing is stored.
const NOTHING: &str = "NONE";
/// The bytes of all the different texts, and of one.
const MAX_SIZE: usize = 2 << 30;
const MAX_TEXT: usize = 16 << 20;

/// Variables by name.
pub type Environment = BTreeMap<String, String>;

/// Scripts and environments by the id of their job. An array's tasks and a job's components share theirs.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    scripts: HashMap<u64, Arc<str>>,
    environments: HashMap<u64, Arc<Environment>>,
    /// The ids that came with different texts, as those of two clusters may. Nothing is known of those jobs.
    ambiguous: HashSet<u64>,
    /// Each different one is held once.
    all_scripts: HashSet<Arc<str>>,
    all_environments: HashSet<Arc<Environment>>,
    size: usize,
}

/// What the line before a rule says of the text after it.
#[derive(Clone, Copy)]
struct Heading {
    /// Where it starts, which is not the line's start if the script before it has no line break at its end.
    at: usize,
    is_script: bool,
    job: u64,
}

impl Heading {
    fn of(line: &str) -> Option<Self> {
        let (at, start) =
            [SCRIPT, ENVIRONMENT].into_iter().find_map(|start| Some((line.rfind(start)?, start)))?;
        Some(Self { at, is_script: start == SCRIPT, job: job_number(&line[at + start.len()..])? })
    }
}

fn job_number(id: &str) -> Option<u64> {
    id.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

impl Stored {
    /// Whether a file that starts so holds them. A login's banner may come first.
    pub fn recognise(head: &[u8]) -> bool {
        let head = String::from_utf8_lossy(head);
        let lines = Vec::from_iter(head.lines().take(100));
        lines
            .windows(2)
            .any(|pair| pair[1].starts_with(RULE) && Heading::of(pair[0]).is_some_and(|it| it.at <= 3))
    }

    /// Adds those of a file, and returns their number. Of the variables, only these and sbatch's own are kept.
    pub fn read(&mut self, mut input: impl BufRead, variables: &[String]) -> Result<u64, HistoryError> {
        let (mut heading, mut text, mut last_line, mut count) = (None::<Heading>, String::new(), 0, 0);
        loop {
            let mut line = Vec::new();
            std::io::Read::take(&mut input, MAX_TEXT as u64).read_until(b'\n', &mut line)?;
            let line = lossy(line);
            let next = Heading::of(&text[last_line..]).filter(|_| line.starts_with(RULE));
            if next.is_some() || line.is_empty() {
                text.truncate(next.map_or(text.len(), |next| last_line + next.at));
                if let Some(heading) = mem::replace(&mut heading, next).filter(|_| text.trim() != NOTHING) {
                    self.add(heading, &text, variables);
                    count += 1;
                }
                (text, last_line) = (String::new(), 0);
            } else {
                last_line = text.len();
                text += &line;
            }
            if text.len() > MAX_TEXT || self.size > MAX_SIZE {
                let limits = format!("{} MiB each, and {} GiB in all", MAX_TEXT >> 20, MAX_SIZE >> 30);
                return Err(HistoryError::Unrecognised(format!("stored scripts may take {limits}")));
            }
            if line.is_empty() {
                return Ok(count);
            }
        }
    }

    fn add(&mut self, heading: Heading, text: &str, variables: &[String]) {
        if heading.is_script {
            // sbatch takes no script with these line ends, so they came with the copying.
            let text = text.replace("\r\n", "\n");
            let script = self.all_scripts.get(&*text).cloned().unwrap_or_else(|| {
                self.size += text.len();
                text.into()
            });
            self.all_scripts.insert(Arc::clone(&script));
            if self.scripts.insert(heading.job, Arc::clone(&script)).is_some_and(|other| other != script) {
                self.ambiguous.insert(heading.job);
            }
            return;
        }
        let is_kept = |name: &str| name.starts_with("SBATCH_") || variables.iter().any(|known| known == name);
        let kept = text.lines().filter_map(|line| line.split_once('=')).filter(|(name, _)| is_kept(name));
        let environment =
            Environment::from_iter(kept.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let environment = self.all_environments.get(&environment).cloned().unwrap_or_else(|| {
            self.size += environment.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
            environment.into()
        });
        self.all_environments.insert(Arc::clone(&environment));
        if self.environments.insert(heading.job, Arc::clone(&environment)).is_some_and(|it| it != environment)
        {
            self.ambiguous.insert(heading.job);
        }
    }

    /// Those of the job that sacct prints so.
    pub(super) fn of(&self, id: &str) -> (Option<&Arc<str>>, Option<&Arc<Environment>>) {
        let job =
            (!self.scripts.is_empty() || !self.environments.is_empty()).then(|| job_number(id)).flatten();
        job.filter(|job| !self.ambiguous.contains(job))
            .map_or((None, None), |job| (self.scripts.get(&job), self.environments.get(&job)))
    }
}
