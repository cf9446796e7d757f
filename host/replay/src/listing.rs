//! The CSV file: one row for each changed job or, where there is no baseline, each refused one.

use jobweir_policy::printable::escaped;

use crate::call::{PastCall, hours};
use crate::outcome::{CallOutcome, End};

/// The first line of the CSV file.
pub const HEADER: &str =
    "file,line,job_id,job_name,user,account,submitted,node_hours,before,after,cause,detail\n";

/// Why a job with this outcome is listed, if it is.
pub(crate) fn reason(outcome: &CallOutcome) -> Option<String> {
    match outcome {
        _ if !outcome.missing.is_empty() => outcome.is_a_finding().then(|| outcome.doubt()),
        CallOutcome { cause: Some(cause), .. } => Some(cause.title()),
        CallOutcome { before: None, end: End::Refused(refuser), .. } => {
            Some(format!("refused {}", refuser.title()))
        }
        _ => None,
    }
}

pub(crate) fn row(
    file: &str,
    call: &PastCall<'_>,
    outcome: &CallOutcome,
    reason: &str,
    detail: &str,
) -> String {
    let submitted = call.submitted.and_then(|time| jiff::Timestamp::from_second(time).ok());
    let cells = [
        text(file),
        call.line.to_string(),
        text(call.job_id),
        text(call.job_name),
        text(&call.input.user),
        text(call.account),
        submitted.map(|time| time.to_string()).unwrap_or_default(),
        hours(call.node_seconds).to_string(),
        text(outcome.before.as_ref().map_or("", place)),
        text(place(&outcome.end)),
        text(reason),
        text(detail),
    ];
    cells.join(",") + "\n"
}

fn place(end: &End) -> &str {
    match end {
        End::Accepted(queue) => queue.as_deref().unwrap_or("(no queue)"),
        End::Refused(_) => "(refused)",
    }
}

/// A quoted cell. A spreadsheet runs one that starts like a formula, quoted or not, unless an apostrophe leads.
/// Where it splits at semicolons it ignores our quotes, so a cell can also start after one of those.
fn text(text: &str) -> String {
    let guarded = |part: &str| {
        let start = part.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        if start.starts_with(['=', '+', '-', '@']) { format!("'{part}") } else { part.to_owned() }
    };
    let parts: Vec<_> = escaped(text).split(';').map(guarded).collect();
    format!("\"{}\"", parts.join(";").replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_cell_starts_a_formula() {
        for (name, cell) in [
            ("relax, \"fast\"", r#""relax, ""fast""""#),
            ("=1+1", r#""'=1+1""#),
            (" @SUM(A1)", r#""' @SUM(A1)""#),
            ("a;-2+3", r#""a;'-2+3""#),
            ("\t=1\r\n", r#""\t=1\r\n""#),
        ] {
            assert_eq!(super::text(name), cell);
        }
    }
}
