/* C's streams, over the granted files and the log. */

#define _GNU_SOURCE
#include <errno.h>
#include <search.h>
#include <stdlib.h>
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

/* A file's content, which is kept for all later calls. */
struct file {
	const char *path;
	bytes_t content;
};

static int by_path(const void *one, const void *other)
{
	return strcmp(((const struct file *) one)->path, ((const struct file *) other)->path);
}

static const bytes_t *content_of(const char *path)
{
	static void *files;
	struct file wanted = { .path = path }, **known = tfind(&wanted, &files, by_path), *file;
	bytes_t name = bytes_of(path);

	if (known)
		return &(*known)->content;
	if (!host_open(&name, &wanted.content))
		return NULL;
	file = malloc(sizeof(*file));
	*file = (struct file){ strdup(path), wanted.content };
	tsearch(file, &files, by_path);
	return &file->content;
}

static ssize_t write_to_log(void *cookie UNUSED, const char *text, size_t length)
{
	return fwrite(text, 1, length, stdout);
}

FILE *fopen(const char *path, const char *mode)
{
	size_t start = 0, mark = strlen(BYTE_ORDER_MARK);
	const bytes_t *content;
	FILE *log;

	/* It is most likely a log, which must not decide a verdict. */
	if (mode[0] != 'r' && (log = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_to_log }))) {
		setvbuf(log, NULL, _IONBF, 0);
		return log;
	}
	if (strchr(mode, '+') || !(content = content_of(path))) {
		errno = strchr(mode, '+') ? EROFS : ENOENT;
		return NULL;
	}
	/* Lua 5.1 would choke on it. */
	if (is_lua(path) && content->len >= mark && !memcmp(content->ptr, BYTE_ORDER_MARK, mark))
		start = mark;
	/* An empty buffer is opened at its end. */
	if (content->len == start)
		return fmemopen(NULL, 1, "w+");
	return fmemopen(content->ptr + start, content->len - start, "r");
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
