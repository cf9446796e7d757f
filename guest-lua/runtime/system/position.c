/* Positions in a string, for Lua 5.1: see configuration.h. */

#include "../runtime.h"

/* No string is so long that this changes what a position means. */
lua_Integer optional_position(lua_State *L, int argument, lua_Integer otherwise)
{
	lua_Integer position = luaL_optinteger(L, argument, otherwise);

	return position > INT32_MAX ? INT32_MAX : position < INT32_MIN ? INT32_MIN : position;
}
