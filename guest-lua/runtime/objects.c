/*
 * `job_desc` and the records, in the shape that Slurm gives them: empty tables whose metatables fetch each member.
 * So `pairs` finds nothing in them, and a write to a record only shadows the member.
 */

#include "runtime.h"

#define OBJECT lua_tostring(L, lua_upvalueindex(1))
#define KEY lua_tostring(L, lua_upvalueindex(2))

static void push_environment(lua_State *L);

static void push_bytes(lua_State *L, const bytes_t *bytes)
{
	lua_pushlstring(L, (const char *) bytes->ptr, bytes->len);
}

void push_member(lua_State *L, const char *object, const char *key, const char *name)
{
	bindings_string_t object_name = string_of(object);
	bytes_t key_bytes = bytes_of(key), name_bytes = bytes_of(name);
	host_member_t member;
	int first;

	if (!host_get(&object_name, &key_bytes, &name_bytes, &member)) {
		lua_pushnil(L);
		return;
	}
	switch (member.tag) {
	case HOST_MEMBER_FLAG:
		lua_pushboolean(L, member.val.flag);
		break;
	case HOST_MEMBER_NUMBER:
		/* Slurm gives floats, so from Lua 5.3 on they print as `4.0`. */
		lua_pushnumber(L, member.val.number);
		break;
	case HOST_MEMBER_TEXT:
		push_bytes(L, &member.val.text);
		break;
	case HOST_MEMBER_TEXTS:
		/* Slurm counts from 0, but for a record's `argv`. */
		first = !strcmp(name, "argv") && strcmp(object, "job_desc");
		lua_newtable(L);
		for (size_t at = 0; at < member.val.texts.len; at++) {
			push_bytes(L, &member.val.texts.ptr[at]);
			lua_rawseti(L, -2, first + at);
		}
	}
	host_member_free(&member);
}

static int get(lua_State *L)
{
	const char *name = luaL_checkstring(L, 2);

	if (!strcmp(name, "environment") && !strcmp(OBJECT, "job_desc"))
		push_environment(L);
	else
		push_member(L, OBJECT, KEY, name);
	return 1;
}

static int set(lua_State *L)
{
	bindings_string_t object = string_of(OBJECT), kind;
	bytes_t name = bytes_of(luaL_checkstring(L, 2));
	host_member_t value;
	bool takes_number;

	if (!host_takes(&object, &name, &kind))
		return 0;
	takes_number = kind.len == strlen("number") && !memcmp(kind.ptr, "number", kind.len);
	bindings_string_free(&kind);
	if (takes_number)
		value = (host_member_t){ .tag = HOST_MEMBER_NUMBER, .val.number = luaL_checknumber(L, 3) };
	else
		value = (host_member_t){ .tag = HOST_MEMBER_TEXT, .val.text = bytes_of(luaL_checkstring(L, 3)) };
	host_set(&object, &name, &value);
	return 0;
}

static void push_accessor(lua_State *L, lua_CFunction accessor, const char *object, const char *key)
{
	lua_pushstring(L, object);
	lua_pushstring(L, key);
	lua_pushcclosure(L, accessor, 2);
}

/* Leaves the metatable above its table. */
static void begin_object(lua_State *L, const char *object, const char *key)
{
	lua_newtable(L);
	lua_createtable(L, 0, 2);
	push_accessor(L, get, object, key);
	lua_setfield(L, -2, "__index");
}

void push_record(lua_State *L, const char *object, const char *key)
{
	begin_object(L, object, key);
	/* Where Slurm keeps the pointer that `_get_part_rec_field` takes. */
	if (!strcmp(object, "partition")) {
		lua_pushstring(L, key);
		lua_setfield(L, -2, "_part_rec_ptr");
	}
	lua_setmetatable(L, -2);
}

static void push_writable(lua_State *L, const char *object)
{
	begin_object(L, object, "");
	push_accessor(L, set, object, "");
	lua_setfield(L, -2, "__newindex");
	lua_setmetatable(L, -2);
}

static void push_environment(lua_State *L)
{
	push_writable(L, "environment");
}

void push_request(lua_State *L)
{
	push_writable(L, "job_desc");
}

static int get_of_partition(lua_State *L)
{
	push_member(L, "partition", luaL_checkstring(L, 1), luaL_checkstring(L, 2));
	return 1;
}

/* Slurm also offers the accessors as globals. */
void open_accessors(lua_State *L)
{
	push_accessor(L, get, "job_desc", "");
	lua_setglobal(L, "_get_job_req_field_name");
	push_accessor(L, set, "job_desc", "");
	lua_setglobal(L, "_set_job_req_field");
	push_accessor(L, get, "environment", "");
	lua_setglobal(L, "_get_job_env_field_name");
	push_accessor(L, set, "environment", "");
	lua_setglobal(L, "_set_job_env_field");
	lua_register(L, "_get_part_rec_field", get_of_partition);
}
