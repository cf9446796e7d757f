/* The parts of an operating system that Lua links against and a script does not get. Each fails as C allows. */

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "../runtime.h"

static int read_only(void)
{
	errno = EROFS;
	return -1;
}

int remove(const char *path UNUSED)
{
	return read_only();
}

int rename(const char *from UNUSED, const char *to UNUSED)
{
	return read_only();
}

FILE *tmpfile(void)
{
	read_only();
	return NULL;
}

char *tmpnam(char *name UNUSED)
{
	return NULL;
}

/* Lua calls this only for compiled chunks, which are not portable. */
FILE *freopen(const char *path UNUSED, const char *mode UNUSED, FILE *stream UNUSED)
{
	errno = ENOEXEC;
	return NULL;
}

char *getenv(const char *name UNUSED)
{
	return NULL;
}

int system(const char *command UNUSED)
{
	return -1;
}

clock_t clock(void)
{
	return 0;
}

void exit(int status UNUSED)
{
	abort();
}

/* The C library asks for a stack canary as it starts. */
int SYSTEM_CALL(random_get)(void *bytes, size_t count)
{
	memset(bytes, 0, count);
	return 0;
}
