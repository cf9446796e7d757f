//! Keeps each function's code, so that the next build of a Python or JavaScript guest need not compile its interpreter
//! again. The compiler gives the same code with these as without.
//!
//! They stay on disk, since the compiler needs most of its memory. Each record is the lengths of a key and its code, a
//! checksum of both, the key and the code.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::Write as _;
use std::os::unix::fs::FileExt as _;
use std::sync::{Mutex, PoisonError};

use wasmparser::{Parser, Payload};
use wasmtime::CacheStore;

/// Reads the functions of an earlier build, and writes all those of this one.
#[derive(Debug)]
pub(super) struct Functions {
    old: Option<File>,
    /// By key: where its code is, how long, and the checksum.
    places: HashMap<Vec<u8>, (u64, u32, u32)>,
    new: Mutex<File>,
}

/// The same for the builds of one interpreter, and seldom for those of two: the MiB of its code.
pub(super) fn family(component: &[u8]) -> u32 {
    let size = |payload| if let Payload::CodeSectionStart { size, .. } = payload { size } else { 0 };
    Parser::new(0).parse_all(component).map_while(Result::ok).map(size).max().unwrap_or(0) >> 20
}

fn checksum(key: &[u8], code: &[u8]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(key);
    checksum.update(code);
    checksum.finalize()
}

impl Functions {
    pub(super) fn new(old: Option<File>, new: File) -> Self {
        let (mut places, mut at) = (HashMap::new(), 0);
        let size = old.as_ref().and_then(|old| old.metadata().ok()).map_or(0, |it| it.len());
        let mut read_next = || {
            let (old, mut head) = (old.as_ref()?, [[0; 4]; 3]);
            old.read_exact_at(head.as_flattened_mut(), at).ok()?;
            let [key_length, length, sum] = head.map(u32::from_le_bytes);
            let mut key = vec![0; u8::try_from(key_length).ok()?.into()];
            old.read_exact_at(&mut key, at + 12).ok()?;
            let start = at + 12 + u64::from(key_length);
            at = Some(start + u64::from(length)).filter(|end| *end <= size)?;
            places.insert(key, (start, length, sum));
            Some(())
        };
        while read_next().is_some() {}
        Self { old, places, new: Mutex::new(new) }
    }

    fn keep(&self, key: &[u8], code: &[u8]) -> bool {
        let head = [key.len() as u32, code.len() as u32, checksum(key, code)].map(u32::to_le_bytes);
        let mut new = self.new.lock().unwrap_or_else(PoisonError::into_inner);
        new.write_all(&[head.as_flattened(), key, code].concat()).is_ok()
    }
}

impl CacheStore for Functions {
    fn get(&self, key: &[u8]) -> Option<Cow<'_, [u8]>> {
        let &(start, length, sum) = self.places.get(key)?;
        let mut code = vec![0; length as usize];
        self.old.as_ref()?.read_exact_at(&mut code, start).ok().filter(|()| checksum(key, &code) == sum)?;
        self.keep(key, &code);
        Some(code.into())
    }

    fn insert(&self, key: &[u8], code: Vec<u8>) -> bool {
        self.keep(key, &code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_used_is_kept_and_what_is_damaged_is_not_used() {
        let [first, second, third] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        let copy = |file: &File| file.try_clone().unwrap();
        let functions = Functions::new(None, copy(&first));
        assert!([b"a", b"b", b"c"].iter().all(|key| functions.insert(*key, b"code".to_vec())));
        first.write_all_at(b"x", 13).unwrap();

        let functions = Functions::new(Some(first), copy(&second));
        assert_eq!([functions.get(b"a"), functions.get(b"b")], [None, Some(b"code".into())]);
        let functions = Functions::new(Some(second), third);
        assert_eq!([functions.get(b"b"), functions.get(b"c")], [Some(b"code".into()), None]);
    }
}
