/* The numbers in the table `slurm`, release by release. */

#include "runtime.h"

#define OLDEST 0
#define NEVER 9999
#define BIT(number) ((double) (1ULL << (number)))

/* From this release on a script sees every error number, and before it only those among the constants. */
#define ALL_ERRORS 2302

static const struct {
	const char *name;
	double value;
	int since;
} constants[] = {
	{ "SUCCESS", 0, OLDEST },
	{ "ERROR", -1, OLDEST },
	{ "FAILURE", -1, OLDEST },
	{ "ESLURM_ACCESS_DENIED", 2002, OLDEST },
	{ "ESLURM_ACCOUNTING_POLICY", 2050, OLDEST },
	{ "ESLURM_INVALID_ACCOUNT", 2045, OLDEST },
	{ "ESLURM_INVALID_LICENSES", 2048, OLDEST },
	{ "ESLURM_INVALID_NODE_COUNT", 2006, OLDEST },
	{ "ESLURM_INVALID_TIME_LIMIT", 2051, OLDEST },
	{ "ESLURM_JOB_MISSING_SIZE_SPECIFICATION", 2008, OLDEST },
	{ "ESLURM_MISSING_TIME_LIMIT", 8000, OLDEST },

	{ "NO_VAL8", UINT8_MAX - 1, OLDEST },
	{ "NO_VAL16", UINT16_MAX - 1, OLDEST },
	{ "NO_VAL", UINT32_MAX - 1, OLDEST },
	{ "INFINITE", UINT32_MAX, OLDEST },
	/* A Lua number cannot tell these two apart. */
	{ "NO_VAL64", (double) (UINT64_MAX - 1), OLDEST },
	{ "INFINITE64", (double) UINT64_MAX, OLDEST },
	{ "MEM_PER_CPU", BIT(63), OLDEST },
	{ "NICE_OFFSET", BIT(31), OLDEST },

	{ "ALLOC_SID_ADMIN_HOLD", 1, OLDEST },
	{ "ALLOC_SID_USER_HOLD", 2, OLDEST },

	{ "JOB_SHARED_NONE", 0, OLDEST },
	{ "JOB_SHARED_OK", 1, OLDEST },
	{ "JOB_SHARED_USER", 2, OLDEST },
	{ "JOB_SHARED_MCS", 3, OLDEST },
	{ "SHARED_FORCE", BIT(15), OLDEST },

	{ "MAIL_JOB_BEGIN", BIT(0), OLDEST },
	{ "MAIL_JOB_END", BIT(1), OLDEST },
	{ "MAIL_JOB_FAIL", BIT(2), OLDEST },
	{ "MAIL_JOB_REQUEUE", BIT(3), OLDEST },
	{ "MAIL_JOB_TIME100", BIT(4), OLDEST },
	/* Slurm's spelling: it has no MAIL_JOB_TIME90. */
	{ "MAIL_JOB_TIME890", BIT(5), OLDEST },
	{ "MAIL_JOB_TIME80", BIT(6), OLDEST },
	{ "MAIL_JOB_TIME50", BIT(7), OLDEST },
	{ "MAIL_JOB_STAGE_OUT", BIT(8), OLDEST },
	{ "MAIL_INVALID_DEPEND", BIT(10), OLDEST },

	{ "KILL_INV_DEP", BIT(0), OLDEST },
	{ "NO_KILL_INV_DEP", BIT(1), OLDEST },
	{ "GRES_ENFORCE_BIND", BIT(4), OLDEST },
	{ "SPREAD_JOB", BIT(8), OLDEST },
	{ "USE_MIN_NODES", BIT(9), OLDEST },
	{ "GRES_DISABLE_BIND", BIT(19), OLDEST },
	{ "GRES_ONE_TASK_PER_SHARING", BIT(38), 2311 },
	{ "GRES_MULT_TASKS_PER_SHARING", BIT(39), 2311 },
	{ "GRES_ALLOW_TASK_SHARING", BIT(40), 2311 },
	{ "STEPMGR_ENABLED", BIT(41), 2405 },
	{ "SPREAD_SEGMENTS", BIT(43), 2511 },
	{ "CONSOLIDATE_SEGMENTS", BIT(44), 2511 },
	{ "EXPEDITED_REQUEUE", BIT(45), 2511 },
};

static const struct error {
	int code;
	const char *name;
	short since, until;
} errors[] = {
#define CODE(code, name, since, until) { code, #name, since, until },
#include "errors.def"
#undef CODE
};

void add_constants(lua_State *L)
{
	for (size_t at = 0; at < COUNT(constants); at++) {
		if (release < constants[at].since)
			continue;
		lua_pushnumber(L, constants[at].value);
		lua_setfield(L, -2, constants[at].name);
	}
}

static bool exists(const struct error *error)
{
	return error->since <= release && release < error->until;
}

bool push_error_code(lua_State *L, const char *name)
{
	if (release < ALL_ERRORS)
		return false;
	for (const struct error *error = errors; error < errors + COUNT(errors); error++) {
		if (exists(error) && !strcmp(error->name, name)) {
			lua_pushnumber(L, error->code);
			return true;
		}
	}
	return false;
}

const char *error_name(int code)
{
	for (const struct error *error = errors; error < errors + COUNT(errors); error++) {
		if (error->code == code && exists(error))
			return error->name;
	}
	return "";
}
