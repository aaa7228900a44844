package patch

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/openapi"
	"terraform-provider-farrier/internal/engine/record"
)

// explain puts what the schema says in place of a decoding error, which names a Go type and no key or list entry.
func (j *job) explain(ctx context.Context, refusal error) error {
	if slices.ContainsFunc(kube.Causes(refusal), func(cause metav1.StatusCause) bool { return cause.Field == "patch" }) {
		return cmp.Or(j.checkFields(ctx, j.wants), refusal)
	}
	return refusal
}

// nullsOfAbsentFields gives the nulls for fields that are not there. They may be misspelt, and no dry run would tell.
func (j *job) nullsOfAbsentFields() []want {
	if j.storedAsSent() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.wants), func(w want) bool {
		return w.Op != record.Absent || w.Path.Exists(j.ledger.Object())
	})
}

// checkFields checks wants against the server's schema, if that can be had. Any user may read it.
func (j *job) checkFields(ctx context.Context, wants []want) error {
	if len(wants) == 0 {
		return nil
	}
	known, _ := openapi.Get(ctx, j.client, j.spec.APIVersion, j.spec.Kind)
	for _, w := range wants {
		removesField := w.Op == record.Absent && w.Path.Exists(j.ledger.Object())
		if known == nil || removesField {
			continue
		}
		if err := known.Check(w.Path, w.Value, "the patch"); err != nil {
			return j.failed(err)
		}
	}
	return nil
}
