package jobweir

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	derivedExports "jobweir/internal/export_jobweir_extension_derived_job"
	queueExports "jobweir/internal/export_jobweir_extension_logical_queue"
	configExports "jobweir/internal/export_jobweir_extension_site_config"
	derived "jobweir/internal/jobweir_extension_derived_job"
	queue "jobweir/internal/jobweir_extension_logical_queue"
	report "jobweir/internal/jobweir_extension_report"
	wit "jobweir/internal/jobweir_extension_types"
	"jobweir/internal/types"
	_ "jobweir/internal/wit_exports"
)

const tracebackLines = 12

var hooks = sync.OnceValues(func() ([]Hook, error) { return atLoad(declare) })

func init() {
	queueExports.Keys = func() types.Result[[]queue.Key, string] {
		return list(func(hook Hook, declared wit.Declaration) (queue.Key, bool) {
			section, isKey := choose(hook.Matches != nil, hook.Validate != nil, hook.Apply != nil)
			return queue.Key{Section: section, Declaration: declared}, isKey
		})
	}
	derivedExports.Fields = func() types.Result[[]derived.Field, string] {
		return list(func(hook Hook, declared wit.Declaration) (derived.Field, bool) {
			return derived.Field{Kind: hook.Kind, Declaration: declared}, hook.Derive != nil
		})
	}
	derivedExports.Hooks = func() types.Result[[]derived.Hook, string] {
		return list(func(hook Hook, declared wit.Declaration) (derived.Hook, bool) {
			stage, isHook := choose(hook.BeforeQueues != nil, hook.AfterQueues != nil)
			return derived.Hook{Stage: []string{"before-queues", "after-queues"}[stage], Declaration: declared}, isHook
		})
	}
	queueExports.Check = func(key string, value []wit.Leaf) types.Result[types.Unit, string] {
		return wrap(atLoad(func() (none types.Unit, err error) {
			if check := find(key).Check; check != nil {
				err = check(Yaml{leaves: value})
			}
			return none, err
		}))
	}
	queueExports.Matches = func(key, label string, value []wit.Leaf) bool {
		defer failOnPanic()
		return find(key).Matches(Job{label}, Yaml{leaves: value})
	}
	queueExports.Validate = func(key, label string, value []wit.Leaf) types.Result[bool, string] {
		defer failOnPanic()
		return wrap(find(key).Validate(Job{label}, Yaml{leaves: value}))
	}
	queueExports.Apply = func(key, label string, value []wit.Leaf) types.Result[wit.Changes, string] {
		defer failOnPanic()
		return wrap(lowerChanges(find(key).Apply(Job{label}, Yaml{leaves: value})))
	}
	derivedExports.Derive = func(field string) types.Option[wit.Value] {
		defer failOnPanic()
		return lower(find(field).Derive(Job{}))
	}
	derivedExports.Run = func(name string) types.Result[wit.Changes, string] {
		defer failOnPanic()
		run := find(name).BeforeQueues
		if run == nil {
			run = find(name).AfterQueues
		}
		return wrap(lowerChanges(run(Job{})))
	}
	configExports.Generate = func() types.Result[string, []string] {
		text, err := atLoad(document)
		if err != nil {
			return types.Err[string]([]string{err.Error()})
		}
		return types.Ok[string, []string](text)
	}
}

// choose gives the place of the first case that holds.
func choose(cases ...bool) (uint8, bool) {
	for index, holds := range cases {
		if holds {
			return uint8(index), true
		}
	}
	return 0, false
}

func list[T any](describe func(Hook, wit.Declaration) (T, bool)) types.Result[[]T, string] {
	all, err := hooks()
	var listed []T
	for _, hook := range all {
		declared := wit.Declaration{Name: hook.Name, Description: hook.Description, Reads: hook.Reads, Writes: hook.Writes}
		if entry, belongs := describe(hook, declared); belongs {
			listed = append(listed, entry)
		}
	}
	return wrap(listed, err)
}

func find(name string) Hook {
	all, _ := hooks()
	for _, hook := range all {
		if hook.Name == name {
			return hook
		}
	}
	panic("`" + name + "` was declared at load, but not now")
}

func wrap[T any](value T, err error) types.Result[T, string] {
	if err != nil {
		return types.Err[T](err.Error())
	}
	return types.Ok[T, string](value)
}

// document writes the generated sections as JSON, in which a `${` in a value is escaped so that it stays text.
func document() (string, error) {
	config, err := generate()
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(config)
	if err != nil {
		return "", err
	}
	decoder, plain := json.NewDecoder(strings.NewReader(string(text))), any(nil)
	decoder.UseNumber()
	if err := decoder.Decode(&plain); err != nil {
		return "", err
	}
	sections, _ := plain.(map[string]any)
	for name, section := range sections {
		if name != "tables" {
			sections[name] = escape(section)
		}
	}
	text, err = json.Marshal(sections)
	return string(text), err
}

func escape(value any) any {
	switch value := value.(type) {
	case string:
		return strings.ReplaceAll(value, "${", "$${")
	case []any:
		for index := range value {
			value[index] = escape(value[index])
		}
	case map[string]any:
		for key := range value {
			value[key] = escape(value[key])
		}
	}
	return value
}

// atLoad makes a misreading the function's error, and any other panic a failure.
func atLoad[T any](run func() (T, error)) (value T, err error) {
	defer func() {
		cause := recover()
		if message, isMisread := cause.(misreading); isMisread {
			err = errors.New(string(message))
		} else {
			fail(cause)
		}
	}()
	return run()
}

func failOnPanic() { fail(recover()) }

// fail logs the calls in the author's own package, and ends the call.
func fail(cause any) {
	if cause == nil {
		return
	}
	callers := make([]uintptr, tracebackLines)
	frames, place := runtime.CallersFrames(callers[:runtime.Callers(0, callers)]), ""
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "main.") {
			line := fmt.Sprintf("%s:%d", frame.File[strings.LastIndex(frame.File, "/")+1:], frame.Line)
			report.Log("traceback: " + line + " in " + frame.Function)
			if place == "" {
				place = " at " + line
			}
		}
	}
	report.Fail(fmt.Sprint(cause) + place)
}
