package rancher_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
)

const provisioned = "farrier_rancher_cluster_v2.this"

// clusterAPIKinds are what Rancher makes for a cluster without machines, and leaves to Cluster API to delete.
var clusterAPIKinds = []kube.Query{
	{APIVersion: "rke.cattle.io/v1", Kind: "RKEControlPlane"}, {APIVersion: "rke.cattle.io/v1", Kind: "RKEBootstrapTemplate"},
	{APIVersion: "rke-machine.cattle.io/v1", Kind: "HarvesterMachineTemplate"}, {APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "MachineDeployment"},
}

// reserveProvisioned is reserveCluster for one that Rancher provisions. Whenever that is being deleted, the test deletes
// its clusterAPIKinds, so that it also runs on a Rancher without Cluster API's controllers.
func (a account) reserveProvisioned() kube.Ref {
	ctx, stop := context.WithCancel(a.ctx)
	var running sync.WaitGroup
	a.t.Cleanup(func() {
		stop()
		running.Wait()
	})
	cluster, client := a.reserveCluster(), a.local()
	// The next round makes up for an error.
	round := func(ctx context.Context) {
		live, err := client.Get(ctx, cluster)
		if err != nil || live.GetDeletionTimestamp() == nil {
			return
		}
		for _, query := range clusterAPIKinds {
			query.Namespace = cluster.Namespace
			objects, _ := client.List(ctx, query)
			for _, object := range objects {
				if strings.HasPrefix(object.GetName(), cluster.Name) {
					_, _ = client.Delete(ctx, kube.RefOf(object), kube.OnlyUID(object.GetUID()))
				}
			}
		}
	}
	if *isReal {
		running.Go(func() { wait.UntilWithContext(ctx, round, time.Second) })
	}
	return cluster
}

// awaitInSpec waits until Rancher has put a text in the cluster's spec.
func (a account) awaitInSpec(cluster kube.Ref, text string) {
	a.t.Helper()
	sandbox.Eventually(a.t, text+" in the spec", func() bool { return strings.Contains(fmt.Sprint(a.get(cluster).Object["spec"]), text) })
}

func TestAClusterWithSecretsIsChangedReplacedAndDestroyed(t *testing.T) {
	t.Parallel()
	eachUser(t, func(t *testing.T, w *harness.Workspace, admin, _ account) {
		cluster := admin.reserveProvisioned()
		secret := kube.Core("Secret", cluster.Namespace, cluster.Name+"-cloud-provider-config")
		w.Var("name", cluster.Name)
		w.Var("pools", []string{"kept", "dropped"})
		w.Var("template", "rancher-restricted")
		w.Canary("secret")
		// The pools are empty, so Rancher builds no machine.
		w.Config(`
resource "farrier_rancher_machine_config_v2" "nodes" {
  generate_name = var.name
  driver        = "harvester"
  config        = { vmNamespace = "vms" }
}
resource "farrier_rancher_cluster_v2" "this" {
  name               = var.name
  kubernetes_version = "v1.34.3+rke2r1"
  wait_for_ready     = false
  annotations        = { "provisioning.cattle.io/enable-scheduling-customization" = "false" }

  default_pod_security_admission_configuration_template_name = var.template
  agent_env_vars {
    name     = "HTTPS_PROXY"
    value_wo = var.secret
  }
  cluster_agent_deployment_customization {
    override_affinity = jsonencode({ nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution = [] } })
    override_resource_requirements { cpu_limit = "0.5" }
    append_tolerations { key = "dedicated" }
  }
  rke_config {
    machine_global_config    = "cni: calico"
    machine_global_config_wo = yamlencode({ kube-apiserver-arg = ["oidc-client-id=${var.secret}"] })
    chart_values             = "{rke2-calico: {}, app: {limits: null}}"
    chart_values_wo          = yamlencode({ app = { password = var.secret } })
    additional_manifest_wo   = "name: ${var.secret}"
    machine_selector_config {
      config    = "cloud-provider-name: harvester"
      config_wo = { cloud-provider-config = var.secret, agent-token = var.secret }
    }
    machine_selector_config {
      config = ""
      machine_label_selector { match_labels = { zone = "a" } }
    }
    machine_selector_files {
      file_sources {
        configmap { name = "files" }
      }
    }
    upgrade_strategy {
      worker_drain_options { enabled = false }
    }
    dynamic "machine_pools" {
      for_each = var.pools
      content {
        name               = machine_pools.value
        quantity           = 0
        worker_role        = true
        node_drain_timeout = 90
        machine_config {
          kind = farrier_rancher_machine_config_v2.nodes.kind
          name = farrier_rancher_machine_config_v2.nodes.name
        }
      }
    }
  }
  timeouts {
    create = "1m"
    update = "1m"
    delete = "1m"
  }
}`)
		w.Apply().ExpectNoWarnings()
		first := admin.awaitID(cluster)
		admin.awaitInSpec(cluster, "rancher-psact.yaml")
		admin.awaitInSpec(cluster, "dynamicSchemaSpec")
		w.ExpectEmptyPlan()

		w.Var("pools", []string{"kept"})
		w.Var("template", "")
		rotated := w.Canary("secret")
		w.Apply().ExpectChanges(harness.Changes{provisioned: harness.Update})
		spec := fmt.Sprint(admin.get(cluster).Object["spec"])
		if strings.Count(spec, rotated) != 5 || kube.SecretData(admin.get(secret))["credential"] != rotated {
			t.Errorf("the new secret is not in the Secret and in five places of %s", spec)
		}
		if strings.Contains(spec, "name:dropped") || strings.Contains(spec, "psact") {
			t.Errorf("the pool or the template is still in %s", spec)
		}
		w.ExpectEmptyPlan()

		w.Apply("-replace=" + provisioned)
		if second := admin.awaitID(cluster); second == first || w.Attr(provisioned, "cluster_v1_id") != second {
			t.Errorf("%s has been replaced by %s, and the state has %v", first, second, w.Attr(provisioned, "cluster_v1_id"))
		}
		w.ExpectEmptyPlan()
		companion := kube.Core("Secret", cluster.Namespace, "farrier-record-"+string(admin.get(cluster).GetUID()))

		w.Destroy()
		if admin.get(cluster) != nil || admin.get(secret) != nil || admin.get(companion) != nil {
			t.Error("destroy has left the cluster or one of its Secrets")
		}
	})
}

func TestAMoveOfRancher2sClusterChangesNoSpecAndNamesATokenThatCanBeDeleted(t *testing.T) {
	t.Parallel()
	eachUser(t, func(t *testing.T, w *harness.Workspace, admin, user account) {
		cluster := admin.reserveProvisioned()
		w.Var("name", cluster.Name)
		const arguments = ` "this" {
  name               = var.name
  kubernetes_version = "v1.34.3+rke2r1"

  default_pod_security_admission_configuration_template_name = "rancher-restricted"
  rke_config {
    machine_global_config = "cni: calico"
    chart_values          = "rke2-calico: {installation: {mtu: 1400}}"
    machine_selector_config {}
    upgrade_strategy {
      worker_drain_options { enabled = false }
    }
    etcd { snapshot_retention = 7 }
  }
}
`
		w.Config(`resource "rancher2_cluster_v2"` + arguments)
		w.Apply()
		admin.awaitID(cluster)
		// rancher2 reads the pod security entries into its state.
		w.Apply("-refresh-only")
		before := admin.get(cluster)

		w.Config(`resource "farrier_rancher_cluster_v2"` + arguments + "moved {\nfrom = rancher2_cluster_v2.this\nto = " + provisioned + "\n}")
		warnings := strings.Join(w.Apply().ExpectWarning("Old tokens are still valid").Warnings(), "\n")
		if diff := cmp.Diff(before.Object["spec"], admin.get(cluster).Object["spec"]); diff != "" {
			t.Errorf("the move has changed the spec:\n%s", diff)
		}
		w.ExpectEmptyPlan()

		path := regexp.MustCompile(`DELETE (/v3/tokens/[\w-]+)`).FindStringSubmatch(warnings)[1]
		must(t, user.Do(user.ctx, rancher.Request{Method: http.MethodDelete, Path: path}, nil))
		w.Destroy()
	})
}
