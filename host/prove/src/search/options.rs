//! The options from which the search makes jobs: each size and name that a policy may turn on, in each spelling.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use jobweir_policy::ir::{Check, Claim, Expr, Rule};
use jobweir_policy::syntax::{names, resources};
use jobweir_policy::{ClusterFacts, Field, Kind, Policy, Text, UNLIMITED, Value};

/// How many names are taken from one table or one list of the facts.
const MAX_NAMES: usize = 12;
/// How many of a script's strings are tried as users.
const MAX_USERS: usize = 300;

/// One way to give a value. Both texts hold `{}` for it, and the second is empty if no update can give it.
type Spelling = (&'static str, &'static str);

/// The options that users combine, each with the fields whose constants are its values.
#[rustfmt::skip]
const TOPICS: &[(&[Field], &[Spelling])] = {
    use Field::*;
    &[
        (&[Partition], &[("--partition={}", "Partition={}")]),
        (&[Qos], &[("--qos={}", "QOS={}")]),
        (&[Account], &[("--account={}", "Account={}")]),
        (&[TimeLimit], &[("--time={}", "TimeLimit={}")]),
        (&[Nodes, NodesUpTo], &[("--nodes={}", "NumNodes={}"), ("--nodes={}", "NumNodes={}"), ("--nodes=1-{}", "")]),
        (&[Tasks, Cpus, CpusPerNode, TasksPerNode], &[("--ntasks={}", "NumTasks={}"), ("--ntasks-per-node={}", "")]),
        (&[CpusPerTask, Cpus, CpusPerNode], &[("--cpus-per-task={}", "CPUsPerTask={}"), ("--mincpus={}", "MinCPUsNode={}")]),
        (&[Memory, MemoryPerCpu, MemoryPerGpu, MemoryPerNode], &[
            ("--mem={}", "MinMemoryNode={}"), ("--mem-per-cpu={}", "MinMemoryCPU={}"), ("--mem-per-gpu={}", ""),
        ]),
        (&[Gpus, GpusPerNode], &[
            ("--gres=gpu:{}", "Gres=gpu:{}"), ("--gpus={}", ""), ("--gpus-per-node={}", ""), ("--gpus-per-task={}", ""),
        ]),
        (&[Gres], &[("--gres={}", "Gres={}")]),
        (&[Features, Arch], &[("--constraint={}", "Features={}")]),
        (&[Reservation], &[("--reservation={}", "ReservationName={}")]),
        (&[Licenses], &[("--licenses={}", "Licenses={}")]),
        (&[Interactive], &[(INTERACTIVE, "")]),
        (&[Exclusive], &[("--exclusive", ""), ("--oversubscribe", "")]),
        (&[Array], &[("--array=1-{}", "")]),
        (&[ArgumentCount], &[("+{}", "")]),
    ]
};

/// Stands for a job of salloc.
pub(super) const INTERACTIVE: &str = "salloc";

/// Comes before the number of the script's arguments.
pub(super) const ARGUMENTS: char = '+';
/// No longer text, and no more arguments, are made up.
pub(super) const LONGEST: usize = 5000;

/// One option with its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Choice {
    /// The index of its topic. A line has at most one option of each.
    pub topic: usize,
    /// The option without its value.
    pub spelling: String,
    pub word: String,
}

struct Topic {
    spellings: Vec<[String; 2]>,
    /// The values that are known to be of this option, and those of a script that only may be.
    values: [Vec<String>; 2],
    is_named: bool,
}

pub(super) struct Options {
    topics: Vec<Topic>,
    pub users: Vec<String>,
}

/// All that two policies and the facts name.
#[derive(Default)]
struct Constants {
    by_field: BTreeMap<Field, BTreeSet<Value>>,
    texts: BTreeSet<Text>,
    numbers: BTreeSet<i64>,
}

impl Constants {
    fn of(policies: [&Policy; 2], facts: &ClusterFacts) -> Self {
        let mut all = Self::default();
        for ir in policies.map(Policy::ir) {
            ir.constants(true).into_iter().for_each(|(field, values)| all.add(field, values));
            for test in ir.rules.iter().flat_map(Rule::tests) {
                let Claim::About(subject, Check::Length(_, limit)) = &test.claim else { continue };
                let Expr::Constant(Some(Value::Number(limit @ 2..))) = *ir.expression(*limit) else {
                    continue;
                };
                let lengths = (limit as usize - 1..=limit as usize + 1).filter(|length| *length <= LONGEST);
                subject
                    .field
                    .into_iter()
                    .for_each(|it| all.add(it, lengths.clone().map(|n| "x".repeat(n).into())));
            }
            let mentions = ir.rules.iter().flat_map(|rule| &rule.mentions);
            mentions.for_each(|mention| all.add(mention.field, [mention.text.clone().into()]));
            all.texts.extend(ir.tables.iter().flat_map(|table| table.keys().take(MAX_NAMES)).cloned());
            for mentions in ir.scripts.iter().map(|script| script.mentions()) {
                mentions.fields.iter().for_each(|field| all.add(*field, []));
                all.texts.extend(mentions.texts.iter().filter(|text| is_a_name(text)).cloned());
                all.numbers.extend(&mentions.numbers);
            }
        }
        let numbers = all.by_field.values().flatten().filter_map(Value::as_number);
        all.numbers.extend(Vec::from_iter(numbers));
        let named =
            |names: Vec<&Text>| Vec::from_iter(names.into_iter().take(MAX_NAMES).cloned().map(Value::from));
        all.add(Field::Partition, facts.partitions.keys().cloned().map(Value::from));
        all.add(Field::Qos, facts.qos.keys().cloned().map(Value::from));
        all.add(Field::Account, named(facts.accounts.keys().collect()));
        all.add(Field::User, named(facts.users.keys().collect()));
        for kind in facts.partitions.values().flat_map(|partition| &partition.nodes) {
            all.add(
                Field::Features,
                kind.features.iter().flat_map(|list| names::split(list)).map(Value::from),
            );
            let models = kind.gres.iter().flat_map(|list| resources::terms(list));
            all.add(
                Field::Gres,
                models.filter_map(|term| Some(format!("{}:{}", term.name, term.model?).into())),
            );
        }
        all
    }

    fn add(&mut self, field: Field, values: impl IntoIterator<Item = Value>) {
        self.by_field.entry(field).or_default().extend(values);
    }

    /// The values of some fields, and those that may be.
    fn values(&self, fields: &[Field]) -> [Vec<String>; 2] {
        let (kind, own) =
            (fields[0].kind(), fields.iter().filter_map(|field| self.by_field.get(field)).flatten());
        if kind.is_number() || fields == [Field::Array] {
            let usual: &[i64] = match kind {
                Kind::Minutes => &[30, 600, UNLIMITED],
                Kind::Megabytes => &[0, 1024, 65_536],
                _ => &[2, 4, 64],
            };
            // A script may count in hours or gigabytes.
            let unit = [(Kind::Minutes, 60), (Kind::Megabytes, 1024)].into_iter().find(|it| it.0 == kind);
            let of_scripts =
                self.numbers.iter().flat_map(|it| [*it, it.saturating_mul(unit.map_or(1, |it| it.1))]);
            let own = own.filter_map(Value::as_number).chain(usual.iter().copied());
            return [around(own, kind), around(of_scripts, kind)];
        }
        let own = own.filter_map(Value::as_text).filter(|text| is_a_name(text)).map(Text::to_string);
        let mut own = Vec::from_iter(own.chain(["other".to_owned()]));
        let others = self.texts.iter().map(Text::to_string);
        match fields[0] {
            Field::Partition if own.len() > 2 => own.push(own[..2].join(",")),
            Field::Gres => {
                own.push("gpu".to_owned());
                own.extend(Vec::from_iter(own.iter().map(|name| format!("{name}:2"))));
                return [own, others.map(|model| format!("gpu:{model}:1")).collect()];
            }
            _ => {}
        }
        [own, others.collect()]
    }
}

fn is_a_name(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-.:/&".contains(letter);
    text.chars().all(is_plain) && text.chars().any(|letter| letter.is_ascii_alphabetic())
}

/// Each number with its neighbours.
fn around(numbers: impl Iterator<Item = i64>, kind: Kind) -> Vec<String> {
    let least = i64::from(kind != Kind::Megabytes);
    let is_possible =
        |number: &i64| (least..1 << 30).contains(number) || *number == UNLIMITED && kind == Kind::Minutes;
    let all = numbers.flat_map(|number| [number.saturating_sub(1), number, number.saturating_add(1)]);
    let spell = |number: i64| if number == UNLIMITED { "UNLIMITED".to_owned() } else { number.to_string() };
    BTreeSet::from_iter(all.filter(is_possible)).into_iter().map(spell).collect()
}

impl Options {
    pub fn of(policies: [&Policy; 2], facts: &ClusterFacts) -> Self {
        let constants = Constants::of(policies, facts);
        let topic = |fields: &[Field], spellings| Topic {
            spellings,
            values: constants.values(fields),
            is_named: fields.iter().any(|field| constants.by_field.contains_key(field)),
        };
        let own = |(option, key): &Spelling| [(*option).to_owned(), (*key).to_owned()];
        let mut topics =
            Vec::from_iter(TOPICS.iter().map(|(fields, all)| topic(fields, all.iter().map(own).collect())));
        let is_other = |field: &&Field| {
            let has_option =
                field.is_stored() && field.row().option.starts_with("--") && **field != Field::Deadline;
            has_option && !field.is_gres() && TOPICS.iter().all(|(fields, _)| !fields.contains(field))
        };
        for field in constants.by_field.keys().filter(is_other) {
            let (row, is_flag) = (field.row(), field.kind() == Kind::Flag);
            let option = if is_flag { row.option.to_owned() } else { format!("{}={{}}", row.option) };
            let key = if is_flag || row.key.is_empty() { String::new() } else { format!("{}={{}}", row.key) };
            topics.push(topic(&[*field], vec![[option, key]]));
        }
        let [mut users, of_scripts] = constants.values(&[Field::User]);
        users.insert(0, "user".to_owned());
        users.retain(|user| user != "other");
        users.push("root".to_owned());
        let is_a_login =
            |name: &String| name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '_' | '-'));
        users.extend(of_scripts.into_iter().filter(is_a_login).take(MAX_USERS));
        Self { topics, users }
    }

    /// The same option with each smaller number, in ascending order.
    pub fn smaller(&self, choice: &Choice) -> Vec<Choice> {
        let numbers =
            self.topics[choice.topic].values.iter().flatten().filter_map(|it| it.parse::<i64>().ok());
        let word = |number: i64| choice.spelling.replace("{}", &number.to_string());
        let words =
            BTreeSet::from_iter(numbers).into_iter().map(word).take_while(|word| *word != choice.word);
        words.map(|word| Choice { word, ..choice.clone() }).collect()
    }

    /// An option for a submission or for an update. Those that a policy names are the likelier.
    pub fn pick(&self, rng: &mut Rng, is_update: bool) -> Option<Choice> {
        let topic = std::iter::repeat_with(|| rng.usize(..self.topics.len())).take(3);
        let topic = topic.reduce(|first, next| if self.topics[first].is_named { first } else { next })?;
        let Topic { spellings, values: [own, others], .. } = &self.topics[topic];
        let spelling = Some(&rng.choice(spellings)?[usize::from(is_update)]).filter(|it| !it.is_empty())?;
        let values = if others.is_empty() || rng.bool() { own } else { others };
        let word = spelling.replace("{}", rng.choice(values)?);
        Some(Choice { topic, spelling: spelling.clone(), word })
    }
}
