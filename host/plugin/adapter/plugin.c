/*
 * The job_submit plugin that Slurm loads: it finds libjobweir.so and hands it each call.
 *
 * `jobweir plugin build` writes library_path.def and codes.def.
 */

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "adapter.h"

const char plugin_name[] = "jobweir";
const char plugin_type[] = "job_submit/jobweir";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* In SlurmctldParameters, this lets everyone's jobs pass while there is no policy to judge them. */
#define ACCEPT_UNJUDGED "jobweir_accept_unjudged"
/* And this lets every call pass untouched. It is obeyed here, so that it holds even without the library. */
#define OBSERVE "jobweir_observe"

static const char library_path[] = {
#include "library_path.def"
};

static const struct jw_code codes[] = {
#define CODE(name) {#name, name},
#include "codes.def"
#undef CODE
};

/* NULL unless the library has started. */
static __typeof__(jobweir_judge) *judge;
static __typeof__(jobweir_flush) *flush;
static __typeof__(jobweir_wrong_layout) *count_wrong_layout;

static void log_line(uint32_t level, const char *line)
{
	if (level == JW_ERROR)
		error("jobweir: %s", line);
	else
		info("jobweir: %s", line);
}

static bool has_parameter(const char *word)
{
	size_t length = strlen(word);

	for (const char *at = slurm_conf.slurmctld_params; at && *at; at += strcspn(at, ",")) {
		at += strspn(at, ", \t");
		if (strcspn(at, ", \t") == length && !strncasecmp(at, word, length))
			return true;
	}
	return false;
}

static void write_request(void *to, uint32_t field, const struct jw_value *value)
{
	struct context *context = to;

	if (field == FIELD_ArrayThrottle)
		context->throttle = *value;
	else
		write_field(context->desc, field, value);
	context->wrote_nice |= field == FIELD_Nice;
}

static void note_change(void *to, uint32_t field)
{
	struct context *context = to;

	context->changed[field] = true;
}

static void annotate_record(void *to, const char *admin_comment)
{
	struct context *context = to;

	context->old_comment = context->job->admin_comment;
	context->annotated = true;
	context->job->admin_comment = xstrdup(admin_comment);
	last_job_update = time(NULL);
}

void tell(void *to, const char *text)
{
	struct context *context = to;
	char **message = context->message;

	if (!message || context->observing)
		return;
	if (!context->told && *message)
		context->earlier = strlen(*message) + 1;
	context->told = true;
	xstrfmtcat(*message, "%s%s", *message ? "\n" : "", text);
}

static struct jw_host host = {
	.fields = field_names,
	.codes = codes,
	.field_count = FIELD_COUNT,
	.code_count = LENGTH(codes),
	.release_year = SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
	.release_month = SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER),
	.log = log_line,
	.new_jobs = visit_new_jobs,
	.partitions = visit_partitions,
	.qos = visit_qos,
	.reservations = visit_reservations,
	.select = visit_select,
	.nodes = visit_nodes,
	.nodes_digest = digest_nodes,
	.associations = visit_associations,
	.association = visit_association,
	.association_count = count_associations,
	.usage = visit_usage,
	.enforced = enforced,
	.user = visit_user,
	.job_limits = visit_job_limits,
	.jobs = visit_jobs,
	.job = visit_job,
	.record = visit_record,
	.job_count = count_jobs,
	.min_job_age = min_job_age,
	.jobs_submitted = jobs_submitted,
	.is_alone = is_alone,
	.restore_throttle = restore_throttle,
	.set_variable = set_variable,
	.write = write_request,
	.annotate_record = annotate_record,
	.changes = note_change,
	.tell = tell,
	.member = visit_member,
	.keys = visit_keys,
	.write_member = write_member,
	.keep_raw = keep_raw,
};

static bool start_library(void)
{
	void *library = dlopen(library_path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);

	if (!library) {
		error("jobweir: %s; SlurmUser must be able to read the library", dlerror());
		return false;
	}

	__typeof__(jobweir_abi) *abi = dlsym(library, "jobweir_abi");
	__typeof__(jobweir_start) *start = dlsym(library, "jobweir_start");

	if (!abi || !start || abi() != JW_ABI) {
		error("jobweir: %s does not fit this adapter; run `jobweir plugin build` again", library_path);
		return false;
	}
	if (!host.policy_path) {
		host.policy_path = get_extra_conf_path("policy.yaml");
		host.state_path = xstrdup(slurm_conf.state_save_location);
		host.log_path = xstrdup(slurm_conf.slurmctld_logfile);
		host.parameters = xstrdup(slurm_conf.slurmctld_params);
		host.observing = has_parameter(OBSERVE);
		host.cluster_name = xstrdup(slurm_conf.cluster_name);
	}
	if (!start(&host))
		return false;
	flush = dlsym(library, "jobweir_flush");
	count_wrong_layout = dlsym(library, "jobweir_wrong_layout");
	judge = dlsym(library, "jobweir_judge");
	return true;
}

/* A failure here would stop slurmctld, so there is none. */
extern int init(void)
{
	if (!judge && !start_library())
		error("jobweir: no job can be judged until this is fixed and slurmctld is restarted");
	return SLURM_SUCCESS;
}

#if SINCE(25, 11)
extern void fini(void)
#else
extern int fini(void)
#endif
{
	/* Otherwise the library's threads go on, and one may be waiting for the locks that the caller holds. */
	if (flush && slurmctld_config.shutdown_time)
		flush();
#if !SINCE(25, 11)
	return SLURM_SUCCESS;
#endif
}

/* Answers a call that no policy could judge. */
static int unjudged(struct context *context, bool trusted, int error_code, const char *reason)
{
	if (trusted || context->observing || has_parameter(ACCEPT_UNJUDGED))
		return SLURM_SUCCESS;
	tell(context, reason);
	return error_code;
}

/* A source tree that differs from the running slurmctld's shows in the sizes of Slurm's records. */
static int wrong_layout(struct context *context)
{
	static bool reported;

	if (!__atomic_exchange_n(&reported, true, __ATOMIC_RELAXED))
		error("jobweir: the adapter was built from another source tree than this slurmctld, so no job can be "
		      "judged; run `jobweir plugin build` with the right one");
	if (count_wrong_layout)
		count_wrong_layout(context->job != NULL);
	return unjudged(context, validate_operator(context->caller), ESLURM_SUBMISSIONS_DISABLED,
			"this cluster's job policy was built for another Slurm; please tell its administrators");
}

static bool only_holds_or_releases(const struct jw_call *call)
{
	for (int field = 0; field < FIELD_COUNT; field++)
		if ((call->request->values[field].kind != JW_UNSET) != (field == FIELD_Hold))
			return false;
	return call->record != NULL;
}

/* Whether the job's note says that the policy has a say in its release. */
static bool awaits_the_policy(const job_record_t *job)
{
	return xstrstr(job->admin_comment, "\"held_by\":") || xstrstr(job->admin_comment, "\"guarded\":");
}

/* With `use_client_ids`, the controller need not know its users: their names and groups come with each job. */
static void vouch_for_owner(struct jw_call *call)
{
#if SINCE(23, 11)
	const struct context *context = call->context;
	const identity_t *id = context->job ? context->job->id : context->desc->id;

	if (!id || id->uid != call->owner || !id->pw_name || !id->gr_names || id->ngids <= 0 ||
	    !xstrstr(slurm_conf.authinfo, "use_client_ids"))
		return;
	call->owner_name = id->pw_name;
	call->groups = id->gr_names;
	call->group_count = id->ngids;
#else
	(void) call;
#endif
}

static int ask_library(struct jw_call *call)
{
	struct context *context = call->context;
	bool releases = call->record && context->desc->priority == INFINITE;
	bool is_harmless = only_holds_or_releases(call) && !(releases && awaits_the_policy(context->job));
	bool trusted = call->actor_is_admin || is_harmless;
	int32_t error_code = SLURM_ERROR;

	call->caller = context->caller;
	call->observing = context->observing;
	call->continues = context->continues;
	call->origin = context->origin;
	vouch_for_owner(call);

	uint32_t verdict = judge ? judge(call, &error_code) : JW_NO_POLICY;

	context->abandons = verdict == JW_ABANDON || verdict == JW_RETRY;
	switch (context->observing ? JW_ACCEPT : verdict) {
	case JW_ACCEPT:
		return SLURM_SUCCESS;
	case JW_REFUSE:
	case JW_ABANDON:
		return error_code;
	case JW_RETRY:
		return EAGAIN;
	case JW_LOADING:
		/* A job without a note may be held by the policy too. */
		return unjudged(context, call->actor_is_admin || (is_harmless && !releases), EAGAIN,
				"this cluster's job policy is loading; try again");
	default:
		return unjudged(context, trusted, ESLURM_SUBMISSIONS_DISABLED,
				"this cluster's job policy did not load, so only administrators' jobs are accepted; "
				"please tell them");
	}
}

static int judge_submission(struct context *context)
{
	job_desc_msg_t *desc = context->desc;
	struct jw_value values[FIELD_COUNT];
	const job_desc_msg_t before = *desc, *bearer = script_bearer();
	job_desc_msg_t request = *desc;

	request.script = bearer->script;
	if ((desc->bitflags & CRON_JOB) && !desc->het_job_offset)
		request.het_job_offset = NO_VAL;
	request.num_tasks = implied_tasks(desc);
	if (!asks_for_cpus(desc))
		request.min_cpus = NO_VAL;
	if (request.priority)
		request.priority = NO_VAL; /* there is no hold to release yet */
	/* The clients send these for a job without the option. */
	request.mail_type = request.mail_type ?: NO_VAL16;
	request.contiguous = request.contiguous ?: NO_VAL16;
	request.std_in = unless_null(request.std_in);
	read_fields(&request, values);

	/* In a federation, root submits to the siblings for the owner. */
	bool is_admin = validate_operator(desc->user_id);
#if SINCE(25, 11)
	uint32_t given_id = desc->step_id.job_id;
#else
	uint32_t given_id = desc->job_id;
#endif
	int result = ask_library(&(struct jw_call) {
		.context = context,
		.request = &(struct jw_job) {values, bearer->argv, bearer->argc, bearer->script != NULL},
		.environment = bearer->environment,
		.environment_size = bearer->env_size,
		.spank_environment = desc->spank_job_env,
		.spank_environment_size = desc->spank_job_env_size,
		.sender = sender_of(desc),
		.job_id = given_id != NO_VAL && validate_slurm_user(context->caller) ? given_id : 0,
		.owner = desc->user_id,
		.actor = desc->user_id,
		.owner_is_admin = is_admin,
		.actor_is_admin = is_admin,
	});

	if (context->raw)
		return result;
	if (result == SLURM_SUCCESS && !context->observing)
		result = settle_submission(context, &request, &before);
	/* Slurm's own word for a job that none of the remaining sizes can hold would not explain it. */
	if (lists_sizes(desc) && (desc->min_nodes != before.min_nodes || desc->max_nodes != before.max_nodes)) {
		char *text = xstrdup_printf("the job policy allows this job %u to %u nodes, so its other sizes are dropped",
					    desc->min_nodes, desc->max_nodes);

		tell(context, text);
		xfree(text);
	}
	follow_resize(desc, &before);
	return result;
}

extern int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	struct context context = {
		.desc = desc, .caller = submit_uid, .message = err_msg, .observing = has_parameter(OBSERVE)
	};

	if (xsize(desc) != sizeof(*desc) || !facts_have_expected_layout())
		return wrong_layout(&context);
	if (!context.observing)
		drop_slurms_flags(desc);
	if (!begin_submission(&context) && !context.observing)
		return ESLURM_NOT_SUPPORTED;

	int result = context.observing && was_abandoned() ? SLURM_SUCCESS : judge_submission(&context);

	end_call(&context);
	return result;
}

bool record_has_expected_layout(job_record_t *job)
{
	return xsize(job) == sizeof(*job) && job->details && xsize(job->details) == sizeof(*job->details);
}

/* Older releases check this only after the plugin, which by then has written its note into the record. */
static bool may_update(const job_desc_msg_t *desc, job_record_t *job, uint32_t caller)
{
#if SINCE(23, 11)
	(void) desc, (void) job, (void) caller;
	return true;
#else
	return caller == job->user_id || validate_operator(caller) ||
	       (assoc_mgr_is_user_acct_coord(acct_db_conn, caller, job->account) &&
		(!desc->account || assoc_mgr_is_user_acct_coord(acct_db_conn, caller, desc->account)));
#endif
}

static int judge_update(struct context *context, uint32_t caller)
{
	job_record_t *job = context->job;
	job_desc_msg_t request = *context->desc;
	struct jw_value values[FIELD_COUNT], recorded[FIELD_COUNT];
	char *qos = copy_qos_name(job);

	request.script = NULL;
	request.het_job_offset = NO_VAL; /* an update leaves it 0 */
	if (sets_priority(&request))
		request.nice = NICE_OFFSET;
	read_update(&request, job, values);
	read_record(job, qos, recorded);
	context->throttle = values[FIELD_ArrayThrottle];

	int result = ask_library(&(struct jw_call) {
		.context = context,
		.request = &(struct jw_job) {.values = values},
		.record = &(struct jw_job) {recorded, job->details->argv, job->details->argc, job->batch_flag},
		.job_id = job->job_id,
		.array_id = job->array_job_id,
		.owner = job->user_id,
		.actor = caller,
		.owner_is_admin = validate_operator(job->user_id),
		.actor_is_admin = validate_operator(caller),
		.started = !IS_JOB_PENDING(job),
		.one_of_several = shares_updates(job),
	});

	xfree(qos);
	return result;
}

static int enforce_update(struct context *context)
{
	job_desc_msg_t *desc = context->desc;
	job_record_t *job = context->job;
	int result = shares_updates(job) ? renew_request(desc) : SLURM_SUCCESS;

	if (result != SLURM_SUCCESS)
		return result;
	if (!may_update(desc, job, context->caller))
		return ESLURM_USER_ID_MISSING;
	result = judge_update(context, context->caller);
	if (context->abandons && result != SLURM_SUCCESS && shares_updates(job))
		abandon_request(result);
	if (context->raw && shares_updates(job))
		leave_request_alone();
	if (result == SLURM_SUCCESS)
		result = check_throttle(context);
	if (!context->raw && result == SLURM_SUCCESS)
		result = drop_tasks_per_gpu(context);
	if (!context->raw && result == SLURM_SUCCESS) {
		repeat_gpus(desc, job);
		result = keep_whole(context);
		if (result == SLURM_SUCCESS) {
			insist_on_cpus(desc, job);
			insist_on_nodes(desc, job);
		}
	}
	if (result == SLURM_SUCCESS && context->throttle.kind != JW_UNSET)
		set_throttle(job, context->throttle.number);
	settle_variables(context, result == SLURM_SUCCESS);
	if (context->annotated && result != SLURM_SUCCESS) {
		xfree(job->admin_comment);
		job->admin_comment = context->old_comment;
	} else {
		xfree(context->old_comment);
	}
	/* Before the next task's call, Slurm would take a site factor left in the request for the user's own. */
	if (shares_updates(job) && desc->site_factor != NO_VAL) {
		if (context->raw)
			job->site_factor = desc->site_factor;
		desc->site_factor = NO_VAL;
	}
	return result;
}

static int modify(job_desc_msg_t *desc, job_record_t *job, uint32_t caller, char **err_msg)
{
	struct context context = {
		.desc = desc, .job = job, .caller = caller, .message = err_msg, .observing = has_parameter(OBSERVE)
	};
	int result = SLURM_SUCCESS;

	if (!record_has_expected_layout(job) || !facts_have_expected_layout())
		return wrong_layout(&context);
	begin_update(&context);
	if (!context.observing)
		result = enforce_update(&context);
	else if (!was_abandoned() && may_update(desc, job, caller))
		judge_update(&context, caller);
	end_call(&context);
	return result;
}

#if SINCE(23, 2)
extern int job_modify(job_desc_msg_t *desc, job_record_t *job, uint32_t submit_uid, char **err_msg)
{
	return modify(desc, job, submit_uid, err_msg);
}
#else
extern int job_modify(job_desc_msg_t *desc, job_record_t *job, uint32_t submit_uid)
{
	return modify(desc, job, submit_uid, NULL);
}
#endif
