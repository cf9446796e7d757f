//! The plugin's reply to a call, and the reasons for not putting a call to the policy.

use jobweir_engine::status;
use jobweir_policy::{Decision, Field, Trait};

use crate::budget::Overrun;
use crate::counts::NotYet;
use crate::slurm::{RawJob, RawValue};

/// Slurm checks lengths only after the plugin, and takes no field nearly this long but the script.
const LONGEST_FIELD: usize = 1 << 20;
/// An update may be for thousands of tasks. Of a submission, Slurm takes 4 KiB or less in most fields.
const LONGEST_IN_UPDATES: usize = 16 << 10;

/// In observe mode, the adapter accepts the call whatever this says.
pub enum Reply {
    Accept,
    /// With one of [`jobweir_policy::ERROR_CODES`].
    Refuse(&'static str),
    /// A script's refusal, with Slurm's number.
    Returned(i32),
    /// A refusal because an extension or jobweir itself failed.
    Fault(&'static str),
    /// A refusal of a call that could not be put to the policy.
    Invalid(&'static str),
    /// The client should send the call again.
    Retry,
    /// It passes with no decision: an observed call that waits for the name service, or a hold past the budget.
    Undecided,
    /// There is no policy yet.
    Loading,
    /// The policy did not load.
    NoPolicy,
}

impl Reply {
    pub fn of(decision: &Decision) -> Self {
        let returned = decision.script.as_ref().and_then(|effects| effects.returned.as_ref());
        match (&decision.refusal, returned) {
            (None, _) => Self::Accept,
            (Some(refusal), _) if refusal.is_fault => Self::Fault(refusal.code),
            (Some(_), Some(returned)) => Self::Returned(returned.code),
            (Some(refusal), None) => Self::Refuse(refusal.code),
        }
    }

    pub fn counts_as(&self) -> status::Verdict {
        match self {
            Self::Accept => status::Verdict::Accept,
            Self::Refuse(_) | Self::Returned(_) => status::Verdict::Reject,
            Self::Fault(_) => status::Verdict::Fault,
            Self::Invalid(_) | Self::Retry | Self::Undecided | Self::Loading | Self::NoPolicy => {
                status::Verdict::Unjudged
            }
        }
    }
}

/// Why a call cannot be put to the policy.
pub struct Unjudged {
    pub reply: Reply,
    pub message: String,
}

impl Unjudged {
    pub fn of(overrun: Overrun, is_update: bool) -> Self {
        let reply =
            if overrun == Overrun::Debt { Reply::Retry } else { Reply::Invalid("ESLURM_NOT_SUPPORTED") };
        Self { reply, message: overrun.message(is_update) }
    }
}

impl From<NotYet> for Unjudged {
    fn from(NotYet(message): NotYet) -> Self {
        Self { reply: Reply::Retry, message: message.to_owned() }
    }
}

pub fn check_lengths(request: &RawJob<'_>, is_update: bool) -> Result<(), Unjudged> {
    for (field, value) in request.values(|field| field != Field::Script) {
        let longest =
            if is_update && !field.is(Trait::MayBeLong) { LONGEST_IN_UPDATES } else { LONGEST_FIELD };
        if matches!(value, RawValue::Bytes(bytes) if bytes.len() > longest) {
            return Err(Unjudged {
                reply: Reply::Invalid("ESLURM_PATHNAME_TOO_LONG"),
                message: format!("the job's {} is longer than {longest} bytes", field.name()),
            });
        }
    }
    Ok(())
}
