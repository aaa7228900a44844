package apply

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// View is how a resource sees its object. An owner sees it with the patches undone, so that they are no drift to it.
// The zero value sees an object as it is.
type View struct {
	ledger  *record.Ledger
	adopted bool
}

// OpenView reads afresh what it takes to see live as the state's resource does.
func OpenView(ctx context.Context, client *kube.Client, state State, live *unstructured.Unstructured) (View, error) {
	ledger, err := state.store(client).Open(ctx, live, record.CompanionIfAllowed)
	return View{ledger: ledger, adopted: state.Adopted}, err
}

// ReadCompanion reads the part of the record that a refresh does without for as long as it finds no drift. Some patches are
// known only there.
func (v View) ReadCompanion(ctx context.Context) error {
	return v.ledger.ReadCompanion(ctx, record.CompanionIfAllowed)
}

// object gives live as the resource sees it, with an annotation that lists every write-only path on record.
func (v View) object(live *unstructured.Unstructured) *unstructured.Unstructured {
	switch {
	case v.ledger == nil:
		return live
	case v.adopted:
		return v.ledger.WithWriteOnlyPaths(live)
	}
	return v.ledger.Unpatched(live)
}

func (v View) hasWriteOnlyPatches() bool {
	return v.ledger != nil && !v.adopted && len(v.ledger.PatchedSecrets()) > 0
}

// Redacted gives live as the resource sees it, without any write-only value, so that drift cannot bring one into the
// state. Where a patch has put one, it has what the resource applied, which is asked for only then. The result must
// not be changed, and is nil if live is.
func (v View) Redacted(live *unstructured.Unstructured, applied func() map[string]any) (map[string]any, error) {
	if live == nil {
		return nil, nil
	}
	visible, err := record.Redact(v.object(live).Object)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kube.RefOf(live), err)
	}
	if !v.hasWriteOnlyPatches() {
		return visible, nil
	}
	editor, ours := objectpath.NewEditor(runtime.DeepCopyJSON(visible)), applied()
	for _, path := range v.ledger.PatchedSecrets() {
		if err := editor.Copy(path, ours); err != nil {
			return nil, fmt.Errorf("%s: %w", kube.RefOf(live), err)
		}
	}
	return editor.Object(), editor.Close()
}
