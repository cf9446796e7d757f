//! The fields that a client spells otherwise than the user does.

use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, Job, Release, Trait, Value, keywords};

use super::options::Options;
use super::run::Run;
use crate::values::keywords::{Distribution, mail_type};
use crate::values::{durations, is_any, numbers};

pub(super) fn put_in(job: &mut Job, run: &Run<'_>, distribution: Distribution) {
    let options = &run.options;
    for field in
        Field::having(Trait::Keywords).filter(|field| field.is_stored() && *field != Field::ExclusiveMode)
    {
        let typed = options.text(&field.row().option[2..]).and_then(|text| match (field, distribution) {
            (Field::Distribution, Distribution::Plane(size)) => Some(format!("plane={size}")),
            _ => plainly(field, text),
        });
        job.put(
            field,
            typed
                .and_then(|text| keywords::respelled(field, &text))
                .filter(|it| !it.is_empty())
                .map(Value::from),
        );
    }
    let switches = options.text("switches");
    job.put(
        Field::Switches,
        switches.and_then(|text| numbers::positive(text.split('@').next()?)).map(Value::from),
    );
    job.put(
        Field::SwitchWait,
        switches.and_then(|text| durations::minutes(text.split_once('@')?.1)).map(Value::from),
    );
    job.put(
        Field::Immediate,
        options.number("immediate").filter(|seconds| *seconds <= 1).map(|_| true.into()),
    );
    job.put(
        Field::NoKill,
        options.text("no-kill").filter(|it| !is_any(it, &["off", "no"])).map(|_| true.into()),
    );
    job.put(Field::TresBind, binding(options, job, run.client.release).map(Value::from));
    job.put(Field::TresFreq, options.text("gpu-freq").map(|frequency| format!("gpu:{frequency}").into()));
    job.put(Field::SubmitHost, run.client.host.as_deref().map(Value::from));
}

/// A text without what Slurm overlooks in it.
fn plainly(field: Field, text: &str) -> Option<String> {
    let text = text.to_ascii_lowercase();
    Some(match field {
        Field::MailType => mail_type(&text)?,
        Field::OpenMode => if text.starts_with('a') { "append" } else { "truncate" }.to_owned(),
        Field::X11 if text.is_empty() => "all".to_owned(),
        Field::Profile => {
            let has = |kind: &&str| text.contains(kind);
            let kinds =
                || Vec::from_iter(["energy", "task", "lustre", "network"].into_iter().filter(has)).join(",");
            ["none", "all"].into_iter().find(has).map_or_else(kinds, String::from)
        }
        // The colon after the flags may be left out.
        Field::Signal if !text.contains(':') => {
            let signal = text.trim_start_matches(['r', 'b']);
            format!("{}:{signal}", &text[..text.len() - signal.len()])
        }
        _ => text,
    })
}

/// From 23.11, GPUs that are asked for each task are bound to it unless the line says otherwise.
fn binding(options: &Options, job: &Job, release: Release) -> Option<String> {
    let prefix = if release.has_tres_bind() { "gres/" } else { "" };
    let typed = options.text("gpu-bind").map(|binding| format!("{prefix}gpu:{binding}"));
    typed.or_else(|| options.text("tres-bind").map(str::to_owned)).or_else(|| {
        let gpus = resources::count(job.text(Field::GresPerTask).filter(|_| release.has_tres_bind())?, "gpu");
        (gpus > 0).then(|| format!("gres/gpu:per_task:{gpus}"))
    })
}
