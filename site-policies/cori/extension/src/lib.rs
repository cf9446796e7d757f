//! Cori's extension, which uses all three extension points.

mod charge;
mod modes;
mod projects;

struct Cori;

jobweir_guest::export_derived_job!(Cori);
jobweir_guest::export_logical_queue!(Cori);
jobweir_guest::export_site_config!(Cori);
