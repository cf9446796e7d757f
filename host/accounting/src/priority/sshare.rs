//! Reads the tree, with its shares and usage, from what sshare prints.

use std::collections::HashSet;

use jobweir_policy::Text;

use super::standing::Levels;
use super::{Algorithm, Association, Error, Run, Tree, output, saved};
use crate::{ROOT, Share};

const NEEDED: [&str; 4] = ["Account", "User", "RawShares", "RawUsage"];

/// Usage of this many seconds or more loses too little by being printed whole to be worth restoring.
const SLIGHT_USAGE: f64 = 1000.0;

/// A line of the table, under its header.
struct Row<'t> {
    header: &'t [&'t str],
    cells: Vec<&'t str>,
    line: usize,
}

impl Tree {
    /// Asks the controller.
    pub fn read(run: Run<'_>, algorithm: Algorithm) -> Result<Self, Error> {
        // sshare has this column only under Fair Tree.
        let level = if algorithm == Algorithm::FairTree { ",LevelFS" } else { "" };
        let format =
            format!("--format=Account,User,Partition,RawShares,RawUsage,EffectvUsage,FairShare{level}");
        Ok(Self::from_sshare(&output(run, &["sshare", "--all", "--parsable2", &format])?)?.0)
    }

    /// Reads what sshare printed earlier, unless the figures show that rows are missing.
    pub fn from_saved(text: &str) -> Result<(Self, Algorithm), Error> {
        Self::from_table(text, true)
    }

    /// Reads a table, and tells whether Fair Tree or the classic formula filled it.
    pub(super) fn from_sshare(text: &str) -> Result<(Self, Algorithm), Error> {
        Self::from_table(text, false)
    }

    fn from_table(text: &str, may_be_partial: bool) -> Result<(Self, Algorithm), Error> {
        let lines = saved::table(text)?;
        let header =
            Vec::from_iter(lines.iter().take(1).flat_map(|(names, _)| names).map(|name| name.trim()));
        let is_there = |name: &str| header.iter().any(|column| column.eq_ignore_ascii_case(name));
        if let Some(name) = NEEDED.into_iter().find(|name| !is_there(name)) {
            return Err(Error::Table(format!("there is no column {name}")));
        }
        let rows = lines.iter().skip(1).map(|(cells, line)| Row {
            header: &header,
            cells: cells.iter().map(String::as_str).collect(),
            line: *line,
        });
        let rows = Vec::from_iter(rows);
        if let Some(row) =
            rows.iter().find(|row| row.cells == header || row.cells[0].starts_with("CLUSTER: "))
        {
            return Err(row.fault("starts a second table, and the file may hold only one"));
        }
        let mut tree = Self::from_rows(&rows)?;
        let is_classic = tree.associations.iter().any(|one| one.user.is_none() && one.reported.is_some());
        if may_be_partial && let Some(sign) = tree.sign_of_missing_rows(&rows, is_classic)? {
            return Err(Error::Table(format!(
                "{sign}, so rows are missing; save all of `sshare -a -l -m -P`"
            )));
        }
        if is_classic {
            return Ok((tree, Algorithm::Classic));
        }
        tree.restore_slight_usage(&rows)?;
        Ok((tree, Algorithm::FairTree))
    }

    /// Ranks and shares from a part of the tree would be wrong, so this looks for what only a part can show.
    fn sign_of_missing_rows(&self, rows: &[Row<'_>], is_classic: bool) -> Result<Option<String>, Error> {
        /// sshare prints six decimals, and a spreadsheet may show fewer.
        const ROUNDING: f64 = 1e-4;
        let (levels, all) = (Levels::of(self), &self.associations);
        let users = Vec::from_iter(all.iter().filter(|one| one.user.is_some()));
        let names = HashSet::<_>::from_iter(users.iter().map(|one| &one.user));
        for &place in &levels.downwards {
            let (one, head, line) = (&all[place], levels.head[place], rows[place].line);
            let whole = if is_classic && head > 0 { rows[head].number("NormShares")? } else { Some(1.0) };
            let expected =
                whole.map(|whole| whole * levels.part[place]).filter(|_| one.share != Share::Parent);
            if expected
                .zip(rows[place].number("NormShares")?)
                .is_some_and(|(own, told)| told < own - ROUNDING)
            {
                return Ok(Some(format!(
                    "line {line} has a smaller NormShares than the rows beside it give"
                )));
            }
            let has_no_rows =
                one.user.is_none() && all.get(place + 1).is_none_or(|next| next.parent != Some(place));
            if has_no_rows && one.usage > 0.0 && names.len() <= 1 {
                return Ok(Some(format!("the account on line {line} has usage, but no users")));
            }
            // Fair Tree's factor is a rank over the number of users.
            let rank = one.reported.filter(|_| !is_classic).map(|factor| factor * users.len() as f64);
            if rank.is_some_and(|rank| (rank - rank.round()).abs() > ROUNDING * users.len() as f64) {
                return Ok(Some(format!(
                    "the FairShare on line {line} is no rank among the {} users",
                    users.len()
                )));
            }
        }
        Ok(None)
    }

    /// An account's depth is the number of spaces before its name.
    fn from_rows(rows: &[Row<'_>]) -> Result<Self, Error> {
        let mut associations: Vec<Association> = Vec::with_capacity(rows.len());
        let mut open_accounts: Vec<usize> = Vec::new();
        let mut seen = HashSet::new();
        for (place, row) in rows.iter().enumerate() {
            let mut association = row.association()?;
            let depth = row.cell("Account").bytes().take_while(|byte| *byte == b' ').count();
            association.parent = depth.checked_sub(1).and_then(|above| open_accounts.get(above)).copied();
            let is_placed = match (association.parent, &association.user) {
                (None, user) => place == 0 && depth == 0 && user.is_none() && association.account == ROOT,
                (Some(parent), Some(_)) => associations[parent].account == association.account,
                (Some(_), None) => true,
            };
            if !is_placed && place == 0 {
                return Err(row.fault("is not the account `root`, which PrivateData=usage may have hidden"));
            }
            if !is_placed {
                return Err(row.fault("is not indented under the accounts above it, from `root` down"));
            }
            // Without that column, a user's associations for several partitions look alike.
            let can_tell = association.user.is_none() || row.has("Partition");
            if can_tell && !seen.insert(association.key()) {
                return Err(row.fault("repeats an association"));
            }
            if association.user.is_none() {
                open_accounts.truncate(depth);
                open_accounts.push(place);
            }
            associations.push(association);
        }
        if associations.is_empty() {
            return Err(Error::Table("there are no associations".into()));
        }
        Ok(Self { associations })
    }

    /// sshare cuts usage to whole seconds, but Fair Tree ranks by what is left of it after months of decay. The
    /// ratios that sshare prints beside it give the fraction back.
    fn restore_slight_usage(&mut self, rows: &[Row<'_>]) -> Result<(), Error> {
        let levels = Levels::of(self);
        for &place in &levels.downwards {
            let part = match rows[place].number("LevelFS")? {
                Some(level_fs) if level_fs >= 1.0 => levels.part[place] / level_fs,
                _ => rows[place].number("EffectvUsage")?.unwrap_or(0.0),
            };
            let exact = part * self.associations[levels.head[place]].usage;
            let whole = &mut self.associations[place].usage;
            // The ratios are rounded too, and are as old as the controller's last calculation.
            if *whole < SLIGHT_USAGE && exact > *whole * 1.0001 && exact < *whole + 1.0 {
                *whole = exact;
            }
        }
        Ok(())
    }
}

impl Row<'_> {
    fn association(&self) -> Result<Association, Error> {
        if self.cells.len() != self.header.len() {
            return Err(self.fault(&format!("does not have the header's {} columns", self.header.len())));
        }
        let name = |column| Some(self.cell(column).trim()).filter(|name| !name.is_empty()).map(Text::from);
        let account = name("Account").ok_or_else(|| self.fault("has no Account"))?;
        let account = Text::from(account.to_ascii_lowercase());
        let share = match self.cell("RawShares").trim() {
            "" if account == ROOT => Share::Raw(1),
            "parent" if account == ROOT && name("User").is_none() => Share::Raw(1),
            "parent" => Share::Parent,
            count => Share::Raw(count.parse().map_err(|_| self.not_a_number("RawShares"))?),
        };
        let usage = self.number("RawUsage")?.filter(|usage| usage.is_finite());
        Ok(Association {
            account,
            user: name("User"),
            partition: name("Partition"),
            parent: None,
            share,
            usage: usage.ok_or_else(|| self.not_a_number("RawUsage"))?,
            reported: self.number("FairShare")?,
        })
    }

    fn has(&self, column: &str) -> bool {
        self.header.iter().any(|name| name.eq_ignore_ascii_case(column))
    }

    fn cell(&self, column: &str) -> &str {
        let at = self.header.iter().position(|name| name.eq_ignore_ascii_case(column));
        at.and_then(|at| self.cells.get(at)).copied().unwrap_or_default()
    }

    fn number(&self, column: &str) -> Result<Option<f64>, Error> {
        let text = self.cell(column).trim();
        // A spreadsheet may write a decimal comma. Usage is whole, so there a sign before three digits only groups them.
        let groups = Vec::from_iter(text.split([',', '.', ' ', '\u{a0}', '\u{202f}', '\'']));
        let is_grouped = column == "RawUsage" && groups[1..].iter().all(|group| group.len() == 3);
        match if is_grouped { groups.concat() } else { text.replace(',', ".") }.as_str() {
            "" => Ok(None),
            text => match text.parse() {
                Ok(number) if number >= 0.0 => Ok(Some(number)),
                _ => Err(self.not_a_number(column)),
            },
        }
    }

    fn not_a_number(&self, column: &str) -> Error {
        let text = self.cell(column).escape_debug().to_string();
        self.fault(&format!("has `{text:.40}` for {column}, which is not a number as sshare prints it"))
    }

    fn fault(&self, what: &str) -> Error {
        Error::Table(format!("line {} {what}", self.line))
    }
}
