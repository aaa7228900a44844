package bundle

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

var lab *sandbox.Sandbox

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	sandbox.Main(m, sandbox.Options{}, &lab)
}

// A site is a test with a namespace of its own, for which its texts say SPACE.
type site struct {
	*testing.T
	namespace string
}

func newSite(t *testing.T) site {
	t.Parallel()
	return site{t, lab.Namespace(t)}
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) expectError(err error, phrase string) {
	s.Helper()
	if !strings.Contains(fmt.Sprint(err), phrase) {
		s.Errorf("want an error with %q, and got %v", phrase, err)
	}
}

func (s site) fill(text string) string { return strings.ReplaceAll(text, "SPACE", s.namespace) }

func (s site) spec(name string, manifests ...string) Spec {
	s.Helper()
	documents, err := source.Content("input", s.fill(strings.Join(manifests, "\n---\n")))
	s.must(err)
	return Spec{Name: Name{s.namespace, name}, Documents: documents}
}

func configMap(name, value string, annotations ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {%s}}, data: {key: %q}}", name, strings.Join(annotations, ", "), value)
}

// get gives nil for an object that is not there.
func (s site) get(kind, name string) *unstructured.Unstructured {
	s.Helper()
	return lab.Get(s.T, "v1", kind, s.namespace, name)
}

func (s site) uid(kind, name string) types.UID {
	s.Helper()
	live := s.get(kind, name)
	if live == nil {
		s.Fatalf("there is no %s %s", kind, name)
	}
	return live.GetUID()
}

func (s site) expectGone(kind, name string) {
	s.Helper()
	if s.get(kind, name) != nil {
		s.Errorf("%s %s is there", kind, name)
	}
}

// A cliRun is one run of the CLI, with a client that has seen nothing.
type cliRun struct {
	in     *scope.Scope
	client *kube.Client
}

func (s site) newRun() cliRun {
	return s.newRunWith(func(*http.Request) error { return nil })
}

// newRunWith calls before ahead of each request, by which a test acts at an exact step of the work, or fails it.
func (s site) newRunWith(before func(*http.Request) error) cliRun {
	s.Helper()
	config := lab.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			if err := before(request); err != nil {
				// Unlike an error, a refusal is not tried again.
				return &http.Response{StatusCode: http.StatusBadRequest, Body: http.NoBody, Request: request}, nil //nolint:nilerr // As said.
			}
			return next.RoundTrip(request)
		})
	})
	client, err := kube.New("lab", config)
	s.must(err)
	return cliRun{&scope.Scope{Run: run.New(cluster.Config{}), Warn: func(string, string) {}}, client}
}

func (r cliRun) apply(ctx context.Context, prior *State, spec Spec) (*State, error) {
	return Apply(ctx, r.in, r.client, prior, spec, nil)
}

func (r cliRun) destroy(ctx context.Context, state *State, options DeleteOptions) error {
	return Delete(ctx, r.in, r.client, *state, options)
}

func (s site) apply(prior *State, spec Spec) *State {
	s.Helper()
	state, err := s.newRun().apply(s.Context(), prior, spec)
	s.must(err)
	return state
}

func (s site) read(state *State) *State {
	s.Helper()
	r := s.newRun()
	seen, err := Read(s.Context(), r.in, r.client, *state)
	s.must(err)
	return &seen
}

func (s site) destroy(state *State, options DeleteOptions) {
	s.Helper()
	s.must(s.newRun().destroy(s.Context(), state, options))
}

func isWriteOf(request *http.Request, name string) bool {
	return request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") && strings.HasSuffix(request.URL.Path, "/"+name)
}
