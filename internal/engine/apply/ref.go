package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

// These are the API server's own rules for generateName.
const (
	suffixLength  = 5
	longestPrefix = 63 - suffixLength
)

// resolveRef validates a spec, waits for its kind, and gives the name under which it is created.
func resolveRef(ctx context.Context, client *kube.Client, spec Spec) (kube.Ref, error) {
	ref := spec.Ref()
	if err := spec.Validate(); err != nil {
		return ref, err
	}
	resource, err := client.AwaitResource(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		// A kind that is not served would read as Gone, and the caller would take that for the loss of its object.
		if kube.IsNotServed(err) {
			err = failure.New(failure.Refused, "%w", err)
		}
		return ref, err
	}
	if ref.Name == "" {
		// With a name from the server, a create whose reply was lost could not be repeated.
		ref.Name = namePrefix(spec) + rand.String(suffixLength)
	}
	return resource.NormalizeRef(ref), nil
}

func namePrefix(spec Spec) string {
	prefix, _ := mapAt(spec.Object, "metadata")["generateName"].(string)
	return prefix[:min(len(prefix), longestPrefix)]
}

func groupKind(ref kube.Ref) schema.GroupKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
}

// isCustom reports whether a CRD or an extension server defines the kind.
func isCustom(ref kube.Ref) bool { return !kube.IsBuiltInGroup(groupKind(ref).Group) }
