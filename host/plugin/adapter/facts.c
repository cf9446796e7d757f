/*
 * Shows the library the cluster's facts. slurmctld holds the locks on partitions and reservations while it
 * calls a plugin; those on accounting are taken here.
 */

#include "adapter.h"

struct visitor {
	jw_visit visit;
	void *sink;
	const struct places *places; /* NULL unless limits are wanted */
};

static assoc_mgr_lock_t accounting_locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .user = READ_LOCK};
static assoc_mgr_lock_t qos_locks = {.qos = READ_LOCK, .tres = READ_LOCK};

static int show(void *to, const void *fact)
{
	struct visitor *visitor = to;

	visitor->visit(visitor->sink, fact);
	return 0;
}

/* Slurm leaves a list NULL until it has something to load into it. */
static void walk(void *list, ListForF each, jw_visit visit, void *sink)
{
	if (list)
		list_for_each_ro(list, each, &(struct visitor) {.visit = visit, .sink = sink});
}

/* The caller holds the lock on resources. */
static void walk_with_limits(void *list, ListForF each, jw_visit visit, void *sink)
{
	struct places places = find_places();

	if (list)
		list_for_each_ro(list, each, &(struct visitor) {visit, sink, &places});
}

static int64_t limit(uint32_t minutes)
{
	return (minutes == NO_VAL || minutes == INFINITE) ? JW_UNLIMITED : minutes;
}

static bool members_have_size(void *list, size_t size)
{
	void *first = list ? list_peek(list) : NULL;

	return !first || xsize(first) == size;
}

bool facts_have_expected_layout(void)
{
	node_record_t *node = next_node(&(int) {0});

	return (!node || xsize(node) == sizeof(*node)) && members_have_size(config_list, sizeof(config_record_t)) &&
	       members_have_size(part_list, sizeof(part_record_t)) &&
	       members_have_size(resv_list, sizeof(slurmctld_resv_t));
}

/* The caller frees the name. For a job that listed several QOS, this is the list. */
char *copy_qos_name(const job_record_t *job)
{
#if SINCE(24, 11)
	if (job->qos_list)
		return xstrdup(job->details->qos_req);
#endif
	assoc_mgr_lock(&accounting_locks);
	char *name = job->qos_ptr ? xstrdup(job->qos_ptr->name) : NULL;
	assoc_mgr_unlock(&accounting_locks);
	return name;
}

static int show_partition(void *item, void *to)
{
	part_record_t *partition = item;
	const struct places *places = ((struct visitor *) to)->places;
	struct jw_partition fact = {
		.name = partition->name,
		.max_time = limit(partition->max_time),
		.default_time = limit(partition->default_time),
		.cpus_per_node = partition->max_cpu_cnt,
		.is_default = partition == default_part_loc,
	};

	copy_partition_settings(&fact, partition);
	if (places)
		copy_partition_limits(&fact, partition, places);
	return show(to, &fact);
}

void visit_partitions(bool with_limits, jw_visit visit, void *sink)
{
	if (!with_limits) {
		walk(part_list, show_partition, visit, sink);
		return;
	}
	assoc_mgr_lock(&qos_locks);
	walk_with_limits(part_list, show_partition, visit, sink);
	assoc_mgr_unlock(&qos_locks);
}

static int show_reservation(void *item, void *to)
{
	slurmctld_resv_t *reservation = item;
	bool floats = reservation->flags & RESERVE_FLAG_TIME_FLOAT;
	struct jw_reservation fact = {
		.name = reservation->name,
		.partition = reservation->partition,
		.start = reservation->start_time,
		.end = reservation->end_time,
		.maintenance = (reservation->flags & RESERVE_FLAG_MAINT) && (reservation->flags & RESERVE_FLAG_ALL_NODES),
		.magnetic = reservation->flags & RESERVE_FLAG_MAGNETIC,
	};

	if (floats && !fact.maintenance) {
		/* No rule reads its times, and they would make new facts every second. */
		fact.start = 0;
		fact.end = JW_UNLIMITED;
	} else if (floats) {
		/* It keeps a fixed distance from the present. */
		fact.start += time(NULL);
		if (reservation->duration && reservation->duration != NO_VAL)
			fact.end = fact.start + (int64_t) reservation->duration * 60;
	}
	return show(to, &fact);
}

void visit_reservations(jw_visit visit, void *sink)
{
	walk(resv_list, show_reservation, visit, sink);
}

static int show_qos(void *item, void *to)
{
	slurmdb_qos_rec_t *qos = item;
	const struct places *places = ((struct visitor *) to)->places;
	struct jw_qos fact = {.name = qos->name, .max_wall = limit(qos->max_wall_pj), .id = qos->id};

	if (places)
		copy_qos_limits(&fact, qos, places);
	return show(to, &fact);
}

void visit_qos(bool with_limits, jw_visit visit, void *sink)
{
	assoc_mgr_lock(&qos_locks);
	(with_limits ? walk_with_limits : walk)(assoc_mgr_qos_list, show_qos, visit, sink);
	assoc_mgr_unlock(&qos_locks);
}

static int show_association(void *item, void *to)
{
	slurmdb_assoc_rec_t *association = item;
	slurmdb_qos_rec_t default_qos = {0};

	if (association->user && association->usage)
		assoc_mgr_get_default_qos_info(association, &default_qos);
	return show(to, &(struct jw_association) {
		.account = association->acct,
		.partition = association->partition,
		.id = association->id,
		.parent_id = association->parent_id,
		.uid = association->uid,
		.default_qos_id = default_qos.id,
		.is_user = association->user != NULL,
	});
}

void visit_associations(jw_visit visit, void *sink)
{
	assoc_mgr_lock(&accounting_locks);
	walk(assoc_mgr_assoc_list, show_association, visit, sink);
	assoc_mgr_unlock(&accounting_locks);
}

void visit_association(uint32_t id, jw_visit visit, void *sink)
{
	slurmdb_assoc_rec_t wanted = {.id = id}, *found = NULL;

	assoc_mgr_lock(&accounting_locks);
	assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
	if (found)
		show_association(found, &(struct visitor) {.visit = visit, .sink = sink});
	assoc_mgr_unlock(&accounting_locks);
}

uint32_t count_associations(void)
{
	assoc_mgr_lock(&accounting_locks);
	uint32_t count = assoc_mgr_assoc_list ? list_count(assoc_mgr_assoc_list) : 0;
	assoc_mgr_unlock(&accounting_locks);
	return count;
}

static int add_name(void *account, void *next)
{
	const char ***name = next;

	*(*name)++ = ((slurmdb_coord_rec_t *) account)->name;
	return 0;
}

static void show_user(const slurmdb_user_rec_t *user, bool as_coordinator, jw_visit visit, void *sink)
{
	uint32_t count = as_coordinator && user->coord_accts ? list_count(user->coord_accts) : 0;
	const char **accounts = count ? xcalloc(count, sizeof(*accounts)) : NULL, **next = accounts;

	if (count)
		list_for_each_ro(user->coord_accts, add_name, &next);
	visit(sink, &(struct jw_user) {user->name, user->default_acct, accounts, count});
	xfree(accounts);
}

void visit_user(uint32_t uid, bool as_coordinator, jw_visit visit, void *sink)
{
	slurmdb_user_rec_t wanted = {.uid = uid}, *found = NULL;

	assoc_mgr_lock(&accounting_locks);
	assoc_mgr_fill_in_user(acct_db_conn, &wanted, 0, &found, true);
	if (found)
		show_user(found, as_coordinator, visit, sink);
	assoc_mgr_unlock(&accounting_locks);
}
