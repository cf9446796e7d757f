/* The conformance extension in C, as ../README.md specifies it. */

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobweir.h"

static int64_t rack_size;

static bool is_named(const char *name) { return strcmp(jw_get_text("Name", ""), name) == 0; }

static jw_value racks(void) { return jw_number((jw_get_number("Nodes", 1) + rack_size - 1) / rack_size); }

static jw_value views(void) {
    jw_value gpus = jw_get("Gres[gpu]");
    const char *count = gpus.type == JW_NONE ? "-" : jw_format("%" PRId64, gpus.number);
    return jw_text(jw_format("%s %s %s", jw_get_text("Qos", "-"), jw_get_text("AskedQos", "-"), count));
}

static jw_value is_timed(void) { return jw_flag(jw_is_specified("TimeLimit")); }

static jw_value hardware(void) {
    static char text[200];
    const jw_yaml *nodes = jw_item(jw_member(jw_facts("partitions", "gpu"), "Nodes"), 0);
    const jw_yaml *association = jw_item(jw_facts("associations", NULL), 0);
    snprintf(text, sizeof text, "%s %s", jw_as_text(jw_member(nodes, "Gres")),
             jw_as_text(jw_member(association, "Account")));
    return jw_text(text);
}

static jw_value left(void) {
    const jw_yaml *row = jw_look_up("bank.csv", jw_get_text("Account", ""));
    return row ? jw_number(jw_as_number(jw_member(row, "Left"))) : jw_none();
}

static bool check_endings(const jw_yaml *endings) {
    for (size_t index = 0; jw_item(endings, index); index++)
        if (!*jw_as_text(jw_item(endings, index)))
            return jw_refuse("an ending cannot be empty");
    return true;
}

static bool name_ends_with(const jw_yaml *endings) {
    const char *name = jw_get_text("Name", "");
    for (size_t index = 0; jw_item(endings, index); index++) {
        const char *ending = jw_as_text(jw_item(endings, index));
        if (strlen(ending) <= strlen(name) && strcmp(name + strlen(name) - strlen(ending), ending) == 0)
            return true;
    }
    return false;
}

static bool is_node_multiple(const jw_yaml *argument) {
    int64_t step = jw_as_number(argument);
    return jw_get_number("Nodes", 1) % step == 0 || jw_refuse("ask for a multiple of %" PRId64 " nodes", step);
}

static bool extend_time(const jw_yaml *argument) {
    if (!jw_is_specified("TimeLimit"))
        return jw_refuse("give a time limit");
    jw_set("TimeLimit", jw_number(jw_get_number("TimeLimit", 0) + jw_as_number(jw_member(argument, "Minutes"))));
    jw_set("Requeue", jw_flag(true));
    jw_set("Wckey", jw_none());
    jw_warn("%s extended the time limit", jw_label());
    return true;
}

static bool vip_or_inherited(const jw_yaml *argument) {
    (void)argument;
    return is_named("vip") || jw_inherited();
}

static bool execution_qos(const jw_yaml *argument) {
    (void)argument;
    if (!jw_inherited())
        return false;
    if (is_named("vip"))
        jw_set("Qos", jw_text(jw_format("%s_vip", jw_pending("Qos").text)));
    return true;
}

static bool greet(void) {
    printf("%s, %s\n", jw_as_text(jw_member(jw_setting("Words"), "Greeting")), jw_get_text("Name", ""));
    for (volatile bool is_looping = is_named("loop"); is_looping;) {
    }
    for (void *volatile kept; is_named("hoard"); (void)kept)
        kept = malloc(1 << 20);
    assert(!is_named("throw") && "told to fail");
    if (is_named("peek"))
        jw_get("Comment");
    return true;
}

static bool sign(void) {
    if (is_named("unsigned"))
        return jw_refuse("this job cannot be signed");
    jw_set("AdminComment", jw_text(strtok(jw_read("notes/motd.txt", NULL), "\r\n")));
    return true;
}

static bool project_queues(void) {
    char *projects = jw_read("projects.txt", NULL);
    if (!projects)
        return jw_refuse("there is no `projects.txt` under `Files`");
    const char *paths = "";
    for (const char *const *path = jw_files(); *path; path++)
        paths = *paths ? jw_format("%s %s", paths, *path) : *path;

    jw_emit("queues:\n");
    for (char *project = strtok(projects, "\r\n"); project; project = strtok(NULL, "\r\n")) {
        jw_emit("  %s:\n    EvaluationPriority: 5\n", jw_quote_name(jw_format("project-%s", project)));
        jw_emit("    MatchingCriteria: {Account: %s}\n", jw_quote(project));
        jw_emit("    Apply: {ExecutionComment: %s}\n", jw_quote(paths));
    }
    return true;
}

static const jw_hook HOOKS[] = {
    {.name = "Racks", .reads = "Nodes", .kind = "count", .derive = racks,
     .description = "How many racks the job needs."},
    {.name = "Views", .reads = "Qos AskedQos Gres[gpu]", .kind = "text", .derive = views},
    {.name = "IsTimed", .reads = "TimeLimit", .kind = "flag", .derive = is_timed},
    {.name = "Left", .reads = "Account", .kind = "count", .derive = left},
    {.name = "Hardware", .reads = "Facts", .kind = "text", .derive = hardware},
    {.name = "NameEndsWith", .reads = "Name", .check = check_endings, .matches = name_ends_with},
    {.name = "RequireNodeMultiple", .reads = "Nodes", .validate = is_node_multiple},
    {.name = "ExtendTime", .reads = "TimeLimit", .writes = "TimeLimit Requeue Wckey", .apply = extend_time},
    {.name = "MinNodes", .reads = "Name", .matches = vip_or_inherited},
    {.name = "RequireMaxNodes", .reads = "Name", .validate = vip_or_inherited},
    {.name = "ExecutionQos", .reads = "Name", .apply = execution_qos},
    {.name = "greet", .reads = "Name", .before_queues = greet},
    {.name = "sign", .reads = "Name", .writes = "AdminComment", .after_queues = sign},
};

bool jw_declare(void) {
    rack_size = jw_as_number(jw_setting("NodesPerRack"));
    if (rack_size < 1)
        return jw_refuse("`NodesPerRack` must be at least 1");
    for (size_t index = 0; index < sizeof HOOKS / sizeof *HOOKS; index++)
        jw_add(HOOKS[index]);
    jw_add_config(project_queues);
    return true;
}
