/* The exports, which load the script into the one Lua state, and call it as Slurm's plugin would. */

#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime.h"

#define SUBMIT "slurm_job_submit"
#define MODIFY "slurm_job_modify"

#if LUA_VERSION_NUM == 501
#define SYNTAX_HINT "; if this is Lua 5.3 or 5.4, add the line `-- jobweir: lua 5.4` to the script"
#else
#define SYNTAX_HINT ""
#endif

struct call {
	/* The script to load, or else the function to call. */
	const bindings_string_t *script;
	const char *function;
	int code;
};

int release;
static lua_State *lua;

void push_call_member(lua_State *L, const char *name)
{
	push_member(L, HOST_OBJECT_CALL, "", name);
}

double call_number(const char *name)
{
	bytes_t key = bytes_of(""), member_name = bytes_of(name);
	host_member_t member;

	if (!host_get(HOST_OBJECT_CALL, &key, &member_name, &member) || member.tag != HOST_MEMBER_NUMBER)
		return 0;
	return member.val.number;
}

static void read_release(lua_State *L)
{
	int year = 0, month = 0;

	push_call_member(L, "release");
	if (!lua_isstring(L, -1) || sscanf(lua_tostring(L, -1), "%d.%d", &year, &month) != 2)
		luaL_error(L, "the host names no Slurm release");
	release = year * 100 + month;
	lua_pop(L, 1);
}

/* As C converts on x86-64. */
static int to_code(lua_State *L)
{
	lua_Number number = lua_tonumber(L, -1);

	return number > INT_MIN && number < INT_MAX + 1.0 ? (int) number : INT_MIN;
}

static void run_top_level(lua_State *L, const char *path)
{
	static const char *const required[] = { SUBMIT, MODIFY };

	if (luaL_loadfile(L, path))
		lua_error(L);
	lua_call(L, 0, 1);
	if (to_code(L))
		luaL_error(L, "%s: returned %d as it loaded, which Slurm takes for a failure", path, to_code(L));
	for (size_t at = 0; at < COUNT(required); at++) {
		lua_getglobal(L, required[at]);
		if (!lua_isfunction(L, -1))
			luaL_error(L, "%s: defines no function `%s`, which Slurm requires", path, required[at]);
	}
}

static int run_function(lua_State *L, const char *function)
{
	int base = lua_gettop(L);

	has_told = false;
	forget_records(L);
	lua_getglobal(L, function);
	push_request(L);
	if (!strcmp(function, MODIFY))
		push_record(L, HOST_OBJECT_JOB_REC, "");
	push_partitions(L);
	push_call_member(L, "uid");
	lua_call(L, lua_gettop(L) - base - 1, 1);
	if (lua_isnumber(L, -1))
		return to_code(L);
	log_line(LOG_INFO, lua_pushfstring(L, "%s returned no number, which Slurm takes for success", function));
	return 0;
}

static int run_protected(lua_State *L)
{
	struct call *call = lua_touserdata(L, 1);

	if (call->function) {
		call->code = run_function(L, call->function);
		return 0;
	}
	read_release(L);
	open_libraries(L);
	open_slurm(L);
	open_accessors(L);
	open_walkers(L);
	open_jobs(L);
	start_clock();
	lua_pushlstring(L, (const char *) call->script->ptr, call->script->len);
	/* It speaks to no user, though it runs during some job's call. */
	muted = true;
	run_top_level(L, lua_tostring(L, -1));
	muted = false;
	return 0;
}

/* Only the parser's messages have this form, wherever the file was loaded from. */
static bool is_syntax_error(const char *message)
{
	return strstr(message, " near '") && !strstr(message, " near '<eof>'");
}

/* The message handler: makes text of whatever was thrown. */
static int describe(lua_State *L)
{
	if (!lua_isstring(L, 1) && !(luaL_callmeta(L, 1, "__tostring") && lua_isstring(L, -1)))
		lua_pushfstring(L, "the script raised an error that is a %s, not a message", luaL_typename(L, 1));
	if (is_syntax_error(lua_tostring(L, -1)))
		lua_pushfstring(L, "%s" SYNTAX_HINT, lua_tostring(L, -1));
	return 1;
}

/* The length of the character that starts the text, or 0 if that is not UTF-8. */
static size_t character_length(const char *text)
{
	wchar_t character;
	int length = mbtowc(&character, text, 4);

	return length > 0 ? length : 0;
}

/* A `string` that is not UTF-8 would trap, and a message may quote any bytes. */
static void copy_message(bindings_string_t *copy, const char *message)
{
	char *text = strdup(message);
	size_t length;

	setlocale(LC_CTYPE, "C.UTF-8");
	for (char *at = text; *at; at += length ? length : 1) {
		length = character_length(at);
		if (!length)
			*at = '?';
	}
	*copy = string_of(text);
}

static bool run(struct call *call, bindings_string_t *error)
{
	lua_State *L = lua;
	bool failed;

	lua_settop(L, 0);
	lua_pushcfunction(L, describe);
	lua_pushcfunction(L, run_protected);
	lua_pushlightuserdata(L, call);
	failed = lua_pcall(L, 1, 0, 1);
	flush_output();
	if (failed)
		copy_message(error, lua_isstring(L, -1) ? lua_tostring(L, -1) : "error in error handling");
	return !failed;
}

static bool judge(struct call call, exports_script_verdict_t *verdict, bindings_string_t *error)
{
	if (!run(&call, error))
		return false;
	verdict->code = call.code;
	bindings_string_dup(&verdict->name, error_name(call.code));
	return true;
}

/* The state is never closed, since the whole instance is dropped. */
bool exports_script_start(bindings_string_t *script, bindings_string_t *error)
{
	lua = luaL_newstate();
	return run(&(struct call){ .script = script }, error);
}

bool exports_script_submit(exports_script_verdict_t *verdict, bindings_string_t *error)
{
	return judge((struct call){ .function = SUBMIT }, verdict, error);
}

bool exports_script_modify(exports_script_verdict_t *verdict, bindings_string_t *error)
{
	return judge((struct call){ .function = MODIFY }, verdict, error);
}

uint64_t exports_script_state(void)
{
	forget_records(lua);
	return hash_state(lua);
}
