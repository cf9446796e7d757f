//! What a guest may use, and the engine settings that keep it from harming the process.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wasmtime::{CacheStore, Config, Engine, OperatorCost, ResourceLimiter, Result};

use crate::failure::Failure;
use crate::watchdog;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The memory of one instance.
pub(crate) const MEMORY: usize = 64 * MIB;
/// That of a Lua script, which may hold all of a cluster's jobs.
const SCRIPT_MEMORY: usize = 256 * MIB;
/// The heap for the exceptions that it has thrown and still holds. A collection is not counted in fuel, so this
/// keeps each one short.
const EXCEPTION_HEAP: usize = MIB;
/// All its tables together.
const TABLE_ELEMENTS: usize = 100_000;
/// The core instances of a component, and also its inner components' instances.
pub(crate) const INSTANCES: usize = 64;
/// The resources that it holds at once. Only WASI's streams need any.
pub(crate) const HANDLES: usize = 64;
/// The random bytes that it may ask for at once.
pub(crate) const RANDOM_BYTES: usize = 64 * KIB;
/// A quarter of the stack of a slurmctld thread.
const STACK: usize = 256 * KIB;

/// The bytes of one message or log line.
pub(crate) const LINE_LENGTH: usize = 1000;
/// The log lines of one job, its warnings, and the errors of `site-config`.
pub(crate) const LINES: usize = 32;
/// The keys, fields and hooks of one extension.
pub(crate) const HOOKS: usize = 1000;
/// The reads and writes that one of those declares. The host works out every read before each call.
pub(crate) const DECLARED_FIELDS: usize = 500;

/// What one instance may spend.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// About one unit for each instruction, and for each byte copied.
    pub(crate) fuel: u64,
    /// Processor time, far above what ordinary code needs to spend the fuel.
    pub(crate) time: Duration,
    /// The bytes that it may hand to the host at once.
    pub(crate) transfer_bytes: usize,
}

impl Budget {
    /// For all the calls about one job, during which slurmctld holds its locks; and for each `check`.
    pub(crate) const JOB: Self =
        Self { fuel: 100_000_000, time: Duration::from_millis(500), transfer_bytes: 256 * KIB };
    /// For the declarations, and again for `site-config`.
    pub(crate) const LOAD: Self =
        Self { fuel: 2_000_000_000, time: Duration::from_secs(30), transfer_bytes: 16 * MIB };
}

/// The process's one engine.
///
/// It allocates instances on demand: a pool would refuse a job when more threads call than it has slots.
pub(crate) fn engine() -> Result<&'static Engine, String> {
    static ENGINE: OnceLock<Result<Engine, String>> = OnceLock::new();
    let engine = ENGINE.get_or_init(|| start_engine().map_err(|error| format!("{error:#}")));
    engine.as_ref().map_err(Clone::clone)
}

/// An engine that compiles alike, and looks each function up in this store first.
pub(crate) fn engine_with(functions: Arc<dyn CacheStore>) -> Result<Engine> {
    Engine::new(config().enable_incremental_compilation(functions)?)
}

fn start_engine() -> Result<Engine> {
    let engine = Engine::new(&config())?;
    watchdog::start(engine.clone())?;
    Ok(engine)
}

fn config() -> Config {
    let mut config = Config::new();
    // slurmctld's threads block signals, so a trap that relied on one would kill the process.
    config.signals_based_traps(false);
    config.max_wasm_stack(STACK).consume_fuel(true).operator_cost(operator_cost()).epoch_interruption(true);
    // Without signals every access is checked, so guard pages would only take address space.
    config.memory_reservation(MEMORY as u64).memory_guard_size(0);
    config.memory_reservation_for_growth((SCRIPT_MEMORY - MEMORY) as u64);
    // A replay on another processor must give the controller's answer.
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    // An interpreter's ready-made heap is then mapped into each instance, however sparse, and never copied.
    config.memory_guaranteed_dense_image_size(MEMORY as u64);
    // C's `longjmp`, and so every Lua error, is an exception. Nothing else may use the collected heap.
    config.gc_support(true).wasm_gc(false).wasm_exceptions(true);
    config.gc_heap_reservation(EXCEPTION_HEAP as u64).gc_heap_may_move(false);
    config.gc_heap_reservation_for_growth(0).gc_heap_guard_size(0);
    config.concurrency_support(false).wasm_backtrace_max_frames(None);
    config
}

/// These instructions call into the runtime, and take about a hundred times as long as most.
fn operator_cost() -> OperatorCost {
    const RUNTIME_CALL: u8 = 200;
    OperatorCost {
        MemoryGrow: RUNTIME_CALL,
        TableGrow: RUNTIME_CALL,
        RefFunc: RUNTIME_CALL,
        ElemDrop: RUNTIME_CALL,
        Throw: RUNTIME_CALL,
        ThrowRef: RUNTIME_CALL,
        ..OperatorCost::new()
    }
}

/// Limits an instance's memory and tables. Passing a limit traps, so that the refusal can name the limit.
#[derive(Default)]
pub(crate) struct Usage {
    is_script: bool,
    table_elements: usize,
    /// The bytes of its memory and of its heap for exceptions.
    pub(crate) memory: usize,
}

impl Usage {
    pub(crate) fn for_a_script() -> Self {
        Self { is_script: true, ..Self::default() }
    }
}

impl ResourceLimiter for Usage {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        let limit = if self.is_script { SCRIPT_MEMORY } else { MEMORY };
        if desired > limit {
            return Err(Failure(format!("ran out of memory (the limit is {} MiB)", limit / MIB)).into());
        }
        self.memory = self.memory.saturating_add(desired.saturating_sub(current));
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired.saturating_sub(current));
        if self.table_elements > TABLE_ELEMENTS {
            return Err(Failure(format!("ran out of table space (the limit is {TABLE_ELEMENTS})")).into());
        }
        Ok(true)
    }

    fn instances(&self) -> usize {
        INSTANCES
    }

    fn tables(&self) -> usize {
        16
    }

    // With two, nested components could pass each other strings, which the runtime copies outside of fuel.
    fn memories(&self) -> usize {
        1
    }
}
