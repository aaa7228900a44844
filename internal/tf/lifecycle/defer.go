package lifecycle

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/server"
)

// A failed write makes the CLI hold back every instance of what depends on it, on all clusters. So a deferred write
// succeeds, and the CLI then insists that the state is what was planned. The state that is true of the cluster goes
// into private state, and the first refresh that reaches the cluster puts it back. The plan then shows the change again.

const deferralVersion = 1

// deferralPrefix tells a deferral from a type's own private state without decoding either.
const deferralPrefix = `{"deferral":`

// deferral is the private state of a resource whose cluster was last found unreachable. Until a refresh reaches that,
// nothing is written. It is the refresh that decides, because only its private state reaches both the plan that the
// user sees and the one that the CLI makes during apply, and the two must agree.
type deferral struct {
	Version int `json:"deferral"`
	// Uncreated says that the create was deferred, so nothing exists.
	Uncreated bool `json:"uncreated,omitempty"`
	// Applied holds the attributes in which the true state differs.
	Applied server.Stored `json:"applied,omitempty"`
	// Private is the type's own.
	Private []byte `json:"private,omitempty"`
}

// decodeDeferral gives nil if there is none. The create of a replacement is handed that of the instance it replaces,
// which is not its own.
func decodeDeferral(call *server.Call) (d *deferral, ok bool) {
	if call.Prior == nil || !bytes.HasPrefix(call.Private, []byte(deferralPrefix)) {
		return nil, true
	}
	d = &deferral{}
	err := versioned.DecodePrivate(call.Private, d, &d.Version, deferralVersion)
	Report(&call.Diagnostics, "Cannot read the state", err)
	return d, err == nil
}

func (d deferral) encode() []byte {
	d.Version = deferralVersion
	encoded, _ := json.Marshal(d) // Applied is valid JSON, and the rest are plain values.
	return encoded
}

func (d *deferral) isUncreated() bool { return d != nil && d.Uncreated }

func (d *deferral) hasPendingWrite() bool { return d.Uncreated || len(d.Applied) > 0 }

// restore makes call what it would be if nothing had been deferred.
func (d *deferral) restore(call *server.Call) {
	if d == nil {
		return
	}
	call.Prior = call.Prior.Clone()
	call.Prior.Load(d.Applied)
	call.Private = d.Private
}

// readUncreated gives Gone as soon as the cluster answers, or is no longer waited for, so that the create is planned.
func readUncreated(ctx context.Context, in *scope.Scope) error {
	// Whatever else is wrong with the cluster is for the plan of the create to report.
	_ = in.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		_, err := on.Do(ctx, kube.Request{Method: http.MethodGet, Path: "/version"})
		return err
	})
	if in.IsDeferred {
		return nil
	}
	return failure.New(failure.Gone, "the resource was never created")
}

// planDeferred plans any change as an update, which apply defers. A replacement would start with a destroy, and that
// cannot be deferred without an error.
func (r Resource[State, Spec, Plan]) planDeferred(ctx context.Context, call *server.Call, d *deferral) {
	call.Replace = nil
	isUnchanged := call.State.Same(call.Prior)
	if !isUnchanged && !d.hasPendingWrite() {
		isUnchanged = r.isEquivalent(ctx, call, d)
	}
	if isUnchanged {
		call.State = call.Prior.Clone()
		if d.hasPendingWrite() {
			warnPending(call)
		}
		return
	}
	if call.State.Has(server.Revision) && call.State.IsNull(server.Revision) {
		call.PlanRevision()
	}
	name := call.Prior.String(Cluster)
	call.Diagnostics.AddWarning(deferredSummary(name), fmt.Sprintf(
		"Cluster %q did not answer when it was last asked, so apply will write nothing there. %s It may then turn out to be a replacement.", name, deferredAdvice))
}

// isEquivalent asks the type whether arguments that differ from the state's mean the same, such as "1000m" and "1".
func (r Resource[State, Spec, Plan]) isEquivalent(ctx context.Context, call *server.Call, d *deferral) bool {
	trial := *call
	trial.State, trial.Private, trial.Diagnostics = call.State.Clone(), d.Private, nil
	step := newStep(&trial, r.options)
	step.Scope.IsDeferred = true
	r.plan(ctx, step)
	return trial.State.Same(call.Prior)
}

// deferAgain is the update of a resource that has a deferral.
func (r Resource[State, Spec, Plan]) deferAgain(step *Step, d *deferral) {
	var applied *server.Values
	if !d.Uncreated {
		applied = step.Prior.Clone()
		applied.Load(d.Applied)
	}
	step.Scope.Defer(step.Scope.Prior)
	r.deferWrite(step.Call, applied, d.Private)
	warnDeferred(step.Call, step.Scope.Prior.Name, fmt.Errorf("cluster %q did not answer when it was last asked", step.Scope.Prior.Name))
}

// deferWrite saves the plan as the state. applied and private are what is true of the cluster, and applied is nil if
// nothing was created.
func (r Resource[State, Spec, Plan]) deferWrite(call *server.Call, applied *server.Values, private []byte) {
	call.State = call.Planned.Clone()
	call.State.ResolveUnknowns(call.Prior)
	if r.options.CompleteDeferred != nil {
		r.options.CompleteDeferred(call)
	}

	d := deferral{Uncreated: applied == nil}
	if applied != nil {
		d.Applied, d.Private = applied.StoreUnlike(call.State), private
	}
	// The user's next step is to remove the resource, and its destroy must then spare the object.
	if call.State.Has(onDestroy) && call.State.String(onDestroy) == "keep" {
		delete(d.Applied, onDestroy)
	}
	call.Private = d.encode()
}

const onDestroy = "on_destroy"

const deferredAdvice = "The first plan that refreshes this resource and reaches the cluster shows the change again, and its apply makes it."

// deferredSummary has the cluster's name, because the CLI shows only the first of the warnings that share a summary.
func deferredSummary(cluster string) string {
	return fmt.Sprintf("Change deferred on cluster %q", cluster)
}

func warnDeferred(call *server.Call, name string, cause error) {
	call.Diagnostics.AddWarning(deferredSummary(name),
		fmt.Sprintf("%s\n\nThe change is only recorded in the state. %s", failure.Sentence(cause), deferredAdvice))
}

func warnPending(call *server.Call) {
	name := call.Prior.String(Cluster)
	call.Diagnostics.AddWarning(deferredSummary(name), "An earlier apply deferred a change of this resource, and it is still to be made. "+deferredAdvice)
}
