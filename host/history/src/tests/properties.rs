//! No bytes cause a panic, no damage spreads, and no text shifts a row's other columns.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::formats::{TRACE, json_job};
use super::*;

const TABLE: &str = "JobID|JobName|User|Submit|Elapsed|Timelimit|ReqNodes|ReqMem|ReqTRES|ReqGRES|AdminComment|SubmitLine\n\
    1|a|ann|2024-03-14T15:09:00|00:01:00|1-00:00:00|8K|4Gc|cpu=1,gres/gpu=2||{\"jobweir\":{\"v\":1}}|sbatch -c2 j\n\
    2+0|b|bo|3/14/24 3:09 PM +01|5|1:30|1|1|mem=1|gpu:1||sbatch -n 3 --wrap x -t 5\n";

fn samples() -> Vec<String> {
    let json = format!("{:#}", serde_json::json!({"jobs": [json_job(1), json_job(2)]}));
    vec![TABLE.to_owned(), TABLE.replace('|', ";"), TRACE.to_owned(), json]
}

/// Any bytes, but mostly those at which a parser breaks.
fn damage() -> impl Strategy<Value = Vec<u8>> {
    let pieces = "| ; , \" \n \r \t { } [ ] \\ : - . + _ 0 9 K P é 中 1e308 NaN 4294967295 999999999999999999 \
                  9223372036854775807 JobID --wrap \u{feff}";
    let piece = select(pieces.split(' ').collect::<Vec<_>>());
    prop_oneof![4 => vec(piece, 0..4).prop_map(|pieces| pieces.concat().into_bytes()), 1 => vec(any::<u8>(), 0..4)]
}

fn text() -> impl Strategy<Value = String> {
    vec(select(vec!["a", "b c", "|", "\n", "\"", ",", "é"]), 1..6).prop_map(|pieces| pieces.concat())
}

#[test]
fn an_odd_row_does_not_swallow_the_next() {
    let header = "Comment|JobID|Group|Timelimit|SubmitLine|NNodes";
    for odd in ["|1.0|||srun a|1", "|1|domain users|01:00:00|sbatch job.sh|1"] {
        let next = "|2|staff|01:00:00|sbatch --wrap a\nb|1";
        assert_eq!(ids(&jobs(format!("{header}\n{odd}\n{next}\n"))).last(), Some(&"2"), "{odd}");
    }
    let (jobs, unreadable) =
        read("JobID|JobName|Group|NNodes\n1|a|domain users|1\nx|b|staff|2\n3|c|staff|3\n");
    assert_eq!((ids(&jobs), unreadable.len()), (vec!["1", "3"], 1));
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_damage_leaves_values_of_the_right_kinds(
        sample in select(samples()),
        edits in vec((any::<Index>(), 0..12usize, damage()), 1..5),
    ) {
        let mut bytes = sample.into_bytes();
        for (place, length, replacement) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), replacement);
        }
        for job in try_read(&bytes, &Options::default()).unwrap_or_default().0 {
            for (field, value) in job.request.iter() {
                prop_assert_eq!(field.kind().is_number(), value.as_number().is_some(), "{:?}", field);
            }
        }
    }

    #[test]
    fn texts_between_typed_columns_are_read_whole(rows in vec((text(), text()), 1..4)) {
        let row = |(id, (name, comment)): (usize, &(String, String))| format!("{id}|{name}|01:00:00|4|{comment}|8|FAILED\n");
        let table: String = rows.iter().enumerate().map(row).collect();
        let read = jobs_with(table, &columns("jobid,jobname,timelimit,nnodes,comment,ncpus,state"));
        let texts = |job: &Kept| (job.name.clone(), job.request.text(Field::Comment).unwrap().to_string());
        prop_assert_eq!(read.iter().map(texts).collect::<Vec<_>>(), rows);
    }

    #[test]
    fn a_damaged_row_spares_its_neighbours(place in any::<Index>(), length in 0..30usize, replacement in damage()) {
        let row = |id| format!("{id}|relax|ann|01:00:00|4|sbatch job.sh");
        let mut middle = row(2).into_bytes();
        let start = place.index(middle.len());
        middle.splice(start..middle.len().min(start + length), replacement);
        let before = format!("JobID|JobName|User|Timelimit|NNodes|SubmitLine\n{}\n", row(1));
        let (jobs, _) = read([before.as_bytes(), &middle, b"\n", row(3).as_bytes()].concat());
        for job in [&jobs[0], &jobs[jobs.len() - 1]] {
            prop_assert_eq!(job.show(&[Field::Name, Field::Nodes]), "Name=relax Nodes=4");
        }
        prop_assert_eq!([jobs[0].id.as_str(), &jobs[jobs.len() - 1].id], ["1", "3"]);
    }
}
