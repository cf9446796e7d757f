/* The global table `slurm`. */

#include "runtime.h"

/* Its name in the registry, since a script may replace the global. */
#define SLURM "jobweir.slurm"

static int get_qos_priority(lua_State *L)
{
	const char *name = lua_isstring(L, -1) ? lua_tostring(L, -1) : "(null)";

	push_member(L, HOST_OBJECT_QOS, name, "priority");
	if (!lua_isnil(L, -1))
		return 1;
	log_line(LOG_ERROR, lua_pushfstring(L, "Invalid QOS name: %s", name));
	return 0;
}

static int lacking(lua_State *L)
{
	return luaL_error(L, "jobweir does not have `slurm.%s`; `require` a module that is written in Lua",
			  lua_tostring(L, lua_upvalueindex(1)));
}

static void add_converters(lua_State *L)
{
	static const char *const names[] = { "from_json", "to_json", "from_yaml", "to_yaml" };

	for (size_t at = 0; at < COUNT(names); at++) {
		lua_pushstring(L, names[at]);
		lua_pushcclosure(L, lacking, 1);
		lua_setfield(L, -2, names[at]);
	}
}

/* A misspelt error would be returned as nil, which accepts the job. */
static int unknown(lua_State *L, const char *name)
{
	log_line(LOG_VERBOSE, lua_pushfstring(L, "this release of Slurm has no slurm.%s", name));
	return 0;
}

/* Adds a member when it is first read, so that a job pays only for what the script uses. */
static int add_on_demand(lua_State *L)
{
	const char *name = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";

	luaL_checktype(L, 1, LUA_TTABLE);
	/* This one is jobweir's own, so `pairs` must not find it. */
	if (!strcmp(name, "_arguments")) {
		lua_pushcfunction(L, log_arguments);
		return 1;
	}
	if (!strcmp(name, "jobs"))
		push_jobs(L);
	else if (!strcmp(name, "reservations"))
		push_reservations(L);
	else if (!strcmp(name, "CLUSTER_NAME"))
		push_call_member(L, "cluster_name");
	else if (!push_error_code(L, name))
		return unknown(L, name);
	return remember(L);
}

void forget_records(lua_State *L)
{
	lua_getfield(L, LUA_REGISTRYINDEX, SLURM);
	lua_pushnil(L);
	lua_setfield(L, -2, "jobs");
	lua_pushnil(L);
	lua_setfield(L, -2, "reservations");
	lua_pop(L, 1);
}

void open_slurm(lua_State *L)
{
	lua_createtable(L, 0, 64);
	add_message_functions(L);
	add_constants(L);
	lua_pushcfunction(L, time_str2mins);
	lua_setfield(L, -2, "time_str2mins");
	if (release >= 2411) {
		lua_pushcfunction(L, get_qos_priority);
		lua_setfield(L, -2, "get_qos_priority");
	}
	if (release >= 2605)
		add_converters(L);

	lua_newtable(L);
	lua_pushcfunction(L, add_on_demand);
	lua_setfield(L, -2, "__index");
	lua_setmetatable(L, -2);
	lua_pushvalue(L, -1);
	lua_setfield(L, LUA_REGISTRYINDEX, SLURM);
	lua_setglobal(L, "slurm");
}
