package apply

import (
	"context"
	"fmt"
	"hash"
	"hash/fnv"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// dryRunsPerFieldSet is how many new objects with the same fields get a dry run in one run. A misspelt field is in all of
// them or in none, so more would only make a large plan slow; a bad value in a later one is found by apply.
// That is harmless only for an addition. Terraform plans the new half of a replacement as it plans any create, and
// deletes the old half first, so there is no limit in a run that has met a resource with a state.
const dryRunsPerFieldSet = 12

// fieldSet is the key under which a run counts the dry runs of new objects that have the same fields.
type fieldSet struct {
	cluster kube.Key
	hash    uint64
}

// planCreate dry-runs a create, and gives only the errors that apply would surely meet too.
func planCreate(ctx context.Context, current *run.Run, client *kube.Client, spec Spec) error {
	ref := spec.Ref()
	noteCRDChange(current, client, spec)
	if hasCRDChange(current, client, ref) {
		return nil
	}
	resource, err := client.Resource(ctx, ref.APIVersion, ref.Kind)
	switch {
	case kube.IsNotServed(err) && isBuiltIn(ref), isRemovedVersion(err):
		return failure.New(failure.Refused, "%w", err)
	case kube.IsNotServed(err), failure.Is(err, failure.Forbidden):
		return nil
	case err != nil:
		return err
	case ref.Name == "":
		ref.Name = namePrefix(spec) + "xxxxx"
	}

	fields := fnv.New64a()
	fmt.Fprint(fields, ref.APIVersion, ref.Kind)
	hashFields(fields, merge(spec.Object, spec.WriteOnly), false)
	if current.Count(fieldSet{client.Key(), fields.Sum64()}) > dryRunsPerFieldSet && current.Phase() == run.Fresh {
		return nil
	}

	w := newWrite(client, resource.NormalizeRef(ref), State{}, spec)
	body := w.fullBody()
	body.SetResourceVersion(noSuchVersion)
	// With unknown values, or over an adopted object's own fields, the final object may be valid where this one is not.
	isComplete := !spec.Partial && !spec.Adopt
	_, err = client.Apply(ctx, body, w.options(true, true))
	if apierrors.IsConflict(err) && isComplete {
		// That the name is taken is for apply to judge, as this run may free it. A create is validated all the same.
		err = w.tryCreate(ctx)
	}
	if isUnknownField(err) || isFinal(err) && isComplete {
		return err
	}
	return nil
}

// freeMaps are the fields whose keys are the user's own, and so cannot be misspelt.
var freeMaps = []string{"labels", "annotations", "data", "stringData", "binaryData"}

// hashFields hashes the field names and the types in value, and none of its values.
func hashFields(digest hash.Hash, value any, free bool) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			_, isText := value[key].(string)
			if !free || !isText {
				fmt.Fprintf(digest, "%q{", key)
				hashFields(digest, value[key], slices.Contains(freeMaps, key))
				fmt.Fprint(digest, "}")
			}
		}
	case []any:
		for _, item := range value {
			hashFields(digest, item, false)
		}
	default:
		fmt.Fprintf(digest, "%T", value)
	}
}
