// Package tfpatch is the lifecycle of every resource that is a patch: farrier_patch, and the typed fronts such as
// farrier_labels. A type embeds [Lifecycle], and supplies its schema and a [Form].
package tfpatch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// engine is one for the process, since patches of all types must know of each other.
var engine = patch.Engine{ConflictWait: 3 * time.Second}

// Form is what sets one type of patch apart from the others.
type Form interface {
	// Decode reads a configuration or a state. Only a configuration can have unknowns, which it reports.
	Decode(values *server.Values) (patch.Spec, Unknown, error)
	// Show writes drift into the arguments of state, so that a plan shows each live value beside the configured one.
	// current is the spec's Patch with the live values in it, and nil for a list entry that the object lacks. The
	// lifecycle undoes this before the next Decode.
	Show(state *server.Values, current any)
}

// Unknown says how much of a configuration is not known until apply.
type Unknown int

const (
	// Nothing is unknown.
	Nothing Unknown = iota
	// WriteOnly means only the write-only patch, which the spec then leaves nil.
	WriteOnly
	// Arguments means anything else that the spec needs.
	Arguments
)

// Lifecycle has the Read, Plan, Create, Update and Delete of a server.Resource.
type Lifecycle struct{ Form Form }

// The computed attributes.
const (
	holderID = "holder_id"
	targets  = "targets"
	drift    = "drift"
)

// Attributes are those that every patch has, cluster among them. They are in the state and not private, because a
// create that fails loses its private state and must still be undone.
func Attributes() []*tfprotov6.SchemaAttribute {
	return append(lifecycle.RawAttributes(),
		server.Computed(holderID, tftypes.String, "This resource's name in the record that Farrier keeps in the cluster."),
		server.Computed(targets, tftypes.Map{ElementType: tftypes.String}, "The uid of each patched object, by `namespace/name`."),
		server.Computed(drift, tftypes.List{ElementType: tftypes.String}, "The paths that have drifted, without their values. Empty after an apply."),
	)
}

// Read implements server.Resource.
func (l Lifecycle) Read(ctx context.Context, call *server.Call) {
	refreshed := lifecycle.For(call).Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		prior, err := l.recall(call)
		if err != nil {
			return err
		}
		report, err := engine.Read(ctx, on.Client, prior.state, prior.spec)
		if err != nil {
			return err
		}
		prior.values.Copy(call.State, lifecycle.Resolved)
		call.State, prior.private.Applied = prior.values, nil
		if report.Current != nil {
			call.State = prior.values.Clone()
			l.Form.Show(call.State, report.Current)
			prior.private.Applied = prior.values.Unlike(call.State)
		}
		if !maps.Equal(report.State.Patched, prior.state.Patched) || report.State.Revision != prior.state.Revision {
			store(call.State, report.State)
		}
		setDrift(call.State, report.Drift)
		call.Private = prior.private.encode()
		return nil
	})
	if refreshed == lifecycle.Gone {
		call.State = nil
	}
}

// Plan implements server.Resource. It never replaces: apply gives an old target its values back.
func (l Lifecycle) Plan(ctx context.Context, call *server.Call) {
	site := lifecycle.For(call)
	if call.State == nil {
		site.Foresee(ctx, nil)
		return
	}
	prior, err := l.recall(call)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot plan", err)
		return
	}
	spec, unknown, err := l.Form.Decode(call.Config)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Invalid patch", err)
		return
	}
	if unknown == WriteOnly {
		spec.WriteOnly = map[string]any{}
	}

	setDrift(call.State, nil)
	update := !call.State.Same(call.Prior) || prior.private.Unfinished || unknown == Arguments || unknown == WriteOnly && spec.WriteOnlyVersion == ""
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		if unknown == Arguments {
			return nil
		}
		verdict, err := engine.Plan(ctx, on.Client, prior.state, spec, unknown == WriteOnly)
		if update = update || verdict.Update; err == nil && verdict.Update && !verdict.SameCluster && site.Elsewhere(on) && len(prior.state.Patched) > 0 {
			site.WarnOfMove("The patch of " + spec.String())
		}
		warn(call, verdict.Warnings)
		return err
	})
	if !update && !outlook.Unsettled {
		return
	}
	// Terraform plans again during apply, and calls it a bug if a value is unknown only then. The cluster may be away by
	// that time, or rebuilt.
	call.State.SetUnknown(targets, lifecycle.Resolved)
	call.PlanRevision()
	if prior.state.OwnerID == "" {
		call.State.SetUnknown(holderID)
	}
}

// Create implements server.Resource.
func (l Lifecycle) Create(ctx context.Context, call *server.Call) { l.write(ctx, call, "create") }

// Update implements server.Resource.
func (l Lifecycle) Update(ctx context.Context, call *server.Call) { l.write(ctx, call, "update") }

func (l Lifecycle) write(ctx context.Context, call *server.Call, step string) {
	site, limit := lifecycle.For(call), timeout(call.Planned, step)
	var prior remembered
	var next patch.State
	var elsewhere bool
	done := site.Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		spec, _, err := l.Form.Decode(call.Arguments())
		if err != nil {
			return err
		}
		if prior, err = l.recall(call); err != nil {
			return err
		}
		result, err := engine.Apply(ctx, on.Client, prior.state, spec)
		next, elsewhere = result.State, site.Elsewhere(on)
		warn(call, result.Warnings)
		return err
	})
	patched := slices.Collect(maps.Values(next.Patched))
	// One object in common shows that the cluster was only respelt, and its old name may not even be declared any more.
	if slices.ContainsFunc(slices.Collect(maps.Values(prior.state.Patched)), func(uid string) bool { return slices.Contains(patched, uid) }) {
		elsewhere = false
	}
	if done && elsewhere {
		// It may still be the same cluster, so what has just been patched is spared.
		done = site.Leave(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error { return release(ctx, call, on, prior, patched) })
	}

	// After a failure there is something to save only if an object may hold something of ours.
	if !done && (len(next.Patched) == 0 || elsewhere) {
		return
	}
	kept := private{Copies: next.Copies}
	if !done {
		call.SaveOnError, kept.Unfinished = true, true
		if prior.state.OwnerID == "" {
			kept.Predecessor, kept.Imported = prior.state.Predecessor, prior.state.Imported
		} else if prior.state.Target == next.Target {
			call.State = prior.values
		}
	}
	store(call.State, next)
	call.Private = kept.encode()
}

// Delete implements server.Resource.
func (l Lifecycle) Delete(ctx context.Context, call *server.Call) {
	lifecycle.For(call).Destroy(ctx, timeout(call.Prior, "delete"), func(ctx context.Context, on *cluster.Cluster) error {
		prior, err := l.recall(call)
		if err != nil {
			return err
		}
		return release(ctx, call, on, prior, nil)
	})
}

func release(ctx context.Context, call *server.Call, on *cluster.Cluster, prior remembered, spare []string) error {
	if prior.spec.Keep {
		return engine.Keep(ctx, on.Client, prior.state, spare...)
	}
	warnings, err := engine.Revert(ctx, on.Client, prior.state, spare...)
	warn(call, warnings)
	return err
}

func timeout(values *server.Values, step string) lifecycle.Timeout {
	if !values.Has("timeouts") {
		return lifecycle.Timeout{Step: step}
	}
	return lifecycle.TimeoutOf(values, step)
}

func warn(call *server.Call, warnings []patch.Warning) {
	for _, warning := range warnings {
		call.Diagnostics.AddWarning(warning.Summary, warning.Detail)
	}
}

func setDrift(values *server.Values, paths []string) {
	if len(paths) > 0 || values.IsNull(drift) || len(tfvalue.Elements(values.Get(drift))) > 0 {
		values.Set(drift, tfvalue.StringList(paths))
	}
}
