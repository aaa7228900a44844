// Package tfobject is the Terraform side of whole objects: the lifecycle of every resource that stands for one, and the
// lookup that the data source and the ephemeral resource share. A type embeds [Lifecycle], and supplies its schema and
// a [Form].
package tfobject

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Drift is an attribute that Lifecycle keeps, where a type has it.
const Drift = "drift"

// Form is how a type spells an object in its attributes and its private state. One Form serves one Step.
type Form interface {
	// Recall gives the state of a resource that has a Prior. It is called first.
	Recall() (apply.State, error)
	// Import fills the empty State, and Refresh brings the prior one up to date, so that a plan shows each live value
	// beside the configured one.
	Import(seen apply.Observation) error
	Refresh(ctx context.Context, seen apply.Observation) error
	// Plan plans a create or an update. It hands the private state on untouched, because the delete of a replacement
	// gets whatever the plan of its create returned.
	Plan(ctx context.Context)
	// Compose gives what to write, Await waits as the configuration asks, and Save fills State from the last that was
	// seen of the object. Await gives that beside an error too. After a create whose reply was lost, nothing was seen.
	Compose(ctx context.Context, client *kube.Client) (apply.Spec, error)
	Await(ctx context.Context, client *kube.Client, result apply.Result) (*unstructured.Unstructured, error)
	Save(result apply.Result, last *unstructured.Unstructured) error
	// Keeps reports whether the prior object is to stay as it is when the resource gives it up.
	Keeps() bool
}

// Lifecycle has the Read, Plan, Create, Update and Delete of a server.Resource.
type Lifecycle struct {
	Form   func(*Step) Form
	Engine *apply.Engine
	// Timeout is the type's default, if it has one of its own.
	Timeout time.Duration
}

// Step is one call for one resource.
type Step struct {
	*server.Call
	Engine *apply.Engine
	Site   *lifecycle.Site
	// Stored is what Form.Recall gave, or nil without a Prior.
	Stored *apply.State

	form Form
}

func (l Lifecycle) begin(call *server.Call) *Step {
	step := &Step{Call: call, Engine: l.Engine, Site: lifecycle.For(call)}
	step.form = l.Form(step)
	return step
}

// resume is begin with the stored state, and reports whether that could be read.
func (l Lifecycle) resume(call *server.Call) (*Step, bool) {
	step := l.begin(call)
	if call.Prior != nil {
		stored, err := step.form.Recall()
		if step.Stored = &stored; err != nil {
			lifecycle.Report(&call.Diagnostics, "Cannot read the state", err)
		}
	}
	return step, !call.Diagnostics.HasError()
}

// Read implements server.Resource.
func (l Lifecycle) Read(ctx context.Context, call *server.Call) {
	step, ok := l.resume(call)
	if !ok {
		return
	}
	refreshed := step.Site.Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := l.Engine.Read(ctx, on.Client, *step.Stored)
		if disowned, ok := errors.AsType[*apply.DisownedError](err); ok {
			call.Diagnostics.AddWarning("Object has another owner", "On "+disowned.Error()+".")
		}
		if err != nil {
			return err
		}
		seen.State = seen.State.WithDrawnOwner(seen.Live)
		step.record(seen.State, seen.Drift)
		return step.form.Refresh(ctx, seen)
	})
	if refreshed == lifecycle.Gone {
		call.State = nil
	}
}

// record sets the identity and the computed attributes that all types have in common.
func (s *Step) record(state apply.State, drifted []string) {
	Identify(s.Call, state.Ref)
	if state.Owner != "" {
		s.State.SetString(lifecycle.OwnerID, state.Owner)
	}
	s.State.SetRevision(state.Revision)
	s.SetDrift(drifted)
}

// SetDrift lists the drifted paths in State.
func (s *Step) SetDrift(paths []string) {
	if s.State.Has(Drift) {
		s.State.Set(Drift, tfvalue.StringList(paths))
	}
}

// Drifted reports whether the prior state lists any drift.
func (s *Step) Drifted() bool {
	return s.Prior != nil && s.Prior.Has(Drift) && len(tfvalue.Elements(s.Prior.Get(Drift))) > 0
}
