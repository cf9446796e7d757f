/* Shows the library the controller's other jobs, for a policy that counts them. slurmctld holds the lock on jobs. */

#include <pthread.h>
#include <unistd.h>

#include "adapter.h"

struct listing {
	uint32_t owner;
	jw_visit visit;
	void *sink;
};

static uint32_t count_tasks(const job_record_t *job)
{
	return job->array_recs && job->array_recs->task_cnt ? job->array_recs->task_cnt : 1;
}

static int list_job(void *item, void *to)
{
	const job_record_t *job = item;
	const struct listing *listing = to;

	/* A revoked job runs on another cluster of the federation. */
	if ((listing->owner != JW_ANYONE && listing->owner != job->user_id) || !job->details || IS_JOB_REVOKED(job))
		return 0;
	listing->visit(listing->sink, &(struct jw_queued) {
		.submitted = job->details->submit_time,
		.id = job->job_id,
		.array_id = job->array_job_id ?: job->job_id,
		.owner = job->user_id,
		.tasks = count_tasks(job),
		.pending = IS_JOB_PENDING(job),
		.finished = IS_JOB_FINISHED(job),
		.requeued = job->restart_cnt,
	});
	return 0;
}

void visit_jobs(uint32_t owner, jw_visit visit, void *sink)
{
	if (job_list)
		list_for_each_ro(job_list, list_job, &(struct listing) {owner, visit, sink});
}

void visit_job(uint32_t id, jw_visit visit, void *sink)
{
	job_record_t *job = find_job_record(id);

	if (job)
		list_job(job, &(struct listing) {JW_ANYONE, visit, sink});
}

void visit_record(uint32_t id, jw_visit visit, void *sink)
{
	job_record_t *job = find_job_record(id);
	struct jw_value values[FIELD_COUNT];

	if (!job || !record_has_expected_layout(job))
		return;

	char *qos = copy_qos_name(job);

	read_record(job, qos, values);
	visit(sink, &(struct jw_job) {values, job->details->argv, job->details->argc, job->batch_flag});
	xfree(qos);
}

uint32_t count_jobs(void)
{
	return job_list ? list_count(job_list) : 0;
}

uint32_t min_job_age(void)
{
	return slurm_conf.min_job_age;
}

uint32_t jobs_submitted(void)
{
	return slurmctld_diag_stats.jobs_submitted;
}

static bool serves_one_request(void)
{
	pthread_mutex_lock(&slurmctld_config.thread_count_lock);
	bool is_one = slurmctld_config.server_thread_count == 1;
	pthread_mutex_unlock(&slurmctld_config.thread_count_lock);
	return is_one;
}

/* A submission that waits behind another is not counted until it wakes, so one gets the time to. */
bool is_alone(void)
{
	return serves_one_request() && !usleep(10000) && serves_one_request();
}
