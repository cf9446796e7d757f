//! Picks the directives out of a job's lines.

use super::demand::Demand;

/// One of Slurm's burst buffer plugins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    DataWarp,
    /// With its default `Directive`.
    Lua,
}

impl Dialect {
    /// The mark that makes a line a directive, and what follows it. No space need come between.
    fn directive(self, line: &str) -> Option<(&'static str, &str)> {
        let marks: &[&'static str] = if self == Self::Lua { &["#BB_LUA"] } else { &["#DW", "#BB"] };
        marks.iter().find_map(|mark| Some((*mark, line.strip_prefix(mark)?)))
    }

    /// What the lines ask for, each on its own.
    pub fn apart<'t>(self, lines: impl Iterator<Item = &'t str>) -> Demand {
        let mut demand = Demand::default();
        lines.filter_map(|line| self.directive(line)).for_each(|(_, text)| demand.add(text, self));
        demand
    }

    /// What they ask for if a backslash joins a line to the next, even in the middle of a word.
    pub fn joined<'t>(self, lines: impl Iterator<Item = &'t str>) -> Demand {
        let (mut demand, mut whole, mut open) = (Demand::default(), String::new(), None);
        for directive in lines.map(|line| self.directive(line)).chain([None]) {
            if open.is_some() && open != directive.map(|(mark, _)| mark) {
                demand.add(&std::mem::take(&mut whole), self);
            }
            open = None;
            let Some((mark, text)) = directive else { continue };
            whole.push_str(text.strip_suffix('\\').unwrap_or(text));
            if text.ends_with('\\') {
                open = Some(mark);
            } else {
                demand.add(&whole, self);
                whole.clear();
            }
        }
        demand
    }
}
