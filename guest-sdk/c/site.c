/* Reads YAML values, and the settings and files of the extension's entry in the policy. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "internal.h"

struct jw_yaml {
    const char *key;
    /* None for a list or a map. */
    const char *text;
    struct {
        jw_yaml **ptr;
        size_t len;
    } members;
};

static jw_yaml *node_named(const char *key) {
    jw_yaml *node = jwi_resize(NULL, 1, sizeof *node);
    *node = (jw_yaml){.key = key};
    return node;
}

/* Leaves come in file order, so only the last member can be the one that a path goes on with. */
static jw_yaml *descend(jw_yaml *node, bindings_string_t step) {
    char *key = jwi_terminated(step.ptr, step.len);
    if (node->members.len && strcmp(node->members.ptr[node->members.len - 1]->key, key) == 0)
        free(key);
    else
        JWI_PUSH(node->members, node_named(key));
    return node->members.ptr[node->members.len - 1];
}

const jw_yaml *jwi_tree(const char *name, const wit_leaf_t *leaves, size_t count) {
    jw_yaml *root = count ? node_named(name) : NULL;
    for (size_t index = 0; index < count; index++) {
        const wit_leaf_t *leaf = &leaves[index];
        jw_yaml *node = root;
        for (size_t depth = 0; depth < leaf->path.len; depth++)
            node = descend(node, leaf->path.ptr[depth]);
        node->text = jwi_terminated(leaf->text.ptr, leaf->text.len);
    }
    return root;
}

const jw_yaml *jw_member(const jw_yaml *map, const char *key) {
    if (map && map->text)
        jw_fail("`%s`: expected a map, not `%s`", map->key, map->text);
    for (size_t index = 0; map && index < map->members.len; index++)
        if (strcmp(map->members.ptr[index]->key, key) == 0)
            return map->members.ptr[index];
    return NULL;
}

const jw_yaml *jw_item(const jw_yaml *list, size_t index) {
    if (list && list->text)
        return index == 0 ? list : NULL;
    return list && index < list->members.len ? list->members.ptr[index] : NULL;
}

const char *jw_key(const jw_yaml *member) { return member ? member->key : NULL; }

static const char *scalar(const jw_yaml *node, const char *expected) {
    if (!node)
        jw_fail("expected %s, but there is nothing", expected);
    if (!node->text)
        jw_fail("`%s`: expected %s, not a list or a map", node->key, expected);
    return node->text;
}

const char *jw_as_text(const jw_yaml *node) { return scalar(node, "text"); }

int64_t jw_as_number(const jw_yaml *node) {
    const char *text = scalar(node, "a whole number");
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (errno || end == text || end[strspn(end, " \t\r\n")])
        jw_fail("`%s`: expected a whole number, not `%s`", node->key, text);
    return number;
}

bool jw_as_flag(const jw_yaml *node) {
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on"};
    const char *text = scalar(node, "true or false");
    for (size_t index = 0; index < sizeof WORDS / sizeof *WORDS; index++)
        if (strcasecmp(text, WORDS[index]) == 0)
            return index % 2;
    jw_fail("`%s`: expected true or false, not `%s`", node->key, text);
}

const jw_yaml *jw_setting(const char *name) {
    bindings_string_t step = jwi_give(name);
    wit_site_list_leaf_t leaves;
    wit_site_settings(&(bindings_list_string_t){&step, 1}, &leaves);
    return jwi_tree((const char *)step.ptr, leaves.ptr, leaves.len);
}

const jw_yaml *jw_facts(const char *section, const char *name) {
    bindings_string_t path[] = {jwi_give(section), jwi_give(name ? name : "")};
    wit_cluster_list_leaf_t leaves;
    wit_cluster_facts(&(bindings_list_string_t){path, name ? 2 : 1}, &leaves);
    return jwi_tree((const char *)path[name ? 1 : 0].ptr, leaves.ptr, leaves.len);
}

const char *const *jw_files(void) {
    bindings_list_string_t listed;
    wit_site_list_files(&listed);
    const char **paths = jwi_resize(NULL, listed.len + 1, sizeof *paths);
    for (size_t index = 0; index < listed.len; index++)
        paths[index] = jwi_terminated(listed.ptr[index].ptr, listed.ptr[index].len);
    paths[listed.len] = NULL;
    return paths;
}

char *jw_read(const char *path, size_t *size) {
    bindings_string_t name = jwi_lend(path);
    bindings_list_u8_t bytes;
    if (!wit_site_read_file(&name, &bytes))
        return NULL;
    if (size)
        *size = bytes.len;
    char *text = jwi_terminated(bytes.ptr, bytes.len);
    bindings_list_u8_free(&bytes);
    return text;
}

const jw_yaml *jw_look_up(const char *path, const char *key) {
    bindings_string_t file = jwi_lend(path), step = jwi_give(key), error;
    wit_site_list_leaf_t leaves;
    if (!wit_site_look_up(&file, &(bindings_list_string_t){&step, 1}, &leaves, &error))
        jw_fail("%s", jwi_terminated(error.ptr, error.len));
    return jwi_tree((const char *)step.ptr, leaves.ptr, leaves.len);
}
