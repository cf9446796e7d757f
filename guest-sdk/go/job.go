package jobweir

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	cluster "jobweir/internal/jobweir_extension_cluster"
	inherited "jobweir/internal/jobweir_extension_inherited"
	host "jobweir/internal/jobweir_extension_job"
	report "jobweir/internal/jobweir_extension_report"
	wit "jobweir/internal/jobweir_extension_types"
	"jobweir/internal/types"
)

// Job is the job being judged. Reading a field that the hook did not declare fails the call. Times are minutes, sizes MB
// and fractions millionths, and a list is one text.
type Job struct {
	// The queue or rule that holds the key; empty in a derived field or a hook.
	Label string
}

// Changes is what an action does to an accepted job. Writing a field that it did not declare fails the call.
type Changes struct {
	// For each field, a bool, an int, an int64 or a string that replaces it whole; nil unsets it.
	Set map[string]any
	// Texts to tell the user.
	Warnings []string
}

// Get gives a field as a bool, an int64 or a string, or nil if it has no value. That may be Slurm's default or an estimate.
func (Job) Get(field string) any { return lift(host.Get(field)) }

// Number gives a field that holds a number, or else the fallback if it has no value.
func (j Job) Number(field string, fallback int64) int64 { return typed(j.Get(field), fallback) }

// Text gives a field that holds text, which is empty if it has no value.
func (j Job) Text(field string) string { return typed(j.Get(field), "") }

// IsSpecified tells whether a field counts as set.
func (Job) IsSpecified(field string) bool { return host.IsSpecified(field) }

// Facts gives the cluster's facts under a path such as "partitions", "gpu". The hook must read "Facts".
func (Job) Facts(path ...string) Yaml {
	return Yaml{cluster.Facts(path), "facts `" + strings.Join(path, ".") + "`: "}
}

// Log adds a line to the controller's log and to `explain`.
func (Job) Log(line string) { report.Log(line) }

// InheritedMatches gives what the overridden criterion would answer.
func (Job) InheritedMatches() bool { return inherited.Matches() }

// InheritedValidate gives what the overridden requirement would answer.
func (Job) InheritedValidate() (bool, error) { return unwrap(inherited.Validate()) }

// InheritedApply gives what the overridden action would do. Its writes count as declared.
func (Job) InheritedApply() (Changes, error) {
	answer, err := unwrap(inherited.Apply())
	changes := Changes{map[string]any{}, answer.Warnings}
	for _, edit := range answer.Edits {
		changes.Set[edit.Field] = lift(edit.Value)
	}
	return changes, err
}

func typed[T any](value any, fallback T) T {
	if value == nil {
		return fallback
	}
	return value.(T)
}

func unwrap[T any](result types.Result[T, string]) (T, error) {
	if result.Tag() == types.ResultErr {
		return result.Ok(), errors.New(result.Err())
	}
	return result.Ok(), nil
}

func lift(value types.Option[wit.Value]) any {
	switch {
	case value.Tag() == types.OptionNone:
		return nil
	case value.Some().Tag() == wit.ValueFlag:
		return value.Some().Flag()
	case value.Some().Tag() == wit.ValueNumber:
		return value.Some().Number()
	}
	return value.Some().Text()
}

func lower(value any) types.Option[wit.Value] {
	switch value := value.(type) {
	case nil:
		return types.None[wit.Value]()
	case bool:
		return types.Some(wit.MakeValueFlag(value))
	case int:
		return types.Some(wit.MakeValueNumber(int64(value)))
	case int64:
		return types.Some(wit.MakeValueNumber(value))
	case string:
		return types.Some(wit.MakeValueText(value))
	}
	panic(fmt.Sprintf("a field cannot hold a %T", value))
}

func lowerChanges(changes Changes, err error) (wit.Changes, error) {
	lowered := wit.Changes{Warnings: changes.Warnings}
	for _, field := range slices.Sorted(maps.Keys(changes.Set)) {
		lowered.Edits = append(lowered.Edits, wit.Edit{Field: field, Value: lower(changes.Set[field])})
	}
	return lowered, err
}
