/* What a hook does during its call: it reads the job, changes it, and speaks. */

#include <stdlib.h>
#include <string.h>

#include "internal.h"

jwi_call jwi_current;

static const char *lift_text(bindings_string_t text) { return jwi_terminated(text.ptr, text.len); }

static jw_value lift(const wit_value_t *value) {
    switch (value->tag) {
    case WIT_VALUE_FLAG:
        return jw_flag(value->val.flag);
    case WIT_VALUE_NUMBER:
        return jw_number(value->val.number);
    default:
        return jw_text(lift_text(value->val.text));
    }
}

bool jwi_lower(jw_value value, wit_value_t *lowered) {
    if (value.type == JW_FLAG)
        *lowered = (wit_value_t){WIT_VALUE_FLAG, {.flag = value.flag}};
    else if (value.type == JW_NUMBER)
        *lowered = (wit_value_t){WIT_VALUE_NUMBER, {.number = value.number}};
    else if (value.type == JW_TEXT)
        *lowered = (wit_value_t){WIT_VALUE_TEXT, {.text = jwi_give(value.text)}};
    return value.type != JW_NONE;
}

/* A change that the host would never hear of must not be lost in silence. */
static void require_action(const char *function) {
    if (!jwi_current.is_action)
        jw_fail("%s() is only for `apply`, `before_queues` and `after_queues`", function);
}

bool jw_refuse(const char *format, ...) {
    JWI_FORMAT(reason, format);
    JWI_PUSH(jwi_current.reasons, jwi_lend(reason));
    return false;
}

void jw_warn(const char *format, ...) {
    require_action("jw_warn");
    JWI_FORMAT(warning, format);
    JWI_PUSH(jwi_current.changes.warnings, jwi_lend(warning));
}

void jw_log(const char *format, ...) {
    JWI_FORMAT(text, format);
    bindings_string_t line = jwi_lend(text);
    wit_report_log(&line);
    free(text);
}

void jw_fail(const char *format, ...) {
    JWI_FORMAT(text, format);
    bindings_string_t message = jwi_lend(text);
    jwi_flush();
    wit_report_fail(&message);
    __builtin_trap();
}

jw_value jw_get(const char *field) {
    bindings_string_t name = jwi_lend(field);
    wit_value_t value;
    return wit_job_get(&name, &value) ? lift(&value) : jw_none();
}

static jw_value get_like(const char *field, jw_value otherwise, const char *type) {
    jw_value value = jw_get(field);
    if (value.type != JW_NONE && value.type != otherwise.type)
        jw_fail("`%s` is not %s", field, type);
    return value.type == JW_NONE ? otherwise : value;
}

bool jw_get_flag(const char *field, bool otherwise) { return get_like(field, jw_flag(otherwise), "a flag").flag; }

int64_t jw_get_number(const char *field, int64_t otherwise) {
    return get_like(field, jw_number(otherwise), "a number").number;
}

const char *jw_get_text(const char *field, const char *otherwise) {
    return get_like(field, (jw_value){.type = JW_TEXT, .text = otherwise}, "text").text;
}

bool jw_is_specified(const char *field) {
    bindings_string_t name = jwi_lend(field);
    return wit_job_is_specified(&name);
}

const char *jw_label(void) { return jwi_current.label ? jwi_current.label : ""; }

static wit_edit_t *edit_of(const char *field) {
    size_t length = strlen(field);
    for (size_t index = 0; index < jwi_current.changes.edits.len; index++) {
        wit_edit_t *edit = &jwi_current.changes.edits.ptr[index];
        if (edit->field.len == length && memcmp(edit->field.ptr, field, length) == 0)
            return edit;
    }
    return NULL;
}

void jw_set(const char *field, jw_value value) {
    require_action("jw_set");
    wit_edit_t edit = {.field = jwi_give(field)}, *earlier = edit_of(field);
    edit.value.is_some = jwi_lower(value, &edit.value.val);
    if (earlier)
        *earlier = edit;
    else
        JWI_PUSH(jwi_current.changes.edits, edit);
}

jw_value jw_pending(const char *field) {
    const wit_edit_t *edit = edit_of(field);
    return edit && edit->value.is_some ? lift(&edit->value.val) : jw_none();
}

static bool inherited_apply(void) {
    wit_changes_t changes;
    bindings_string_t reason;
    if (!wit_inherited_apply(&changes, &reason))
        return jw_refuse("%s", lift_text(reason));
    for (size_t index = 0; index < changes.edits.len; index++) {
        const wit_edit_t *edit = &changes.edits.ptr[index];
        jw_set(lift_text(edit->field), edit->value.is_some ? lift(&edit->value.val) : jw_none());
    }
    for (size_t index = 0; index < changes.warnings.len; index++)
        JWI_PUSH(jwi_current.changes.warnings, changes.warnings.ptr[index]);
    return true;
}

static bool inherited_validate(void) {
    bool is_met;
    bindings_string_t reason;
    return wit_inherited_validate(&is_met, &reason) ? is_met : jw_refuse("%s", lift_text(reason));
}

bool jw_inherited(void) {
    const jw_hook *hook = jwi_current.hook;
    if (hook && hook->apply)
        return inherited_apply();
    /* The host refuses this in any call that overrides nothing. */
    return hook && hook->validate ? inherited_validate() : wit_inherited_matches();
}
