package typed_test

import (
	"fmt"
	"net"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

const serviceOnCluster = `
resource "farrier_service_v1" "it" {
  cluster = var.cluster
  metadata {
    generate_name = "it-"
    namespace     = var.ns
  }
  spec {
    port { port = 80 }
  }
}
`

// applyServiceOnLab declares lab under two names and the other cluster, and applies the Service to "lab".
func applyServiceOnLab(t *testing.T, w *harness.Workspace) (ns, name string) {
	t.Helper()
	ns = lab.Namespace(t)
	w.Var("ns", ns)
	w.Config("provider \"farrier\" {\n" + harness.Cluster("lab", lab) + harness.Cluster("same", lab) + harness.Cluster("other", other) + "}\n" + serviceOnCluster)
	w.Var("cluster", "lab")
	w.Apply()
	name, _ = w.Attr("farrier_service_v1.it", "metadata", "0", "name").(string)
	return ns, name
}

func TestAnotherNameForTheSameClusterIsAnUpdate(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, name := applyServiceOnLab(t, w)
		uid := w.Attr("farrier_service_v1.it", "metadata", "0", "uid")
		update := harness.Changes{"farrier_service_v1.it": harness.Update}

		w.Var("cluster", "same")
		w.Apply().ExpectChanges(update).ExpectNoWarnings()
		expect(t, "uid", field(t, lab, "v1", "Service", ns, name, "metadata.uid"), uid)
	})
}

func TestAnotherClusterIsAReplacement(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, name := applyServiceOnLab(t, w)
		other.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+ns+"}}")

		w.Var("cluster", "other")
		w.Apply().ExpectChanges(harness.Changes{"farrier_service_v1.it": harness.Replace})
		moved, _ := w.Attr("farrier_service_v1.it", "metadata", "0", "name").(string)
		expect(t, "cluster IP", w.Attr("farrier_service_v1.it", "spec", "0", "cluster_ip"), field(t, other, "v1", "Service", ns, moved, "spec.clusterIP"))
		if lab.Get(t, "v1", "Service", ns, name) != nil {
			t.Error("the Service is still on the cluster that it left")
		}
	})
}

func TestAClusterThatIsAwayCanBeSkippedAndForgotten(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		applyServiceOnLab(t, w)

		// A server of the test's own that hangs up stands for the cluster while it is away.
		dead, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer dead.Close()
		go func() {
			for conn, err := dead.Accept(); err == nil; conn, err = dead.Accept() {
				conn.Close()
			}
		}()
		away := func(policy string) {
			w.Config(fmt.Sprintf(`
provider "farrier" {
  cluster {
    cluster_name     = "lab"
    host             = "https://%s"
    token            = "unused"
    when_unreachable = %q
  }
}`, dead.Addr(), policy) + serviceOnCluster)
		}
		away("skip")
		w.ExpectEmptyPlan().ExpectWarning("Cluster skipped")
		away("forget")
		w.Destroy().ExpectWarning("Cluster forgotten")
	})
}
