package restart

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/wait"
	"terraform-provider-farrier/internal/run"
)

// Spec says what to restart, and what to wait for then.
type Spec struct {
	Target Target
	Wait   wait.Spec
}

// Pending is the step that a restart has yet to finish. It is empty once there is none.
type Pending string

const (
	PendingRestart Pending = "restart"
	PendingWait    Pending = "wait"
)

// Restart is one restart of a target, and how far it has come.
type Restart struct {
	ID string
	// Done lists the workloads that have been restarted. Their annotation cannot say so for long, since a rollback or
	// another resource's restart overwrites it.
	Done    []kube.Ref
	Pending Pending
}

// New gives a restart that is like no other.
func New() *Restart { return &Restart{ID: strings.ToLower(rand.Text()), Pending: PendingRestart} }

// remaining gives those of the workloads that are still to be restarted.
func (r *Restart) remaining(workloads []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(workloads), func(live *unstructured.Unstructured) bool { return slices.Contains(r.Done, kube.RefOf(live)) })
}

// Run takes the restart from where it is to its end, and tells progress of each step. After an error it can be run again.
func (r *Restart) Run(ctx context.Context, client *kube.Client, spec Spec, progress func(string)) (warnings []run.Warning, err error) {
	if r.Pending == PendingRestart {
		warnings, err = r.restartAll(ctx, client, spec.Target, progress)
		if err != nil {
			return warnings, err
		}
		r.Pending = PendingWait
	}
	if r.Pending == PendingWait && !spec.Wait.IsZero() {
		for _, ref := range r.Done {
			progress("Waiting for " + ref.String())
			if err := await(ctx, client, ref, spec.Wait); err != nil {
				return warnings, err
			}
		}
	}
	r.Pending = ""
	return warnings, nil
}

func (r *Restart) restartAll(ctx context.Context, client *kube.Client, target Target, progress func(string)) ([]run.Warning, error) {
	workloads, err := target.find(ctx, client)
	switch {
	case err != nil:
		return nil, err
	case len(workloads) == 0 && target.Selector == "":
		return nil, fmt.Errorf("cluster %q has no %s to restart; check its kind, namespace and name", client.Name(), target)
	case len(workloads) == 0:
		return []run.Warning{describeMissing(client, target)}, nil
	}

	for _, live := range r.remaining(workloads) {
		ref := kube.RefOf(live)
		_, err := Workload(ctx, client, ref, Annotation, r.ID)
		if failure.Is(err, failure.Gone) {
			continue // Its pods have gone with it.
		}
		if err != nil {
			return nil, err
		}
		r.Done = append(r.Done, ref)
		progress("Restarted " + ref.String())
	}
	return describeHoldUps(client, workloads), nil
}

// await passes over a workload that is gone or paused, since no wait for it could end.
func await(ctx context.Context, client *kube.Client, ref kube.Ref, spec wait.Spec) error {
	live, err := client.Get(ctx, ref)
	if err != nil || isPaused(live) {
		return failure.Unless(err, failure.Gone)
	}
	spec.Sensitive = true // Its owner may have given it write-only values.
	_, err = spec.Await(ctx, client, ref, live)
	return err
}
