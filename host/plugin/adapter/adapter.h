/* What the adapter's files share: Slurm's headers, in the order that they need, and each other's functions. */

#ifndef ADAPTER_H
#define ADAPTER_H

#include "src/common/slurm_xlator.h"

#include "slurm/slurm.h"
#include "slurm/slurm_errno.h"
#include "src/common/assoc_mgr.h"
#include "src/common/list.h"
#include "src/common/log.h"
#include "src/common/read_config.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmctld/slurmctld.h"

#include "jobweir.h"

#define SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum field {
#define FIELD(name, encoding, member, recorded, ...) FIELD_##name,
#include "fields.def"
#undef FIELD
	FIELD_COUNT
};

/* The call in progress, as the library's callbacks find it. */
struct context {
	job_desc_msg_t *desc;
	job_record_t *job; /* NULL at submission */
	uint32_t caller;
	char **message;
	size_t earlier; /* how much of the message was there before this call added to it */
	bool told;
	bool observing;
	bool continues; /* see jw_call */
	uint64_t origin;
	bool abandons;
	bool raw; /* a script has judged the call */
	bool changed[FIELD_COUNT]; /* see jw_host.changes */
	bool wrote_nice;
	struct jw_value throttle; /* what an accepted update makes it */
	__typeof__(job_list) variables; /* likewise, as NAME=value */
	bool annotated;
	char *old_comment; /* the record's AdminComment before that */
};

/* Where Slurm's arrays have each resource of jobweir.h. */
struct places {
	int of[JW_TRES_COUNT];
};

#pragma GCC visibility push(hidden)

/* fields.c */
extern const char *const field_names[FIELD_COUNT];
void read_fields(const job_desc_msg_t *desc, struct jw_value *values);
void read_update(const job_desc_msg_t *desc, const job_record_t *job, struct jw_value *values);
char *unless_null(char *path);
void read_record(const job_record_t *job, const char *qos, struct jw_value *values);
void write_field(job_desc_msg_t *desc, enum field field, const struct jw_value *value);
bool has_implied_nodes(const job_record_t *job);
bool lists_sizes(const job_desc_msg_t *desc);

/* sizes.c */
uint32_t derived_cpus(const job_desc_msg_t *desc);
bool asks_for_cpus(const job_desc_msg_t *desc);
uint32_t implied_tasks(const job_desc_msg_t *desc);
void follow_resize(job_desc_msg_t *desc, const job_desc_msg_t *before);
void insist_on_cpus(const job_desc_msg_t *desc, job_record_t *job);
void insist_on_nodes(const job_desc_msg_t *desc, job_record_t *job);
void repeat_gpus(job_desc_msg_t *desc, const job_record_t *job);

/* unseen.c */
void drop_slurms_flags(job_desc_msg_t *desc);
int settle_submission(struct context *context, const job_desc_msg_t *judged, const job_desc_msg_t *before);
int drop_tasks_per_gpu(struct context *context);

/* facts.c */
bool facts_have_expected_layout(void);
char *copy_qos_name(const job_record_t *job);
void visit_partitions(bool with_limits, jw_visit visit, void *sink);
void visit_qos(bool with_limits, jw_visit visit, void *sink);
void visit_reservations(jw_visit visit, void *sink);
void visit_associations(jw_visit visit, void *sink);
void visit_association(uint32_t id, jw_visit visit, void *sink);
uint32_t count_associations(void);
void visit_user(uint32_t uid, bool as_coordinator, jw_visit visit, void *sink);

/* hardware.c */
void copy_partition_settings(struct jw_partition *to, const part_record_t *partition);
void visit_select(jw_visit visit, void *sink);
void visit_nodes(jw_visit visit, void *sink);
uint64_t digest_nodes(void);

/* standing.c */
struct places find_places(void);
void copy_qos_limits(struct jw_qos *to, const slurmdb_qos_rec_t *qos, const struct places *places);
void copy_partition_limits(struct jw_partition *to, const part_record_t *partition, const struct places *places);
uint32_t enforced(void);
void visit_usage(uint32_t id, jw_visit visit, void *sink);
void visit_job_limits(uint32_t uid, const uint32_t *associations, uint32_t count, jw_visit visit, void *sink);

/* jobs.c */
void visit_jobs(uint32_t owner, jw_visit visit, void *sink);
void visit_job(uint32_t id, jw_visit visit, void *sink);
void visit_record(uint32_t id, jw_visit visit, void *sink);
struct jw_sender sender_of(const job_desc_msg_t *desc);
enum jw_activity visit_new_jobs(int64_t since, jw_visit visit, void *sink);
uint32_t count_jobs(void);
uint32_t min_job_age(void);
uint32_t jobs_submitted(void);
bool is_alone(void);

/* throttle.c */
struct jw_value recorded_throttle(const job_record_t *job);
struct jw_value requested_throttle(const job_desc_msg_t *desc, const job_record_t *job);
int check_throttle(struct context *context);
void set_throttle(job_record_t *job, int64_t tasks);
void restore_throttle(void *context, int64_t tasks);

/* variables.c */
void set_variable(void *context, const char *name, const char *value);
void settle_variables(struct context *context, bool is_accepted);

/* members.c */
char **find_variable(const job_desc_msg_t *desc, const char *name);
void write_variable(job_desc_msg_t *desc, const char *name, const char *value);
void visit_member(void *context, uint32_t object, const char *key, const char *name, jw_visit visit, void *sink);
void visit_keys(void *context, uint32_t object, jw_visit visit, void *sink);
void write_member(void *context, uint32_t object, const char *name, const struct jw_member *value);
void keep_raw(void *context);

/* accounting.c */
char *copy_accounting_member(uint32_t uid, const char *key, const char *name);
bool find_qos_priority(const char *name, uint32_t *priority);

/* order.c */
bool sets_priority(const job_desc_msg_t *desc);
int keep_whole(struct context *context);

/* plugin.c */
void tell(void *context, const char *text);
bool record_has_expected_layout(job_record_t *job);

/* reuse.c */
bool shares_updates(const job_record_t *job);
bool was_seen(const job_desc_msg_t *desc);
int renew_request(job_desc_msg_t *desc);
void leave_request_alone(void);
void abandon_request(int error_code);

/* request.c */
bool begin_submission(struct context *context);
void begin_update(struct context *context);
void end_call(const struct context *context);
const job_desc_msg_t *script_bearer(void);
bool was_abandoned(void);

#pragma GCC visibility pop

#endif
