package apply

import (
	"context"
	"fmt"
	"hash"
	"hash/fnv"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// dryRunsPerOutline is how many new objects with the same outline get a dry-run in one run. A misspelt field is in all of
// them or in none, so more would only make a large plan slow; a bad value in a later one is found by apply.
// That is harmless only for an addition. Terraform plans the new half of a replacement as it plans any create, and
// deletes the old half first, so there is no limit in a run that has met a resource with a state.
const dryRunsPerOutline = 12

var definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// outline is the key under which a run counts the dry runs of new objects that have the same fields.
type outline struct {
	client *kube.Client
	hash   uint64
}

func dryRunCreate(ctx context.Context, current *run.Run, client *kube.Client, spec Spec) error {
	ref := spec.Ref()
	noteDefinition(current, client, spec)
	if isRedefined(current, client, ref) {
		return nil
	}
	resource, err := client.Resource(ctx, ref.APIVersion, ref.Kind)
	switch {
	case kube.IsNotServed(err) && isBuiltIn(ref), isRetired(err):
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
	writeOutline(fields, merge(spec.Object, spec.WriteOnly), false)
	if current.Count(outline{client, fields.Sum64()}) > dryRunsPerOutline && current.Phase() == run.Fresh {
		return nil
	}

	w := newWrite(client, resource.NormalizeRef(ref), State{}, spec)
	body := w.withSecrets(w.body())
	body.SetResourceVersion(noSuchVersion)
	if _, err = client.Apply(ctx, body, w.options(true, true)); apierrors.IsConflict(err) && !spec.Partial && !spec.Adopt {
		// That the name is taken is for apply to judge, as this run may free it. A create is validated all the same.
		err = w.tryCreate(ctx)
	}
	if isMisspelt(err) || isFinal(err) && !spec.Partial && !spec.Adopt {
		return err
	}
	return nil
}

// freeMaps are the fields whose keys are the user's own, and so cannot be misspelt.
var freeMaps = []string{"labels", "annotations", "data", "stringData", "binaryData"}

func writeOutline(outline hash.Hash, value any, free bool) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if _, isText := value[key].(string); !free || !isText {
				fmt.Fprintf(outline, "%q{", key)
				writeOutline(outline, value[key], slices.Contains(freeMaps, key))
				fmt.Fprint(outline, "}")
			}
		}
	case []any:
		for _, item := range value {
			writeOutline(outline, item, false)
		}
	default:
		fmt.Fprintf(outline, "%T", value)
	}
}

// dryRunUpdate finds what a change takes beyond a plain update.
func dryRunUpdate(ctx context.Context, current *run.Run, w *write, seen ReadResult) (PlanResult, error) {
	update := PlanResult{Change: change.Update}
	noteDefinition(current, w.client, w.spec)
	if isRedefined(current, w.client, w.state.Ref) {
		return update, nil
	}
	w.view = seen.View
	if err := w.view.ReadCompanion(ctx); err != nil {
		return update, err
	}
	body, _, err := w.bodyOver(seen.View.own(seen.Live), seen.View.ledger)
	if err != nil {
		return update, err
	}
	body.SetResourceVersion("")
	if !w.state.Adopted && !w.spec.Partial {
		// If the server refuses this, it refuses the dry run below as well.
		_ = w.keepPatches(ctx, body, record.Leaves(w.secrets, true))
	}
	evicted, err := w.dryRunApply(ctx, body, seen)
	switch {
	case isMisspelt(err):
		return update, err
	case w.spec.Partial:
		return update, nil
	case !isFinal(err) && w.staysHeadless(body, seen.Live):
		return PlanResult{Change: change.Replace}, nil
	case !isFinal(err):
		return PlanResult{Change: change.Update, Evicted: w.describeEvicted(evicted, seen.Live)}, nil
	case !apierrors.IsInvalid(err), w.state.Adopted || !w.isValid(ctx):
		return update, err
	}

	immutable := w.isImmutable(ctx, seen.Live)
	switch {
	case immutable && !isPrecious(w.state.Ref):
		return PlanResult{Change: change.Replace}, nil
	case !immutable && w.prior.Imported:
		// The fields that are in the way may go once apply has taken them over.
		return update, nil
	}
	return update, &BlockedError{Err: err, Ref: w.state.Ref, Immutable: immutable}
}

// definition is the key under which a run notes a kind whose CRD it is about to change.
type definition struct {
	client *kube.Client
	kind   schema.GroupKind
}

// noteDefinition remembers a CRD that is about to change. Until it has, the server would judge its objects by the old
// schema, and refuse the very field that the change adds.
func noteDefinition(current *run.Run, client *kube.Client, spec Spec) {
	if groupKind(spec.Ref()) == definitionKind {
		group, _ := mapAt(spec.Object, "spec")["group"].(string)
		kind, _ := mapAt(spec.Object, "spec", "names")["kind"].(string)
		current.Count(definition{client, schema.GroupKind{Group: group, Kind: kind}})
	}
}

func isRedefined(current *run.Run, client *kube.Client, ref kube.Ref) bool {
	return current.Counted(definition{client, groupKind(ref)})
}
