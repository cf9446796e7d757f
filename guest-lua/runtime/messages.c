/* The functions with which a script writes to the log and to the user. */

#include "runtime.h"

/* What Slurm prints for a message that is no text. */
#define NO_TEXT "(null)"

bool muted, has_told;

void log_line(int level, const char *line)
{
	bytes_t bytes = bytes_of(line);

	host_log(level, &bytes);
}

static const char *last_argument(lua_State *L)
{
	return lua_gettop(L) && lua_isstring(L, -1) ? lua_tostring(L, -1) : NO_TEXT;
}

static int log_at_level(lua_State *L)
{
	int level = lua_gettop(L) > 1 ? lua_tonumber(L, -2) : LOG_INFO;

	if (level >= LOG_INFO)
		log_line(level, last_argument(L));
	return 0;
}

static int log_error(lua_State *L)
{
	log_line(LOG_ERROR, last_argument(L));
	return 0;
}

static int tell_user(lua_State *L)
{
	bytes_t line = bytes_of(last_argument(L));

	/* Slurm drops a first message that is no text. */
	if (muted || (!has_told && !(lua_gettop(L) && lua_isstring(L, -1))))
		return 0;
	has_told = true;
	host_tell(&line);
	return 0;
}

/* Pushes a member of a global table. A script may have replaced either. */
static void push_global_member(lua_State *L, const char *table, const char *name)
{
	lua_getglobal(L, table);
	lua_getfield(L, -1, name);
	lua_remove(L, -2);
}

/* Pushes what `string.format` makes of the first arguments, or its error. */
static bool try_format(lua_State *L, int count)
{
	luaL_checkstack(L, count + 2, "too many arguments");
	push_global_member(L, "string", "format");
	for (int at = 1; at <= count; at++)
		lua_pushvalue(L, at);
	return !lua_pcall(L, count, 1, 0);
}

/* Replaces the arguments with their text. Under Slurm a mistake here ends the call; here it only shows in the line. */
static void format(lua_State *L)
{
	int count = lua_gettop(L);

	if (!try_format(L, count)) {
		for (int at = 1; at <= count; at++) {
			if (lua_isstring(L, at))
				continue;
			lua_pushstring(L, lua_isboolean(L, at) ? lua_toboolean(L, at) ? "true" : "false" : luaL_typename(L, at));
			lua_replace(L, at);
		}
		if (!try_format(L, count))
			lua_pushfstring(L, "%s (%s)", count ? lua_tostring(L, 1) : "", last_argument(L));
	}
	lua_insert(L, 1);
	lua_settop(L, 1);
}

/* The host puts the arguments of each log call into a function for this one, so that their errors end no call. */
int log_arguments(lua_State *L)
{
	lua_settop(L, 1);
	if (!lua_pcall(L, 0, LUA_MULTRET, 0))
		return lua_gettop(L);
	lua_pushliteral(L, "%s");
	lua_pushfstring(L, "(a message is missing: %s)", lua_isstring(L, 1) ? lua_tostring(L, 1) : NO_TEXT);
	return 2;
}

static const struct formatter {
	const char *name;
	/* The function that gets the text, and the level if that takes one. */
	const char *target;
	int level;
} formatters[] = {
	{ "log_user", "user_msg", -1 }, { "log_error", "error", -1 }, { "log_info", "log", 0 },
	{ "log_verbose", "log", 1 },    { "log_debug", "log", 2 },    { "log_debug2", "log", 3 },
	{ "log_debug3", "log", 4 },     { "log_debug4", "log", 5 },
};

static int format_and_send(lua_State *L)
{
	const struct formatter *formatter = lua_touserdata(L, lua_upvalueindex(1));

	format(L);
	push_global_member(L, "slurm", formatter->target);
	if (formatter->level >= 0)
		lua_pushnumber(L, formatter->level);
	lua_pushvalue(L, 1);
	lua_call(L, lua_gettop(L) - 2, 0);
	return 0;
}

void add_message_functions(lua_State *L)
{
	static const luaL_Reg plain[] = { { "log", log_at_level }, { "error", log_error }, { "user_msg", tell_user } };

	for (size_t at = 0; at < COUNT(plain); at++) {
		lua_pushcfunction(L, plain[at].func);
		lua_setfield(L, -2, plain[at].name);
	}
	for (size_t at = 0; at < COUNT(formatters); at++) {
		lua_pushlightuserdata(L, (void *) &formatters[at]);
		lua_pushcclosure(L, format_and_send, 1);
		lua_setfield(L, -2, formatters[at].name);
	}
}
