package ranchercluster

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/typed/schema"
)

// Part is something that a cluster needs outside its own object, such as a Secret, and that the object refers to.
// A part keeps nothing between calls but Visit.State. Every step calls every part, configured or not.
type Part interface {
	// Name is the key of its state.
	Name() string
	// Read refreshes its state, and names what has drifted. If the cluster is gone, the resource stays in the state until
	// no part has private state left.
	Read(ctx context.Context, visit Visit) (drift []string, err error)
	// Plan tells what BeforeWrite would do, and writes nothing. Its contribution may have schema.Unknown in it.
	Plan(ctx context.Context, visit Visit) (Effect, error)
	// BeforeWrite makes what the cluster is about to refer to. Its state is saved beside an error too.
	BeforeWrite(ctx context.Context, visit Visit) (Effect, error)
	// AfterWrite runs once the cluster is written and its wait has succeeded. Until it has, Plan must ask for an update.
	AfterWrite(ctx context.Context, visit Visit) error
	// AfterDelete runs once the cluster is gone, and after a create that has not made one. It leaves what a namesake needs.
	AfterDelete(ctx context.Context, visit Visit) error
}

// Visit is what a part is given.
type Visit struct {
	Scope *scope.Scope
	// Client reaches Rancher's own cluster.
	Client *kube.Client
	// Owner is the resource's owner id, and empty in the plan of a create.
	Owner string
	// Arguments are the planned ones with their write-only values, and in a refresh or a destroy the state's.
	Arguments schema.Value
	// Live is the cluster, or nil if there is none. It must not be changed.
	Live *unstructured.Unstructured
	// State is the part's to change. StateMayBeLost says that the resource may be tainted, and so have none.
	State          *PartState
	StateMayBeLost bool
}

// PartState is kept in private state, and so must hold no secret.
type PartState struct {
	Private json.RawMessage `json:"private,omitempty"`
	// Revision goes into the resource's. Only a part that takes write-only values has one.
	Revision string `json:"revision,omitempty"`
	// Contribution is the JSON of the last Effect.Contribution. The resource sets it.
	Contribution string `json:"contribution,omitempty"`
}

// Effect is what a part does to a write.
type Effect struct {
	// Contribution is a partial Cluster without secrets, which is merged over the configured one. An entry of
	// machineSelectorConfig merges with the configured entry of the same selector, or is added.
	Contribution map[string]any
	// Change is what the part's own objects need.
	Change change.Kind
	// NewCloudConfig says that a Secret behind a cloud-provider-config may get other bytes, which restarts nodes.
	NewCloudConfig bool
}

// visits calls all parts for one step.
type visits struct {
	Visit
	parts []Part
	// states starts as a copy of the prior ones.
	states map[string]PartState
}

func (r Resource) visit(client *kube.Client, prior *State, arguments schema.Value, live *unstructured.Unstructured) *visits {
	v := &visits{Visit: Visit{Scope: r.Scope, Client: client, Arguments: arguments, Live: live}, parts: r.Parts, states: map[string]PartState{}}
	if prior != nil {
		v.Owner, v.StateMayBeLost = prior.Object.Owner, prior.Object.NeedsRead && !prior.Object.Imported
		maps.Copy(v.states, prior.Parts)
	}
	return v
}

func (v *visits) each(call func(Part, Visit) error) error {
	for _, part := range v.parts {
		visit := v.Visit
		visit.State = new(v.states[part.Name()])
		err := call(part, visit)
		v.states[part.Name()] = *visit.State
		if reflect.ValueOf(*visit.State).IsZero() {
			delete(v.states, part.Name())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *visits) read(ctx context.Context) (drift []string, err error) {
	err = v.each(func(part Part, visit Visit) error {
		found, err := part.Read(ctx, visit)
		drift = append(drift, found...)
		return err
	})
	return drift, err
}

// effects calls Plan or BeforeWrite, and gives each part's effect by its name.
func (v *visits) effects(ctx context.Context, step func(Part, context.Context, Visit) (Effect, error)) (map[string]Effect, error) {
	effects := map[string]Effect{}
	err := v.each(func(part Part, visit Visit) (err error) {
		effects[part.Name()], err = step(part, ctx, visit)
		return err
	})
	return effects, err
}

// noteContributions is for effects that the cluster has got.
func (v *visits) noteContributions(effects map[string]Effect) {
	_ = v.each(func(part Part, visit Visit) error {
		visit.State.Contribution = ""
		if contribution := effects[part.Name()].Contribution; contribution != nil {
			visit.State.Contribution, _ = document.EncodeJSON(contribution) // Plain values always encode.
		}
		return nil
	})
}

func (v *visits) afterWrite(ctx context.Context) error {
	return v.each(func(part Part, visit Visit) error { return part.AfterWrite(ctx, visit) })
}

func (v *visits) afterDelete(ctx context.Context) error {
	return v.each(func(part Part, visit Visit) error { return part.AfterDelete(ctx, visit) })
}

func (v *visits) haveRemains() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(v.states)), func(state PartState) bool { return state.Private != nil })
}

// storedEffects gives the contributions that the parts last made.
func storedEffects(states map[string]PartState) map[string]Effect {
	effects := map[string]Effect{}
	for name, state := range states {
		contribution, _ := schema.JSONObject.ParseObject(state.Contribution) // A damaged one counts as none.
		effects[name] = Effect{Contribution: contribution}
	}
	return effects
}

func withContributions(manifest map[string]any, effects map[string]Effect) map[string]any {
	for _, name := range slices.Sorted(maps.Keys(effects)) {
		manifest = merger{verbatim: true}.fields(nil, manifest, nil, effects[name].Contribution)
	}
	return manifest
}
