//! Runs a policy's own tests, with coverage.

mod coverage;
mod expectation;
mod file;
mod junit;
mod warnings;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use jobweir_explain::{BAD, Explanation, GOOD, count};
use jobweir_policy::printable::escaped;
use jobweir_policy::yaml::Reader;
use jobweir_policy::{ClusterFacts, Policy};
use jobweir_scenario::Step;
use serde::{Serialize, Serializer};

use self::coverage::{Coverage, Report};
use self::expectation::{Difference, Expectation};
use self::file::{Case, TestFile};
use self::warnings::Warnings;

type ReadFile = fn(&Path) -> io::Result<Vec<u8>>;

/// The tests of one policy, from any number of files.
pub struct Suite<'s> {
    policy: &'s Policy,
    reader: Reader,
    cases: Vec<Case>,
}

/// How all the tests ended. It displays as the failures, the coverage and the totals.
#[derive(Serialize)]
pub struct Results {
    passed: usize,
    /// How many tests failed.
    pub failed: usize,
    tests: Vec<TestResult>,
    coverage: Report,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip)]
    shows_coverage: bool,
}

/// How one test ended.
#[derive(Serialize)]
struct TestResult {
    name: String,
    place: String,
    passed: bool,
    differences: Vec<Difference>,
    /// Why the policy decided as it did, up to the step that went wrong.
    #[serde(serialize_with = "without_colour", skip_serializing_if = "String::is_empty")]
    explanation: String,
}

fn without_colour<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&anstream::adapter::strip_str(text))
}

impl<'s> Suite<'s> {
    /// A suite with no tests yet.
    pub fn new(policy: &'s Policy) -> Self {
        Self { policy, reader: Reader::default(), cases: Vec::new() }
    }

    /// Adds the tests in a file. `facts` gives the cluster's facts, from the path under the file's `cluster` key.
    pub fn add<E>(
        &mut self,
        path: &Path,
        text: &str,
        facts: impl FnOnce(Option<PathBuf>) -> Result<Arc<ClusterFacts>, E>,
    ) -> Result<(), E> {
        self.cases
            .extend(TestFile { reader: &mut self.reader, ir: self.policy.ir(), path }.read(text, facts)?);
        Ok(())
    }

    /// Runs the tests. If there are none, or their files have mistakes, the result is one failure that says so.
    pub fn run(self, policy_path: &Path, require_coverage: bool, read: ReadFile) -> Results {
        let Self { policy, reader, cases } = self;
        let failure = |place, got: &str, explanation| {
            let difference = Difference::new("tests", "some, without mistakes", got);
            (
                vec![TestResult::new("the files of tests".to_owned(), place, vec![difference], explanation)],
                false,
            )
        };
        let (mut coverage, mut warnings) = (Coverage::default(), Warnings::default());
        let (mut tests, have_run) = match reader.finish() {
            Err(mistakes) => {
                let place = mistakes.iter().next().map(|first| format!("{}:{}", first.file, first.line));
                failure(place.unwrap_or_default(), "mistakes", mistakes.render(true) + "\n")
            }
            Ok(_) if cases.is_empty() => {
                let advice = "write them in tests.yaml beside the policy; `jobweir init` shows how\n";
                failure(format!("{}:1", policy_path.display()), "none", advice.to_owned())
            }
            Ok(_) => (
                cases.iter().map(|case| judge(case, policy, (&mut coverage, &mut warnings), read)).collect(),
                true,
            ),
        };
        let coverage = coverage.report(policy.ir());
        tests.extend(lack_of_coverage(&coverage).filter(|_| require_coverage && have_run));
        let passed = tests.iter().filter(|test| test.passed).count();
        let shows_coverage = have_run && policy.script().is_none();
        Results {
            passed,
            failed: tests.len() - passed,
            tests,
            coverage,
            warnings: warnings.lines(),
            shows_coverage,
        }
    }
}

/// Gaps in coverage as a failed test, so that a CI system that reads only the JUnit file sees why the run failed.
fn lack_of_coverage(report: &Report) -> Option<TestResult> {
    let first = report.gaps.first()?;
    let got =
        format!("{}, the first being that {}", count(report.gaps.len(), "gap"), escaped(&first.description));
    let difference = Difference::new("coverage", "no gaps", got);
    Some(TestResult::new(
        "--require-coverage".to_owned(),
        first.place.clone(),
        vec![difference],
        String::new(),
    ))
}

fn judge(
    case: &Case,
    policy: &Policy,
    (coverage, warnings): (&mut Coverage, &mut Warnings),
    read: ReadFile,
) -> TestResult {
    let result = |differences, explanation| {
        TestResult::new(case.name.clone(), case.place.clone(), differences, explanation)
    };
    let has_read = Cell::new(false);
    let read_file = |path: &str| {
        has_read.set(true);
        file_for(case, path, read)
    };
    let cannot_run = |what, expected, got: &str| {
        result(vec![Difference::new(what, expected, escaped(got))], String::new())
    };
    let played = match case.scenario.play(policy, &read_file) {
        Ok(played) => played,
        Err(error) => return cannot_run("line", "one that Slurm takes", &format!("{error:#}")),
    };
    if case.script.is_some() && !has_read.get() {
        let expected = "one that names the `Script`, as in `sbatch job.sh`";
        return cannot_run("line", expected, "one that reads no script");
    }
    played.steps.iter().flat_map(|step| &step.calls).for_each(|call| {
        coverage.add(&call.trace);
        warnings.add(&call.trace, &case.place);
    });
    for (index, expected) in case.expected.iter().enumerate() {
        let differences = match played.steps.get(index) {
            Some(step) => differences(expected, step),
            None => vec![Difference::new("updates", "a job to update", "none: its submission was refused")],
        };
        if !differences.is_empty() {
            let steps = played.steps.iter().take(index + 1);
            return result(
                differences,
                steps.map(|step| Explanation(policy.ir(), step).to_string()).collect(),
            );
        }
    }
    result(Vec::new(), String::new())
}

/// A file that a test's line names: its `Script`, else a file beside the tests, else a trivial script.
fn file_for(case: &Case, path: &str, read: ReadFile) -> io::Result<Vec<u8>> {
    match (&case.script, read(&case.folder.join(path))) {
        (Some(script), _) => Ok(script.as_bytes().to_vec()),
        (None, Err(error)) if error.kind() == io::ErrorKind::NotFound && path == "job.sh" => {
            Ok(b"#!/bin/sh\n".to_vec())
        }
        (None, read) => read,
    }
}

fn differences(expected: &[Expectation], step: &Step) -> Vec<Difference> {
    if expected.len() != 1 && expected.len() != step.calls.len() {
        let [expected, got] = [expected.len(), step.calls.len()].map(|count| count.to_string());
        return vec![Difference::new("components judged", expected, got)];
    }
    // One refused component refuses the whole job, so a single expectation is about that component.
    let only_refused = expected.len() == 1 && step.is_refused();
    let calls = step.calls.iter().filter(|call| !only_refused || call.is_refused());
    calls.zip(expected.iter().cycle()).flat_map(|(call, expected)| expected.differences(call)).collect()
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tests.iter().filter(|test| !test.passed).try_for_each(|test| writeln!(f, "{test}"))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {}", escaped(warning)))?;
        if self.shows_coverage {
            let Report { rules, criteria, requirements, gaps } = &self.coverage;
            if !gaps.is_empty() {
                writeln!(f, "not reached by any test:")?;
            }
            gaps.iter().try_for_each(|gap| writeln!(f, "  {}: {}", gap.place, escaped(&gap.description)))?;
            let [rules, sets, required] =
                [rules, criteria, requirements].map(|it| format!("{}/{}", it.reached, it.total));
            writeln!(f, "reached {rules} queues and rules, {sets} criteria sets, {required} requirements")?;
        }
        let style = if self.failed == 0 { GOOD } else { BAD };
        writeln!(f, "{style}{} passed, {} failed{style:#}", self.passed, self.failed)
    }
}

impl TestResult {
    fn new(name: String, place: String, differences: Vec<Difference>, explanation: String) -> Self {
        Self { name, place, passed: differences.is_empty(), differences, explanation }
    }
}

impl fmt::Display for TestResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{BAD}FAILED{BAD:#} {} ({})", escaped(&self.name), escaped(&self.place))?;
        for Difference { what, expected, got } in &self.differences {
            writeln!(f, "  {what}: expected {expected}, got {got}")?;
        }
        self.explanation.lines().try_for_each(|line| writeln!(f, "{}", format!("    {line}").trim_end()))
    }
}
