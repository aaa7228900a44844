// Package typed_test checks the typed resources through the real CLIs, beside the real hashicorp/kubernetes provider.
package typed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/sandbox"
)

// Neither cluster has a kubelet or a workload controller, so a test that waits for a status writes that status itself.
var lab, other *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{Controllers: true, ExtraControllers: []string{"persistentvolume-binder-controller"}}, &lab, &other)
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// field reads a live object at a dotted path.
func field(t *testing.T, cluster *sandbox.Sandbox, apiVersion, kind, namespace, name, path string) any {
	t.Helper()
	object := cluster.Get(t, apiVersion, kind, namespace, name)
	if object == nil {
		t.Fatalf("there is no %s %s/%s", kind, namespace, name)
	}
	return driver.Instance{Attributes: object.Object}.Get(strings.Split(path, ".")...)
}

// deployment gives a Deployment that does not wait, with more lines for its spec and for its container.
func deployment(name, spec, container string) string {
	return fmt.Sprintf(`
resource "farrier_deployment_v1" %[1]q {
  cluster          = "lab"
  wait_for_rollout = false
  metadata {
    name      = %[1]q
    namespace = var.ns
    labels    = { team = "a" }
  }
  spec {
    %[2]s
    selector { match_labels = { app = %[1]q } }
    template {
      metadata { labels = { app = %[1]q } }
      spec {
        container {
          name  = "app"
          image = "example.com/app:1"
          %[3]s
        }
      }
    }
  }
}
`, name, spec, container)
}
