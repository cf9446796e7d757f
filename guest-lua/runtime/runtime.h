/* What the parts of the Lua runtime offer each other. */

#ifndef RUNTIME_H
#define RUNTIME_H

#include <stdbool.h>
#include <string.h>

#include <bindings.h>
#include <lauxlib.h>
#include <lua.h>

#define UNUSED __attribute__((unused))
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

typedef bindings_list_u8_t bytes_t;

/* Both borrow the text. */
static inline bytes_t bytes_of(const char *text)
{
	return (bytes_t){ (uint8_t *) text, strlen(text) };
}

static inline bindings_string_t string_of(const char *text)
{
	return (bindings_string_t){ (uint8_t *) text, strlen(text) };
}

/* call.c. A release is written as one number: 2411 is 24.11. */
extern int release;
/* Pushes a member of the object `call`, or nil. */
void push_call_member(lua_State *L, const char *name);
/* Zero if the host has none. */
double call_number(const char *name);

/* objects.c. `key` is empty where the object needs none. */
void push_member(lua_State *L, host_object_t object, const char *key, const char *name);
/* Frees the member. A list of texts starts at the index `first`. */
void push_answer(lua_State *L, host_member_t *member, int first);
void push_request(lua_State *L);
void push_record(lua_State *L, host_object_t object, const char *key);
void open_accessors(lua_State *L);

/* records.c. A filler adds all its records to the table on top of the stack. */
typedef void (*filler)(lua_State *L);
void push_unlisted(lua_State *L, lua_CFunction find, filler fill_all);
/* Ends an `__index` function: stores the value on top in the table, and returns it. */
int remember(lua_State *L);
void push_partitions(lua_State *L);
void push_reservations(lua_State *L);
/* Makes `pairs` and `next` fill an unlisted table first. */
void open_walkers(lua_State *L);

/* jobs.c */
void open_jobs(lua_State *L);
void push_jobs(lua_State *L);
/* Pushes the tables that last from call to call, and returns their number. */
int push_job_tables(lua_State *L);

/* slurm.c */
void open_slurm(lua_State *L);
/* Has `slurm.jobs` and `slurm.reservations` read anew. */
void forget_records(lua_State *L);

/* state.c */
uint64_t hash_state(lua_State *L);

/* constants.c. Here and below, `add_` adds to the table on top of the stack. */
void add_constants(lua_State *L);
bool push_error_code(lua_State *L, const char *name);
const char *error_name(int code);

/* messages.c */
enum { LOG_ERROR = -1, LOG_INFO, LOG_VERBOSE };
/* While set, the user is told nothing. */
extern bool muted;
extern bool has_told;
void log_line(int level, const char *line);
void add_message_functions(lua_State *L);
int log_arguments(lua_State *L);

/* duration.c */
int time_str2mins(lua_State *L);

/* libraries.c */
void open_libraries(lua_State *L);

/* system/. Defining one of the C library's system calls keeps it from being imported. */
#define SYSTEM_CALL(name) __imported_wasi_snapshot_preview1_##name
extern uint64_t random_state;
void flush_output(void);
/* Until this, it is 1970. Lua 5.4 reads the clock as it starts, which must not count as the script's doing. */
void start_clock(void);

#endif
