//! Shows a [`Report`] as one self-contained web page.
//!
//! All of it, the charts too, is drawn here; the script only sorts tables. `maud` escapes every value, and
//! the page's own content security policy lets nothing load or run but its one style sheet and one script.

mod diagram;
mod figures;
mod flows;
mod listings;
mod summary;
mod table;
mod timeline;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::report::{Comparison, Report};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("sort.js");

/// The whole page.
pub fn render(report: &Report) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(security_policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "jobweir replay: " (summary::finding(report)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                (summary::header(report))
                main {
                    @if report.jobs > 0 {
                        (flows::section(report))
                        (timeline::section(report))
                        @if let Some(comparison) = &report.comparison { (listings::causes(comparison)) }
                        (listings::queues(report))
                        (listings::refusals(report))
                        (listings::doubts(report))
                        (listings::unused_rules(report))
                    }
                    (listings::unreadable_rows(report))
                    (listings::sources(report))
                }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

fn security_policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         base-uri 'none'; form-action 'none'"
    )
}

/// The comparison, if it covers every job, so that its counts can stand beside the report's.
fn whole_comparison(report: &Report) -> Option<&Comparison> {
    report.comparison.as_ref().filter(|comparison| comparison.compared + report.uncertain == report.jobs)
}

/// What became of some jobs, which gives them their colour throughout the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tone {
    Unchanged,
    Changed,
    Admitted,
    Refused,
}

impl Tone {
    /// Its class in the style sheet.
    fn class(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Changed => "changed",
            Self::Admitted => "admitted",
            Self::Refused => "refused",
        }
    }

    /// Its entry in a legend.
    fn meaning(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Changed => "another queue or other fields",
            Self::Admitted => "newly accepted",
            Self::Refused => "newly refused",
        }
    }
}
