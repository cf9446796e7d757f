//! Write a jobweir extension in Rust.
