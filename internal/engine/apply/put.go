package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
)

// Rancher lets the creator of a Secret update it, and never patch it, as an apply would. Such a Secret is posted and put
// under the interim manager, whose fields the next write takes over.

// mustPut reports whether err refuses the apply of a Secret to a user who has rights to Secrets only by name.
func (w *write) mustPut(ctx context.Context, err error) bool {
	return apierrors.IsForbidden(err) && w.client.IsSecretByName(ctx, w.state.Ref)
}

// postSecret creates a Secret that Rancher grants to its creator. The result says that it exists even if the rights fail to come.
func (c *creation) postSecret(ctx context.Context, w *write, body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := c.client.CreateGranted(ctx, body, kube.WriteOptions{FieldManager: interimManager, Sensitive: w.sensitive})
	if live != nil {
		c.result = w.result(live)
	}
	return live, err
}

// put does to a Secret what a forced apply of body would: it sets body's fields, and removes the keys that only our
// manager has and that body lacks.
func (w *write) put(ctx context.Context, body, live *unstructured.Unstructured, dryRun bool) (*unstructured.Unstructured, error) {
	ours, theirs := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range managedfields.Of(live.Object) {
		if entry.IsApplyBy(w.state.Manager) {
			ours = ours.Union(entry.Fields)
		} else {
			theirs = theirs.Union(entry.Fields)
		}
	}
	remaining := live.DeepCopy().Object
	for path := range ours.Difference(theirs).All() {
		names := fieldNames(path)
		value, _, _ := unstructured.NestedFieldNoCopy(remaining, names...)
		if _, isText := value.(string); isText {
			unstructured.RemoveNestedField(remaining, names...)
		}
	}
	next := &unstructured.Unstructured{Object: merge(remaining, body.Object)}
	return w.client.Update(ctx, next, kube.WriteOptions{FieldManager: interimManager, DryRun: dryRun, Sensitive: w.sensitive})
}

// fieldNames gives the names with which a path starts.
func fieldNames(path fieldpath.Path) (names []string) {
	for _, element := range path {
		if element.FieldName == nil {
			break
		}
		names = append(names, *element.FieldName)
	}
	return names
}
