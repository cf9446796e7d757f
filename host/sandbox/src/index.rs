//! Indexes the granted CSV and JSON files once for a revision, so that a job need not read a whole file for one row.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use jobweir_policy::syntax::columns::{self, HEADER_ROWS, Row, SEPARATORS, rows, start, width};
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};

/// The bytes that one look-up may parse, since it does that while a job waits.
const LARGEST_ENTRY: usize = 16 << 10;
/// A larger JSON object gets an index of its own, down to this depth.
const DEPTH: usize = 8;

/// The index of each file, or what is wrong with it.
#[derive(Clone, Debug, Default)]
pub struct Indexes(BTreeMap<String, Result<Index, String>>);

#[derive(Clone, Debug)]
enum Index {
    /// Each row's text, by its first cell.
    Rows {
        separator: u8,
        header: Row,
        rows: HashMap<Box<str>, Box<str>>,
    },
    Members(HashMap<Box<str>, Member>),
}

#[derive(Clone, Debug)]
enum Member {
    Small(Box<str>),
    Indexed(Box<Index>),
    TooLarge,
}

impl Indexes {
    pub(crate) fn of(files: &BTreeMap<String, Vec<u8>>) -> Self {
        let index = |(path, content): (&String, &Vec<u8>)| {
            let text = || {
                let text = str::from_utf8(content).map_err(|_| "it is not UTF-8; save it as that".to_owned());
                text.map(|text| text.trim_start_matches('\u{feff}'))
            };
            let index = match Path::new(path).extension()?.to_ascii_lowercase().to_str()? {
                "csv" => text().and_then(|text| Index::of_rows(text, &SEPARATORS)),
                "tsv" => text().and_then(|text| Index::of_rows(text, b"\t")),
                "json" => text().and_then(|text| Index::of_members(text, DEPTH)),
                _ => return None,
            };
            Some((path.clone(), index))
        };
        Self(files.iter().filter_map(index).collect())
    }

    /// The row or member to which the start of a path leads, or null; and the rest of the path.
    pub(crate) fn find<'p>(&self, file: &str, path: &'p [String]) -> Result<(Json, &'p [String]), String> {
        let index =
            self.0.get(file).ok_or_else(|| format!("there is no CSV or JSON file `{file}` under `Files`"))?;
        index
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|index| index.find(path))
            .map_err(|error| format!("`{file}`: {error}"))
    }
}

impl Index {
    fn of_members(text: &str, depth: usize) -> Result<Self, String> {
        if !text.trim_start().starts_with('{') {
            return Err("it is not a JSON object, so it has no keys".into());
        }
        let members: HashMap<Box<str>, &RawValue> =
            serde_json::from_str(text).map_err(|it| it.to_string())?;
        let member = |text: &str| match () {
            () if text.len() <= LARGEST_ENTRY => Member::Small(text.into()),
            () if depth == 0 => Member::TooLarge,
            () => Self::of_members(text, depth - 1).map_or(Member::TooLarge, |it| Member::Indexed(it.into())),
        };
        Ok(Self::Members(members.into_iter().map(|(key, text)| (key, member(text.get()))).collect()))
    }

    /// The header is the first row with several cells, under the separator that gives it the most.
    fn of_rows(text: &str, separators: &[u8]) -> Result<Self, String> {
        let first = |it: &u8| Some((*it, rows(text, *it).take(HEADER_ROWS).find(|row| width(row) > 1)?));
        let headers = separators.iter().filter_map(first);
        let (separator, header) = headers
            .max_by_key(|(_, row)| (Reverse(start(row)), width(row)))
            .ok_or("it has no header with two columns or more")?;
        let mut names = Vec::from_iter(header.iter().filter(|name| !name.is_empty()));
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("its header has `{}` twice", pair[0]));
        }
        let (mut found, cells) = (HashMap::new(), width(&header));
        let mut below = rows(text, separator).filter(|row| start(row) > start(&header)).peekable();
        while let Some(row) = below.next() {
            let own = &text[start(&row)..below.peek().map_or(text.len(), start)];
            let mistake = columns::fault(text, &row, separator, cells).or_else(|| match () {
                () if row.as_slice().len() + header.as_slice().len() + cells > LARGEST_ENTRY => {
                    Some("is too long".to_owned())
                }
                () => found
                    .insert(row[0].into(), own.into())
                    .map(|_| "repeats an earlier one's name".to_owned()),
            });
            if let Some(mistake) = mistake {
                return Err(format!("the row on line {} {mistake}", columns::line(text, &row)));
            }
        }
        Ok(Self::Rows { separator, header, rows: found })
    }

    fn find<'p>(&self, path: &'p [String]) -> Result<(Json, &'p [String]), String> {
        let too_large = || {
            format!("a look-up takes at most {} KiB; give the path to a smaller part", LARGEST_ENTRY >> 10)
        };
        let (key, rest) = path.split_first().ok_or_else(too_large)?;
        let found = match self {
            Self::Members(members) => match members.get(key.as_str()) {
                None => Json::Null,
                Some(Member::Small(text)) => {
                    serde_json::from_str(text).map_err(|it| format!("`{key}`: {it}"))?
                }
                Some(Member::Indexed(inner)) => return inner.find(rest),
                Some(Member::TooLarge) => return Err(too_large()),
            },
            Self::Rows { header, .. }
                if rest.first().is_some_and(|column| header.iter().all(|it| it != column)) =>
            {
                return Err(format!(
                    "it has no column `{}`; its header is `{}`",
                    rest[0],
                    Vec::from_iter(header).join(", ")
                ));
            }
            Self::Rows { separator, header, rows: all } => {
                let row =
                    all.get(key.as_str()).and_then(|text| rows(text, *separator).next()).unwrap_or_default();
                let cells = header.iter().zip(&row).filter(|(_, cell)| !cell.is_empty());
                Map::from_iter(cells.map(|(name, cell)| (name.to_owned(), cell.into()))).into()
            }
        };
        Ok((found, rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The texts under a path.
    fn find(file: &str, content: impl AsRef<[u8]>, path: &str) -> Result<String, String> {
        let indexes = Indexes::of(&BTreeMap::from([(file.to_owned(), content.as_ref().into())]));
        let path = Vec::from_iter(path.split(' ').map(String::from));
        let (found, rest) = indexes.find(file, &path)?;
        Ok(Vec::from_iter(crate::facts::under(&found, rest).0.into_iter().map(|leaf| leaf.text)).join(" "))
    }

    #[test]
    fn every_way_to_save_a_file_gives_the_same_row() {
        for (file, text) in [
            ("a.csv", "Name,Left\nm1,4\nm2,5\n"),
            ("a.CSV", "\u{feff}Name;Left;\r\n\r\nm1;4,5;\r\n;;\r\n\"m2\"; 5 ;"),
            ("a.tsv", "GPU hours, October\n\nName\tLeft\tA, B, C, D\nm2\t5\t\n"),
            ("a.json", r#"{"m1": null, "m2": {"Name": "m2", "Left": 5}}"#),
        ] {
            assert_eq!(
                ["m2", "m2 Left", "Name"].map(|path| find(file, text, path).unwrap()),
                ["m2 5", "5", ""],
                "{text}"
            );
        }
    }

    #[test]
    fn a_large_member_is_looked_into_and_never_parsed_whole() {
        let inner = Vec::from_iter((0..5000).map(|it| format!("\"p{it}\": {{\"Left\": {it}}}"))).join(",");
        let text = format!("{{\"accounts\": {{{inner}}}, \"list\": [{}0]}}", "0,".repeat(LARGEST_ENTRY));
        assert_eq!(find("a.json", &text, "accounts p4999 Left").unwrap(), "4999");
        for path in ["accounts", "list", "list 0"] {
            assert!(find("a.json", &text, path).unwrap_err().contains("a smaller part"), "{path}");
        }
    }

    #[test]
    fn a_bad_file_is_told_with_the_cause() {
        for (file, text, words) in [
            ("a.csv", &b"Name,Left\r\nm1,4\r\n\r\nm2,1,000\r\n"[..], "line 4 has 3 cells"),
            ("a.csv", b"Name,Left\nm1,4\nm1,5\n", "line 3 repeats"),
            ("a.csv", b"Name,Left,Note\nm0,3,\"big\nm1,4,x\n", "line 2 has a quote that is not closed"),
            ("a.csv", b"GPU hours, October\nName,Left\nm1,4\n", "its header is `GPU hours, October`"),
            ("a.csv", b"Name,Left,Left\nm1,4,5\n", "`Left` twice"),
            ("a.csv", b"Name,Left\nm\xe9,4\n", "not UTF-8"),
            ("a.csv", b"m1\nm2\n", "no header"),
            ("a.json", b"{\n\"m1\": }", "line 2"),
            ("a.json", b"{\"m1\": 1e999}", "out of range"),
            ("a.json", b"[]", "not a JSON object"),
            ("a.txt", b"m1 4", "no CSV or JSON file"),
        ] {
            let error = find(file, text, "m1 Left").unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
