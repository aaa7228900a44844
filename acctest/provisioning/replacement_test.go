package provisioning_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/internal/task/machineconfig"
)

func TestAStandardUsersMachineConfigRollsItsPoolOutlivesItsClusterAndIsRenamedInOneApplyEach(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		user, name := l.NewStandardUser(), l.name("whole")
		must(t, l.harvester.Grant(t.Context(), user))
		l.serve(w, user)
		w.Canary("password")
		w.Var("name", name)
		w.Var("harvester", l.harvester.ID)
		w.Var("prefix", "first")
		w.Config(`
resource "farrier_rancher_cloud_credential" "harvester" {
  name              = var.name
  harvester_cluster = var.harvester
}
resource "farrier_rancher_machine_config_v2" "nodes" {
  generate_name = var.prefix
  driver        = "harvester"
  config_wo     = { sshPassword = var.password }
  timeouts { update = "1m" }
}
resource "farrier_rancher_cluster_v2" "this" {
  name                         = var.name
  kubernetes_version           = "v1.34.3+rke2r1"
  cloud_credential_secret_name = farrier_rancher_cloud_credential.harvester.id
  rke_config {
    machine_pools {
      name               = "all"
      quantity           = 1
      etcd_role          = true
      control_plane_role = true
      worker_role        = true
      machine_config {
        kind = farrier_rancher_machine_config_v2.nodes.kind
        name = farrier_rancher_machine_config_v2.nodes.name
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

		w.Canary("password")
		w.Apply().ExpectChanges(harness.Changes{nodesConfig: harness.Update}).ExpectWarning("Machines will be replaced: " + name)
		if replaced := l.Cluster(name).Activity().Replaced["all"]; replaced != 1 {
			t.Errorf("the apply ended with %d machines replaced", replaced)
		}

		config := liveConfig(t, w, nodesConfig)
		w.Apply("-replace=farrier_rancher_cluster_v2.this")
		expectSameMachines(t, config, liveConfig(t, w, nodesConfig))

		w.Var("prefix", "second")
		w.Apply()
		old := server.Get(t, machineconfig.APIVersion, config.GetKind(), config.GetNamespace(), config.GetName())
		if replaced := l.Cluster(name).Activity().Replaced["all"]; old != nil || replaced != 0 {
			t.Errorf("after the rename the old config is there: %t, and %d machines were replaced", old != nil, replaced)
		}

		w.Destroy().ExpectNoWarnings()
		l.expectKubeconfigTokens(t)
	})
}
