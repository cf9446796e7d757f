/*
 * An array's limit on running tasks.
 *
 * Slurm sets it from an update before it calls the plugin, and whatever the plugin answers. So the library puts the
 * old one back, and the new one is set here once the update is accepted.
 */

#include <stdlib.h>

#include "adapter.h"

static struct jw_value limit(uint32_t tasks)
{
	return (struct jw_value) {.kind = JW_NUMBER, .number = tasks ? (int64_t) tasks : JW_UNLIMITED};
}

/* One record of an array has the limit for all. */
static job_array_struct_t *array_of(const job_record_t *job)
{
	const job_record_t *whole = job->array_recs || !job->array_job_id ? job : find_job_record(job->array_job_id);

	return whole ? whole->array_recs : NULL;
}

struct jw_value recorded_throttle(const job_record_t *job)
{
	const job_array_struct_t *array = array_of(job);

	return array ? limit(array->max_run_tasks) : (struct jw_value) {.kind = JW_UNSET};
}

struct jw_value requested_throttle(const job_desc_msg_t *desc, const job_record_t *job)
{
	int tasks = desc->array_inx && job->array_recs ? (int) strtoll(desc->array_inx, NULL, 10) : -1;

	return tasks >= 0 ? limit(tasks) : (struct jw_value) {.kind = JW_UNSET};
}

static int is_another_pending_task(void *item, void *array)
{
	const job_record_t *job = item, *whole = array;

	return job != whole && job->array_job_id == whole->array_job_id && IS_JOB_PENDING(job);
}

/* Tasks with records of their own share the limit, but the policy has not judged them under a higher one. */
int check_throttle(struct context *context)
{
	job_record_t *job = context->job;

	if (context->throttle.kind == JW_UNSET || !job->array_recs || validate_operator(context->caller) ||
	    context->throttle.number <= recorded_throttle(job).number ||
	    !list_find_first_ro(job_list, is_another_pending_task, job))
		return SLURM_SUCCESS;
	context->throttle.kind = JW_UNSET;
	if (!context->desc->array_inx)
		return SLURM_SUCCESS;
	tell(context, "some of this array's waiting tasks were changed on their own, so its limit cannot be raised");
	return ESLURM_ACCESS_DENIED;
}

void set_throttle(job_record_t *job, int64_t tasks)
{
	job_array_struct_t *array = array_of(job);

	/* An update to a single task can only lower it. */
	if (!array || (!job->array_recs && tasks > recorded_throttle(job).number))
		return;
	array->max_run_tasks = tasks == JW_UNLIMITED ? 0 : tasks;
	last_job_update = time(NULL);
}

void restore_throttle(void *to, int64_t tasks)
{
	set_throttle(((struct context *) to)->job, tasks);
}
