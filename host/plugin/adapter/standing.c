/*
 * Shows the library what accounting allows: the limits of a QOS, and how one association stands. slurmctld keeps
 * each limit and each usage as an array with a place for every resource that it tracks.
 */

#include <string.h>

#include "adapter.h"

#if SINCE(23, 2)
#include "src/interfaces/priority.h"
#else
#include "src/common/slurm_priority.h"
#endif

static assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .tres = READ_LOCK};

/* The caller holds the lock on resources. The place of GPUs is -1 if they are not tracked. */
struct places find_places(void)
{
	struct places places = {{TRES_ARRAY_NODE, TRES_ARRAY_CPU, -1, TRES_ARRAY_MEM, TRES_ARRAY_BILLING}};

	for (uint32_t place = 0; assoc_mgr_tres_name_array && place < g_tres_count; place++)
		if (!xstrcmp(assoc_mgr_tres_name_array[place], "gres/gpu"))
			places.of[JW_GPU] = place;
	return places;
}

static void copy_amounts(int64_t *to, const uint64_t *from, const struct places *places)
{
	for (int tres = 0; tres < JW_TRES_COUNT; tres++) {
		int place = places->of[tres];
		bool is_set = from && place >= 0 && (uint32_t) place < g_tres_count && from[place] < JW_UNLIMITED;

		to[tres] = is_set ? (int64_t) from[place] : JW_UNLIMITED;
	}
}

void copy_qos_limits(struct jw_qos *to, const slurmdb_qos_rec_t *qos, const struct places *places)
{
	const uint64_t *limits[JW_LIMIT_COUNT] = {
		qos->max_tres_pj_ctld, qos->max_tres_pu_ctld, qos->max_tres_pa_ctld,
		qos->grp_tres_ctld, qos->max_tres_pn_ctld, qos->min_tres_pj_ctld,
		qos->max_tres_mins_pj_ctld, qos->grp_tres_run_mins_ctld, qos->grp_tres_mins_ctld,
	};
	const uint32_t flags[JW_FLAG_COUNT] = {
		QOS_FLAG_DENY_LIMIT, QOS_FLAG_OVER_PART_QOS,
#if SINCE(23, 11)
		QOS_FLAG_RELATIVE,
#else
		0,
#endif
		QOS_FLAG_REQ_RESV, QOS_FLAG_USAGE_FACTOR_SAFE,
	};

	for (int limit = 0; limit < JW_LIMIT_COUNT; limit++)
		copy_amounts(to->limits[limit], limits[limit], places);
	for (int flag = 0; flag < JW_FLAG_COUNT; flag++)
		to->flags[flag] = qos->flags & flags[flag];
	to->usage_factor = qos->usage_factor;
}

void copy_partition_limits(struct jw_partition *to, const part_record_t *partition, const struct places *places)
{
	/* A partition keeps the name of a deleted QOS, but is not bound by a new one of that name. */
	to->qos = partition->qos_ptr ? partition->qos_char : NULL;
	to->has_weights = partition->billing_weights;
	for (int tres = 0; to->has_weights && tres < JW_TRES_COUNT; tres++) {
		/* The array is as long as the list of resources was when the weights were set. */
		size_t place = places->of[tres], length = xsize(partition->billing_weights) / sizeof(double);

		to->weights[tres] = place < length ? partition->billing_weights[place] : 0;
	}
	to->max_tres = slurm_conf.priority_flags & PRIORITY_FLAGS_MAX_TRES;
#ifdef PRIORITY_FLAGS_MAX_TRES_GRES
	to->max_tres |= !!(slurm_conf.priority_flags & PRIORITY_FLAGS_MAX_TRES_GRES);
#endif
}

/* A bit for each word, in the order of jobweir.h. */
uint32_t enforced(void)
{
	return (accounting_enforce & ACCOUNTING_ENFORCE_LIMITS ? 1 : 0) |
	       (accounting_enforce & ACCOUNTING_ENFORCE_QOS ? 2 : 0) |
	       (accounting_enforce & ACCOUNTING_ENFORCE_SAFE ? 4 : 0);
}

/* As for sshare, which also has a user's effective usage worked out on demand, under the same lock. */
static double fair_share(slurmdb_assoc_rec_t *association)
{
	slurmdb_assoc_usage_t *usage = association->usage;

	if (xstrcmp(slurm_conf.priority_type, "priority/multifactor"))
		return -1;
	if (slurm_conf.priority_flags & PRIORITY_FLAGS_FAIR_TREE)
		return usage->fs_factor;
	if (!usage->fs_assoc_ptr)
		return -1;
	if (fuzzy_equal(usage->usage_efctv, NO_VAL))
		priority_g_set_assoc_usage(association);
#if SINCE(25, 11)
	return usage->fs_factor;
#else
	return priority_g_calc_fs_factor(usage->usage_efctv, usage->shares_norm);
#endif
}

static struct jw_usage allocation(const slurmdb_assoc_rec_t *association, const struct places *places)
{
	struct jw_usage usage = {.account = association->acct};
	const long double *seconds = association->usage->usage_tres_raw;

	copy_amounts(usage.granted, association->grp_tres_mins_ctld, places);
	for (int tres = 0; seconds && tres < JW_TRES_COUNT; tres++)
		if (usage.granted[tres] != JW_UNLIMITED)
			usage.used[tres] = MIN(seconds[places->of[tres]] / 60, (long double) (JW_UNLIMITED - 1));
	return usage;
}

/* The caller frees the list. */
static uint32_t *list_bits(bitstr_t *bits, uint32_t *count)
{
	uint32_t size = bit_size(bits), *list = xcalloc(size + 1, sizeof(*list));

	for (uint32_t bit = 0; bit < size; bit++)
		if (bit_test(bits, bit))
			list[(*count)++] = bit;
	return list;
}

void visit_usage(uint32_t id, jw_visit visit, void *sink)
{
	slurmdb_assoc_rec_t wanted = {.id = id}, *association = NULL;

	assoc_mgr_lock(&locks);
	struct places places = find_places();
	assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &association, true);
	/* The bound keeps a damaged tree, with a cycle in it, from hanging the controller. */
	for (int depth = 0; association && association->usage && depth <= 64; depth++) {
		struct jw_usage usage = allocation(association, &places);
		uint32_t *qos = NULL;

		if (!depth) {
			usage.fair_share = fair_share(association);
			if (association->usage->valid_qos)
				usage.qos = qos = list_bits(association->usage->valid_qos, &usage.qos_count);
		}
		visit(sink, &usage);
		xfree(qos);
		association = association->usage->parent_assoc_ptr;
	}
	assoc_mgr_unlock(&locks);
}

struct limits_listing {
	uint32_t uid;
	slurmdb_assoc_rec_t **associations;
	uint32_t count;
	jw_visit visit;
	void *sink;
};

static void show_limit(const struct limits_listing *listing, struct jw_job_limit limit)
{
	if (limit.limit < NO_VAL)
		listing->visit(listing->sink, &limit);
}

static int is_of_user(void *used, void *uid)
{
	return ((slurmdb_used_limits_t *) used)->uid == *(uint32_t *) uid;
}

static int is_of_account(void *used, void *account)
{
	return !xstrcmp(((slurmdb_used_limits_t *) used)->acct, account);
}

static uint32_t submitted(__typeof__(job_list) list, ListFindF is_it, void *key)
{
	const slurmdb_used_limits_t *used = list ? list_find_first(list, is_it, key) : NULL;

	return used ? used->submit_jobs : 0;
}

static int list_qos_limits(void *item, void *to)
{
	const slurmdb_qos_rec_t *qos = item;
	struct limits_listing *listing = to;

	if (!qos->usage)
		return 0;
	show_limit(listing, (struct jw_job_limit) {
		qos->name, NULL, NULL, JW_GROUP, qos->grp_submit_jobs, qos->usage->grp_used_submit_jobs
	});
	if (qos->max_submit_jobs_pu < NO_VAL)
		show_limit(listing, (struct jw_job_limit) {
			qos->name, NULL, NULL, JW_PER_USER, qos->max_submit_jobs_pu,
			submitted(qos->usage->user_limit_list, is_of_user, &listing->uid)
		});
	for (uint32_t index = 0; qos->max_submit_jobs_pa < NO_VAL && index < listing->count; index++) {
		char *account = listing->associations[index]->acct;

		show_limit(listing, (struct jw_job_limit) {
			qos->name, account, NULL, JW_PER_ACCOUNT, qos->max_submit_jobs_pa,
			submitted(qos->usage->acct_limit_list, is_of_account, account)
		});
	}
	return 0;
}

static void list_association_limits(const struct limits_listing *listing, const slurmdb_assoc_rec_t *own)
{
	const slurmdb_assoc_rec_t *above = own->usage->parent_assoc_ptr;

	show_limit(listing, (struct jw_job_limit) {
		NULL, own->acct, own->partition, JW_OWN, own->max_submit_jobs, own->usage->used_submit_jobs
	});
	for (int depth = 0; above && above->usage && depth < 64; depth++, above = above->usage->parent_assoc_ptr)
		show_limit(listing, (struct jw_job_limit) {
			NULL, above->acct, NULL, JW_GROUP, above->grp_submit_jobs, above->usage->used_submit_jobs
		});
}

void visit_job_limits(uint32_t uid, const uint32_t *ids, uint32_t count, jw_visit visit, void *sink)
{
	struct limits_listing listing = {uid, xcalloc(count + 1, sizeof(*listing.associations)), 0, visit, sink};

	assoc_mgr_lock(&locks);
	for (uint32_t index = 0; index < count; index++) {
		slurmdb_assoc_rec_t wanted = {.id = ids[index]}, *association = NULL;

		assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &association, true);
		if (association && association->usage) {
			listing.associations[listing.count++] = association;
			list_association_limits(&listing, association);
		}
	}
	if (assoc_mgr_qos_list)
		list_for_each_ro(assoc_mgr_qos_list, list_qos_limits, &listing);
	assoc_mgr_unlock(&locks);
	xfree(listing.associations);
}
