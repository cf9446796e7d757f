//! Recognises what a file holds, and cuts it into batches.

use std::cell::Cell;
use std::error::Error;
use std::io::{self, BufReader, Read};
use std::rc::Rc;
use std::sync::Arc;

use jobweir_engine::journal;
use jobweir_history::{self as history, Stored};
use jobweir_policy::{Field, Storage, Trait, spank};

use crate::Setup;
use crate::gzip::{self, Damage, Unpacked};
use crate::policy_inputs::PolicyInputs;

/// Enough to see a journal's second line, should the first be cut.
const HEAD: u64 = 64 << 10;

const OTHER_PACKERS: [(&[u8], &str); 3] =
    [(b"\xfd7zXZ\0", "xzcat"), (b"\x28\xb5\x2f\xfd", "zstdcat"), (b"BZh91AY&SY", "bzcat")];

type Bytes<'b> = Box<dyn Read + 'b>;

/// A part of a file that any thread can judge.
pub(crate) enum Batch {
    Journal(journal::Batch),
    Accounting(history::Batch),
    Damage(Damage),
}

/// The names of the fields that a file cannot give.
#[derive(Default)]
pub(crate) struct MissingFields {
    pub always: Vec<String>,
    /// For a job without our note. SubmitLine is not enough, since a script has options too.
    pub without_note: Vec<String>,
}

/// One file of history.
pub(crate) struct Source<'b> {
    reader: Reader<'b>,
    damage: Rc<Cell<Option<Damage>>>,
}

enum Reader<'b> {
    Journal(journal::Reader<BufReader<Bytes<'b>>>),
    Accounting(Box<history::Reader<Bytes<'b>>>),
    /// So many scripts or environments, which have been read.
    Stored(u64),
}

impl<'b> Source<'b> {
    pub fn open(
        bytes: impl Read + 'b,
        setup: &Setup<'_>,
        inputs: &PolicyInputs,
        stored: &mut Arc<Stored>,
    ) -> Result<Self, Box<dyn Error>> {
        let damage = Rc::default();
        let (head, bytes) = unpacked(bytes, &damage)?;
        if let Some((_, tool)) = OTHER_PACKERS.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Err(format!("it is compressed, but not with gzip; pipe it through `{tool}`").into());
        }
        let reader = if journal::is_journal(&head) {
            Reader::Journal(journal::Reader::new(BufReader::new(bytes)))
        } else if Stored::recognise(&head) {
            let variables = Vec::from_iter(inputs.variables.iter().cloned());
            Reader::Stored(Arc::make_mut(stored).read(BufReader::new(bytes), &variables)?)
        } else {
            let options = history::Options {
                columns: setup.columns.map(String::from),
                delimiter: setup.delimiter.map(String::from),
                fields: inputs.wanted().collect(),
                time_zone: setup.time_zone.clone(),
                release: setup.cluster.release.unwrap_or_default(),
                stored: Arc::clone(stored),
            };
            Reader::Accounting(Box::new(
                history::Reader::new(bytes, &options)?.with_spank_options(&inputs.spank),
            ))
        };
        Ok(Self { reader, damage })
    }

    pub fn format(&self) -> String {
        match &self.reader {
            Reader::Journal(_) => "journal".to_owned(),
            Reader::Accounting(reader) => reader.format().to_string(),
            Reader::Stored(_) => "sacct --batch-script or --env-vars".to_owned(),
        }
    }

    pub fn has_stored(&self) -> bool {
        matches!(self.reader, Reader::Stored(1..))
    }

    /// What the user should know about how the file is read.
    pub fn notices(&self) -> &[String] {
        match &self.reader {
            Reader::Journal(_) | Reader::Stored(_) => &[],
            Reader::Accounting(reader) => reader.notices(),
        }
    }

    /// What the policies need and the file lacks. For a journal, that depends on the line.
    pub fn missing(&self, setup: &Setup<'_>, inputs: &PolicyInputs) -> MissingFields {
        let Reader::Accounting(reader) = &self.reader else { return MissingFields::default() };
        let facts = Field::having(Trait::FromFacts).filter(|_| setup.cluster_file.is_none());
        let mut missing = MissingFields::default();
        for option in &inputs.spank {
            let missing = if option.is_recorded { &mut missing.without_note } else { &mut missing.always };
            missing.push(spank::field(&option.name));
        }
        if inputs.reads_limits && setup.cluster_file.is_none() {
            missing.always.push(crate::policy_inputs::LIMITS.to_owned());
        }
        for field in reader
            .missing()
            .iter()
            .copied()
            .chain(facts)
            .filter(|field| inputs.needs(*field) && *field != Field::Script)
        {
            let is_noted = !matches!(field.row().storage, Storage::Verbatim | Storage::Transient);
            if is_noted { &mut missing.without_note } else { &mut missing.always }
                .push(field.name().to_owned());
        }
        missing
    }

    pub fn next_batch(&mut self) -> Result<Option<Batch>, Box<dyn Error>> {
        let batch = match &mut self.reader {
            Reader::Journal(reader) => reader.next_batch()?.map(Batch::Journal),
            Reader::Accounting(reader) => reader.next().transpose()?.map(Batch::Accounting),
            Reader::Stored(_) => None,
        };
        Ok(batch.or_else(|| self.damage.take().map(Batch::Damage)))
    }
}

/// Whether a file holds the scripts or environments of jobs, and so must be replayed before those.
pub fn holds_stored(bytes: impl Read) -> bool {
    unpacked(bytes, &Rc::default()).is_ok_and(|(head, _)| Stored::recognise(&head))
}

fn unpacked<'b>(
    bytes: impl Read + 'b,
    damage: &Rc<Cell<Option<Damage>>>,
) -> io::Result<(Vec<u8>, Bytes<'b>)> {
    match with_head(bytes)? {
        (head, bytes) if head.starts_with(gzip::MAGIC) => {
            with_head(Unpacked::new(BufReader::new(bytes), Rc::clone(damage)))
        }
        plain => Ok(plain),
    }
}

/// The first bytes, and a reader that still gives them.
fn with_head<'b>(mut bytes: impl Read + 'b) -> io::Result<(Vec<u8>, Bytes<'b>)> {
    let mut head = Vec::new();
    bytes.by_ref().take(HEAD).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(io::Cursor::new(head).chain(bytes))))
}
