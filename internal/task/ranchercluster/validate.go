package ranchercluster

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// Validate finds the mistakes in single arguments. It passes over what is unknown.
func Validate(config schema.Value) []schema.Problem {
	table := rancher.Cluster()
	return slices.Concat(table.Validate(config), checkBlock(table, config, nil), validateCloudProvider(config))
}

// checks say what is wrong with a value, by the argument's name. They are rules of Rancher's CRD and of Kubernetes,
// which a plan could otherwise learn only from a dry run.
var checks = map[string]func(value any) (reason string){
	"effect":                    oneOf("NoSchedule", "PreferNoSchedule", "NoExecute"),
	"stack_preference":          oneOf("ipv4", "ipv6", "dual"),
	"restore_rke_config":        oneOf("none", "kubernetesVersion", "all"),
	"hostname_length_limit":     between(10, 63),
	"quantity":                  between(0, math.MaxInt32),
	"control_plane_concurrency": checkCount,
	"worker_concurrency":        checkCount,
}

func checkBlock(block *schema.Field, config schema.Value, parent schema.Path) (problems []schema.Problem) {
	report := func(f *schema.Field, reason string) {
		problems = append(problems, schema.Problem{Path: append(slices.Clip(parent), schema.Step{Field: f}), Reason: reason})
	}
	if block.Name == "agent_env_vars" && config["value"] == nil && config["value_wo"] == nil {
		report(block.Child("value"), "or its value_wo must be set")
	}
	for _, f := range block.Fields {
		value, check := config[f.Name], checks[f.Name]
		isLeftOut := slices.Contains([]any{nil, schema.Unknown, "", int64(0)}, value)
		switch {
		case f.Type == schema.Object:
			for i, entry := range schema.Entries(value) {
				if entry, isKnown := entry.(schema.Value); isKnown {
					problems = append(problems, checkBlock(f, entry, append(slices.Clip(parent), schema.Step{Field: f, Index: i}))...)
				}
			}
		case check != nil && !isLeftOut && check(value) != "":
			report(f, check(value))
		}
	}
	return problems
}

func oneOf(allowed ...string) func(any) string {
	return func(value any) string {
		if slices.Contains(allowed, fmt.Sprint(value)) {
			return ""
		}
		return "must be one of " + strings.Join(allowed, ", ")
	}
}

func between(least, most int64) func(any) string {
	return func(value any) string {
		if n, isWhole := value.(int64); isWhole && (n < least || n > most) {
			return fmt.Sprintf("must be from %d to %d", least, most)
		}
		return ""
	}
}

func checkCount(value any) string {
	number, isPercentage := strings.CutSuffix(fmt.Sprint(value), "%")
	n, err := strconv.ParseUint(number, 10, 32)
	isOutOfRange := isPercentage && (n < 1 || n > 100)
	if err != nil || isOutOfRange {
		return `must be a number, or a percentage such as "10%"`
	}
	return ""
}
