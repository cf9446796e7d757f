//! Writes results as JUnit XML, for CI systems.

use std::io;
use std::path::Path;

use jobweir_policy::printable::escaped;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Results, TestResult};

impl Results {
    /// Writes the results as JUnit XML, in a suite that is named after the policy's file.
    pub fn write_junit(&self, out: impl io::Write, policy: &Path) -> io::Result<()> {
        let [tests, failures] = [self.tests.len(), self.failed].map(|count| count.to_string());
        let counts = [("tests", tests.as_str()), ("failures", failures.as_str())];
        let mut xml = Writer::new_with_indent(out, b' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites").with_attributes(counts).write_inner_content(|xml| {
            let name = legal(&policy.to_string_lossy());
            let suite = xml.create_element("testsuite").with_attribute(("name", name.as_str()));
            let cases = |xml: &mut _| self.tests.iter().try_for_each(|test| case(xml, test));
            suite.with_attributes(counts).write_inner_content(cases).map(drop)
        })?;
        xml.get_mut().write_all(b"\n")
    }
}

fn case(xml: &mut Writer<impl io::Write>, result: &TestResult) -> io::Result<()> {
    let place = legal(&result.place);
    let (file, line) = place.rsplit_once(':').unwrap_or((&place, ""));
    let name = legal(&result.name);
    let attributes = [("name", name.as_str()), ("classname", file), ("file", file), ("line", line)];
    let element = xml.create_element("testcase").with_attributes(attributes);
    let Some(first) = result.differences.first() else { return element.write_empty().map(drop) };
    let message = legal(&format!("{}: expected {}, got {}", first.what, first.expected, first.got));
    let details = anstream::adapter::strip_str(&result.to_string()).to_string();
    let details = details.lines().map(legal).collect::<Vec<_>>().join("\n");
    let written = element.write_inner_content(|xml| {
        let failure = xml.create_element("failure").with_attribute(("message", message.as_str()));
        failure.write_text_content(BytesText::new(&details)).map(drop)
    });
    written.map(drop)
}

/// One line without the characters that XML cannot hold even when they are escaped.
fn legal(text: &str) -> String {
    escaped(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
