/* The members that a script gets from Slurm's copy of the accounting database. */

#include <stdlib.h>
#include <string.h>

#include "adapter.h"

static assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .user = READ_LOCK};

/* Told to enforce associations, Slurm would search the list of users even if it has none. */
static char *default_account(uint32_t uid)
{
	slurmdb_user_rec_t wanted = {.uid = uid}, *found = NULL;

	assoc_mgr_fill_in_user(acct_db_conn, &wanted, 0, &found, true);
	return found ? found->default_acct : NULL;
}

static int has_id(void *qos, void *id)
{
	return ((slurmdb_qos_rec_t *) qos)->id == *(uint32_t *) id;
}

static int has_name(void *qos, void *name)
{
	return !xstrcasecmp(((slurmdb_qos_rec_t *) qos)->name, name);
}

static slurmdb_qos_rec_t *find_qos(ListFindF fits, const void *wanted)
{
	return assoc_mgr_qos_list ? list_find_first(assoc_mgr_qos_list, fits, (void *) wanted) : NULL;
}

static char *qos_name(uint32_t id)
{
	slurmdb_qos_rec_t *qos = find_qos(has_id, &id);

	return qos ? qos->name : NULL;
}

#if SINCE(24, 11)
static int add_qos_name(void *id, void *names)
{
	char *name = qos_name(atoi(id));

	if (name)
		slurm_addto_char_list(names, name);
	return 0;
}

static char *copy_qos_names(list_t *ids)
{
	list_t *names = list_create(xfree_ptr);

	list_for_each_ro(ids, add_qos_name, names);
	char *joined = slurm_char_list_to_xstr(names);
	list_destroy(names);
	return joined;
}
#endif

static char *copy_association_member(const slurmdb_assoc_rec_t *association, const char *name)
{
#if SINCE(23, 2)
	if (!strcmp(name, "assoc_comment"))
		return xstrdup(association->comment);
#endif
#if SINCE(24, 11)
	if (!strcmp(name, "assoc_qos"))
		return association->qos_list ? copy_qos_names(association->qos_list) : NULL;
#endif
	return strcmp(name, "default_qos") ? NULL : xstrdup(qos_name(association->def_qos_id));
}

/* `key` is the account and the partition, with a line break between them. The caller frees the result. */
char *copy_accounting_member(uint32_t uid, const char *key, const char *name)
{
	char *account = xstrdup(key), *partition = strchr(account, '\n'), *result;

	if (partition)
		*partition++ = '\0';
	/* Older releases take the comment from the association for the whole account. */
	if (!partition || !*partition || (!SINCE(24, 11) && !strcmp(name, "assoc_comment")))
		partition = NULL;

	assoc_mgr_lock(&locks);
	if (!strcmp(name, "default_account")) {
		result = xstrdup(default_account(uid));
	} else {
		slurmdb_assoc_rec_t *found = NULL;
		slurmdb_assoc_rec_t wanted = {
			.uid = uid, .acct = *account ? account : default_account(uid), .partition = partition
		};

		if (wanted.acct)
			assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, accounting_enforce, &found, true);
		result = found ? copy_association_member(found, name) : NULL;
	}
	assoc_mgr_unlock(&locks);
	xfree(account);
	return result;
}

/* Where QOS are not enforced, Slurm gives one that it does not know the priority 0. */
bool find_qos_priority(const char *name, uint32_t *priority)
{
	assoc_mgr_lock(&locks);
	slurmdb_qos_rec_t *qos = find_qos(has_name, name);
	*priority = qos ? qos->priority : 0;
	assoc_mgr_unlock(&locks);
	return qos || !(accounting_enforce & ACCOUNTING_ENFORCE_QOS);
}
