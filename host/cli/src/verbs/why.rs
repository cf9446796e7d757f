//! `jobweir why`: what the policy did to a job, or to a user's jobs, from the journal.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use jiff::tz::TimeZone;
use jobweir_engine::journal::DecisionLine;
use jobweir_explain::count;
use jobweir_policy::Field;
use jobweir_policy::printable::{escaped, escaped_as_json};
use jobweir_policy::syntax::dates;
use jobweir_why::{Gaps, Journals, Known, Story, Wanted, decisions_of_job, decisions_of_user};

use super::{Exit, note};
use crate::site::Format;
use crate::slurm;
use crate::slurm_conf::SlurmConf;

/// The version of the JSON's format.
const VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Options {
    /// The job, such as 17, 17_3 or 17+1
    #[arg(value_name = "JOB", value_parser = job_name, required_unless_present = "user", conflicts_with_all = ["user", "since"])]
    job: Option<JobName>,
    /// List this user's decisions, refusals included
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only from this time on, such as 2h, yesterday, 08:00 or "2027-01-15 08:00"
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// A journal or a folder of them; rotated files beside it are read too [default: the one in slurm.conf]
    #[arg(long = "journal", value_name = "FILE")]
    journals: Vec<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy)]
enum JobName {
    Plain(u32),
    Task(u32, u32),
    /// Its own id, and its offset.
    Component(u32, u32),
}

fn job_name(text: &str) -> Result<JobName, &'static str> {
    let number = |text: &str| text.trim().parse::<u32>().ok();
    // A step is of its job.
    let text = text.split('.').next().unwrap_or_default();
    let name = match (text.split_once('_'), text.split_once('+')) {
        (Some((array, tasks)), _) if tasks.starts_with('[') => number(array).map(JobName::Plain),
        (Some((array, task)), _) => {
            number(array).zip(number(task)).map(|(array, task)| JobName::Task(array, task))
        }
        (_, Some((first, offset))) => number(first)
            .zip(number(offset))
            .and_then(|(first, offset)| Some(JobName::Component(first.checked_add(offset)?, offset))),
        _ => number(text).map(JobName::Plain),
    };
    name.ok_or("write a job's id, such as 17, 17_3 or 17+1; for a user's jobs, use --user")
}

pub fn run(options: &Options) -> Result<Exit> {
    let zone = TimeZone::system();
    let since = options.since.as_deref().map(|text| time(text, &zone)).transpose()?.unwrap_or(i64::MIN);
    let mut journals = journals(&options.journals)?;
    journals.since(since);
    let mut out = BufWriter::new(anstream::AutoStream::auto(io::stdout().lock()));
    let (mut gaps, mut told, mut first_time) = (Gaps::default(), 0_u64, None);
    if options.format == Format::Json {
        write!(out, "{{\"version\": {VERSION}, \"decisions\": [")?;
    }
    let mut tell = |line: DecisionLine| {
        let (story, is_first) = (Story::new(&line, &zone), told == 0);
        told += 1;
        first_time.get_or_insert(line.input.now);
        match options.format {
            Format::Text => write!(out, "{}{story}", if is_first { "" } else { "\n" }),
            Format::Json => write!(
                out,
                "{}\n{}",
                if is_first { "" } else { "," },
                escaped_as_json(&story.json().to_string())
            ),
        }
    };
    let written = match (options.job, &options.user) {
        (Some(job), _) => of_job(&journals, job, &mut gaps).into_iter().try_for_each(tell),
        (None, user) => {
            decisions_of_user(&journals, user.as_deref().unwrap_or_default().trim(), &mut gaps, |line| {
                if line.input.now >= since { tell(line) } else { Ok(()) }
            })
        }
    };
    let end = if options.format == Format::Json { "\n]}\n" } else { "" };
    match written.and_then(|()| out.write_all(end.as_bytes())).and_then(|()| out.flush()) {
        // `| head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(Exit::Success),
        written => written?,
    }
    tell_gaps(&gaps, first_time.filter(|_| options.job.is_some()).unwrap_or(since));
    if told == 0 {
        note(
            "the journal has no such decision; it lacks what Slurm refused before the plugin, and what no policy judged",
        );
    }
    Ok(Exit::finding_if(told == 0))
}

fn of_job(journals: &Journals, job: JobName, gaps: &mut Gaps) -> Vec<DecisionLine> {
    let (wanted, name) = match job {
        JobName::Plain(id) | JobName::Component(id, _) => (Wanted { id, array: None }, id.to_string()),
        JobName::Task(array, task) => {
            let name = format!("{array}_{task}");
            let own = ask_slurm(&name).map(|(id, _)| id);
            if own.is_none() {
                note(&format!("Slurm does not know {name}, so this is about all of job {array}"));
            }
            (Wanted { id: own.unwrap_or(array), array: own.map(|_| array) }, name)
        }
    };
    let lines = decisions_of_job(journals, wanted, || ask_slurm(&name).map(|(_, known)| known), gaps);
    if let (JobName::Component(_, offset), Some(first)) = (job, lines.first())
        && first.input.record.is_none()
        && first.input.request.number(Field::Component) != Some(offset.into())
    {
        return Vec::new();
    }
    match lines.first() {
        Some(first) if first.input.record.is_some() => note("the journal does not have the job's submission"),
        Some(first) if first.new_job_id.is_none() => {
            note("no submission has this job's id, so what is shown fits only by its owner, name and time");
        }
        _ => {}
    }
    lines
}

/// A job's own id, and what else the controller or else accounting knows of it.
fn ask_slurm(name: &str) -> Option<(u32, Known)> {
    let jobs = format!("--jobs={name}");
    let commands: [&[&str]; 2] = [
        &["squeue", "--noheader", "--all", "--states=all", &jobs, "--format=%A|%i|%u|%V|%j"],
        &[
            "sacct",
            "--noheader",
            "--allocations",
            "--parsable2",
            &jobs,
            "--format=JobIDRaw,JobID,User,Submit,JobName",
        ],
    ];
    commands.into_iter().find_map(|command| {
        let said = slurm::ask(command).ok()?;
        let [own, id, user, submitted, name] = said.lines().next()?.splitn(5, '|').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let array = id.split_once('_').and_then(|(array, _)| array.parse().ok());
        Some((
            own.parse().ok()?,
            Known { array, user: user.into(), submitted: submitted.parse().ok()?, name: name.into() },
        ))
    })
}

fn journals(named: &[PathBuf]) -> Result<Journals> {
    let own = || {
        let conf = SlurmConf::find()
            .context("there is no slurm.conf here; set SLURM_CONF, or name a file with --journal")?;
        SlurmConf::read(&conf)?.settings().journal.context(
            "this cluster keeps no journal; set `jobweir_journal=PATH` in SlurmctldParameters, or name a file with --journal",
        )
    };
    let journals = Journals::at(&if named.is_empty() { vec![own()?] } else { named.to_vec() });
    let mut unread = journals.unread.iter().map(|(path, error)| {
        let advice = match error.kind() {
            io::ErrorKind::PermissionDenied => {
                "; you must be in the journal's group, and that group be let to read it"
            }
            io::ErrorKind::NotFound if named.is_empty() => "; run this on the controller",
            _ => "",
        };
        escaped(&format!("cannot read `{}`: {error}{advice}", path.display()))
    });
    if journals.is_empty() {
        bail!(unread.next().unwrap_or_else(|| "there is no journal there".to_owned()));
    }
    unread.for_each(|trouble| note(&trouble));
    Ok(journals)
}

/// A time in the past: a date, a time today, `yesterday`, or how long ago, as in `2h` and `now-2hours`.
fn time(text: &str, zone: &TimeZone) -> Result<i64> {
    let (now, typed) =
        (jiff::Timestamp::now().to_zoned_datetime(zone.clone()), text.trim().to_ascii_lowercase());
    let today = now.start_of_day()?;
    let ago = typed.trim_start_matches("now").trim_start_matches(['-', ' ']).trim_end_matches("ago").trim();
    // As in Slurm, `now-90` counts seconds.
    let is_bare = typed.starts_with("now") && ago.bytes().all(|byte| byte.is_ascii_digit());
    let ago = if is_bare { format!("0{ago}s") } else { ago.to_owned() };
    let moment = match (typed.as_str(), dates::time_of_day(&typed), ago.parse::<jiff::Span>()) {
        ("today", ..) => today,
        ("yesterday", ..) => today.yesterday()?,
        (_, Some(minutes), _) if !typed.bytes().all(|byte| byte.is_ascii_digit()) => {
            let at = today
                .datetime()
                .checked_add(jiff::Span::new().minutes(minutes))?
                .to_zoned_datetime(zone.clone())?;
            if at > now { at.yesterday()? } else { at }
        }
        (_, _, Ok(span)) => now.checked_sub(span.abs())?,
        _ => {
            let advice = |help| {
                anyhow!("`--since {}` is not a time: {help}, or how long ago, as in 2h", escaped(text))
            };
            return dates::moment(text, zone).map_err(advice);
        }
    };
    Ok(moment.timestamp().as_second())
}

fn tell_gaps(gaps: &Gaps, since: i64) {
    let lost = gaps
        .lost
        .iter()
        .filter(|(at, _)| *at >= since)
        .fold(0, |sum: u64, (_, lost)| sum.saturating_add(*lost));
    if lost > 0 {
        note(&format!("the controller could not journal {} in that time", count(lost, "decision")));
    }
    for (path, why) in gaps.damage.iter().take(10) {
        note(&format!("something in `{}` was passed over: {why}", path.display()));
    }
}
