//! Encrypts what a note keeps of a job's script and environment, since every user can read AdminComment.

use std::fs;
use std::io::{self, Write as _};
use std::path::Path;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use chacha20poly1305::aead::Aead as _;
use chacha20poly1305::{KeyInit as _, XChaCha20Poly1305};

const NONCE: usize = 24;

/// Text is padded to a multiple of this, so that its length tells little.
const BLOCK: usize = 32;

pub struct NoteCipher(XChaCha20Poly1305);

impl NoteCipher {
    /// Reads the key in this folder, or makes it. Only its owner can read the file.
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        let path = folder.join("note.key");
        if !path.exists() {
            let (mut draft, mut key) = (tempfile::NamedTempFile::new_in(folder)?, [0; 32]);
            getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
            draft.write_all(&key)?;
            draft.as_file().sync_all()?;
            // A backup controller may have been quicker.
            let _ = draft.persist_noclobber(&path);
        }
        let key = XChaCha20Poly1305::new_from_slice(&fs::read(&path)?);
        key.map(Self).map_err(|_| io::Error::other("the file is damaged"))
    }

    /// Encrypts JSON text. Decrypting gives it back with spaces added at the end.
    pub fn encrypt(&self, json: &[u8]) -> Option<String> {
        let (mut nonce, mut padded) = ([0; NONCE], json.to_vec());
        getrandom::fill(&mut nonce).ok()?;
        padded.resize(json.len().next_multiple_of(BLOCK), b' ');
        let encrypted = self.0.encrypt(&nonce.into(), padded.as_slice()).ok()?;
        Some(BASE64.encode([&nonce[..], &encrypted].concat()))
    }

    pub fn decrypt(&self, sealed: &str) -> Option<Vec<u8>> {
        let bytes = BASE64.decode(sealed).ok()?;
        let (nonce, encrypted) = bytes.split_first_chunk::<NONCE>()?;
        self.0.decrypt(&(*nonce).into(), encrypted).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt as _;

    use super::*;

    #[test]
    fn only_the_same_folder_s_key_opens_a_text() {
        let [own, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let sealed = NoteCipher::in_folder(own.path()).unwrap().encrypt(b"\"secret\"").unwrap();
        let decrypt =
            |folder: &tempfile::TempDir| NoteCipher::in_folder(folder.path()).unwrap().decrypt(&sealed);
        assert_eq!(decrypt(&own).unwrap().trim_ascii(), b"\"secret\"");
        assert_eq!(decrypt(&other), None);
        assert_eq!(fs::metadata(own.path().join("note.key")).unwrap().permissions().mode() & 0o077, 0);
    }
}
