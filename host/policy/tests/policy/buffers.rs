//! Burst buffers: how their lines become fields, and the rules that read those.

use jobweir_policy::{Field, Job, buffers, decide};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::site::{Queued, check, check_criteria, policy, rule, submission};

fn fields(script: Option<&str>, option: &str) -> String {
    let mut job = Job::new();
    buffers::read(&mut job, script, Some(option));
    let shown = job.iter().map(|(field, value)| match field {
        Field::BurstBuffer => "+".to_owned(),
        Field::JobBufferCapacity => format!("job={}", field.kind().show_with_unit(value)),
        Field::PersistentBufferCapacity => format!("kept={}", field.kind().show_with_unit(value)),
        Field::BufferSwap => format!("swap={}", field.kind().show(value)),
        Field::BufferPool => format!("in={}", field.kind().show(value)),
        _ => field.name().to_owned(),
    });
    shown.collect::<Vec<_>>().join(" ")
}

fn of_script(lines: &str) -> String {
    fields(Some(&format!("#!/bin/sh\n{lines}")), "")
}

#[test]
fn a_script_s_directives_become_fields() {
    let cases = [
        (["#SBATCH -N 1\ntrue"], ""),
        (["#DW jobdw capacity=1T pool=a"], "+ job=1T in=a"),
        (["\n# note\n\n#DWjobdw_x\ttype=scratch,capacity= +1t"], "+ job=1T in=default"),
        (["#DW jobdw capacity=1T\n#DW jobdw capacity=2T pool=a"], "+ job=3T in=default,a"),
        (["#BB create_persistent name=n capacity=2G pool=a"], "+ kept=2G in=a"),
        (
            ["#DW persistentdw name=n\n#BB destroy_persistent name=m"],
            "+ UsesPersistentBuffer DestroysPersistentBuffer",
        ),
        (["#DW stage_in source=/capacity=9T\n#DW stage_out"], "+ StagesIn StagesOut"),
        (["#DW swap 10"], "+ swap=10 in=default"),
        (["#DW swap 1TiB\n#DW jobdw capacity=1G pool=a"], "+ job=1G swap=1024 in=a"),
        (["#DW jobdw capa\\\n\n#DWcity=1\\\n#DW0T"], "+ job=10T in=default"),
        (["#DW jobdw capacity=1T \\\n# note\n#DW jobdw capacity=1T \\"], "+ job=2T in=default"),
        (["#DW jobdw capacity=1 xcapacity=1T pool=a pool=b"], "+ job=1T in=a,b"),
        (["#BB_LUA stage_in pool=a capa\\\n#BB_LUAcity=1T"], "+ job=1T in=a"),
        // Slurm reads none of these.
        (["true\n#DW jobdw capacity=1T"], ""),
        ([" #DW jobdw capacity=1T"], ""),
        (["#dw jobdw capacity=1T\n# DW jobdw capacity=1T"], ""),
    ];
    check(&cases, |[lines]| of_script(lines));
}

#[test]
fn no_size_is_read_as_less_than_it_may_be() {
    let cases = [
        (["1"], "1M"),
        (["1048577"], "2M"),
        (["1gib"], "1G"),
        (["1GB"], "954M"),
        (["2P"], "2048T"),
        (["1.5T"], "1536G"),
        (["1T,pool=default"], "1T"),
        (["4N"], "all"),
        (["4nodes"], "all"),
        (["1EB"], "all"),
        (["1%j"], "all"),
        (["-1"], "all"),
        (["16384P"], "all"),
        (["1é"], "all"),
        (["99999999999999999999999999999999999999999"], "all"),
    ];
    check(&cases, |[size]| {
        of_script(&format!("#DW jobdw capacity={size}")).replace("+ job=", "").replace(" in=default", "")
    });
}

#[test]
fn the_option_adds_to_a_script_or_stands_alone() {
    let script = Some("#!/bin/sh\n#DW jobdw capacity=1T\n");
    for (script, option, expected) in [
        (script, "capacity=2T pool=a", "+ job=3T in=a,default"),
        (script, "pool=a", "+ job=1T in=default"),
        (Some("#!/bin/sh\n#DW0T\n"), "#DW jobdw capacity=1\\", "+ job=10T in=default"),
        (None, "pool=a,capacity=2T,swap=3", "+ job=2T swap=3 in=a"),
        (None, "capacity=access=x 2T", "+ job=2T in=default"),
        (None, "pool=aaccess=x capacity=1T", "+ job=1T in=a"),
        (None, "capacity=1T type=x\n#DW\tjobdw\tcapacity=2T", "+ job=3T in=default"),
        (
            None,
            "#DW persistentdw name=n\ntrue\n#DW jobdw capacity=1T",
            "+ job=1T in=default UsesPersistentBuffer",
        ),
        (None, "#DW stage_out \\\n#DW jobdw capacity=1T", "+ job=1T in=default StagesOut"),
    ] {
        assert_eq!(fields(script, option), expected, "{option}");
    }
}

#[test]
fn no_pool_that_slurm_may_choose_is_missed() {
    let cases = [
        (["#DW jobdw capacity=1T pool=a\n#DW jobdw pool=b"], "+ job=1T in=a,b"),
        (["#DW jobdw capacity=1T pool=a\n#DW jobdw"], "+ job=1T in=a,default"),
        (["#DW jobdw pool=b\n#DW swap 1"], "+ swap=1 in=b"),
        // Slurm skips the second line of these, and so the swap space is in the default pool.
        (["#DW swap 1\n#DW other capacity=1M pool=a"], "+ job=1M swap=1 in=a,default"),
        (["#DW swap 1\n#BB jobdw capacity=1M pool=a"], "+ job=1M swap=1 in=a,default"),
        (["#DW swap 1\n#BB swap 0 pool=a"], "+ swap=1 in=a,default"),
    ];
    check(&cases, |[lines]| of_script(lines));
}

#[test]
fn a_backslash_that_ends_the_option_hides_no_line() {
    let script = Some("#!/bin/sh\n#DW jobdw capacity=9T\n");
    assert_eq!(fields(script, "swap=1\\"), "+ job=9T swap=1 in=default");
    assert_eq!(fields(script, "capacity=1T\\"), "+ job=10T in=default");
    let parts = Some("#!/bin/sh\n#SBATCH hetjob\n#DW000T\n");
    assert_eq!(fields(parts, "#DW jobdw capacity=1\\"), "+ job=all in=default");
    assert_eq!(fields(parts, "#DW jobdw capacity=1T"), "+ job=1T in=default");
}

#[test]
fn a_script_of_megabytes_is_read_whole() {
    let continued = format!("#DW jobdw \\\n{}#DW capacity=2T", "#DW capacity=1 pool=a \\\n".repeat(50_000));
    assert_eq!(of_script(&continued), "+ job=2T in=a");
    assert_eq!(of_script(&format!("#DW jobdw {}", "capacity=".repeat(100_000))), "+ job=all in=default");
}

#[test]
fn the_total_counts_swap_space_on_every_node() {
    check_criteria(&[
        (
            "MaxBufferCapacity: 10G",
            &["", "JobBufferCapacity=6G PersistentBufferCapacity=4G", "BufferSwap=5 Nodes=2"],
            &[
                "JobBufferCapacity=6G PersistentBufferCapacity=4097",
                "BufferSwap=5 Nodes=3",
                "JobBufferCapacity=all",
                "BufferSwap=4294967295 Nodes=4000000000",
            ],
        ),
        ("BufferCapacitySpecified: true", &["BufferSwap=1"], &["", "StagesIn=true"]),
    ]);
}

#[test]
fn a_quota_holds_on_updates_also_for_a_job_from_before_it() {
    let quota = rule("MatchingCriteria: {Qos: debug}, Requirements: {RequireMaxBufferCapacity: 1T}");
    let mut job = Queued::submit(&quota, "JobBufferCapacity=2T");
    // Without a burst buffer plugin, Slurm's record has none of the script's lines.
    job.record.job.put(Field::JobBufferCapacity, None);
    assert_eq!(job.writes("Qos=debug"), "refused");

    let earlier = policy("");
    let mut job = Queued::submit(&earlier, "");
    job.policy = &quota;
    job.record.job.set(Field::JobBufferCapacity, 2 << 20);
    assert_eq!(job.writes("Qos=debug"), "refused");
    assert_eq!(job.writes("Qos=low"), "");
}

#[test]
fn only_a_policy_that_reads_the_fields_gets_them() {
    for (body, expected) in
        [("Apply: {Warn: hello}", false), ("Requirements: {RequireStagesIn: false}", true)]
    {
        let (policy, mut input) = (rule(body), submission("BurstBuffer=true StagesIn=true"));
        policy.settle_buffers(&mut input.request);
        assert_eq!(input.request.get(Field::StagesIn).is_some(), expected);
        assert_eq!(decide(&policy, &input).is_accepted(), !expected);
    }
}

fn scraps() -> impl Strategy<Value = String> {
    let scraps =
        "#DW|#BB|#BB_LUA|\n|\\| |,|jobdw|swap|=|capacity=|pool=|access=|type=|1|.|T|é|-|create_persistent";
    prop::collection::vec(select(Vec::from_iter(scraps.split('|'))), 0..24).prop_map(|scraps| scraps.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    /// The prover assumes this much of every job.
    #[test]
    fn any_text_gives_fields_that_fit_together(script in scraps(), option in scraps()) {
        let mut job = Job::new();
        buffers::read(&mut job, Some(&script), Some(&option));
        let sizes = [Field::JobBufferCapacity, Field::PersistentBufferCapacity, Field::BufferSwap];
        let has_pool = job.text(Field::BufferPool).is_some_and(|pools| !pools.is_empty());
        prop_assert_eq!(sizes.iter().any(|field| job.get(*field).is_some()), has_pool);
        prop_assert_eq!(job.iter().count() > 0, job.get(Field::BurstBuffer).is_some());
        prop_assert!(job.iter().all(|(field, value)| field.fits(value)));
    }
}
