//! Figures with their units, as expressions for a message.

use super::demand::Demand;
use crate::cluster::Tres;
use crate::ir::{Comparison, Id, Unary};
use crate::{Kind, UNLIMITED};

/// The options by which a job asks for less of a resource.
pub(super) fn option(tres: Tres) -> &'static str {
    match tres {
        Tres::Node => "--nodes",
        Tres::Cpu => "--ntasks or --cpus-per-task",
        Tres::Gpu => "--gres or --gpus",
        Tres::Memory => "--mem or --mem-per-cpu",
        Tres::Billing => "the job's size",
    }
}

/// The options by which it asks for fewer minutes of one.
pub(super) fn time_or_option(tres: Tres) -> String {
    let option = option(tres);
    format!("--time{} {option}", if option.contains(" or ") { "," } else { " or" })
}

impl Demand<'_> {
    /// The wording with a text in place of each `{}`. It has no value if one of them has none.
    pub(super) fn say<const N: usize>(&self, wording: &str, texts: [Id; N]) -> Id {
        let mut texts = texts.into_iter();
        let parts = wording.split("{}").flat_map(|words| [Some(self.b.constant(words)), texts.next()]);
        self.b.join(parts.flatten())
    }

    pub(super) fn number(&self, number: Id) -> Id {
        self.b.unary(Unary::Show(Kind::Count), number)
    }

    fn counted(&self, count: Id, one: &str, several: &str) -> Id {
        let b = self.b;
        let unit = b.choose(
            b.compare(count, Comparison::Equal, b.constant(1)),
            b.constant(one),
            b.constant(several),
        );
        self.say("{} {}", [self.number(count), unit])
    }

    pub(super) fn duration(&self, minutes: Id) -> Id {
        let b = self.b;
        let is_endless = b.compare(minutes, Comparison::Equal, b.constant(UNLIMITED));
        b.choose(is_endless, b.constant("unlimited time"), self.counted(minutes, "minute", "minutes"))
    }

    pub(super) fn count_of(&self, tres: Tres, count: Id) -> Id {
        match tres {
            Tres::Node => self.counted(count, "node", "nodes"),
            Tres::Cpu => self.counted(count, "CPU", "CPUs"),
            Tres::Gpu => self.counted(count, "GPU", "GPUs"),
            Tres::Memory => self.say("{} MB", [self.number(count)]),
            Tres::Billing => self.counted(count, "billing unit", "billing units"),
        }
    }

    pub(super) fn minutes_of(&self, tres: Tres, minutes: Id) -> Id {
        let unit = match tres {
            Tres::Node => "node",
            Tres::Cpu => "CPU",
            Tres::Gpu => "GPU",
            Tres::Memory => "MB",
            Tres::Billing => "billing",
        };
        self.counted(minutes, &format!("{unit}-minute"), &format!("{unit}-minutes"))
    }

    /// The minutes that the job needs, and how they come about: `600 (20 CPUs for 30 minutes)`.
    pub(super) fn reckoning(&self, tres: Tres, factor: Id) -> Id {
        let b = self.b;
        let rate = self.say(", at a usage factor of {}", [b.unary(Unary::Show(Kind::Fraction), factor)]);
        let total = b.first([self.number(self.minutes(tres, factor)), b.constant("unlimited")]);
        let size = self.count_of(tres, self.amount(tres));
        self.say("{} ({} for {}{})", [total, size, self.duration(self.time), b.first([rate, b.constant("")])])
    }
}
