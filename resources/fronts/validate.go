package fronts

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfshape"
)

// Validate leaves the keys and values to the plan's dry run, where the server has the last word.
func (f *front) Validate(_ context.Context, call *tfraw.Call) {
	tfcluster.ValidateTimeouts(call.Config, &call.Diagnostics)
	config := tfshape.Read(call, f.tree(), call.Config)
	tfshape.Report(call, f.tree().Check(config))
	tfshape.Report(call, f.checkWriteOnly(config))
	for _, dotted := range []string{"api_version", "kind", "metadata.name", "field_manager", "container", "init_container"} {
		if given, ok := shape.Get(config, strings.Split(dotted, ".")...).(string); ok && strings.TrimSpace(given) == "" {
			tfshape.Report(call, []shape.Problem{{Path: f.tree().Path(dotted), Reason: "must not be blank"}})
		}
	}

	set, unknown := 0, 0
	for _, name := range f.oneOf {
		if config[name] == shape.Unknown {
			unknown++
		} else if config[name] != nil {
			set++
		}
	}
	if len(f.oneOf) > 0 && set+unknown == 0 || f.exclusive && set > 1 {
		amount := "at least"
		if f.exclusive {
			amount = "exactly"
		}
		call.Diagnostics.AddError("Invalid configuration", fmt.Sprintf("Set %s one of %s.", amount, strings.Join(f.oneOf, " and ")))
	}
}
