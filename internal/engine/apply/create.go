package apply

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

const (
	// noSuchVersion turns an apply into a create: the server ignores the resourceVersion of a new object, and refuses
	// to change an existing one that has another. That spares each create a GET, and the race that would follow it.
	noSuchVersion = "9223372036854775807"

	// These are the API server's own rules for generateName.
	suffixLength  = 5
	longestPrefix = 63 - suffixLength
)

// vacancyWait is how long a create waits for another resource's object to go. When a resource changes its address, the
// CLI starts its create and its destroy side by side.
const vacancyWait = 3 * time.Second

// Create makes the object, once its kind and namespace are there. If the name is taken, it finishes its own half-done
// work, adopts the object if the spec allows that, and otherwise gives an *ExistsError.
func Create(ctx context.Context, client *kube.Client, spec Spec) (WriteResult, error) {
	ref, err := locate(ctx, client, spec)
	if err != nil {
		return WriteResult{}, err
	}
	if spec.secrets() != nil {
		if err := (State{CompanionNamespace: spec.CompanionNamespace}).store(client).Require(ctx, ref.Namespace); err != nil {
			return WriteResult{}, err
		}
	}
	spec.Owner = cmp.Or(spec.Owner, run.NewOwnerID())
	c := creation{client: client, ref: ref, spec: spec, started: time.Now()}
	err = edit(ctx, client, ref, func() error { return c.attempt(ctx) })
	return c.result, err
}

// creation is one Create.
type creation struct {
	client  *kube.Client
	ref     kube.Ref
	spec    Spec
	started time.Time
	// result outlives a failed attempt, which may have written something.
	result WriteResult
}

func (c *creation) attempt(ctx context.Context) error {
	w := newWrite(c.client, c.ref, State{}, c.spec)
	err := c.createOrTakeOver(ctx, w)
	if failure.IsInconclusive(ctx, err) && !c.result.Written {
		w.state.NeedsRead = true
		c.result = WriteResult{State: w.state, Written: true}
	}
	return err
}

func (c *creation) createOrTakeOver(ctx context.Context, w *write) error {
	body := w.withSecrets(w.body())
	body.Object = record.Announce(body.Object, w.holder(), record.Leaves(w.secrets, true))
	body.SetResourceVersion(noSuchVersion)
	live, err := c.client.Apply(ctx, body, w.options(false, false))
	if err == nil {
		recorded, err := w.recordSecrets(ctx, live)
		c.result = w.result(cmp.Or(recorded, live))
		return err
	}
	if !apierrors.IsConflict(err) {
		return err
	}
	if live, err = c.client.Get(ctx, c.ref); failure.Is(err, failure.Gone) {
		return retry.Later(err)
	} else if err != nil {
		return err
	}
	return c.handleExisting(ctx, live)
}

// handleExisting decides about the object that a create found under its name.
func (c *creation) handleExisting(ctx context.Context, live *unstructured.Unstructured) error {
	if err := checkMark(c.client, live); err != nil {
		return err
	}
	owner := OwnerOf(live)
	prior := State{Ref: c.ref, UID: live.GetUID(), Owner: c.spec.Owner, CompanionNamespace: c.spec.CompanionNamespace}
	switch {
	case live.GetDeletionTimestamp() != nil:
		return retry.Later(fmt.Errorf("cluster %q: an earlier %s is still being deleted%s", c.client.Name(), c.ref, heldBy(live)))
	case owner == c.spec.Owner, run.Resumes(owner):
		return c.writeOver(ctx, newWrite(c.client, c.ref, prior, c.spec), live)
	case c.spec.Adopt:
		return c.adopt(ctx, prior, live)
	}
	exists := &ExistsError{Cluster: c.client.Name(), Ref: c.ref, Owner: owner}
	// For what holds data, a refusal is better than a turn after the destroy.
	mayGo := owner != "" && !isPrecious(c.ref)
	if mayGo && time.Since(c.started) < vacancyWait {
		return retry.Later(exists)
	}
	run.NoteWanted(c.client, c.ref)
	return exists
}

func (c *creation) adopt(ctx context.Context, prior State, live *unstructured.Unstructured) error {
	ledger, err := prior.store(c.client).Open(ctx, live, record.CompanionIfAllowed)
	if err != nil {
		return err
	}
	prior.Adopted = true
	sharer := OwnerOf(live)
	for _, twin := range ledger.WithSameSpec(prior.Owner, c.spec.digest()) {
		if run.Resumes(twin.ID) {
			prior.Manager = twin.Manager
		} else {
			sharer = twin.ID
		}
	}
	err = c.writeOver(ctx, newWrite(c.client, c.ref, prior, c.spec), live)
	if err == nil && sharer != "" && run.ResumeAdvice(sharer) != "" {
		c.result.Warnings = []string{fmt.Sprintf("On cluster %q, another Farrier resource has created or adopted %s too. "+
			"What they share stays until the last of them is destroyed.\n\n%s", c.client.Name(), c.ref, run.ShareAdvice(sharer))}
	}
	return err
}

// writeOver leaves a result after a failure too, since only a destroy can take back what has been written.
func (c *creation) writeOver(ctx context.Context, w *write, live *unstructured.Unstructured) error {
	written, err := w.over(ctx, live)
	if !isFinal(err) || w.state.marks(live) {
		c.result = w.result(cmp.Or(written, live))
	}
	return err
}

// edit is run.Edit, and also waits for a namespace that is not there yet or is still being deleted.
func edit(ctx context.Context, client *kube.Client, ref kube.Ref, attempt func() error) error {
	return run.Edit(ctx, client, ref, func(bool) error {
		err := attempt()
		if kube.NamespaceMissing(err) || apierrors.HasStatusCause(err, "NamespaceTerminating") {
			return retry.Later(err)
		}
		return err
	})
}
