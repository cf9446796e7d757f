/* Teaches a policy about racks. jobweir-sdk/c/jobweir.h describes what it calls. */

// jobweir extension:
//   Name: "{{name}}"
//   Version: 0.1.0
//   Settings: {NodesPerRack: count}
//   Keys: {RequireWholeRacks: flag}

#include <inttypes.h>

#include "jobweir.h"

static int64_t rack_size;

static jw_value racks(void) {
    return jw_number((jw_get_number("Nodes", 1) + rack_size - 1) / rack_size);
}

static bool fills_its_racks(const jw_yaml *is_required) {
    if (jw_as_flag(is_required) && jw_get_number("Nodes", 1) % rack_size != 0)
        return jw_refuse("ask for a multiple of %" PRId64 " nodes", rack_size);
    return true;
}

static bool is_flag(const jw_yaml *argument) {
    jw_as_flag(argument);
    return true;
}

bool jw_declare(void) {
    const jw_yaml *size = jw_setting("NodesPerRack");
    rack_size = size ? jw_as_number(size) : 0;
    if (rack_size < 1)
        return jw_refuse("`NodesPerRack` must be at least 1");

    jw_add((jw_hook){
        .name = "Racks",
        .description = "How many racks the job needs.",
        .reads = "Nodes",
        .kind = "count",
        .derive = racks,
    });
    jw_add((jw_hook){
        .name = "RequireWholeRacks",
        .description = "The job fills every rack that it uses.",
        .reads = "Nodes",
        .check = is_flag,
        .validate = fills_its_racks,
    });
    return true;
}
