//! Joins an author's traits to the WIT interface. Only the export macros name anything here.

mod exports;
mod host;

pub use self::exports::Exported;

mod imports {
    wit_bindgen::generate!({ path: "../wit", world: "host" });
}

/// Generates the bindings of one extension point, so that a component exports only those that it uses.
macro_rules! point {
    ($module:ident, $world:tt, $export:tt) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "../wit",
                world: $world,
                pub_export_macro: true,
                export_macro_name: $export,
                with: {
                    "jobweir:extension/types@1.1.0": crate::component::wit::types,
                    "jobweir:extension/job@1.1.0": crate::component::wit::job,
                    "jobweir:extension/site@1.1.0": crate::component::wit::site,
                    "jobweir:extension/cluster@1.1.0": crate::component::wit::cluster,
                    "jobweir:extension/inherited@1.1.0": crate::component::wit::inherited,
                    "jobweir:extension/report@1.1.0": crate::component::wit::report,
                },
            });
        }
    };
}

pub use self::imports::jobweir::extension as wit;

point!(logical_queue, "logical-queue-extension", "bind_logical_queue");
point!(derived_job, "derived-job-extension", "bind_derived_job");
point!(site_config, "site-config-extension", "bind_site_config");
