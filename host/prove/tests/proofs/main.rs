//! The prover's answers, held against the real evaluator.
#![cfg(test)]

mod allocation;
mod audit;
mod buffers;
mod corners;
mod history;
mod implied;
mod long;
mod patterns;
mod random;
mod refusals;
mod sites;
mod sketch;
mod topics;
