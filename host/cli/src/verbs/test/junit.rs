//! Writes results as JUnit XML, for CI systems.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::Verdict;
use crate::story::plain;

pub fn write(out: impl io::Write, suite: &str, verdicts: &[Verdict]) -> io::Result<()> {
    let tests = verdicts.len().to_string();
    let failures = verdicts.iter().filter(|verdict| !verdict.passed).count().to_string();
    let counts = [("tests", tests.as_str()), ("failures", failures.as_str())];
    let mut xml = Writer::new_with_indent(out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(counts).write_inner_content(|xml| {
        let suite_element = xml
            .create_element("testsuite")
            .with_attribute(("name", legal(suite).as_str()))
            .with_attributes(counts);
        suite_element
            .write_inner_content(|xml| verdicts.iter().try_for_each(|verdict| case(xml, verdict)))
            .map(drop)
    })?;
    xml.get_mut().write_all(b"\n")
}

fn case(xml: &mut Writer<impl io::Write>, verdict: &Verdict) -> io::Result<()> {
    let place = legal(&verdict.place);
    let (file, line) = place.rsplit_once(':').unwrap_or((&place, ""));
    let name = legal(&verdict.name);
    let element = xml.create_element("testcase").with_attributes([
        ("name", name.as_str()),
        ("classname", file),
        ("file", file),
        ("line", line),
    ]);
    let Some(first) = verdict.differences.first() else { return element.write_empty().map(drop) };
    let message = legal(&format!("{}: expected {}, got {}", first.what, first.expected, first.got));
    let details = anstream::adapter::strip_str(&verdict.to_string()).to_string();
    let details = details.lines().map(legal).collect::<Vec<_>>().join("\n");
    element
        .write_inner_content(|xml| {
            xml.create_element("failure")
                .with_attribute(("message", message.as_str()))
                .write_text_content(BytesText::new(&details))
                .map(drop)
        })
        .map(drop)
}

/// One line without the characters that XML cannot hold even when they are escaped.
fn legal(text: &str) -> String {
    plain(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
