//! The variables through which a batch job's options reach each srun in its script. They follow the policy's writes.

use jobweir_policy::syntax::resources;
use jobweir_policy::{Field, UNLIMITED, Value};

/// These options act through their variables, so those are set even where sbatch
/// has not exported them.
const ACTING: [(Field, &str); 3] = [
    (Field::Distribution, "SLURM_DISTRIBUTION"),
    (Field::CpuFreq, "SLURM_CPU_FREQ_REQ"),
    (Field::Container, "SLURM_CONTAINER"),
];
/// These only repeat what the job has, and a stale one would make srun ask for something else.
const REPEATING: &[(Field, &str)] = &[
    (Field::ContainerId, "SLURM_CONTAINER_ID"),
    (Field::CpusPerGpu, "SLURM_CPUS_PER_GPU"),
    (Field::MemoryPerGpu, "SLURM_MEM_PER_GPU"),
    (Field::TasksPerCore, "SLURM_NTASKS_PER_CORE"),
    (Field::TasksPerGpu, "SLURM_NTASKS_PER_GPU"),
    (Field::TasksPerGpu, "SLURM_NTASKS_PER_TRES"),
    (Field::TasksPerSocket, "SLURM_NTASKS_PER_SOCKET"),
    (Field::ThreadsPerCore, "SLURM_THREADS_PER_CORE"),
    (Field::TresBind, "SLURM_TRES_BIND"),
    (Field::Gres, "SLURM_GPUS_PER_NODE"),
    (Field::GresPerJob, "SLURM_GPUS"),
    (Field::GresPerSocket, "SLURM_GPUS_PER_SOCKET"),
    (Field::GresPerTask, "SLURM_GPUS_PER_TASK"),
];

/// The variables to set after a write. An empty value unsets one.
pub fn after_write(
    field: Field,
    value: Option<&Value>,
    is_exported: impl Fn(&str) -> bool,
) -> Vec<(&'static str, String)> {
    let text = match value {
        Some(Value::Text(list)) if field.is_gres() => {
            let gpus = resources::terms(list).filter(|term| term.name == "gpu" && term.count > 0);
            let typed = |term: resources::Term<'_>| {
                term.model.map_or(String::new(), |it| format!("{it}:")) + &term.count.to_string()
            };
            Vec::from_iter(gpus.map(typed)).join(",")
        }
        Some(Value::Number(UNLIMITED)) => "0".to_owned(),
        Some(value) => field.kind().show(value).into(),
        None => String::new(),
    };
    if let Some(size) = text.strip_prefix("plane=").filter(|_| field == Field::Distribution) {
        let size = size.split(',').next().unwrap_or_default().to_owned();
        return vec![("SLURM_DISTRIBUTION", "plane".to_owned()), ("SLURM_DIST_PLANESIZE", size)];
    }
    let repeating = REPEATING.iter().filter(|(own, name)| *own == field && is_exported(name));
    ACTING
        .iter()
        .filter(|(own, _)| *own == field)
        .chain(repeating)
        .map(|(_, name)| (*name, text.clone()))
        .collect()
}
