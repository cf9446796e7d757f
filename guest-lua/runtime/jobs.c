/*
 * `slurm.jobs`. A job is found as it is asked for, and all are listed only for `pairs` or `next`. That table is then
 * kept, and each later call only adds and removes what has changed.
 */

#include <stdlib.h>

#include "runtime.h"

/* In the registry: the id of each record, the records' one metatable, and the table of all if there is one. */
#define IDS "jobweir.ids"
#define RECORD "jobweir.job"
#define ALL "jobweir.jobs"

static int get(lua_State *L)
{
	bytes_t name = { 0 };
	host_member_t member;

	name.ptr = (uint8_t *) luaL_checklstring(L, 2, &name.len);
	lua_pushvalue(L, 1);
	lua_rawget(L, lua_upvalueindex(1));
	if (!host_job_member(lua_tonumber(L, -1), &name, &member))
		return 0;
	push_answer(L, &member, !strcmp((const char *) name.ptr, "argv"));
	return 1;
}

void open_jobs(lua_State *L)
{
	luaL_newmetatable(L, RECORD);
	lua_newtable(L);
	lua_newtable(L);
	lua_pushliteral(L, "k");
	lua_setfield(L, -2, "__mode");
	lua_setmetatable(L, -2);
	lua_pushvalue(L, -1);
	lua_setfield(L, LUA_REGISTRYINDEX, IDS);
	lua_pushcclosure(L, get, 1);
	lua_setfield(L, -2, "__index");
	lua_pop(L, 1);
}

int push_job_tables(lua_State *L)
{
	lua_getfield(L, LUA_REGISTRYINDEX, IDS);
	lua_getfield(L, LUA_REGISTRYINDEX, ALL);
	if (lua_istable(L, -1))
		return 2;
	lua_pop(L, 1);
	return 1;
}

static void push_key(lua_State *L, uint32_t id)
{
	char digits[10], *first = digits + sizeof(digits);

	do
		*--first = '0' + id % 10;
	while (id /= 10);
	lua_pushlstring(L, first, digits + sizeof(digits) - first);
}

static void push_job(lua_State *L, uint32_t id)
{
	lua_newtable(L);
	luaL_getmetatable(L, RECORD);
	lua_setmetatable(L, -2);
	lua_getfield(L, LUA_REGISTRYINDEX, IDS);
	lua_pushvalue(L, -2);
	lua_pushnumber(L, id);
	lua_rawset(L, -3);
	lua_pop(L, 1);
}

/* Brings the table on top up to date. */
static void update(lua_State *L)
{
	host_changes_t changes;

	host_job_changes(&changes);
	for (size_t at = 0; at < changes.removed.len; at++) {
		push_key(L, changes.removed.ptr[at]);
		lua_pushnil(L);
		lua_rawset(L, -3);
	}
	for (size_t at = 0; at < changes.added.len; at++) {
		push_key(L, changes.added.ptr[at]);
		lua_pushvalue(L, -1);
		lua_rawget(L, -3);
		if (lua_isnil(L, -1)) {
			lua_pop(L, 1);
			push_job(L, changes.added.ptr[at]);
		}
		lua_rawset(L, -3);
	}
	host_changes_free(&changes);
}

static void list_jobs(lua_State *L)
{
	int table = lua_gettop(L);

	lua_getfield(L, LUA_REGISTRYINDEX, ALL);
	if (lua_isnil(L, -1)) {
		lua_settop(L, table);
		lua_pushvalue(L, table);
		lua_setfield(L, LUA_REGISTRYINDEX, ALL);
		update(L);
		return;
	}
	/* The script kept this table from before another was listed. */
	update(L);
	for (lua_pushnil(L); lua_next(L, table + 1); lua_rawset(L, table)) {
		lua_pushvalue(L, -2);
		lua_insert(L, -2);
	}
	lua_settop(L, table);
}

/* A job has one key. `12_3` and `012` are not that of job 12. */
static int find_job(lua_State *L)
{
	const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
	bytes_t name = bytes_of("start_time");
	host_member_t member;
	char *end;
	unsigned long long id = strtoull(key, &end, 10);

	luaL_checktype(L, 1, LUA_TTABLE);
	/* Every job has this member. */
	if (*key < '1' || *key > '9' || *end || id > UINT32_MAX || !host_job_member(id, &name, &member))
		return 0;
	push_job(L, id);
	return remember(L);
}

void push_jobs(lua_State *L)
{
	lua_getfield(L, LUA_REGISTRYINDEX, ALL);
	if (lua_istable(L, -1)) {
		update(L);
		return;
	}
	lua_pop(L, 1);
	push_unlisted(L, find_job, list_jobs);
}
