//! Paths, compared as text: the controller must not touch the file system.

/// Whether `path` is `directory` or lies below it, once `.` and `..` are resolved.
pub fn is_under(path: &str, directory: &str) -> bool {
    path.starts_with('/') == directory.starts_with('/')
        && components(path).starts_with(&components(directory))
}

/// A path as seen from a directory.
pub(crate) fn from_directory(path: &str, directory: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("{directory}/{path}") }
}

fn components(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            name => components.push(name),
        }
    }
    components
}
