//! The macros that export an extension. A native build has no exports, so that it can be unit-tested.

/// Exports a type's [`LogicalQueue`](crate::LogicalQueue).
#[macro_export]
macro_rules! export_logical_queue {
    ($extension:ty) => {
        $crate::export_point!(
            $extension,
            LogicalQueue::keys,
            prepare_logical_queue,
            logical_queue::bind_logical_queue
        );
    };
}

/// Exports a type's [`DerivedJob`](crate::DerivedJob).
#[macro_export]
macro_rules! export_derived_job {
    ($extension:ty) => {
        $crate::export_point!(
            $extension,
            DerivedJob::fields,
            prepare_derived_job,
            derived_job::bind_derived_job
        );
    };
}

/// Exports a type's [`SiteConfig`](crate::SiteConfig).
#[macro_export]
macro_rules! export_site_config {
    ($extension:ty) => {
        $crate::export_point!(
            $extension,
            SiteConfig::generate,
            prepare_site_config,
            site_config::bind_site_config
        );
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_point {
    ($extension:ty, $trait:ident::$function:ident, $prepare:ident, $module:ident::$bind:ident) => {
        // Natively too, the type must have the trait, and is not dead code.
        const _: () = {
            let _ = <$extension as $crate::$trait>::$function;
        };

        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code, reason = "the component ABI")]
        const _: () = {
            type Exported = $crate::component::Exported<$extension>;
            #[used]
            #[unsafe(link_section = ".init_array")]
            static PREPARE: extern "C" fn() = Exported::$prepare;
    $crate::component::$module::$bind!(Exported with_types_in $crate::component::$module);
        };
    };
}
