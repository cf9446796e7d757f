/* Copies the fields of fields.def out of a request or a record, and into a request. */

#include <stddef.h>

#include "adapter.h"

/* How a member of job_desc_msg_t holds its field. Unless noted, NO_VAL in its width means "not set". */
enum encoding {
	TEXT,
	COUNT,
	LAYOUT,        /* a count, where INFINITE16 is not set either; never written */
	MINUTES,       /* INFINITE is unlimited */
	SECONDS,       /* the policy sees minutes */
	OFFSET,        /* signed, around NICE_OFFSET */
	INSTANT,       /* 0 is not set */
	NODE_MEMORY,   /* without MEM_PER_CPU; 0 is all of it */
	CPU_MEMORY,    /* with MEM_PER_CPU */
	FLAG,
	SWITCH,        /* one byte, which is 1 or says nothing; never written */
	EXCLUSIVE,     /* one value of `shared` */
	OVERSUBSCRIBE, /* another */
	SHARING,       /* the other values, by name; only ever cleared */
	FEWEST_NODES,  /* one bit of `bitflags` */
	SPREADING,     /* another; never written */
	GRES_BINDING,  /* likewise */
	SPARE_CORES,   /* without CORE_SPEC_THREAD; INFINITE16 is not set either; never written */
	SPARE_THREADS, /* likewise, with CORE_SPEC_THREAD */
	HOLD,          /* priority 0 holds, and INFINITE releases */
	BINDING,       /* the kind of binding among the MEM_BIND bits; never written */
	SORTING,       /* another of those bits */
	RECORD_ONLY,   /* nothing in a request; see read_record() */
	LATER,         /* a position among components, of which the policy sees only whether it is the first; never written */
};

const char *const field_names[FIELD_COUNT] = {
#define FIELD(name, encoding, member, recorded, ...) #name,
#include "fields.def"
#undef FIELD
};

static const struct row {
	enum encoding encoding;
	size_t offset;
	size_t width;
} rows[FIELD_COUNT] = {
#define FIELD(name, encoding, member, recorded, ...) \
	{encoding, offsetof(job_desc_msg_t, member), sizeof(((job_desc_msg_t *) 0)->member)},
#include "fields.def"
#undef FIELD
};

static uint64_t not_set(const struct row *row)
{
	if (row->encoding == INSTANT)
		return 0;
	return row->width == 2 ? NO_VAL16 : row->width == 4 ? NO_VAL : NO_VAL64;
}

static uint64_t load(const job_desc_msg_t *desc, const struct row *row)
{
	const void *member = (const char *) desc + row->offset;

	if (row->width == 2)
		return *(const uint16_t *) member;
	return row->width == 4 ? *(const uint32_t *) member : *(const uint64_t *) member;
}

static void store(job_desc_msg_t *desc, const struct row *row, uint64_t raw)
{
	void *member = (char *) desc + row->offset;

	if (row->width == 2)
		*(uint16_t *) member = raw;
	else if (row->width == 4)
		*(uint32_t *) member = raw;
	else
		*(uint64_t *) member = raw;
}

static const struct jw_value unset = {.kind = JW_UNSET};

static struct jw_value number(int64_t value)
{
	return (struct jw_value) {.kind = JW_NUMBER, .number = value};
}

static struct jw_value flag(bool value)
{
	return (struct jw_value) {.kind = JW_FLAG, .number = value};
}

static struct jw_value binding(uint64_t bits)
{
	const char *name = (bits & MEM_BIND_NONE)  ? "none" :
			   (bits & MEM_BIND_RANK)  ? "rank" :
			   (bits & MEM_BIND_LOCAL) ? "local" :
			   (bits & MEM_BIND_MAP)   ? "map_mem" :
			   (bits & MEM_BIND_MASK)  ? "mask_mem" :
						     NULL;

	return name ? (struct jw_value) {.kind = JW_TEXT, .text = name} : unset;
}

static struct jw_value sharing(uint64_t shared)
{
	const char *name = shared == JOB_SHARED_USER ? "user" : shared == JOB_SHARED_MCS ? "mcs" : NULL;

#ifdef JOB_SHARED_TOPO
	if (shared == JOB_SHARED_TOPO)
		name = "topo";
#endif
	return name ? (struct jw_value) {.kind = JW_TEXT, .text = name} : unset;
}

/* Slurm tries the largest of such a list first, even under --use-min-nodes. */
bool lists_sizes(const job_desc_msg_t *desc)
{
#if SINCE(23, 2)
	return desc->job_size_str;
#else
	(void) desc;
	return false;
#endif
}

static struct jw_value decode(const job_desc_msg_t *desc, const struct row *row)
{
	if (row->encoding == TEXT) {
		const char *text = *(char *const *) ((const char *) desc + row->offset);
		return text ? (struct jw_value) {.kind = JW_TEXT, .text = text} : unset;
	}

	if (row->encoding == SWITCH)
		return *((const uint8_t *) desc + row->offset) == 1 ? flag(true) : unset;

	uint64_t raw = load(desc, row);
	bool infinite = raw == not_set(row) + 1;

	if (raw == not_set(row))
		return unset;
	switch (row->encoding) {
	case COUNT:
		/* NumNodes=ALL sends INFINITE. A narrow member takes its highest value as a count. */
		return (infinite && row->width > 2) ? unset : number(raw);
	case LAYOUT:
		return infinite ? unset : number(raw);
	case MINUTES:
		return number(infinite ? JW_UNLIMITED : (int64_t) raw);
	case SECONDS:
		return number(infinite ? JW_UNLIMITED : (int64_t) (raw + 59) / 60);
	case OFFSET:
		return number((int64_t) raw - NICE_OFFSET);
	case NODE_MEMORY:
		return (raw & MEM_PER_CPU) ? unset : number((int64_t) raw ?: JW_UNLIMITED);
	case CPU_MEMORY:
		return (raw & MEM_PER_CPU) ? number((int64_t) (raw & ~MEM_PER_CPU) ?: JW_UNLIMITED) : unset;
	case FLAG:
		return flag(raw);
	case EXCLUSIVE:
		return raw == JOB_SHARED_NONE ? flag(true) : unset;
	case OVERSUBSCRIBE:
		return raw == JOB_SHARED_OK ? flag(true) : unset;
	case SHARING:
		return sharing(raw);
	case FEWEST_NODES:
		return ((raw & USE_MIN_NODES) && !lists_sizes(desc)) ? flag(true) : unset;
	case GRES_BINDING:
		return (raw & GRES_ENFORCE_BIND) ? flag(true) : unset;
	case SPREADING:
		return (raw & SPREAD_JOB) ? flag(true) : unset;
	case SPARE_CORES:
		return (raw & CORE_SPEC_THREAD) ? unset : number(raw);
	case SPARE_THREADS:
		return ((raw & CORE_SPEC_THREAD) && !infinite) ? number(raw - CORE_SPEC_THREAD) : unset;
	case HOLD:
		return (!raw || infinite) ? flag(!raw) : unset;
	case RECORD_ONLY:
		return unset;
	case LATER:
		return flag(raw);
	case BINDING:
		return binding(raw);
	case SORTING:
		return (raw & MEM_BIND_SORT) ? flag(true) : unset;
	default:
		return number(raw);
	}
}

static uint64_t encode(const struct row *row, int64_t value)
{
	bool unlimited = value == JW_UNLIMITED;

	switch (row->encoding) {
	case MINUTES:
		return unlimited ? INFINITE : (uint64_t) value;
	case SECONDS:
		return unlimited ? INFINITE : (uint64_t) value * 60;
	case OFFSET:
		return value + NICE_OFFSET;
	case NODE_MEMORY:
		return unlimited ? 0 : value;
	case CPU_MEMORY:
		return (unlimited ? 0 : value) | MEM_PER_CPU;
	case EXCLUSIVE:
		return JOB_SHARED_NONE;
	case OVERSUBSCRIBE:
		return JOB_SHARED_OK;
	case HOLD:
		return 0;
	default:
		return value;
	}
}

void read_fields(const job_desc_msg_t *desc, struct jw_value *values)
{
	for (int field = 0; field < FIELD_COUNT; field++)
		values[field] = decode(desc, &rows[field]);
}

/*
 * slurmctld drops a job's memory binding. What acts is SLURM_MEM_BIND, which sbatch exports and each srun in the
 * script reads from left to right. From 25.11, srun would fail on either word.
 */
static void write_sorting(job_desc_msg_t *desc, bool sorts)
{
	uint16_t bits = desc->mem_bind_type == NO_VAL16 ? 0 : desc->mem_bind_type;
	char **entry = find_variable(desc, "SLURM_MEM_BIND");
	const char *old = entry ? strchr(*entry, '=') + 1 : "";
	const char *comma = *old ? "," : "";

	if (SINCE(25, 11) || sorts == !!(bits & MEM_BIND_SORT))
		return;
	desc->mem_bind_type = bits ^ MEM_BIND_SORT;
	/* A job that is submitted from another inherits the variable. */
	if (sorts && !strncmp(old, "sort", 4))
		return;

	char *words = sorts ? xstrdup_printf("sort%s%s", comma, old) : xstrdup_printf("%s%snosort", old, comma);

	write_variable(desc, "SLURM_MEM_BIND", words);
	xfree(words);
}

void write_field(job_desc_msg_t *desc, enum field field, const struct jw_value *value)
{
	const struct row *row = &rows[field];

	if (row->encoding == TEXT) {
		char **member = (char **) ((char *) desc + row->offset);
		xfree(*member);
		*member = value->kind == JW_TEXT ? xstrdup(value->text) : NULL;
	} else if (row->encoding == SORTING) {
		write_sorting(desc, value->kind != JW_UNSET && value->number);
	} else if (row->encoding == FEWEST_NODES) {
		desc->bitflags &= ~(uint64_t) USE_MIN_NODES;
		desc->bitflags |= (value->kind != JW_UNSET && value->number) ? USE_MIN_NODES : 0;
	} else if (value->kind != JW_UNSET && row->encoding != SHARING) {
		store(desc, row, encode(row, value->number));
	} else if (decode(desc, row).kind != JW_UNSET) {
		/* Otherwise the member may hold another field, such as --exclusive=user. */
		store(desc, row, not_set(row));
	}
}

static uint64_t recorded_flags(const job_record_t *job)
{
#if SINCE(23, 2)
	if (job->details->job_size_bitmap)
		return job->bit_flags & ~(uint64_t) USE_MIN_NODES;
#endif
	return job->bit_flags;
}

/* The scheduler works on pn_min_memory. 0 is also what a cluster without a default leaves. */
static uint64_t recorded_memory(const job_record_t *job)
{
	uint64_t memory = job->details->orig_pn_min_memory;

	return (memory || (job->bit_flags & JOB_MEM_SET)) ? memory : NO_VAL64;
}

/* The scheduler may raise cpus_per_task. An update to the default of 1 leaves the original unset. */
static uint16_t recorded_cpus_per_task(const job_record_t *job)
{
	return job->details->orig_cpus_per_task == NO_VAL16 ? 1 : job->details->orig_cpus_per_task;
}

/* The scheduler sets share_res to 0 for ordinary jobs too, so only whole_node tells. */
static uint16_t recorded_sharing(const job_record_t *job)
{
	if (job->details->whole_node == WHOLE_NODE_REQUIRED)
		return JOB_SHARED_NONE;
	if (job->details->whole_node == WHOLE_NODE_USER)
		return JOB_SHARED_USER;
	if (job->details->whole_node == WHOLE_NODE_MCS)
		return JOB_SHARED_MCS;
#ifdef JOB_SHARED_TOPO
	if (job->details->whole_node == WHOLE_TOPO)
		return JOB_SHARED_TOPO;
#endif
	return job->details->share_res == 1 ? JOB_SHARED_OK : NO_VAL16;
}

static char *recorded_licenses(const job_record_t *job)
{
#if SINCE(23, 2)
	/* `licenses` also counts those asked per task, but alone follows an update to a running job. */
	if (IS_JOB_PENDING(job) && xstrstr(job->tres_per_task, "license"))
		return job->lic_req;
#endif
	return job->licenses;
}

void read_record(const job_record_t *job, const char *qos, struct jw_value *values)
{
	const __typeof__(job->details) details = job->details;
	const multi_core_data_t *cores = details->mc_ptr;
	job_desc_msg_t as_request = {0};

#define FIELD(name, encoding, member, recorded, ...) as_request.member = (recorded);
#include "fields.def"
#undef FIELD
	read_fields(&as_request, values);
	if (!(job->bit_flags & JOB_MEM_SET))
		values[FIELD_MemoryIsDefault] = flag(true);
}

/* The min_cpus that Slurm's clients derive from a job's size. */
static uint32_t derived_cpus(const job_desc_msg_t *desc)
{
	uint64_t nodes = desc->min_nodes == NO_VAL ? 1 : desc->min_nodes;
	uint64_t tasks_per_node = desc->ntasks_per_node == NO_VAL16 ? 1 : desc->ntasks_per_node;
	uint64_t tasks = desc->num_tasks == NO_VAL ? nodes * tasks_per_node : desc->num_tasks;
	uint64_t cpus = tasks * (desc->cpus_per_task == NO_VAL16 ? 1 : desc->cpus_per_task);

	return desc->overcommit == 1 ? nodes : MIN(cpus, NO_VAL - 1);
}

/*
 * Whether a submission asks for a total of CPUs, as slurmrestd and the C API can. sbatch, salloc and srun
 * only derive one, from the size or from the CPUs per GPU.
 */
bool asks_for_cpus(const job_desc_msg_t *desc)
{
	bool derived_from_gpus = desc->cpus_per_tres && desc->submit_line;

	return desc->min_cpus != NO_VAL && desc->min_cpus > derived_cpus(desc) && !derived_from_gpus;
}

#if SINCE(23, 2)
/* A narrower range keeps those of the sizes listed with --nodes that are in it. Any other range replaces them. */
static void follow_range(job_desc_msg_t *desc, const job_desc_msg_t *before)
{
	char *listed = desc->job_size_str;

	if (!listed)
		return;
	desc->job_size_str = NULL;
	if (desc->min_nodes >= before->min_nodes && desc->min_nodes <= desc->max_nodes &&
	    desc->max_nodes <= before->max_nodes && desc->max_nodes < UINT16_MAX) {
		bitstr_t *sizes = bit_alloc(UINT16_MAX);

		if (!bit_unfmt(sizes, listed)) {
			for (uint32_t size = desc->min_nodes; size <= desc->max_nodes; size++)
				if (bit_test(sizes, size))
					xstrfmtcat(desc->job_size_str, "%s%u", desc->job_size_str ? "," : "", size);
			/* Slurm reads no list as any size, but refuses a job whose sizes are all below its range. */
			if (!desc->job_size_str)
				desc->job_size_str = xstrdup("0");
		}
		FREE_NULL_BITMAP(sizes);
	}
	xfree(listed);
}
#endif

/* Each srun in a script reads the count that sbatch exported, which Slurm does not renew as the job starts. */
static void follow_tasks_per_node(job_desc_msg_t *desc)
{
	char **entry = find_variable(desc, "SLURM_NTASKS_PER_NODE");

	if (!entry)
		return;
	xfree(*entry);
	if (desc->ntasks_per_node != NO_VAL16) {
		*entry = xstrdup_printf("SLURM_NTASKS_PER_NODE=%u", desc->ntasks_per_node);
	} else {
		*entry = desc->environment[--desc->env_size];
		desc->environment[desc->env_size] = NULL;
	}
}

/*
 * The client derives some members from a job's size, and Slurm honours them. After the policy has resized a
 * submission, this gives them the values that the client would have sent for the new size.
 * slurmctld itself raises min_cpus again to what the CPUs per GPU come to, from the GPUs as they now stand.
 */
void follow_resize(job_desc_msg_t *desc, const job_desc_msg_t *before)
{
	bool nodes_changed = desc->min_nodes != before->min_nodes || desc->max_nodes != before->max_nodes;
	bool tasks_changed = desc->num_tasks != before->num_tasks;
	bool cpus_changed = desc->cpus_per_task != before->cpus_per_task;
	bool per_node_changed = desc->ntasks_per_node != before->ntasks_per_node;

	if (!nodes_changed && !tasks_changed && !cpus_changed && !per_node_changed)
		return;
#if SINCE(23, 2)
	if (nodes_changed)
		follow_range(desc, before);
#endif
	if (per_node_changed)
		follow_tasks_per_node(desc);
	if (SINCE(23, 11) && desc->min_nodes == NO_VAL && desc->num_tasks != NO_VAL && desc->ntasks_per_node &&
	    desc->ntasks_per_node != NO_VAL16)
		desc->min_nodes = ((uint64_t) desc->num_tasks + desc->ntasks_per_node - 1) / desc->ntasks_per_node;
	if (tasks_changed)
		desc->bitflags = (desc->bitflags & ~JOB_NTASKS_SET) | (desc->num_tasks == NO_VAL ? 0 : JOB_NTASKS_SET);
	if (cpus_changed) {
		desc->bitflags = (desc->bitflags & ~JOB_CPUS_SET) | (desc->cpus_per_task == NO_VAL16 ? 0 : JOB_CPUS_SET);
		if (desc->pn_min_cpus == before->cpus_per_task)
			desc->pn_min_cpus = desc->cpus_per_task;
	}
	desc->min_cpus = MAX(derived_cpus(desc), asks_for_cpus(before) ? before->min_cpus : 0);
}

/*
 * Slurm drops a total of CPUs that equals the record's, and may then put the number of tasks in its place. So the
 * record's is lowered for the moment. If the update fails, Slurm restores it from orig_min_cpus.
 */
void insist_on_cpus(const job_desc_msg_t *desc, job_record_t *job)
{
	if (SINCE(23, 2) && IS_JOB_PENDING(job) && desc->min_cpus == job->details->min_cpus && desc->min_cpus > 1)
		job->details->min_cpus--;
}

/* 22.05 refuses an update to the memory per GPU unless it also says how many GPUs there are. */
void repeat_gpus(job_desc_msg_t *desc, const job_record_t *job)
{
	if (SINCE(23, 2) || !desc->mem_per_tres)
		return;
	desc->tres_per_job = desc->tres_per_job ?: xstrdup(job->tres_per_job);
	desc->tres_per_node = desc->tres_per_node ?: xstrdup(job->tres_per_node);
	desc->tres_per_socket = desc->tres_per_socket ?: xstrdup(job->tres_per_socket);
	desc->tres_per_task = desc->tres_per_task ?: xstrdup(job->tres_per_task);
}
