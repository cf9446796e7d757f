//! The service-level keys of the `qos` section.

use jobweir_policy::{Field, Policy, decide};

use crate::site::{Queued, check, job, outcome, policy, submission};

/// Each case is the entries of `qos`, a job of alice's and the outcome.
#[track_caller]
fn check_levels(cases: &[([&str; 2], &str)]) {
    check(cases, |[qos, job]| outcome(&decide(&policy(&format!("qos: {{{qos}}}")), &submission(job))));
}

#[test]
fn any_one_list_opens_a_qos() {
    check_levels(&[
        (["hi: {Access: {Users: bob}}", "Qos=hi"], "refused"),
        (["hi: {Access: {Users: bob}}", "Qos=low"], ""),
        (["hi: {Access: {Users: bob}}", "Qos=low,hi"], "refused"),
        (["normal: {Access: {Users: bob}}", ""], "refused"),
        (["hi: {Access: {Users: {Table: staff}}}", "Qos=hi"], ""),
        (["hi: {Access: {Users: bob, Groups: staff}}", "Qos=hi"], ""),
        (["hi: {Access: {Accounts: science}}", "Qos=hi"], ""),
        (["hi: {Access: {Accounts: science}}", "Qos=hi Account=m2"], "refused"),
        (["hi: {Access: {Partitions: gpu}}", "Qos=hi Partition=gpu"], ""),
        (["hi: {Access: {Partitions: gpu}}", "Qos=hi Partition=gpu,batch"], "refused"),
    ]);
}

#[test]
fn a_job_does_not_take_its_account_s_default_to_another_account() {
    let listed = policy("qos: {low: {Access: {Accounts: m2}}}");
    assert_eq!(Queued::submit(&listed, "Account=m2").writes("Account=m1"), "Qos=normal");
    let granted = policy("qos: {low: {Reservations: {Names: own}}}");
    assert_eq!(Queued::submit(&granted, "").writes("Account=m2 Reservation=own"), "refused");
}

#[test]
fn names_are_taken_as_people_type_them() {
    check_levels(&[
        (["HI: {ACCESS: {Users: bob}}", "Qos=Hi"], "refused"),
        (["hi: {Access: {Users: 'bob, alice,'}}", "Qos=hi"], ""),
        (["hi: {Access: {Accounts: [M2, Physics]}}", "Qos=hi"], ""),
        (["hi: {Access: {Users: '${User}'}}", "Qos=hi"], "refused"),
        (["Hi: {defaultfor: {Users: alice}}", ""], "Qos=hi"),
        (["hi: {access: {users: bob}}", "Qos=hi"], "refused"),
        (["hi: {defaultfor: {ACCOUNTS: m1}}", ""], "Qos=hi"),
        (
            [
                "a: {reservations: {names: own, requirements: {RequireMaxNodes: 1}}}",
                "Qos=a Reservation=own Nodes=2",
            ],
            "refused",
        ),
    ]);
}

#[test]
fn the_most_personal_default_wins() {
    let [user, group, account, partition] = [
        "u: {DefaultFor: {Users: alice}}",
        "g: {DefaultFor: {Groups: hpc}}",
        "a: {DefaultFor: {Accounts: physics}}",
        "p: {DefaultFor: {Partitions: batch}}",
    ];
    check_levels(&[
        ([&[user, group, account, partition].join(", "), ""], "Qos=u"),
        ([&[partition, account, group].join(", "), ""], "Qos=g"),
        ([&[account, partition].join(", "), ""], "Qos=a"),
        ([&[account, partition].join(", "), "Account=m2"], "Qos=p"),
        ([partition, "Partition=gpu"], ""),
        ([user, "Qos=debug"], ""),
        ([&format!("{account}, b: {{DefaultFor: {{Accounts: m1}}}}"), ""], "Qos=a"),
    ]);
}

#[test]
fn a_default_comes_before_the_queues_and_a_list_after_them() {
    let policy = policy(
        "qos: {logical: {DefaultFor: {Users: alice}}, hi: {Access: {Accounts: m1}}}\n\
         defaults: {Qos: other}\n\
         queues: {q: {MatchingCriteria: {Qos: logical}, Apply: {ExecutionQos: hi}}}",
    );
    check(&[([""], "Qos=hi"), (["Account=m2"], "refused")], |[job]| {
        outcome(&decide(&policy, &submission(job)))
    });
}

#[test]
fn the_deadline_is_the_target_and_the_time_limit_from_submission() {
    let policy = policy("qos: {special: {QueueTimeTarget: '1:00:00'}}");
    let at_1000 = |job: &str| {
        let mut input = submission(job);
        input.now = 1000;
        input
    };
    let cases = [
        (["Qos=special TimeLimit=120"], "Deadline=11800"),
        (["Qos=special"], "Deadline=8200 TimeLimit=60"),
        (["Qos=special Partition=open"], "refused"),
        (["Qos=special TimeLimit=120 Deadline=9000"], ""),
        (["TimeLimit=120"], ""),
    ];
    check(&cases, |[job]| outcome(&decide(&policy, &at_1000(job))));
}

#[test]
fn no_update_starts_the_clock_again() {
    let policy = policy("qos: {special: {QueueTimeTarget: 1h}}");
    let mut queued = Queued::submit(&policy, "Qos=special TimeLimit=120");
    let deadline = queued.record.job.number(Field::Deadline);
    queued.input.now += 1800;
    assert_eq!(queued.writes("TimeLimit=150"), "");
    assert_eq!(queued.writes("TimeLimit=151"), "refused");
    assert_eq!(queued.writes("TimeLimit=unlimited"), "refused");
    assert_eq!(queued.writes("TimeLimit=300 TimeMin=150"), "");
    assert_eq!(queued.writes("TimeMin=151"), "refused");
    assert_eq!(queued.writes("Qos=normal"), "");
    assert!(queued.update_as("operator", job("Qos=special")).is_accepted());
    assert_eq!(queued.record.job.number(Field::Deadline), deadline);
}

#[test]
fn a_personal_reservation_needs_a_qos_that_names_it() {
    let qos = "a: {Reservations: {Names: 'own_*', Requirements: {RequireMaxNodes: 2}}}, b: {Reservations: {Names: own_b}}";
    check_levels(&[
        ([qos, "Qos=a Reservation=own_a Nodes=2"], ""),
        ([qos, "Qos=a Reservation=own_a Nodes=3"], "refused"),
        ([qos, "Qos=b Reservation=own_b Nodes=3"], ""),
        ([qos, "Qos=b Reservation=own_a"], "refused"),
        ([qos, "Qos=a,normal Reservation=own_a"], "refused"),
        ([qos, "Qos=a Reservation=x,own_a,y"], ""),
        ([qos, "Qos=a Reservation=x,own_a,y Nodes=3"], "refused"),
        ([qos, "Qos=b Reservation=own_b,"], ""),
        ([qos, "Qos=b Reservation=own_b,own_a"], "refused"),
        ([qos, "Qos=a Reservation=x,y Nodes=3"], ""),
    ]);
}

#[test]
fn a_default_that_its_own_list_refuses_is_pointed_out() {
    let warnings = |keys: &str| {
        let policy = policy(&format!("qos: {{hi: {{{keys}}}}}"));
        Vec::from_iter(policy.warnings().iter().map(|warning| warning.message.clone()))
    };
    assert_eq!(
        warnings("Access: {Users: alice}, DefaultFor: {Users: [alice, bob]}"),
        ["`bob` gets QOS `hi` by default, but has no access to it"]
    );
    for open in ["Users: alice, Accounts: m2", "Users: {Table: staff}", "Partitions: batch"] {
        assert_eq!(warnings(&format!("Access: {{{open}}}, DefaultFor: {{Users: bob}}")), [""; 0], "{open}");
    }
}

#[test]
fn each_mistake_is_named() {
    let cases = [
        (["qos: [a]"], "`qos` must be a map of keys to values"),
        (["qos: {a: {Access: {}}}"], "`Access` names nobody"),
        (["qos: {a: {Access: [jon]}}"], "`Access` must be a map of keys to values"),
        (["qos: {a: {Access: {User: jon}}}"], "unknown key `User`"),
        (["qos: {a: {Access: {Users: jon jill}}}"], "`jon jill` is not one name"),
        (["qos: {a: {Access: {Users: jon}, access: {Users: jill}}}"], "`Access` is given twice"),
        (
            ["qos: {a: {DefaultFor: {Accounts: m1}}, b: {DefaultFor: {Accounts: M1}}}"],
            "`M1` already has a default QOS",
        ),
        (["qos: {a: {QueueTimeTarget: soon}}"], "`soon` is not a time"),
        (["qos: {a: {QueueTimeTarget: unlimited}}"], "a target is from a minute to a year"),
        (["qos: {a: {Reservations: {Requirements: {RequireMaxNodes: 1}}}}"], "`Reservations` needs `Names`"),
        (["qos: {a: {Reservations: {Names: 'a,b'}}}"], "a reservation's name has no comma or space"),
        (["qos: {a: {Reservations: {Names: a_* b_*}}}"], "a reservation's name has no comma or space"),
        (["qos: {a: {Access: {Users: jon, users: jill}}}"], "`Users` is given twice"),
        (["qos: {a: {DefaultFor: {Accounts: proj*}}}"], "`proj*` is a pattern, and not a name"),
        (
            ["qos: {a: {Access: {Users: jon}}}\npreprocess: {Label: qos/a/access, Apply: {Warn: x}}"],
            "the label `qos/a/access` is taken",
        ),
    ];
    check(&cases, |[text]| {
        let found = Policy::from_yaml(text).err().unwrap_or_default();
        found.iter().map(|mistake| mistake.message.clone()).collect::<Vec<_>>().join("; ")
    });
}
