/* Write a jobweir extension in C: define jw_declare(), and run `jobweir extension build`.
 *
 * Each job gets a fresh instance, whose memory is then thrown away. So nothing here needs freeing, and every
 * text that these functions return lasts to the end of the job.
 *
 * The C library's strings, numbers and memory work. Standard output and error go to the log, and exit() fails
 * the call. There are no files, clock or environment: using them is an error when building.
 */
#ifndef JOBWEIR_H
#define JOBWEIR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JW_PRINTF __attribute__((format(printf, 1, 2)))

/* ---- Words. All text is UTF-8. ---- */

/* Gives the reason for a refusal, or for an error at load, and returns false: `return jw_refuse(...)`. */
bool jw_refuse(const char *format, ...) JW_PRINTF;
/* Tells the user something, from an action or a hook. */
void jw_warn(const char *format, ...) JW_PRINTF;
/* Adds a line to the controller's log and to `explain`. */
void jw_log(const char *format, ...) JW_PRINTF;
/* Ends the call as a fault of the extension's. */
_Noreturn void jw_fail(const char *format, ...) JW_PRINTF;
/* A new text, as from sprintf. */
const char *jw_format(const char *format, ...) JW_PRINTF;

/* ---- The job. Fields are named as in a policy's template: `Qos`, `AskedQos`, `Gres[gpu]`. ---- */

/* Times are minutes, sizes MB and fractions millionths. A list is one text, as a user would type it. */
typedef struct {
    enum { JW_NONE, JW_FLAG, JW_NUMBER, JW_TEXT } type;
    bool flag;
    int64_t number;
    const char *text;
} jw_value;

/* An unlimited time, or all of a node's memory. */
#define JW_UNLIMITED INT64_MAX

static inline jw_value jw_none(void) { return (jw_value){.type = JW_NONE}; }
static inline jw_value jw_flag(bool flag) { return (jw_value){.type = JW_FLAG, .flag = flag}; }
static inline jw_value jw_number(int64_t number) { return (jw_value){.type = JW_NUMBER, .number = number}; }
static inline jw_value jw_text(const char *text) { return (jw_value){text ? JW_TEXT : JW_NONE, false, 0, text}; }

/* A field's value, which may be Slurm's default or an estimate. The hook must have it in `reads`. */
jw_value jw_get(const char *field);
/* The same, with what to return if it has no value. A field of another type fails the call. */
bool jw_get_flag(const char *field, bool otherwise);
int64_t jw_get_number(const char *field, int64_t otherwise);
const char *jw_get_text(const char *field, const char *otherwise);
/* Whether a field counts as set. */
bool jw_is_specified(const char *field);
/* The queue or rule that holds the key; empty in a derived field or a hook. */
const char *jw_label(void);

/* Replaces a field whole if the job is accepted; jw_none() unsets it. The hook must have it in `writes`. */
void jw_set(const char *field, jw_value value);
/* What this call is setting a field to. */
jw_value jw_pending(const char *field);

/* In a key that overrides a built-in one, does as that key would: it answers, gives its reason for refusing,
 * and sets fields, which count as declared. */
bool jw_inherited(void);

/* ---- YAML: a key's value, and the settings. ---- */

/* A scalar, list or map. NULL stands for one that is absent or empty, and may be passed to any of these. */
typedef struct jw_yaml jw_yaml;

/* A member of a map. */
const jw_yaml *jw_member(const jw_yaml *map, const char *key);
/* The items of a list or the members of a map, until NULL. A lone scalar counts as a list of one. */
const jw_yaml *jw_item(const jw_yaml *list, size_t index);
/* The key under which a member stands. */
const char *jw_key(const jw_yaml *member);
/* A scalar. Anything else fails the call, which in jw_declare() or `check` stops the policy from loading. */
const char *jw_as_text(const jw_yaml *scalar);
int64_t jw_as_number(const jw_yaml *scalar);
bool jw_as_flag(const jw_yaml *scalar);

/* The cluster's `partitions` or `qos`, or the owner's `associations`, as `jobweir snapshot` spells them: one by
 * its name, or all for NULL. The hook must have `Facts` in `reads`. */
const jw_yaml *jw_facts(const char *section, const char *name);

/* ---- The extension's entry in the policy. ---- */

/* One member of `Settings`. */
const jw_yaml *jw_setting(const char *name);
/* The sorted paths of the files under `Files`, until NULL. */
const char *const *jw_files(void);
/* One of those files with a zero byte after it, or NULL if there is none. `size` may be NULL. */
char *jw_read(const char *path, size_t *size);
/* A row of a CSV file by its first cell, or a member of a JSON file, which the host has indexed. A file that is
 * missing or malformed fails the call. */
const jw_yaml *jw_look_up(const char *path, const char *key);

/* ---- What the extension adds. ---- */

/* A key, field or hook. Give exactly one of the six functions. Returning false from `validate`, `apply` or
 * a hook refuses the job. */
typedef struct {
    /* A key with a built-in key's name overrides it in the queues whose `Class` is this extension. */
    const char *name;
    /* One line for the schema and the reference. */
    const char *description;
    /* Fields, with spaces between. */
    const char *reads, *writes;

    /* A key of `MatchingCriteria`, of `Requirements` (its name starts with `Require`), or of `Apply`. */
    bool (*matches)(const jw_yaml *argument);
    bool (*validate)(const jw_yaml *argument);
    bool (*apply)(const jw_yaml *argument);
    /* Optional: checks a key's value at load. */
    bool (*check)(const jw_yaml *argument);

    /* A field, whose `kind` is text, path, count, minutes, megabytes, fraction, flag or names. */
    jw_value (*derive)(void);
    const char *kind;

    /* An action that runs for every job. */
    bool (*before_queues)(void);
    bool (*after_queues)(void);
} jw_hook;

void jw_add(jw_hook hook);

/* Adds to the policy as it loads. `generate` writes YAML with jw_emit(): any of `queues`, `preprocess`,
 * `postprocess` and `tables`. */
void jw_add_config(bool (*generate)(void));
void jw_emit(const char *format, ...) JW_PRINTF;
/* A YAML scalar that stays this text, whatever it holds: for a value, and for a key or a label. */
const char *jw_quote(const char *text);
const char *jw_quote_name(const char *name);

/* You define this, and call jw_add() and jw_add_config() from it. It runs at load, where returning false stops
 * the policy, and again for each job that needs the extension. */
bool jw_declare(void);

#endif
