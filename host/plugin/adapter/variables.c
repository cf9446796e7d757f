/* Sets a batch job's variables for the policy. */

#include <string.h>

#include "adapter.h"

static void drop_variable(job_desc_msg_t *desc, const char *name)
{
	for (char **entry; (entry = find_variable(desc, name));) {
		xfree(*entry);
		*entry = desc->environment[--desc->env_size];
		desc->environment[desc->env_size] = NULL;
	}
}

/* An empty value unsets one. A user may have sent a name twice. */
void set_variable(void *to, const char *name, const char *value)
{
	struct context *context = to;

	if (context->job) {
		context->variables = context->variables ?: list_create(xfree_ptr);
		list_append(context->variables, xstrdup_printf("%s=%s", name, value));
	} else if (context->desc->environment) {
		drop_variable(context->desc, name);
		if (*value)
			write_variable(context->desc, name, value);
	}
}

/* The job's environment is in a file by now. Slurm lays `env_sup` over that as the job starts. */
static int supplement(void *item, void *to)
{
	const char *entry = item;
	__typeof__(((job_record_t *) to)->details) details = ((job_record_t *) to)->details;
	size_t length = strcspn(entry, "=") + 1;
	uint32_t place = 0;

	while (place < details->env_cnt && xstrncmp(details->env_sup[place], entry, length))
		place++;
	if (place == details->env_cnt)
		xrecalloc(details->env_sup, ++details->env_cnt + 1, sizeof(*details->env_sup));
	xfree(details->env_sup[place]);
	details->env_sup[place] = xstrdup(entry);
	return 0;
}

/* Gives a job the variables that the policy has set in an update, if that was accepted. */
void settle_variables(struct context *context, bool is_accepted)
{
	if (context->variables && is_accepted)
		list_for_each(context->variables, supplement, context->job);
	FREE_NULL_LIST(context->variables);
}
