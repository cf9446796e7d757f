/*
 * A hash of all the values that a script can reach. If a call leaves it as it was, the same call again gives the same
 * result, so the tasks of an array can share one.
 */

#include <stdio.h>

#include <lualib.h>

#include "runtime.h"

/* The places on the stack of two tables: each object's number, and the objects by their numbers. */
enum { NUMBERS = 1, OBJECTS };

static uint64_t hash;
static int count;

/* FNV-1a. */
static void add_bytes(const void *bytes, size_t length)
{
	for (const unsigned char *byte = bytes; length--; byte++)
		hash = (hash ^ *byte) * 0x100000001b3;
}

static void add_number(double number)
{
	add_bytes(&number, sizeof(number));
}

/* Takes the value on top. An object counts by its number, and its content is added later. */
static void add_value(lua_State *L)
{
	int type = lua_type(L, -1);
	size_t length;
	const char *text;

	add_number(type);
	if (type == LUA_TSTRING) {
		text = lua_tolstring(L, -1, &length);
		add_number(length);
		add_bytes(text, length);
	} else if (type == LUA_TNUMBER) {
		add_number(lua_tonumber(L, -1));
		add_bytes(&(lua_Integer){ lua_tointeger(L, -1) }, sizeof(lua_Integer));
	} else if (type < LUA_TTABLE) {
		add_number(lua_toboolean(L, -1));
	} else {
		lua_pushvalue(L, -1);
		lua_rawget(L, NUMBERS);
		if (lua_isnil(L, -1)) {
			lua_pop(L, 1);
			lua_pushinteger(L, ++count);
			lua_pushvalue(L, -2);
			lua_pushvalue(L, -2);
			lua_rawset(L, NUMBERS);
			lua_pushvalue(L, -2);
			lua_rawseti(L, OBJECTS, count);
		}
		add_number(lua_tonumber(L, -1));
		lua_pop(L, 1);
	}
	lua_pop(L, 1);
}

static void add_function(lua_State *L, int at)
{
	lua_Debug about;

	lua_pushvalue(L, at);
	lua_getinfo(L, ">S", &about);
	add_number(about.linedefined);
	add_number((uintptr_t) about.source);
	add_number((uintptr_t) lua_tocfunction(L, at));
	for (int upvalue = 1; lua_getupvalue(L, at, upvalue); upvalue++)
		add_value(L);
#if LUA_VERSION_NUM == 501
	lua_getfenv(L, at);
	add_value(L);
#endif
}

/* An open file, or the state of `math.random` in Lua 5.4. */
static void add_userdata(lua_State *L, int at)
{
	void *data = lua_touserdata(L, at);
#if LUA_VERSION_NUM == 501
	size_t length = lua_objlen(L, at);
	bool is_file = lua_getmetatable(L, at) && (luaL_getmetatable(L, LUA_FILEHANDLE), lua_rawequal(L, -1, -2));
	FILE *file = is_file ? *(FILE **) data : NULL;
#else
	size_t length = lua_rawlen(L, at);
	luaL_Stream *stream = luaL_testudata(L, at, LUA_FILEHANDLE);
	bool is_file = stream;
	FILE *file = stream && stream->closef ? stream->f : NULL;
#endif

	lua_settop(L, at);
	if (is_file)
		add_number(file ? ftell(file) : -1);
	else
		add_bytes(data, length);
}

static void add_content(lua_State *L)
{
	static uint64_t coroutines;
	int at = lua_gettop(L);

	if (lua_istable(L, at)) {
		for (lua_pushnil(L); lua_next(L, at); add_value(L)) {
			add_value(L);
			lua_pushvalue(L, -1);
		}
	} else if (lua_isfunction(L, at)) {
		add_function(L, at);
	} else if (lua_isuserdata(L, at)) {
		add_userdata(L, at);
	} else {
		/* What a coroutine holds is not looked at, so it counts as changed. */
		add_number(++coroutines);
	}
	if (lua_getmetatable(L, at))
		add_value(L);
	lua_pop(L, 1);
}

uint64_t hash_state(lua_State *L)
{
	hash = 0xcbf29ce484222325, count = 0;
	add_bytes(&random_state, sizeof(random_state));
	lua_settop(L, 0);
	lua_newtable(L);
	lua_newtable(L);
	/* Slurm's jobs are no state of the script's. */
	for (int table = push_job_tables(L); table; table--) {
		lua_pushinteger(L, 0);
		lua_rawset(L, NUMBERS);
	}
#if LUA_VERSION_NUM == 501
	lua_pushvalue(L, LUA_GLOBALSINDEX);
#else
	lua_pushglobaltable(L);
#endif
	add_value(L);
	for (int next = 1; next <= count; next++) {
		lua_rawgeti(L, OBJECTS, next);
		add_content(L);
	}
	lua_settop(L, 0);
	return hash;
}
