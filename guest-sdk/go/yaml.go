package jobweir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	wit "jobweir/internal/jobweir_extension_types"
)

// Yaml is a scalar, a list or a map from the policy, the facts or a file. Reading it as what it is not fails the call,
// which at load stops the policy.
type Yaml struct {
	leaves []wit.Leaf
	place  string
}

// A misreading is the panic for a value that does not hold what the extension expects.
type misreading string

// IsEmpty tells whether it is absent, or an empty list or map.
func (y Yaml) IsEmpty() bool { return len(y.leaves) == 0 }

// Member gives a member of a map, which is empty if there is none.
func (y Yaml) Member(key string) Yaml {
	member := Yaml{place: fmt.Sprintf("%s`%s`: ", y.place, key)}
	for _, leaf := range y.leaves {
		if len(leaf.Path) > 0 && leaf.Path[0] == key {
			member.leaves = append(member.leaves, wit.Leaf{Path: leaf.Path[1:], Text: leaf.Text})
		}
	}
	return member
}

// Keys gives the keys of a map, in file order.
func (y Yaml) Keys() []string {
	var keys []string
	for _, leaf := range y.leaves {
		keys = append(keys, leaf.Path[:min(1, len(leaf.Path))]...)
	}
	return slices.Compact(keys)
}

// Items gives the items of a list. A lone scalar counts as a list of one.
func (y Yaml) Items() []Yaml {
	var items []Yaml
	for index, leaf := range y.leaves {
		if len(leaf.Path) == 0 {
			return []Yaml{y}
		}
		if index == 0 || leaf.Path[0] != y.leaves[index-1].Path[0] {
			items = append(items, Yaml{place: fmt.Sprintf("%sitem %d: ", y.place, len(items)+1)})
		}
		item := &items[len(items)-1]
		item.leaves = append(item.leaves, wit.Leaf{Path: leaf.Path[1:], Text: leaf.Text})
	}
	return items
}

// Text gives a scalar as it was typed.
func (y Yaml) Text() string { return y.scalar("text") }

// Number gives a whole number.
func (y Yaml) Number() int64 {
	text := y.scalar("a whole number")
	number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		panic(misreading(y.place + "expected a whole number, not `" + text + "`"))
	}
	return number
}

// Flag gives true or false.
func (y Yaml) Flag() bool {
	text := y.scalar("true or false")
	index := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(strings.TrimSpace(text)))
	if index < 0 {
		panic(misreading(y.place + "expected true or false, not `" + text + "`"))
	}
	return index%2 == 1
}

func (y Yaml) scalar(expected string) string {
	if y.IsEmpty() {
		panic(misreading(y.place + "expected " + expected + ", but there is nothing"))
	}
	if len(y.leaves[0].Path) > 0 {
		panic(misreading(y.place + "expected " + expected + ", not a list or a map"))
	}
	return y.leaves[0].Text
}
