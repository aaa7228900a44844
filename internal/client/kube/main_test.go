package kube_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{}, &cluster) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, config *rest.Config) *kube.Client {
	t.Helper()
	client, err := kube.New("lab", config)
	must(t, err)
	return client
}

// behind gives a client whose requests meet gateway first. Those that it does not answer go on to the sandbox.
func behind(t *testing.T, gateway func(http.ResponseWriter, *http.Request) (answered bool)) *kube.Client {
	t.Helper()
	target, err := url.Parse(cluster.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(cluster.Config())
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !gateway(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return connect(t, &rest.Config{Host: server.URL})
}

func expectFailure(t *testing.T, err error, kind failure.Kind, phrases ...string) {
	t.Helper()
	if !failure.Is(err, kind) {
		t.Fatalf("want a failure that is %s, got %s: %v", kind, failure.Of(err).Kind, err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error lacks %q: %v", phrase, err)
		}
	}
}
