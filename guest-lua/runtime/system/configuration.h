/* Makes Lua behave as on 64-bit Linux. lua.h includes this, as LUA_USER_H, after its own luaconf.h. */

#ifndef CONFIGURATION_H
#define CONFIGURATION_H

#include <stdint.h>
#include <stdio.h>

#if LUA_VERSION_NUM == 501
/* A `long` has 32 bits here, too few for NO_VAL. */
#undef LUA_INTEGER
#undef LUA_INTFRMLEN
#undef LUA_INTFRM_T
#define LUA_INTEGER int64_t
#define LUA_INTFRMLEN "ll"
#define LUA_INTFRM_T long long
#ifdef lbaselib_c
/* For `tonumber` with a base, the one user of a `long` in that file. */
#define long long long
#define strtoul strtoull
#endif
#ifdef lstrlib_c
/* A position in a string does not wrap. The optional ones also pass through a `size_t`. */
#define ptrdiff_t int64_t
#define luaL_optinteger optional_position
/* In `string.format`, `%u` and `%x` show a negative number's two's complement. */
#define sprintf(buffer, form, value) \
	sprintf(buffer, form, _Generic(value, default: value, unsigned long long: \
		lua_tonumber(L, arg) < 0 ? (unsigned long long) (int64_t) lua_tonumber(L, arg) : value))
#endif
#else
/* These would depend on the time, and with them the order of `pairs` and of a sort's equal items. */
#define luai_makeseed(L) 0
#define l_randomizePivot() 0
#endif

/* For WASI, lua-src makes `os.clock` and others raise an error. Here they reach the functions in absent.c. */
#ifdef LUA_LIB
#undef __wasi__
#endif

/* What this C library does not declare. */
#ifndef L_tmpnam
#define L_tmpnam 32
#endif
char *tmpnam(char *name);
FILE *tmpfile(void);
int system(const char *command);

#endif
