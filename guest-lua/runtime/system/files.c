/* C's streams, over the granted files and the log. */

#include <errno.h>
#include <string.h>
#include <wasi/api.h>

#include "../runtime.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static char line[1024];
static size_t line_length;

static bool is_lua(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcmp(dot, ".lua");
}

bool opens_to_write(const char *mode)
{
	return mode[0] != 'r' || strchr(mode, '+');
}

FILE *fopen(const char *path, const char *mode)
{
	bytes_t name = bytes_of(path), content;
	size_t start = 0, mark = strlen(BYTE_ORDER_MARK);

	if (opens_to_write(mode)) {
		errno = EROFS;
		return NULL;
	}
	if (!host_open(&name, &content)) {
		errno = ENOENT;
		return NULL;
	}
	/* Lua 5.1 would choke on it. */
	if (is_lua(path) && content.len >= mark && !memcmp(content.ptr, BYTE_ORDER_MARK, mark))
		start = mark;
	/* The content is never freed: an instance lives for one job. An empty buffer is opened at its end. */
	if (content.len == start)
		return fmemopen(NULL, 1, "w+");
	return fmemopen(content.ptr + start, content.len - start, "r");
}

static void end_line(void)
{
	line[line_length] = '\0';
	if (line_length)
		log_line(LOG_VERBOSE, line);
	line_length = 0;
}

void flush_output(void)
{
	fflush(stdout);
	end_line();
}

int SYSTEM_CALL(fd_write)(int descriptor UNUSED, const __wasi_ciovec_t *parts, size_t count, size_t *written)
{
	*written = 0;
	for (const __wasi_ciovec_t *part = parts; part < parts + count; part++) {
		for (size_t at = 0; at < part->buf_len; at++) {
			if (part->buf[at] == '\n')
				end_line();
			else if (line_length < sizeof(line) - 1)
				line[line_length++] = part->buf[at];
		}
		*written += part->buf_len;
	}
	return 0;
}

int SYSTEM_CALL(fd_read)(int descriptor UNUSED, const void *parts UNUSED, size_t count UNUSED, size_t *read)
{
	*read = 0;
	return 0;
}

/* As a terminal, standard output is written line by line, and so stays in order with the log. */
int SYSTEM_CALL(fd_fdstat_get)(int descriptor UNUSED, __wasi_fdstat_t *status)
{
	*status = (__wasi_fdstat_t){ .fs_filetype = __WASI_FILETYPE_CHARACTER_DEVICE };
	return 0;
}

int SYSTEM_CALL(fd_seek)(int descriptor UNUSED, int64_t offset UNUSED, int from UNUSED, void *position UNUSED)
{
	return ESPIPE;
}

int SYSTEM_CALL(fd_close)(int descriptor UNUSED)
{
	return 0;
}
