// The conformance guest in Go.
package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"jobweir"
)

type (
	job     = jobweir.Job
	yaml    = jobweir.Yaml
	changes = jobweir.Changes
)

var hoard [][]byte

func main() {}

func init() {
	jobweir.Declare(hooks)
	jobweir.Generate(projects)
}

func hooks() ([]jobweir.Hook, error) {
	size := jobweir.Setting("NodesPerRack").Number()
	if size < 1 {
		return nil, errors.New("`NodesPerRack` must be at least 1")
	}
	racks := func(job job) any { return (job.Number("Nodes", 1) + size - 1) / size }
	isTimed := func(job job) any { return job.IsSpecified("TimeLimit") }
	minNodes := func(job job, _ yaml) bool { return isVip(job) || job.InheritedMatches() }
	name, nodes, time := []string{"Name"}, []string{"Nodes"}, []string{"TimeLimit"}
	return []jobweir.Hook{
		{Name: "Racks", Description: "How many racks the job needs.", Reads: nodes, Kind: "count", Derive: racks},
		{Name: "Views", Reads: viewed, Kind: "text", Derive: views},
		{Name: "IsTimed", Reads: time, Kind: "flag", Derive: isTimed},
		{Name: "Hardware", Reads: []string{"Facts"}, Kind: "text", Derive: hardware},
		{Name: "Left", Reads: []string{"Account"}, Kind: "count", Derive: left},
		{Name: "NameEndsWith", Reads: name, Check: checkEndings, Matches: nameEndsWith},
		{Name: "RequireNodeMultiple", Reads: nodes, Validate: isNodeMultiple},
		{Name: "ExtendTime", Reads: time, Writes: []string{"TimeLimit", "Requeue", "Wckey"}, Apply: extendTime},
		{Name: "MinNodes", Reads: name, Matches: minNodes},
		{Name: "RequireMaxNodes", Reads: name, Validate: maxNodes},
		{Name: "ExecutionQos", Reads: name, Apply: executionQos},
		{Name: "greet", Reads: name, BeforeQueues: greet},
		{Name: "sign", Reads: name, Writes: []string{"AdminComment"}, AfterQueues: sign},
	}, nil
}

var viewed = []string{"Qos", "AskedQos", "Gres[gpu]"}

func views(job job) any {
	var words []string
	for _, field := range viewed {
		if value := job.Get(field); value != nil {
			words = append(words, fmt.Sprint(value))
		} else {
			words = append(words, "-")
		}
	}
	return strings.Join(words, " ")
}

func hardware(job job) any {
	nodes := job.Facts("partitions", "gpu").Member("Nodes").Items()[0]
	return nodes.Member("Gres").Text() + " " + job.Facts("associations", "0", "Account").Text()
}

func left(job job) any {
	if row := jobweir.LookUp("bank.csv", job.Text("Account")); !row.IsEmpty() {
		return row.Member("Left").Number()
	}
	return nil
}

func checkEndings(endings yaml) error {
	if slices.ContainsFunc(endings.Items(), func(ending yaml) bool { return ending.Text() == "" }) {
		return errors.New("an ending cannot be empty")
	}
	return nil
}

func nameEndsWith(job job, endings yaml) bool {
	endsWith := func(ending yaml) bool { return strings.HasSuffix(job.Text("Name"), ending.Text()) }
	return slices.ContainsFunc(endings.Items(), endsWith)
}

func isNodeMultiple(job job, multiple yaml) (bool, error) {
	if job.Number("Nodes", 1)%multiple.Number() != 0 {
		return false, fmt.Errorf("ask for a multiple of %d nodes", multiple.Number())
	}
	return true, nil
}

func extendTime(job job, grace yaml) (changes, error) {
	if !job.IsSpecified("TimeLimit") {
		return changes{}, errors.New("give a time limit")
	}
	limit := job.Number("TimeLimit", 0) + grace.Member("Minutes").Number()
	set := map[string]any{"TimeLimit": limit, "Requeue": true, "Wckey": nil}
	return changes{Set: set, Warnings: []string{job.Label + " extended the time limit"}}, nil
}

func isVip(job job) bool { return job.Text("Name") == "vip" }

func maxNodes(job job, _ yaml) (bool, error) {
	if isVip(job) {
		return true, nil
	}
	return job.InheritedValidate()
}

func executionQos(job job, _ yaml) (changes, error) {
	made, err := job.InheritedApply()
	if isVip(job) {
		made.Set["Qos"] = fmt.Sprint(made.Set["Qos"], "_vip")
	}
	return made, err
}

func greet(job job) (changes, error) {
	name := job.Text("Name")
	job.Log(jobweir.Setting("Words").Member("Greeting").Text() + ", " + name)
	for name == "loop" {
	}
	for name == "hoard" {
		hoard = append(hoard, make([]byte, 4<<20))
	}
	if name == "throw" {
		panic("told to fail")
	}
	if name == "peek" {
		job.Get("Comment")
	}
	return changes{}, nil
}

func sign(job job) (changes, error) {
	if job.Text("Name") == "unsigned" {
		return changes{}, errors.New("this job cannot be signed")
	}
	text, err := jobweir.ReadFile("notes/motd.txt")
	return changes{Set: map[string]any{"AdminComment": strings.TrimSuffix(string(text), "\n")}}, err
}

func projects() (jobweir.Config, error) {
	text, err := jobweir.ReadFile("projects.txt")
	queues := jobweir.Config{}
	for line := range strings.Lines(string(text)) {
		project := strings.TrimRight(line, "\r\n")
		queues["project-"+project] = jobweir.Config{
			"EvaluationPriority": 5,
			"MatchingCriteria":   jobweir.Config{"Account": project},
			"Apply":              jobweir.Config{"ExecutionComment": strings.Join(jobweir.Files(), " ")},
		}
	}
	return jobweir.Config{"queues": queues}, err
}
