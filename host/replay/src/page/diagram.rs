//! Draws flows of jobs as ribbons between two columns of places.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{Tone, figures};

const WIDTH: f64 = 1020.0;
/// The room for labels on either side.
const MARGIN: f64 = 270.0;
/// The most characters of a name that fit there beside a count.
const LONGEST_LABEL: usize = 22;
const TOP: f64 = 30.0;
const NODE_WIDTH: f64 = 8.0;
/// How thick all the ribbons are together.
const THICKNESS: f64 = 200.0;
/// One job among millions must still be seen.
const THINNEST: f64 = 1.5;
const LABEL_HEIGHT: f64 = 14.0;
const GAP: f64 = 8.0;

/// Something that ribbons leave or reach. Nodes are drawn in the order of their ranks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub rank: usize,
    pub name: String,
    pub is_refusal: bool,
}

/// The jobs of each ribbon, by where it starts and ends and what became of them.
pub type Ribbons = BTreeMap<(Node, Node, Tone), u64>;

/// A node's place in its column.
#[derive(Default)]
struct Stack {
    jobs: u64,
    top: f64,
    height: f64,
    /// How much of the height has its ribbons already.
    filled: f64,
}

/// One side of the diagram.
struct Column<'a> {
    stacks: BTreeMap<&'a Node, Stack>,
    height: f64,
}

impl<'a> Column<'a> {
    /// Stacks up the ends of ribbons, each with its jobs and its thickness.
    fn new(ends: impl Iterator<Item = (&'a Node, u64, f64)>) -> Self {
        let mut stacks = BTreeMap::<_, Stack>::new();
        for (node, jobs, thickness) in ends {
            let stack = stacks.entry(node).or_default();
            stack.jobs += jobs;
            stack.height += thickness;
        }
        let height = stacks.values().map(|stack| stack.height.max(LABEL_HEIGHT) + GAP).sum();
        Self { stacks, height }
    }

    /// Spaces the nodes evenly over a height that is at least their own.
    fn spread(&mut self, height: f64) {
        let gap = GAP + (height - self.height) / self.stacks.len() as f64;
        let mut top = TOP;
        for stack in self.stacks.values_mut() {
            let room = stack.height.max(LABEL_HEIGHT) + gap;
            stack.top = top + (room - stack.height) / 2.0;
            top += room;
        }
    }

    /// Where the next ribbon at a node has its upper edge.
    fn attach(&mut self, node: &'a Node, thickness: f64) -> f64 {
        let stack = self.stacks.entry(node).or_default();
        stack.filled += thickness;
        stack.top + stack.filled - thickness
    }

    fn draw(&self, heading: &str, node_x: f64, label_x: f64, anchor: &str) -> Markup {
        html! {
            text.side x=(label_x) y="12" text-anchor=(anchor) { (heading) }
            @for (node, stack) in &self.stacks {
                g.node.refused[node.is_refusal] {
                    title { (node.name) ": " (figures::jobs(stack.jobs)) }
                    rect x=(node_x) y=(format!("{:.1}", stack.top))
                        width=(NODE_WIDTH) height=(format!("{:.1}", stack.height)) {}
                    text x=(label_x) y=(format!("{:.1}", stack.top + stack.height / 2.0)) text-anchor=(anchor) {
                        (shortened(&node.name)) " " tspan.faint dx="4" { (figures::count(stack.jobs)) }
                    }
                }
            }
        }
    }
}

/// The diagram, with a heading over each column.
pub fn draw(ribbons: &Ribbons, [before, after]: [&str; 2]) -> Markup {
    let total = ribbons.values().sum();
    let thickness = |jobs: u64| (THICKNESS * figures::fraction(jobs, total)).max(THINNEST);
    let mut left = Column::new(ribbons.iter().map(|((from, ..), &jobs)| (from, jobs, thickness(jobs))));
    let mut right = Column::new(ribbons.iter().map(|((_, to, _), &jobs)| (to, jobs, thickness(jobs))));
    let height = left.height.max(right.height);
    left.spread(height);
    right.spread(height);
    html! {
        svg.chart viewBox=(format!("0 0 {WIDTH} {:.0}", TOP + height)) {
            @for ((from, to, tone), &jobs) in ribbons {
                @let thickness = thickness(jobs);
                path.ribbon.(tone.class())
                    d=(outline(left.attach(from, thickness), right.attach(to, thickness), thickness)) {
                    title { (from.name) " → " (to.name) ": " (figures::jobs(jobs)) }
                }
            }
            g.from { (left.draw(before, MARGIN - NODE_WIDTH, MARGIN - NODE_WIDTH - GAP, "end")) }
            g.to { (right.draw(after, WIDTH - MARGIN, WIDTH - MARGIN + NODE_WIDTH + GAP, "start")) }
        }
    }
}

/// The path round a ribbon whose upper edge runs from one height to another.
fn outline(from: f64, to: f64, thickness: f64) -> String {
    let (left, middle, right) = (MARGIN, WIDTH / 2.0, WIDTH - MARGIN);
    let (from_bottom, to_bottom) = (from + thickness, to + thickness);
    format!(
        "M{left} {from:.1}C{middle} {from:.1} {middle} {to:.1} {right} {to:.1}V{to_bottom:.1}\
         C{middle} {to_bottom:.1} {middle} {from_bottom:.1} {left} {from_bottom:.1}Z"
    )
}

/// A name without its middle: related queues differ at either end.
fn shortened(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= LONGEST_LABEL {
        return name.into();
    }
    let (start, end) = (&letters[..LONGEST_LABEL / 2 - 1], &letters[letters.len() - LONGEST_LABEL / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}
