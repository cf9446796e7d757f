/*
 * Keeps an update as the user sent it.
 *
 * Slurm hands one job_desc to the plugin for each task of an array and each component of a heterogeneous job.
 * By the second call it holds the policy's writes for the first, and Slurm has consumed or filled in other
 * members. So the first call saves a copy and leaves a mark in `script`, which updates never read. One copy is
 * enough, since updates run under the job write lock.
 */

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "adapter.h"

static job_desc_msg_t saved;
static int abandoned_with;
static bool is_left_alone;
static char process_mark[64];
static char request_mark[96];

static void copy_text(char **to, char *const *from)
{
	xfree(*to);
	*to = xstrdup(*from);
}

#define COPY(member) \
	(__builtin_types_compatible_p(__typeof__(to->member), char *) ? \
		 copy_text((char **) &to->member, (char *const *) &from->member) : \
		 (void) (to->member = from->member))

static void copy_request(job_desc_msg_t *to, const job_desc_msg_t *from)
{
#define FIELD(name, encoding, member, recorded, ...) COPY(member);
#include "fields.def"
#undef FIELD
	/* No policy sees these, but Slurm derives them from the fields. */
	COPY(bitflags);
	COPY(ntasks_per_socket);
	COPY(tres_freq);
}

static void mark(job_desc_msg_t *desc)
{
	static uint64_t requests;

	/* A federation forwards updates, marks and all, so each controller must know its own. */
	if (!requests) {
		struct timespec now;
		clock_gettime(CLOCK_REALTIME, &now);
		snprintf(process_mark, sizeof(process_mark), "jobweir %jd.%ld ", (intmax_t) now.tv_sec, now.tv_nsec);
	}
	snprintf(request_mark, sizeof(request_mark), "%s%" PRIu64, process_mark, ++requests);
	xfree(desc->script);
	desc->script = xstrdup(request_mark);
}

bool shares_updates(const job_record_t *job)
{
	return job->array_job_id || job->array_recs || job->het_job_id;
}

/* Whether this update has been here before, for another of its jobs. */
bool was_seen(const job_desc_msg_t *desc)
{
	return process_mark[0] && desc->script && !strncmp(desc->script, process_mark, strlen(process_mark));
}

/* Saves a request that is new, and restores one that is not. Returns an error if it is not to be judged. */
int renew_request(job_desc_msg_t *desc)
{
	if (!was_seen(desc)) {
		mark(desc);
		copy_request(&saved, desc);
		abandoned_with = SLURM_SUCCESS;
		is_left_alone = false;
		return SLURM_SUCCESS;
	}
	/* 22.05 may drop the lock and try an update again, and another can come in between. */
	if (strcmp(desc->script, request_mark))
		return EAGAIN;
	if (abandoned_with == SLURM_SUCCESS && !is_left_alone)
		copy_request(desc, &saved);
	return abandoned_with;
}

/*
 * Under Slurm's Lua plugin each task sees what the script wrote for the one before, so a script does here too.
 * A hold stays as it was sent, so that it still passes once the request's time is up.
 */
void leave_request_alone(void)
{
	is_left_alone = saved.priority != 0;
}

/* Refuses the request's remaining jobs. An extension that fails slowly would hold the lock once for each. */
void abandon_request(int error_code)
{
	abandoned_with = error_code;
}
