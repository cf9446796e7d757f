//! An extension that uses every part of the interface, and misbehaves on demand.
#![allow(clippy::panic, reason = "it is under test")]

mod mischief;

use std::sync::atomic::{AtomicI64, Ordering};

use jobweir_guest::{
    Body, Changes, Config, DerivedField, DerivedJob, Hook, Job, Key, Keys, LogicalQueue, Minutes, Names,
    Site, SiteConfig, Yaml, field,
};

use crate::mischief::{misbehave, miswrite};

struct Probe;

jobweir_guest::export_logical_queue!(Probe);
jobweir_guest::export_derived_job!(Probe);
jobweir_guest::export_site_config!(Probe);

impl LogicalQueue for Probe {
    fn keys(site: &Site) -> Result<Vec<Key>, String> {
        let mut keys = vec![
            Key::criterion("Mischief", |job, how: String| misbehave(job, &how)),
            Key::requirement("RequireMischief", |job, how: String| Ok(misbehave(job, &how))),
            Key::action("DoMischief", |job, how: String| miswrite(job, &how)).writes(field::TIME_LIMIT),
            Key::action("ExtendTime", extend_time).reads(field::TIME_LIMIT).writes(field::TIME_LIMIT),
            Key::action("CommentOnViews", comment_on_views)
                .reads(field::QOS)
                .reads(field::QOS.asked())
                .reads(field::QOS.request())
                .reads(field::QOS.record())
                .reads(field::GRES.count("gpu"))
                .reads(field::NOW)
                .writes(field::COMMENT),
        ];
        if site.setting::<Option<bool>>("Override")? == Some(true) {
            keys.extend(overrides());
        }
        if site.setting::<Option<bool>>("Spank")? == Some(true) {
            keys.push(comment_on_spank());
        }
        if let Some(count) = site.setting::<Option<i64>>("Reads")? {
            let key = Key::criterion("Nosy", |_, holds: bool| holds);
            keys.push((0..count).fold(key, |key, _| key.reads(field::NAME)));
        }
        Ok(keys)
    }
}

fn extend_time(job: &Job, extra: Minutes) -> Result<Changes, String> {
    let time = job.get(field::TIME_LIMIT).filter(|_| job.is_specified(field::TIME_LIMIT));
    let time = time.ok_or("give a time limit")?;
    Ok(Changes::new().set(field::TIME_LIMIT, Minutes(time.0 + extra.0)).warn("the time limit was extended"))
}

fn comment_on_views(job: &Job, _: Yaml) -> Result<Changes, String> {
    let others = [field::QOS.asked(), field::QOS.request(), field::QOS.record()].map(|view| job.get(view));
    let views: Vec<_> =
        [job.get(field::QOS)].into_iter().chain(others).map(|qos| qos.unwrap_or("-".into())).collect();
    let gpus = job.get(field::GRES.count("gpu")).unwrap_or(-1);
    let now = job.get(field::NOW).unwrap_or(-1);
    let comment = format!("{} at {now}: {} gpus={gpus}", job.label(), views.join(" "));
    Ok(Changes::new().set(field::COMMENT, comment))
}

fn comment_on_spank() -> Key {
    let image = || field::Field::<String>::named("Spank[image]");
    let counters = || field::Field::<bool>::named("Spank[counters]");
    let comment = move |job: &Job, _: Yaml| {
        let comment = format!("{:?} {:?}", job.get(image()), job.get(counters()));
        Ok(Changes::new().set(field::COMMENT, comment))
    };
    Key::action("CommentOnSpank", comment).reads(image()).reads(counters()).writes(field::COMMENT)
}

/// Built-in keys that treat a job named `vip` apart, and otherwise do as they did.
fn overrides() -> [Key; 3] {
    fn is_vip(job: &Job) -> bool {
        job.get(field::NAME).as_deref() == Some("vip")
    }
    let qos = |job: &Job, _: Yaml| {
        let changes = job.inherited_apply()?;
        let qos = changes.get(field::QOS).unwrap_or_default();
        Ok(if is_vip(job) { changes.set(field::QOS, qos + "_vip") } else { changes })
    };
    [
        Key::criterion("MinNodes", |job, _: i64| is_vip(job) || job.inherited_matches()),
        Key::requirement("RequireMaxNodes", |job, _: i64| Ok(is_vip(job) || job.inherited_validate()?)),
        Key::action("ExecutionQos", qos),
    ]
    .map(|key| key.reads(field::NAME))
}

impl DerivedJob for Probe {
    fn fields(_: &Site) -> Result<Vec<DerivedField>, String> {
        static CALLS: AtomicI64 = AtomicI64::new(0);
        let name = |job: &Job| job.get(field::NAME).unwrap_or_default();
        Ok(vec![
            DerivedField::new("Misbehaves", move |job| Some(misbehave(job, &name(job)))).reads(field::NAME),
            DerivedField::new("NameParts", move |job| {
                Some(Names(name(job).split('-').map(String::from).collect()))
            })
            .reads(field::NAME),
            DerivedField::new("CallsSoFar", |_| Some(CALLS.fetch_add(1, Ordering::Relaxed))),
        ])
    }

    fn hooks(site: &Site) -> Result<Vec<Hook>, String> {
        if site.setting::<Option<bool>>("Hooks")? != Some(true) {
            return Ok(Vec::new());
        }
        let sign = |stage: &'static str| {
            move |job: &Job| match job.get(field::COMMENT).unwrap_or_default() {
                comment if comment.starts_with(&format!("stop-{stage}")) => {
                    Err(format!("stopped {stage} the queues"))
                }
                comment => Ok(Changes::new().set(field::COMMENT, format!("{comment} {stage}"))),
            }
        };
        let hooks = [
            Hook::after_queues("sign-after", sign("after")),
            Hook::before_queues("sign-before", sign("before")),
        ];
        Ok(hooks.map(|hook| hook.reads(field::COMMENT).writes(field::COMMENT)).into())
    }
}

impl SiteConfig for Probe {
    fn generate(site: &Site) -> Result<Config, Vec<String>> {
        let comment = |text: String| Body::new().apply(Keys::new().with("ExecutionComment", text));
        let read = |path: &str| site.read_text(path).map_err(|error| vec![error]);
        let what: Option<String> = site.setting("Generate").map_err(|error| vec![error])?;
        match what.as_deref() {
            None => Ok(Config::new()),
            Some("errors") => Err(vec!["the first thing is wrong".into(), "so is the second".into()]),
            Some("silence") => Err(Vec::new()),
            Some("panic") => panic!("no configuration today"),
            Some("typo") => {
                Ok(Config::new().queue("q", 0, Body::new().matching(Keys::new().with("Qso", "a"))))
            }
            Some("listing") => Ok(Config::new().preprocess("list", comment(site.files().join(" ")))),
            Some(path) => {
                let text = read(path)?;
                let listed = Keys::new().with("Name", Keys::new().with("Table", "names"));
                let queue = comment(text.clone()).describe(&text).matching(listed);
                Ok(Config::new().table("names", vec![text.as_str()]).queue(&text, 0, queue))
            }
        }
    }
}
