package apply

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/version"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

// locate validates a spec, waits for its kind, and gives the name under which it is created.
func locate(ctx context.Context, client *kube.Client, spec Spec) (kube.Ref, error) {
	ref := spec.Ref()
	if err := spec.Validate(); err != nil {
		return ref, err
	}
	resource, err := client.Resource(ctx, ref.APIVersion, ref.Kind)
	if kube.IsNotServed(err) && !isBuiltIn(ref) && !isRetired(err) {
		resource, err = client.AwaitResource(ctx, ref.APIVersion, ref.Kind)
	}
	if err != nil {
		// Whatever was in the state is not gone because a new kind is missing.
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

// isBuiltIn reports whether no CRD can ever supply the kind, as the group of a CRD has a dot.
func isBuiltIn(ref kube.Ref) bool { return !strings.Contains(groupKind(ref).Group, ".") }

// isRetired reports whether Kubernetes has dropped the asked version of a kind for a later one, so that no wait helps.
func isRetired(err error) bool {
	missing, ok := errors.AsType[*kube.NotServedError](err)
	if !ok || missing.ServedAs == "" {
		return false
	}
	group, asked, _ := strings.Cut(missing.APIVersion, "/")
	return kube.IsBuiltInGroup(group) && version.CompareKubeAwareVersionStrings(asked, strings.TrimPrefix(missing.ServedAs, group+"/")) < 0
}

func namePrefix(spec Spec) string {
	prefix := spec.generateName()
	return prefix[:min(len(prefix), longestPrefix)]
}
