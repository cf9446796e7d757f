/*
 * Shows a script the members of Slurm's structures, one at a time as it asks for them, and makes its writes.
 * slurmctld holds the locks on jobs, partitions and reservations while it calls a plugin.
 */

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "adapter.h"
#include "src/slurmctld/reservation.h"
#if SINCE(26, 5)
#include "src/common/sluid.h"
#endif

/* A part of a structure. A table of them ends with one that has no name. */
struct slot {
	const char *name;
	uint32_t kind;
	size_t offset;
	size_t width;
};

#define PART(part) (((HOLDER *) 0)->part)
#define KIND(part) \
	_Generic(PART(part), char *: JW_TEXT, time_t: JW_NUMBER, bool: JW_UNSIGNED, uint8_t: JW_UNSIGNED, \
		 uint16_t: JW_UNSIGNED, uint32_t: JW_UNSIGNED, uint64_t: JW_UNSIGNED)
#define ALIAS(name, part) {#name, KIND(part), offsetof(HOLDER, part), sizeof(PART(part))}
#define SLOT(part) ALIAS(part, part)
#include "members.def"

/* One member that is asked for, and where the answer goes. */
struct question {
	const char *name;
	jw_visit visit;
	void *sink;
};

static bool asks(const struct question *question, const char *name)
{
	return !strcmp(question->name, name);
}

static void answer(const struct question *question, uint32_t kind, int64_t number)
{
	question->visit(question->sink, &(struct jw_member) {.kind = kind, .number = number});
}

static void answer_text(const struct question *question, const char *text)
{
	if (text)
		question->visit(question->sink, &(struct jw_member) {.kind = JW_TEXT, .text = text});
}

static void answer_copy(const struct question *question, char *text)
{
	answer_text(question, text);
	xfree(text);
}

static void answer_texts(const struct question *question, char *const *texts, uint32_t count)
{
	question->visit(question->sink, &(struct jw_member) {.kind = JW_TEXTS, .number = count, .texts = texts});
}

/* A size is shown by one of two members, as its top bit says. */
static void answer_memory(const struct question *question, uint64_t size, const char *per_node, const char *per_cpu)
{
	if (size != NO_VAL64 && asks(question, (size & MEM_PER_CPU) ? per_cpu : per_node))
		answer(question, JW_UNSIGNED, size & ~MEM_PER_CPU);
}

static const struct slot *find_slot(const struct slot *slots, const char *name)
{
	while (slots->name && (*slots->name != *name || strcmp(slots->name, name)))
		slots++;
	return slots->name ? slots : NULL;
}

/* False if the table has no such slot. */
static bool answer_slot(const struct question *question, const struct slot *slots, const void *holder)
{
	const struct slot *slot = find_slot(slots, question->name);

	if (!slot)
		return false;

	const void *part = (const char *) holder + slot->offset;

	if (slot->kind == JW_TEXT)
		answer_text(question, *(char *const *) part);
	else if (slot->width <= 2)
		answer(question, slot->kind, slot->width == 1 ? *(const uint8_t *) part : *(const uint16_t *) part);
	else
		answer(question, slot->kind, slot->width == 4 ? *(const uint32_t *) part : *(const uint64_t *) part);
	return true;
}

static void show_request(const struct question *question, const struct context *context, const char *key)
{
	const job_desc_msg_t *desc = context->desc;

	/* An update has no script, but reuse.c may have left its mark there. */
	if ((context->job && asks(question, "script")) || answer_slot(question, request_slots, desc))
		return;
	if (asks(question, "argv"))
		answer_texts(question, desc->argv, desc->argc);
	else if (asks(question, "spank_job_env"))
		answer_texts(question, desc->spank_job_env, desc->spank_job_env_size);
	else
		answer_copy(question, copy_accounting_member(desc->user_id, key, question->name));
}

/* Slurm's Lua plugin takes the first entry of a name. */
char **find_variable(const job_desc_msg_t *desc, const char *name)
{
	size_t length = strlen(name);

	for (uint32_t index = 0; desc->environment && index < desc->env_size; index++) {
		char **entry = &desc->environment[index];

		if (*entry && !strncmp(*entry, name, length) && (*entry)[length] == '=')
			return entry;
	}
	return NULL;
}

static void show_variable(const struct question *question, const job_desc_msg_t *desc)
{
	char **entry = find_variable(desc, question->name);

	answer_text(question, entry ? *entry + strlen(question->name) + 1 : NULL);
}

/* This alone reads a file under the controller's locks, as it does in Slurm's Lua plugin. */
static void show_script(const struct question *question, const job_record_t *job)
{
	buf_t *file = get_job_script(job);

	if (file && file->size && file->head[0])
		answer_copy(question, xstrndup(file->head, file->size));
	FREE_NULL_BUFFER(file);
}

static void show_details(const struct question *question, const job_record_t *job)
{
	if (answer_slot(question, detail_slots, job->details))
		return;
	if (asks(question, "argv"))
		answer_texts(question, job->details->argv, job->details->argc);
	answer_memory(question, job->details->pn_min_memory, "min_mem_per_node", "min_mem_per_cpu");
#if SINCE(26, 5)
	uint16_t reserved = job->details->core_spec;

	if (reserved != NO_VAL16 && asks(question, (reserved & CORE_SPEC_THREAD) ? "thread_spec" : "core_spec"))
		answer(question, JW_UNSIGNED, reserved & ~CORE_SPEC_THREAD);
#endif
}

static void show_job(const struct question *question, const job_record_t *job)
{
	if (!job || answer_slot(question, job_slots, job))
		return;
	if (asks(question, "array_task_cnt") && job->array_recs)
		answer(question, JW_UNSIGNED, job->array_recs->task_cnt);
	else if (asks(question, "qos"))
		answer_text(question, job->qos_ptr ? job->qos_ptr->name : NULL);
	else if (asks(question, "resizing"))
		answer(question, JW_UNSIGNED, IS_JOB_RESIZING(job) != 0);
	else if (asks(question, "script"))
		show_script(question, job);
	else if (asks(question, "site_factor"))
		answer(question, JW_NUMBER, (int64_t) job->site_factor - (job->site_factor == NO_VAL ? 0 : NICE_OFFSET));
	else if (asks(question, "spank_job_env") && job->spank_job_env_size)
		answer_texts(question, job->spank_job_env, job->spank_job_env_size);
#if SINCE(26, 5)
	else if (asks(question, "sluid"))
		answer_copy(question, sluid2str(job->db_index));
	else if (asks(question, "original_sluid") && job->step_id.sluid)
		answer_copy(question, sluid2str(job->step_id.sluid));
#endif
	else if (job->details)
		show_details(question, job);
}

static void show_partition(const struct question *question, const part_record_t *partition)
{
	if (!partition || answer_slot(question, partition_slots, partition))
		return;
	if (asks(question, "flag_default"))
		answer(question, JW_UNSIGNED, (partition->flags & PART_FLAG_DEFAULT) != 0);
	answer_memory(question, partition->def_mem_per_cpu, "def_mem_per_node", "def_mem_per_cpu");
	answer_memory(question, partition->max_mem_per_cpu, "max_mem_per_node", "max_mem_per_cpu");
}

static void show_reservation(const struct question *question, const slurmctld_resv_t *reservation)
{
	if (!reservation || answer_slot(question, reservation_slots, reservation))
		return;
	if (asks(question, "full_nodes"))
		answer(question, JW_FLAG, (reservation->ctld_flags & RESV_CTLD_FULL_NODE) != 0);
	else if (asks(question, "flags_set_node"))
		answer(question, JW_FLAG, (reservation->ctld_flags & RESV_CTLD_NODE_FLAGS_SET) != 0);
}

void visit_member(void *of, uint32_t object, const char *key, const char *name, jw_visit visit, void *sink)
{
	const struct context *context = of;
	const struct question question = {name, visit, sink};
	uint32_t priority;

	if (object == JW_JOB_DESC)
		show_request(&question, context, key);
	else if (object == JW_ENVIRONMENT)
		show_variable(&question, context->desc);
	else if (object == JW_JOB_REC)
		show_job(&question, context->job);
	else if (object == JW_JOB)
		show_job(&question, find_job_record(strtoul(key, NULL, 10)));
	else if (object == JW_PARTITION)
		show_partition(&question, find_part_record((char *) key));
	else if (object == JW_RESERVATION && resv_list)
		show_reservation(&question, find_resv_name((char *) key));
	else if (object == JW_QOS && asks(&question, "priority") && find_qos_priority(key, &priority))
		answer(&question, JW_UNSIGNED, priority);
}

/* The keys of one object, as they are listed for one call. */
struct listing {
	struct question question;
	uint32_t owner;
	uint32_t caller;
};

static bool admits_user(const part_record_t *partition, uint32_t uid)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 3)
	int count = partition->allow_uids_cnt;
	bool admitted = !count;
#else
	int count = 0;
	bool admitted = !partition->allow_uids;

	while (partition->allow_uids && partition->allow_uids[count])
		count++;
#endif
	while (count-- && !admitted)
		admitted = partition->allow_uids[count] == uid;
	return admitted;
}

static int list_partition(void *item, void *to)
{
	const part_record_t *partition = item;
	const struct listing *listing = to;
	bool is_for_others = (partition->flags & PART_FLAG_ROOT_ONLY) && listing->caller;

	if (listing->owner ? !is_for_others && admits_user(partition, listing->owner) :
			     !(partition->flags & PART_FLAG_NO_ROOT))
		answer_text(&listing->question, partition->name);
	return 0;
}

static int list_reservation(void *item, void *to)
{
	answer_text(&((struct listing *) to)->question, ((slurmctld_resv_t *) item)->name);
	return 0;
}

static int list_job(void *item, void *to)
{
	answer(&((struct listing *) to)->question, JW_UNSIGNED, ((job_record_t *) item)->job_id);
	return 0;
}

void visit_keys(void *of, uint32_t object, jw_visit visit, void *sink)
{
	const struct context *context = of;
	struct listing listing = {
		.question = {.visit = visit, .sink = sink},
		.owner = context->job ? context->job->user_id : context->desc->user_id,
		.caller = context->caller,
	};

	if (object == JW_PARTITION && part_list)
		list_for_each_ro(part_list, list_partition, &listing);
	else if (object == JW_RESERVATION && resv_list)
		list_for_each_ro(resv_list, list_reservation, &listing);
	else if (object == JW_JOB && job_list)
		list_for_each_ro(job_list, list_job, &listing);
}

/* Only a batch job has variables. A new one goes in front, and a null pointer ends the array. */
void write_variable(job_desc_msg_t *desc, const char *name, const char *value)
{
	char **entry = find_variable(desc, name);

	if (!desc->environment)
		return;
	if (entry) {
		xfree(*entry);
	} else {
		entry = xrecalloc(desc->environment, desc->env_size + 2, sizeof(*entry));
		memmove(entry + 1, entry, desc->env_size++ * sizeof(*entry));
	}
	*entry = xstrdup_printf("%s=%s", name, value);
}

static void write_slot(job_desc_msg_t *desc, const struct slot *slot, const struct jw_member *value)
{
	void *part = (char *) desc + slot->offset;

	if (slot->kind == JW_TEXT) {
		xfree(*(char **) part);
		*(char **) part = xstrdup(value->text);
	} else if (slot->width == 1) {
		*(uint8_t *) part = value->number;
	} else if (slot->width == 2) {
		*(uint16_t *) part = value->number;
	} else if (slot->width == 4) {
		*(uint32_t *) part = value->number;
	} else {
		*(uint64_t *) part = value->number;
	}
}

void write_member(void *to, uint32_t object, const char *name, const struct jw_member *value)
{
	const struct context *context = to;
	const struct slot *slot = find_slot(request_slots, name);

	if (object == JW_ENVIRONMENT && value->text)
		write_variable(context->desc, name, value->text);
	/* Slurm never reads the script of an update, and the mark of reuse.c must stay there. */
	else if (object == JW_JOB_DESC && slot && !(context->job && !strcmp(name, "script")))
		write_slot(context->desc, slot, value);
}

/* In Slurm's Lua plugin a message replaces any before it, such as the one for an earlier component of the job. */
void keep_raw(void *of)
{
	struct context *context = of;

	context->raw = true;
	if (context->earlier) {
		const char *own = *context->message + context->earlier;

		memmove(*context->message, own, strlen(own) + 1);
		context->earlier = 0;
	}
}
