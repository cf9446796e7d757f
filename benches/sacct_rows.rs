//! Generates sacct's output for a cluster like Cori.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use fastrand::Rng;

const HEADER: &str = "JobID|JobIDRaw|Cluster|Partition|QOS|Account|Group|GID|User|UID|Submit|Eligible|Start|End|\
    Elapsed|ExitCode|State|NNodes|NCPUS|ReqCPUS|ReqMem|ReqTRES|AllocTRES|Timelimit|Constraints|Reservation|NodeList|JobName";
const USERS: u32 = 2000;
const ACCOUNTS: u32 = 17;
/// How many different requests are in use at a time, for later rows to repeat.
const RECENT: usize = 500;

/// Each QOS that users ask for: its partition, most nodes, most minutes and share of the jobs in percent. A few
/// requests are beyond what the policy allows.
const QOS: [(&str, &str, u32, u32, u32); 6] = [
    ("regular", "regular", 4096, 2900, 40),
    ("shared", "shared", 1, 2880, 25),
    ("debug", "debug", 600, 31, 20),
    ("premium", "regular", 512, 1440, 7),
    ("low", "regular", 256, 2880, 5),
    ("overrun", "regular", 256, 2880, 3),
];

/// What kind of history to write.
#[derive(Clone, Copy)]
pub struct Shape {
    pub rows: u64,
    /// The percentage of rows that ask for exactly what a recent row did.
    pub repeats: u32,
    pub has_submit_line: bool,
}

/// The users' part of the cluster's facts, to follow the entries under `users`.
pub fn users() -> String {
    let entry =
        |user| format!("  user{user}: {{Uid: {}, DefaultAccount: m{}}}\n", 10_000 + user, account(user));
    (0..USERS).map(entry).collect()
}

fn account(user: u32) -> u32 {
    1 + user % ACCOUNTS
}

pub fn write(path: &Path, shape: Shape) {
    let mut out = BufWriter::with_capacity(1 << 20, File::create(path).unwrap());
    writeln!(out, "{HEADER}{}", if shape.has_submit_line { "|SubmitLine" } else { "" }).unwrap();
    let mut random = Rng::with_seed(1);
    let mut recent: Vec<_> = (0..RECENT).map(|_| Request::new(&mut random)).collect();
    let mut now = 1_700_000_000;
    for id in 30_000_000..30_000_000 + shape.rows {
        let request = &mut recent[random.usize(..RECENT)];
        if random.u32(..100) >= shape.repeats {
            *request = Request::new(&mut random);
        }
        now += random.i64(0..7);
        let (start, elapsed) = (now + random.i64(0..86_400), random.u32(1..=request.minutes * 60));
        let [submit, start, end] = [now, start, start + i64::from(elapsed)].map(date);
        let (Request { owner, size, submit_line, .. }, elapsed) = (&*request, duration(elapsed));
        let (node, run) = (random.u32(..9000), random.u32(..10_000));
        write!(out, "{id}|{id}|cori|{owner}|{submit}|{submit}|{start}|{end}|{elapsed}|0:0|COMPLETED|{size}|")
            .unwrap();
        write!(out, "|nid[{node:05}-{:05}]|relax_{run}", node + request.nodes - 1).unwrap();
        if shape.has_submit_line {
            write!(out, "|{submit_line} -J relax_{run} job.sh").unwrap();
        }
        writeln!(out).unwrap();
    }
    // Otherwise the kernel would still be writing it out while the first command is timed.
    out.into_inner().unwrap().sync_all().unwrap();
}

/// The columns that repeats have in common.
struct Request {
    owner: String,
    size: String,
    submit_line: String,
    nodes: u32,
    minutes: u32,
}

impl Request {
    fn new(random: &mut Rng) -> Self {
        let mut kinds = QOS.iter().flat_map(|kind| std::iter::repeat_n(*kind, kind.4 as usize));
        let (qos, partition, most_nodes, most_minutes, _) = kinds.nth(random.usize(..100)).unwrap();
        // Small jobs are the commonest.
        let nodes = f64::from(most_nodes).powf(random.f64().powi(2)).round() as u32;
        let (features, cpus) = match random.bool() {
            _ if qos == "shared" => ("haswell", random.u32(1..=33)),
            true => ("haswell", nodes * 64),
            false => ("knl&quad&cache", nodes * 272),
        };
        let (user, minutes, memory) = (random.u32(..USERS), random.u32(1..=most_minutes), random.u32(1..=90));
        let (account, uid, limit) = (account(user), 10_000 + user, duration(minutes * 60));
        let tres = format!("billing={cpus},cpu={cpus},mem={}G,node={nodes}", memory * nodes);
        Self {
            owner: format!("{partition}|{qos}|m{account}|user{user}|{uid}|user{user}|{uid}"),
            size: format!("{nodes}|{cpus}|{cpus}|{}G|{tres}|{tres}|{limit}|{features}", memory * nodes),
            submit_line: format!(
                "sbatch -q {qos} -A m{account} -N {nodes} -t {minutes} -C {features} --mem={memory}G"
            ),
            nodes,
            minutes,
        }
    }
}

fn date(seconds: i64) -> jiff::civil::DateTime {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::from_second(seconds).unwrap())
}

fn duration(seconds: u32) -> String {
    let time = format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    if seconds < 86_400 { time } else { format!("{}-{time}", seconds / 86_400) }
}
