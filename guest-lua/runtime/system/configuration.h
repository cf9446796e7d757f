/* Makes Lua behave as on 64-bit Linux. lua.h includes this, as LUA_USER_H, after its own luaconf.h. */

#ifndef CONFIGURATION_H
#define CONFIGURATION_H

#include <stdio.h>

#if LUA_VERSION_NUM == 501
/* A `long` has 32 bits here, too few for NO_VAL. */
#undef LUA_INTEGER
#undef LUA_INTFRMLEN
#undef LUA_INTFRM_T
#define LUA_INTEGER long long
#define LUA_INTFRMLEN "ll"
#define LUA_INTFRM_T long long
#else
/* Hashes are not salted with the time, so `pairs` gives the same order in every run. */
#define luai_makeseed(L) 0
#endif

/* What this C library leaves out. See absent.c. */
#ifndef L_tmpnam
#define L_tmpnam 32
#endif
char *tmpnam(char *name);
FILE *tmpfile(void);
int system(const char *command);

#endif
