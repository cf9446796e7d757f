//! Names between commas, as `--partition` and `--qos` take them.

use indexmap::IndexSet;

/// The names of a list, repeats included.
pub fn split(list: &str) -> impl Iterator<Item = &str> {
    super::split_at_any(list, |byte| byte == b',').filter(|name| !name.is_empty())
}

/// The list with the names of `new` that it lacks.
pub fn add(list: &str, new: &str) -> String {
    Vec::from_iter(split(list).chain(split(new).map(str::trim)).collect::<IndexSet<_>>()).join(",")
}

/// The list without the names of `unwanted`.
pub fn remove(list: &str, unwanted: &str) -> String {
    let unwanted: IndexSet<_> = split(unwanted).map(str::trim).collect();
    split(list).filter(|name| !unwanted.contains(name)).collect::<Vec<_>>().join(",")
}

/// Whether two lists hold the same names. Slurm sorts a job's partitions by their priority.
pub fn same(a: &str, b: &str) -> bool {
    if !a.bytes().any(|byte| byte == b',') && !b.bytes().any(|byte| byte == b',') {
        return a == b;
    }
    split(a).collect::<IndexSet<_>>() == split(b).collect::<IndexSet<_>>()
}
