//! Limits how much of the controller's time and journal one request, and one user, can take.
//!
//! A request is all the calls of one RPC: the tasks of an array, the components of a job or the lines of a crontab.
//! Time is the thread's processor time, so that a busy machine refuses nothing.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use jobweir_engine::supervision::processor_time;
use rustc_hash::FxHashMap;

/// The processor time that one request may take. A guest may overrun it by a tenth of a second.
const TIME: Duration = Duration::from_millis(1500);
/// The journal's memory for one request, as [`jobweir_engine::journal::estimated_bytes`] counts it.
const JOURNAL_SPACE: usize = 128 << 20;
/// The first part of each request's time, which does not add to its user's debt.
pub const FREE_TIME: Duration = Duration::from_millis(2);
/// A user with more debt than this must wait. Debt shrinks by one second every [`SHARE`] seconds.
const MAX_DEBT: Duration = Duration::from_secs(4);
const SHARE: u32 = 4;

/// What a request has used so far.
#[derive(Clone, Copy, Default)]
struct Used {
    charged: Duration,
    journal_space: usize,
}

thread_local! {
    /// Slurm makes the calls of a request on one thread.
    static USED: Cell<Used> = const { Cell::new(Used { charged: Duration::ZERO, journal_space: 0 }) };
}

/// Each user's debt, which is the time of their slow requests, with when it was last updated.
#[derive(Clone, Default)]
pub struct Debts(Arc<Mutex<FxHashMap<u32, (Duration, Instant)>>>);

impl Debts {
    /// Adds to a user's debt, and returns the total.
    fn add(&self, uid: u32, more: Duration, now: Instant) -> Duration {
        let mut debts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let left = |(debt, then): (Duration, Instant)| {
            debt.saturating_sub(now.saturating_duration_since(then) / SHARE)
        };
        let debt = debts.remove(&uid).map_or(Duration::ZERO, left) + more;
        if !debt.is_zero() {
            debts.insert(uid, (debt, now));
        }
        debt
    }
}

/// Why a call is not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overrun {
    Time,
    JournalSpace,
    /// The user's earlier requests took too long.
    Debt,
}

impl Overrun {
    pub fn message(self, is_update: bool) -> String {
        let advice = if is_update {
            "change fewer jobs at once, such as a part of an array; those before this one are done"
        } else {
            "submit fewer jobs at once"
        };
        match self {
            Self::Time => format!("the job policy may spend at most {TIME:?} on one request\n{advice}"),
            Self::JournalSpace => format!("this request is too large for the job policy to record\n{advice}"),
            Self::Debt => {
                "your last requests took the job policy so long that others had to wait; try again shortly"
                    .into()
            }
        }
    }
}

/// The budget as one call sees it.
pub struct Budget {
    debts: Debts,
    /// The user who is charged; `None` for an administrator.
    debtor: Option<u32>,
    /// The thread's clock, less the time that the request has taken.
    origin: Duration,
}

impl Budget {
    /// Fails if the call must not begin.
    pub fn open(
        debts: &Debts,
        debtor: Option<u32>,
        origin: Duration,
        is_first: bool,
    ) -> Result<Self, Overrun> {
        let budget = Self { debts: debts.clone(), debtor, origin };
        if is_first {
            USED.take();
            let debt = debtor.map(|uid| debts.add(uid, Duration::ZERO, Instant::now()));
            return if debt.is_some_and(|debt| debt > MAX_DEBT) { Err(Overrun::Debt) } else { Ok(budget) };
        }
        if USED.get().journal_space > JOURNAL_SPACE {
            return Err(Overrun::JournalSpace);
        }
        budget.charge().map(|()| budget)
    }

    /// Adds the time so far to the user's debt. Fails if the call must stop.
    pub fn charge(&self) -> Result<(), Overrun> {
        let (spent, used) = (processor_time().unwrap_or_default().saturating_sub(self.origin), USED.get());
        let due = spent.saturating_sub(FREE_TIME).saturating_sub(used.charged);
        USED.set(Used { charged: used.charged + due, ..used });
        let debt = self.debtor.filter(|_| !due.is_zero()).map(|uid| self.debts.add(uid, due, Instant::now()));
        match () {
            () if spent > TIME => Err(Overrun::Time),
            // Only a user's concurrent requests can run up this much debt.
            () if debt.is_some_and(|debt| debt > MAX_DEBT + TIME) => Err(Overrun::Debt),
            () => Ok(()),
        }
    }

    pub fn take_journal_space(&self, estimated_bytes: usize) {
        let used = USED.get();
        USED.set(Used { journal_space: used.journal_space + estimated_bytes, ..used });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_debt_is_the_users_own_and_is_forgiven_with_time() {
        let (debts, start) = (Debts::default(), Instant::now());
        debts.add(1, 2 * MAX_DEBT, start);
        let opens = |uid| Budget::open(&debts, uid, Duration::ZERO, true).map(drop);
        assert_eq!([Some(1), Some(2), None].map(opens), [Err(Overrun::Debt), Ok(()), Ok(())]);
        assert_eq!(debts.add(1, Duration::ZERO, start + MAX_DEBT * SHARE * 3), Duration::ZERO);
        assert_eq!(opens(Some(1)), Ok(()));
    }

    #[test]
    fn journal_space_is_for_the_whole_request() {
        let open = |is_first| Budget::open(&Debts::default(), None, Duration::MAX, is_first);
        open(true).unwrap().take_journal_space(JOURNAL_SPACE);
        open(false).unwrap().take_journal_space(1);
        assert_eq!(open(false).err(), Some(Overrun::JournalSpace));
        assert!(open(true).is_ok() && open(false).is_ok());
    }
}
