/*
 * Keeps Slurm from carrying out only a part of an update.
 *
 * _update_job() changes a job in a fixed order, keeps what it has done when a later field fails, and calls no plugin
 * afterwards. So once the policy has accepted an update, each check that Slurm makes between the first and the last
 * change that the policy goes by is made here first.
 *
 * Node lists, comments and a few more are changed even before Slurm checks limits, resources and licences, which cannot be asked
 * beforehand. For those the job is held, and the update itself releases it. If Slurm stops early the job stays held,
 * and its release is judged by the policy.
 */

#include <stdlib.h>
#include <string.h>

#include "adapter.h"
#include "src/common/tres_bind.h"
#include "src/common/tres_frequency.h"
#include "src/slurmctld/job_scheduler.h"

#if SINCE(23, 2)
#include "src/interfaces/node_features.h"
#else
#include "src/common/node_features.h"
#endif

/* The order in which Slurm changes a job. A field with NO_STEP cannot be changed, or only after the last check. */
enum step {
	NO_STEP, FIRST, PLACE, CPUS, CPUS_PER_TASK, NODES, TASKS, TIME, TIME_MIN, END, REQUEUE, PRIORITY, NICE, MEMORY,
	SHARING, CORE_SPEC, FEATURES, PREFER, GRES, WCKEY, SHRINK, TASKS_PER_NODE, DEPENDENCY, BEGIN, LICENSES, REBOOT, NETWORK,
	TRES, MAIL,
};

static const struct {
	enum step step;
	bool while_running;
} fields[FIELD_COUNT] = {
#define FIELD(name, encoding, member, recorded, step, while_running, ...) {step, while_running},
#include "fields.def"
#undef FIELD
};

struct update {
	struct context *context;
	job_desc_msg_t *desc;
	job_record_t *job;
	bool by_operator;
	/* The steps of the first and the last change that the policy goes by. */
	enum step first;
	enum step last;
};

/* Slurm is sure to fail at this step. That need not wait, and the note then stays as it was. */
#define FAILS(step, condition, code, words) \
	if ((step) <= update->last && (condition)) \
		return refuse(update, code, words)

/* Slurm may fail at this step. */
#define MAY_FAIL(step, condition, what) \
	if (update->first < (step) && (step) <= update->last && (condition)) \
		return refuse(update, ESLURM_NOT_SUPPORTED, \
			      "Slurm could carry out only a part of this update; change " what " in an update of its own")

static int refuse(const struct update *update, int code, const char *words)
{
	info("jobweir: update of job %u refused: %s", update->job->job_id, words);
	tell(update->context, words);
	return code;
}

/* Whether an update sets a priority, which also sets the job's nice value to 0. */
bool sets_priority(const job_desc_msg_t *desc)
{
	return desc->priority && desc->priority != NO_VAL && desc->priority != INFINITE;
}

static bool names_gres(const job_desc_msg_t *desc)
{
	return desc->tres_per_job || desc->tres_per_node || desc->tres_per_socket || desc->tres_per_task ||
	       desc->cpus_per_tres || desc->mem_per_tres;
}

/* Under TopoMaxSizeUnroll, Slurm refuses a range of nodes that is this wide. */
static uint32_t widest_range(void)
{
	const char *setting = xstrcasestr(slurm_conf.topology_param, "TopoMaxSizeUnroll=");

	return setting ? (uint32_t) atoi(strchr(setting, '=') + 1) : INFINITE;
}

static int check_size(const struct update *update)
{
	const job_desc_msg_t *desc = update->desc;
	const __typeof__(update->job->details) details = update->job->details;
	bool names_nodes = desc->min_nodes != NO_VAL && desc->min_nodes != INFINITE;
	uint32_t fewest = names_nodes ? desc->min_nodes : details->min_nodes;
	uint32_t most = desc->max_nodes != NO_VAL ? desc->max_nodes : details->max_nodes;
	uint32_t most_cpus = desc->max_cpus != NO_VAL ? desc->max_cpus : details->max_cpus;
	bool is_resized = names_nodes || desc->min_cpus != NO_VAL || desc->max_cpus != NO_VAL ||
			  desc->pn_min_cpus != NO_VAL16 || desc->num_tasks != NO_VAL || names_gres(desc);

	FAILS(CPUS, !desc->min_cpus, ESLURM_INVALID_CPU_COUNT, "NumCPUs must be at least 1");
	MAY_FAIL(CPUS, most_cpus && most_cpus != NO_VAL && is_resized, "the size of a job with a range of CPUs");
	FAILS(CPUS_PER_TASK, !desc->cpus_per_task, ESLURM_INVALID_CPU_COUNT, "CPUsPerTask must be at least 1");
	FAILS(NODES, !fewest && names_nodes, ESLURM_INVALID_NODE_COUNT, "NumNodes must be at least 1");
	FAILS(NODES, (names_nodes || desc->max_nodes != NO_VAL) && most && most < fewest, ESLURM_INVALID_NODE_COUNT,
	      "the job's fewest nodes would be more than its most; give NumNodes as a range, such as 4-4");
	MAY_FAIL(NODES, lists_sizes(desc) || (most > fewest && most - fewest >= widest_range()), "NumNodes");
	MAY_FAIL(NODES, (details->task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_ARBITRARY && is_resized,
		 "the size of a job with --distribution=arbitrary");
	FAILS(TASKS, !desc->num_tasks, ESLURM_BAD_TASK_COUNT, "NumTasks must be at least 1");
	FAILS(TASKS, SINCE(26, 5) && !names_nodes && desc->num_tasks < fewest && desc->num_tasks != details->num_tasks,
	      ESLURM_BAD_TASK_COUNT, "NumTasks must be at least NumNodes");
	return SLURM_SUCCESS;
}

/* The longest time that a user may give a job in all of these partitions. Slurm itself refuses an unknown name. */
static uint32_t longest_time(const char *partitions)
{
	char *list = xstrdup(partitions && *partitions ? partitions : default_part_name), *rest = NULL;
	uint32_t longest = INFINITE;

	for (char *name = list ? strtok_r(list, ",", &rest) : NULL; name; name = strtok_r(NULL, ",", &rest)) {
		part_record_t *partition = find_part_record(name);

		/* Alternates may form a ring. */
		for (int hops = 0; hops < 16 && partition; hops++) {
			if ((partition->state_up & PARTITION_SUBMIT) || !partition->alternate)
				break;
			partition = find_part_record(partition->alternate);
		}
		if (partition)
			longest = MIN(longest, partition->max_time);
	}
	xfree(list);
	return longest;
}

static int check_times(const struct update *update)
{
	const job_desc_msg_t *desc = update->desc;
	const job_record_t *job = update->job;
	bool is_pending = IS_JOB_PENDING(job);
	uint32_t limit = desc->time_limit != NO_VAL ? desc->time_limit : job->time_limit;
	uint32_t shortest = desc->time_min != NO_VAL ? desc->time_min : job->time_min;
	bool user_raises = limit > job->time_limit && !update->by_operator;

	FAILS(TIME, user_raises && (!is_pending || limit > longest_time(desc->partition ?: job->partition)),
	      ESLURM_ACCESS_DENIED, "only an operator may raise the time limit of a running job, or past MaxTime");
	FAILS(TIME, limit != job->time_limit && !user_raises && limit < shortest, ESLURM_INVALID_TIME_MIN_LIMIT,
	      "TimeLimit must be at least TimeMin");
	MAY_FAIL(TIME, desc->time_limit != NO_VAL && job->preempt_time, "TimeLimit");
	FAILS(TIME_MIN, is_pending && desc->time_min != NO_VAL && shortest > limit, ESLURM_INVALID_TIME_MIN_LIMIT,
	      "TimeLimit must be at least TimeMin");
	MAY_FAIL(END, desc->end_time, "EndTime");
	MAY_FAIL(END, desc->deadline && (!update->by_operator || desc->deadline <= time(NULL)), "Deadline");
	return SLURM_SUCCESS;
}

static int check_priority(const struct update *update)
{
	const job_desc_msg_t *desc = update->desc;
	const job_record_t *job = update->job;
	bool by_user = !update->by_operator;
	bool is_users_hold = job->state_reason == WAIT_HELD_USER || job->state_reason == WAIT_RESV_DELETED;

	if (sets_priority(desc) && update->context->wrote_nice)
		return refuse(update, ESLURM_PRIO_RESET_FAIL, "Priority= would undo the nice value that the job policy sets");
	MAY_FAIL(PRIORITY, sets_priority(desc) && (by_user || !job->priority), "Priority");
	FAILS(PRIORITY, desc->priority == INFINITE && !job->priority && by_user && !is_users_hold, ESLURM_ACCESS_DENIED,
	      "only an operator may release a job that an operator has held");
	/* The nice value is 0 by the time that Slurm refuses it. */
	MAY_FAIL(MEMORY, sets_priority(desc) && by_user, "Priority");
	FAILS(NICE, desc->nice < NICE_OFFSET && desc->nice != job->details->nice && by_user, ESLURM_ACCESS_DENIED,
	      "only an operator may make Nice negative");
	return SLURM_SUCCESS;
}

/* Asks Slurm's own checks, about a copy of the job. */
static bool is_valid_constraint(const job_record_t *job, const char *text, bool prefer)
{
	job_record_t copy = *job;
	__typeof__(*job->details) details = *job->details;
	char **own = prefer ? &details.prefer : &details.features;
	__typeof__(details.feature_list) *list = prefer ? &details.prefer_list : &details.feature_list;

	if (!text || !*text || !xstrcmp(text, *own))
		return true;
	copy.details = &details;
	*own = xstrdup(text);
	*list = NULL;
#if SINCE(23, 2)
	bool is_valid = !build_feature_list(&copy, prefer, false) && !node_features_g_job_valid(*own, *list);
#else
	bool is_valid = !build_feature_list(&copy, prefer) && !node_features_g_job_valid(*own);
#endif
	FREE_NULL_LIST(*list);
	xfree(*own);
	return is_valid;
}

/* Likewise. Slurm would also make another job ready to be expanded, so that kind is left out. */
static bool is_valid_dependency(const job_record_t *job, const char *text)
{
	job_record_t copy = *job;
	__typeof__(*job->details) details = *job->details;

	if (!text || xstrcasestr(text, "expand"))
		return true;
	copy.details = &details;
	details.dependency = NULL;
	details.depend_list = NULL;

	char *own = xstrdup(text);
#if SINCE(25, 11)
	bool is_valid = !update_job_dependency(&copy, own, false);
#else
	bool is_valid = !update_job_dependency(&copy, own);
#endif

	FREE_NULL_LIST(details.depend_list);
	xfree(details.dependency);
	xfree(own);
	return is_valid;
}

static bool is_valid_wckey(const job_record_t *job, char *name)
{
	slurmdb_wckey_rec_t wanted = {.uid = job->user_id, .name = name}, *found;

	return !name || !xstrcmp(name, job->wckey) ||
	       !assoc_mgr_fill_in_wckey(acct_db_conn, &wanted, accounting_enforce, &found, false);
}

/* Slurm's checks may respell the text. */
static bool are_valid_bindings(const job_desc_msg_t *desc)
{
	char *binding = xstrdup(desc->tres_bind), *frequency = xstrdup(desc->tres_freq);
	bool are_valid = !tres_bind_verify_cmdline(binding) && !tres_freq_verify_cmdline(frequency);

	xfree(binding);
	xfree(frequency);
	return are_valid;
}

/* Slurm checks a list that has no generic resource only near the end. */
static bool lists_other_resources(const job_desc_msg_t *desc)
{
	const char *lists[] = {desc->tres_per_job, desc->tres_per_node, desc->tres_per_socket, desc->tres_per_task,
			       desc->cpus_per_tres, desc->mem_per_tres};

	for (size_t index = 0; index < LENGTH(lists); index++)
		if (lists[index] && *lists[index] && !strstr(lists[index], "gres"))
			return true;
	return false;
}

static int check_the_end(const struct update *update)
{
	const job_desc_msg_t *desc = update->desc;
	const job_record_t *job = update->job;

	MAY_FAIL(BEGIN, desc->begin_time && !IS_JOB_PENDING(job), "StartTime");
	MAY_FAIL(REBOOT, desc->reboot != NO_VAL16 && !validate_super_user(update->context->caller), "Reboot");
	FAILS(TRES, !are_valid_bindings(desc), ESLURM_INVALID_TRES, "Slurm does not accept the job's new TresBind or TresFreq");
	MAY_FAIL(TRES, lists_other_resources(desc), "resources that are not generic");
	return SLURM_SUCCESS;
}

static int check_the_rest(const struct update *update)
{
	const job_desc_msg_t *desc = update->desc;
	const job_record_t *job = update->job;
	bool by_user = !update->by_operator;
	/* From these, Slurm may work out tasks per node or per socket. */
	bool counts_tasks = names_gres(desc) && xstrstr(desc->tres_per_task ?: job->tres_per_task, "gres");

	FAILS(SHARING, desc->shared != NO_VAL16 && by_user, ESLURM_ACCESS_DENIED,
	      "only an operator may change OverSubscribe");
	MAY_FAIL(CORE_SPEC, desc->contiguous != NO_VAL16 && desc->contiguous >= job->details->contiguous && by_user, "Contiguous");
	MAY_FAIL(CORE_SPEC, desc->core_spec != NO_VAL16, "CoreSpec");
	FAILS(FEATURES, !is_valid_constraint(job, desc->features, false), ESLURM_INVALID_FEATURE,
	      "Slurm does not accept the job's new Features");
	FAILS(PREFER, !is_valid_constraint(job, desc->prefer, true), ESLURM_INVALID_PREFER,
	      "Slurm does not accept the job's new Prefer");
	MAY_FAIL(GRES, desc->clusters || desc->cluster_features, "Clusters or ClusterFeatures");
	FAILS(WCKEY, !is_valid_wckey(job, desc->wckey), ESLURM_INVALID_WCKEY, "Slurm does not accept the job's new WCKey");
	FAILS(TASKS_PER_NODE, by_user && (desc->ntasks_per_node != NO_VAL16 || desc->ntasks_per_socket != NO_VAL16),
	      ESLURM_ACCESS_DENIED, "only an operator may change TasksPerNode");
	MAY_FAIL(TASKS_PER_NODE, by_user && counts_tasks, "the resources of a job with GPUs per task");
	FAILS(DEPENDENCY, !is_valid_dependency(job, desc->dependency), ESLURM_DEPENDENCY,
	      "Slurm does not accept the job's new Dependency");
	MAY_FAIL(DEPENDENCY, desc->dependency && (job->fed_details || xstrcasestr(desc->dependency, "expand")), "Dependency");
	return SLURM_SUCCESS;
}

/* Most of a running job cannot be changed, and Slurm finds that out field by field. */
static int check_running(const struct update *update)
{
	const job_desc_msg_t *desc = update->desc;
	struct jw_value values[FIELD_COUNT];

	read_update(desc, update->job, values);
	for (int field = 0; field < FIELD_COUNT; field++)
		MAY_FAIL(fields[field].step, values[field].kind != JW_UNSET && !fields[field].while_running,
			 "each field of a running job");
	MAY_FAIL(CPUS, desc->max_cpus != NO_VAL, "NumCPUs");
	MAY_FAIL(NODES, desc->max_nodes != NO_VAL && desc->max_nodes != desc->min_nodes, "NumNodes");
	MAY_FAIL(MEMORY, desc->pn_min_tmp_disk != NO_VAL, "MinTmpDiskNode");
	MAY_FAIL(SHRINK, desc->min_nodes != NO_VAL && (!desc->min_nodes || xstrcasestr(slurm_conf.sched_params, "disable_job_shrink")),
		 "NumNodes");
	return SLURM_SUCCESS;
}

/* Holds a pending job, and has the update release it. False if a release would undo something else. */
static bool hold_until_done(job_desc_msg_t *desc, job_record_t *job)
{
	bool releases_others = job->het_job_id && xstrcasestr(slurm_conf.sched_params, "whole_hetjob");

	if (!IS_JOB_PENDING(job) || !job->priority)
		return true;
	if (sets_priority(desc) || job->direct_set_prio || job->fed_details || releases_others)
		return false;
	job->priority = 0;
	job->direct_set_prio = 1;
	job->state_reason = WAIT_HELD_USER;
	xfree(job->state_desc);
	if (desc->priority)
		desc->priority = INFINITE;
	return true;
}

/*
 * Slurm drops a site factor if the user gave one too, and in an array takes one that is left in the request for the
 * user's own. So a lower one is set at once, and so is a higher one for an array.
 */
static bool sets_site_factor_at_once(const struct update *update)
{
	uint32_t factor = update->desc->site_factor;

	return factor != NO_VAL && (factor < update->job->site_factor || shares_updates(update->job));
}

/* Returns the error for an update that Slurm must not begin. */
int keep_whole(struct context *context)
{
	struct update whole = {context, context->desc, context->job, validate_operator(context->caller), NO_STEP, NO_STEP};
	struct update *update = &whole;
	job_desc_msg_t *desc = context->desc;
	job_record_t *job = context->job;
	int changes = 0, error_code;

	for (int field = 0; field < FIELD_COUNT; field++) {
		enum step step = (fields[field].step == NODES && !IS_JOB_PENDING(job)) ? SHRINK : fields[field].step;

		if (context->changed[field] && step != NO_STEP) {
			update->first = changes++ ? MIN(update->first, step) : step;
			update->last = MAX(update->last, step);
		}
	}
	if ((error_code = IS_JOB_PENDING(job) ? check_size(update) : check_running(update)) ||
	    (error_code = check_times(update)) || (error_code = check_priority(update)) ||
	    (error_code = check_the_rest(update)) || (error_code = check_the_end(update)))
		return error_code;

	bool at_once = sets_site_factor_at_once(update);
	bool goes_ahead = (update->first == FIRST && changes > 1) || (at_once && desc->site_factor > job->site_factor && changes);

	if (goes_ahead && !hold_until_done(desc, job))
		return refuse(update, ESLURM_NOT_SUPPORTED,
			      "Slurm could carry out only a part of this update; hold the job first, and release it afterwards");
	if (at_once)
		job->site_factor = desc->site_factor;
	return SLURM_SUCCESS;
}
