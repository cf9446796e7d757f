//! From the words of `scontrol update`, `hold` or `release` to the request that they send.

pub(crate) mod keys;
mod slots;
mod words;

use jobweir_policy::syntax::hosts::{self, HostListError};
use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, Job, UNLIMITED, Value, packed};

use self::keys::ValueKind;
use self::words::Setting;
use crate::error::{quoted, refuse};
use crate::slots::Slots;
use crate::submit::without_prefixes;
use crate::values::numbers::{self, UNSET_16, UNSET_32};
use crate::values::{after, dates, durations, is_any, keywords, nodes};
use crate::{Client, LineError, limits};

/// The request that the words of an update send, for a job with this record.
pub fn read(client: &Client, line: &str, record: &Job) -> Result<(Job, Slots), LineError> {
    if line.len() > limits::OPTION_BYTES {
        refuse!("the update is longer than {} KiB", limits::OPTION_BYTES >> 10);
    }
    let Some(words) = shlex::split(line) else { refuse!("a quote in {} is never closed", quoted(line)) };
    let words = without(without(&words, "scontrol"), "update");
    // A job's id may follow these.
    if let [verb] | [verb, _] = words
        && is_any(verb, &["hold", "uhold", "release"])
    {
        if let Some(setting) = words.iter().find(|word| word.contains('=') && after(word, "job").is_none()) {
            refuse!("`{verb}` is an update of its own, and cannot be followed by {}", quoted(setting));
        }
        return Ok((Job::new().with(Field::Hold, !is_any(verb, &["release"])), Slots::default()));
    }
    let settings = words::settings(words, client.release)?;
    if settings.iter().all(|setting| setting.key.reads == ValueKind::Selector)
        && !words.iter().any(|word| words::resets_accrue_time(word))
    {
        refuse!("the update changes nothing; give it as Key=value, such as `TimeLimit=30`");
    }
    let mut update = Update { client, record, request: Job::new() };
    settings.iter().try_for_each(|setting| update.apply(setting))?;
    let mut slots = slots::build(&settings);
    // A priority other than 0 sets the nice value to 0, even where Slurm then refuses it.
    if settings.iter().any(|setting| setting.key.reads == ValueKind::Priority)
        && update.request.get(Field::Hold).is_none()
    {
        slots.number(
            "nice",
            Some(update.request.number(Field::Nice).map_or(UNSET_32, |nice| nice + (1 << 31))),
        );
        update.request.set(Field::Nice, 0);
    }
    Ok((update.request, slots))
}

fn without<'a>(words: &'a [String], first: &str) -> &'a [String] {
    words.split_first().filter(|(word, _)| is_any(word, &[first])).map_or(words, |(_, rest)| rest)
}

struct Update<'a> {
    client: &'a Client,
    record: &'a Job,
    request: Job,
}

impl Update<'_> {
    fn apply(&mut self, setting: &Setting) -> Result<(), LineError> {
        let Setting { key, sign, value } = setting;
        let is_admin_comment = key.field == Some(Field::AdminComment);
        if is_admin_comment && !self.client.is_admin {
            refuse!(
                "only an administrator may set `AdminComment`: Slurm refuses this before the policy sees it"
            );
        }
        if key.name == "BurstBuffer" && !(self.client.is_admin && value.is_empty()) {
            refuse!(
                "Slurm refuses this before the policy sees it: only an administrator may clear `BurstBuffer`, \
                 and nobody may set it"
            );
        }
        match sign {
            _ if key.reads == ValueKind::TimeLimit && (sign.is_some() || value.starts_with(['+', '-'])) => {
                let limit = self.shifted_time_limit(*sign, value)?;
                self.request.set(Field::TimeLimit, limit);
            }
            // scontrol sends the sign as part of the text.
            Some('+') if is_admin_comment && !self.client.release.refuses_admin_comment_append() => {
                self.request.set(Field::AdminComment, format!("+={value}"));
            }
            Some(sign) => refuse!("`{}` cannot be changed with `{sign}=`", key.name),
            None if self.set(key.reads, key.field, value).is_some() => {}
            None => refuse!("`{}` takes {}, not {}", key.name, key.reads.expects(), quoted(value)),
        }
        Ok(())
    }

    /// Puts a value into the request, if it can be read.
    fn set(&mut self, reads: ValueKind, field: Option<Field>, text: &str) -> Option<()> {
        let value = match reads {
            ValueKind::Nodes => return self.set_nodes(text),
            ValueKind::Sharing => {
                packed::put_shared(&mut self.request, Some(switch(text)?.cast_unsigned()));
                return Some(());
            }
            ValueKind::Reserved => return self.set_reserved(field, text),
            ValueKind::Priority => (numbers::below(text, UNSET_32)? == 0).then_some(true.into()),
            // Slurm ignores it for a job that is no array.
            ValueKind::Throttle => {
                let tasks = Some(numbers::leading_or_zero(text).0).filter(|tasks| *tasks >= 0)?;
                self.record
                    .get(Field::ArrayThrottle)
                    .map(|_| if tasks == 0 { UNLIMITED } else { tasks }.into())
            }
            ValueKind::Switches => {
                let wait = text.split_once('@').and_then(|(_, wait)| durations::minutes(wait));
                wait.into_iter().for_each(|wait| self.request.set(Field::SwitchWait, wait));
                Some(numbers::leading_or_zero(text).0.into())
            }
            ValueKind::PerGpu => per_gpu(field, text).map(Value::from),
            _ => Some(self.value(reads, field, text)?),
        };
        if reads == ValueKind::Megabytes {
            // The two share one member of the request.
            self.request.put(Field::Memory, None);
            self.request.put(Field::MemoryPerCpu, None);
        }
        field.into_iter().for_each(|field| self.request.put(field, value.clone()));
        Some(())
    }

    fn value(&self, reads: ValueKind, field: Option<Field>, text: &str) -> Option<Value> {
        let text_if = |is_valid: bool| is_valid.then(|| text.into());
        match reads {
            ValueKind::Short => numbers::below(text, UNSET_16).map(Value::from),
            ValueKind::Long => numbers::below(text, UNSET_32).map(Value::from),
            ValueKind::Offset => numbers::offset(text).map(Value::from),
            ValueKind::Minutes if text.starts_with('-') && text != "-1" => None,
            ValueKind::Minutes | ValueKind::TimeLimit => durations::minutes(text).map(Value::from),
            ValueKind::Seconds => numbers::below(text, UNSET_32).map(|seconds| ((seconds + 59) / 60).into()),
            // A start in the past is now.
            ValueKind::Moment if field == Some(Field::Begin) => {
                dates::moment(text, self.client).map(|at| at.max(self.client.now).into())
            }
            ValueKind::Moment => dates::moment(text, self.client).map(Value::from),
            ValueKind::Megabytes => numbers::below(text, i64::MAX).map(|size| numbers::memory(size).into()),
            ValueKind::Cpus => {
                let (fewest, most) = numbers::range(text)?;
                (fewest > 0 && most.is_none_or(|most| most >= fewest)).then(|| fewest.into())
            }
            ValueKind::Switch if field.is_some() => switch(text).map(|number| (number != 0).into()),
            ValueKind::Switch => switch(text).map(Value::from),
            ValueKind::Requeue => numbers::below(text, UNSET_16).map(|number| (number != 0).into()),
            ValueKind::MailType => keywords::mail_type(text).map(Value::from),
            ValueKind::Hosts => text_if(hosts::check(text) != Err(HostListError::TooLong)),
            ValueKind::Gres if is_any(text, &["help", "list"]) => None,
            // Each of these adds to what the same update has already asked for per node.
            ValueKind::Gres | ValueKind::Tres => {
                let earlier = self.request.text(Field::Gres).filter(|_| field == Some(Field::Gres));
                let prefix = self.client.release.gres_prefix();
                let read = text.split(',').filter_map(|term| match reads {
                    ValueKind::Tres => resources::after_prefix(term, prefix),
                    _ => Some(term),
                });
                let list =
                    Vec::from_iter(earlier.map(|earlier| earlier.as_str()).into_iter().chain(read)).join(",");
                (list.matches(',').count() <= limits::RESOURCES).then(|| without_prefixes(&list).into())
            }
            // The controller folds these two before it calls the plugin.
            _ if matches!(field, Some(Field::Account | Field::Wckey)) => {
                Some(text.to_ascii_lowercase().into())
            }
            _ => Some(text.into()),
        }
    }

    fn set_nodes(&mut self, text: &str) -> Option<()> {
        let (fewest, most) = match text {
            "0" => (0, None),
            _ if is_any(text, &["all"]) => return Some(()),
            _ if !self.client.release.sends_both_ends_of_nodes() => numbers::range(text)?,
            _ => nodes::count(text, self.client.release).map(|(fewest, most)| (fewest, Some(most)))?,
        };
        self.request.set(Field::Nodes, fewest);
        most.into_iter().for_each(|most| self.request.set(Field::NodesUpTo, most));
        Some(())
    }

    fn set_reserved(&mut self, field: Option<Field>, text: &str) -> Option<()> {
        let count = if matches!(text, "-1" | "*") { None } else { Some(numbers::below(text, UNSET_16)?) };
        let threads = if field == Some(Field::ThreadSpec) { packed::THREADS } else { 0 };
        packed::put_core_spec(&mut self.request, count.map(|count| count.cast_unsigned() | threads));
        Some(())
    }

    /// `TimeLimit=+5` and `TimeLimit-=5`, which scontrol works out from the job's record.
    fn shifted_time_limit(&self, sign: Option<char>, text: &str) -> Result<i64, LineError> {
        let (adds, amount) = match sign {
            Some(sign) => (sign == '+', text),
            None => (text.starts_with('+'), &text[1..]),
        };
        let shift =
            durations::minutes(amount).filter(|shift| *shift != UNLIMITED && !amount.starts_with('-'));
        let Some(shift) = shift else {
            refuse!("`TimeLimit` takes {}, not {}", ValueKind::TimeLimit.expects(), quoted(amount));
        };
        match self.record.number(Field::TimeLimit) {
            None | Some(UNLIMITED) => refuse!("the job has no time limit to add to or take from"),
            Some(present) if adds => Ok(present.saturating_add(shift)),
            Some(present) if shift <= present => Ok(present - shift),
            Some(present) => refuse!("cannot take {shift} minutes from a time limit of {present}"),
        }
    }
}

/// The count for GPUs in a list, as the plugin reads it.
fn per_gpu(field: Option<Field>, list: &str) -> Option<i64> {
    let count = resources::per_gpu(list)?;
    Some(if field == Some(Field::MemoryPerGpu) { numbers::memory(count) } else { count })
}

/// Any start of `yes` or `no`, or a number.
fn switch(text: &str) -> Option<i64> {
    let abbreviates = |word| !text.is_empty() && after(word, text).is_some();
    match (abbreviates("yes"), abbreviates("no")) {
        (true, _) => Some(1),
        (_, true) => Some(0),
        _ => numbers::below(text, UNSET_16),
    }
}
