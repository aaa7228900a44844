package typed

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/typed/schema"
)

// edit is the way from a prior state to planned arguments, for one plan or one apply.
type edit struct {
	adapter
	arguments
	// For a create, prior is zero and stored is nil.
	prior  state
	stored *apply.State
}

func (a adapter) newEdit(prior *state, desired arguments) edit {
	if prior == nil {
		return edit{adapter: a, arguments: desired}
	}
	return edit{adapter: a, arguments: desired, prior: *prior, stored: &prior.object}
}

func (a adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *state, desired arguments) (next *state, err error) {
	e := a.newEdit(prior, desired)
	err = step.Scope.Write(ctx, object.Footprint(e.stored), func(ctx context.Context, on *cluster.Cluster) (err error) {
		next, err = e.write(ctx, step.Scope, on.Client)
		return err
	})
	return next, err
}

func (e edit) write(ctx context.Context, in *scope.Scope, client *kube.Client) (*state, error) {
	live, err := e.existing(ctx, client)
	if err != nil {
		return nil, err
	}
	spec, private, err := e.spec(live)
	if err != nil {
		return nil, err
	}
	if spec.Previous, err = e.inherited(live, in.IsFromOtherProvider()); err != nil {
		return nil, err
	}
	wait := func(ctx context.Context, written apply.WriteResult) (*unstructured.Unstructured, error) {
		neverReady := e.isNew(written.Live) || e.stored.WaitFailed
		return e.kind.Wait(ctx, client, e.planned, written.Live, neverReady)
	}
	written, err := object.Write(ctx, in, client, e.stored, spec, wait)
	if written == nil {
		return nil, err
	}

	reply, errReply := e.visible(written.View, written.Live, e.planned)
	last, errLast := e.visible(written.View, written.Last, e.planned)
	applied := e.kind.Schema().ResolveUnknowns(e.planned, last)
	private.Mutations = e.kind.Schema().Mutations(applied, reply, private)
	private.Imported = written.State.Imported
	return &state{arguments: applied, private: private, object: written.State}, cmp.Or(err, errReply, errLast)
}

// existing gives the object that the write will change, or nil if it will make one.
func (e edit) existing(ctx context.Context, client *kube.Client) (map[string]any, error) {
	ref := e.kind.Ref(e.planned)
	adopting := e.planned["adopt"] == true && ref.Name != ""
	if e.stored == nil && !adopting {
		return nil, nil
	}
	found, err := client.Get(ctx, ref)
	if err != nil {
		return nil, failure.Unless(err, failure.Gone)
	}
	viewer := apply.State{Adopted: true}
	switch {
	case !e.isNew(found):
		viewer = *e.stored
	case !adopting || run.Resumes(apply.OwnerOf(found)):
		return nil, nil // What a killed create has left is finished as a new object.
	}
	view, err := apply.OpenView(ctx, client, viewer, found)
	if err != nil {
		return nil, err
	}
	return e.visible(view, found, e.prior.arguments)
}

func (e edit) isNew(live *unstructured.Unstructured) bool {
	return e.stored == nil || e.stored.UID != live.GetUID()
}

// over describes the write over live, which is nil for a new object.
func (e edit) over(live map[string]any) schema.Change {
	adopted := live != nil && (e.stored == nil || e.stored.Adopted)
	return schema.Change{Planned: e.planned, Config: e.config, Prior: e.prior.arguments, Live: live, Private: e.prior.private, Adopted: adopted}
}

// spec gives what to apply over live, and what to remember of it.
func (e edit) spec(live map[string]any) (apply.Spec, schema.PrivateState, error) {
	manifest, private, err := e.kind.Manifest(e.over(live))
	writeOnly := e.kind.WriteOnly(e.over(live))
	return apply.Spec{
		Object: manifest, WriteOnly: writeOnly.Manifest, WriteOnlyVersion: writeOnly.Version,
		Force: true, Adopt: e.planned["adopt"] == true, NoBaseline: true,
	}, private, err
}

// inherited gives the fields that the write takes over from whoever wrote the object before an import, a move or a
// restore, or nil if there was none since the last write.
func (e edit) inherited(live map[string]any, fromOtherProvider bool) (map[string]any, error) {
	if !e.prior.object.Imported && !e.prior.object.Restored {
		return nil, nil
	}
	// hashicorp's provider reads everybody's labels into state, whereas an import has kept only the maker's.
	taken := e.over(live)
	taken.Planned = e.kind.Schema().WithRemoved(e.prior.arguments, e.planned, fromOtherProvider)
	taken.IncludeRemoved = true
	manifest, _, err := e.kind.Manifest(taken)
	return manifest, err
}
