package provisioning_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestAClustersBlocksAndValuesMayBeUnknownInASavedPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		name := l.name("unknown")
		addPoolConfig(t, name)
		w.Canary("password")
		w.Var("name", name)
		configure := func(round, blocks, pools, values string) {
			w.Config(`
resource "terraform_data" "late" {
  triggers_replace = ` + round + `
  input            = { blocks = { role = "worker" }, pools = ` + pools + `, role = "worker", values = "` + values + `" }
}
locals {
  late   = terraform_data.late.output
  blocks = ` + blocks + `
}` + clusterNamed(clusterAddress, name, `
dynamic "agent_env_vars" {
  for_each = local.blocks
  content {
    name     = agent_env_vars.value
    value_wo = var.password
  }
}
rke_config {
  chart_values    = local.late.values
  chart_values_wo = yamlencode({ chart = { password = var.password, role = local.late.role } })
  dynamic "machine_selector_config" {
    for_each = local.blocks
    content {
      machine_label_selector { match_labels = { role = machine_selector_config.value } }
      config_wo = { token = var.password, cloud-provider-config = var.password }
    }
  }
  dynamic "machine_pools" {
    for_each = local.late.pools
    content {
      name               = machine_pools.value
      etcd_role          = true
      control_plane_role = true
      worker_role        = true
      machine_config {
        kind = "HarvesterConfig"
        name = var.name
      }
    }
  }
}`))
		}
		configure("1", "local.late.blocks", `["a", "b"]`, "chart: {size: 1}")
		w.Plan().Apply()
		editCluster(t, name, `[{"op": "replace", "path": "/spec/rkeConfig/machinePools/1/quantity", "value": 2}]`)

		expectSpecUntouched(t, name, func() {
			configure("2", "local.late.blocks", `["b", "a"]`, "chart: {size:   1}")
			w.Plan().Apply()
			configure("3", "{ role = local.late.role }", `["a", "b"]`, "chart: {size: 1}")
			w.Plan().Apply()
		})
		w.ExpectEmptyPlan()
	})
}

func TestUnknownArgumentsThatTurnOutTheSameReplaceNoMachineAndKeepTheHarvesterBlock(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		l.serve(w, l.Admin)
		name := l.name("unknown")
		w.Var("name", name)
		w.Var("credential", l.credential)
		w.Var("namespace", l.namespace)
		w.Canary("password")
		w.Config(`
resource "terraform_data" "late" {
  triggers_replace = var.round
  input            = { pool = "b", credential = var.credential, namespace = var.namespace, one = [1], label = "x" }
}
locals { late = terraform_data.late.output }
resource "farrier_rancher_machine_config_v2" "nodes" {
  generate_name = "n"
  dynamic "harvester_config" {
    for_each = local.late.one
    content {
      vm_namespace    = "vms"
      ssh_user        = "u"
      image_name      = "i"
      network_name    = "n"
      ssh_password_wo = var.password
    }
  }
}
` + clusterNamed(clusterAddress, name, `
labels = { a = local.late.label }
harvester_cloud_provider {
  cloud_credential_id = local.late.credential
  namespace           = local.late.namespace
}
rke_config {
  machine_pools {
    name = local.late.pool
    `+everyRole+`
    machine_config {
      kind = farrier_rancher_machine_config_v2.nodes.kind
      name = farrier_rancher_machine_config_v2.nodes.name
    }
  }
  machine_selector_config {}
  registries {
    mirrors { hostname = local.late.label }
  }
}`))
		w.Var("round", "1")
		w.Plan().Apply()
		w.Var("round", "2")
		config := liveConfig(t, w, nodesConfig)
		expectSpecUntouched(t, name, func() { w.Plan().Apply() })
		expectSameMachines(t, config, liveConfig(t, w, nodesConfig))
		w.ExpectEmptyPlan()
	})
}
