/* Copies the fields of fields.def out of a request or a record, and into a request. */

#include <stddef.h>

#include "adapter.h"

/* How a member of job_desc_msg_t holds its field. Unless noted, NO_VAL in its width means "not set". */
enum encoding {
	TEXT,
	COUNT,
	LAYOUT,        /* a count, where INFINITE16 is not set either */
	POSITIVE,      /* a count, where 0 is not set either */
	MINUTES,       /* INFINITE is unlimited */
	SECONDS,       /* the policy sees minutes */
	OFFSET,        /* signed, around NICE_OFFSET */
	INSTANT,       /* 0 is not set */
	NODE_MEMORY,   /* without MEM_PER_CPU; 0 is all of it */
	CPU_MEMORY,    /* with MEM_PER_CPU */
	FLAG,
	SWITCH,        /* 1, or it says nothing */
	NONZERO,       /* a flag, where 0 is not set */
	INVERTED,      /* 0, or it says nothing */
	KEYWORDS,      /* as they are, with any more_members() and within any bits_of() */
	THROTTLE,      /* see throttle.c */
	EXCLUSIVE,     /* one value of `shared` */
	OVERSUBSCRIBE, /* another */
	SHARING,       /* the other values, as they are */
	BIT,           /* the one of its bits_of() */
	FEWEST_NODES,  /* likewise, but a list of sizes overrules it */
	KILLING,       /* one of its bits for yes, and one for no */
	SPARE_CORES,   /* without CORE_SPEC_THREAD; INFINITE16 is not set either */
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
	bool in_updates;
} rows[FIELD_COUNT] = {
#define PLACE_OF(member) offsetof(job_desc_msg_t, member), sizeof(((job_desc_msg_t *) 0)->member)
#define FIELD(name, encoding, member, recorded, step, while_running, in_updates) {encoding, PLACE_OF(member), in_updates},
#include "fields.def"
#undef FIELD
};

/* The members after its own that a field stands for. One that has no width is none. */
static const struct row more_members[FIELD_COUNT][2] = {
	[FIELD_Signal] = {{KEYWORDS, PLACE_OF(warn_time), false}, {KEYWORDS, PLACE_OF(warn_flags), false}},
	[FIELD_CpuFreq] = {{KEYWORDS, PLACE_OF(cpu_freq_max), false}, {KEYWORDS, PLACE_OF(cpu_freq_gov), false}},
	[FIELD_Distribution] = {{KEYWORDS, PLACE_OF(plane_size), false}},
#if SINCE(26, 5)
	[FIELD_MemoryUpdate] = {{KEYWORDS, PLACE_OF(mem_update_delay), false}},
#endif
};

/* A field's part of `bitflags`. */
static const uint64_t bits_of[FIELD_COUNT] = {
	[FIELD_UseMinNodes] = USE_MIN_NODES,
	[FIELD_SpreadJob] = SPREAD_JOB,
	[FIELD_Cron] = CRON_JOB,
	[FIELD_KillOnInvalidDep] = KILL_INV_DEP | NO_KILL_INV_DEP,
#if SINCE(23, 11)
	[FIELD_GresFlags] = GRES_ENFORCE_BIND | GRES_DISABLE_BIND | GRES_ONE_TASK_PER_SHARING |
			    GRES_MULT_TASKS_PER_SHARING | GRES_ALLOW_TASK_SHARING,
#else
	[FIELD_GresFlags] = GRES_ENFORCE_BIND | GRES_DISABLE_BIND,
#endif
#if SINCE(24, 5)
	[FIELD_StepManager] = STEPMGR_ENABLED,
#endif
#if SINCE(25, 5)
	[FIELD_External] = EXTERNAL_JOB,
#endif
#if SINCE(25, 11)
	[FIELD_SpreadSegments] = SPREAD_SEGMENTS,
	[FIELD_ConsolidateSegments] = CONSOLIDATE_SEGMENTS,
#endif
};

static uint64_t not_set(const struct row *row)
{
	if (row->encoding == INSTANT || row->encoding == NONZERO || row->encoding == POSITIVE)
		return 0;
	if (row->width == 1)
		return NO_VAL8;
	return row->width == 2 ? NO_VAL16 : row->width == 4 ? NO_VAL : NO_VAL64;
}

static uint64_t load(const job_desc_msg_t *desc, const struct row *row)
{
	const void *member = (const char *) desc + row->offset;

	if (row->width <= 2)
		return !row->width ? 0 : row->width == 1 ? *(const uint8_t *) member : *(const uint16_t *) member;
	return row->width == 4 ? *(const uint32_t *) member : *(const uint64_t *) member;
}

static void store(job_desc_msg_t *desc, const struct row *row, uint64_t raw)
{
	void *member = (char *) desc + row->offset;

	if (row->width == 1)
		*(uint8_t *) member = raw;
	else if (row->width == 2)
		*(uint16_t *) member = raw;
	else if (row->width == 4)
		*(uint32_t *) member = raw;
	else if (row->width)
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

static struct jw_value members(const job_desc_msg_t *desc, enum field field, uint64_t raw)
{
	const struct row *more = more_members[field];

	return (struct jw_value) {.kind = JW_MEMBERS, .number = raw, .more = {load(desc, more), load(desc, more + 1)}};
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

static struct jw_value decode(const job_desc_msg_t *desc, enum field field)
{
	const struct row *row = &rows[field];

	if (row->encoding == TEXT) {
		const char *text = *(char *const *) ((const char *) desc + row->offset);
		return text ? (struct jw_value) {.kind = JW_TEXT, .text = text} : unset;
	}

	uint64_t raw = load(desc, row) & (bits_of[field] ?: UINT64_MAX);
	bool infinite = raw == not_set(row) + 1;

	/* A frequency may have only its upper end. */
	if (raw == not_set(row) && field != FIELD_CpuFreq)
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
	case POSITIVE:
		return raw == NO_VAL16 ? unset : number(raw);
	case FLAG:
	case NONZERO:
		return flag(raw);
	case SWITCH:
		return raw == 1 ? flag(true) : unset;
	case INVERTED:
		return raw ? unset : flag(true);
	case KEYWORDS:
		return members(desc, field, raw);
	case EXCLUSIVE:
		return raw == JOB_SHARED_NONE ? flag(true) : unset;
	case OVERSUBSCRIBE:
		return raw == JOB_SHARED_OK ? flag(true) : unset;
	case SHARING:
		return raw > JOB_SHARED_OK ? members(desc, field, raw) : unset;
	case BIT:
		return raw ? flag(true) : unset;
	case FEWEST_NODES:
		return (raw && !lists_sizes(desc)) ? flag(true) : unset;
	case KILLING:
		return raw ? flag(raw & KILL_INV_DEP) : unset;
	case SPARE_CORES:
		return (raw & CORE_SPEC_THREAD) ? unset : number(raw);
	case SPARE_THREADS:
		return ((raw & CORE_SPEC_THREAD) && !infinite) ? number(raw - CORE_SPEC_THREAD) : unset;
	case HOLD:
		return (!raw || infinite) ? flag(!raw) : unset;
	case RECORD_ONLY:
	case THROTTLE:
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
	case SPARE_THREADS:
		return value | CORE_SPEC_THREAD;
	case BIT:
	case FEWEST_NODES:
		return value ? UINT64_MAX : 0;
	case KILLING:
		return value ? KILL_INV_DEP : NO_KILL_INV_DEP;
	case HOLD:
	case INVERTED:
		return 0;
	default:
		return value;
	}
}

void read_fields(const job_desc_msg_t *desc, struct jw_value *values)
{
	for (int field = 0; field < FIELD_COUNT; field++)
		values[field] = decode(desc, field);
}

/* Through Slurm's API, an update can carry members that Slurm then ignores. */
void read_update(const job_desc_msg_t *desc, const job_record_t *job, struct jw_value *values)
{
	for (int field = 0; field < FIELD_COUNT; field++)
		values[field] = rows[field].in_updates ? decode(desc, field) : unset;
	values[FIELD_ArrayThrottle] = requested_throttle(desc, job);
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
	} else if (bits_of[field]) {
		desc->bitflags &= ~bits_of[field];
		desc->bitflags |= value->kind == JW_UNSET ? 0 : encode(row, value->number) & bits_of[field];
	} else if (value->kind != JW_UNSET) {
		store(desc, row, encode(row, value->number));
		store(desc, &more_members[field][0], value->more[0]);
		store(desc, &more_members[field][1], value->more[1]);
	} else if (decode(desc, field).kind != JW_UNSET) {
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

/* From 26.05, a job that gives its tasks and not its most nodes is recorded with one node for each task. */
bool has_implied_nodes(const job_record_t *job)
{
#if SINCE(26, 5)
	return job->bit_flags & JOB_IMPLICIT_MAX_NODES;
#else
	(void) job;
	return false;
#endif
}

static uint32_t recorded_most_nodes(const job_record_t *job)
{
	return job->details->max_nodes && !has_implied_nodes(job) ? job->details->max_nodes : NO_VAL;
}

/* From 25.11, Slurm records its default for a job without --output. */
static char *recorded_output(const job_record_t *job)
{
	const char *by_default = (job->array_job_id || job->array_recs) ? "slurm-%A_%a.out" : "slurm-%j.out";

	return SINCE(25, 11) && !xstrcmp(job->details->std_out, by_default) ? NULL : job->details->std_out;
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

static uint32_t recorded_component(const job_record_t *job)
{
	return job->het_job_id ? job->het_job_offset : NO_VAL;
}

static char *recorded_extra(const job_record_t *job)
{
#if SINCE(23, 2)
	return job->extra;
#else
	(void) job;
	return NULL;
#endif
}

/* sbatch sends /dev/null for a job without --input. */
char *unless_null(char *path)
{
	return xstrcmp(path, "/dev/null") ? path : NULL;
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
	as_request.warn_time = job->warn_time;
	as_request.warn_flags = job->warn_flags;
	as_request.cpu_freq_max = details->cpu_freq_max;
	as_request.cpu_freq_gov = details->cpu_freq_gov;
	as_request.plane_size = cores ? cores->plane_size : 0;
#if SINCE(26, 5)
	as_request.mem_update_delay = details->mem_update_delay;
#endif
	read_fields(&as_request, values);
	values[FIELD_ArrayThrottle] = recorded_throttle(job);
	if (!(job->bit_flags & JOB_MEM_SET))
		values[FIELD_MemoryIsDefault] = flag(true);
}
