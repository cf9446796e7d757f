//! The options for burst buffers, read and typed.

use std::collections::BTreeMap;

use jobweir_policy::{Field, Job, Trait, UNLIMITED, buffers};

use super::client;
use crate::typing;

fn request(words: &[String]) -> Job {
    let read = |path: &str| {
        Ok(if path == "lines" { "#DW jobdw capacity=2G" } else { "#!/bin/sh\n#DW jobdw capacity=1G\n" }
            .into())
    };
    client("24.11").submission(words, &read).unwrap().components.remove(0)
}

#[test]
fn a_file_of_directives_joins_the_script_or_stands_for_the_option() {
    let of = |line| request(&shlex::split(line).unwrap());
    let batch = of("sbatch --bbf lines job.sh");
    assert_eq!(batch.number(Field::JobBufferCapacity), Some(3072));
    assert_eq!(
        batch.text(Field::Script).unwrap(),
        "#!/bin/sh\n#DW jobdw capacity=2G\n#DW jobdw capacity=1G\n"
    );
    assert_eq!(of("salloc --bbf lines").number(Field::JobBufferCapacity), Some(2048));
    assert_eq!(of("srun --bb capacity=5G true").number(Field::JobBufferCapacity), Some(5120));
}

#[test]
fn every_mix_of_the_fields_can_be_typed() {
    use Field::{BufferPool, BufferSwap, BurstBuffer, JobBufferCapacity, PersistentBufferCapacity};
    for (size, pools) in [(1, "default"), (3 << 20, "a"), (1025, "a,default,b"), (UNLIMITED, "a,b")] {
        for mix in 0..256 {
            let mut job = Job::new().with(BurstBuffer, true);
            let optional =
                Field::having(Trait::Buffer).filter(|field| ![BurstBuffer, BufferPool].contains(field));
            for (_, field) in
                optional.chain([Field::Interactive]).enumerate().filter(|(bit, _)| mix >> bit & 1 == 1)
            {
                match field {
                    JobBufferCapacity | PersistentBufferCapacity => {
                        job = job.with(field, size).with(BufferPool, pools)
                    }
                    BufferSwap => job = job.with(field, 7).with(BufferPool, pools),
                    _ => job.set(field, true),
                }
            }
            let words = typing::submission(&job, &BTreeMap::new());
            let buffers_of = |job: &Job| job.only(buffers::is_about_them);
            assert_eq!(buffers_of(&request(&words)), buffers_of(&job), "{words:?}");
        }
    }
}
