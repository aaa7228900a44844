package model_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

func TestAnObjectLivesExactlyAsLongAsAResourceHasIt(t *testing.T) {
	play(t, func(h *history) model { return &owners{history: h} })
}

// owners is one object that any number of resources describe in the same words, but for its password. They stand for
// two states, and for the instances that create_before_destroy has deposed.
type owners struct {
	*history
	instances []*instance
	// uid and password are what the object must have while there is an instance.
	uid      types.UID
	password string
}

type instance struct {
	spec  apply.Spec
	state apply.State
}

func (o *owners) actions() []func() {
	return []func(){o.create, o.create, o.destroy, o.update, o.restore}
}

func (o *owners) get() *unstructured.Unstructured {
	return cluster.Get(o.T, "v1", "ConfigMap", o.namespace, "shared")
}

func (o *owners) create() {
	first, password := len(o.instances) == 0, fmt.Sprint(canary, o.IntN(1000))
	spec := apply.Spec{
		Object: o.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: %s}, data: {mode: same}}`, o.namespace),
		Adopt:  !o.oneIn(5),
	}
	// An adopter that brings a password must meet the one of a living resource.
	if first || o.oneIn(4) && o.keeper() != nil {
		spec.WriteOnly = o.parse(`{data: {password: %s}}`, password)
	}
	o.Logf("create, adopt = %t, with a password: %t", spec.Adopt, spec.WriteOnly != nil)
	mustSucceed := first || spec.Adopt && spec.WriteOnly == nil
	killed := spec
	killed.Owner = run.NewOwnerID()
	if mustSucceed && o.maybeKilled(func(ctx context.Context, client *kube.Client) { _, _ = apply.Create(ctx, client, killed) }) {
		o.resume(killed.Owner)
	}

	result, err := apply.Create(o.Context(), o.client(), spec)
	_, exists := errors.AsType[*apply.ExistsError](err)
	_, disagrees := errors.AsType[*record.ConflictError](err)
	switch {
	case mustSucceed:
		o.must(err)
		o.instances = append(o.instances, &instance{spec, result.State})
	case !exists && !disagrees:
		o.Fatalf("a create over another resource's object or password gave %v", err)
	case result.Written:
		o.must(deleteObject(o.Context(), o.client(), result.State)) // It is tainted.
	}
	if first {
		o.uid, o.password = result.State.UID, password
	}
}

// keeper gives the instance that has the password, if it is still there.
func (o *owners) keeper() *instance {
	if len(o.instances) > 0 && o.instances[0].spec.WriteOnly != nil {
		return o.instances[0]
	}
	return nil
}

func (o *owners) update() {
	keeper := o.keeper()
	if keeper == nil {
		return
	}
	o.Log("the password changes")
	o.password = fmt.Sprint(canary, o.IntN(1000))
	keeper.spec.WriteOnly = o.parse(`{data: {password: %s}}`, o.password)
	o.maybeKilled(func(ctx context.Context, client *kube.Client) {
		_, _ = apply.Update(ctx, client, keeper.state, keeper.spec)
	})
	result, err := apply.Update(o.Context(), o.client(), keeper.state, keeper.spec)
	o.must(err)
	keeper.state = result.State
}

func (o *owners) destroy() {
	if len(o.instances) == 0 {
		return
	}
	at := o.IntN(len(o.instances))
	gone, state := o.instances[at], o.instances[at].state
	if o.oneIn(3) {
		// The destroy of a tainted resource gets no private state.
		gone.spec.Owner = state.Owner
		state = apply.Recover(gone.spec, state.UID)
	}
	o.Logf("destroy %d of %d, tainted: %t", at+1, len(o.instances), state.NeedsRead)
	o.maybeKilled(func(ctx context.Context, client *kube.Client) { _ = deleteObject(ctx, client, state) })
	o.must(deleteObject(o.Context(), o.client(), state))
	o.instances = slices.Delete(o.instances, at, at+1)
}

func (o *owners) restore() {
	if len(o.instances) > 0 {
		o.Log("restored from a backup")
		o.uid = cluster.Restore(o.T, o.get()).GetUID()
	}
}

func (o *owners) check() {
	live := o.get()
	if len(o.instances) == 0 {
		if live != nil {
			o.Fatal("the object has outlived the last resource")
		}
		return
	}
	if live == nil || live.GetUID() != o.uid {
		o.Fatal("the object of a living resource was deleted")
	}
	if got := sandbox.Field(live, "data", "password"); got != o.password {
		o.Fatalf("the password is %v, and its resource wrote %s", got, o.password)
	}
	o.expectNoWrite(o.get, func() {
		for i, each := range o.instances {
			seen, err := apply.Read(o.Context(), o.client(), each.state)
			if err != nil || len(seen.Drift) > 0 {
				o.Fatalf("the refresh of instance %d gives drift %v, %v", i+1, seen.Drift, err)
			}
			each.state = seen.State
			o.expectNoLeak(live, string(seen.State.Encode()), seen.Current)
		}
	})
}

func (o *owners) finish() {
	for len(o.instances) > 0 {
		o.destroy()
		o.check()
	}
}

// deleteObject is apply.Delete without its warning.
func deleteObject(ctx context.Context, client *kube.Client, state apply.State) error {
	_, err := apply.Delete(ctx, client, state, "")
	return err
}
