//! libFuzzer supplies `main`.
#![no_main]

use jobweir_fuzz as _;
