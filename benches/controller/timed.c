/*
 * A job_submit plugin that times two others in one slurmctld: Slurm's Lua plugin and jobweir. Each call goes to
 * one of them alone, as the first letter of the job's name says, and adds a line to the file CALLS.
 *
 * The compiler is given CALLS, LUA_PLUGIN and JOBWEIR_PLUGIN.
 */

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>

#include "src/common/slurm_xlator.h"

#include "src/slurmctld/slurmctld.h"

const char plugin_name[] = "timed";
const char plugin_type[] = "job_submit/timed";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* Before 23.02, job_modify has no last argument. */
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#define AND_MESSAGE(message) , message
#else
#define AND_MESSAGE(message)
#endif

static struct side {
	int (*submit)(job_desc_msg_t *, uint32_t, char **);
	int (*modify)(job_desc_msg_t *, job_record_t *, uint32_t AND_MESSAGE(char **));
	time_t jobs_seen;
} lua, jobweir;

static int calls = -1;

static bool load(struct side *side, const char *path)
{
	void *plugin = dlopen(path, RTLD_LAZY);

	if (!plugin) {
		error("timed: %s", dlerror());
		return false;
	}
	side->submit = dlsym(plugin, "job_submit");
	side->modify = dlsym(plugin, "job_modify");
	return ((int (*)(void)) dlsym(plugin, "init"))() == SLURM_SUCCESS;
}

extern int init(void)
{
	calls = open(CALLS, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0644);
	return calls >= 0 && load(&lua, LUA_PLUGIN) && load(&jobweir, JOBWEIR_PLUGIN) ? SLURM_SUCCESS : SLURM_ERROR;
}

static struct side *side_of(const char *name)
{
	return name && name[0] == 'l' ? &lua : &jobweir;
}

static long long nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* The Lua plugin lists all jobs again in a call that finds last_job_update changed. The line tells such calls. */
static int record(const char *event, const char *name, long long began, int result)
{
	long long took = nanoseconds() - began;
	struct side *side = side_of(name);

	dprintf(calls, "%s %s %lld %d %d\n", event, name, took, result, side->jobs_seen != last_job_update);
	side->jobs_seen = last_job_update;
	return result;
}

extern int job_submit(job_desc_msg_t *desc, uint32_t uid, char **message)
{
	const struct side *side = side_of(desc->name);
	long long began = nanoseconds();
	int result = side->submit(desc, uid, message);

	return record("submit", desc->name, began, result);
}

extern int job_modify(job_desc_msg_t *desc, job_record_t *job, uint32_t uid AND_MESSAGE(char **message))
{
	const struct side *side = side_of(job->name);
	long long began = nanoseconds();
	int result = side->modify(desc, job, uid AND_MESSAGE(message));

	return record("update", job->name, began, result);
}
