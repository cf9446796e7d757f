// Package export_jobweir_extension_site_config is where the bindings look for this export. The SDK sets it.
package export_jobweir_extension_site_config

import "jobweir/internal/types"

var Generate func() types.Result[string, []string]
