package ranchercluster

import (
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// Validate finds the mistakes in single arguments. It passes over what is unknown.
func Validate(config schema.Value) []schema.Problem {
	table := rancher.Cluster()
	problems := table.Validate(config)
	for i, entry := range schema.Entries(config["agent_env_vars"]) {
		plain, writeOnly := schema.Get(entry, "value"), schema.Get(entry, "value_wo")
		if entry != schema.Unknown && plain == nil && writeOnly == nil {
			path := table.Path("agent_env_vars.value")
			path[0].Index = i
			problems = append(problems, schema.Problem{Path: path, Reason: "or its value_wo must be set"})
		}
	}
	return problems
}
