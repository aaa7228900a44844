// Package tfresource is how each of the framework's resources begins and ends a step: it decodes the request, gives the
// step its cluster and its timeout, and encodes the results.
package tfresource

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

// Configured is embedded by a resource, and holds the provider's run.
type Configured struct{ Run *run.Run }

// Configure implements resource.ResourceWithConfigure.
func (c *Configured) Configure(_ context.Context, request resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.Run = lifecycle.RunOf(request.ProviderData)
}

// Site gives a step's site. The prior place is nil on create, and the next on destroy.
func (c *Configured) Site(diagnostics *diag.Diagnostics, prior, next *lifecycle.Place) *lifecycle.Site {
	return &lifecycle.Site{Run: c.Run, Diagnostics: diagnostics, Prior: prior, Next: next}
}

// Source is a request's state, plan or configuration.
type Source interface {
	Get(ctx context.Context, target any) diag.Diagnostics
}

// Decode gives nil for the state of a create and the plan of a destroy, and after an error.
func Decode[Model any](ctx context.Context, from Source, diagnostics *diag.Diagnostics) (model *Model) {
	diagnostics.Append(from.Get(ctx, &model)...)
	return model
}

// Timeout reads one step of a timeouts block, which its own validators have checked.
func Timeout(ctx context.Context, step string, read func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)) lifecycle.Timeout {
	given, _ := read(ctx, 0)
	return lifecycle.Timeout{Step: step, Given: given}
}

// Result is a computed string.
func Result(description string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

// SetImported sets the attributes that an import has found, and leaves the others null.
func SetImported(ctx context.Context, state *tfsdk.State, diagnostics *diag.Diagnostics, attributes map[string]any) {
	for name, value := range attributes {
		diagnostics.Append(state.SetAttribute(ctx, path.Root(name), value)...)
	}
}

// Warn adds one warning for each detail.
func Warn(diagnostics *diag.Diagnostics, summary string, details []string) {
	for _, detail := range details {
		diagnostics.AddWarning(summary, detail)
	}
}
