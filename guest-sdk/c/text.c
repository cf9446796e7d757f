/* Formats and quotes text, and passes it to the host. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

void *jwi_resize(void *items, size_t count, size_t size) {
    void *resized = count <= SIZE_MAX / size ? realloc(items, count * size) : NULL;
    if (!resized) {
        bindings_string_t message = jwi_lend("there is no more memory");
        wit_report_fail(&message);
        __builtin_trap();
    }
    return resized;
}

char *jwi_format(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length < 0)
        jw_fail("cannot format `%s`", format);
    char *text = jwi_resize(NULL, (size_t)length + 1, 1);
    vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

const char *jw_format(const char *format, ...) {
    JWI_FORMAT(text, format);
    return text;
}

char *jwi_terminated(const uint8_t *bytes, size_t size) {
    char *text = jwi_resize(NULL, size + 1, 1);
    if (size)
        memcpy(text, bytes, size);
    text[size] = '\0';
    return text;
}

bindings_string_t jwi_lend(const char *text) {
    return (bindings_string_t){(uint8_t *)text, text ? strlen(text) : 0};
}

bindings_string_t jwi_give(const char *text) {
    bindings_string_t lent = jwi_lend(text);
    return (bindings_string_t){(uint8_t *)jwi_terminated(lent.ptr, lent.len), lent.len};
}

static const char *quote(const char *text, bool may_be_template) {
    /* The longest escape is `\x1f`. Then come two quotes and the zero byte. */
    char *quoted = jwi_resize(NULL, strlen(text) + 1, 4), *end = quoted;
    *end++ = '"';
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte == 0x7f || byte == '"' || byte == '\\') {
            end += sprintf(end, "\\x%02x", byte);
            continue;
        }
        if (may_be_template && byte == '$' && text[1] == '{')
            *end++ = '$';
        *end++ = *text;
    }
    strcpy(end, "\"");
    return quoted;
}

const char *jw_quote(const char *text) { return quote(text, true); }

const char *jw_quote_name(const char *name) { return quote(name, false); }
