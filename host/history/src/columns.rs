//! sacct's columns: their names, what their cells look like, and which of them we read.

use super::dates;
use jobweir_clients::{after, is_any};

impl Column {
    /// sacct's name for it.
    pub(super) fn name(self) -> &'static str {
        HEADINGS.iter().find(|known| known.column == Some(self)).map_or("", |known| known.name)
    }
}

/// What a column's cells look like. This is what puts a row with stray delimiters back in line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// A job's or a step's id.
    Id,
    /// A size, an exit code or a length of time: it starts with a digit.
    Amount,
    /// An amount without a colon.
    Count,
    Date,
    State,
    /// `name=count` between commas.
    Tres,
    /// Names between commas.
    List,
    /// A name, or the cell of a column that we do not know.
    Word,
    /// What follows the last delimiter of `sacct -p`.
    Blank,
    /// An absolute path, which may hold anything.
    Path,
    /// A user's text, which may hold anything.
    Text,
}

impl Shape {
    /// Whether a cell can hold line breaks, and any delimiter.
    pub(super) fn is_free(self) -> bool {
        matches!(self, Self::Path | Self::Text)
    }

    /// Whether a cell can hold this delimiter.
    pub(super) fn can_hold(self, delimiter: &str) -> bool {
        self.is_free() || (delimiter == "," && matches!(self, Self::Tres | Self::List))
    }

    pub(super) fn fits(self, cell: &str) -> bool {
        if !self.is_free() && cell.contains('\n') {
            return false;
        }
        let cell = cell.trim_ascii();
        match self {
            Self::Id => is_id(cell),
            _ if cell.is_empty() => true,
            Self::Amount => {
                cell.trim_start_matches('-').starts_with(|letter: char| letter.is_ascii_digit())
                    || is_absent(cell)
                    || is_any(cell, &["UNLIMITED", "Partition_Limit"])
            }
            Self::Count => Self::Amount.fits(cell) && !cell.contains(':'),
            Self::Date => dates::is_date(cell),
            Self::State => cell.bytes().take(4).all(|byte| byte.is_ascii_uppercase()),
            Self::Tres => cell.split(',').all(|term| term.contains('=')),
            Self::Blank => false,
            Self::Path => cell.starts_with('/'),
            Self::List | Self::Word | Self::Text => true,
        }
    }
}

/// Whether a cell is `17`, `17_3`, `17_[4-9%2]`, `17+1` or a step of one of them.
pub(super) fn is_id(cell: &str) -> bool {
    let digits = cell.bytes().take_while(u8::is_ascii_digit).count();
    let is_number = |rest: &[u8]| rest.iter().all(|byte| byte.is_ascii_digit() || b", ".contains(byte));
    match &cell.as_bytes()[digits..] {
        _ if digits == 0 => false,
        [b'_' | b'+' | b'.', rest @ ..] => rest.iter().all(u8::is_ascii_graphic),
        rest => is_number(rest),
    }
}

/// Whether a cell is one of the words that stand for no value.
pub(super) fn is_absent(cell: &str) -> bool {
    is_any(cell, &["", "Unknown", "None", "INVALID", "N/A", "NA", "NaN", "NULL", "(null)", "-"])
}

/// One of sacct's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Heading {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    pub(super) column: Option<Column>,
}

impl Heading {
    pub(super) const UNKNOWN: Self = Self { name: "", shape: Shape::Word, column: None };
    pub(super) const BLANK: Self = Self { name: "", shape: Shape::Blank, column: None };

    /// The column that a header calls by this name, in any letter case and with any spacing.
    pub(super) fn named(name: &str) -> Option<Self> {
        let is_spacing = |letter: char| letter.is_whitespace() || matches!(letter, '_' | '-' | '#');
        let name: String = name.chars().filter(|letter| !is_spacing(*letter)).take(32).collect();
        let is_statistic =
            |rest: &str| rest.len() <= "OutMaxNode".len() && rest.chars().all(char::is_alphabetic);
        let is_usage = after(&name, "TRESUsage").is_some_and(is_statistic);
        let usage = Self { name: "TRESUsage", shape: Shape::List, column: None };
        HEADINGS
            .iter()
            .copied()
            .find(|known| known.name.eq_ignore_ascii_case(&name))
            .or(is_usage.then_some(usage))
    }

    /// The column that `sacct --format` takes a word for: the first one whose name starts with it.
    pub(super) fn abbreviated(word: &str) -> Option<Self> {
        let starts = |known: &Self| after(known.name, word).is_some();
        Self::named(word).or_else(|| HEADINGS.iter().copied().find(starts).filter(|_| !word.is_empty()))
    }

    /// The names of the columns that we read.
    pub(super) fn names_read() -> impl Iterator<Item = &'static str> {
        HEADINGS.iter().filter(|known| known.column.is_some()).map(|known| known.name)
    }
}

/// Makes [`HEADINGS`] and [`Column`] from sacct's name for each column, its shape and, if we read it, our name.
macro_rules! headings {
    ($($name:ident $shape:ident $(($column:ident))?),* $(,)?) => {
        /// A column that tells something about the request or its owner.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Column { $($($column,)?)* }

        impl Column {
            pub(super) const COUNT: usize = [$($(Self::$column,)?)*].len();
        }

        const HEADINGS: &[Heading] =
            &[$(Heading { name: stringify!($name), shape: Shape::$shape, column: headings!(@ $($column)?) }),*];
    };
    (@) => { None };
    (@ $column:ident) => { Some(Column::$column) };
}

// In sacct's own order, which decides what an abbreviation means. Columns of past releases come last.
headings! {
    Account Word(Account), AdminComment Text(AdminComment), AllocCPUS Count(AllocCpus),
    AllocNodes Count(AllocNodes), AllocTRES Tres(AllocTres), AssocID Count, AveCPU Amount, AveCPUFreq Amount,
    AveDiskRead Amount, AveDiskWrite Amount, AvePages Amount, AveRSS Amount, AveVMSize Amount, BlockID Word,
    Cluster Word(Cluster), Comment Text(Comment), Constraints Text(Constraints), ConsumedEnergy Amount,
    ConsumedEnergyRaw Amount, Container Path, CPUTime Amount, CPUTimeRAW Amount, DBIndex Amount,
    DerivedExitCode Amount, Elapsed Amount(Elapsed), ElapsedRaw Count(ElapsedRaw), Eligible Date,
    End Date(End), ExitCode Amount, Extra Text, FailedNode Word, Flags List, GID Count, Group Word(Group),
    JobID Id(JobId), JobIDRaw Id(JobIdRaw), JobName Text(JobName), Layout Word, Licenses List(Licenses),
    MaxDiskRead Amount, MaxDiskReadNode Word, MaxDiskReadTask Amount, MaxDiskWrite Amount,
    MaxDiskWriteNode Word, MaxDiskWriteTask Amount, MaxPages Amount, MaxPagesNode Word, MaxPagesTask Amount,
    MaxRSS Amount, MaxRSSNode Word, MaxRSSTask Amount, MaxVMSize Amount, MaxVMSizeNode Word,
    MaxVMSizeTask Amount, McsLabel Word, MinCPU Amount, MinCPUNode Word, MinCPUTask Amount,
    NCPUS Count(NCpus), NNodes Count(NNodes), NodeList List, NTasks Count(NTasks), Partition List(Partition),
    Planned Amount, PlannedCPU Amount, PlannedCPURAW Amount, Priority Count, QOS Word(Qos), QOSRAW Amount,
    QOSREQ List(QosReq), Reason Word, ReqCPUFreq Word, ReqCPUFreqGov Word, ReqCPUFreqMax Word,
    ReqCPUFreqMin Word, ReqCPUS Count(ReqCpus), ReqMem Amount(ReqMem), ReqNodes Count(ReqNodes),
    ReqReservation List(ReqReservation), ReqTRES Tres(ReqTres), Reservation Word(Reservation),
    ReservationId Amount, Restarts Amount, SegmentSize Amount, SLUID Word, Start Date(Start), State State,
    StdErr Text(StdErr), StdIn Text, StdOut Text(StdOut), Submit Date(Submit), SubmitLine Text(SubmitLine),
    Suspended Amount, SystemComment Text, SystemCPU Amount, Timelimit Amount(Timelimit),
    TimelimitRaw Count(TimelimitRaw), TotalCPU Amount, UID Count(Uid), User Word(User), UserCPU Amount,
    WCKey Word(Wckey), WCKeyID Amount, WorkDir Path(WorkDir), AllocGRES List(AllocGres),
    ReqGRES List(ReqGres), Reserved Amount, ResvCPU Amount, ResvCPURAW Amount,
}
