package partial

import (
	"context"
	"fmt"
	"strings"

	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// Validate leaves the keys and values to the plan's dry run, where the server has the last word.
func (f *front) Validate(_ context.Context, call *server.Call) {
	tfschema.ValidateTimeouts(call)
	config := tfschema.Read(call, f.tree(), call.Config)
	tfschema.Report(call, f.tree().Validate(config))
	tfschema.Report(call, f.checkWriteOnly(config))
	for _, dotted := range []string{"api_version", "kind", "metadata.name", "field_manager", "container", "init_container"} {
		if given, ok := schema.Get(config, strings.Split(dotted, ".")...).(string); ok && strings.TrimSpace(given) == "" {
			tfschema.Report(call, []schema.Problem{{Path: f.tree().Path(dotted), Reason: "must not be blank"}})
		}
	}

	set, unknown := 0, 0
	for _, name := range f.oneOf {
		if config[name] == schema.Unknown {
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
