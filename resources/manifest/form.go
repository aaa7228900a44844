package manifest

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
	"terraform-provider-farrier/internal/tfobject"
)

const (
	uid    = "uid"
	status = "status"
)

// form implements tfobject.Form.
type form struct {
	*tfobject.Step
	// described is what State's arguments say: Prior's until they are changed, and in an apply what is written.
	described arguments
	evident   apply.Evident
}

func (f *form) describe(values *server.Values) (err error) {
	f.described, err = decode(values)
	f.evident = f.described.Evident()
	return err
}

func (f *form) Recall() (apply.State, error) {
	if err := f.describe(f.Prior); err != nil {
		return apply.State{}, err
	}
	f.evident.UID, f.evident.Owner = types.UID(f.Prior.String(uid)), f.Prior.String(lifecycle.OwnerID)
	if len(f.Private) == 0 {
		f.described.Owner = f.evident.Owner
		return apply.Recover(f.described.Spec, f.evident.UID), nil
	}
	stored, err := apply.DecodeState(f.Private)
	return stored.With(f.evident), err
}

func (f *form) Import(seen apply.Observation) error { return f.refresh(seen) }

func (f *form) Refresh(_ context.Context, seen apply.Observation) error { return f.refresh(seen) }

func (f *form) refresh(seen apply.Observation) error {
	if f.Prior == nil || len(seen.Drift) > 0 || f.Drifted() {
		show(f.State, seen.Current)
		if err := f.describe(f.State); err != nil {
			return err
		}
	}
	return f.save(seen.State, seen.Live)
}

func (f *form) Compose(context.Context, *kube.Client) (apply.Spec, error) {
	err := f.describe(f.Arguments())
	return f.described.Spec, err
}

func (f *form) Await(ctx context.Context, client *kube.Client, result apply.Result) (*unstructured.Unstructured, error) {
	wait := f.described.wait
	wait.Sensitive = f.described.secretive
	return wait.Await(ctx, client, result.State.Ref, result.Live)
}

func (f *form) Save(result apply.Result, last *unstructured.Unstructured) error {
	return f.save(result.State, last)
}

func (f *form) Keeps() bool { return f.Prior.String("on_destroy") == "keep" }

func (f *form) save(state apply.State, live *unstructured.Unstructured) error {
	f.State.SetString(uid, string(state.UID))
	f.evident.UID, f.evident.Owner = state.UID, state.Owner
	f.Private = state.Without(f.evident).Encode()
	f.State.SetNull(status)
	if live == nil || live.Object[status] == nil {
		return nil
	}
	visible, err := record.Redact(live.Object)
	f.State.Set(status, tfvalue.FromGo(visible[status]))
	return err
}

// show makes the manifest of state describe current.
func show(state *server.Values, current map[string]any) {
	text := state.String("manifest")
	if text == "" {
		state.Set("manifest", tfvalue.Overlay(state.Get("manifest"), current))
		return
	}
	// The text is edited and not written anew, so that the plan marks only the lines that differ. Should that fail,
	// drift still names the paths.
	was, _ := document.Decode(text)
	wanted := tfvalue.ToGo(tfvalue.Overlay(tfvalue.FromGo(was), apply.WithoutNulls(current)))
	if edited, err := document.KubectlKeys.RewriteForDisplay(text, wanted); err == nil {
		state.Set("manifest", tfvalue.FromGo(edited))
	}
}
