// Package export_jobweir_extension_derived_job is where the bindings look for these exports. The SDK sets them.
package export_jobweir_extension_derived_job

import (
	point "jobweir/internal/jobweir_extension_derived_job"
	"jobweir/internal/types"
)

var (
	Fields func() types.Result[[]point.Field, string]
	Hooks  func() types.Result[[]point.Hook, string]
	Derive func(field string) types.Option[point.Value]
	Run    func(hook string) types.Result[point.Changes, string]
)
