//! Turns a past call back into the commands that make it, and those into a `jobweir explain` line.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jobweir_clients::{Client, typing};
use jobweir_policy::syntax::dates;
use jobweir_policy::{Field, Input, Job, Text, Value, printable};

use crate::{Scenario, Update, as_typed};

impl Scenario {
    /// A call with only the fields to `keep`. An update follows a submission of what had been asked. Among the
    /// `variables` may be SPANK options, by their keys.
    pub fn of_call(
        input: &Input,
        keep: impl Fn(Field) -> bool,
        variables: &BTreeMap<Text, Text>,
        time_zone: &TimeZone,
    ) -> Self {
        let typed = |job: &Job| {
            let mut job = job.only(&keep);
            // A date is typed as the clocks show it.
            for field in [Field::Begin, Field::Deadline] {
                let shown = job.number(field).map(|at| at.saturating_add(dates::offset(at, time_zone)));
                job.put(field, shown.map(Into::into));
            }
            job
        };
        let (submitted, updates) = match &input.record {
            None => (typed(&input.request), Vec::new()),
            Some(record) => {
                let request = typed(&input.request);
                let keyed = request.only(|field| !field.row().key.is_empty());
                let line = match request.get(Field::Hold) {
                    Some(Value::Flag(true)) if keyed.fields().is_empty() => "hold".to_owned(),
                    Some(Value::Flag(false)) if keyed.fields().is_empty() => "release".to_owned(),
                    Some(Value::Flag(true)) => typing::update(&keyed.with(Field::Hold, true)),
                    _ => typing::update(&keyed),
                };
                let update = Update {
                    line,
                    actor: (input.actor != input.user).then(|| input.actor.to_string()),
                    is_running: record.started,
                };
                (typed(&record.asked()), vec![update])
            }
        };
        Self {
            counts: input.counts.clone(),
            client: Client {
                now: input.now,
                release: input.release,
                time_zone: time_zone.clone(),
                host: submitted.text(Field::SubmitHost).map(ToString::to_string),
                ..Client::default()
            },
            cluster: input.cluster.clone(),
            user: input.user.to_string(),
            words: typing::submission(&submitted, variables),
            updates,
        }
    }

    /// The command that plays it, for bash or zsh. `options` come first.
    pub fn explain_line(&self, options: impl Iterator<Item = String>, needs_time: bool) -> String {
        let client = &self.client;
        let is_usual_release = client.release == self.cluster.release.unwrap_or_default();
        let has_deadline = self.words.iter().any(|word| word.starts_with(Field::Deadline.row().option));
        let update = self.updates.first();
        let own = [
            (!self.user.is_empty()).then(|| format!("--user={}", self.user)),
            (needs_time || has_deadline).then(|| format!("--now={}", client.now)),
            (!is_usual_release).then(|| format!("--slurm-version={}", client.release)),
            client.host.as_ref().map(|host| format!("--host={host}")),
            update.map(|update| format!("--update={}", update.line)),
            update.and_then(|update| Some(format!("--actor={}", update.actor.as_ref()?))),
            update.filter(|update| update.is_running).map(|_| "--running".to_owned()),
        ];
        let mut words = vec!["jobweir".to_owned(), "explain".to_owned()];
        words.extend(options.chain(own.into_iter().flatten()));
        words.extend(self.counts.iter().map(|(name, jobs)| format!("--count={name}={jobs}")));
        words.push("--".to_owned());
        words.extend(self.words.iter().cloned());
        shell_line(&words)
    }
}

/// Words as one line for bash or zsh. Plain quotes would pass control characters on to a terminal, so a word that has
/// any is spelled `$'...'`.
pub fn shell_line(words: &[String]) -> String {
    let escape = |byte: u8| match byte {
        b'\n' => r"\n".to_owned(),
        b' '..=b'~' if !br"\'!".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let spelled = |word: &String| match word.contains(printable::is_unsafe) {
        true => format!("$'{}'", word.bytes().map(escape).collect::<String>()),
        false => as_typed(word).into_owned(),
    };
    Vec::from_iter(words.iter().map(spelled)).join(" ")
}
