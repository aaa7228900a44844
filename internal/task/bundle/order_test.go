package bundle

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

// drawInput gives objects without a circle, and by id what each one needs.
func drawInput(random *rand.Rand) (documents []source.Document, needs map[string][]string) {
	kinds := []kube.Ref{
		{APIVersion: "v1", Kind: "ConfigMap"}, {APIVersion: "v1", Kind: "ServiceAccount"}, {APIVersion: "apps/v1", Kind: "Deployment"},
		{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration"},
		{APIVersion: "v1", Kind: namespaceKind.Kind}, {APIVersion: crdKind.Group + "/v1", Kind: crdKind.Kind},
	}
	needs = map[string][]string{}
	namespaces, definitionOf := []string{"elsewhere"}, map[string]string{}
	var earlier []kube.Ref
	for n := range 2 + random.IntN(20) {
		ref := kinds[random.IntN(len(kinds))]
		ref.Name = fmt.Sprint("object", n)
		if !slices.Contains(clusterScoped, ref.Kind) {
			ref.Namespace = namespaces[random.IntN(len(namespaces))]
		}
		object, id := ref.Object(), ref.Qualified()
		needs[id] = []string{namespaceID(ref.Namespace), definitionOf[ref.Kind]}
		if n > 0 && random.IntN(3) == 0 {
			other := earlier[random.IntN(n)]
			object.SetAnnotations(map[string]string{dependsOnAnnotation: asDependency(other)})
			needs[id] = append(needs[id], other.Qualified())
		}
		switch groupKind(ref) {
		case namespaceKind:
			namespaces = append(namespaces, ref.Name)
		case crdKind:
			defined := kube.Ref{APIVersion: "example.com/v1", Kind: fmt.Sprint("Kind", n)}
			object.Object["spec"] = map[string]any{"group": "example.com", "names": map[string]any{"kind": defined.Kind}}
			kinds, definitionOf[defined.Kind] = append(kinds, defined, defined), id
		}
		earlier, documents = append(earlier, ref), append(documents, source.Document{Object: object.Object})
	}
	return documents, needs
}

func asDependency(ref kube.Ref) string {
	if ref.Namespace == "" {
		return strings.Join([]string{groupKind(ref).Group, ref.Kind, ref.Name}, "/")
	}
	return strings.Join([]string{groupKind(ref).Group, "namespaces", ref.Namespace, ref.Kind, ref.Name}, "/")
}

// stagesOf numbers from one the stage in which each object is written, and that in which it is deleted.
func stagesOf(t *testing.T, documents []source.Document) (written, deleted map[string]int) {
	t.Helper()
	wanted, err := newInput(Spec{Name: Name{"home", "app"}}, documents)
	if err != nil {
		t.Fatal(err)
	}
	var members []*member
	for _, it := range wanted.members {
		members = append(members, &member{State: apply.State{Ref: it.ref, Applied: it.manifest}})
	}
	return numbered(wanted.stages, (*item).id), numbered(deletionOrder(members), (*member).id)
}

func numbered[T any](stages [][]T, idOf func(T) string) map[string]int {
	numbers := map[string]int{}
	for at, stage := range stages {
		for _, node := range stage {
			numbers[idOf(node)] = at + 1
		}
	}
	return numbers
}

func TestAnObjectIsWrittenAfterAndDeletedBeforeAllThatItNeeds(t *testing.T) {
	for seed := range uint64(300) {
		documents, needs := drawInput(rand.New(rand.NewPCG(seed, 0)))
		written, deleted := stagesOf(t, documents)
		if len(written) != len(documents) || len(deleted) != len(documents) {
			t.Fatalf("seed %d: of %d objects, %d are written and %d deleted", seed, len(documents), len(written), len(deleted))
		}
		for id, needed := range needs {
			for _, other := range needed {
				isMember := written[other] > 0
				if isMember && (written[id] <= written[other] || deleted[id] >= deleted[other]) {
					t.Fatalf("seed %d: %s needs %s, but the writes are %v and the deletions %v", seed, id, other, written, deleted)
				}
			}
		}
	}
}

func TestTheOrderOfTheInputDoesNotMatter(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		documents, _ := drawInput(random)
		written, deleted := stagesOf(t, documents)
		random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		if writtenNow, deletedNow := stagesOf(t, documents); !maps.Equal(written, writtenNow) || !maps.Equal(deleted, deletedNow) {
			t.Fatalf("seed %d: the writes go from %v to %v, and the deletions from %v to %v", seed, written, writtenNow, deleted, deletedNow)
		}
	}
}
