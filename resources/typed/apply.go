package typed

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/typed/schema"
)

func (f *form) Compose(ctx context.Context, client *kube.Client) (spec apply.Spec, err error) {
	f.config, f.planned = f.read(f.Config), f.read(f.Planned)
	live, err := f.existing(ctx, client)
	if err != nil {
		return spec, err
	}
	if f.Stored != nil && (f.Stored.Inherited || f.Stored.Restored) {
		// hashicorp's provider reads everybody's labels into state, whereas an import has kept only the maker's.
		taken := f.over(live)
		taken.Planned, taken.IncludeRemoved = f.kind.Schema().WithRemoved(f.prior, f.planned, f.Moved()), true
		if f.Stored.Applied, _, err = f.kind.Manifest(taken); err != nil {
			return spec, err
		}
	}
	spec, f.written, err = f.spec(live)
	return spec, err
}

// existing gives the object that the write will change, or nil if it will make one.
func (f *form) existing(ctx context.Context, client *kube.Client) (map[string]any, error) {
	ref := f.kind.Ref(f.planned)
	adopting := f.planned["adopt"] == true && ref.Name != ""
	if f.Stored == nil && !adopting {
		return nil, nil
	}
	found, err := client.Get(ctx, ref)
	if err != nil {
		return nil, failure.Unless(err, failure.Gone)
	}
	state := apply.State{Adopted: true}
	switch {
	case !f.isNew(found):
		state = *f.Stored
	case !adopting || run.Resumes(apply.OwnerOf(found)):
		return nil, nil // What a killed create has left is finished as a new object.
	}
	view, err := apply.OpenView(ctx, client, state, found)
	if err != nil {
		return nil, err
	}
	return f.visible(view, found, f.prior)
}

func (f *form) isNew(live *unstructured.Unstructured) bool {
	return f.Stored == nil || f.Stored.UID != live.GetUID()
}

// over describes the write over live, which is nil for a new object.
func (f *form) over(live map[string]any) schema.Change {
	adopted := live != nil && (f.Stored == nil || f.Stored.Adopted)
	return schema.Change{Planned: f.planned, Config: f.config, Prior: f.prior, Live: live, Private: f.memory, Adopted: adopted}
}

// spec gives what to apply over live, and what to remember of it.
func (f *form) spec(live map[string]any) (apply.Spec, schema.PrivateState, error) {
	manifest, written, err := f.kind.Manifest(f.over(live))
	writeOnly := f.kind.WriteOnly(f.over(live))
	return apply.Spec{
		Object: manifest, WriteOnly: writeOnly.Manifest, WriteOnlyVersion: writeOnly.Version,
		Force: true, Adopt: f.planned["adopt"] == true, NoBaseline: true,
	}, written, err
}

func (f *form) Await(ctx context.Context, client *kube.Client, result apply.Result) (*unstructured.Unstructured, error) {
	return f.kind.Wait(ctx, client, f.planned, result.Live, f.isNew(result.Live))
}

func (f *form) Save(result apply.Result, last *unstructured.Unstructured) error {
	tree := f.kind.Schema()
	reply, errReply := f.visible(result.View, result.Live, f.planned)
	live, errLive := f.visible(result.View, last, f.planned)
	state := tree.ResolveUnknowns(f.planned, live)
	f.write(state)
	memory := f.written
	memory.Mutations, memory.Inherited = tree.Mutations(state, reply, f.written), result.State.Inherited
	f.remember(state, result.State, memory)
	return cmp.Or(errReply, errLive)
}
