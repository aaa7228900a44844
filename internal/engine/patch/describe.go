package patch

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// MostNamed is how many objects a plan lists by name. It counts the rest.
const MostNamed = 20

// describeMissing tells what apply will do about a target, or a kind, that the cluster does not have.
func describeMissing(client *kube.Client, spec Spec, cause error) *run.Warning {
	found := fmt.Sprintf("Cluster %q has no %s.", client.Name(), spec.Target)
	if kube.MayBeAbsent(cause) {
		found = fmt.Sprintf("Cluster %q has no %s, or this user may not read it.", client.Name(), spec.Target)
	}
	if kube.IsNotServed(cause) || kube.MaybeStored(cause) {
		found += fmt.Sprintf(" It does not serve that kind as %s.", spec.APIVersion)
	}
	var outcome string
	waits := spec.WhenMissing == Wait || spec.WhenMissing == "" && spec.Selector == ""
	switch {
	case spec.Enforce && !waits && !kube.IsNotServed(cause):
		outcome = "As the patch is enforced, what is created later is born patched. " +
			"Check its values: with no object to try them on, the plan cannot tell whether a webhook will refuse them."
	case spec.WhenMissing == Skip:
		outcome = `As when_missing is "skip", apply patches only what is there by then. What appears later shows as drift.`
	case spec.Selector != "" && spec.WhenMissing != Wait && !kube.IsNotServed(cause):
		outcome = "Apply patches only what matches by then. What matches later shows as drift."
	default:
		outcome = "A patch never creates its target, so apply waits for it to appear, and fails at the timeout. " +
			`If nothing is about to create it, check the spelling. A farrier_patch with when_missing = "skip" does not wait.`
	}
	return &run.Warning{Summary: "Patch target not found", Detail: found + " " + outcome}
}

// describeTargets names the objects that a selector gains and loses. It gives nil if there are none, and where the
// arguments name the only target.
func describeTargets(client *kube.Client, state State, spec Spec, objects []*unstructured.Unstructured) *run.Warning {
	if spec.Selector == "" && state.Target.Selector == "" {
		return nil
	}
	var gained, lost []string
	staying := sets.New[string]()
	for _, object := range objects {
		staying.Insert(objectName(object))
		if !state.hasPatched(object) {
			gained = append(gained, objectName(object))
		}
	}
	for name := range state.Patched {
		if !staying.Has(name) || state.Target.Kind != spec.Kind {
			lost = append(lost, name)
		}
	}

	var sentences []string
	if len(gained) > 0 {
		sentences = append(sentences, fmt.Sprintf("In cluster %q, apply will put the patch on %s.", client.Name(), enumerate(spec.Kind, gained)))
	}
	if len(lost) > 0 {
		sentences = append(sentences, fmt.Sprintf("In cluster %q, apply will take the patch off %s.", client.Name(), enumerate(state.Target.Kind, lost)))
	}
	if len(sentences) == 0 {
		return nil
	}
	if len(objects) == 0 {
		sentences = append(sentences, describeMissing(client, spec, nil).Detail)
	} else if len(objects) > len(gained) {
		sentences = append(sentences, fmt.Sprintf("It stays on %d more.", len(objects)-len(gained)))
	}
	return &run.Warning{Summary: "Patch targets", Detail: strings.Join(sentences, " ")}
}

// enumerate gives "2 ConfigMap objects: a/b, a/c".
func enumerate(kind string, names []string) string {
	noun := "objects"
	if len(names) == 1 {
		noun = "object"
	}
	return fmt.Sprintf("%d %s %s: %s", len(names), kind, noun, strings.Join(abridge(slices.Sorted(slices.Values(names))), ", "))
}

// abridge puts a count in place of the end of a long list.
func abridge(items []string) []string {
	if len(items) <= MostNamed {
		return items
	}
	return append(items[:MostNamed:MostNamed], fmt.Sprintf("(and %d more)", len(items)-MostNamed))
}
