package kube_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

func fill(t *testing.T, kind string, count int) (namespace string) {
	t.Helper()
	namespace = cluster.Namespace(t)
	var documents strings.Builder
	for i := range count {
		fmt.Fprintf(&documents, "---\n{apiVersion: v1, kind: %s, metadata: {name: o%d, namespace: %s}}\n", kind, i, namespace)
	}
	cluster.Apply(t, documents.String())
	return namespace
}

// observe looks at each of the first count objects twice, and counts the requests by verb.
func observe(t *testing.T, client *kube.Client, kind, namespace string, count int) map[string]int {
	t.Helper()
	mark := cluster.Mark(t)
	for i := range 2 * count {
		ref := kube.Core(kind, namespace, fmt.Sprint("o", i/2))
		object, err := client.GetCached(t.Context(), ref)
		must(t, err)
		if kube.RefOf(object) != ref {
			t.Fatalf("asked for %s, got %s", ref, kube.RefOf(object))
		}
	}
	verbs := map[string]int{}
	for _, request := range cluster.Since(t, mark).By(kube.UserAgent).In(namespace) {
		verbs[request.Verb]++
	}
	return verbs
}

func TestManyObjectsOfAKindAreServedFromOneListWhereThatIsCheaper(t *testing.T) {
	configMaps, secrets := fill(t, "ConfigMap", 160), fill(t, "Secret", 30)
	getter := cluster.User(t, sandbox.Rule{Namespace: configMaps, Resources: []string{"configmaps"}, Verbs: []string{"get"}})
	for _, plan := range []struct {
		name, token, kind, namespace string
		count, gets, lists           int
	}{
		{"a few are fetched by name", cluster.Token, "ConfigMap", configMaps, 11, 11, 0},
		{"a large collection is only sized up", cluster.Token, "ConfigMap", configMaps, 15, 15, 1},
		{"many are listed, in pages", cluster.Token, "ConfigMap", configMaps, 160, 15, 3},
		{"a forbidden list is tried once", getter.Token, "ConfigMap", configMaps, 40, 40, 1},
		{"Secrets are never listed", cluster.Token, "Secret", secrets, 30, 30, 0},
	} {
		verbs := observe(t, connect(t, cluster.ConfigFor(plan.token)), plan.kind, plan.namespace, plan.count)
		if verbs["get"] != plan.gets || verbs["list"] != plan.lists {
			t.Errorf("%s: %v", plan.name, verbs)
		}
	}
}

func TestAWriteDisablesTheCache(t *testing.T) {
	ref := kube.Core("ConfigMap", cluster.Namespace(t), "a")
	client := connect(t, cluster.Config())
	_, err := client.GetCached(t.Context(), ref)
	expectFailure(t, err, failure.Gone)
	_, err = client.Create(t.Context(), ref.Object(), kube.WriteOptions{})
	must(t, err)
	_, err = client.GetCached(t.Context(), ref)
	must(t, err)
}

func TestAListFollowsEveryPage(t *testing.T) {
	namespace := fill(t, "ConfigMap", 7)
	var pages atomic.Int32
	client := behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if query := r.URL.Query(); query.Has("limit") {
			pages.Add(1)
			query.Set("limit", "3")
			r.URL.RawQuery = query.Encode()
		}
		return false
	})
	objects, err := client.List(t.Context(), kube.Query{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace})
	if err != nil || len(objects) != 7 || pages.Load() != 3 {
		t.Errorf("%d objects in %d pages: %v", len(objects), pages.Load(), err)
	}
}

func TestAwaitSeesAnObjectComeChangeAndGoWithOrWithoutTheRightToWatch(t *testing.T) {
	namespace := cluster.Namespace(t)
	getter := cluster.User(t, sandbox.Rule{Namespace: namespace, Resources: []string{"configmaps"}, Verbs: []string{"get"}})
	for _, token := range []string{cluster.Token, getter.Token} {
		step := 0
		last, err := connect(t, cluster.ConfigFor(token)).Await(t.Context(), kube.Core("ConfigMap", namespace, "a"), func(object *unstructured.Unstructured) (bool, error) {
			switch {
			case step == 0 && object == nil:
				cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: %s}}`, namespace))
			case step == 1 && object != nil:
				cluster.Patch(t, "v1", "ConfigMap", namespace, "a", `{data: {ready: "yes"}}`)
			case step == 2 && sandbox.Field(object, "data", "ready") == "yes":
				cluster.Delete(t, "v1", "ConfigMap", namespace, "a")
			default:
				return step == 3 && object == nil, nil
			}
			step++
			return false, nil
		})
		if err != nil || last != nil {
			t.Errorf("ended with %v, %v", last, err)
		}
	}
}

func TestAwaitGivesWhatItLastSawWhenTimeRunsOut(t *testing.T) {
	late := errors.New("too late")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	last, err := connect(t, cluster.Config()).Await(ctx, kube.Core("Namespace", "", "kube-system"), func(*unstructured.Unstructured) (bool, error) {
		cancel(late)
		return false, nil
	})
	if !errors.Is(err, late) || last.GetName() != "kube-system" {
		t.Errorf("ended with %v, %v", last, err)
	}
}
