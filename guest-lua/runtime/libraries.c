/* Lua's standard libraries, with an explanation wherever the sandbox makes them fail. */

#include <lualib.h>

#include "runtime.h"

#define USE_A_TABLE \
	"have a cron job write the answers to a table: a file that the script reads with `io.open`, or one of " \
	"`tables` in a policy.yaml"

#if LUA_VERSION_NUM == 501
#define SEARCHERS "loaders"
#define NEW_LINE "\n\t"
#else
#define SEARCHERS "searchers"
#define NEW_LINE ""
#endif

/* The host opens a relative path from the script's folder. */
#define MODULE_PATH "./?.lua;./?/init.lua"

static const struct refusal {
	const char *library, *name, *why;
} refusals[] = {
	{ "io", "popen", "cannot run a program in the sandbox; " USE_A_TABLE },
	{ "os", "exit", "would stop slurmctld; return `slurm.ERROR` to refuse a job" },
};

static int refuse(lua_State *L)
{
	const struct refusal *refusal = lua_touserdata(L, lua_upvalueindex(1));

	return luaL_error(L, "`%s.%s` %s", refusal->library, refusal->name, refusal->why);
}

/* `logger` only writes a log line, which must not decide a verdict. */
static int execute(lua_State *L)
{
	const char *command = luaL_optstring(L, 1, "");

	if (strncmp(command, "logger ", strlen("logger ")))
		return luaL_error(L, "`os.execute` cannot run a program in the sandbox; " USE_A_TABLE);
	log_line(LOG_INFO, command);
#if LUA_VERSION_NUM == 501
	lua_pushinteger(L, 0);
#else
	lua_pushboolean(L, true);
#endif
	return 1;
}

/* A script often goes on without a file, and would then differ from Slurm's run for no visible reason. */
static int open_and_explain(lua_State *L)
{
	/* Scripts compare the third result with Linux's numbers, which are not WASI's. */
	enum { LINUX_ENOENT = 2, LINUX_EROFS = 30 };
	const char *path = luaL_checkstring(L, 1);
	bool writes = strchr(luaL_optstring(L, 2, "r"), '+');
	const char *why = writes ? "the sandbox changes no files" :
				   "it is not among the files that were loaded with the script";

	lua_settop(L, 2);
	lua_pushvalue(L, lua_upvalueindex(1));
	lua_pushvalue(L, 1);
	lua_pushvalue(L, 2);
	lua_call(L, 2, 2);
	if (!lua_isnil(L, -2)) {
		lua_pop(L, 1);
		return 1;
	}
	log_line(LOG_VERBOSE, lua_pushfstring(L, "cannot open `%s`: %s", path, why));
	lua_pop(L, 1);
	lua_pushinteger(L, writes ? LINUX_EROFS : LINUX_ENOENT);
	return 3;
}

static int search_no_c_modules(lua_State *L)
{
	lua_pushliteral(L, NEW_LINE "copy it beside the script, unless it is written in C, which cannot run here");
	return 1;
}

static void confine_modules(lua_State *L)
{
	enum { C_SEARCHER = 3, C_ROOT_SEARCHER };

	lua_getglobal(L, "package");
	lua_pushliteral(L, MODULE_PATH);
	lua_setfield(L, -2, "path");
	lua_getfield(L, -1, SEARCHERS);
	lua_pushcfunction(L, search_no_c_modules);
	lua_rawseti(L, -2, C_SEARCHER);
	lua_pushnil(L);
	lua_rawseti(L, -2, C_ROOT_SEARCHER);
	lua_pop(L, 2);
}

void open_libraries(lua_State *L)
{
	luaL_openlibs(L);
	confine_modules(L);
	for (size_t at = 0; at < COUNT(refusals); at++) {
		lua_getglobal(L, refusals[at].library);
		lua_pushlightuserdata(L, (void *) &refusals[at]);
		lua_pushcclosure(L, refuse, 1);
		lua_setfield(L, -2, refusals[at].name);
		lua_pop(L, 1);
	}
	lua_getglobal(L, "os");
	lua_pushcfunction(L, execute);
	lua_setfield(L, -2, "execute");
	lua_pop(L, 1);
	lua_getglobal(L, "io");
	lua_getfield(L, -1, "open");
	lua_pushcclosure(L, open_and_explain, 1);
	lua_setfield(L, -2, "open");
	lua_pop(L, 1);
}
