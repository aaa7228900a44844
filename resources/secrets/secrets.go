// Package secrets holds the resources that hand a secret to rancher2_cluster_v2 by reference: farrier_rancher_secret
// and farrier_harvester_cloud_provider.
package secrets

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/ranchersecret"
	"terraform-provider-farrier/internal/tfcluster"
)

const secretKey = "secret"

// configured is embedded by both types. The framework makes a resource for each call, so the keeper is shared.
type configured struct {
	fleet  *cluster.Fleet
	keeper *ranchersecret.Keeper
}

func (c *configured) Configure(_ context.Context, request resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.fleet = tfcluster.FleetOf(request.ProviderData)
}

func (c *configured) site(diagnostics *diag.Diagnostics, prior, next *tfcluster.Place) *tfcluster.Site {
	return &tfcluster.Site{Fleet: c.fleet, Diagnostics: diagnostics, Prior: prior, Next: next}
}

// foreseeNew checks at plan what would stop a new Secret. A taken name only warns, since the run may free it.
func (c *configured) foreseeNew(ctx context.Context, on *cluster.Cluster, secret ranchersecret.Secret, diagnostics *diag.Diagnostics) error {
	if err := ranchersecret.Require(ctx, on.Client, secret.Namespace); err != nil {
		return err
	}
	err := c.keeper.Vacant(ctx, on.Client, secret)
	taken, ok := errors.AsType[*ranchersecret.TakenError](err)
	if !ok {
		return err
	}
	if !taken.Marked {
		diagnostics.AddWarning("Secret already exists", "Unless it is gone by then, apply will fail on "+taken.Error()+".")
	}
	return nil
}

// leave deletes the Secret on the cluster that a resource has moved from, unless that is the same cluster respelt.
func (c *configured) leave(ctx context.Context, site *tfcluster.Site, limit tfcluster.Timeout, was, now object.State) bool {
	return site.Leave(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		live, err := on.Get(ctx, was.Ref)
		if err != nil || live.GetUID() == now.UID {
			return failure.Unless(err, failure.Gone)
		}
		return c.keeper.Delete(ctx, on.Client, was)
	})
}

// private is the framework's private state, whose type it does not export.
type private interface {
	GetKey(context.Context, string) ([]byte, diag.Diagnostics)
	SetKey(context.Context, string, []byte) diag.Diagnostics
}

// loadSecret gives the Secret's state, which Terraform withholds from a tainted resource.
func loadSecret(ctx context.Context, from private, secret ranchersecret.Secret, diagnostics *diag.Diagnostics) object.State {
	encoded, problems := from.GetKey(ctx, secretKey)
	if diagnostics.Append(problems...); encoded == nil {
		return secret.Recover()
	}
	state, err := object.DecodeState(encoded)
	if err != nil {
		tfcluster.Report(diagnostics, "Cannot use the state", err)
	}
	return state
}

// timeout reads one step of a timeouts block, which its own validators have checked.
func timeout(ctx context.Context, step string, read func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)) tfcluster.Timeout {
	given, _ := read(ctx, 0)
	return tfcluster.Timeout{Step: step, Given: given}
}

func warn(diagnostics *diag.Diagnostics, summary string, details []string) {
	for _, detail := range details {
		diagnostics.AddWarning(summary, detail)
	}
}

// entries gives a map's known strings, and reports whether that is all of it. A null entry counts as not set.
func entries(value types.Map) (known map[string]string, whole bool) {
	known, whole = map[string]string{}, !value.IsUnknown()
	for key, element := range value.Elements() {
		if text, _ := element.(types.String); text.IsUnknown() {
			whole = false
		} else if !text.IsNull() {
			known[key] = text.ValueString()
		}
	}
	return known, whole
}

// members is entries for the elements of a list or a set.
func members(elements []attr.Value) (known []string, whole bool) {
	whole = true
	for _, element := range elements {
		if text, _ := element.(types.String); text.IsUnknown() {
			whole = false
		} else if !text.IsNull() {
			known = append(known, text.ValueString())
		}
	}
	return known, whole
}

func values(texts []string) []attr.Value {
	elements := make([]attr.Value, len(texts))
	for i, text := range texts {
		elements[i] = types.StringValue(text)
	}
	return elements
}

func driftOf(paths ...string) types.List { return types.ListValueMust(types.StringType, values(paths)) }

// orNull gives null for an empty text, as an argument that was left out is.
func orNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}
