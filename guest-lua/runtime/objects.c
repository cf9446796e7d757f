/*
 * `job_desc` and the records, in the shape that Slurm gives them: empty tables whose metatables fetch each member.
 * So `pairs` finds nothing in them, and a write to a record only shadows the member.
 */

#include "runtime.h"

#define OBJECT ((host_object_t) lua_tointeger(L, lua_upvalueindex(1)))
#define KEY lua_tostring(L, lua_upvalueindex(2))

static void push_environment(lua_State *L);

static void push_bytes(lua_State *L, const bytes_t *bytes)
{
	lua_pushlstring(L, (const char *) bytes->ptr, bytes->len);
}

void push_answer(lua_State *L, host_member_t *member, int first)
{
	switch (member->tag) {
	case HOST_MEMBER_FLAG:
		lua_pushboolean(L, member->val.flag);
		return;
	case HOST_MEMBER_NUMBER:
		/* Slurm gives floats, so from Lua 5.3 on they print as `4.0`. */
		lua_pushnumber(L, member->val.number);
		return;
	case HOST_MEMBER_TEXT:
		push_bytes(L, &member->val.text);
		break;
	case HOST_MEMBER_TEXTS:
		lua_newtable(L);
		for (size_t at = 0; at < member->val.texts.len; at++) {
			push_bytes(L, &member->val.texts.ptr[at]);
			lua_rawseti(L, -2, first + at);
		}
	}
	host_member_free(member);
}

void push_member(lua_State *L, host_object_t object, const char *key, const char *name)
{
	bytes_t key_bytes = bytes_of(key), name_bytes = bytes_of(name);
	host_member_t member;

	/* Slurm counts from 0, but for a record's `argv`. */
	if (host_get(object, &key_bytes, &name_bytes, &member))
		push_answer(L, &member, object == HOST_OBJECT_JOB_REC && !strcmp(name, "argv"));
	else
		lua_pushnil(L);
}

static int get(lua_State *L)
{
	const char *name = luaL_checkstring(L, 2);

	if (OBJECT == HOST_OBJECT_JOB_DESC && !strcmp(name, "environment"))
		push_environment(L);
	else
		push_member(L, OBJECT, KEY, name);
	return 1;
}

static int set(lua_State *L)
{
	bytes_t name = bytes_of(luaL_checkstring(L, 2));
	host_member_t value;
	host_kind_t kind;

	if (!host_takes(OBJECT, &name, &kind))
		return 0;
	if (kind == HOST_KIND_NUMBER)
		value = (host_member_t){ .tag = HOST_MEMBER_NUMBER, .val.number = luaL_checknumber(L, 3) };
	else
		value = (host_member_t){ .tag = HOST_MEMBER_TEXT, .val.text = bytes_of(luaL_checkstring(L, 3)) };
	host_set(OBJECT, &name, &value);
	return 0;
}

static void push_accessor(lua_State *L, lua_CFunction accessor, host_object_t object, const char *key)
{
	lua_pushinteger(L, object);
	lua_pushstring(L, key);
	lua_pushcclosure(L, accessor, 2);
}

/* Leaves the metatable above its table. */
static void begin_object(lua_State *L, host_object_t object, const char *key)
{
	lua_newtable(L);
	lua_createtable(L, 0, 2);
	push_accessor(L, get, object, key);
	lua_setfield(L, -2, "__index");
}

void push_record(lua_State *L, host_object_t object, const char *key)
{
	begin_object(L, object, key);
	/* Where Slurm keeps the pointer that `_get_part_rec_field` takes. */
	if (object == HOST_OBJECT_PARTITION) {
		lua_pushstring(L, key);
		lua_setfield(L, -2, "_part_rec_ptr");
	}
	lua_setmetatable(L, -2);
}

static void push_writable(lua_State *L, host_object_t object)
{
	begin_object(L, object, "");
	push_accessor(L, set, object, "");
	lua_setfield(L, -2, "__newindex");
	lua_setmetatable(L, -2);
}

static void push_environment(lua_State *L)
{
	push_writable(L, HOST_OBJECT_ENVIRONMENT);
}

void push_request(lua_State *L)
{
	push_writable(L, HOST_OBJECT_JOB_DESC);
}

static int get_of_partition(lua_State *L)
{
	push_member(L, HOST_OBJECT_PARTITION, luaL_checkstring(L, 1), luaL_checkstring(L, 2));
	return 1;
}

/* Slurm also offers the accessors as globals. */
void open_accessors(lua_State *L)
{
	push_accessor(L, get, HOST_OBJECT_JOB_DESC, "");
	lua_setglobal(L, "_get_job_req_field_name");
	push_accessor(L, set, HOST_OBJECT_JOB_DESC, "");
	lua_setglobal(L, "_set_job_req_field");
	push_accessor(L, get, HOST_OBJECT_ENVIRONMENT, "");
	lua_setglobal(L, "_get_job_env_field_name");
	push_accessor(L, set, HOST_OBJECT_ENVIRONMENT, "");
	lua_setglobal(L, "_set_job_env_field");
	lua_register(L, "_get_part_rec_field", get_of_partition);
}
