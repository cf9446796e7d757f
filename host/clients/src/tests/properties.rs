//! Generated input never panics, and what it delivers is of the kinds that the fields hold.

use jobweir_policy::{Field, Job, UNLIMITED};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{RELEASES, client};
use crate::Client;
use crate::values::nodes;

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn one_of(words: &'static str) -> impl Strategy<Value = &'static str> {
    select(words.split(' ').collect::<Vec<_>>())
}

/// Mostly what an option takes, with the numbers and letters at which a parser breaks.
fn value() -> impl Strategy<Value = String> {
    let piece = one_of(
        "0 1 2 12 65534 65536 2147483646 4294967295 9223372036854775807 99999999999999999999 - + : , = @ * . / \
         [ ] k T é 中 \t \" # \\ gpu gres/gpu cpu now pm week plane= arbitrary uts 2030-01- nodes= ppn= proc=",
    );
    let number = one_of("1 2 4 8 65536 2147483646").prop_map(str::to_owned);
    prop_oneof![3 => number, 2 => vec(piece, 0..6).prop_map(|pieces| pieces.concat())]
}

fn option() -> impl Strategy<Value = String> {
    let name = one_of(
        "-N -n -c -t -G -B -m -w -x -F -b -J -D --mem= --mincpus= --deadline= --nice= --gres= --segment= \
         --ntasks-per-node= --ntasks-per-gpu= --ntasks-per-socket= --sockets-per-node= --threads-per-core= \
         --gpus-per-node= --gpus-per-task= --gpus-per-socket= --cpus-per-gpu= --tres-per-task= --export= \
         --signal= --cpu-freq= --mem-bind= --gpu-bind= --delay-boot= --",
    );
    prop_oneof![9 => (name, value()).prop_map(|(name, value)| format!("{name}{value}")), 1 => Just(":".to_owned())]
}

fn script() -> impl Strategy<Value = String> {
    let foreign = (one_of("#PBS_-l #PBS_-lnodes= #PBS_-v #BSUB_-n #BSUB_-M"), value());
    let line = prop_oneof![
        option().prop_map(|option| format!("#SBATCH {option}\n")),
        foreign.prop_map(|(start, value)| format!("{}{value}\n", start.replace('_', " "))),
        Just("#SBATCH hetjob\n".to_owned()),
    ];
    vec(line, 0..3).prop_map(|lines| format!("#!/bin/sh\n{}", lines.concat()))
}

fn any_client() -> impl Strategy<Value = Client> {
    let name = one_of("SBATCH_GPUS SBATCH_TRES_PER_TASK SLURM_NTASKS SLURM_HINT SLURM_HOSTFILE SALLOC_GRES");
    let now = select(vec![super::NOW, super::NOW, 0, i64::MAX, i64::MIN, 253_402_200_000]);
    (select(&RELEASES[..]), now, btree_map(name.prop_map(str::to_owned), value(), 0..2))
        .prop_map(|(release, now, environment)| Client { now, environment, ..client(release) })
}

fn is_well_kinded(job: &Job) -> bool {
    serde_json::from_value::<Job>(serde_json::to_value(job).unwrap()).is_ok_and(|read| read == *job)
}

proptest! {
    #![proptest_config(config(5000))]

    #[test]
    fn no_line_panics(
        client in any_client(),
        command in one_of("sbatch salloc srun"),
        options in vec(option(), 0..5),
        script in script(),
        other_file in value(),
    ) {
        let words = [vec![command.to_owned()], options, vec!["job.sh".to_owned()]].concat();
        let read_file = |path: &str| Ok(if path == "job.sh" { &script } else { &other_file }.clone().into_bytes());
        match client.submission(&words, &read_file) {
            Ok(submission) => prop_assert!(submission.components.iter().all(is_well_kinded)),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }

    #[test]
    fn no_update_panics(
        client in any_client(),
        settings in vec((one_of("TimeLimit= TimeLimit+= NumNodes= NumCPUs= Deadline= Gres= ni= Name= é "), value()), 0..3),
        limit in select(vec![0, 10, UNLIMITED - 1, UNLIMITED]),
    ) {
        let line: String = settings.iter().map(|(key, value)| format!("{key}{value} ")).collect();
        match client.update(&line, &Job::new().with(Field::TimeLimit, limit)) {
            Ok(job) => prop_assert!(is_well_kinded(&job)),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn a_respelled_host_list_names_the_same_hosts(
        names in vec((one_of("n gpu- a1b"), 0..120_u32, 0..4_usize), 1..12),
    ) {
        let mut hosts: Vec<_> = names.iter().map(|(prefix, n, width)| format!("{prefix}{n:0width$}")).collect();
        prop_assert_eq!(&jobweir_policy::syntax::hosts::expand(&nodes::ranged(&hosts)).unwrap(), &hosts);
        nodes::sort(&mut hosts);
        prop_assert_eq!(jobweir_policy::syntax::hosts::expand(&nodes::ranged(&hosts)).unwrap(), hosts);
    }
}
