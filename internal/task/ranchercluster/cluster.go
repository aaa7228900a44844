// Package ranchercluster manages a Cluster of provisioning.cattle.io from the arguments of table rancher.Cluster.
//
// Rancher and its users write to a cluster too, and a needless write restarts nodes. So an update starts from the live
// object, and changes only what the configuration has changed or what has drifted:
//
//	arguments ─ the table ─ plain manifest ─ write-only values, parts ─ desired manifest ─┐
//	state ───── the table ─ plain manifest ─ their outlines, parts ──── previous manifest ┼─ merge ─ apply.Rewrite
//	                                                                    live object ──────┘
//
// Package provisioning has the rules, the warnings, the waits and the day-2 operations.
package ranchercluster

import (
	"context"
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/task/provisioning"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// Resource runs the steps of one cluster.
type Resource struct {
	// Scope is that of Rancher's own cluster.
	Scope *scope.Scope
	Parts []Part
}

// New gives a resource with the part that every cluster has, and with those given.
func New(in *scope.Scope, parts ...Part) Resource {
	return Resource{Scope: in, Parts: append([]Part{cloudConfigs{}, cloudProvider{}}, parts...)}
}

// Spec is what a plan or an apply asks for.
type Spec struct {
	// Config tells the planned values that someone wrote from those that were read back.
	Config, Planned schema.Value
	// Arguments have the write-only values, at the positions of Planned.
	Arguments schema.Value
	// IsReplaced says that the plan replaces the cluster.
	IsReplaced bool
}

// State is what a resource keeps. Its JSON is private state.
type State struct {
	Arguments schema.Value `json:"-"`
	Object    apply.State  `json:"-"`
	Drift     []string     `json:"-"`

	// WriteOnly has an entry for each write-only argument that was written, by the key of its slot.
	WriteOnly map[string]Written   `json:"writeOnly,omitempty"`
	Parts     map[string]PartState `json:"parts,omitempty"`
	Pending   provisioning.Pending `json:"pending,omitzero"`
}

// Revision changes with each write of write-only values, and is empty without any.
func (s State) Revision() string {
	revisions := []string{s.Object.Revision}
	for _, name := range slices.Sorted(maps.Keys(s.Parts)) {
		revisions = append(revisions, s.Parts[name].Revision)
	}
	return strings.Join(revisions, "")
}

// Ref names the cluster of the arguments, as far as they are known.
func Ref(arguments schema.Value) kube.Ref {
	namespace, _ := arguments["fleet_namespace"].(string)
	name, _ := arguments["name"].(string)
	return provisioning.Ref(namespace, name)
}

func (s *State) footprint() *scope.Footprint {
	if s == nil {
		return nil
	}
	return object.Footprint(&s.Object)
}

// plainManifest gives what a state's arguments say. Arguments that cannot be encoded say nothing.
func plainManifest(arguments, config schema.Value) map[string]any {
	manifest, _, _ := rancher.Cluster().Encode(schema.Change{Planned: arguments, Config: config})
	return manifest
}

// covered gives a manifest of the state's arguments with all that the last write laid over it.
func (s State) covered(plain map[string]any) map[string]any {
	full := clone(plain)
	for _, slot := range slotsOf(s.Arguments, plain) {
		if written, ok := s.WriteOnly[slot.key]; ok {
			slot.layOver(full, written.Outline)
		}
	}
	return withContributions(full, storedEffects(s.Parts))
}

// previous gives all that the state says is the resource's. What is merely left as the cluster has it, such as the
// quantity of an autoscaled pool, is not.
func (s State) previous() map[string]any {
	return s.covered(plainManifest(s.Arguments, rancher.Cluster().WithoutComputed(s.Arguments)))
}

// withOperationsOf gives a cluster with another's requests for day-2 operations.
func withOperationsOf(cluster, other map[string]any) map[string]any {
	cluster = clone(cluster)
	for _, path := range provisioning.OperationPaths {
		put(cluster, path, path.Get(other))
	}
	return cluster
}

// Delete deletes the cluster, waits until its machines are gone, and then has the parts clean up.
func (r Resource) Delete(ctx context.Context, prior State) error {
	if err := provisioning.Delete(ctx, r.Scope, prior.Object); err != nil {
		return err
	}
	return r.Scope.Delete(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		return r.visit(on.Client, &prior, prior.Arguments, nil).afterDelete(ctx)
	})
}
