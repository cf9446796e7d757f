//! How a member shows its slot, and how a script's value goes into it.

use super::{NO_VAL, NO_VAL16, NO_VAL64, number};
use jobweir_policy::Release;
use jobweir_policy::packed::THREADS;
use jobweir_policy::script::{Bytes, Member, Takes};

pub(super) const MEM_PER_CPU: u64 = 1 << 63;
pub(super) const NICE_OFFSET: i64 = 1 << 31;
const CRON_JOB: u64 = 1 << 22;

/// What a slot of Slurm's request holds, unless that is a null pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SlotValue {
    /// An integer of any width.
    Bits(u64),
    /// A string.
    Text(Bytes),
    /// An array of strings.
    Texts(Vec<Bytes>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Text,
    Texts,
    /// Text to whose terms a write adds the release's prefix.
    Gres,
    U8,
    U16,
    U32,
    U64,
    Time,
    /// Signed, unless it is `NO_VAL`.
    Offset,
    NodeMemory,
    CpuMemory,
    CoreSpec,
    ThreadSpec,
    CronFlag,
}

impl View {
    pub(super) fn takes(self) -> Option<Takes> {
        match self {
            Self::Text | Self::Gres => Some(Takes::Text),
            Self::Texts | Self::CronFlag => None,
            _ => Some(Takes::Number),
        }
    }

    /// What a number's slot holds if nothing has set it.
    pub(super) fn unset(self) -> Option<u64> {
        match self {
            Self::Text | Self::Texts | Self::Gres => None,
            Self::U16 | Self::CoreSpec | Self::ThreadSpec => Some(NO_VAL16),
            Self::U32 | Self::Offset => Some(NO_VAL),
            Self::U64 | Self::NodeMemory | Self::CpuMemory => Some(NO_VAL64),
            Self::U8 | Self::Time | Self::CronFlag => Some(0),
        }
    }

    pub(super) fn show(self, slot_value: SlotValue) -> Option<Member> {
        let bits = match slot_value {
            SlotValue::Bits(bits) => bits,
            SlotValue::Text(text) => return Some(Member::Text(text)),
            SlotValue::Texts(texts) => return (!texts.is_empty()).then_some(Member::Texts(texts)),
        };
        let is_set = Some(bits) != self.unset();
        let if_marked =
            |mark: u64, wanted| (is_set && (bits & mark != 0) == wanted).then(|| number(bits & !mark));
        match self {
            Self::Time => Some(Member::Number(bits as i64 as f64)),
            Self::Offset if is_set => Some(Member::Number((bits as i64 - NICE_OFFSET) as f64)),
            Self::NodeMemory | Self::CpuMemory => if_marked(MEM_PER_CPU, self == Self::CpuMemory),
            Self::CoreSpec | Self::ThreadSpec => if_marked(THREADS, self == Self::ThreadSpec),
            Self::CronFlag => Some(Member::Flag(bits & CRON_JOB != 0)),
            _ => Some(number(bits)),
        }
    }

    /// What the slot holds after a write, if the value is of the kind that the member takes.
    pub(super) fn store(self, value: &Member, release: Release) -> Option<Option<SlotValue>> {
        match (value, self.takes()?) {
            (Member::Number(value), Takes::Number) => Some(Some(SlotValue::Bits(self.bits(*value)))),
            (Member::Text(text), Takes::Text) => {
                let text = text.0.split(|byte| *byte == 0).next().filter(|text| !text.is_empty());
                let spell =
                    |text| if self == Self::Gres { with_prefixes(text, release) } else { text.into() };
                Some(text.map(spell).map(SlotValue::Text))
            }
            _ => None,
        }
    }

    /// C leaves open what becomes of a number that does not fit. This is what Slurm does on x86-64, where sites
    /// have met it: `time_limit = -1` is `INFINITE`, and `pn_min_memory = slurm.NO_VAL64` is 0.
    fn bits(self, value: f64) -> u64 {
        let (short, long) = (truncate(value, 32) & 0xffff, truncate(value, 64) & 0xffff_ffff);
        let half = MEM_PER_CPU as f64;
        let wide = if value >= half { truncate(value - half, 64) ^ MEM_PER_CPU } else { truncate(value, 64) };
        match self {
            Self::U8 => short & 0xff,
            Self::U16 | Self::CoreSpec => short,
            Self::ThreadSpec => short | THREADS,
            Self::Offset if long != NO_VAL => (long + NICE_OFFSET as u64) & 0xffff_ffff,
            Self::U32 | Self::Offset => long,
            Self::Time => truncate(value, 64),
            Self::CpuMemory => wide | MEM_PER_CPU,
            _ => wide,
        }
    }
}

/// The whole part as a signed integer of this width, or the lowest of those if it does not fit.
fn truncate(value: f64, width: i32) -> u64 {
    let limit = 2_f64.powi(width - 1);
    (if (-limit..limit).contains(&value) { value } else { -limit }) as i64 as u64
}

fn with_prefixes(list: &[u8], release: Release) -> Bytes {
    let prefix = release.gres_prefix().as_bytes();
    let terms = list.split(|byte| *byte == b',');
    let terms: Vec<_> =
        terms.map(|term| [prefix, term.strip_prefix(prefix).unwrap_or(term)].concat()).collect();
    Bytes(terms.join(&b','))
}
