//! Spells the fields for burst buffers as the `--bb` that gives them.

use jobweir_policy::buffers::DEFAULT_POOL;
use jobweir_policy::syntax::names;
use jobweir_policy::{Field, Job, Kind, UNLIMITED};

const FLAGS: [(Field, &str); 4] = [
    (Field::UsesPersistentBuffer, "#DW persistentdw name=data"),
    (Field::DestroysPersistentBuffer, "#BB destroy_persistent name=old"),
    (Field::StagesIn, "#DW stage_in source=/in destination=$DW_JOB_STRIPED type=directory"),
    (Field::StagesOut, "#DW stage_out source=$DW_JOB_STRIPED destination=/out type=directory"),
];

/// The option, if the job has a buffer. It takes whole directives too, and serves sbatch, salloc and srun alike.
pub(crate) fn option(job: &Job) -> Option<String> {
    let listed = job.text(Field::BufferPool).map_or("", |list| list.as_str());
    let pool = |name| if name == DEFAULT_POOL { String::new() } else { format!(" pool={name}") };
    let mut pools: Vec<_> = names::split(listed).map(pool).collect();
    let first = if pools.is_empty() { String::new() } else { pools.remove(0) };

    let mut lines = Vec::new();
    for (field, start) in [
        (Field::JobBufferCapacity, "#DW jobdw"),
        (Field::PersistentBufferCapacity, "#BB create_persistent name=new"),
    ] {
        let Some(size) = job.number(field) else { continue };
        // Each further pool gets one byte of the first capacity.
        let capacity = match size {
            UNLIMITED => "1N".to_owned(),
            _ if pools.is_empty() => format!("{}iB", Kind::Megabytes.show_with_unit(&size.into())),
            _ => (size.saturating_mul(1 << 20) - pools.len() as i64).to_string(),
        };
        lines.push(format!("{start} capacity={capacity}{first}"));
        lines.extend(pools.drain(..).map(|pool| format!("{start} capacity=1{pool}")));
    }
    if let Some(size) = job.number(Field::BufferSwap) {
        // With no capacity to share out, this one line must name every pool.
        let named = if pools.is_empty() { first } else { format!(" pool={}", listed.replace(',', " pool=")) };
        lines.push(format!("#DW swap {size}GiB{named}"));
    }
    lines.extend(FLAGS.iter().filter(|(field, _)| job.get(*field).is_some()).map(|flag| flag.1.to_owned()));
    match lines.as_slice() {
        [] => (job.get(Field::BurstBuffer) == Some(&true.into())).then(|| "--bb=#BB_LUA".to_owned()),
        [line] if let Some(short) = line.strip_prefix("#DW jobdw ") => Some(format!("--bb={short}")),
        lines => Some(format!("--bb={}", lines.join("\n"))),
    }
}
