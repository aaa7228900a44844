package absent_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/absent"
)

// Without controllers, nothing collects an object whose owner is made up, and nothing takes a finalizer off.
var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{}, &cluster) }

// client calls before ahead of each request, by which a test acts at an exact step of the work, or fails it.
func client(t *testing.T, token string, before func(*http.Request) error) *kube.Client {
	t.Helper()
	config := cluster.ConfigFor(token)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			if err := before(request); err != nil {
				return nil, err
			}
			return next.RoundTrip(request)
		})
	})
	c, err := kube.New("lab", config)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func admin(t *testing.T) *kube.Client {
	return client(t, cluster.Token, func(*http.Request) error { return nil })
}

// put applies a manifest, in which SPACE is the namespace, and gives the spec that keeps its last object away.
func put(t *testing.T, namespace, manifest string) absent.Spec {
	t.Helper()
	return absent.Spec{Ref: kube.RefOf(cluster.Apply(t, strings.ReplaceAll(manifest, "SPACE", namespace)))}
}

func configMap(t *testing.T, namespace, mode string) absent.Spec {
	t.Helper()
	return put(t, namespace, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: SPACE}, data: {mode: `+mode+`}}`)
}

func get(t *testing.T, ref kube.Ref) *unstructured.Unstructured {
	t.Helper()
	return cluster.Get(t, ref.APIVersion, ref.Kind, ref.Namespace, ref.Name)
}

func expectMode(t *testing.T, spec absent.Spec, want any) {
	t.Helper()
	if got := sandbox.Field(get(t, spec.Ref), "data", "mode"); got != want {
		t.Errorf("the mode is %v, want %v", got, want)
	}
}

func apply(t *testing.T, prior *absent.State, spec absent.Spec) absent.State {
	t.Helper()
	state, err := absent.Apply(t.Context(), admin(t), prior, spec)
	if err != nil {
		t.Fatal(err)
	}
	return *state
}

// destroy gives the warnings as one text.
func destroy(t *testing.T, state absent.State) string {
	t.Helper()
	warnings, err := absent.Delete(t.Context(), admin(t), state)
	if err != nil {
		t.Fatal(err)
	}
	return textOf(warnings)
}

func plan(t *testing.T, prior *absent.State, spec absent.Spec) string {
	t.Helper()
	_, warnings, err := absent.Plan(t.Context(), admin(t), prior, spec)
	if err != nil {
		return "error: " + err.Error()
	}
	return textOf(warnings)
}

func textOf(warnings []run.Warning) (text string) {
	for _, warning := range warnings {
		text += warning.Summary + ": " + warning.Detail + "\n"
	}
	return text
}

func expectDrift(t *testing.T, state absent.State, want ...string) {
	t.Helper()
	read, err := state.Read(t.Context(), admin(t))
	if err != nil || !slices.Equal(read.Drift, want) {
		t.Errorf("the drift is %q, want %q; error: %v", read.Drift, want, err)
	}
}

func expectText(t *testing.T, got any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(got), phrase) {
			t.Errorf("want %q in: %v", phrase, got)
		}
	}
}

// expectRefused requires an apply that fails and leaves the object, and nothing else, behind.
func expectRefused(t *testing.T, c *kube.Client, spec absent.Spec, phrases ...string) {
	t.Helper()
	state, err := absent.Apply(t.Context(), c, nil, spec)
	expectText(t, err, phrases...)
	if live := get(t, spec.Ref); state != nil || live == nil || live.GetDeletionTimestamp() != nil {
		t.Errorf("after a refusal the state is %v and the object %v", state, live)
	}
}
