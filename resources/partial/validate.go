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
func (r *resource) Validate(_ context.Context, call *server.Call) {
	tfschema.ValidateTimeouts(call)
	config := tfschema.Read(call, r.tree, call.Config)
	tfschema.Report(call, r.tree.Validate(config))
	tfschema.Report(call, r.checkWriteOnly(config))
	for _, dotted := range []string{"api_version", "kind", "metadata.name", "field_manager", "container", "init_container"} {
		if given, ok := schema.Get(config, strings.Split(dotted, ".")...).(string); ok && strings.TrimSpace(given) == "" {
			tfschema.Report(call, []schema.Problem{{Path: r.tree.Path(dotted), Reason: "must not be blank"}})
		}
	}

	set, unknown := 0, 0
	for _, name := range r.oneOf {
		if config[name] == schema.Unknown {
			unknown++
		} else if config[name] != nil {
			set++
		}
	}
	tooFew := len(r.oneOf) > 0 && set+unknown == 0
	tooMany := r.exclusive && set > 1
	if tooFew || tooMany {
		amount := "at least"
		if r.exclusive {
			amount = "exactly"
		}
		call.Diagnostics.AddError("Invalid configuration", fmt.Sprintf("Set %s one of %s.", amount, strings.Join(r.oneOf, " and ")))
	}
}
