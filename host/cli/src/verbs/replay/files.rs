//! The files that a replay reads, with a progress bar, and those that it writes.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jobweir_policy::printable::escaped;
use jobweir_replay::{CSV_HEADER, holds_stored};
use tempfile::NamedTempFile;

const STDIN: &str = "-";

/// The files to replay.
pub struct History {
    paths: Vec<PathBuf>,
    /// The progress bar, which is drawn only on a terminal.
    progress: ProgressBar,
}

impl History {
    pub fn of(paths: &[PathBuf]) -> Result<Self> {
        ensure!(
            !paths.is_empty() || !io::stdin().is_terminal(),
            "name a journal, sacct output or an SWF trace, or pipe one in"
        );
        let mut paths = if paths.is_empty() { vec![STDIN.into()] } else { paths.to_vec() };
        // Jobs' scripts come first. A pipe can be read only once, so it keeps its place.
        paths.sort_by_cached_key(|path| !(path.is_file() && File::open(path).is_ok_and(holds_stored)));
        let sizes = paths.iter().map(|path| size(path)).collect::<Result<Vec<_>>>()?;
        let (progress, template) = match sizes.into_iter().sum() {
            Some(total) => (ProgressBar::new(total), "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
            None => (ProgressBar::no_length(), "{spinner} {bytes} read, {bytes_per_sec}"),
        };
        let progress = progress.with_style(ProgressStyle::with_template(template)?);
        Ok(Self { paths, progress: progress.with_finish(ProgressFinish::AndClear) })
    }

    /// Each file's name, and the file, opened when it is reached.
    pub fn files(self) -> impl Iterator<Item = (String, io::Result<impl Read>)> {
        self.paths.into_iter().map(move |path| {
            let (name, bytes): (_, io::Result<Box<dyn Read>>) = if path == Path::new(STDIN) {
                ("stdin".to_owned(), Ok(Box::new(io::stdin())))
            } else {
                (path.to_string_lossy().into_owned(), File::open(&path).map(|file| Box::new(file) as _))
            };
            (name, bytes.map(|bytes| self.progress.wrap_read(bytes)))
        })
    }
}

/// The size of a file. A pipe has none.
fn size(path: &Path) -> Result<Option<u64>> {
    if path == Path::new(STDIN) {
        return Ok(None);
    }
    let metadata = fs::metadata(path).with_context(|| format!("cannot read `{}`", shown(path)))?;
    ensure!(!metadata.is_dir(), "cannot read `{}`: it is a folder; name the files in it", shown(path));
    Ok(metadata.is_file().then_some(metadata.len()))
}

/// A file that takes the place of an earlier one only once it is whole. Like a journal, it tells of users'
/// jobs, so only its owner may read it.
pub struct Output {
    path: PathBuf,
    target: Target,
}

enum Target {
    /// It has no name, so that nothing is left of it however the replay ends.
    Draft(File),
    /// A pipe, a device or a link, which must not be replaced.
    Direct(File),
}

/// What is written to an [`Output`].
#[derive(Clone, Copy)]
pub enum Kind {
    Page,
    List,
}

impl Kind {
    /// Whether a file is an earlier one of this kind. History may be named `.csv` too, so a list is known by its
    /// header.
    fn is_at(self, path: &Path) -> bool {
        match self {
            Self::Page => path
                .extension()
                .is_some_and(|own| ["html", "htm"].iter().any(|ending| own.eq_ignore_ascii_case(ending))),
            Self::List => {
                let mut start = [0; CSV_HEADER.len()];
                File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                    && start == CSV_HEADER.as_bytes()
            }
        }
    }
}

impl Output {
    pub fn create(path: &Path, kind: Kind, inputs: &[&PathBuf]) -> Result<Self> {
        let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        let is_input =
            identity(path).is_some() && inputs.iter().any(|input| identity(input) == identity(path));
        ensure!(!is_input, "`{}` is being read; name another file to write", shown(path));
        // With `--csv *.csv`, the shell would make the first file of history the output.
        let holds_something = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0);
        ensure!(
            !holds_something || kind.is_at(path),
            "`{}` exists and is not an earlier report of this kind; remove it, or name another file to write",
            shown(path)
        );
        let target = if fs::symlink_metadata(path).is_ok_and(|file| !file.is_file()) {
            File::create(path).map(Target::Direct)
        } else {
            tempfile::tempfile_in(folder_of(path)).map(Target::Draft)
        };
        Ok(Self { path: path.to_owned(), target: target.with_context(|| cannot_write(path))? })
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        let (Target::Draft(file) | Target::Direct(file)) = &mut self.target;
        file
    }

    /// Writes the rest, and puts the file in its place.
    pub fn finish(mut self, rest: &str) -> Result<()> {
        self.writer().write_all(rest.as_bytes()).with_context(|| cannot_write(&self.path))?;
        if let Target::Draft(draft) = self.target {
            put_in_place(draft, &self.path).with_context(|| cannot_write(&self.path))?;
        }
        Ok(())
    }
}

/// Only some file systems can give a nameless file a name, so it is copied.
fn put_in_place(mut draft: File, path: &Path) -> io::Result<()> {
    let mut copy = NamedTempFile::new_in(folder_of(path))?;
    draft.rewind()?;
    io::copy(&mut draft, copy.as_file_mut())?;
    copy.persist(path)?;
    Ok(())
}

fn folder_of(path: &Path) -> PathBuf {
    Path::new(".").join(path.parent().unwrap_or(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write `{}`", shown(path))
}

fn shown(path: &Path) -> String {
    escaped(&path.to_string_lossy())
}
