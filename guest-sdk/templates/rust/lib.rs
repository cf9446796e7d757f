//! Teaches a policy about racks. `cargo doc --open -p jobweir-guest` describes what it imports.

// jobweir extension:
//   Name: "{{name}}"
//   Version: 0.1.0
//   Settings: {NodesPerRack: count}
//   Keys: {RequireWholeRacks: flag}

use jobweir_guest::{DerivedField, DerivedJob, Job, Key, LogicalQueue, Site, field};

struct Racks;

jobweir_guest::export_derived_job!(Racks);
jobweir_guest::export_logical_queue!(Racks);

impl DerivedJob for Racks {
    fn fields(site: &Site) -> Result<Vec<DerivedField>, String> {
        let size = rack_size(site)?;
        let racks = DerivedField::new("Racks", move |job| Some((nodes(job) + size - 1) / size));
        Ok(vec![racks.reads(field::NODES).describe("How many racks the job needs.")])
    }
}

impl LogicalQueue for Racks {
    fn keys(site: &Site) -> Result<Vec<Key>, String> {
        let size = rack_size(site)?;
        let whole = Key::requirement("RequireWholeRacks", move |job, is_required: bool| {
            if is_required && nodes(job) % size != 0 {
                return Err(format!("ask for a multiple of {size} nodes"));
            }
            Ok(true)
        });
        Ok(vec![whole.reads(field::NODES).describe("The job fills every rack that it uses.")])
    }
}

fn rack_size(site: &Site) -> Result<i64, String> {
    let size = site.setting("NodesPerRack")?;
    if size < 1 { Err("`NodesPerRack` must be at least 1".into()) } else { Ok(size) }
}

fn nodes(job: &Job) -> i64 {
    job.get(field::NODES).unwrap_or(1)
}

#[test]
fn a_part_of_a_rack_counts_as_one() {
    let job = jobweir_guest::testing::FakeJob::new().setting("NodesPerRack", 16).with(field::NODES, 17);
    assert_eq!(job.derive::<Racks, i64>("Racks"), Some(2));
}
