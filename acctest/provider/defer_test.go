package provider_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"sync/atomic"
	"testing"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/faults"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

// edge is the sandbox behind a gateway that can lose it.
type edge struct {
	*faults.Proxy
	down atomic.Bool
}

func newEdge(t *testing.T) *edge {
	t.Helper()
	e := &edge{}
	proxy, err := faults.NewProxy(cluster.Config(), func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if !e.down.Load() {
			next.ServeHTTP(w, request)
			return
		}
		w.Header().Set("Retry-After", "86400") // No retry budget allows this, so the test does not wait.
		w.WriteHeader(http.StatusBadGateway)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	e.Proxy = proxy
	return e
}

// provider declares the cluster "edge".
func (e *edge) provider() string {
	return fmt.Sprintf(`
provider "farrier" {
  cluster {
    cluster_name           = "edge"
    config_path            = %q
    host                   = %q
    cluster_ca_certificate = %q
    when_unreachable       = "defer"
  }
}`, cluster.KubeconfigPath, e.Host("edge"), e.CA)
}

func expectConfigMap(t *testing.T, on *sandbox.Sandbox, namespace, name string, want any) {
	t.Helper()
	var got any
	if found := on.Get(t, "v1", "ConfigMap", namespace, name); found != nil {
		got = found.Object["data"]
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("ConfigMap %s has the data %v, want %v", name, got, want)
	}
}

const deferredOnEdge = `Change deferred on cluster "edge"`

func TestTheExampleOfManyClustersChangesTheOthersWhileOneIsDown(t *testing.T) {
	t.Parallel()
	healthy := sandbox.New(t, sandbox.Options{Controllers: true})
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		e, first, second := newEdge(t), sandbox.Name("first"), sandbox.Name("second")
		w.Example("many-clusters")
		w.Var("clusters", map[string]map[string]string{
			"healthy": {"host": healthy.Host, "ca_certificate": healthy.CA}, "edge": {"host": e.Host("edge"), "ca_certificate": e.CA},
		})
		if err := w.Driver().SetSecret("tokens", map[string]string{"healthy": healthy.Token, "edge": cluster.Token}); err != nil {
			t.Fatal(err)
		}
		onEdge := func(action driver.Action) harness.Changes {
			return harness.Changes{`farrier_manifest.namespace["edge"]`: action, `farrier_manifest.settings["edge"]`: action}
		}

		e.down.Store(true)
		w.Var("namespace", first)
		w.Apply().ExpectWarning(deferredOnEdge)
		expectConfigMap(t, healthy, first, "settings", map[string]any{"cluster": "healthy"})
		w.ExpectEmptyPlan().ExpectWarning(deferredOnEdge, "still to be made")

		e.down.Store(false)
		w.Apply().ExpectChanges(onEdge(harness.Create))

		// A rename is a replacement, whose destroy would fail and hold the healthy cluster back.
		e.down.Store(true)
		w.Var("namespace", second)
		w.Apply().ExpectWarning(deferredOnEdge)
		expectConfigMap(t, healthy, second, "settings", map[string]any{"cluster": "healthy"})

		e.down.Store(false)
		w.Apply().ExpectChanges(onEdge(harness.Replace))
		expectConfigMap(t, cluster, first, "settings", nil)
		expectConfigMap(t, cluster, second, "settings", map[string]any{"cluster": "edge"})
	})
}

func TestEveryKindOfResourceMakesItsDeferredWriteLater(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		e, ns := newEdge(t), cluster.Namespace(t)
		cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: %s}, data: {mode: original}}`, ns))
		w.Canary("password")
		w.Config(e.provider() + `
resource "farrier_manifest" "a" {
  cluster     = "edge"
  manifest    = { apiVersion = "v1", kind = "Secret", metadata = { name = "a", namespace = var.ns, labels = { mode = var.mode } } }
  manifest_wo = { stringData = { password = var.password } }
}
resource "farrier_service_v1" "a" {
  cluster = "edge"
  metadata {
    name      = "a"
    namespace = var.ns
  }
  spec {
    selector = { mode = var.mode }
    port { port = 80 }
  }
}
resource "farrier_config_map_v1_data" "a" {
  cluster = "edge"
  metadata {
    name      = "theirs"
    namespace = var.ns
  }
  data  = { mode = var.mode }
  force = true
}
output "id" { value = farrier_service_v1.a.id }
output "uid" { value = [farrier_service_v1.a.metadata[0].uid] }`)
		all := func(action driver.Action) harness.Changes {
			return harness.Changes{"farrier_manifest.a": action, "farrier_service_v1.a": action, "farrier_config_map_v1_data.a": action}
		}
		w.Var("ns", ns)
		w.Var("mode", "first")
		e.down.Store(true)
		w.Apply().ExpectWarning(deferredOnEdge)
		if got := w.Output("id"); got != ns+"/a" {
			t.Errorf("the id of a deferred create is %v", got)
		}
		w.Var("mode", "second")
		w.Apply().ExpectChanges(all(harness.Update)).ExpectWarning(deferredOnEdge)
		e.down.Store(false)
		w.Apply().ExpectChanges(all(harness.Create))
		uid := w.Output("uid")

		// The cluster goes down after one plan, and comes back after the next.
		w.Var("mode", "third")
		plan := w.Plan()
		e.down.Store(true)
		plan.Apply().ExpectWarning(deferredOnEdge)
		w.Var("mode", "fourth")
		plan = w.ExpectPlan(all(harness.Update))
		e.down.Store(false)
		plan.Apply().ExpectWarning(deferredOnEdge)
		expectConfigMap(t, cluster, ns, "theirs", map[string]any{"mode": "second"})
		if got := w.Output("uid"); !reflect.DeepEqual(got, uid) {
			t.Errorf("a deferred update has changed the uid from %v to %v", uid, got)
		}

		w.Apply().ExpectChanges(all(harness.Update)).ExpectText(`"second" -> "fourth"`)
		expectConfigMap(t, cluster, ns, "theirs", map[string]any{"mode": "fourth"})
		w.ExpectEmptyPlan().ExpectNoWarnings()
	})
}

// deferrable is a ConfigMap on the cluster "edge".
func deferrable(label, namespace, name, more string) string {
	return fmt.Sprintf(`
resource "farrier_manifest" %q {
  cluster  = "edge"
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = %q, namespace = %q }, data = { a = "b" } }
  %s
}`, label, name, namespace, more)
}

func TestADeferredDestroyIsNeverForgotten(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		e, ns := newEdge(t), cluster.Namespace(t)
		w.Config(e.provider() + deferrable("renamed", ns, "old", "") + deferrable("kept", ns, "kept", ""))
		w.Apply()

		e.down.Store(true)
		w.Config(e.provider() + deferrable("renamed", ns, "new", "") + deferrable("kept", ns, "kept", `on_destroy = "keep"`) + deferrable("uncreated", ns, "never", ""))
		w.Apply()
		w.Config(e.provider())
		w.ApplyError("The destroy is deferred", `Cluster "edge"`)
		if got, want := w.State().Addresses(), []string{"farrier_manifest.renamed"}; !reflect.DeepEqual(got, want) {
			t.Fatalf("the state has %v, want %v", got, want)
		}

		// Without a refresh, the destroy itself has to find the object's true name.
		e.down.Store(false)
		w.Apply("-refresh=false")
		expectConfigMap(t, cluster, ns, "old", nil)
		expectConfigMap(t, cluster, ns, "kept", map[string]any{"a": "b"})
	})
}

func TestNoWriteOvertakesADeferredOneWhenTheClusterReturnsHalfway(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		e, ns := newEdge(t), cluster.Namespace(t)
		// The step between the two writes says when it has started, and ends once the test lets it.
		w.Config(e.provider() + deferrable("first", ns, "first", "") + deferrable("second", ns, "second", "depends_on = [terraform_data.between]") + `
resource "terraform_data" "between" {
  depends_on = [farrier_manifest.first]
  provisioner "local-exec" { command = "touch started; until test -e go-on; do sleep 0.1; done" }
}`)
		e.down.Store(true)
		apply := w.Start("apply", "-auto-approve")
		apply.Await("the first write is deferred", func() bool {
			_, err := os.Stat(filepath.Join(w.Dir, "started"))
			return err == nil
		})
		e.down.Store(false)
		w.WriteFile("go-on", "")
		apply.Wait().ExpectSuccess()
		expectConfigMap(t, cluster, ns, "second", nil)
	})
}

func TestACredentialIsNotDeferred(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		e := newEdge(t)
		e.down.Store(true)
		w.Config(e.provider() + `
resource "farrier_token_request_v1" "a" {
  cluster = "edge"
  metadata { name = "default" }
}`)
		w.ApplyError(`Cluster "edge"`, "unless it issues a credential")
	})
}
