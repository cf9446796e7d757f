/* Tables of records. One that is unlisted finds each record as it is asked for, until `pairs` or `next` fills it. */

#include "runtime.h"

/* In the metatable of an unlisted table, the function that fills it. */
#define FILL "_fill"

/* Adds the records that the table on top lacks. */
static void fill(lua_State *L, host_object_t object)
{
	bindings_list_list_u8_t keys;

	host_keys(object, &keys);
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

int remember(lua_State *L)
{
	lua_pushvalue(L, 2);
	lua_pushvalue(L, -2);
	lua_rawset(L, 1);
	return 1;
}

void push_unlisted(lua_State *L, lua_CFunction find, filler fill_all)
{
	lua_newtable(L);
	lua_createtable(L, 0, 2);
	lua_pushlightuserdata(L, (void *) fill_all);
	lua_setfield(L, -2, FILL);
	lua_pushcfunction(L, find);
	lua_setfield(L, -2, "__index");
	lua_setmetatable(L, -2);
}

static void list_partitions(lua_State *L)
{
	fill(L, HOST_OBJECT_PARTITION);
}

/* Only the list tells which partitions the job's owner may use. */
static int find_partition(lua_State *L)
{
	luaL_checktype(L, 1, LUA_TTABLE);
	lua_pushvalue(L, 1);
	list_partitions(L);
	lua_pushnil(L);
	lua_setmetatable(L, 1);
	lua_settop(L, 2);
	lua_rawget(L, 1);
	return 1;
}

void push_partitions(lua_State *L)
{
	push_unlisted(L, find_partition, list_partitions);
}

static int find_reservation(lua_State *L)
{
	luaL_checktype(L, 1, LUA_TTABLE);
	if (lua_type(L, 2) != LUA_TSTRING)
		return 0;
	/* Every reservation has this member. */
	push_member(L, HOST_OBJECT_RESERVATION, lua_tostring(L, 2), "start_time");
	if (lua_isnil(L, -1))
		return 0;
	push_record(L, HOST_OBJECT_RESERVATION, lua_tostring(L, 2));
	return remember(L);
}

static void list_reservations(lua_State *L)
{
	fill(L, HOST_OBJECT_RESERVATION);
}

void push_reservations(lua_State *L)
{
	push_unlisted(L, find_reservation, list_reservations);
}

/* Lua's function runs in this frame, so that its errors name it. In 5.1, `pairs` wants `next` as its upvalue. */
static int fill_and_walk(lua_State *L)
{
	int count = lua_gettop(L);

	if (lua_istable(L, 1) && luaL_getmetafield(L, 1, FILL) && lua_islightuserdata(L, -1)) {
		filler fill_all = (filler) lua_touserdata(L, -1);

		lua_pushvalue(L, 1);
		fill_all(L);
		lua_pushnil(L);
		lua_setmetatable(L, 1);
	}
	lua_settop(L, count);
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
