//! What the `qos` and `accounts` sections may say, and what they may not.

use serde_json::json;

use super::{declared, read};
use crate::Import;

#[test]
fn every_spelling_reads_as_the_clean_one() {
    let qos = [
        ("{grptres: 'Nodes=3, CPU=2,'}", "{GrpTRES: 'cpu=2,node=3'}"),
        ("{GrpTRES: {mem: 1.5G, cpu: None}}", "{GrpTRES: 'mem=1536,cpu=-1'}"),
        ("{GrpCPUs: None, Flags: [], Description: }", "{GrpTRES: cpu=-1, Flags: None}"),
        ("{GrpTRES: [cpu=2], GrpNodes: 3}", "{GrpTRES: 'cpu=2,node=3'}"),
        ("{MaxWallDurationPerJob: 1-12}", "{MaxWall: 36h}"),
        ("{MaxWall: '0:29:01'}", "{MaxWall: 30}"),
        ("{MaxWall: UNLIMITED, GrpJobs: -1}", "{MaxWall: None, GrpJobs: None}"),
        ("{GraceTime: 2m}", "{GraceTime: 120}"),
        ("{flags: 'nodecay, DENYONLIMIT'}", "{Flags: [DenyOnLimit, NoDecay]}"),
        ("{UsageFactor: 1.000, Priority: 0}", "{UsageFactor: None, Priority: None}"),
        ("{MaxSubmitPU: '4'}", "{MaxSubmitJobsPerUser: 4}"),
    ];
    for (typed, clean) in qos {
        assert_eq!(declared(&format!("qos: {{Q: {typed}}}")), declared(&format!("qos: {{q: {clean}}}")));
    }
    let accounts = [
        ("{users: 'ann, ben,'}", "{Users: {ann: {}, ben: }}"),
        ("{Users: [ann, {ben: 3}]}", "{Users: {ann: {}, ben: {Fairshare: 3}}}"),
        ("{Users: {ann: {partition: 'x,y'}}}", "{Users: {ann: [{Partition: x}, {Partition: y}]}}"),
        ("{PARENT: Top, share: Parent}", "{Parent: top, Fairshare: parent}"),
        ("{QOS: 'Normal, debug', Coordinators: ann}", "{Qos: [debug, normal], Coordinators: [ann]}"),
    ];
    for (typed, clean) in accounts {
        let [typed, clean] = [typed, clean].map(|one| declared(&format!("accounts: {{a: {one}}}")));
        assert_eq!(typed, clean);
    }
}

#[test]
fn a_mistake_is_named() {
    let cases = [
        ("qos: {q: {Priorty: 1}}", "did you mean `Priority`?"),
        ("qos: {q: {Priority: high}}", "`high` is not a whole number"),
        ("qos: {q: {Priority: 4294967296}}", "Slurm cannot store 4294967296"),
        ("qos: {q: {MaxWall: 1, maxwall: 2}}", "duplicate key `maxwall`"),
        ("qos:\n  q:\n    MaxWall:", "`MaxWall` has no value"),
        ("qos: {q: {GrpJobs: ''}}", "`GrpJobs` has no value"),
        ("qos: {q: {GrpTRES: {}}}", "`GrpTRES` has no value"),
        ("qos: {q: {GrpTRES: {cpu: }}}", "`cpu=` is not a list of resources"),
        ("qos: {q: {Flags: ','}}", "`Flags` has no value"),
        ("accounts: {a: {Qos: }}", "cannot store an empty list"),
        ("qos: {q: {GrpTRES: cpu=8,mem=4G}}", "a comma needs quotes"),
        ("qos: {q: {LimitFactor: 0}}", "ignores a `LimitFactor` of 0"),
        ("qos: {q: {Description: fast 🚀}}", "as a question mark"),
        ("qos: {q: {MaxWall: soon}}", "`soon` is not a time"),
        ("qos: {q: {UsageFactor: -2}}", "`-2` is not a factor"),
        ("qos: {q: {GrpTRES: gpu=1}}", "unknown resource `gpu`"),
        ("qos: {q: {GrpTRES: cpu=1K}}", "only sizes take a unit"),
        ("qos: {q: {GrpTRES: cpu=1, GrpCPUs: 2}}", "`cpu` of `GrpTRES` is given twice"),
        ("qos: {q: {Flags: DenyOnLimits}}", "did you mean `DenyOnLimit`?"),
        ("qos: {q: {PreemptMode: [cancel, requeue]}}", "exclude each other"),
        ("qos: {q: {}, Q: {}}", "declared twice"),
        ("accounts: {a: {Parent: b}, b: {Parent: a}}", "do not lead to `root`"),
        ("accounts: {root: {Parent: a}}", "`root` has no parent"),
        ("accounts: {a: {Qos: []}}", "cannot store an empty list"),
        ("accounts: {a: {Qos: [x, +y]}}", "both replaces and changes"),
        ("accounts: {a: {Qos: [+x, -x]}}", "both added and removed"),
        ("accounts: {a: {Qos: x, DefaultQos: y}}", "`y` is not among those allowed"),
        ("accounts: {a: {Users: [ann, Ann]}}", "given twice"),
        (
            "accounts: {a: {Users: {u: {Default: true}}}, b: {Users: {u: {Default: true}}}}",
            "only one default",
        ),
    ];
    for (policy, expected) in cases {
        let said = read(policy).expect_err(policy).render(false);
        assert!(said.contains(expected), "{policy}:\n{said}");
    }
}

#[test]
fn a_name_that_sacctmgr_could_misread_is_refused_wherever_it_stands() {
    let places = [
        "qos: {NAME: {}}",
        "accounts: {NAME: {}}",
        "accounts: {a: {Parent: NAME}}",
        "accounts: {a: {DefaultQos: NAME}}",
        "accounts: {a: {Coordinators: [NAME]}}",
        "accounts: {a: {Users: {NAME: 1}}}",
        "accounts: {a: {Users: {u: {Partition: [NAME]}}}}",
    ];
    let long = "n".repeat(256);
    for name in
        ["a,b", "a b", "a=b", "a'b", "a\"b", "a;b", "a|b", "a\nb", "$(a)", "-i", "+a", "a%", "é", &long]
    {
        for place in places {
            let policy = place.replace("NAME", &json!(name).to_string());
            let said = read(&policy).expect_err(&policy).render(false);
            assert!(said.contains("cannot be a name"), "{policy}:\n{said}");
        }
    }
}

#[test]
fn what_is_imported_reads_back_the_same() {
    let accounting = declared(
        "
        qos:
          q: {Description: '12', MaxWall: 2-3, GraceTime: 61, UsageFactor: 0.25, GrpTRES: 'mem=1536,cpu=1'}
          '7': {Preempt: q, Flags: NoDecay, PreemptExemptTime: '1:00:30'}
        accounts:
          a: {Fairshare: parent, Qos: [+q, '-7'], Coordinators: ann, Users: {ann: {Default: true}}}
          b: {Parent: a, Users: {ann: [{Partition: x, MaxJobs: 0}, {GrpTRESMins: cpu=6000000}]}}
        ",
    );
    let Import { qos, accounts, left_out } = Import::of(&accounting);
    assert_eq!(left_out, [""; 0]);
    assert_eq!(declared(&json!({"qos": qos, "accounts": accounts}).to_string()), accounting);
}
