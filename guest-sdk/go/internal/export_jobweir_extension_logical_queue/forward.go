// Package export_jobweir_extension_logical_queue is where the bindings look for these exports. The SDK sets them.
package export_jobweir_extension_logical_queue

import (
	point "jobweir/internal/jobweir_extension_logical_queue"
	"jobweir/internal/types"
)

var (
	Keys     func() types.Result[[]point.Key, string]
	Check    func(key string, argument []point.Leaf) types.Result[types.Unit, string]
	Matches  func(key, label string, argument []point.Leaf) bool
	Validate func(key, label string, argument []point.Leaf) types.Result[bool, string]
	Apply    func(key, label string, argument []point.Leaf) types.Result[point.Changes, string]
)
