//! The surroundings in which a user types a line, and the two things that a line can ask.

use std::collections::BTreeMap;
use std::io;

use jiff::tz::TimeZone;
use jobweir_policy::spank::{Given, SpankOption};
use jobweir_policy::{Job, Release, Text};

use crate::slots::Slots;
use crate::{LineError, submit, update};

/// Slurm's commands, as one user runs them.
///
/// ```
/// use jobweir_policy::Field;
/// use jobweir_clients::Client;
///
/// let words = ["sbatch", "-N2", "job.sh"].map(String::from);
/// let script = |_: &str| Ok(b"#!/bin/sh\n#SBATCH -t 1:30:00\n".to_vec());
/// let submission = Client::default().submission(&words, &script)?;
/// assert_eq!(submission.components[0].number(Field::TimeLimit), Some(90));
/// # Ok::<(), jobweir_clients::LineError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Client {
    /// The release of the commands.
    pub release: Release,
    /// The time, in Unix seconds.
    pub now: i64,
    /// The zone in which dates are typed.
    pub time_zone: TimeZone,
    /// The absolute path of the directory that the line is typed in.
    pub work_dir: String,
    /// The short name of the host on which it is typed, if that is known.
    pub host: Option<String>,
    /// The user's variables.
    pub environment: BTreeMap<String, String>,
    /// Whether the user is root, SlurmUser, or a Slurm operator or administrator.
    pub is_admin: bool,
    /// The options that the site's SPANK plugins add: `name=` if one needs a value, else `name`.
    pub spank_options: Vec<String>,
}

/// What an sbatch, salloc or srun line sends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Submission {
    /// One request, or one for each component of a heterogeneous job.
    pub components: Vec<Job>,
    /// A batch job's environment, after `--export`. salloc and srun send none.
    pub environment: BTreeMap<Text, Text>,
    /// What the user should know about how the line was read.
    pub notices: Vec<String>,
    /// What each component's request holds beyond its fields.
    pub slots: Vec<Slots>,
    /// The SPANK options of each component, as far as a policy declares them.
    pub spank: Vec<Given>,
}

impl Default for Client {
    fn default() -> Self {
        Self {
            release: Release::default(),
            now: 0,
            time_zone: TimeZone::UTC,
            host: None,
            work_dir: "/".to_owned(),
            environment: BTreeMap::new(),
            is_admin: false,
            spank_options: Vec::new(),
        }
    }
}

impl Client {
    /// Reads a line that starts with `sbatch`, `salloc` or `srun`.
    ///
    /// `read_file` is given the paths of the script and of any file that an option names, as they were typed.
    pub fn submission(
        &self,
        words: &[String],
        read_file: &dyn Fn(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Submission, LineError> {
        self.submission_with(&[], words, read_file)
    }

    /// Like [`Self::submission`], where the commands also have the SPANK options that a policy declares.
    pub fn submission_with(
        &self,
        declared: &[SpankOption],
        words: &[String],
        read_file: &dyn Fn(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Submission, LineError> {
        submit::read(self, declared, words, read_file)
    }

    /// Reads the words of `scontrol update`, such as `qos=premium NumNodes=80`, or `hold` or `release`.
    ///
    /// `record` is the job as Slurm holds it, which `TimeLimit=+5` counts from.
    pub fn update(&self, line: &str, record: &Job) -> Result<Job, LineError> {
        Ok(update::read(self, line, record)?.0)
    }
}
