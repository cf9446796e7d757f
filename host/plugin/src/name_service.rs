//! Asks the C library for a user's name and groups, which may take as long as the directory server likes.
#![allow(unsafe_code, reason = "the standard library has no interface to the name service")]

use std::ffi::{CStr, CString, c_char, c_int};
use std::mem::MaybeUninit;
use std::{io, ptr};

use jobweir_policy::Text;

use crate::logins::Login;

/// A group's entry lists all its members, so it can be large.
const LARGEST_ENTRY: usize = 64 << 20;
/// Linux's limit on the groups of one process.
const MAX_GROUPS: c_int = 65536;

pub fn look_up(uid: u32) -> io::Result<Option<Login>> {
    // SAFETY: getpwuid_r keeps the contract of `entry`, and an entry that it found has a name.
    let user = unsafe {
        entry(
            |user, buffer, size, found| libc::getpwuid_r(uid, user, buffer, size, found),
            |user: &libc::passwd| (CString::from(CStr::from_ptr(user.pw_name)), user.pw_gid),
        )
    };
    let Some((name, primary)) = user? else { return Ok(None) };
    let groups = group_ids(&name, primary).into_iter().map(group_name).collect::<io::Result<_>>()?;
    Ok(Some(Login { name: name.to_string_lossy().into(), groups }))
}

fn group_ids(user: &CStr, primary: libc::gid_t) -> Vec<libc::gid_t> {
    let mut ids = vec![0; MAX_GROUPS as usize];
    let mut count = MAX_GROUPS;
    // SAFETY: `ids` has room for `count` groups.
    unsafe { libc::getgrouplist(user.as_ptr(), primary, ids.as_mut_ptr(), &raw mut count) };
    ids.truncate(count.try_into().unwrap_or_default());
    ids
}

/// A group without a name goes by its number, as `id` shows it.
fn group_name(gid: libc::gid_t) -> io::Result<Text> {
    // SAFETY: getgrgid_r keeps the contract of `entry`, and an entry that it found has a name.
    let name = unsafe {
        entry(
            |group, buffer, size, found| libc::getgrgid_r(gid, group, buffer, size, found),
            |group: &libc::group| Text::from(CStr::from_ptr(group.gr_name).to_string_lossy()),
        )
    };
    Ok(name?.unwrap_or_else(|| gid.to_string().into()))
}

/// Calls a function like `getpwuid_r` with a buffer that is large enough, and copies from what it found.
///
/// # Safety
/// `get` writes only to the entry and within the buffer, and points its last argument at a whole entry or
/// leaves it null.
unsafe fn entry<Entry, T>(
    get: impl Fn(*mut Entry, *mut c_char, usize, *mut *mut Entry) -> c_int,
    copy: impl Fn(&Entry) -> T,
) -> io::Result<Option<T>> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        let (mut entry, mut found) = (MaybeUninit::uninit(), ptr::null_mut());
        match get(entry.as_mut_ptr(), buffer.as_mut_ptr(), buffer.len(), &raw mut found) {
            // SAFETY: the caller's promise.
            0 => return Ok(unsafe { found.as_ref() }.map(copy)),
            libc::EINTR => {}
            libc::ERANGE if buffer.len() < LARGEST_ENTRY => buffer.resize(buffer.len() * 4, 0),
            error => return Err(io::Error::from_raw_os_error(error)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn root_is_found_with_its_primary_group() {
        let root = look_up(0).unwrap().unwrap();
        assert_eq!((root.name.as_str(), root.groups[0].as_str()), ("root", "root"));
    }
}
