// Package jobweir writes an extension in Go: call Declare in an init function, and build with `jobweir extension build`.
package jobweir

// A Hook is a key, a field or a hook round the queues. Give exactly one of its six functions. An error from Validate,
// Apply or a hook refuses the job in those words.
type Hook struct {
	// A key with a built-in key's name overrides it in the queues whose Class is this extension.
	Name string
	// One line for the schema and the reference.
	Description string
	// The fields that it may read and write, as a policy names them: "Qos", "AskedQos", "Gres[gpu]".
	Reads, Writes []string

	// A key of MatchingCriteria.
	Matches func(job Job, value Yaml) bool
	// A key of Requirements, whose name starts with Require. False refuses the job in the host's words.
	Validate func(job Job, value Yaml) (bool, error)
	// A key of Apply.
	Apply func(job Job, value Yaml) (Changes, error)
	// Optional: checks a key's value at load.
	Check func(value Yaml) error

	// A field. It gives a bool, an int, an int64, a string or nil.
	Derive func(job Job) any
	// The field's kind: text, path, count, minutes, megabytes, fraction, flag or names.
	Kind string

	// An action for every job, after preprocess or before postprocess.
	BeforeQueues, AfterQueues func(job Job) (Changes, error)
}

// Config holds any of queues, preprocess, postprocess and tables, laid out as in a policy. Its texts stay text.
type Config = map[string]any

var (
	declare  = func() ([]Hook, error) { return nil, nil }
	generate = func() (Config, error) { return Config{}, nil }
)

// Declare gives the extension's hooks. The function runs at load, where an error stops the policy, and again for each job.
func Declare(hooks func() ([]Hook, error)) { declare = hooks }

// Generate adds to the policy as it loads.
func Generate(config func() (Config, error)) { generate = config }
