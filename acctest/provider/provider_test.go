// Package provider_test tests the provider block through the real CLIs.
package provider_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{Controllers: true}, &cluster) }

func isRootCA(object unstructured.Unstructured) bool { return object.GetName() == "kube-root-ca.crt" }

// configMapsOn gives three ConfigMaps for each named cluster.
func configMapsOn(namespace string, clusters ...string) string {
	return fmt.Sprintf(`
resource "farrier_manifest" "on" {
  for_each = { for pair in setproduct(split(",", %q), range(3)) : join("-", pair) => pair[0] }
  cluster  = each.value
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = each.key, namespace = %q } }
}
`, strings.Join(clusters, ","), namespace)
}

// tunnel is an HTTP proxy that leads only to the sandbox.
func tunnel(t *testing.T, connects *atomic.Int32) string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		connects.Add(1)
		server, err := net.Dial("tcp", strings.TrimPrefix(cluster.Host, "https://"))
		if err != nil {
			t.Error(err)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestEveryWayToConnectWorksWithEphemeralAndUnknownValues(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		var proxied, idle atomic.Int32
		namespace, pair := cluster.Namespace(t), cluster.ClientCertificate(t, "admin", "system:masters")
		w.Var("host", cluster.Host)
		w.Var("ca", cluster.CA)
		w.Var("certificate", pair.Certificate)
		w.Secret("key", pair.Key)
		w.Secret("token", cluster.Token)
		w.Secret("kubeconfig", cluster.Kubeconfig(cluster.Token))
		w.Setenv("KUBE_CONFIG_PATH", cluster.KubeconfigPath)
		plugin := w.WriteFile("plugin.sh", `echo >>"$0.runs"
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$TOKEN"`)
		w.Config(fmt.Sprintf(`
resource "terraform_data" "late" { input = var.host }

provider "farrier" {
  cluster {
    cluster_name           = "token"
    host                   = terraform_data.late.output
    cluster_ca_certificate = var.ca
    token                  = var.token
  }
  cluster {
    cluster_name       = "certificate"
    host               = var.host
    insecure           = true
    client_certificate = var.certificate
    client_key         = var.key
  }
  cluster {
    cluster_name = "proxy"
    kubeconfig   = var.kubeconfig
    proxy_url    = %q
  }
  cluster {
    cluster_name     = "environment"
    from_environment = true
  }
  cluster {
    cluster_name           = "exec"
    host                   = var.host
    cluster_ca_certificate = var.ca
    exec {
      api_version = "client.authentication.k8s.io/v1"
      command     = "sh"
      args        = [%q]
      env         = { TOKEN = var.token }
    }
  }
  cluster {
    cluster_name = "unused"
    kubeconfig   = var.kubeconfig
    proxy_url    = %q
  }
  cluster {
    cluster_name = "unused-and-broken"
    config_path  = "missing"
  }
}`, tunnel(t, &proxied), plugin, tunnel(t, &idle)) + configMapsOn(namespace, "token", "certificate", "proxy", "environment", "exec"))

		w.Plan().Apply()
		if made := slices.DeleteFunc(cluster.List(t, "v1", "ConfigMap", namespace), isRootCA); len(made) != 15 {
			t.Errorf("%d ConfigMaps", len(made))
		}
		if err := os.Remove(plugin + ".runs"); err != nil {
			t.Fatal(err)
		}
		w.ExpectEmptyPlan()
		if runs, err := os.ReadFile(plugin + ".runs"); err != nil || len(runs) != 1 {
			t.Errorf("the exec plugin ran %d times in one plan: %v", len(runs), err)
		}
		if proxied.Load() == 0 || idle.Load() != 0 {
			t.Errorf("%d connections through proxy_url, %d to a cluster that nothing uses", proxied.Load(), idle.Load())
		}
		w.Destroy()
	})
}

func TestNoBlockFallsBackToTheEnvironment(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		for _, name := range []string{"KUBECONFIG", "KUBE_CONFIG_PATH"} {
			w.Setenv(name, cluster.KubeconfigPath)
		}
		w.Setenv("KUBE_HOST", cluster.Host)
		w.Config(`
provider "farrier" {
  cluster {
    cluster_name = "empty"
    host         = ""
  }
  cluster { cluster_name = "bare" }
}` + configMapsOn("default", "empty", "bare", "mistyped"))
		requests := w.Requests(cluster, func() {
			w.PlanError(`"empty": host is empty`, `"bare": host is not set`, `"mistyped" is not declared in the provider block, which has bare, empty;`)
		})
		if len(requests) > 0 {
			t.Errorf("the environment's cluster got %v", requests)
		}
	})
}

func TestTwoClusterBlocksOfOneNameAreRefused(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(_ *testing.T, w *harness.Workspace) {
		w.Config("provider \"farrier\" {\n" + strings.Repeat(harness.Cluster("twin", cluster), 2) + "}" + configMapsOn("default", "twin"))
		w.PlanError(`Two cluster blocks are named "twin"`)
	})
}

func TestRequestsAndTheSDKAreLoggedWhenAskedFor(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Config(harness.Provider("lab", cluster) + configMapsOn(cluster.Namespace(t), "lab"))
		path := filepath.Join(t.TempDir(), "log")
		w.Setenv("TF_LOG_PATH", path)
		w.Plan()
		log, err := os.ReadFile(path)
		for _, line := range []string{"/api/v1: 200 OK", "tf_rpc=PlanResourceChange"} {
			if err != nil || !strings.Contains(string(log), line) {
				t.Errorf("the log lacks %q: %v", line, err)
			}
		}
	})
}
