//! What becomes of a call, reduced to what is counted. Many calls have the same outcome.

use jobweir_policy::{Field, Text};

use crate::report::{CauseKind, Place};

/// Where a call ends, and how that differs from the baseline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CallOutcome {
    pub end: End,
    /// Under the baseline, if the call has one.
    pub before: Option<End>,
    pub cause: Option<Cause>,
    /// What the history lacks, if the rest turns on it and so is only a guess.
    pub missing: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum End {
    /// By this queue.
    Accepted(Option<Text>),
    Refused(Refuser),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Refuser {
    Rule(Text),
    /// An extension failed, which is no judgement on the job.
    Fault,
    /// No queue matched, or Slurm could not have carried the call out.
    Nobody,
}

/// Why a call is changed. Calls are grouped by it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// The same revision decides otherwise in this respect.
    NotReproduced(&'static str),
    Refused(Refuser),
    /// The baseline's refusal is gone.
    Accepted(Refuser),
    /// The job stays in its queue, and these rules write, or wrote, these fields otherwise.
    Rewritten {
        fields: Vec<Field>,
        rules: Vec<Text>,
    },
    /// A script writes, or wrote, these members otherwise, which no field shows; and these fields differ too.
    Members {
        fields: Vec<Field>,
        members: Vec<Text>,
    },
    /// The job goes to another queue, and these fields with it.
    Moved {
        from: Option<Text>,
        to: Option<Text>,
        fields: Vec<Field>,
    },
}

impl CallOutcome {
    pub fn is_refused(&self) -> bool {
        matches!(self.end, End::Refused(_))
    }

    /// Whether it is changed or, without a baseline, refused.
    pub fn is_a_finding(&self) -> bool {
        if self.before.is_some() { self.cause.is_some() } else { self.is_refused() }
    }

    /// What must not turn on a guess.
    pub fn result(&self) -> [bool; 2] {
        [self.is_refused(), self.is_a_finding()]
    }

    /// Why it is uncertain, and what the guess is.
    pub fn doubt(&self) -> String {
        let guess = match (&self.cause, &self.end) {
            (Some(cause), _) => cause.title(),
            (None, End::Refused(refuser)) => format!("refused {}", refuser.title()),
            (None, End::Accepted(_)) => "accepted".to_owned(),
        };
        let unchanged = if self.before.is_some() && self.cause.is_none() { ", as before" } else { "" };
        let missing = quoted(self.missing.iter().map(Text::as_str));
        format!("uncertain without {missing}; probably {guess}{unchanged}")
    }

    /// Whether another try might end otherwise: an extension can fail for lack of time or memory.
    pub fn has_fault(&self) -> bool {
        let fault = End::Refused(Refuser::Fault);
        self.end == fault || self.before == Some(fault)
    }
}

impl End {
    pub fn place(&self) -> Place {
        match self {
            Self::Accepted(Some(queue)) => Place::Queue(queue.to_string()),
            Self::Accepted(None) => Place::NoQueue,
            Self::Refused(_) => Place::Refused,
        }
    }
}

impl Refuser {
    pub fn title(&self) -> String {
        match self {
            Self::Rule(label) => format!("by `{label}`"),
            Self::Fault => "because an extension fails".to_owned(),
            Self::Nobody => "for want of a queue, or by Slurm's own limits".to_owned(),
        }
    }
}

impl Cause {
    pub fn kind(&self) -> CauseKind {
        match self {
            Self::NotReproduced(_) => CauseKind::NotReproduced,
            Self::Refused(_) => CauseKind::Refused,
            Self::Accepted(_) => CauseKind::Accepted,
            Self::Moved { fields, .. } if fields.is_empty() => CauseKind::Queue,
            Self::Rewritten { .. } | Self::Members { .. } | Self::Moved { .. } => CauseKind::Fields,
        }
    }

    pub fn title(&self) -> String {
        let names = |fields: &[Field]| quoted(fields.iter().map(|field| field.name()));
        let queue =
            |queue: &Option<Text>| queue.as_ref().map_or("no queue".into(), |name| format!("`{name}`"));
        match self {
            Self::NotReproduced(what) => format!("not reproduced: the same revision recorded {what}"),
            Self::Refused(refuser) => format!("now refused {}", refuser.title()),
            Self::Accepted(refuser) => format!("no longer refused {}", refuser.title()),
            Self::Rewritten { fields, rules } if rules.is_empty() => format!("changed in {}", names(fields)),
            Self::Rewritten { fields, rules } => {
                format!("changed in {} by {}", names(fields), quoted(rules.iter().map(Text::as_str)))
            }
            Self::Members { fields, members } => {
                let fields = fields.iter().map(|field| field.name());
                format!("changed in {}", quoted(fields.chain(members.iter().map(Text::as_str))))
            }
            Self::Moved { from, to, fields } if fields.is_empty() => {
                format!("moved from {} to {}, with the same fields", queue(from), queue(to))
            }
            Self::Moved { from, to, fields } => {
                format!("moved from {} to {}, and changed in {}", queue(from), queue(to), names(fields))
            }
        }
    }
}

fn quoted<'n>(names: impl Iterator<Item = &'n str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
