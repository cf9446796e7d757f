/* C's clock, which stands at the job's time, in a zone that is a fixed offset from UTC. */

#define _GNU_SOURCE
#include <time.h>

#include "../runtime.h"

static bool started;

void start_clock(void)
{
	started = true;
}

time_t time(time_t *copy)
{
	time_t now = started ? call_number("now") : 0;

	if (copy)
		*copy = now;
	return now;
}

struct tm *localtime(const time_t *moment)
{
	int offset = call_number("utc_offset");
	time_t shifted = *moment + offset;
	struct tm *parts = gmtime(&shifted);

	if (parts)
		parts->tm_gmtoff = offset;
	return parts;
}

time_t mktime(struct tm *parts)
{
	return timegm(parts) - (time_t) call_number("utc_offset");
}
