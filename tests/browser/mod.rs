//! The page of `jobweir replay --html`, in a real browser.

mod chromium;

use serde_json::json;

use crate::product::Folder;
use chromium::Chromium;

const OLD: &str = "
queues:
  regular: {MatchingCriteria: {Qos: regular}, Apply: {ExecutionQos: regular_1}}
  debug: {MatchingCriteria: {Qos: debug}, Requirements: {RequireMaxNodes: 2}, Apply: {ExecutionQos: debug}}
";

const NEW: &str = "
queues:
  large:
    MatchingCriteria: {Qos: regular, MinNodes: 100}
    Requirements: {RequireMaxNodes: 1000}
    Apply: {ExecutionQos: regular_0}
    EvaluationPriority: 10
  regular: {MatchingCriteria: {Qos: regular}, Apply: {ExecutionQos: regular_1}}
  debug: {MatchingCriteria: {Qos: debug}, Apply: {ExecutionQos: debug}}
  idle: {MatchingCriteria: {Qos: idle}, Apply: {ExecutionQos: low}}
";

const HEADER: &str = "JobID|JobName|User|Account|QOS|NNodes|Submit|Elapsed\n";

/// Runs of equal jobs: how many, their QOS, their nodes and their day. As text, the counts sort otherwise.
const RUNS: [(usize, &str, u32, u32); 4] =
    [(1100, "regular", 1, 1), (200, "regular", 100, 2), (30, "regular", 2000, 2), (9, "debug", 4, 20)];

fn history() -> String {
    let jobs = RUNS.iter().flat_map(|run| std::iter::repeat_n(run, run.0)).zip(1..);
    let rows = jobs.map(|((_, qos, nodes, day), id)| {
        format!("{id}|job|alice|m1|{qos}|{nodes}|2024-03-{day:02}T12:00:00|01:00:00\n")
    });
    HEADER.to_owned() + &rows.collect::<String>()
}

fn site(history: &str) -> Folder {
    Folder::with(&[("old.yaml", OLD), ("policy.yaml", NEW), ("jobs.txt", history)])
}

/// Opens the page of a replay, which must ask for nothing else and raise no complaint.
fn show(browser: &mut Chromium, folder: &Folder, options: &str) {
    let ran = folder.jobweir(&format!("replay {options} --html report.html jobs.txt"));
    assert!(ran.status < 2 || ran.stderr.contains("holds no job"), "{ran:?}");
    browser.open(&folder.path().join("report.html"));
    browser.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)");
    let fits = "document.documentElement.scrollWidth <= document.documentElement.clientWidth";
    assert_eq!(browser.evaluate(fits), true, "the page is wider than its window");

    let requests = browser.events("Network.requestWillBeSent");
    assert_eq!(requests.len(), 1, "{requests:?}");
    for complaint in ["Log.entryAdded", "Runtime.exceptionThrown"] {
        assert!(browser.events(complaint).is_empty(), "{:?}", browser.events(complaint));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_charts_show_the_right_counts_without_scripts() {
    let mut browser = Chromium::start();
    browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    show(&mut browser, &site(&history()), "--against old.yaml");

    assert!(browser.texts("th button").is_empty(), "the script ran");
    assert_eq!(browser.texts("h1"), ["239 of 1,339 jobs would change"]);
    assert_eq!(
        browser.texts("#flow > svg .ribbon"),
        ["regular → large: 200 jobs", "regular → (refused): 30 jobs", "(refused) → debug: 9 jobs"]
    );
    assert_eq!(browser.texts("#flow > svg .from .node text"), ["regular 230", "(refused) 9"]);
    assert_eq!(browser.texts("#flow details .ribbon.unchanged"), ["regular → regular: 1,100 jobs"]);

    let heights =
        "[...document.querySelectorAll('#flow > svg .to rect')].map(e => e.getBoundingClientRect().height)";
    let heights: [f64; 3] = serde_json::from_value(browser.evaluate(heights)).unwrap();
    for (height, jobs) in heights.iter().zip([200.0, 9.0, 30.0]) {
        assert!((height / heights[0] * 200.0 - jobs).abs() < 0.5, "{heights:?}");
    }

    assert_eq!(
        browser.texts("#timeline .changed .bar"),
        ["2024-03-02 12:00: 230 jobs", "2024-03-20 12:00: 9 jobs"]
    );
    assert_eq!(browser.texts("#causes td:nth-child(3)"), ["20,000", "60,000", "36"]);
    assert_eq!(browser.texts("#unused li"), ["queue idle"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_click_on_a_header_sorts_numbers_as_numbers() {
    let mut browser = Chromium::start();
    show(&mut browser, &site(&history()), "--against old.yaml");
    let cases = [
        (3, ["1,100", "200", "30", "9"]),
        (3, ["9", "30", "200", "1,100"]),
        (4, ["+200", "+21", "+9", "−230"]),
        (1, ["(refused)", "debug", "large", "regular"]),
    ];
    for (column, expected) in cases {
        browser.click(&format!("#queues th:nth-child({column})"));
        assert_eq!(browser.texts(&format!("#queues td:nth-child({column})")), expected);
    }
    assert_eq!(browser.texts("#queues td:nth-child(3)"), ["30", "9", "200", "1,100"], "rows stay whole");

    browser.click("#causes .command");
    let copied = browser.evaluate("getSelection().toString()");
    assert_eq!(copied, browser.texts("#causes .command")[0], "one click selects an example's line");
}

#[test]
#[ignore = "needs Chromium"]
fn what_users_typed_stays_text() {
    let mut browser = Chromium::start();
    for name in [
        "<script>window.ran=1</script>",
        "</style><img src=x onerror=window.ran=1>",
        "x\"'></title></svg><!-- &amp;",
    ] {
        let job = format!("1|{name}|{name}|{name}|regular|2000|2024-03-01T12:00:00|01:00:00\n");
        let folder = site(&format!("{HEADER}{job}2|{name}|alice|m1|regular|many|never|long\n"));
        show(&mut browser, &folder, "--against old.yaml");

        assert_eq!(browser.texts("#causes bdi"), [name; 3], "the job, its user and its account");
        assert!(browser.texts("#unreadable code")[0].contains(name));
        assert_eq!(browser.texts("script, style, img").len(), 2);
        assert_eq!(browser.evaluate("'ran' in window"), false);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_runs_no_script_but_its_own() {
    let mut browser = Chromium::start();
    show(&mut browser, &site(&history()), "");
    browser.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))",
    );
    assert_eq!(browser.evaluate("'ran' in window"), false);
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_makes_sense_without_a_baseline_or_dates_or_jobs() {
    let mut browser = Chromium::start();
    show(&mut browser, &site(&history()), "");
    assert_eq!(browser.texts("h1"), ["30 of 1,339 jobs would be refused"]);
    assert_eq!(browser.texts(".to .node text"), ["regular 1,100", "large 200", "debug 9", "(refused) 30"]);

    show(&mut browser, &site("JobID|QOS|NNodes\n1|regular|1\n"), "--against old.yaml");
    assert_eq!(browser.texts("h1"), ["None of 1 job would change"]);
    assert_eq!(browser.texts(".ribbon"), ["regular → regular: 1 job"]);
    assert!(browser.texts("#timeline p")[0].contains("no times of submission"));

    show(&mut browser, &site(HEADER), "--against old.yaml");
    assert_eq!(browser.texts("h1"), ["No jobs were found"]);
    assert!(browser.texts("svg").is_empty());
}

#[test]
#[ignore = "needs Chromium"]
fn many_queues_with_long_names_fit_the_page() {
    let name = |number| format!("{}_{number}", "realtime".repeat(12));
    let (mut policy, mut history) = ("queues:\n".to_owned(), HEADER.to_owned());
    for number in 1..=220 {
        policy += &format!(
            "  {}: {{MatchingCriteria: {{Qos: q{number}}}, Apply: {{ExecutionQos: x}}}}\n",
            name(number)
        );
        history +=
            &format!("{number}|{0}|{0}|{0}|q{number}|1|2024-03-01T12:00:00|01:00:00\n", "W".repeat(500));
    }
    let folder = site(&history);
    folder.write("policy.yaml", policy);
    folder.write("old.yaml", "queues: {all: {MatchingCriteria: {MinNodes: 1}, Apply: {ExecutionQos: y}}}");
    let mut browser = Chromium::start();
    show(&mut browser, &folder, "--against old.yaml");

    assert_eq!(browser.texts("#flow > svg .to .node text").last().unwrap(), "(other queues) 205");
    assert!(browser.texts("#queues td:first-child").contains(&name(220)));
    let clipped = "[...document.querySelectorAll('svg text')].filter(label => {
        const [inner, outer] = [label, label.ownerSVGElement].map(e => e.getBoundingClientRect());
        return inner.left < outer.left || inner.right > outer.right;
    }).map(label => label.textContent)";
    assert_eq!(browser.evaluate(clipped), json!([]));
}
