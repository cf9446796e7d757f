// Teaches a policy about racks. `go doc -all jobweir` describes what it imports.
package main

// jobweir extension:
//   Name: "{{name}}"
//   Version: 0.1.0
//   Settings: {NodesPerRack: count}
//   Keys: {RequireWholeRacks: flag}

import (
	"errors"
	"fmt"

	"jobweir"
)

func main() {}

func init() { jobweir.Declare(hooks) }

func hooks() ([]jobweir.Hook, error) {
	size := jobweir.Setting("NodesPerRack").Number()
	if size < 1 {
		return nil, errors.New("`NodesPerRack` must be at least 1")
	}
	racks := jobweir.Hook{
		Name:        "Racks",
		Description: "How many racks the job needs.",
		Reads:       []string{"Nodes"},
		Kind:        "count",
		Derive:      func(job jobweir.Job) any { return (job.Number("Nodes", 1) + size - 1) / size },
	}
	whole := jobweir.Hook{
		Name:        "RequireWholeRacks",
		Description: "The job fills every rack that it uses.",
		Reads:       []string{"Nodes"},
		Validate: func(job jobweir.Job, isRequired jobweir.Yaml) (bool, error) {
			if isRequired.Flag() && job.Number("Nodes", 1)%size != 0 {
				return false, fmt.Errorf("ask for a multiple of %d nodes", size)
			}
			return true, nil
		},
	}
	return []jobweir.Hook{racks, whole}, nil
}
