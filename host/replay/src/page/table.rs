//! The tables that `sort.js` sorts.

use maud::{Markup, Render, html};

use super::{Tone, figures};

/// A column's heading, and how it sorts.
pub enum Column {
    Text(&'static str),
    Number(&'static str),
}

/// A table whose rows are each a run of the cells below.
pub fn table(columns: &[Column], rows: impl Iterator<Item = Markup>) -> Markup {
    html! {
        div.scrolls { table {
            thead { tr {
                @for column in columns {
                    @match column {
                        Column::Text(heading) => th scope="col" { (heading) },
                        Column::Number(heading) => th.number scope="col" { (heading) },
                    }
                }
            } }
            tbody { @for cells in rows { tr { (cells) } } }
        } }
    }
}

/// A cell that shows one thing and sorts by the exact value.
pub fn number(value: impl Render, shown: impl Render) -> Markup {
    html! { td.number data-value=(value) { (shown) } }
}

/// A cell with a count.
pub fn count(count: u64) -> Markup {
    number(count, figures::count(count))
}

/// A cell with the signed difference of two counts.
pub fn difference(before: u64, after: u64) -> Markup {
    let difference = i128::from(after) - i128::from(before);
    let sign = match difference {
        ..0 => "−",
        0 => "",
        1.. => "+",
    };
    number(difference, html! { (sign) (figures::count(after.abs_diff(before))) })
}

/// A cell with a percentage and its bar.
pub fn share(part: u64, whole: u64, tone: Tone) -> Markup {
    let width = format!("{:.1}%", 100.0 * figures::fraction(part, whole));
    let shown = html! {
        (figures::percent(part, whole))
        svg.share aria-hidden="true" { rect.bar.(tone.class()) width=(width) height="100%" {} }
    };
    number(part, shown)
}
