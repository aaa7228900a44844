package typed

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
)

func (r *resource) Create(ctx context.Context, call *tfraw.Call) { r.apply(ctx, call, "create") }

func (r *resource) Update(ctx context.Context, call *tfraw.Call) { r.apply(ctx, call, "update") }

func (r *resource) apply(ctx context.Context, call *tfraw.Call, step string) {
	c, ok := r.changeOf(call)
	if !ok {
		return
	}
	c.planned = r.read(call, call.Planned)
	site := tfcluster.For(call)
	isNew := false
	site.Write(ctx, r.timeout(call.Planned, step), func(ctx context.Context, on *cluster.Cluster) error {
		result, written, err := c.send(ctx, on.Client, call.Prior != nil && call.Prior.IsNull(tfcluster.Name))
		for _, warning := range result.Warnings {
			call.Diagnostics.AddWarning("Object taken over", warning)
		}
		if result.Live == nil {
			return err
		}
		// From here on the object exists, so it is saved even if it never becomes ready.
		last := result.Live
		isNew = last.GetUID() != c.stored.object.UID
		if err == nil {
			last, err = r.kind.Await(ctx, on.Client, c.planned, result.Live, isNew)
		}
		result.State.Unready = err != nil
		return errors.Join(err, c.save(call, result, last, written))
	})
	if c.prior != nil && isNew {
		left := site.Leave(ctx, r.timeout(call.Prior, "delete"), func(ctx context.Context, on *cluster.Cluster) error {
			return r.remove(ctx, call, on.Client, c.stored.object)
		})
		call.SaveOnError = call.SaveOnError && left
	}
}

// send creates or updates the object. It also returns the fields for Memory.Written.
func (c *change) send(ctx context.Context, client *kube.Client, moved bool) (object.Result, map[string]bool, error) {
	live, err := c.existing(ctx, client)
	if err != nil {
		return object.Result{}, nil, err
	}
	spec, written, err := c.spec(live)
	if err != nil {
		return object.Result{}, nil, err
	}
	if c.prior == nil {
		result, err := c.engine.Create(ctx, client, spec)
		return result, written, err
	}

	state := c.stored.object
	if state.Inherited {
		// hashicorp's provider reads everybody's labels into state, whereas an import has kept only the maker's.
		taken := c.kind.Shape().Overlay(c.prior, c.planned, moved)
		if state.Applied, _, err = c.kind.Manifest(shape.Write{Planned: taken, Config: c.config}); err != nil {
			return object.Result{}, nil, err
		}
	}
	result, err := c.engine.Update(ctx, client, state, spec)
	return result, written, err
}

// existing gives the object that the write will change, or nil if it will make one.
func (c *change) existing(ctx context.Context, client *kube.Client) (map[string]any, error) {
	ref, uid := c.kind.Ref(c.planned), c.stored.object.UID
	adopting := c.planned["adopt"] == true && ref.Name != ""
	if c.prior == nil && !adopting {
		return nil, nil
	}
	found, err := client.Get(ctx, ref)
	if err != nil {
		return nil, failure.Unless(err, failure.Gone)
	}
	// A create that finds its own half-done work knows it by the manifest, which must then be as it was the first time.
	_, ours := found.GetAnnotations()[object.OwnerAnnotation]
	if found.GetUID() == uid || adopting && !ours {
		return visible(found)
	}
	return nil, nil
}

// save fills in the state from the last that was seen of the object.
func (c *change) save(call *tfraw.Call, result object.Result, last *unstructured.Unstructured, written map[string]bool) error {
	tree := c.kind.Shape()
	reply, errReply := visible(result.Live)
	live, errLive := visible(last)
	state := tree.Settle(c.planned, live)
	c.write(call, state)
	call.Private = private{result.State, shape.Memory{Written: written, Altered: tree.Alterations(state, reply, written)}}.encode()
	if result.State.Revision != "" {
		call.State.SetString(revisionAttribute, result.State.Revision)
	}
	identify(call, result.State.Ref)
	call.SaveOnError = true
	return cmp.Or(errReply, errLive)
}

func (r *resource) Delete(ctx context.Context, call *tfraw.Call) {
	if stored, ok := r.recall(call, r.read(call, call.Prior)); ok {
		tfcluster.For(call).Destroy(ctx, r.timeout(call.Prior, "delete"), func(ctx context.Context, on *cluster.Cluster) error {
			return r.remove(ctx, call, on.Client, stored.object)
		})
	}
}

func (r *resource) remove(ctx context.Context, call *tfraw.Call, client *kube.Client, state object.State) error {
	state.Propagation = r.kind.Propagation
	warning, err := r.engine.Destroy(ctx, client, state)
	if warning != "" {
		call.Diagnostics.AddWarning("Original values lost", warning)
	}
	return err
}
