//! Reads a file of tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jobweir_clients::Client;
use jobweir_policy::ir::{Ir, Stage};
use jobweir_policy::yaml::{Node, Reader};
use jobweir_policy::{ClusterFacts, Field, Kind, Release, Text, Value};
use jobweir_scenario::{SOME_DAY, Scenario, Update};

use super::expectation::{Expectation, ExpectedMessage};

/// The keys of a test that `defaults` can give too.
const SETTINGS: [&str; 8] =
    ["User", "Counts", "Release", "Now", "WorkDir", "Host", "Environment", "SpankOptions"];
const OWN_KEYS: [&str; 5] = ["Name", "Submit", "Script", "Expect", "Updates"];

/// One test.
pub struct Case {
    pub name: String,
    /// Its file and line.
    pub place: String,
    pub scenario: Scenario,
    pub script: Option<Text>,
    /// Where the files that its line names are.
    pub folder: PathBuf,
    /// For each step, one expectation for all components or one for each.
    pub expected: Vec<Vec<Expectation>>,
}

pub struct TestFile<'t> {
    pub reader: &'t mut Reader,
    pub ir: &'t Ir,
    pub path: &'t Path,
}

impl TestFile<'_> {
    /// The tests in the file. Mistakes go to the reader. [`super::Suite::add`] describes `facts`.
    pub fn read<E>(
        &mut self,
        text: &str,
        facts: impl FnOnce(Option<PathBuf>) -> Result<Arc<ClusterFacts>, E>,
    ) -> Result<Vec<Case>, E> {
        let Some(root) = self.reader.parse(&self.path.to_string_lossy(), text) else {
            return Ok(Vec::new());
        };
        let [version, own_cluster, defaults, tests] =
            self.reader.sections(&root, "a file of tests", ["version", "cluster", "defaults", "tests"]);
        self.reader.version(version);
        self.reader.time_zone = Some(self.ir.time_zone());
        let own_cluster = own_cluster.and_then(|node| self.reader.text(node));
        let cluster = facts(own_cluster.map(|path| self.folder().join(path.as_str())))?;
        let defaults = defaults.map_or([None; 8], |node| self.reader.members(node, "`defaults`", SETTINGS));
        let tests = tests.map_or(&[][..], |node| self.reader.list(node));
        if tests.is_empty() {
            self.reader.error_with(root.span, "this file has no tests", "list them under `tests`");
        }
        Ok(tests.iter().filter_map(|node| self.case(node, defaults, &cluster)).collect())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn case(
        &mut self,
        node: &Node,
        defaults: [Option<&Node>; 8],
        cluster: &Arc<ClusterFacts>,
    ) -> Option<Case> {
        let keys: [&str; 13] = std::array::from_fn(|index| {
            *OWN_KEYS.get(index).unwrap_or_else(|| &SETTINGS[index - OWN_KEYS.len()])
        });
        let [name, submit, script, expect, updates, settings @ ..] =
            self.reader.members(node, "a test", keys);
        let [user, counts, settings @ ..]: [_; 8] =
            std::array::from_fn(|index| settings[index].or(defaults[index]));
        let user = user.and_then(|node| self.user(node, cluster)).unwrap_or_else(|| "user".to_owned());
        let client = self.client(settings, &user, cluster);
        let mut expected = vec![self.expectations(expect)];
        let mut is_running = false;
        let mut steps = Vec::new();
        for node in updates.map_or(&[][..], |node| self.reader.list(node)) {
            let [line, actor, running, expect] =
                self.reader.members(node, "an update", ["Update", "Actor", "Running", "Expect"]);
            expected.push(self.expectations(expect));
            is_running |= running.and_then(|node| self.reader.flag(node)).unwrap_or(false);
            let actor = actor.and_then(|node| self.user(node, cluster));
            let line = self.needed(line, node, "Update");
            steps.extend(line.map(|line| Update { line: line.to_string(), actor, is_running }));
        }
        let line = self.needed(submit, node, "Submit")?;
        let words = shlex::split(&line)
            .or_else(|| self.reader.fail(submit?.span, "a quote in this line is never closed"))?;
        Some(Case {
            name: name.and_then(|node| self.reader.text(node)).unwrap_or(&line).to_string(),
            place: self.reader.place(node.span),
            scenario: Scenario {
                client,
                cluster: cluster.clone(),
                user,
                counts: self.counts(counts),
                words,
                updates: steps,
            },
            script: script.and_then(|node| self.reader.text(node).cloned()),
            folder: self.folder().to_owned(),
            expected,
        })
    }

    fn counts(&mut self, node: Option<&Node>) -> BTreeMap<Text, i64> {
        let mut counts = BTreeMap::new();
        for entry in node.map_or(&[][..], |node| self.reader.map(node, "`Counts`")) {
            if !self.ir.has_count(&entry.key) {
                self.reader.unknown(
                    entry.span,
                    "count",
                    &entry.key,
                    self.ir.counts.iter().map(|it| &it.rule.label),
                );
            }
            let jobs = self.reader.value(&entry.value, Kind::Count).and_then(|jobs| jobs.as_number());
            counts.extend(jobs.map(|jobs| (entry.key.clone(), jobs)));
        }
        counts
    }

    fn needed(&mut self, value: Option<&Node>, map: &Node, key: &str) -> Option<Text> {
        let value = value.or_else(|| self.reader.fail(map.span, format!("`{key}` is missing here")))?;
        self.reader.text(value).cloned()
    }

    fn user(&mut self, node: &Node, cluster: &ClusterFacts) -> Option<String> {
        let name = self.reader.text(node)?;
        if !cluster.users.is_empty() && !cluster.users.contains_key(name) && name != "root" {
            self.reader.unknown(node.span, "user", name, cluster.users.keys());
        }
        Some(name.to_string())
    }

    fn client(&mut self, settings: [Option<&Node>; 6], user: &str, cluster: &ClusterFacts) -> Client {
        let [release, now, work_dir, host, environment, spank_options] = settings;
        let reader = &mut *self.reader;
        let release = release.and_then(|node| {
            let parsed = reader.text(node)?.parse::<Release>();
            parsed.map_err(|error| reader.error(node.span, error.to_string())).ok()
        });
        let now = now.and_then(|node| reader.value(node, Kind::Moment)?.as_number());
        let variables = environment.map_or(&[][..], |node| reader.map(node, "`Environment`"));
        let environment: BTreeMap<_, _> = variables
            .iter()
            .filter_map(|entry| Some((entry.key.to_string(), reader.text(&entry.value)?.to_string())))
            .collect();
        let options = spank_options.map_or(&[][..], |node| reader.list(node));
        Client {
            release: release.or(cluster.release).unwrap_or_default(),
            now: now.unwrap_or(SOME_DAY),
            time_zone: if self.ir.settings.names_time_zone {
                self.ir.time_zone()
            } else {
                Client::default().time_zone
            },
            host: host.and_then(|node| Some(reader.text(node)?.to_string())),
            work_dir: work_dir
                .and_then(|node| reader.text(node))
                .map_or_else(|| format!("/home/{user}"), ToString::to_string),
            spank_options: options.iter().filter_map(|node| Some(reader.text(node)?.to_string())).collect(),
            environment,
            ..Client::default()
        }
    }

    fn expectations(&mut self, node: Option<&Node>) -> Vec<Expectation> {
        let expectations: Vec<_> =
            node.map_or(&[][..], Node::items).iter().map(|node| self.expectation(node)).collect();
        if expectations.is_empty() { vec![Expectation::default()] } else { expectations }
    }

    fn expectation(&mut self, node: &Node) -> Expectation {
        let keys = ["Queue", "Job", "Refused", "RefusedBy", "Warned", "Fault", "Environment"];
        let [queue, job, refused, refused_by, warned, fault, environment] =
            self.reader.members(node, "`Expect`", keys);
        let fields = job.map_or(&[][..], |node| self.reader.map(node, "`Job`"));
        let refused_by = refused_by.and_then(|node| self.label(node, "rule or queue", |_| true));
        let fault = fault.and_then(|node| self.expected_message(node)).unwrap_or_default();
        let implied = if refused_by.is_some() || fault != ExpectedMessage::Nothing {
            ExpectedMessage::Anything
        } else {
            ExpectedMessage::Nothing
        };
        let variables = environment.map_or(&[][..], |node| self.reader.map(node, "`Environment`")).iter();
        let variables = variables.filter_map(|it| {
            Some((
                it.key.clone(),
                if it.value.is_none() { Text::default() } else { self.reader.text(&it.value)?.clone() },
            ))
        });
        Expectation {
            variables: variables.collect(),
            queue: queue.map(|node| {
                if node.is_none() { None } else { self.label(node, "queue", |stage| stage == Stage::Queue) }
            }),
            job: fields.iter().filter_map(|entry| self.field(entry)).collect(),
            refused: refused.and_then(|node| self.expected_message(node)).unwrap_or(implied),
            warned: warned.and_then(|node| self.expected_message(node)),
            refused_by,
            fault,
        }
    }

    fn label(&mut self, node: &Node, what: &str, is_wanted: fn(Stage) -> bool) -> Option<Text> {
        let name = self.reader.text(node)?;
        let labels = self.ir.rules.iter().filter(|rule| is_wanted(rule.stage)).map(|rule| &rule.label);
        if !labels.clone().any(|label| label == name) {
            self.reader.unknown(node.span, what, name, labels);
        }
        Some(name.clone())
    }

    fn expected_message(&mut self, node: &Node) -> Option<ExpectedMessage> {
        match node.plain().and_then(|word| Kind::Flag.parse(word)) {
            Some(flag) => {
                Some(if flag == true.into() { ExpectedMessage::Anything } else { ExpectedMessage::Nothing })
            }
            None => self.reader.text(node).cloned().map(ExpectedMessage::This),
        }
    }

    fn field(&mut self, entry: &jobweir_policy::yaml::Entry) -> Option<(Field, Option<Value>)> {
        let Some(field) = Field::named(&entry.key).filter(|it| it.is_writable() && *it != Field::Arch) else {
            self.reader.unknown(entry.span, "writable field", &entry.key, Field::writable().map(Field::name));
            return None;
        };
        if entry.value.is_none() {
            return Some((field, None));
        }
        if field.kind().is_list() || field.kind() == Kind::Choice {
            let items = entry.value.items().iter().map(|item| self.reader.text(item).map(Text::as_str));
            return Some((field, Some(items.collect::<Option<Vec<_>>>()?.join(",").into())));
        }
        Some((field, Some(self.reader.value(&entry.value, field.kind())?)))
    }
}
