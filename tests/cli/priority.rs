//! `jobweir priority` without a cluster: from a policy alone, or from sshare's saved table.

use serde_json::{Value, json};

use crate::product::Folder;

/// Under Fair Tree: `big` has used more than its half, and within it alice more than bob.
const SSHARE: &str = "\
Account|User|Partition|RawShares|NormShares|RawUsage|NormUsage|EffectvUsage|FairShare|LevelFS
root||||0.000000|100000||1.000000||
 root|root||0|0.000000|0|0.000000|0.000000|0.250000|0.000000
 big|||1|0.500000|80000|0.800000|0.800000||0.625000
  big|alice||1|0.500000|60000|0.600000|0.750000|0.500000|0.666667
  big|bob|gpu|1|0.500000|20000|0.200000|0.250000|0.750000|2.000000
 small|||1|0.500000|20000|0.200000|0.200000||2.500000
  small|bob||1|1.000000|20000|0.200000|1.000000|1.000000|1.000000
";

/// One figure, to six places, of each association below the root, by its user or else its account.
fn column(report: &Value, when: &str, figure: &str) -> String {
    let cell = |one: &Value| {
        let name = one["user"].as_str().or(one["account"].as_str()).unwrap();
        one[when][figure].as_f64().map(|number| format!("{name} {number:.6}"))
    };
    report["associations"].as_array().unwrap().iter().filter_map(cell).collect::<Vec<_>>().join(", ")
}

fn report(sshare: &str, policy: &str, words: &str) -> Value {
    let folder = Folder::with(&[("sshare.txt", sshare), ("policy.yaml", policy)]);
    let ran = folder.jobweir(&format!("priority --format json {words}"));
    assert_eq!((ran.status, &*ran.stderr), (0, ""));
    ran.json()
}

/// The figures are those that a site's guide for account coordinators prints, from its own sshare.
#[test]
fn a_coordinator_divides_the_accounts_share_as_the_classic_algorithm_does() {
    let shares = |[head, a, b, c, d]: [u32; 5]| {
        let users = format!("{{head: {head}, s1: {a}, s2: {b}, s3: {c}, s4: {d}}}");
        let policy =
            format!("accounts: {{others: {{Fairshare: 301}}, team: {{Fairshare: 3, Users: {users}}}}}");
        report("", &policy, "--offline --policy policy.yaml --algorithm classic --account team")
    };
    assert_eq!(
        column(&shares([1; 5]), "proposed", "norm_shares"),
        "team 0.009836, head 0.001967, s1 0.001967, s2 0.001967, s3 0.001967, s4 0.001967"
    );
    let divided = shares([2, 3, 5, 0, 1]);
    assert_eq!(
        column(&divided, "proposed", "norm_shares"),
        "team 0.009836, head 0.001788, s1 0.002683, s2 0.004471, s3 0.000000, s4 0.000894"
    );
    assert_eq!(
        column(&divided, "proposed", "fair_share"),
        "team 1.000000, head 1.000000, s1 1.000000, s2 1.000000, s3 0.000000, s4 1.000000"
    );
}

#[test]
fn a_proposal_changes_only_the_shares_that_it_states() {
    let policy = "accounts: {big: {Fairshare: 9, Users: {alice: , carol: 2}}}";
    let report = report(SSHARE, policy, "--sshare sshare.txt --policy policy.yaml");
    assert_eq!(
        column(&report, "now", "fair_share"),
        "root 0.250000, alice 0.500000, bob 0.750000, bob 1.000000"
    );
    assert_eq!(
        column(&report, "proposed", "level_fs"),
        "root 0.000000, big 1.125000, alice 0.333333, bob 1.000000, small 0.500000, bob 1.000000"
    );
    assert_eq!(
        column(&report, "proposed", "fair_share"),
        "root 0.200000, alice 0.600000, bob 0.800000, carol 1.000000, bob 0.400000"
    );
    let carol = &report["associations"][4];
    assert_eq!((&carol["now"], &carol["proposed"]["level_fs"]), (&Value::Null, &json!("inf")));
}

#[test]
fn the_default_policy_is_the_proposal_if_it_declares_any_accounts() {
    let policy = "accounts: {big: {Fairshare: 9}}";
    for source in ["--sshare sshare.txt", "--offline"] {
        assert_eq!(report(SSHARE, policy, source), report(SSHARE, policy, &format!("{source} --policy .")));
    }
    let alone = report(SSHARE, "{}", "--sshare sshare.txt");
    assert_eq!(alone["associations"][0]["proposed"], Value::Null);
    assert_eq!(report(SSHARE, "queus: {}", "--sshare sshare.txt --no-policy"), alone);

    let ran = Folder::with(&[("sshare.txt", SSHARE), ("policy.yaml", "queus: {}")])
        .jobweir("priority --sshare sshare.txt");
    assert!(ran.status == 2 && ran.stderr.contains("--no-policy") && ran.stderr.contains("queus"), "{ran:?}");
}

#[test]
fn a_proposal_knows_a_user_in_any_letter_case() {
    let proposal = |user| {
        let policy = format!("accounts: {{BIG: {{Users: {{{user}: 9}}}}}}");
        report(SSHARE, &policy, "--sshare sshare.txt --policy policy.yaml")
    };
    assert_eq!(proposal("Alice"), proposal("alice"));
}

#[test]
fn accounts_that_move_take_their_usage_along() {
    let usage =
        |policy| column(&report(SSHARE, policy, "--sshare sshare.txt --policy ."), "proposed", "usage");
    let moved = usage("accounts: {small: {Parent: big}, big: {}}");
    assert!(moved.contains("big 100000.000000") && moved.contains("small 20000.000000"), "{moved}");

    let nested =
        "Account|User|RawShares|RawUsage\nroot|||30\n a||1|30\n  a|alice|1|10\n  b||1|20\n   b|bob|1|20\n";
    let swapped =
        report(nested, "accounts: {a: {Parent: b}, b: {Parent: root}}", "--sshare sshare.txt --policy .");
    assert_eq!(
        column(&swapped, "proposed", "usage"),
        "b 30.000000, bob 20.000000, a 10.000000, alice 10.000000"
    );

    let folder =
        Folder::with(&[("sshare.txt", nested), ("policy.yaml", "accounts: {a: {Parent: b}, b: {}}")]);
    let ran = folder.jobweir("priority --sshare sshare.txt --policy .");
    assert_eq!((ran.status, &*ran.stderr), (2, "error: account `a` would be below itself\n"));
}

#[test]
fn a_user_is_shown_with_the_accounts_above() {
    let report = report(SSHARE, "{}", "--sshare sshare.txt --user bob --account BIG");
    assert_eq!(column(&report, "now", "level_fs"), "big 0.625000, bob 2.000000");
    assert_eq!(report["associations"][1]["partition"], "gpu");
}

/// The table as sshare prints it without `-P`, with this width for the accounts.
fn fixed_width(first: usize) -> String {
    let row = |line: &str| {
        let (account, rest) = line.split_once('|').unwrap();
        format!(
            "{account:first$} {}\n",
            String::from_iter(rest.split('|').map(|cell| format!("{cell:>12} ")))
        )
    };
    let rule = "-".repeat(first) + &"|------------".repeat(9);
    let (header, rows) = SSHARE.split_once('\n').unwrap();
    [header, &rule].into_iter().chain(rows.lines()).map(row).collect()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = report(SSHARE, "{}", "--sshare sshare.txt");
    for saved in [
        format!("\u{feff}{}", SSHARE.replace('\n', "\r\n")),
        format!("$ sshare -a -l -m -P\n\n{SSHARE}\n\n"),
        SSHARE.replace('\n', "|\n"),
        SSHARE.replace('|', ","),
        SSHARE.replace('|', "\t").replace("60000\t", "60,000\t"),
        SSHARE.replace('|', ";").replace('.', ",").replace(";80000;", ";80.000;"),
        SSHARE.replace('\n', "\r"),
        fixed_width(20),
        format!("CLUSTER: one\n{}", SSHARE.replace("big", "Big")),
    ] {
        assert_eq!(report(&saved, "{}", "--sshare sshare.txt"), clean, "{saved}");
    }
}

#[test]
fn figures_that_slurm_has_not_recalculated_are_pointed_out() {
    let folder = Folder::with(&[(
        "sshare.txt",
        &SSHARE.replace("|60000|", "|10000|").replace("gpu|1|0.500000|20000|", "gpu|1|0.500000|70000|"),
    )]);
    let ran = folder.jobweir("priority --sshare sshare.txt");
    assert_eq!(ran.status, 0);
    assert!(ran.stderr.starts_with("note: sshare has another factor for 2 users: "), "{ran:?}");
}

#[test]
fn what_cannot_be_answered_is_refused_with_its_cause() {
    let partial: String = SSHARE.split_inclusive('\n').filter(|line| !line.starts_with("root")).collect();
    let without =
        |row: &str| String::from_iter(SSHARE.split_inclusive('\n').filter(|line| !line.contains(row)));
    for (table, words, cause) in [
        (SSHARE.replace('|', "  "), "", "there is no header with the column Account"),
        (
            fixed_width(8).replace(" small   ", " smalle+ "),
            "",
            "line 8 has `smalle+`, which sshare has cut short",
        ),
        (without("  big|alice"), "", "so rows are missing"),
        (without("small|"), "", "so rows are missing"),
        (SSHARE.replace("RawUsage", "Other"), "", "there is no column RawUsage"),
        (partial, "", "line 2 is not the account `root`"),
        (
            SSHARE.replace("  big|alice", "big|alice"),
            "",
            "line 5 is not indented under the accounts above it",
        ),
        (SSHARE.replace("|60000|", "|NaN|"), "", "line 5 has `NaN` for RawUsage"),
        (SSHARE[..SSHARE.len() - 12].to_owned(), "", "line 8 does not have the header's 10 columns"),
        (format!("{SSHARE}CLUSTER: two\n{SSHARE}"), "", "line 9 starts a second table"),
        (SSHARE.repeat(2), "", "line 9 starts a second table"),
        (SSHARE.replace("bob|gpu", "alice|"), "", "line 6 repeats an association"),
        (SSHARE.into(), "--policy typo.yaml", "account `small` names the parent `bug`, which is not in"),
        (SSHARE.into(), "--account huge", "there is no account `huge`"),
        (
            SSHARE.into(),
            "--user alice --account small",
            "user `alice` has no association in or below `small`",
        ),
        (SSHARE.into(), "--policy .", "declares no `accounts` and no `qos`"),
        (SSHARE.into(), "12", "cannot be used with"),
        (SSHARE.into(), "12x", "a job's id is a number"),
    ] {
        let typo = ("typo.yaml", "accounts: {small: {Parent: bug}}");
        let folder = Folder::with(&[("sshare.txt", &table), ("policy.yaml", "{}"), typo]);
        let ran = folder.jobweir(&format!("priority --sshare sshare.txt {words}"));
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(cause), "{cause}: {ran:?}");
    }
}
