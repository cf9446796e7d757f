//! A policy that is a script for Slurm's job_submit interface.

mod member;

pub use self::member::{Bytes, Controller, Member, MemberWrite, Object, Takes};
