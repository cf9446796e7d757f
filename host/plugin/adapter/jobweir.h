/* The C ABI between the adapter and libjobweir.so. src/slurm/abi.rs mirrors it: change both, and the version. */

#ifndef JOBWEIR_H
#define JOBWEIR_H

#include <stdbool.h>
#include <stdint.h>

#define JW_ABI 11

/* An unlimited time, all of a node's memory, or no limit. */
#define JW_UNLIMITED INT64_MAX
#define JW_ANYONE UINT32_MAX

enum { JW_UNSET, JW_NUMBER, JW_FLAG, JW_TEXT, JW_UNSIGNED, JW_TEXTS, JW_MEMBERS };
enum { JW_JOB_DESC, JW_JOB_REC, JW_ENVIRONMENT, JW_PARTITION, JW_RESERVATION, JW_JOB, JW_QOS };
/* Resources, limits, flags and what is enforced are in the order of cluster/limits.rs in the policy crate. */
enum { JW_NODE, JW_CPU, JW_GPU, JW_MEMORY, JW_BILLING, JW_TRES_COUNT };
enum { JW_LIMIT_COUNT = 9, JW_FLAG_COUNT = 5 };
enum { JW_PER_USER, JW_PER_ACCOUNT, JW_GROUP, JW_OWN };
enum { JW_SHARE_NO, JW_SHARE_EXCLUSIVE, JW_SHARE_YES, JW_SHARE_FORCE };
enum { JW_ERROR, JW_INFO };
enum jw_activity { JW_IDLE, JW_BUSY, JW_STOPPING };
enum { JW_ACCEPT, JW_REFUSE, JW_RETRY, JW_LOADING, JW_NO_POLICY, JW_ABANDON };

/* Numbers are in the policy's units. Text is as Slurm spells it, and borrowed. */
struct jw_value {
	uint32_t kind;
	int64_t number;
	const char *text;
	uint32_t more[2]; /* for JW_MEMBERS, whose text the library spells: the members after that in `number` */
};

/* What a script sees of Slurm's structures: raw, with the sentinels. For JW_TEXTS, `number` is their count. */
struct jw_member {
	uint32_t kind;
	int64_t number;
	const char *text;
	char *const *texts;
};

struct jw_job {
	const struct jw_value *values; /* one for each of jw_host.fields */
	char *const *argv;
	uint32_t argc;
	bool batch;
};

/* What a job's record repeats of its submission, and no plugin has a reason to change. */
struct jw_sender {
	const char *submit_line;
	uint32_t owner;
	uint32_t session;
	uint32_t component;
};

/* A job that Slurm has made. */
struct jw_new_job {
	const struct jw_job *job;
	struct jw_sender sender;
	int64_t submitted;
	uint32_t id;
};

struct jw_call {
	void *context;
	const struct jw_job *request;
	const struct jw_job *record; /* NULL at submission */
	char *const *environment;
	char *const *spank_environment;
	const char *owner_name; /* with its groups, if the client vouches for them; else NULL */
	char *const *groups;
	uint64_t origin; /* the thread's processor time, less what the plugin has spent on this request, in ns */
	struct jw_sender sender; /* at submission */
	uint32_t group_count;
	uint32_t environment_size;
	uint32_t spank_environment_size;
	uint32_t job_id; /* at submission 0, unless the cluster of a federation that sends the job has numbered it */
	uint32_t array_id; /* 0 unless it updates a task of an array */
	uint32_t owner;
	uint32_t actor;
	uint32_t caller; /* the actor, unless root submits for someone else */
	bool owner_is_admin;
	bool actor_is_admin;
	bool started;
	bool continues; /* this thread's last call was for the same request */
	bool one_of_several; /* it updates a task of an array or a component of a job */
	bool observing; /* the library is to write nothing, and its verdict and messages will be dropped */
};

/* What is not set is JW_UNLIMITED. */
struct jw_sizes {
	int64_t def_mem_per_cpu;
	int64_t def_mem_per_node;
	int64_t def_mem_per_gpu;
	int64_t def_cpu_per_gpu;
	int64_t max_mem_per_cpu;
	int64_t max_mem_per_node;
	uint32_t parameters; /* Slurm's bits for SelectTypeParameters */
};

struct jw_select {
	const char *plugin;
	struct jw_sizes sizes;
	bool allow_spec_resources_usage;
};

struct jw_node {
	const char *name;
	const char *features;
	const char *gres;
	const char *const *partitions;
	int64_t memory;
	uint32_t partition_count;
	uint32_t cpus;
	uint32_t usable_cpus;
	uint32_t sockets;
	uint32_t cores_per_socket;
	uint32_t threads_per_core;
};

struct jw_partition {
	const char *name;
	int64_t max_time;
	int64_t default_time;
	const char *qos;
	double weights[JW_TRES_COUNT];
	const char *alternate;
	int64_t min_nodes;
	int64_t max_nodes;
	int64_t max_cpus_per_node;
	int64_t max_cpus_per_socket;
	struct jw_sizes sizes;
	uint32_t over_subscribe;
	uint32_t cpus_per_node;
	bool closed;
	bool is_default;
	bool has_weights;
	bool max_tres;
};

struct jw_qos {
	const char *name;
	int64_t max_wall;
	int64_t limits[JW_LIMIT_COUNT][JW_TRES_COUNT];
	double usage_factor;
	uint32_t id;
	bool flags[JW_FLAG_COUNT];
};

struct jw_reservation {
	const char *name;
	const char *partition;
	int64_t start;
	int64_t end;
	bool maintenance;
	bool magnetic;
};

struct jw_association {
	const char *account;
	const char *partition;
	uint32_t id;
	uint32_t parent_id;
	uint32_t uid;
	uint32_t default_qos_id; /* 0 stands for the QOS named "normal" */
	bool is_user;
};

/* An association's allocation, in minutes. Only a user's has the other members. */
struct jw_usage {
	const char *account;
	int64_t granted[JW_TRES_COUNT];
	int64_t used[JW_TRES_COUNT];
	double fair_share; /* negative if there is none */
	const uint32_t *qos; /* the ids of those that it may use; NULL if that is not known */
	uint32_t qos_count;
};

/* A limit on the number of jobs. Without a QOS it is an association's. */
struct jw_job_limit {
	const char *qos;
	const char *account;
	const char *partition;
	uint32_t name;
	uint32_t limit;
	uint32_t used;
};

/* A record in the list of jobs. */
struct jw_queued {
	int64_t submitted;
	uint32_t id;
	uint32_t array_id; /* its own, if it is no array's */
	uint32_t owner;
	uint32_t tasks;
	bool pending;
	bool finished;
	bool requeued;
};

struct jw_user {
	const char *name;
	const char *default_account;
	const char *const *coordinates;
	uint32_t coordinates_count;
};

struct jw_code {
	const char *name;
	int32_t number;
};

/* Receives one of the facts above, which lives only until it returns. */
typedef void (*jw_visit)(void *sink, const void *fact);

/* What the adapter offers. It, and all that it points to, lives as long as the process. */
struct jw_host {
	const char *policy_path;
	const char *state_path;
	const char *log_path; /* NULL if the log is not a file */
	const char *parameters;
	const char *cluster_name;
	const char *const *fields;
	const struct jw_code *codes;
	uint32_t field_count;
	uint32_t code_count;
	uint8_t release_year;
	uint8_t release_month;
	bool observing; /* at the start; each call says so again */

	/* From any thread. */
	void (*log)(uint32_t level, const char *line);

	/*
	 * From one thread that holds none of slurmctld's locks, since it waits for them. Visits the jobs that were submitted
	 * since its last call, and since that time. Returns what slurmctld was doing just before.
	 */
	enum jw_activity (*new_jobs)(int64_t since, jw_visit visit, void *sink);

	/* Only during jobweir_judge(), on its thread. */
	/* Without limits, the members for resources, flags and a partition's QOS are zero. */
	void (*partitions)(bool with_limits, jw_visit visit, void *sink);
	void (*qos)(bool with_limits, jw_visit visit, void *sink);
	void (*reservations)(jw_visit visit, void *sink);
	void (*select)(jw_visit visit, void *sink);
	void (*nodes)(jw_visit visit, void *sink);
	/* Changes when what `nodes` would show does. It costs little, however many they are. */
	uint64_t (*nodes_digest)(void);
	void (*associations)(jw_visit visit, void *sink);
	void (*association)(uint32_t id, jw_visit visit, void *sink);
	uint32_t (*association_count)(void);
	/* Visits an association, and then each above it. */
	void (*usage)(uint32_t id, jw_visit visit, void *sink);
	uint32_t (*enforced)(void);
	void (*user)(uint32_t uid, bool as_coordinator, jw_visit visit, void *sink);
	void (*job_limits)(uint32_t uid, const uint32_t *associations, uint32_t count, jw_visit visit, void *sink);
	void (*jobs)(uint32_t owner, jw_visit visit, void *sink);
	void (*job)(uint32_t id, jw_visit visit, void *sink);
	/* Visits a jw_job. */
	void (*record)(uint32_t id, jw_visit visit, void *sink);
	uint32_t (*job_count)(void);
	uint32_t (*min_job_age)(void);
	uint32_t (*jobs_submitted)(void);
	/* Whether slurmctld is at work on no other request. */
	bool (*is_alone)(void);
	void (*restore_throttle)(void *context, int64_t tasks);
	void (*set_variable)(void *context, const char *name, const char *value);
	void (*write)(void *context, uint32_t field, const struct jw_value *value);
	void (*annotate_record)(void *context, const char *admin_comment);
	/* Says that an update changes this field, and that Slurm must change all such fields or none. */
	void (*changes)(void *context, uint32_t field);
	void (*tell)(void *context, const char *message);

	/* Likewise, for a policy that is a script. Each visit gets a jw_member; there is none for a nil. */
	void (*member)(void *context, uint32_t object, const char *key, const char *name, jw_visit visit, void *sink);
	void (*keys)(void *context, uint32_t object, jw_visit visit, void *sink);
	void (*write_member)(void *context, uint32_t object, const char *name, const struct jw_member *value);
	/* Says that the request and the message are to be just as the script leaves them. */
	void (*keep_raw)(void *context);
};

uint32_t jobweir_abi(void);
/* False if the library cannot work with this adapter; it has then logged why. */
bool jobweir_start(const struct jw_host *host);
/* Returns a verdict. JW_ABANDON also refuses the request's remaining jobs. With it and JW_REFUSE, `error` is set. */
uint32_t jobweir_judge(const struct jw_call *call, int32_t *error);
/* Counts a call that the adapter could not read. */
void jobweir_wrong_layout(bool is_update);
/* Gives queued lines of the log and the journal a moment to be written. */
void jobweir_flush(void);

#endif
