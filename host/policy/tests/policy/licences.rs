//! The `licenses` section.

use jobweir_policy::{Field, Policy, decide};

use crate::site::{Queued, check, outcome, policy, submission};

const UP: &str = "
licenses:
  scratch: {Description: Fast space, Aliases: [old, older], Paths: [/scratch, /s2/]}
  abaqus@db: {Aliases: aba}
  matlab:
";

fn down(how: &str) -> Policy {
    policy(&format!("licenses: {{fs: {{Paths: /fs, Resource: the disk, Down: {how}, Notice: till 3}}, b: }}"))
}

#[test]
fn a_job_gets_the_licences_that_it_meant_and_those_of_its_directory() {
    let cases = [
        (["WorkDir=/home"], ""),
        (["WorkDir=/scratch/a"], "Licenses=scratch"),
        (["WorkDir=/s2"], "Licenses=scratch"),
        (["WorkDir=/home/../scratch"], "Licenses=scratch"),
        (["WorkDir=/scratchy"], ""),
        (["WorkDir=/scratch Licenses=scratch:3"], ""),
        (["WorkDir=/scratch Licenses=scratch:0"], "Licenses=scratch"),
        (["WorkDir=/scratch Licenses=old:0"], "Licenses=scratch"),
        (["WorkDir=/scratch Licenses=matlab:2"], "Licenses=matlab:2,scratch"),
        (["Licenses=old"], "Licenses=scratch:1"),
        (["Licenses=old:2,matlab;older,scratch:4"], "Licenses=matlab,scratch:7"),
        (["Licenses=aba:2,old"], "Licenses=scratch:1,abaqus@db:2"),
        (["Licenses=old:2147483647,older"], "refused"),
        (["Licenses=old:-1"], "refused"),
        (["Licenses=Matlab"], "refused"),
        (["Licenses=matlab,other:0"], "refused"),
    ];
    let policy = policy(UP);
    check(&cases, |[job]| outcome(&decide(&policy, &submission(job))));
}

#[test]
fn alternatives_never_become_a_list_of_all() {
    let cases = [
        (["", "Licenses=matlab|scratch"], ""),
        (["", "Licenses=matlab|scratch WorkDir=/scratch"], ""),
        (["", "Licenses=matlab|old"], "refused"),
        (["", "Licenses=scratch|old"], "refused"),
        (["", "Licenses=matlab|abaqus@db WorkDir=/scratch"], "refused"),
        (["RemoveLicenses: matlab", "Licenses=matlab|scratch"], "Licenses=scratch"),
        (["RemoveLicenses: matlab", "Licenses=matlab|scratch|abaqus@db"], "refused"),
    ];
    check(&cases, |[action, job]| {
        let rule =
            if action.is_empty() { String::new() } else { format!("postprocess: {{Apply: {{{action}}}}}") };
        outcome(&decide(&policy(&format!("{UP}{rule}")), &submission(job)))
    });
    let told = decide(&policy(UP), &submission("Licenses=matlab|old")).messages.concat();
    assert!(told.contains("cannot keep the choice in `matlab|old`"), "{told}");
}

#[test]
fn an_unknown_licence_is_refused_with_the_list() {
    let decision = decide(&policy(UP), &submission("Licenses=matlab,ansys:2"));
    assert_eq!(
        decision.messages,
        ["unknown licence `ansys:2`\nthe licences here are:\n  scratch: Fast space\n  abaqus@db\n  matlab"]
    );
    assert_eq!(decision.refusal.unwrap().code, "ESLURM_INVALID_LICENSES");
}

#[test]
fn an_update_cannot_shed_the_licence_of_its_directory() {
    let policy = policy(UP);
    let mut job = Queued::submit(&policy, "WorkDir=/home");
    assert_eq!(job.writes("WorkDir=/scratch"), "Licenses=scratch");
    assert_eq!(job.writes("Licenses=aba"), "Licenses=abaqus@db:1,scratch");
    assert_eq!(job.writes("Licenses=other"), "refused");
    assert_eq!(job.writes("WorkDir=/home"), "Licenses=abaqus@db:1");
}

#[test]
fn a_resource_that_is_down_warns_or_holds() {
    for (how, changes, messages) in
        [("false", "Licenses=fs", 0), ("Warn", "Licenses=fs", 1), ("HOLD", "Hold=true Licenses=fs", 1)]
    {
        let decision = decide(&down(how), &submission("WorkDir=/fs"));
        assert_eq!((&*outcome(&decision), decision.messages.len()), (changes, messages), "{how}");
        assert!(decision.messages.iter().all(|it| it.starts_with("the disk (licence `fs`) is down: till 3")));
        let other = decide(&down(how), &submission("WorkDir=/home Licenses=b,fs:0"));
        assert!(other.changes.is_empty() && other.messages.is_empty());
    }
}

#[test]
fn an_outage_sees_a_licence_that_a_rule_adds() {
    let policy = policy("licenses: {fs: {Down: hold}}\npostprocess: {Apply: {AddLicenses: fs}}");
    assert_eq!(outcome(&decide(&policy, &submission(""))), "Hold=true Licenses=fs");
}

#[test]
fn an_update_holds_a_job_that_comes_to_a_held_resource_and_stops_none_that_was_there() {
    let (up, held) = (down("no"), down("hold"));
    assert_eq!(Queued::submit(&held, "WorkDir=/home").writes("WorkDir=/fs"), "Hold=true Licenses=fs");
    assert_eq!(Queued::submit(&held, "WorkDir=/home").writes("Licenses=fs"), "Hold=true");
    assert_eq!(Queued::submit(&held, "WorkDir=/fs").writes("WorkDir=/fs/b"), "");

    let mut earlier = Queued { policy: &held, ..Queued::submit(&up, "WorkDir=/fs") };
    let decision = earlier.update("WorkDir=/fs/b");
    assert!(decision.is_accepted() && decision.job.get(Field::Hold).is_none());
    assert_eq!(decision.messages, ["the disk (licence `fs`) is down: till 3"]);
}

#[test]
fn it_reads_alike_however_it_is_typed() {
    for keys in [
        "{Aliases: [a, b], Paths: [/x]}",
        "{aliases: 'a, b,', PATHS: ' /x/ ', down: None, notice: ''}",
        "{Aliases: [a, null, 'b,'], Paths: [/x, null, ''], Down: No, Description: }",
    ] {
        let policy = policy(&format!("licenses: {{x: {keys}}}"));
        assert_eq!(outcome(&decide(&policy, &submission("Licenses=a,b"))), "Licenses=x:2", "{keys}");
        assert_eq!(outcome(&decide(&policy, &submission("WorkDir=/x"))), "Licenses=x", "{keys}");
    }
}

#[test]
fn its_words_are_no_templates() {
    let policy = policy("licenses: {a: {Description: '${User}', Down: warn, Notice: '${Nope}'}}");
    assert!(decide(&policy, &submission("Licenses=a")).messages[0].ends_with(": ${Nope}"));
    assert!(decide(&policy, &submission("Licenses=b")).messages[0].ends_with("a: ${User}"));
}

#[test]
fn mistakes_are_named() {
    let names = |count| Vec::from_iter((0..count).map(|number| format!("n{number}"))).join(", ");
    for (section, mistake) in [
        ("[a, b]", "must be a map"),
        ("{'a:4': {}}", "`a:4` is not the name of one licence"),
        ("{a: {Aliases: b c}}", "`b c` is not the name of one licence"),
        ("{a: {Aliases: b}, b: {}}", "`b` already names a licence"),
        ("{a: {Path: /a}}", "did you mean `Paths`"),
        ("{a: {Paths: scratch}}", "is not an absolute path"),
        ("{a: {Paths: '/a, /b'}}", "is not one path"),
        ("{a: {Paths: /a/*}}", "is a pattern"),
        (&format!("{{{}: {{}}}}", "a".repeat(101)), "at most 100 bytes"),
        ("{a: {Down: true}}", "write `warn` or `hold`"),
        (&format!("{{a: {{Aliases: [{}]}}}}", names(17)), "at most 16 aliases"),
        (&format!("{{{}}}", names(1001)), "more than 1000 licences"),
    ] {
        let found = Policy::from_yaml(&format!("licenses: {section}")).unwrap_err().to_string();
        assert!(found.contains(mistake), "{section}: {found}");
    }
}

#[test]
fn the_largest_section_still_decides() {
    let name = |start: &str, n: usize| format!("{start}{n:099}");
    for (licences, aliases) in [(1000, 0), (500, 1), (58, 16)] {
        let entry = |n| {
            let aliases = Vec::from_iter((0..aliases).map(|alias| name("a", n * 16 + alias))).join(", ");
            format!("  {}: {{Aliases: [{aliases}], Paths: /p{n}, Down: warn}}\n", name("l", n))
        };
        let policy = policy(&format!("licenses:\n{}", (0..licences).map(entry).collect::<String>()));
        let decision = decide(&policy, &submission(&format!("WorkDir=/p7 Licenses={}", name("l", 5))));
        assert_eq!(outcome(&decision), format!("Licenses={},{}", name("l", 5), name("l", 7)));
    }
}
