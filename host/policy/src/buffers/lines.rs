//! Picks the directives out of a job's lines.

use super::demand::Demand;

/// One of Slurm's burst buffer plugins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    DataWarp,
    /// With its default `Directive`.
    Lua,
}

/// What makes a line a directive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Dw,
    Bb,
    Lua,
}

impl Dialect {
    /// A directive's mark, and what follows it. No space need come between.
    fn directive(self, line: &str) -> Option<(Mark, &str)> {
        let marks: &[_] = match self {
            Self::DataWarp => &[(Mark::Dw, "#DW"), (Mark::Bb, "#BB")],
            Self::Lua => &[(Mark::Lua, "#BB_LUA")],
        };
        marks.iter().find_map(|(mark, start)| Some((*mark, line.strip_prefix(start)?)))
    }

    /// What the lines ask for, each on its own.
    pub fn apart<'t>(self, lines: impl Iterator<Item = &'t str>) -> Demand {
        let mut demand = Demand::default();
        lines.filter_map(|line| self.directive(line)).for_each(|(mark, text)| demand.add(mark, text));
        demand
    }

    /// What they ask for if a backslash joins a line to the next, even in the middle of a word.
    pub fn joined<'t>(self, lines: impl Iterator<Item = &'t str>) -> Demand {
        let (mut demand, mut whole, mut open) = (Demand::default(), String::new(), None);
        for directive in lines.map(|line| self.directive(line)).chain([None]) {
            if let Some(mark) = open.take().filter(|open| directive.is_none_or(|(mark, _)| mark != *open)) {
                demand.add(mark, &std::mem::take(&mut whole));
            }
            let Some((mark, text)) = directive else { continue };
            whole.push_str(text.strip_suffix('\\').unwrap_or(text));
            if text.ends_with('\\') {
                open = Some(mark);
            } else {
                demand.add(mark, &whole);
                whole.clear();
            }
        }
        demand
    }
}
