/* Shows the library the controller's jobs: for a policy that counts them, and for the ids of new ones. */

#include <pthread.h>
#include <unistd.h>

#include "adapter.h"
#include "src/slurmctld/fed_mgr.h"
#include "src/slurmctld/locks.h"

/* One look for new jobs tries no more ids than this. */
#define MAX_NEW_JOBS 10000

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

static struct jw_job record_of(const job_record_t *job, const char *qos, struct jw_value *values)
{
	read_record(job, qos, values);
	return (struct jw_job) {values, job->details->argv, job->details->argc, job->batch_flag};
}

void visit_record(uint32_t id, jw_visit visit, void *sink)
{
	job_record_t *job = find_job_record(id);
	struct jw_value values[FIELD_COUNT];

	if (!job || !record_has_expected_layout(job))
		return;

	char *qos = copy_qos_name(job);
	struct jw_job record = record_of(job, qos, values);

	visit(sink, &record);
	xfree(qos);
}

struct jw_sender sender_of(const job_desc_msg_t *desc)
{
	uint32_t component = desc->het_job_offset == NO_VAL ? 0 : desc->het_job_offset;

	return (struct jw_sender) {desc->submit_line, desc->user_id, desc->alloc_sid, component};
}

static void visit_new_job(uint32_t id, int64_t since, jw_visit visit, void *sink)
{
	job_record_t *job = find_job_record(id);
	struct jw_value values[FIELD_COUNT];

	/* A task gets an id of its own when it leaves its array. */
	if (!job || !record_has_expected_layout(job) || job->details->submit_time < since ||
	    (job->array_job_id && job->array_job_id != id))
		return;

	char *qos = copy_qos_name(job);
	struct jw_job record = record_of(job, qos, values);
	uint32_t component = job->het_job_id ? job->het_job_offset : 0;

	visit(sink, &(struct jw_new_job) {
		.job = &record,
		.sender = {job->details->submit_line, job->user_id, job->alloc_sid, component},
		.submitted = job->details->submit_time,
		.id = id,
	});
	xfree(qos);
}

static uint32_t count_requests(void)
{
	pthread_mutex_lock(&slurmctld_config.thread_count_lock);
	uint32_t count = slurmctld_config.server_thread_count;
	pthread_mutex_unlock(&slurmctld_config.thread_count_lock);
	return count;
}

enum jw_activity visit_new_jobs(int64_t since, jw_visit visit, void *sink)
{
	static uint32_t last_look, last_tally;
	const slurmctld_lock_t locks = {
		.conf = READ_LOCK, .job = READ_LOCK, .node = READ_LOCK, .part = READ_LOCK, .fed = READ_LOCK
	};
	enum jw_activity activity = count_requests() ? JW_BUSY : JW_IDLE;

	/* slurmctld may free its jobs without the lock as it stops. */
	if (slurmctld_config.shutdown_time)
		return JW_STOPPING;
	/* get_next_job_id looks in StateSaveLocation, so it is called no more often than Slurm calls it. */
	if (jobs_submitted() == last_tally)
		return activity;
	lock_slurmctld(locks);
	last_tally = jobs_submitted();
	if (job_list && !slurmctld_config.shutdown_time) {
		uint32_t next = fed_mgr_get_local_id(get_next_job_id(true)), id = next;

		/* After MaxJobId, ids start again at FirstJobId. */
		for (int tried = 0; id != last_look && tried < MAX_NEW_JOBS; tried++) {
			id = (id > slurm_conf.first_job_id ? id : slurm_conf.max_job_id) - 1;
			if (id == next)
				break;
			visit_new_job(fed_mgr_get_job_id(id), since, visit, sink);
		}
		last_look = next;
	}
	unlock_slurmctld(locks);
	return activity;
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

/* A submission that waits behind another is not counted until it wakes, so one gets the time to. */
bool is_alone(void)
{
	return count_requests() == 1 && !usleep(10000) && count_requests() == 1;
}
