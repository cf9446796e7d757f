/*
 * Tables of records. A cluster may have more jobs than one call can pay for, so `slurm.jobs` finds each as it is
 * asked for, and lists them all only for `pairs` or `next`.
 */

#include "runtime.h"

/* In the metatable of a table that is not yet filled, this names the object. */
#define UNLISTED "_unlisted"

/* Adds the records that the table on top lacks. */
static void fill(lua_State *L, const char *object)
{
	bindings_string_t object_name = string_of(object);
	bindings_list_list_u8_t keys;

	host_keys(&object_name, &keys);
	for (size_t at = 0; at < keys.len; at++) {
		lua_pushlstring(L, (const char *) keys.ptr[at].ptr, keys.ptr[at].len);
		lua_pushvalue(L, -1);
		lua_rawget(L, -3);
		if (lua_isnil(L, -1)) {
			lua_pop(L, 1);
			push_record(L, object, lua_tostring(L, -1));
		}
		lua_rawset(L, -3);
	}
	bindings_list_list_u8_free(&keys);
}

void push_records(lua_State *L, const char *object)
{
	lua_newtable(L);
	fill(L, object);
}

static int find_record(lua_State *L)
{
	const char *object = lua_tostring(L, lua_upvalueindex(1));

	luaL_checktype(L, 1, LUA_TTABLE);
	if (lua_type(L, 2) != LUA_TSTRING)
		return 0;
	/* Every job and every reservation has this member. */
	push_member(L, object, lua_tostring(L, 2), "start_time");
	if (lua_isnil(L, -1))
		return 0;
	push_record(L, object, lua_tostring(L, 2));
	lua_pushvalue(L, 2);
	lua_pushvalue(L, -2);
	lua_rawset(L, 1);
	return 1;
}

void push_unlisted_records(lua_State *L, const char *object)
{
	lua_newtable(L);
	lua_createtable(L, 0, 2);
	lua_pushstring(L, object);
	lua_setfield(L, -2, UNLISTED);
	lua_pushstring(L, object);
	lua_pushcclosure(L, find_record, 1);
	lua_setfield(L, -2, "__index");
	lua_setmetatable(L, -2);
}

/* Lua's function runs in this frame, so that its errors name it. In 5.1, `pairs` wants `next` as its upvalue. */
static int fill_and_walk(lua_State *L)
{
	int count = lua_gettop(L);

	if (lua_istable(L, 1) && luaL_getmetafield(L, 1, UNLISTED)) {
		lua_pushvalue(L, 1);
		fill(L, luaL_checkstring(L, -2));
		lua_pushnil(L);
		lua_setmetatable(L, 1);
		lua_settop(L, count);
	}
	return lua_tocfunction(L, lua_upvalueindex(2))(L);
}

void open_walkers(lua_State *L)
{
	static const char *const names[] = { "pairs", "next" };

	for (size_t at = 0; at < COUNT(names); at++) {
		lua_getglobal(L, "next");
		lua_getglobal(L, names[at]);
		lua_pushcclosure(L, fill_and_walk, 2);
		lua_setglobal(L, names[at]);
	}
}
