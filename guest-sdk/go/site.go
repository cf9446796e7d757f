package jobweir

import (
	"fmt"

	site "jobweir/internal/jobweir_extension_site"
	"jobweir/internal/types"
)

// Setting gives one member of Settings.
func Setting(name string) Yaml {
	return Yaml{site.Settings([]string{name}), "setting `" + name + "`: "}
}

// Files gives the sorted paths of the files under Files.
func Files() []string { return site.ListFiles() }

// ReadFile gives the content of one of those files.
func ReadFile(path string) ([]byte, error) {
	content := site.ReadFile(path)
	if content.Tag() == types.OptionNone {
		return nil, fmt.Errorf("there is no `%s` under `Files`", path)
	}
	return content.Some(), nil
}

// LookUp gives a row of a CSV file by its first cell, or a member of a JSON file, which the host has indexed. A file that
// is missing or malformed fails the call.
func LookUp(path, key string) Yaml {
	found := site.LookUp(path, []string{key})
	if found.Tag() == types.ResultErr {
		panic(misreading(found.Err()))
	}
	return Yaml{found.Ok(), fmt.Sprintf("`%s` in `%s`: ", key, path)}
}
