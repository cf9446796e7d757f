//! A policy with its files and extensions, as one hashed revision.
