//! Each form of test, in each view.

use jobweir_policy::{Field, Input, decide};

use crate::site::{
    Queued, check, check_criteria, check_rules, job, matches, policy, submission, without_facts,
};

#[test]
fn a_value_or_a_list_tests_for_equality() {
    check_criteria(&[
        ("Qos: debug", &["Qos=debug"], &["Qos=debug2", ""]),
        ("Qos: [a, b]", &["Qos=a", "Qos=b"], &["Qos=c"]),
        ("Nodes: [2, 4]", &["Nodes=4"], &["Nodes=3"]),
        ("TimeLimit: unlimited", &["TimeLimit=unlimited"], &["TimeLimit=5"]),
        ("Memory: all", &["Memory=all"], &["Memory=1T", ""]),
        ("Qos: a, Nodes: 2", &["Qos=a Nodes=2"], &["Qos=a", "Nodes=2"]),
        ("", &[""], &[]),
    ]);
}

#[test]
fn none_and_specified_test_whether_a_field_is_set() {
    check_criteria(&[
        ("Qos: None", &["", "Qos=", "Qos=,"], &["Qos=normal", "Qos=none"]),
        ("Comment: null", &[""], &["Comment=null"]),
        ("Comment: ~", &[""], &["Comment=~"]),
        ("Comment: [None, a]", &["", "Comment=a"], &["Comment=b"]),
        ("Comment: 'None'", &["Comment=None"], &[""]),
        ("QosSpecified: true", &["Qos=a"], &["", "Qos="]),
        ("QosSpecified: false", &[""], &["Qos=a"]),
        ("Reservation: true", &["Reservation=r"], &[""]),
        ("AdvancedReservation: false", &[""], &["Reservation=false"]),
        ("Reservation: 'true'", &["Reservation=true"], &["Reservation=r"]),
        ("Reservation: no", &["Reservation=no"], &[""]),
    ]);
    check_rules(&[
        ("Requirements: {RequireMemorySpecified: false}", "Memory=1G", "refused"),
        ("Requirements: {RequireMemorySpecified: false}", "", ""),
    ]);
}

#[test]
fn bounds_are_inclusive_and_no_value_fails_only_min() {
    check_criteria(&[
        ("MinMemory: 4G", &["Memory=4096", "Memory=all"], &["Memory=4095", ""]),
        ("MaxMemory: 4G", &["Memory=4096", ""], &["Memory=4097", "Memory=all"]),
        ("MaxTimeLimit: 2-0", &["TimeLimit=2880"], &["TimeLimit=2881", "TimeLimit=unlimited"]),
        ("MinNice: -5", &["Nice=-5"], &["Nice=-6"]),
    ]);
}

#[test]
fn suffixes_test_patterns_paths_multiples_and_lengths() {
    check_criteria(&[
        ("QosRegexMatch: special_%S+", &["Qos=a_special_m1"], &["Qos=special_", ""]),
        ("NameRegexMatch: ['^a', 'z$']", &["Name=ab", "Name=yz"], &["Name=za"]),
        ("NameGlob: 'test*'", &["Name=test", "Name=test/1"], &["Name=atest", ""]),
        ("WorkDirUnder: /scratch", &["WorkDir=/scratch", "WorkDir=/home/..//scratch/./a"], &[]),
        (
            "WorkDirUnder: /scratch/",
            &["WorkDir=/../scratch"],
            &["WorkDir=/scratch2", "WorkDir=/scratch/../a"],
        ),
        ("WorkDirUnder: [/a, '/home/${User}']", &["WorkDir=/home/alice/x"], &["WorkDir=/home/bob", ""]),
        ("OutputUnder: /a", &["WorkDir=/a Output=out"], &["WorkDir=/a Output=../out"]),
        ("GpusMultipleOf: 4", &["Gres=gpu:2 Nodes=2", ""], &["Gres=gpu:2"]),
        ("TasksPerNodeMultipleOf: 4", &["TasksPerNode=8"], &[""]),
        ("MaxNameLength: 2", &["Name=éé", ""], &["Name=abc"]),
        ("MinNameLength: 2", &["Name=ab"], &["Name=a", ""]),
        ("NameLength: 2", &["Name=ab"], &["Name=abc"]),
    ]);
}

#[test]
fn tables_are_sets_and_a_map_is_the_set_of_its_keys() {
    check_criteria(&[
        ("User: {Table: staff}", &[""], &[]),
        ("Name: {Table: staff}", &["Name=bob"], &["Name=Bob", ""]),
        ("Partition: {Table: cores}", &["Partition=gpu"], &["Partition=short"]),
        ("Account: {Table: projects}", &["Account=m1", "Account=M1"], &["Account=m2"]),
    ]);
}

#[test]
fn criteria_nest() {
    check_criteria(&[
        ("Not: {Qos: a, Nodes: 2}", &["Qos=a"], &["Qos=a Nodes=2"]),
        ("Not: [{Qos: a}, {Nodes: 2}]", &[""], &["Qos=a", "Nodes=2"]),
        ("AnyOf: [{Qos: a}, {Not: {MaxNodes: 2}}]", &["Qos=a", "Nodes=3"], &["Nodes=2"]),
    ]);
    check_rules(&[
        ("MatchingCriteria: [{Qos: a}, {Qos: b}], Apply: {Reject: x}", "Qos=b", "refused"),
        ("Requirements: {RequireNot: {Qos: a}}", "Qos=a", "refused"),
        ("Requirements: {RequireAnyOf: [{Qos: a}, {Qos: b}]}", "Qos=b", ""),
        ("Requirements: [{RequireQos: a}, {RequireHolds: Nodes > 1}]", "Qos=a", "refused"),
    ]);
}

#[test]
fn a_test_of_a_list_holds_for_any_member() {
    check_criteria(&[
        ("Features: b", &["Features=a&b", "Features=a|b", "Features=[a*1&b*2]"], &["Features=ab", ""]),
        ("Features: None", &[""], &["Features=a"]),
        ("FeaturesRegexMatch: ^prm", &["Features=a,prm1"], &["Features=aprm"]),
        ("Gres: gpu", &["Gres=nic,gpu:v100:2"], &["Gres=gpu:0", "Gres=gpus"]),
        ("Gres: 'gpu:v100'", &["Gres=gpu:v100:2"], &["Gres=gpu:a100:2"]),
        ("Licenses: None", &["", "Licenses=a:0", "Licenses=a:"], &["Licenses=a"]),
        ("NodeList: n02", &["NodeList=n[01-03]"], &["NodeList=n[1-3]"]),
        ("ExcludeNodes: 'n[1-3]'", &["ExcludeNodes=m1,n3"], &["ExcludeNodes=n4"]),
        ("Groups: staff", &[""], &[]),
        ("GpuType: a100", &["Gres=gpu:v100:1,gpu:a100:1"], &["Gres=gpu:1"]),
    ]);
    check_rules(&[
        ("Requirements: {RequireGpuType: a100}", "Gres=gpu:v100:1,gpu:a100:1", "refused"),
        ("Requirements: {RequireGpuType: [a100, v100]}", "Gres=gpu:v100:1 GresPerJob=gpu:a100:1", ""),
        ("Requirements: {RequireGpuType: a100}", "Gres=gpu:1", ""),
        ("Requirements: {RequireFeatures: a}", "Features=a&b", ""),
    ]);
}

#[test]
fn flags_equal_false_when_not_set_but_for_requeue() {
    check_criteria(&[
        ("Exclusive: false", &["", "Oversubscribe=true"], &["Exclusive=true"]),
        ("Oversubscribe: true", &["Oversubscribe=true"], &[""]),
        ("Interactive: false", &[""], &["Interactive=true"]),
        ("Requeue: false", &["Requeue=false"], &["", "Requeue=true"]),
    ]);
}

#[test]
fn names_compare_as_slurm_compares_them() {
    check_criteria(&[
        ("Account: M1, Qos: Debug, Wckey: K", &["Account=m1 Qos=DEBUG Wckey=k"], &[]),
        ("QosRegexMatch: ^debug", &["Qos=DEBUG"], &[]),
        ("QosRegexMatch: ^DEBUG", &[], &["Qos=DEBUG"]),
        ("Partition: gpu", &[], &["Partition=GPU"]),
        ("Account: '${Comment}'", &["Account=m2 Comment=M2"], &[]),
    ]);
}

#[test]
fn slurms_defaults_are_visible_but_not_set() {
    check_criteria(&[
        ("Account: m1, Partition: batch, Qos: normal, TimeLimit: 60", &[""], &[]),
        ("Account: None, Partition: None, Qos: None, TimeLimit: None", &[""], &[]),
        ("AskedPartition: batch", &[], &[""]),
        ("Qos: low", &["Account=m2"], &["Account=m2 Partition=gpu"]),
        ("TimeLimit: 30", &["Partition=short"], &[]),
        ("TimeLimit: 20", &["Partition=short Qos=debug"], &["Qos=debug"]),
        ("MaxTimeLimit: 300d", &[], &["Partition=open", "Partition=unknown"]),
    ]);
    assert!(!matches("MaxTimeLimit: 300d", &without_facts("")));
    assert!(!matches("Partition: batch", &without_facts("")));
}

#[test]
fn who_made_the_call_can_be_tested() {
    let owner = "User: alice, Uid: 5001, Actor: alice, ActorIsAdmin: false, Cluster: tiny, Event: submit";
    assert!(matches(owner, &submission("")));
    let nothing = policy("");
    let queued = Queued::submit(&nothing, "");
    for actor in ["root", "operator"] {
        let update = queued.input.update(job("Name=x"), queued.record.clone(), actor);
        assert!(matches(&format!("User: alice, Actor: {actor}, ActorIsAdmin: true, Event: update"), &update));
    }
    check_criteria(&[("AccountAncestor: science", &["", "Account=M1", "Account=science"], &["Account=m2"])]);
}

#[test]
fn each_view_reads_its_own_job() {
    let policy = policy("defaults: {Comment: site}\npostprocess: {Apply: {ExecutionQos: low}}");
    let queued = Queued::submit(&policy, "Qos=high Features=a&b Reservation=r");
    let update: Input = queued.input.update(job("Nodes=4 Reservation= Gres=a,b"), queued.record, "alice");
    let holding = [
        "Qos: high, AskedQos: high, RequestQos: None, RecordQos: low",
        "Nodes: 4, AskedNodes: 4, RequestNodes: 4, RecordNodes: 1",
        "AskedComment: None, RecordComment: site",
        "AskedPartition: None, RecordPartition: batch, RecordAccountAncestor: physics",
        "RequestReservationSpecified: true, RequestReservation: None, Reservation: None",
        "RecordFeaturesRegexMatch: '^a&b$', RequestGresGlob: 'a,b', RecordFeatures: b",
        "Not: {AskedFeaturesRegexMatch: '^a&b$'}",
        "RequestCpusSpecified: false, RequestGpusSpecified: true",
    ];
    let cases = holding.map(|criteria| ([criteria], "true"));
    check(&cases, |[criteria]| matches(&format!("Event: update, {criteria}"), &update).to_string());
    check_criteria(&[
        ("RecordQos: None, RecordCpus: None, RequestQos: a", &["Qos=a"], &[]),
        ("AskedPartition: 'a,b'", &["Partition=a,b"], &["Partition=a"]),
    ]);
}

#[test]
fn the_plain_view_alone_sees_the_policys_writes() {
    let policy = policy(
        "defaults: {Comment: site}
postprocess:
  MatchingCriteria: {Comment: site, AskedComment: None, RequestComment: None}
  Apply: {ExecutionName: seen}",
    );
    assert_eq!(decide(&policy, &submission("")).job.text(Field::Name).unwrap(), "seen");
}

#[test]
fn the_script_and_the_environment_can_be_tested() {
    let mut input = submission("");
    input.request.set(Field::Script, "#!/bin/sh\nmodule load x\n");
    input.environment.insert("MODE".into(), "fast".into());
    assert!(matches("ScriptRegexMatch: 'module%s+load', 'Env[MODE]': fast, 'Env[OTHER]': None", &input));
    assert!(!matches("ScriptRegexMatch: mpirun", &input));

    let policy = policy("exempt: {'Env[MODE]': a, 'Env[MODE]Specified': true, Groups: b}");
    assert_eq!(policy.variables(), ["MODE"]);
    assert!(policy.reads(Field::Groups) && !policy.reads(Field::Script));
}
