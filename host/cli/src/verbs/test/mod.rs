//! `jobweir test`: runs a policy's own tests, with coverage.

mod coverage;
mod expectation;
mod file;
mod junit;

use std::cell::Cell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use jobweir_policy::yaml::Reader;
use jobweir_policy::{ClusterFacts, Policy};
use jobweir_scenario::Step;
use serde::{Serialize, Serializer};
use serde_json::json;

use self::coverage::{Coverage, Report};
use self::expectation::Difference;
use self::file::{Case, TestFile};
use super::Outcome;
use crate::site::{self, Format, SiteOptions};
use crate::story::{BAD, GOOD, Story, plain};
use crate::words::count;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    site: SiteOptions,
    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Fail if the tests leave any queue, rule, set of criteria or requirement unreached
    #[arg(long)]
    require_coverage: bool,
    /// Files of tests, or folders of them [default: tests.yaml and tests/ beside the policy]
    files: Vec<PathBuf>,
}

/// How one test ended.
#[derive(Serialize)]
struct Verdict {
    name: String,
    place: String,
    passed: bool,
    differences: Vec<Difference>,
    /// The story up to the step that went wrong.
    #[serde(
        rename = "explanation",
        serialize_with = "without_colour",
        skip_serializing_if = "String::is_empty"
    )]
    story: String,
}

fn without_colour<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&anstream::adapter::strip_str(text))
}

pub fn run(options: Options) -> Result<Outcome> {
    let facts = options.site.facts()?;
    let (revision, policy_path) = (options.site.revision(&facts)?, options.site.policy_path()?);
    let policy = revision.policy();
    let has_rules = policy.script().is_none();
    ensure!(has_rules || !options.require_coverage, "`--require-coverage` cannot measure a Lua script");
    let mut coverage = Coverage::default();
    let (mut verdicts, have_run) = match cases(&options, &policy_path, policy, facts)? {
        Ok(cases) => (cases.iter().map(|case| judge(case, policy, &mut coverage)).collect(), true),
        Err(verdict) => (vec![verdict], false),
    };
    let report = coverage.report(policy.ir());
    if options.require_coverage && have_run {
        verdicts.extend(lack_of_coverage(&report));
    }
    if let Some(path) = &options.junit {
        let written = fs::File::create(path)
            .and_then(|file| junit::write(file, &policy_path.to_string_lossy(), &verdicts));
        written.with_context(|| format!("cannot write `{}`", path.display()))?;
    }
    let failures: Vec<_> = verdicts.iter().filter(|verdict| !verdict.passed).collect();
    let (passed, failed) = (verdicts.len() - failures.len(), failures.len());
    let mut out = anstream::stdout().lock();
    if options.site.format == Format::Json {
        let results = json!({"passed": passed, "failed": failed, "tests": verdicts, "coverage": report});
        writeln!(out, "{results:#}")?;
    } else {
        failures.iter().try_for_each(|verdict| writeln!(out, "{verdict}"))?;
        if have_run && has_rules {
            print_coverage(&mut out, &report)?;
        }
        let style = if failed == 0 { GOOD } else { BAD };
        writeln!(out, "{style}{passed} passed, {failed} failed{style:#}")?;
    }
    Ok(Outcome::finding_if(failed > 0))
}

/// Gaps in coverage as a failed test, so that a CI system that reads only the JUnit file sees why the run failed.
fn lack_of_coverage(report: &Report) -> Option<Verdict> {
    let first = report.gaps.first()?;
    let got =
        format!("{}, the first being that {}", count(report.gaps.len(), "gap"), plain(&first.description));
    let difference = Difference::new("coverage", "no gaps", got);
    Some(Verdict::new("--require-coverage".to_owned(), first.place.clone(), vec![difference], String::new()))
}

/// The tests; or, if there are none or their files have mistakes, one failure that says so.
fn cases(
    options: &Options,
    policy_path: &Path,
    policy: &Policy,
    facts: Arc<ClusterFacts>,
) -> Result<Result<Vec<Case>, Verdict>> {
    let cluster = options.site.cluster.is_some().then_some(facts);
    let beside = ["tests.yaml", "tests.yml", "tests"].map(|name| policy_path.with_file_name(name));
    let places = if options.files.is_empty() {
        beside.into_iter().filter(|path| path.exists()).collect()
    } else {
        options.files.clone()
    };
    let (mut reader, mut cases) = (Reader::default(), Vec::new());
    for place in places {
        for path in files_at(&place).with_context(|| format!("cannot list `{}`", place.display()))? {
            cases.extend(
                TestFile { reader: &mut reader, ir: policy.ir(), path: &path }.read(cluster.as_ref())?,
            );
        }
    }
    let failure = |place, got: &str, story| {
        Verdict::new(
            "the files of tests".to_owned(),
            place,
            vec![Difference::new("tests", "some, without mistakes", got)],
            story,
        )
    };
    Ok(match reader.finish() {
        Err(mistakes) => {
            let place = mistakes
                .iter()
                .next()
                .map(|first| format!("{}:{}", first.file, first.line))
                .unwrap_or_default();
            Err(failure(place, "mistakes", mistakes.render(true) + "\n"))
        }
        Ok(_) if cases.is_empty() => {
            let advice = "write them in tests.yaml beside the policy; `jobweir init` shows how\n";
            Err(failure(format!("{}:1", policy_path.display()), "none", advice.to_owned()))
        }
        Ok(_) => Ok(cases),
    })
}

/// The file itself, or the YAML files in a folder.
fn files_at(place: &Path) -> io::Result<Vec<PathBuf>> {
    if !place.is_dir() {
        return Ok(vec![place.to_owned()]);
    }
    let mut files =
        fs::read_dir(place)?.map(|entry| entry.map(|entry| entry.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|path| {
        path.extension()
            .is_some_and(|ending| ["yaml", "yml"].iter().any(|yaml| ending.eq_ignore_ascii_case(yaml)))
    });
    files.sort();
    Ok(files)
}

fn judge(case: &Case, policy: &Policy, coverage: &mut Coverage) -> Verdict {
    let verdict =
        |differences, story| Verdict::new(case.name.clone(), case.place.clone(), differences, story);
    let has_read = Cell::new(false);
    let read_file = |path: &str| {
        has_read.set(true);
        file_for(case, path)
    };
    let cannot_run =
        |what, expected, got: &str| verdict(vec![Difference::new(what, expected, plain(got))], String::new());
    let played = match case.scenario.play(policy, &read_file) {
        Ok(played) => played,
        Err(error) => return cannot_run("line", "one that Slurm takes", &format!("{error:#}")),
    };
    if case.script.is_some() && !has_read.get() {
        return cannot_run(
            "line",
            "one that names the `Script`, as in `sbatch job.sh`",
            "one that reads no script",
        );
    }
    played.steps.iter().flat_map(|step| &step.calls).for_each(|call| coverage.add(&call.trace));
    for (index, expected) in case.expected.iter().enumerate() {
        let differences = match played.steps.get(index) {
            Some(step) => differences(expected, step),
            None => vec![Difference::new("updates", "a job to update", "none: its submission was refused")],
        };
        if !differences.is_empty() {
            let stories =
                played.steps.iter().take(index + 1).map(|step| Story { ir: policy.ir(), step }.to_string());
            return verdict(differences, stories.collect());
        }
    }
    verdict(Vec::new(), String::new())
}

/// A file that a test's line names: its `Script`, else a file beside the tests, else a trivial script.
fn file_for(case: &Case, path: &str) -> io::Result<Vec<u8>> {
    match (&case.script, site::read_bytes(&case.folder.join(path))) {
        (Some(script), _) => Ok(script.as_bytes().to_vec()),
        (None, Err(error)) if error.kind() == io::ErrorKind::NotFound && path == "job.sh" => {
            Ok(b"#!/bin/sh\n".to_vec())
        }
        (None, read) => read,
    }
}

fn differences(expected: &[expectation::Expectation], step: &Step) -> Vec<Difference> {
    match expected {
        // One refused component refuses the whole job, so one expectation is about that component.
        [only] if step.is_refused() => step
            .calls
            .iter()
            .filter(|call| call.is_refused())
            .flat_map(|call| only.differences(&call.decision))
            .collect(),
        [only] => step.calls.iter().flat_map(|call| only.differences(&call.decision)).collect(),
        each if each.len() == step.calls.len() => each
            .iter()
            .zip(&step.calls)
            .flat_map(|(expected, call)| expected.differences(&call.decision))
            .collect(),
        each => {
            vec![Difference::new("components judged", each.len().to_string(), step.calls.len().to_string())]
        }
    }
}

fn print_coverage(out: &mut impl Write, report: &Report) -> io::Result<()> {
    if !report.gaps.is_empty() {
        writeln!(out, "not reached by any test:")?;
    }
    report.gaps.iter().try_for_each(|gap| writeln!(out, "  {}: {}", gap.place, plain(&gap.description)))?;
    let tallies = [
        (&report.rules, "queues and rules"),
        (&report.criteria, "criteria sets"),
        (&report.requirements, "requirements"),
    ];
    writeln!(
        out,
        "reached {}",
        tallies.map(|(tally, what)| format!("{}/{} {what}", tally.reached, tally.total)).join(", ")
    )
}

impl Verdict {
    fn new(name: String, place: String, differences: Vec<Difference>, story: String) -> Self {
        Self { name, place, passed: differences.is_empty(), differences, story }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{BAD}FAILED{BAD:#} {} ({})", plain(&self.name), plain(&self.place))?;
        for Difference { what, expected, got } in &self.differences {
            writeln!(f, "  {what}: expected {expected}, got {got}")?;
        }
        self.story.lines().try_for_each(|line| writeln!(f, "{}", format!("    {line}").trim_end()))
    }
}
