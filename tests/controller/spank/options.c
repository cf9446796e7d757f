/* A SPANK plugin with an option of each kind. It takes any value, and does nothing with it. */

#include <stddef.h>

#include <slurm/spank.h>

SPANK_PLUGIN(site-tools, 1)

static struct spank_option options[] = {
	{"box-image", "NAME", "The image to run in.", 1, 0, NULL},
	{"token", "TEXT", "Opens a private image.", 1, 1, NULL},
	{"trace", "LEVEL", "Traces the job.", 2, 2, NULL},
	{"counters", NULL, "Opens the performance counters.", 0, 3, NULL},
	{"comment", "TEXT", "Has the name of an option of Slurm's own.", 1, 4, NULL},
};

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	(void) argc, (void) argv;
	for (size_t index = 0; index < sizeof(options) / sizeof(*options); index++) {
		if (spank_option_register(spank, &options[index]) != ESPANK_SUCCESS)
			return -1;
	}
	return 0;
}
