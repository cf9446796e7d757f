//! The ways in which a guest can go wrong.

use std::hint::black_box;

use jobweir_guest::{Changes, Job, Minutes, Value, field};

/// Goes wrong in the named way. Any other name is harmless, and gives true.
pub fn misbehave(job: &Job, how: &str) -> bool {
    match how {
        "loop" => forever(|| ()),
        "loop-on-host" => forever(|| job.site().settings()),
        "loop-on-memory" => {
            let mut block = vec![0_u8; 32 << 20];
            forever(|| black_box(&mut block).fill(1));
        }
        "recurse" => _ = black_box(recurse(0)),
        "recurse-in-memory" => _ = black_box(recurse_in_memory(&[0; 4096])),
        "hoard" => forever(|| std::mem::forget(black_box(Vec::<u8>::with_capacity(1 << 20)))),
        "panic" => panic!("the probe was told to panic"),
        "rant" => panic!("\u{1b}[2J\n{}", "é".repeat(50_000)),
        "overflow" => _ = black_box(black_box(i64::MAX) + 1),
        "peek" => drop(job.get(field::COMMENT)),
        "inherit" => return job.inherited_matches(),
        "chatter" => (0..1000).for_each(|line| job.log(&format!("line\r\n{line}"))),
        "flood" => job.log(&"x".repeat(1 << 20)),
        _ => {}
    }
    true
}

/// The same for an action that has declared only `TimeLimit` as a write.
pub fn miswrite(job: &Job, how: &str) -> Result<Changes, String> {
    misbehave(job, how);
    Ok(match how {
        "poke" => Changes::new().set(field::TIME_LIMIT, Minutes(5)).set(field::QOS, "premium"),
        "wrong-kind" => Changes::new().edit("TimeLimit", Some(Value::Text("soon".into()))),
        "out-of-range" => Changes::new().set(field::TIME_LIMIT, Minutes(-5)),
        "nag" => {
            (0..20).fold(Changes::new(), |changes, number| changes.warn(format!("{} {number}", job.label())))
        }
        _ => Changes::new(),
    })
}

fn forever<T>(mut step: impl FnMut() -> T) {
    while black_box(true) {
        black_box(step());
    }
}

/// Uses only the host thread's stack: nothing here has an address.
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(7) ^ depth }
}

/// Uses the stack that the guest keeps in its own memory.
fn recurse_in_memory(above: &[u8; 4096]) -> u8 {
    let frame = black_box(*above);
    if frame[0] == 1 { 0 } else { recurse_in_memory(&frame) ^ black_box(&frame)[1] }
}
