package provisioning_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/task/machineconfig"
)

const (
	nodesConfig   = "farrier_rancher_machine_config_v2.nodes"
	vsphereConfig = "farrier_rancher_machine_config_v2.vsphere"
)

func liveConfig(t *testing.T, w *harness.Workspace, address string) *unstructured.Unstructured {
	t.Helper()
	return server.Get(t, machineconfig.APIVersion, w.Attr(address, "kind").(string), "fleet-default", w.Attr(address, "name").(string))
}

// driverFields gives what Rancher makes machines from.
func driverFields(config *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(config.Object)
	delete(fields, "metadata")
	return fields
}

// expectSameMachines goes by the generation, which also counts a change that was taken back.
func expectSameMachines(t *testing.T, before, after *unstructured.Unstructured) {
	t.Helper()
	if after.GetUID() != before.GetUID() || after.GetGeneration() != before.GetGeneration() {
		t.Errorf("the config went from generation %d to %d:\n%s", before.GetGeneration(), after.GetGeneration(), cmp.Diff(driverFields(before), driverFields(after)))
	}
}

func harvesterNodes(arguments string) string {
	return `
resource "farrier_rancher_machine_config_v2" "nodes" {
  generate_name = "nodes"
  harvester_config {
    vm_namespace = "vms"
    ssh_user     = "ubuntu"
    network_name = "vms/vlan1"
    ` + arguments + `
  }
}`
}

func TestOnlyARealChangeOfAMachineConfigIsWrittenAndItsPlanNamesThePools(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		user, name := l.NewStandardUser(), l.name("pools")
		l.serve(w, user)
		password := w.Canary("password")
		w.Config(harvesterNodes(`
    disk_info       = "{ \"disks\": [{ \"size\": 40, \"imageName\": \"public/ubuntu\" }] }"
    user_data       = "#cloud-config\n# The agent reports addresses.\npackages: [qemu-guest-agent]\n"
    ssh_password_wo = var.password
    enable_efi      = true`))
		w.Apply().ExpectNoWarnings()
		config := liveConfig(t, w, nodesConfig)
		server.Apply(t, `{apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {name: `+name+`, namespace: fleet-default},
			spec: {kubernetesVersion: v1.34.3+rke2r1, rkeConfig: {machinePools: [{name: all, quantity: 1, etcdRole: true, controlPlaneRole: true,
			workerRole: true, machineConfigRef: {kind: HarvesterConfig, name: `+config.GetName()+`}}]}}}`)
		sandbox.Eventually(t, "the cluster to own the config", func() bool { return len(liveConfig(t, w, nodesConfig).GetOwnerReferences()) > 0 })
		must(t, l.Cluster(name).GrantOwner(t.Context(), user))

		respelt := `
    disk_info       = jsonencode({ disks = [{ imageName = "public/ubuntu", size = 40 }] })
    ssh_password_wo = var.password
    enable_tpm      = false
    `
		w.Config(harvesterNodes(respelt + `user_data_wo = base64encode(yamlencode({ packages = ["qemu-guest-agent"] }))` + "\nenable_efi = true"))
		w.Apply().ExpectNoWarnings()
		expectSameMachines(t, config, liveConfig(t, w, nodesConfig))
		w.ExpectEmptyPlan()

		plain := respelt + `user_data = yamlencode({ packages = ["qemu-guest-agent"] })`
		w.Config(harvesterNodes(plain + "\nenable_efi = true"))
		w.Apply().ExpectNoWarnings()
		expectSameMachines(t, config, liveConfig(t, w, nodesConfig))

		server.Patch(t, machineconfig.APIVersion, "HarvesterConfig", "fleet-default", config.GetName(), `{cpuCount: "8", sshPassword: edited}`)
		w.Config(harvesterNodes(plain))
		w.Apply().ExpectWarning(name, `"all"`, config.GetName()).ExpectText(`"8" -> "2"`, `"sshPassword"`)
		want := driverFields(config)
		want["enableEfi"], want["sshPassword"] = false, password
		if !cmp.Equal(want, driverFields(liveConfig(t, w, nodesConfig))) {
			t.Error("the apply has not repaired the drift and dropped the field, or has changed another")
		}

		w.Destroy().ExpectWarning("was not deleted yet", "Cluster fleet-default/"+name+", in the pools all")
		cluster := liveCluster(t, name)
		must(t, machineconfig.DeleteReleased(t.Context(), l.client(user), cluster, cluster))
		get := func() any {
			return sandbox.Field(server.Get(t, machineconfig.APIVersion, "HarvesterConfig", "fleet-default", config.GetName()), "kind")
		}
		if get() == nil {
			t.Fatal("the config was deleted from under its pool")
		}
		must(t, machineconfig.DeleteReleased(t.Context(), l.client(user), cluster, nil))
		if get() != nil {
			t.Error("the config has outlived its pool")
		}
	})
}

func TestAMachineConfigMergesItsTwinsObeysItsVersionAndComesBackAfterRanchersCleanup(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		w.Example("resources/farrier_rancher_machine_config_v2")
		password := w.Canary("node_password")
		first := w.Canary("fresh")
		w.WriteFile("versioned.tf", `
resource "farrier_rancher_machine_config_v2" "versioned" {
  generate_name     = "versioned"
  driver            = "vmwarevsphere"
  config            = { cpuCount = 4 }
  config_wo         = { sshPassword = var.fresh }
  config_wo_version = "1"
}`)
		w.Apply()
		nodes, vsphere := liveConfig(t, w, nodesConfig), liveConfig(t, w, vsphereConfig)
		userData := nodes.Object["userData"].(string)
		if !strings.Contains(userData, "password: "+password) || !strings.Contains(userData, "- qemu-guest-agent") {
			t.Error("userData lacks the plain or the write-only part")
		}
		if vsphere.Object["cpuCount"] != "4" || !cmp.Equal(vsphere.Object["network"], []any{"/lab/network/vlan1"}) || vsphere.Object["sshPassword"] != password {
			t.Error("the other driver's config is not as configured")
		}

		const versioned = "farrier_rancher_machine_config_v2.versioned"
		w.Canary("fresh")
		server.Delete(t, machineconfig.APIVersion, "HarvesterConfig", "fleet-default", nodes.GetName())
		server.Patch(t, machineconfig.APIVersion, "VmwarevsphereConfig", "fleet-default", vsphere.GetName(), `{cpuCount: "16"}`)
		w.Apply().ExpectChanges(harness.Changes{nodesConfig: harness.Create, vsphereConfig: harness.Update})
		if liveConfig(t, w, versioned).Object["sshPassword"] != first || liveConfig(t, w, vsphereConfig).Object["cpuCount"] != "4" {
			t.Error("a value was written without a new version, or drift has stayed")
		}

		w.Destroy().ExpectNoWarnings()
		if server.Get(t, machineconfig.APIVersion, "VmwarevsphereConfig", "fleet-default", vsphere.GetName()) != nil {
			t.Error("destroy has left a config")
		}
	})
}

func TestAMachineConfigIsWhatRancher2MakesAndComesFromThereByteForByte(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		password := sandbox.Name("password-of-rancher2")
		w.Var("password", password)
		harvester := func(provider, name, secrets string) string {
			return fmt.Sprintf(`
resource "%s_machine_config_v2" %q {
  generate_name = "same"
  labels        = { team = "a" }
  harvester_config {
    vm_namespace         = "vms"
    vm_affinity          = %q
    memory_size          = "8"
    reserved_memory_size = "200"
    ssh_user             = "ubuntu"
    disk_info            = jsonencode({ disks = [{ imageName = "public/ubuntu", size = 40, bootOrder = 1 }] })
    network_info         = "{\"interfaces\": [{\"networkName\": \"vms/vlan1\"}]}\n"
    network_data         = "version: 2\n"
    %s
  }
}`, provider, name, base64.StdEncoding.EncodeToString([]byte(`{"nodeAffinity": {}}`)), secrets)
		}
		const secrets = "ssh_password = var.password\nuser_data = \"#cloud-config\\npassword: ${var.password}\\n\""
		w.Config(harvester("rancher2", "nodes", secrets) + harvester("farrier_rancher", "twin", secrets) + `
resource "rancher2_machine_config_v2" "vsphere" {
  generate_name = "vsphere"
  vsphere_config {
    cpu_count    = "4"
    clone_from   = "ubuntu"
    network      = ["vlan1"]
    ssh_password = var.password
  }
}`)
		w.Apply()
		nodes, vsphere := liveConfig(t, w, "rancher2_machine_config_v2.nodes"), liveConfig(t, w, "rancher2_machine_config_v2.vsphere")
		twin := liveConfig(t, w, "farrier_rancher_machine_config_v2.twin")
		if diff := cmp.Diff(driverFields(nodes), driverFields(twin)); diff != "" {
			t.Errorf("the fields (-rancher2 +Farrier):\n%s", diff)
		}
		if twin.GetGenerateName() != nodes.GetGenerateName() || !maps.Equal(twin.GetLabels(), nodes.GetLabels()) {
			t.Errorf("Farrier's config is %s, with the labels %v", twin.GetName(), twin.GetLabels())
		}

		ours := func(network string) string {
			return harvester("farrier_rancher", "nodes", "ssh_password_wo = var.password\nuser_data_wo = yamlencode({ password = var.password })") + `
resource "farrier_rancher_machine_config_v2" "vsphere" {
  generate_name = "vsphere"
  driver        = "vmwarevsphere"
  config        = { cpuCount = 4, network = ` + network + ` }
}`
		}
		w.Config(ours(`["vlan1"]`) + `
moved {
  from = rancher2_machine_config_v2.nodes
  to   = farrier_rancher_machine_config_v2.nodes
}
moved {
  from = rancher2_machine_config_v2.vsphere
  to   = farrier_rancher_machine_config_v2.vsphere
}`)
		expectUnchanged := func() {
			t.Helper()
			expectNotInState(t, w, password)
			expectSameMachines(t, nodes, liveConfig(t, w, nodesConfig))
			expectSameMachines(t, vsphere, liveConfig(t, w, vsphereConfig))
		}
		w.Apply().ExpectWarning("hold the ssh_password and user_data", "keeps its values of", "cloneFrom")
		expectUnchanged()
		w.ExpectEmptyPlan()

		w.Run("state", "rm", nodesConfig, vsphereConfig)
		server.Patch(t, machineconfig.APIVersion, "HarvesterConfig", "fleet-default", nodes.GetName(),
			`{metadata: {annotations: {kapp.k14s.io/original: "sshPassword: `+password+`"}}}`)
		w.Config(ours(`["vlan1"]`) + fmt.Sprintf(`
import {
  to = farrier_rancher_machine_config_v2.nodes
  id = "fleet-default/%s"
}
import {
  to = farrier_rancher_machine_config_v2.vsphere
  id = "VmwarevsphereConfig/fleet-default/%s"
}`, nodes.GetName(), vsphere.GetName()))
		if w.Apply().Says(password) {
			t.Error("the import shows the password")
		}
		expectUnchanged()

		w.Config(ours("null"))
		w.Apply().ExpectChanges(harness.Changes{vsphereConfig: harness.Update})
		if now := liveConfig(t, w, vsphereConfig).Object; now["network"] != nil || now["cloneFrom"] != "ubuntu" {
			t.Errorf("after the network was dropped it is %v, and cloneFrom is %v", now["network"], now["cloneFrom"])
		}
	})
}

func TestMistakesInACredentialOrAMachineConfigFailWithoutRancher(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		var config strings.Builder
		var phrases []string
		const block = "harvester_config {\nvm_namespace = \"a\"\nssh_user = \"a\"\nnetwork_name = \"a\"\n"
		for i, mistake := range []struct{ resource, arguments, phrase string }{
			{"cloud_credential", ``, "Set exactly one of harvester_cluster and driver"},
			{"cloud_credential", `driver = "vsphere"`, `"vmwarevsphere"`},
			{"cloud_credential", "driver = \"s3\"\nconfig = { secretKey = \"a\" }", "Set secretKey in config_wo"},
			{"cloud_credential", "driver = \"s3\"\nconfig_wo = { secret_key = \"a\" }", "write it as Rancher's API does"},
			{"cloud_credential", "harvester_cluster = \"a\"\nconfig = { clusterId = \"a\" }", "Farrier fills in the fields"},
			{"machine_config_v2", ``, "exactly one of harvester_config and driver"},
			{"machine_config_v2", block + "}", "needs disk_info or image_name"},
			{"machine_config_v2", block + "disk_info = \"disks: []\"\n}", "must be JSON"},
			{"machine_config_v2", block + "image_name = \"a\"\nenable_secure_boot = true\n}", "needs enable_efi"},
			{"machine_config_v2", "driver = \"linode\"\nconfig = { tags = { a = 1 } }", "use jsonencode"},
		} {
			name := map[string]string{"cloud_credential": "name", "machine_config_v2": "generate_name"}[mistake.resource]
			fmt.Fprintf(&config, "resource \"farrier_rancher_%s\" \"a%d\" {\n%s = \"a\"\n%s\n}\n", mistake.resource, i, name, mistake.arguments)
			phrases = append(phrases, mistake.phrase)
		}
		w.Config(config.String())
		w.Try("validate").ExpectError(phrases...)
	})
}

func TestWhatOthersWriteInAMachineConfigsSecretFieldsIsKeptOutOfTheStateAndCanBeIgnored(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.serve(w, l.Admin)
		theirs := sandbox.Name("theirs")
		w.Forbid(theirs)
		config := func(cpus int) string {
			return fmt.Sprintf(`
resource "farrier_rancher_machine_config_v2" "nodes" {
  generate_name = "nodes"
  harvester_config {
    vm_namespace = "vms"
    ssh_user     = "ubuntu"
    network_name = "vms/vlan1"
    image_name   = "public/ubuntu"
    cpu_count    = %[1]d
    user_data    = "packages: [htop]"
    ssh_password = "ours"
    cloud_config = "ours"
  }
  lifecycle { ignore_changes = [harvester_config[0].user_data] }
}
resource "farrier_rancher_machine_config_v2" "vsphere" {
  generate_name = "vsphere"
  driver        = "vmwarevsphere"
  config        = { cpuCount = %[1]d, password = "ours", cfgparam = ["a=b"] }
  lifecycle { ignore_changes = [config.cfgparam] }
}`, cpus)
		}
		w.Config(config(2))
		w.Apply()
		nodes, vsphere := liveConfig(t, w, nodesConfig), liveConfig(t, w, vsphereConfig)
		server.Patch(t, machineconfig.APIVersion, "HarvesterConfig", "fleet-default", nodes.GetName(),
			fmt.Sprintf(`{userData: "password: %[1]s", sshPassword: %[1]s, cloudConfig: %[1]s}`, theirs))
		server.Patch(t, machineconfig.APIVersion, "VmwarevsphereConfig", "fleet-default", vsphere.GetName(),
			fmt.Sprintf(`{password: %[1]s, cfgparam: [guestinfo.userdata=%[1]s]}`, theirs))
		w.Apply("-refresh-only").ExpectText("(not shown)")
		expectNotInState(t, w, theirs)

		w.Config(config(4))
		w.Apply()
		got, other := liveConfig(t, w, nodesConfig).Object, liveConfig(t, w, vsphereConfig).Object
		expectSame(t, "the ignored fields", []any{got["userData"], other["cfgparam"]}, []any{"password: " + theirs, []any{"guestinfo.userdata=" + theirs}})
		expectSame(t, "the others", []any{got["cpuCount"], got["sshPassword"], got["cloudConfig"], other["password"]}, []any{"4", "ours", "ours", "ours"})
		w.ExpectEmptyPlan()

		w.Config(strings.Replace(config(4), `generate_name = "nodes"`, `generate_name = "renamed"`, 1))
		w.Apply()
		expectSame(t, "a replacement's user data", liveConfig(t, w, nodesConfig).Object["userData"], any("packages: [htop]"))

		w.WriteFile("generated.tf", `
resource "farrier_rancher_machine_config_v2" "generated" {
  generate_name = "generated"
  driver        = "vmwarevsphere"
  config        = { password = "(not shown)" }
}`)
		w.Try("plan").ExpectError(`password holds "(not shown)" in place of a value`)
	})
}
