/*
 * Keeps out of a request what Slurm would act on and no policy sees. Slurm's commands never send it, but slurmrestd and
 * the C API let any user.
 */

#include <time.h>

#include "adapter.h"

/* slurmctld gives each line of a crontab all of these before it calls the plugin, but `requeue` only from 23.02. */
static bool comes_from_crontab(const job_desc_msg_t *desc)
{
	return desc->crontab_entry && (!SINCE(23, 2) || desc->requeue == 1) && desc->begin_time >= time(NULL) &&
	       xstrcasestr(slurm_conf.scron_params, "enable");
}

/*
 * slurmctld sets these flags again where they are true. Left in a submission, they would have it ignore the memory per
 * GPU, move the job to a reservation's partition, take it out of its reservation, or raise its most nodes on an update.
 */
void drop_slurms_flags(job_desc_msg_t *desc)
{
	desc->bitflags &= ~(uint64_t) (JOB_MEM_SET | JOB_PART_ASSIGNED | JOB_MAGNETIC);
	if (!comes_from_crontab(desc))
		desc->bitflags &= ~(uint64_t) CRON_JOB;
#if SINCE(26, 5)
	/* A federation submits a requeued job again from its record. */
	if ((desc->bitflags & JOB_IMPLICIT_MAX_NODES) && desc->max_nodes == desc->num_tasks)
		desc->max_nodes = NO_VAL;
	desc->bitflags &= ~(uint64_t) JOB_IMPLICIT_MAX_NODES;
#endif
}

/* Makes an accepted submission the job that was judged. `judged` and `before` are from before the policy's writes. */
int settle_submission(struct context *context, const job_desc_msg_t *judged, const job_desc_msg_t *before)
{
	job_desc_msg_t *desc = context->desc;
	bool has_tasks_per_gpu = desc->ntasks_per_tres && desc->ntasks_per_tres != NO_VAL16;

	/* Slurm would count the tasks from the GPUs, and then the GPUs from the tasks again. */
	if (has_tasks_per_gpu && (xstrstr(desc->tres_per_task, "gpu") || xstrstr(desc->tres_per_socket, "gpu"))) {
		tell(context, "tasks per GPU cannot go with GPUs per task or per socket");
		return ESLURM_INVALID_GRES;
	}
	if (before->num_tasks == NO_VAL && desc->num_tasks == NO_VAL)
		desc->num_tasks = judged->num_tasks;
	/* A total that was taken to follow from the CPUs per GPU is left to slurmctld, which works that out too. */
	if (judged->min_cpus == NO_VAL && before->min_cpus != NO_VAL && desc->min_cpus == before->min_cpus)
		desc->min_cpus = MIN(desc->min_cpus, derived_cpus(before));
	return SLURM_SUCCESS;
}

/* Slurm does not store the tasks per GPU of an update, but gives the job tasks and GPUs by them. */
int drop_tasks_per_gpu(struct context *context)
{
	uint16_t sent = context->desc->ntasks_per_tres;

	context->desc->ntasks_per_tres = NO_VAL16;
	if (!sent || sent == NO_VAL16 || sent == context->job->details->ntasks_per_tres)
		return SLURM_SUCCESS;
	tell(context, "a job's tasks per GPU cannot be changed; change its tasks or its GPUs");
	return ESLURM_NOT_SUPPORTED;
}
