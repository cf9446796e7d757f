//! The values of fields, as they cross to the host and as an author's code sees them.

/// A field's value without its unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A yes or no.
    Flag(bool),
    /// A count, minutes, MB or millionths.
    Number(i64),
    /// Text, or a list as a user would type it.
    Text(String),
}

mod sealed {
    pub trait Sealed {}
}

/// A type that a field may have. The host knows no others, so only this crate implements it.
pub trait Kind: Sized + sealed::Sealed {
    /// What the host calls it.
    const NAME: &'static str;

    /// The value in this type, if it is of this kind.
    fn from_value(value: Value) -> Option<Self>;

    /// The value as the host takes it.
    fn into_value(self) -> Value;
}

/// A time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Minutes(pub i64);

/// A size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Megabytes(pub i64);

/// A share of a whole, in millionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Millionths(pub i64);

/// A list that a policy tests member by member. No name may hold a comma.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names(pub Vec<String>);

impl Minutes {
    /// No time limit: above every bound.
    pub const UNLIMITED: Self = Self(i64::MAX);
}

impl Megabytes {
    /// All of a node's memory: above every bound.
    pub const ALL: Self = Self(i64::MAX);
}

macro_rules! kinds {
    ($($type:ty: $name:literal, $variant:ident, $wrap:expr, $unwrap:expr;)*) => {$(
        impl sealed::Sealed for $type {}

        impl Kind for $type {
            const NAME: &'static str = $name;

            fn from_value(value: Value) -> Option<Self> {
                if let Value::$variant(inner) = value { Some($wrap(inner)) } else { None }
            }

            fn into_value(self) -> Value {
                Value::$variant($unwrap(self))
            }
        }
    )*};
}

kinds! {
    bool: "flag", Flag, Self::from, Self::from;
    i64: "count", Number, Self::from, Self::from;
    String: "text", Text, Self::from, Self::from;
    Minutes: "minutes", Number, Self, |Self(minutes)| minutes;
    Megabytes: "megabytes", Number, Self, |Self(size)| size;
    Millionths: "fraction", Number, Self, |Self(parts)| parts;
    Names: "names", Text, split_names, |Self(names)| names.join(",");
}

fn split_names(list: String) -> Names {
    Names(list.split(',').filter(|name| !name.is_empty()).map(String::from).collect())
}
