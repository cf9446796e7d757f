/* The few system calls that the C library needs in order to print and to stop.
 *
 * It imports them under these names, and the linker prefers a definition. `extension build` refuses any other.
 */

#include <stdio.h>
#include <stdlib.h>
#include <wasi/api.h>

#include "internal.h"

#define SYSTEM_CALL(name) __imported_wasi_snapshot_preview1_##name

/* What has been printed since the last newline. */
static bindings_string_t line;

static void end_line(void) {
    wit_report_log(&line);
    free(line.ptr);
    line = (bindings_string_t){0};
}

void jwi_flush(void) {
    fflush(stdout);
    if (line.len)
        end_line();
}

int32_t SYSTEM_CALL(fd_write)(int32_t file, const __wasi_ciovec_t *parts, size_t count, size_t *written) {
    (void)file;
    *written = 0;
    for (const __wasi_ciovec_t *part = parts; part < parts + count; part++) {
        for (size_t at = 0; at < part->buf_len; at++) {
            if (part->buf[at] == '\n')
                end_line();
            else
                JWI_PUSH(line, part->buf[at]);
        }
        *written += part->buf_len;
    }
    return __WASI_ERRNO_SUCCESS;
}

/* Standard output passes for a terminal, so that each line is logged before a fault can lose it. */
int32_t SYSTEM_CALL(fd_fdstat_get)(int32_t file, __wasi_fdstat_t *status) {
    (void)file;
    *status = (__wasi_fdstat_t){.fs_filetype = __WASI_FILETYPE_CHARACTER_DEVICE};
    return __WASI_ERRNO_SUCCESS;
}

int32_t SYSTEM_CALL(fd_seek)(int32_t file, int64_t offset, int32_t whence, uint64_t *position) {
    (void)file, (void)offset, (void)whence, (void)position;
    return __WASI_ERRNO_SPIPE;
}

int32_t SYSTEM_CALL(fd_close)(int32_t file) {
    (void)file;
    return __WASI_ERRNO_SUCCESS;
}

_Noreturn void SYSTEM_CALL(proc_exit)(int32_t status) { jw_fail("exited with status %d", (int)status); }

/* The library's own would trap, and the user would not be told why. */
_Noreturn void __assert_fail(const char *condition, const char *file, int line_number, const char *function) {
    jw_fail("assertion failed in %s() at %s:%d: %s", function, file, line_number, condition);
}
