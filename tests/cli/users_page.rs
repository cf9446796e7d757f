//! `jobweir docs`.

use std::fs;

use super::licences::site;
use crate::product::{Folder, Ran, built, checkout, command};

/// Each command on a page, with its queue and all that the page says of that queue.
pub fn examples(page: &str) -> Vec<(&str, &str, &str)> {
    let mut examples = Vec::new();
    for section in page.split("\n### `").skip(1) {
        let (queue, rest) = section.split("\n## ").next().unwrap().split_once('`').unwrap();
        let lines = rest.split('`').filter(|code| code.starts_with("sbatch ") || code.starts_with("salloc"));
        examples.extend(lines.map(|line| (queue, line, rest)));
    }
    examples
}

fn page(policy: &str, cluster: &str) -> String {
    let folder = Folder::with(&[("policy.yaml", policy), ("cluster.yaml", cluster)]);
    let ran = folder.jobweir("docs --cluster cluster.yaml");
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stdout
}

fn at_site(name: &str, options: &[&str]) -> Ran {
    let mut docs = command(built("jobweir"));
    docs.args(["docs", "--cluster", "cluster.yaml"]).args(options);
    Ran::of(docs.current_dir(checkout("site-policies").join(name)))
}

#[track_caller]
fn says(page: &str, parts: &[&str]) {
    for part in parts {
        assert!(page.contains(part), "`{part}` is not in:\n{page}");
    }
}

#[test]
fn the_saved_page_is_current() {
    let ran = at_site("licences", &["--check", "users.md"]);
    assert_eq!((ran.status, &*ran.stdout), (0, "users.md is current\n"));
}

#[test]
fn every_queue_of_every_site_has_an_example_and_no_template() {
    for entry in fs::read_dir(checkout("site-policies")).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            let ran = at_site(entry.file_name().to_str().unwrap(), &[]);
            assert_eq!((ran.status, &*ran.stderr), (0, ""), "{entry:?}");
            assert!(!ran.stdout.contains("${") && !ran.stdout.contains("not known"), "{}", ran.stdout);
        }
    }
}

#[test]
fn a_page_that_the_policy_has_left_behind_fails_the_check() {
    let saved = fs::read_to_string(checkout("site-policies/licences/users.md")).unwrap();
    let check = "docs --cluster cluster.yaml --check users.md --policy new.yaml";
    for (from, to, told) in [
        ("UsageFactor: 2", "UsageFactor: 3", "| 3 |"),
        ("MinNodes: 64", "MinNodes: 65", "--nodes=65"),
        ("12h", "11h", "11:00:00"),
        ("Down: warn", "Down: false", "| up |"),
    ] {
        let folder = site(from, to);
        folder.write("users.md", &saved);
        let ran = folder.jobweir(check);
        assert!(ran.status == 1 && ran.stdout.contains(told), "{ran:?}");
    }
    let folder = site("# Licences that", "# Only a comment differs:");
    assert_eq!(folder.jobweir(check).status, 2, "there is no page yet");
    for (text, status) in [(format!("\u{feff}{}\r\n", saved.replace('\n', "\r\n")), 0), (saved + "more", 1)] {
        folder.write("users.md", text);
        assert_eq!(folder.jobweir(check).status, status);
    }
}

#[test]
fn an_example_gets_past_earlier_queues_and_later_rules() {
    let page = page(
        "tables: {staff: [ann]}
queues:
  closed: {MatchingCriteria: {Qos: old}, Apply: {Reject: use another}}
  own: {MatchingCriteria: {Qos: own, User: {Table: staff}}}
  either: {MatchingCriteria: {AnyOf: [{Partition: a}, {Partition: b}]}}
  small: {MatchingCriteria: {MaxNodes: 4}, Apply: {CapTimeLimit: 1h}}
  rest: {Requirements: {RequireTimeLimitSpecified: true}}
postprocess: {MatchingCriteria: {MinNodes: 5}, Requirements: {'RequireMinGres[gpu]': 2}}",
        "{}",
    );
    let lines =
        Vec::from_iter(examples(&page).into_iter().map(|(queue, line, _)| format!("{queue}: {line}")));
    let expected = [
        "own: sbatch --qos=own job.sh",
        "either: sbatch --partition=a job.sh",
        "small: sbatch --nodes=4 job.sh",
        "rest: sbatch --nodes=5 --time=10 --gres=gpu:2 job.sh",
    ];
    assert_eq!(lines, expected);
    says(&page, &["the job is refused: use another", "(not open to everyone)", "lowered to 1:00:00"]);
}

#[test]
fn the_charge_is_the_policy_s_or_else_the_cluster_s_and_is_never_made_up() {
    let page = page(
        "qos: {a: {UsageFactor: 0.25, MaxTRESPerJob: cpu=8}, b: {Priority: 1}, c: {UsageFactor: 1}}
queues:
  a: {MatchingCriteria: {Qos: a}}
  b: {MatchingCriteria: {Qos: x}, Apply: {ExecutionQos: B, ExecutionPartition: p}}
  c: {MatchingCriteria: {Qos: c}}
  d: {MatchingCriteria: {Qos: d}}
  e: {MatchingCriteria: {Qos: e}, Apply: {ExecutionQos: 'e_${Account}'}}
  f: {}",
        "qos: {a: {UsageFactor: 9, MaxNodes: 2, MaxCpus: 99}, b: {UsageFactor: 3}, c: {UsageFactor: 4}}
partitions: {p: {BillingWeights: {cpu: 1, gres/gpu: 20}}}",
    );
    says(
        &page,
        &[
            "usage factor 0.25 (QOS `a`)",
            "at most 8 CPUs and 2 nodes for a job (QOS `a`)",
            "usage factor 3 (QOS `b`)",
            "partition `p` bills 1 for each CPU plus 20 for each GPU",
            "usage factor 1 (QOS `c`)",
            "the usage factor that Slurm has for QOS `d`",
            "The policy sets no limit for this queue; Slurm's own",
            "depends on the job, and has the form `e_…`",
            "is the one that you ask for, or else your default",
        ],
    );
}

#[test]
fn it_tells_of_extensions_modes_options_and_bare_qos() {
    let cori = ["as the site's extension judges it", "a charge of their own", "`ChargeHours`: The charge"];
    says(&at_site("cori", &[]).stdout, &cori);
    says(&at_site("node-modes", &[]).stdout, &["| `MCDRAM` | `cache` | `flat`, `split`, `equal` |", "`48h`"]);
    let options = ["| `--image=VALUE` |", "--partition=services --image=registry.example.org/NAME job.sh"];
    says(&at_site("containers", &[]).stdout, &options);
    says(
        &page("qos: {a: {MaxWall: 1h, UsageFactor: 2}}", "{}"),
        &["| `a` | time limit at most 1:00:00 | 2 |"],
    );
}

#[test]
fn the_policy_s_text_stays_text() {
    let typed = r##""# <b>x</b>\n\n- [a](b) | `c` *d* _e_ {{f}} &lt;\e""##;
    let page = page(
        &format!(
            "licenses: {{a: {{Description: {typed}}}}}\n\
             queues: {{\"q`|\\n# r\": {{Description: {typed}, MatchingCriteria: {{Name: 'a; b'}}}}}}"
        ),
        "{}",
    );
    let shown = "&#35; &#60;b&#62;x&#60;/b&#62; - &#91;a&#93;(b) &#124; &#96;c&#96; &#42;d&#42; &#95;e&#95; \
                 &#123;&#123;f&#125;&#125; &#38;lt;";
    says(
        &page,
        &[&format!("\n{shown}\n"), &format!("| {shown} |"), "### `` q`| # r ``", "| `` q`\\| # r `` |"],
    );
    says(&page, &["`sbatch '--job-name=a; b' job.sh`"]);
}
