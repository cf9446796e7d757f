//! Comparisons, and arithmetic on integers.

use std::cmp::Ordering;

use super::units::UNLIMITED;

/// The six comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    AtMost,
    AtLeast,
    Equal,
    NotEqual,
    Less,
    Greater,
}

/// Arithmetic on 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    /// A sum. Like the next four, it has no value if it overflows or an operand is unlimited.
    Add,
    /// A difference.
    Subtract,
    /// A product.
    Multiply,
    /// A quotient, rounded down.
    Divide,
    /// What that leaves.
    Remainder,
    /// The lower.
    Min,
    /// The higher.
    Max,
    /// A product for derived fields. It overflows to unlimited, so that a huge request passes no `Max`.
    Scale,
    /// A quotient for derived fields: rounded up, and unlimited stays so.
    Spread,
}

impl Comparison {
    /// What stands between "to be" and the other side.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Less => "less than ",
            Self::AtMost => "at most ",
            Self::Greater => "more than ",
            Self::AtLeast => "at least ",
            Self::Equal => "",
            Self::NotEqual => "other than ",
        }
    }

    /// All six, those with longer signs first.
    pub const ALL: [Self; 6] =
        [Self::AtMost, Self::AtLeast, Self::Equal, Self::NotEqual, Self::Less, Self::Greater];

    /// How a policy writes it.
    pub fn sign(self) -> &'static str {
        match self {
            Self::AtMost => "<=",
            Self::AtLeast => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::Greater => ">",
        }
    }

    /// Whether it holds for operands in this order.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::AtMost => order.is_le(),
            Self::AtLeast => order.is_ge(),
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::Greater => order.is_gt(),
        }
    }
}

impl Arithmetic {
    /// The operation as a message says it.
    pub fn in_words(self, left: &str, right: &str) -> String {
        match self {
            Self::Min => format!("the lower of {left} and {right}"),
            Self::Max => format!("the higher of {left} and {right}"),
            Self::Add => format!("{left} plus {right}"),
            Self::Subtract => format!("{left} less {right}"),
            Self::Divide => format!("{left} divided by {right}"),
            _ => format!("{left} times {right}"),
        }
    }

    /// The result, if there is one.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        let floor = || Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
        match self {
            Self::Min => return Some(a.min(b)),
            Self::Max => return Some(a.max(b)),
            Self::Scale => return Some(a.saturating_mul(b)),
            Self::Spread if a == UNLIMITED => return Some(UNLIMITED),
            Self::Spread => return Some(floor()? + i64::from(a % b != 0)),
            _ if a == UNLIMITED || b == UNLIMITED => None,
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide => floor(),
            Self::Remainder => a.checked_rem(b),
        }
        .filter(|result| *result != UNLIMITED)
    }
}
