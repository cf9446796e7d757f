//! The schema of the `modes` section.

use serde_json::Value as Json;

use super::accounting::caseless;
use super::{described, map_of};

pub fn section() -> Json {
    let group = caseless(vec![
        (
            "Default",
            described("value", "The mode that nodes are kept in, and that a job gets unless it asks."),
        ),
        ("Others", described("values", "The modes that a node can be rebooted into.")),
        ("Unsupported", described("values", "The modes that are refused.")),
    ]);
    let architecture = caseless(vec![
        ("Groups", map_of(&group, "Each group of modes. A node is in one mode of each.")),
        ("Partition", described("values", "Where jobs in the default modes go.")),
        ("RebootPartition", described("values", "Where jobs that may cause a reboot go.")),
        ("MayReboot", described("criteria", "The jobs that may cause a reboot: all if absent, none if [].")),
        ("DelayBoot", described("value", "The default for --delay-boot.")),
        (
            "SortPages",
            described("value", "Whether a batch job without a memory binding gets --mem-bind=sort."),
        ),
    ]);
    map_of(&architecture, "For an architecture, the modes that its nodes boot into.")
}
