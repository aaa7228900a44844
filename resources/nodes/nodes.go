// Package nodes holds farrier_node and farrier_kubeadm_token.
package nodes

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/tfcluster"
)

// configured is embedded by both types, and holds the provider's fleet.
type configured struct{ fleet *cluster.Fleet }

func (c *configured) Configure(_ context.Context, request resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.fleet = tfcluster.FleetOf(request.ProviderData)
}

func (c *configured) site(diagnostics *diag.Diagnostics, prior, next *tfcluster.Place) *tfcluster.Site {
	return &tfcluster.Site{Fleet: c.fleet, Diagnostics: diagnostics, Prior: prior, Next: next}
}

// timeout reads one step of a timeouts block, which its own validators have checked.
func timeout(ctx context.Context, step string, read func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)) tfcluster.Timeout {
	given, _ := read(ctx, 0)
	return tfcluster.Timeout{Step: step, Given: given}
}

// duration reads an argument that checkDuration has checked, and reports whether it is set.
func duration(value types.String) (time.Duration, bool) {
	d, err := time.ParseDuration(value.ValueString())
	return d, err == nil
}

func checkDuration(diagnostics *diag.Diagnostics, name string, value types.String, least time.Duration) {
	if d, ok := duration(value); !value.IsNull() && !value.IsUnknown() && (!ok || d < least) {
		diagnostics.AddAttributeError(path.Root(name), "Invalid duration",
			fmt.Sprintf(`%s must be a duration of %s or more, such as "90s" or "2h", and not %s.`, name, least, value))
	}
}
