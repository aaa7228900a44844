package schema

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

const TimeoutsName = "timeouts"

// Timeouts declares the timeouts block, with the given steps.
func Timeouts(steps ...string) *tfprotov6.SchemaNestedBlock {
	descriptions := map[string]string{}
	for _, step := range steps {
		descriptions[step] = "A duration such as `30s` or `15m`."
	}
	return DescribedTimeouts(descriptions)
}

// DescribedTimeouts is Timeouts with a description for each step.
func DescribedTimeouts(descriptions map[string]string) *tfprotov6.SchemaNestedBlock {
	var attributes []*tfprotov6.SchemaAttribute
	for _, step := range slices.Sorted(maps.Keys(descriptions)) {
		attributes = append(attributes, server.Optional(step, tftypes.String, descriptions[step]))
	}
	return server.SingleBlock(TimeoutsName, "Time limits, waits and retries included.", attributes...)
}

// HasTimeout reports whether the type's timeouts block has a step.
func HasTimeout(values *server.Values, step string) bool {
	block, _ := values.Type(TimeoutsName).(tftypes.Object)
	return block.AttributeTypes[step] != nil
}

// Timeout reads one step of the block, which ValidateTimeouts has checked. "0s" stands for the default.
func Timeout(values *server.Values, step string) scope.Timeout {
	given, _ := time.ParseDuration(tfvalue.String(tfvalue.Block(values.Get(TimeoutsName))[step]))
	return scope.Timeout{Step: step, Given: given}
}

func ValidateTimeouts(call *server.Call) {
	for step, value := range tfvalue.Block(call.Config.Get(TimeoutsName)) {
		given, err := time.ParseDuration(tfvalue.String(value))
		if tfvalue.IsSet(value) && (err != nil || given < 0) {
			call.Diagnostics.AddAttributeError(path.Root(TimeoutsName).AtName(step), "Invalid timeout",
				fmt.Sprintf("timeouts.%s must be a positive duration, such as \"30s\" or \"15m\".", step))
		}
	}
}
