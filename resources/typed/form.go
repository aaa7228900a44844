package typed

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/tfobject"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

// form implements tfobject.Form for any kind.
type form struct {
	*tfobject.Step
	kind *kinds.Kind
	// prior is nil for a create. Only a plan and an apply have the others.
	prior, config, planned schema.Value
	memory                 schema.PrivateState
	// written is what Compose has learnt for the next memory.
	written schema.PrivateState
}

func (f *form) Recall() (apply.State, error) {
	f.prior = f.read(f.Prior)
	stored, err := decodePrivate(f.Private)
	if len(f.Private) == 0 {
		stored.object, err = f.recovered()
	}
	f.memory, stored.object.Propagation = stored.memory, f.kind.Propagation
	return stored.object.With(f.evident(f.prior, f.Prior)), err
}

// recovered stands in for the private state that Terraform withholds when it replaces a tainted resource.
func (f *form) recovered() (apply.State, error) {
	manifest, _, err := f.kind.Manifest(schema.Change{Planned: f.prior, Config: f.kind.Schema().WithoutComputed(f.prior)})
	spec := apply.Spec{Object: manifest, Owner: f.Prior.String(lifecycle.OwnerID), Adopt: f.prior["adopt"] == true, NoBaseline: true}
	return apply.Recover(spec, uidOf(f.prior)), err
}

func (f *form) Import(seen apply.Observation) error {
	live, err := f.visible(seen.View, seen.Live, nil)
	if err != nil {
		return err
	}
	imported := f.kind.Import(seen.Current, &unstructured.Unstructured{Object: live})
	f.write(imported)
	f.remember(imported, seen.State, schema.PrivateState{Inherited: true})
	return nil
}

func (f *form) Refresh(ctx context.Context, seen apply.Observation) error {
	_, now, err := f.observe(ctx, seen)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(now, f.prior) {
		f.write(now)
	}
	f.remember(now, seen.State, f.memory)
	return nil
}

func (*form) Keeps() bool { return false }

func (f *form) read(values *server.Values) schema.Value {
	return tfschema.Read(f.Call, f.kind.Schema(), values)
}

func (f *form) write(v schema.Value) { tfschema.Write(f.kind.Schema(), v, f.State) }

// remember stores the private state that goes with v.
func (f *form) remember(v schema.Value, state apply.State, memory schema.PrivateState) {
	f.Private = private{state.Without(f.evident(v, f.State)), memory}.encode()
}

func (f *form) evident(v schema.Value, values *server.Values) apply.Evident {
	return apply.Evident{Ref: f.kind.Ref(v), UID: uidOf(v), Owner: values.String(lifecycle.OwnerID)}
}

// visible gives live as the resource sees it, whose arguments are v.
func (f *form) visible(view apply.View, live *unstructured.Unstructured, v schema.Value) (map[string]any, error) {
	return view.Visible(live, func() map[string]any { return f.manifestOf(v) })
}

// manifestOf gives what the arguments say, as far as they are known.
func (f *form) manifestOf(v schema.Value) map[string]any {
	if v == nil {
		return nil
	}
	settled := f.kind.Schema().ResolveUnknowns(v, nil)
	manifest, _, _ := f.kind.Manifest(schema.Change{Planned: settled}) // Arguments that cannot be encoded say nothing.
	return manifest
}

// observe gives the object as the resource sees it, and the prior arguments brought up to date with that.
func (f *form) observe(ctx context.Context, seen apply.Observation) (live map[string]any, now schema.Value, err error) {
	for _, widened := range []bool{false, true} {
		if live, err = f.visible(seen.View, seen.Live, f.prior); err != nil {
			return nil, nil, err
		}
		now = f.kind.Schema().Refresh(f.prior, live, f.memory)
		if widened || reflect.DeepEqual(now, f.prior) || reflect.DeepEqual(f.manifestOf(now), f.manifestOf(f.prior)) {
			break
		}
		if err := seen.View.Widen(ctx); err != nil {
			return nil, nil, err
		}
	}
	return live, now, nil
}
