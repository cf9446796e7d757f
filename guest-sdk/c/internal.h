/* What the files of the C SDK share. None of it is for an extension to use. */
#ifndef JOBWEIR_INTERNAL_H
#define JOBWEIR_INTERNAL_H

#include <stdarg.h>

#include "bindings.h"
#include "jobweir.h"

/* ---- text.c ---- */

/* As realloc, for an array. It does not return if there is no memory. */
void *jwi_resize(void *items, size_t count, size_t size);

/* Adds an item to anything with a `ptr` and a `len`. The room doubles whenever `len` is a power of two. */
#define JWI_PUSH(list, item)                                                                   \
    do {                                                                                       \
        if (((list).len & ((list).len - 1)) == 0)                                              \
            (list).ptr = jwi_resize((list).ptr, (list).len * 2 + 1, sizeof *(list).ptr);       \
        (list).ptr[(list).len] = (item);                                                       \
        (list).len++;                                                                          \
    } while (0)

/* Formats the `...` of the function that uses it, and declares the result as `text`. */
#define JWI_FORMAT(text, format)                \
    va_list arguments;                          \
    va_start(arguments, format);                \
    char *text = jwi_format(format, arguments); \
    va_end(arguments)

char *jwi_format(const char *format, va_list arguments);
/* A copy with a zero byte after it. */
char *jwi_terminated(const uint8_t *bytes, size_t size);
/* Text for the host to read during a call to it. */
bindings_string_t jwi_lend(const char *text);
/* Text to return to the host. The bindings free it afterwards, so it is a copy. */
bindings_string_t jwi_give(const char *text);

/* ---- call.c ---- */

typedef struct {
    /* None while declaring and generating. */
    const jw_hook *hook;
    const char *label;
    /* Whether the host will take `changes`. */
    bool is_action;
    wit_changes_t changes;
    bindings_list_string_t reasons;
} jwi_call;

/* The call in progress. */
extern jwi_call jwi_current;

/* Whether there is a value, which is then for the host to keep. */
bool jwi_lower(jw_value value, wit_value_t *lowered);

/* ---- site.c ---- */

/* A key's value, or a setting, as a tree whose root has this name. */
const jw_yaml *jwi_tree(const char *name, const wit_leaf_t *leaves, size_t count);

/* ---- system.c ---- */

/* Logs what has been printed without a newline after it. */
void jwi_flush(void);

#endif
