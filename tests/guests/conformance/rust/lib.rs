//! The conformance extension in Rust, as `../README.md` specifies it.

use std::hint::black_box;

use jobweir_guest::field::{
    ACCOUNT, ADMIN_COMMENT, COMMENT, FACTS, GRES, NAME, NODES, QOS, REQUEUE, TIME_LIMIT, WCKEY,
};
use jobweir_guest::{
    Body, Changes, Config, DerivedField, DerivedJob, Hook, Job, Key, Keys, LogicalQueue, Minutes, Site,
    SiteConfig, Yaml,
};

struct Conformance;

jobweir_guest::export_derived_job!(Conformance);
jobweir_guest::export_logical_queue!(Conformance);
jobweir_guest::export_site_config!(Conformance);

impl DerivedJob for Conformance {
    fn fields(site: &Site) -> Result<Vec<DerivedField>, String> {
        let size: i64 = site.setting("NodesPerRack")?;
        if size < 1 {
            return Err("`NodesPerRack` must be at least 1".into());
        }
        let racks = DerivedField::new("Racks", move |job| Some((job.get(NODES)? + size - 1) / size));
        Ok(vec![
            racks.reads(NODES).describe("How many racks the job needs."),
            DerivedField::new("Views", views).reads(QOS).reads(QOS.asked()).reads(GRES.count("gpu")),
            DerivedField::new("IsTimed", |job| Some(job.is_specified(TIME_LIMIT))).reads(TIME_LIMIT),
            DerivedField::new("Left", left).reads(ACCOUNT),
            DerivedField::new("Hardware", hardware).reads(FACTS),
        ])
    }

    fn hooks(_: &Site) -> Result<Vec<Hook>, String> {
        Ok(vec![
            Hook::before_queues("greet", greet).reads(NAME),
            Hook::after_queues("sign", sign).reads(NAME).writes(ADMIN_COMMENT),
        ])
    }
}

impl LogicalQueue for Conformance {
    fn keys(_: &Site) -> Result<Vec<Key>, String> {
        let extend = Key::action("ExtendTime", extend_time).reads(TIME_LIMIT);
        Ok(vec![
            Key::criterion("NameEndsWith", name_ends_with).check(check_endings).reads(NAME),
            Key::requirement("RequireNodeMultiple", is_node_multiple).reads(NODES),
            extend.writes(TIME_LIMIT).writes(REQUEUE).writes(WCKEY),
            Key::criterion("MinNodes", |job, _: Yaml| is_vip(job) || job.inherited_matches()).reads(NAME),
            Key::requirement("RequireMaxNodes", |job, _: Yaml| Ok(is_vip(job) || job.inherited_validate()?))
                .reads(NAME),
            Key::action("ExecutionQos", execution_qos).reads(NAME),
        ])
    }
}

impl SiteConfig for Conformance {
    fn generate(site: &Site) -> Result<Config, Vec<String>> {
        let projects = site.read_text("projects.txt").map_err(|error| vec![error])?;
        let comment = Keys::new().with("ExecutionComment", site.files().join(" "));
        Ok(projects.lines().fold(Config::new(), |config, project| {
            let body = Body::new().matching(Keys::new().with("Account", project)).apply(comment.clone());
            config.queue(&format!("project-{project}"), 5, body)
        }))
    }
}

fn name(job: &Job) -> String {
    job.get(NAME).unwrap_or_default()
}

fn is_vip(job: &Job) -> bool {
    name(job) == "vip"
}

fn views(job: &Job) -> Option<String> {
    let gpus = job.get(GRES.count("gpu")).map(|count| count.to_string());
    Some([job.get(QOS), job.get(QOS.asked()), gpus].map(|view| view.unwrap_or("-".into())).join(" "))
}

fn check_endings(endings: Vec<String>) -> Result<(), String> {
    if endings.iter().any(String::is_empty) { Err("an ending cannot be empty".into()) } else { Ok(()) }
}

fn name_ends_with(job: &Job, endings: Vec<String>) -> bool {
    endings.iter().any(|ending| name(job).ends_with(ending))
}

fn is_node_multiple(job: &Job, step: i64) -> Result<bool, String> {
    let is_multiple = job.get(NODES).unwrap_or(1) % step == 0;
    if is_multiple { Ok(true) } else { Err(format!("ask for a multiple of {step} nodes")) }
}

fn extend_time(job: &Job, mut argument: Yaml) -> Result<Changes, String> {
    let limit = job.get(TIME_LIMIT).filter(|_| job.is_specified(TIME_LIMIT));
    let Minutes(limit) = limit.ok_or("give a time limit")?;
    let longer = Minutes(limit + argument.take::<i64>("Minutes")?);
    let changes = Changes::new().set(TIME_LIMIT, longer).set(REQUEUE, true).unset(WCKEY);
    Ok(changes.warn(format!("{} extended the time limit", job.label())))
}

fn execution_qos(job: &Job, _: Yaml) -> Result<Changes, String> {
    let changes = job.inherited_apply()?;
    Ok(match changes.get(QOS) {
        Some(qos) if is_vip(job) => changes.set(QOS, format!("{qos}_vip")),
        _ => changes,
    })
}

#[expect(clippy::unwrap_used, reason = "a malformed file is to fail the call")]
fn left(job: &Job) -> Option<i64> {
    job.site().look_up("bank.csv", &[&job.get(ACCOUNT)?, "Left"]).unwrap()
}

fn hardware(job: &Job) -> Option<String> {
    let gres: String = job.facts(&["partitions", "gpu", "Nodes", "0", "Gres"]).ok()?;
    Some(format!("{gres} {}", job.facts::<String>(&["associations", "0", "Account"]).ok()?))
}

fn greet(job: &Job) -> Result<Changes, String> {
    let (greeting, name) = (job.site().setting::<Yaml>("Words")?.take::<String>("Greeting")?, name(job));
    job.log(&format!("{greeting}, {name}"));
    while black_box(name == "loop") {}
    while black_box(name == "hoard") {
        black_box(Vec::<u8>::with_capacity(1 << 20).leak());
    }
    assert!(name != "throw", "told to fail");
    if name == "peek" {
        job.get(COMMENT);
    }
    Ok(Changes::new())
}

fn sign(job: &Job) -> Result<Changes, String> {
    if name(job) == "unsigned" {
        return Err("this job cannot be signed".into());
    }
    Ok(Changes::new().set(ADMIN_COMMENT, job.site().read_text("notes/motd.txt")?.trim_end()))
}
