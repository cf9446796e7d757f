//! The suite that `README.md` specifies, which every language must pass alike.

use std::fs;
use std::thread;

use jobweir_engine::Field;

use super::build::assert_holds_no_local_path;
use super::languages::{self, Language, build_in, suite};
use super::site::{Site, named};
use crate::product::{Ran, cache_compiled_code};

/// The names of the jobs that make the guest go wrong, and what the user is then told.
pub const FAULTS: [(&str, &str); 3] =
    [("loop", "ran out of"), ("hoard", "ran out of"), ("throw", "told to fail")];

/// What slurmctld gives its threads.
const THREAD_STACK: usize = 1 << 20;

macro_rules! in_each_language {
    ($($test:ident),*) => {
        in_each_language!(rust, RUST: $($test),*);
        in_each_language!(c, C: $($test),*);
        in_each_language!(python, PYTHON: $($test),*);
        in_each_language!(js, JS: $($test),*);
        in_each_language!(go, GO: $($test),*);
    };
    ($module:ident, $language:ident: $($test:ident),*) => {
        mod $module {$(
            #[test]
            #[ignore = "needs the language's toolchain"]
            fn $test() {
                super::$test(&super::languages::$language);
            }
        )*}
    };
}

in_each_language!(
    a_new_extension_builds_and_passes_its_own_tests,
    every_case_passes,
    a_logged_line_is_explained,
    a_hook_reads_the_clusters_facts,
    a_row_of_a_large_file_is_looked_up_far_within_the_limits,
    a_failure_shows_where_it_happened,
    the_guests_complaints_stop_the_policy_from_loading,
    generated_names_stay_text,
    a_loop_a_memory_bomb_and_an_exception_each_refuse_one_job
);

fn a_new_extension_builds_and_passes_its_own_tests(language: &Language) {
    let folder = language.start("my-racks");
    let ran = Ran::of(&mut build_in(&folder.path().join("my-racks")));
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "./extension.wasm\n"), "{}", ran.stderr);
    if language.name == "rust" {
        assert_holds_no_local_path(&folder.path().join("my-racks/extension.wasm"));
    }
    let ran = folder.jobweir("test --policy my-racks");
    assert!(ran.status == 0 && ran.stdout.contains("3 passed"), "{ran:?}");
    let described = &folder.jobweir("extension inspect --policy my-racks --format json").json()["extensions"]
        [0]["description"];
    assert_eq!([&described["name"], &described["settings"]], ["my-racks", "{NodesPerRack: count}"]);
}

fn every_case_passes(language: &Language) {
    let cases = fs::read_to_string(suite("tests.yaml")).unwrap().matches("Submit:").count();
    let ran = language.conformance().jobweir("test");
    assert!(
        ran.status == 0 && ran.stdout.contains(&format!("{cases} passed")),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}

fn a_logged_line_is_explained(language: &Language) {
    let ran = language.conformance().jobweir("explain -- sbatch -J wörld");
    assert!(ran.status == 0 && ran.stdout.contains("hello, wörld"), "{ran:?}");
}

fn a_hook_reads_the_clusters_facts(language: &Language) {
    let folder = language.conformance();
    folder.write("cluster.yaml", super::frozen::CLUSTER);
    let ran = folder.jobweir("explain --cluster cluster.yaml --user alice -- sbatch -J hardware");
    assert!(ran.status == 0 && ran.stdout.contains("-> gpu:a100:4 vision,"), "{ran:?}");
}

fn a_row_of_a_large_file_is_looked_up_far_within_the_limits(language: &Language) {
    let (folder, rows) =
        (language.conformance(), String::from_iter((0..50_000).map(|it| format!("p{it},x,{it}\n"))));
    folder.write("data/bank.csv", format!("Account,Note,Left\n{rows}"));
    let tests = "tests:
  - {Submit: sbatch -J balance -A p49999, Expect: {Job: {Comment: 49999 left}}}
  - {Submit: sbatch -J balance -A none, Expect: {Job: {Comment: None}}}";
    folder.write("tests.yaml", tests);
    let ran = folder.jobweir("test");
    assert!(ran.status == 0 && !ran.stdout.contains("warning"), "{ran:?}");
    folder.write("data/bank.csv", "Account,Left\np1,1\np2\n");
    let ran = folder.jobweir("explain -- sbatch -J balance -A p1");
    assert!(ran.status == 1 && ran.stdout.contains("`bank.csv`: the row on line 3"), "{ran:?}");
}

fn a_failure_shows_where_it_happened(language: &Language) {
    let ran = language.conformance().jobweir("explain -- sbatch -J throw");
    assert!(ran.stdout.contains(language.source), "{ran:?}");
    let calls = ran.stdout.matches(&format!("traceback: {}:", language.source)).count();
    assert!(calls > 0 || ["rust", "c"].contains(&language.name), "{ran:?}");
}

fn the_guests_complaints_stop_the_policy_from_loading(language: &Language) {
    let (folder, policy) = (language.conformance(), fs::read_to_string(suite("policy.yaml")).unwrap());
    for (right, wrong, words) in [
        ("NodesPerRack: 16", "NodesPerRack: 0", "`NodesPerRack` must be at least 1"),
        ("NodesPerRack: 16", "NodesPerRack: many", "`many`"),
        ("[-even, -pär]", "[-even, '']", "an ending cannot be empty"),
        ("Files: data", "Files: data/notes", "there is no `projects.txt` under `Files`"),
    ] {
        folder.write("policy.yaml", policy.replace(right, wrong));
        let ran = folder.jobweir("explain -- sbatch");
        assert!(ran.status == 2 && ran.stderr.contains(words), "{words}: {ran:?}");
    }
}

fn generated_names_stay_text(language: &Language) {
    let (folder, account) = (language.conformance(), r#"a"}:\#${user}é"#);
    folder.write("data/projects.txt", format!("physics\r\n{account}\r\n"));
    cache_compiled_code();
    let decision = Site::load(&folder).submit(named("a").with(Field::Account, account));
    assert_eq!(decision.queue.as_deref(), Some(format!("project-{account}").as_str()), "{decision:?}");
}

fn a_loop_a_memory_bomb_and_an_exception_each_refuse_one_job(language: &Language) {
    cache_compiled_code();
    let site = Site::load(&language.conformance());
    let jobs = move || {
        let harmless = site.submit(named("harmless"));
        assert!(harmless.is_accepted(), "{harmless:?}");
        for (name, words) in FAULTS {
            let decision = site.submit(named(name));
            let message = decision.messages.concat();
            println!("{name}: {message}");
            assert!(decision.refusal.is_some_and(|refusal| refusal.is_fault) && decision.writes.is_empty());
            assert!(["`guest`", "`greet`", words].iter().all(|part| message.contains(part)));
            assert_eq!(site.submit(named("harmless")), harmless, "after {name}");
        }
    };
    thread::Builder::new().stack_size(THREAD_STACK).spawn(jobs).unwrap().join().unwrap();
}
