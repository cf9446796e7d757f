/* The exported functions, each of which finds one of the author's hooks by name and runs it. */

#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef exports_queue_list_leaf_t leaves;

static struct {
    jw_hook *ptr;
    size_t len;
} hooks;

static bool (*generator)(void);
static bindings_string_t generated;

#define FOR_EACH_HOOK(hook) for (const jw_hook *hook = hooks.ptr; hook != hooks.ptr + hooks.len; hook++)

void jw_add(jw_hook hook) {
    if (!hook.name)
        jw_fail("jw_add() needs a `name`");
    int functions = !!hook.matches + !!hook.validate + !!hook.apply + !!hook.derive + !!hook.before_queues +
                    !!hook.after_queues;
    if (functions != 1)
        jw_fail("`%s` needs exactly one of `matches`, `validate`, `apply`, `derive`, `before_queues` and "
                "`after_queues`",
                hook.name);
    if (hook.derive && !hook.kind)
        jw_fail("the field `%s` needs a `kind`", hook.name);
    JWI_PUSH(hooks, hook);
}

void jw_add_config(bool (*generate)(void)) {
    if (generator)
        jw_fail("jw_add_config() may be called only once");
    generator = generate;
}

void jw_emit(const char *format, ...) {
    JWI_FORMAT(text, format);
    for (const char *letter = text; *letter; letter++)
        JWI_PUSH(generated, (uint8_t)*letter);
    free(text);
}

/* The reason last given to jw_refuse(), or else these words about the function that returned false. */
static bindings_string_t reason(const char *name, const char *words) {
    bindings_list_string_t given = jwi_current.reasons;
    return given.len ? given.ptr[given.len - 1] : jwi_give(jw_format("`%s` %s", name, words));
}

/* Runs jw_declare(), once for the instance. */
static bool declare(bindings_string_t *error) {
    static bool has_run;
    static const char *complaint;
    if (!has_run) {
        has_run = true;
        if (!jw_declare())
            complaint = (const char *)reason("jw_declare", "returned false").ptr;
        jwi_flush();
    }
    jwi_current = (jwi_call){0};
    if (complaint)
        *error = jwi_give(complaint);
    return !complaint;
}

/* Starts a call of the hook with this name. */
static const jw_hook *begin(const bindings_string_t *name, const bindings_string_t *label) {
    bindings_string_t error;
    if (!declare(&error))
        jw_fail("%s", (const char *)error.ptr);
    jwi_current.label = label ? jwi_terminated(label->ptr, label->len) : NULL;
    const char *wanted = jwi_terminated(name->ptr, name->len);
    FOR_EACH_HOOK(hook) {
        if (strcmp(hook->name, wanted) == 0)
            return jwi_current.hook = hook;
    }
    jw_fail("`%s` is no longer declared", wanted);
}

static bool call_key(bool (*function)(const jw_yaml *), const leaves *argument) {
    bool answer = function(jwi_tree(jwi_current.hook->name, argument->ptr, argument->len));
    jwi_flush();
    return answer;
}

static bool end_action(bool is_accepted, wit_changes_t *changes, bindings_string_t *error) {
    if (is_accepted)
        *changes = jwi_current.changes;
    else
        *error = reason(jwi_current.hook->name, "refused the job");
    return is_accepted;
}

static bindings_list_string_t names_in(const char *text) {
    static const char BETWEEN[] = " ,\t\n";
    bindings_list_string_t names = {0};
    while (text && *(text += strspn(text, BETWEEN))) {
        size_t length = strcspn(text, BETWEEN);
        JWI_PUSH(names, jwi_lend(jwi_terminated((const uint8_t *)text, length)));
        text += length;
    }
    return names;
}

static wit_declaration_t declaration(const jw_hook *hook) {
    return (wit_declaration_t){
        .name = jwi_give(hook->name),
        .description = jwi_give(hook->description),
        .reads = names_in(hook->reads),
        .writes = names_in(hook->writes),
    };
}

bool exports_queue_keys(exports_queue_list_key_t *keys, bindings_string_t *error) {
    *keys = (exports_queue_list_key_t){0};
    if (!declare(error))
        return false;
    FOR_EACH_HOOK(hook) {
        exports_queue_section_t section = hook->matches    ? EXPORTS_QUEUE_SECTION_MATCHING_CRITERIA
                                          : hook->validate ? EXPORTS_QUEUE_SECTION_REQUIREMENTS
                                                           : EXPORTS_QUEUE_SECTION_APPLY;
        if (hook->matches || hook->validate || hook->apply)
            JWI_PUSH(*keys, ((exports_queue_key_t){section, declaration(hook)}));
    }
    return true;
}

bool exports_queue_check(bindings_string_t *key, leaves *argument, bindings_string_t *error) {
    const jw_hook *hook = begin(key, NULL);
    if (!hook->check || call_key(hook->check, argument))
        return true;
    *error = reason(hook->name, "does not take this value");
    return false;
}

bool exports_queue_matches(bindings_string_t *key, bindings_string_t *label, leaves *argument) {
    return call_key(begin(key, label)->matches, argument);
}

bool exports_queue_validate(bindings_string_t *key, bindings_string_t *label, leaves *argument, bool *is_met,
                            bindings_string_t *error) {
    const jw_hook *hook = begin(key, label);
    *is_met = call_key(hook->validate, argument);
    /* Without a reason, the host refuses in its own words. */
    if (*is_met || !jwi_current.reasons.len)
        return true;
    *error = reason(hook->name, "");
    return false;
}

bool exports_queue_apply(bindings_string_t *key, bindings_string_t *label, leaves *argument,
                         wit_changes_t *changes, bindings_string_t *error) {
    const jw_hook *hook = begin(key, label);
    jwi_current.is_action = true;
    return end_action(call_key(hook->apply, argument), changes, error);
}

bool exports_derived_fields(exports_derived_list_field_t *fields, bindings_string_t *error) {
    *fields = (exports_derived_list_field_t){0};
    if (!declare(error))
        return false;
    FOR_EACH_HOOK(hook) {
        if (hook->derive)
            JWI_PUSH(*fields, ((exports_derived_field_t){jwi_give(hook->kind), declaration(hook)}));
    }
    return true;
}

bool exports_derived_hooks(exports_derived_list_hook_t *staged, bindings_string_t *error) {
    *staged = (exports_derived_list_hook_t){0};
    if (!declare(error))
        return false;
    FOR_EACH_HOOK(hook) {
        const char *stage = hook->before_queues ? "before-queues" : "after-queues";
        if (hook->before_queues || hook->after_queues)
            JWI_PUSH(*staged, ((exports_derived_hook_t){jwi_give(stage), declaration(hook)}));
    }
    return true;
}

bool exports_derived_derive(bindings_string_t *field, wit_value_t *value) {
    jw_value derived = begin(field, NULL)->derive();
    jwi_flush();
    return jwi_lower(derived, value);
}

bool exports_derived_run(bindings_string_t *name, wit_changes_t *changes, bindings_string_t *error) {
    const jw_hook *hook = begin(name, NULL);
    jwi_current.is_action = true;
    bool is_accepted = hook->before_queues ? hook->before_queues() : hook->after_queues();
    jwi_flush();
    return end_action(is_accepted, changes, error);
}

bool exports_config_generate(bindings_string_t *yaml, bindings_list_string_t *errors) {
    bindings_string_t error;
    generated = (bindings_string_t){0};
    if (!declare(&error)) {
        JWI_PUSH(jwi_current.reasons, error);
    } else if (!generator || generator()) {
        *yaml = generated.len ? generated : jwi_give("{}");
        return true;
    } else if (!jwi_current.reasons.len) {
        jw_refuse("the function given to jw_add_config() returned false");
    }
    *errors = jwi_current.reasons;
    return false;
}
