/* Keeps the members that Slurm's clients derive from a job's size in step with the policy's writes. */

#include "adapter.h"

/* The min_cpus that Slurm's clients derive from a job's size. */
uint32_t derived_cpus(const job_desc_msg_t *desc)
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

/* The tasks of a submission. With tasks per GPU and no other count, Slurm gives a job one GPU for each node. */
uint32_t implied_tasks(const job_desc_msg_t *desc)
{
	uint64_t nodes = desc->min_nodes == NO_VAL ? 1 : desc->min_nodes;

	if (desc->num_tasks != NO_VAL || !desc->ntasks_per_tres || desc->ntasks_per_tres == NO_VAL16 ||
	    xstrstr(desc->tres_per_job, "gpu") || xstrstr(desc->tres_per_node, "gpu"))
		return desc->num_tasks;
	if (desc->min_nodes == NO_VAL && desc->req_nodes) {
		__auto_type hosts = hostlist_create(desc->req_nodes);

		nodes = hosts ? hostlist_count(hosts) : 1;
		FREE_NULL_HOSTLIST(hosts);
	}
	return MIN(MAX(nodes, 1) * desc->ntasks_per_tres, NO_VAL - 1);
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

	if (!nodes_changed && !tasks_changed && !cpus_changed && !per_node_changed && desc->overcommit == before->overcommit)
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
 * record's is lowered for the moment. If the update fails, Slurm restores it from orig_min_cpus when it next tries
 * to start the job.
 */
void insist_on_cpus(const job_desc_msg_t *desc, job_record_t *job)
{
	if (SINCE(23, 2) && IS_JOB_PENDING(job) && desc->min_cpus == job->details->min_cpus && desc->min_cpus > 1)
		job->details->min_cpus--;
}

/*
 * Likewise for the most nodes, which Slurm would go on raising with the tasks if it had taken them from those. After a
 * failed update the number stays, but Slurm schedules such a job by its least nodes alone.
 */
void insist_on_nodes(const job_desc_msg_t *desc, job_record_t *job)
{
	if (IS_JOB_PENDING(job) && has_implied_nodes(job) && desc->max_nodes == job->details->max_nodes)
		job->details->max_nodes++;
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
