//! Indexes the granted CSV and JSON files once for a revision, so that a job need not read a whole file for one row.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};

const SEPARATORS: [u8; 4] = *b"|\t;,";
/// The header must be among so many rows, below any title.
const HEADER_ROWS: usize = 20;

/// The index of each file, or what is wrong with it.
#[derive(Clone, Debug, Default)]
pub struct Indexes(BTreeMap<String, Result<Index, String>>);

#[derive(Clone, Debug)]
enum Index {
    /// Where each row starts, by its first cell.
    Rows {
        separator: u8,
        header: StringRecord,
        starts: HashMap<Box<str>, usize>,
    },
    Members(HashMap<Box<str>, Box<RawValue>>),
}

impl Indexes {
    pub(crate) fn of(files: &BTreeMap<String, Vec<u8>>) -> Self {
        let index = |(path, content): (&String, &Vec<u8>)| {
            let index = match Path::new(path).extension()?.to_ascii_lowercase().to_str()? {
                "csv" | "tsv" => rows(text_of(content)),
                "json" => {
                    serde_json::from_slice(text_of(content)).map(Index::Members).map_err(|it| it.to_string())
                }
                _ => return None,
            };
            Some((path.clone(), index.map_err(|error| format!("`{path}`: {error}"))))
        };
        Self(files.iter().filter_map(index).collect())
    }

    /// The row or member under a key, or null.
    pub(crate) fn find(
        &self,
        files: &BTreeMap<String, Vec<u8>>,
        path: &str,
        key: &str,
    ) -> Result<Json, String> {
        let lacking = || format!("there is no CSV or JSON file `{path}` under `Files`");
        let (index, content) = self.0.get(path).zip(files.get(path)).ok_or_else(lacking)?;
        Ok(match index.as_ref().map_err(Clone::clone)? {
            Index::Members(members) => members.get(key).and_then(|it| serde_json::from_str(it.get()).ok()),
            Index::Rows { separator, header, starts } => starts.get(key).and_then(|start| {
                let row = records(&text_of(content)[*start..], *separator).next()?.ok()?;
                let cells = header.iter().zip(&row).filter(|(_, cell)| !cell.is_empty());
                Some(Map::from_iter(cells.map(|(name, cell)| (name.to_owned(), cell.into()))).into())
            }),
        }
        .unwrap_or_default())
    }
}

fn text_of(content: &[u8]) -> &[u8] {
    content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content)
}

fn records(text: &[u8], separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text)
        .into_records()
}

/// How many cells a row has, without the empty ones at its end.
fn width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}

fn start(row: &StringRecord) -> usize {
    row.position().map_or(0, |at| at.byte() as usize)
}

/// The header is the first row with several cells, under the separator that gives it the most.
fn rows(text: &[u8]) -> Result<Index, String> {
    let first = |separator| {
        Some((separator, records(text, separator).take(HEADER_ROWS).flatten().find(|row| width(row) > 1)?))
    };
    let headers = SEPARATORS.into_iter().filter_map(first);
    let (separator, header) = headers
        .max_by_key(|(_, row)| (std::cmp::Reverse(start(row)), width(row)))
        .ok_or("it has no header with two columns or more")?;
    let mut starts = HashMap::new();
    for row in records(text, separator) {
        let row = row.map_err(|error| error.to_string())?;
        let mistake = match () {
            () if start(&row) <= start(&header) || width(&row) == 0 => continue,
            () if row.len() < width(&header) || width(&row) > width(&header) => {
                "has not as many cells as the header"
            }
            () if starts.insert(row[0].into(), start(&row)).is_some() => "repeats an earlier one's name",
            () => continue,
        };
        let blank = text[start(&row)..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let line = text[..start(&row) + blank].split(|byte| *byte == b'\n').count();
        return Err(format!("the row on line {line} {mistake}"));
    }
    Ok(Index::Rows { separator, header, starts })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn find(path: &str, text: &str, key: &str) -> Result<Json, String> {
        let files = BTreeMap::from([(path.to_owned(), text.into())]);
        Indexes::of(&files).find(&files, path, key)
    }

    #[test]
    fn every_way_to_save_a_file_gives_the_same_row() {
        for (path, text) in [
            ("a.csv", "Name,Left\nm1,4\nm2,5\n"),
            ("a.CSV", "\u{feff}Name;Left;\r\n\r\nm1;4,5;\r\n;;\r\n\"m2\"; 5 ;"),
            ("a.tsv", "GPU hours\n\nName\tLeft\nm2\t5\n"),
            ("a.json", r#"{"m1": null, "m2": {"Name": "m2", "Left": "5"}}"#),
        ] {
            assert_eq!(find(path, text, "m2"), Ok(json!({"Name": "m2", "Left": "5"})), "{text}");
            assert_eq!(find(path, text, "Name"), Ok(Json::Null), "{text}");
        }
    }

    #[test]
    fn a_bad_file_is_told_with_the_line() {
        for (path, text, words) in [
            ("a.csv", "Name,Left\r\nm1,4\r\n\r\nm2,1,000\r\n", "line 4 has not as many cells"),
            ("a.csv", "Name,Left\nm1,4\nm1,5\n", "line 3 repeats"),
            ("a.csv", "m1\nm2\n", "no header"),
            ("a.json", "{\n\"m1\": }", "line 2"),
            ("a.txt", "m1 4", "no CSV or JSON file"),
        ] {
            let error = find(path, text, "m1").unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
