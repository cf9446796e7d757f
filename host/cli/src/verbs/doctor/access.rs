//! Finds the file or folder that keeps SlurmUser out, or that lets others in.

use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use jobweir_engine::cache::check_writers;
use rustix::fs::{Access, access};
use rustix::io::Errno;

use super::report::Check;

/// A path that leads through more links is taken for a loop.
const MOST_LINKS: usize = 40;

/// A path as one word of a command.
pub fn word(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), String::from)
}

/// Each folder that the system passes through on the way to a path, links followed, and then the path's own file.
fn trail(path: &Path) -> Vec<PathBuf> {
    let (mut passed, mut here, mut links) = (Vec::new(), PathBuf::new(), 0);
    let mut ahead: Vec<PathBuf> = path.iter().rev().map(PathBuf::from).collect();
    while let Some(step) = ahead.pop() {
        let next =
            if step == Path::new("..") { here.parent().unwrap_or(&here).to_owned() } else { here.join(step) };
        match fs::read_link(&next) {
            Ok(target) if links < MOST_LINKS => {
                links += 1;
                ahead.extend(target.iter().rev().map(PathBuf::from));
            }
            _ => {
                passed.push(next.clone());
                here = next;
            }
        }
    }
    passed
}

fn describe(path: &Path) -> String {
    let whose = path
        .metadata()
        .map(|file| format!(" (mode {:04o}, uid {}, gid {})", file.mode() & 0o7777, file.uid(), file.gid()));
    format!("`{}`{}", path.display(), whose.unwrap_or_default())
}

impl Check<'_> {
    /// Reports a folder on the way to this path that SlurmUser cannot enter. False if there is one.
    pub fn can_reach(&mut self, path: &Path) -> bool {
        let is_closed =
            |folder: &&PathBuf| folder.is_dir() && access(*folder, Access::EXEC_OK) == Err(Errno::ACCESS);
        let trail = trail(path);
        let Some(folder) = trail.iter().find(is_closed) else { return true };
        self.error(
            format!("SlurmUser (`{}`) cannot enter the folder {}", self.user, describe(folder)),
            format!("run `chmod o+x {}`, or open it to one of SlurmUser's groups", word(folder)),
        );
        false
    }

    /// Reports what keeps SlurmUser from reading a file or folder, if it is there. False if something does.
    pub fn can_read(&mut self, path: &Path) -> bool {
        if !self.can_reach(path) {
            return false;
        }
        let is_closed = access(path, Access::READ_OK) == Err(Errno::ACCESS);
        if is_closed {
            self.error(
                format!("SlurmUser (`{}`) cannot read {}", self.user, describe(path)),
                format!("run `chmod o+r {}`, or open it to one of SlurmUser's groups", word(path)),
            );
        }
        !is_closed
    }

    /// Reports what keeps SlurmUser from writing to a file, or from making files in a folder.
    pub fn needs_to_write(&mut self, path: &Path) {
        if !self.can_reach(path) {
            return;
        }
        let (user, shown) = (self.user, word(path));
        match access(path, Access::WRITE_OK) {
            Ok(()) => {}
            Err(Errno::NOENT) => self.error(
                format!("there is no folder `{}`", path.display()),
                format!("run `install -d -o {user} {shown}`"),
            ),
            Err(Errno::ACCESS) => self.error(
                format!("SlurmUser (`{user}`) cannot write to {}", describe(path)),
                format!("let SlurmUser write to it, or name another place in slurm.conf; if it is Slurm's alone, run `chown {user} {shown} && chmod u+w {shown}`"),
            ),
            Err(error) => self.error(
                format!("SlurmUser (`{user}`) cannot write to `{}`: {error}", path.display()),
                "name another place in slurm.conf",
            ),
        }
    }

    /// Reports whoever but root and SlurmUser can change a file, or put another in its place. That may be meant, as
    /// for a group of administrators, so it is an error only if everyone can.
    pub fn trusts(&mut self, path: &Path) {
        let trail = trail(path);
        for (index, place) in trail.iter().enumerate() {
            let Ok(file) = place.metadata() else { return };
            // In a sticky folder, such as /tmp, nobody can replace another's file.
            let is_sticky = index + 1 < trail.len() && file.is_dir() && file.mode() & 0o1000 != 0;
            let Some(fault) = check_writers(&file).err().filter(|_| !is_sticky) else { continue };
            let shown = word(place);
            if file.mode() & 0o002 != 0 {
                self.error(
                    format!("every user can write to {}", describe(place)),
                    format!("run `chmod go-w {shown}`"),
                );
            } else {
                self.warning(
                    format!("{} is not in the hands of root and SlurmUser alone: {fault}", describe(place)),
                    format!("unless that is meant, run `chown root {shown} && chmod go-w {shown}`"),
                );
            }
        }
    }
}
