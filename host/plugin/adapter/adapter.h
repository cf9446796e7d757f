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
#define FIELD(name, encoding, member, recorded) FIELD_##name,
#include "fields.def"
#undef FIELD
	FIELD_COUNT
};

#pragma GCC visibility push(hidden)

/* fields.c */
extern const char *const field_names[FIELD_COUNT];
void read_fields(const job_desc_msg_t *desc, struct jw_value *values);
void read_record(const job_record_t *job, const char *qos, struct jw_value *values);
void write_field(job_desc_msg_t *desc, enum field field, const struct jw_value *value);
bool asks_for_cpus(const job_desc_msg_t *desc);
void follow_resize(job_desc_msg_t *desc, const job_desc_msg_t *before);
void repeat_gpus(job_desc_msg_t *desc, const job_record_t *job);

/* facts.c */
bool facts_have_expected_layout(void);
char *copy_qos_name(const job_record_t *job);
void visit_partitions(jw_visit visit, void *sink);
void visit_qos(jw_visit visit, void *sink);
void visit_maintenance(jw_visit visit, void *sink);
void visit_associations(jw_visit visit, void *sink);
void visit_association(uint32_t id, jw_visit visit, void *sink);
uint32_t count_associations(void);
void visit_user(uint32_t uid, jw_visit visit, void *sink);

/* reuse.c */
bool shares_updates(const job_record_t *job);
int renew_request(job_desc_msg_t *desc);
void abandon_request(int error_code);

#pragma GCC visibility pop

#endif
