/* `slurm.time_str2mins`: a time limit as users type it, in minutes. */

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "runtime.h"

/* INFINITE and NO_VAL, as the script gets them: through an int. */
#define UNLIMITED -1
#define INVALID -2

enum { SECOND = 1, MINUTE = 60, HOUR = 3600, DAY = 86400 };

/* The numbers that follow the days, if any, are told apart by how many there are. */
static const uint32_t units[2][3][3] = {
	{ { MINUTE }, { MINUTE, SECOND }, { HOUR, MINUTE, SECOND } },
	{ { HOUR }, { HOUR, MINUTE }, { HOUR, MINUTE, SECOND } },
};

/* Sums wrap at 32 bits, as Slurm's do. */
static int minutes_of(const char *text)
{
	const char *dash = strchr(text, '-');
	uint32_t seconds = 0, numbers[3] = { 0 };
	int colons = 0;
	char *end;

	if (!strcmp(text, "-1") || !strcasecmp(text, "INFINITE") || !strcasecmp(text, "UNLIMITED"))
		return UNLIMITED;
	if (!isdigit(*text))
		return INVALID;
	if (dash) {
		seconds = strtoull(text, &end, 10) * DAY;
		if (end != dash)
			return INVALID;
		text = dash + 1;
	}
	/* Nothing need follow the days. */
	while (*text) {
		if (!isdigit(*text))
			return INVALID;
		numbers[colons] = strtoull(text, &end, 10);
		text = end;
		if (*text && (*text++ != ':' || !*text || ++colons > 2))
			return INVALID;
	}
	for (int at = 0; at <= colons; at++)
		seconds += numbers[at] * units[dash != NULL][colons][at];
	return (int32_t) (seconds + MINUTE - 1) / MINUTE;
}

int time_str2mins(lua_State *L)
{
	lua_pushnumber(L, lua_gettop(L) && lua_isstring(L, -1) ? minutes_of(lua_tostring(L, -1)) : INVALID);
	return 1;
}
