/*
 * Tells which calls belong to one request, and adds up the time that the plugin spends on them.
 *
 * Slurm calls once for each component of a job, each line of a crontab and each task of an array, all on one thread.
 */

#include <time.h>

#include "adapter.h"

static __thread struct {
	uint64_t spent;
	uint32_t caller;
	time_t at;
	bool is_abandoned;
	/* Of a submission. Only `first` of a heterogeneous job is still there when the next call comes. */
	const job_desc_msg_t *first;
	uint32_t component;
	bool is_cron;
	/* Of an update: its array or heterogeneous job, and the job that it began with. */
	uint32_t leader;
	uint32_t first_job;
} request;

static uint64_t processor_time(void)
{
	struct timespec now = {0};

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static bool follows_at_once(const struct context *context)
{
	return context->caller == request.caller && time(NULL) - request.at <= 1;
}

static void begin(struct context *context, bool continues)
{
	if (!continues)
		request = (__typeof__(request)) {.caller = context->caller, .first = context->desc};
	context->continues = continues;
	context->origin = processor_time() - request.spent;
}

/* False for a component whose job began by passing for a line of a crontab, and so was not counted as a component. */
bool begin_submission(struct context *context)
{
	uint32_t offset = context->desc->het_job_offset;
	bool is_cron = context->desc->bitflags & CRON_JOB;
	bool is_next_component = offset != NO_VAL && offset && offset == request.component;
	bool is_sound = !(is_next_component && request.is_cron);

	begin(context, is_next_component || (is_cron && request.is_cron && follows_at_once(context)));
	/* Each line of a crontab has a script of its own, and arrives as a first component. */
	if (!is_next_component)
		request.first = context->desc;
	request.component = offset == NO_VAL || (offset && !is_next_component) ? 0 : offset + 1;
	request.is_cron = is_cron;
	return is_sound;
}

/* An observed update gets no mark, so its later calls are known by their caller and job, and by following at once. */
void begin_update(struct context *context)
{
	const job_record_t *job = context->job;
	uint32_t leader = job->het_job_id ? job->het_job_id : job->array_job_id;
	bool seems_to_continue = leader && leader == request.leader && job->job_id != request.first_job &&
				 context->desc == request.first && follows_at_once(context);

	begin(context, context->observing ? seems_to_continue : was_seen(context->desc));
	if (!context->continues)
		request.first_job = job->job_id;
	request.leader = leader;
}

void end_call(const struct context *context)
{
	if (request.component || request.is_cron || request.leader)
		request.spent = processor_time() - context->origin;
	request.at = time(NULL);
	request.is_abandoned |= context->abandons;
}

/* Only the first component of a heterogeneous job carries the script and the environment. */
const job_desc_msg_t *script_bearer(void)
{
	return request.first;
}

bool was_abandoned(void)
{
	return request.is_abandoned;
}
