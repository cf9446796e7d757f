//! Runs WebAssembly extensions within limits.
