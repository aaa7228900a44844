package compat_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

const mainJobs = `
variable "release" {}

resource "farrier_patch" "theirs" {
  cluster     = "lab"
  api_version = "apps/v1"
  kind        = "Deployment"
  namespace   = var.namespace
  name        = "theirs"
  patch       = { spec = { template = { spec = { containers = [{ name = "app", image = "app:${var.release}" }] } } } }
  patch_wo    = { spec = { template = { spec = { containers = [{ name = "app", env = [{ name = "PASSWORD", value = var.password }] }] } } } }
}

resource "farrier_manifest" "settings" {
  cluster  = "lab"
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "settings", namespace = var.namespace }, data = { release = var.release } }
}

resource "farrier_service_account_v1" "deployer" {
  cluster = "lab"
  metadata {
    name      = "deployer"
    namespace = var.namespace
  }
}

ephemeral "farrier_token_request_v1" "deployer" {
  cluster = "lab"
  metadata {
    name      = "existing"
    namespace = var.namespace
  }
}

resource "farrier_bundle" "vendor" {
  cluster     = "lab"
  name        = "vendor"
  namespace   = var.namespace
  delete_data = true
  content_wo  = <<-YAML
    {apiVersion: ${var.namespace}.example.com/v1, kind: Gadget, metadata: {name: release-${var.release}}}
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gadgets.${var.namespace}.example.com}
    spec:
      group: ${var.namespace}.example.com
      scope: Namespaced
      names: {kind: Gadget, plural: gadgets}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  YAML
}

resource "farrier_absent" "unwanted" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = var.namespace
  name        = "unwanted"
}

resource "farrier_restart" "theirs" {
  cluster   = "lab"
  kind      = "Deployment"
  namespace = var.namespace
  name      = "theirs"
  triggers  = { release = var.release }
}

data "farrier_server_version" "lab" { cluster = "lab" }
`

func TestTheMainJobsRunOnTheOldestKubernetes(t *testing.T) {
	t.Parallel()
	cluster := sandbox.New(t, sandbox.Options{APIServer: tools.OldestAPIServer})
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := cluster.Namespace(t)
		cluster.Apply(t, `
{apiVersion: v1, kind: ConfigMap, metadata: {name: unwanted, namespace: `+namespace+`}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: existing, namespace: `+namespace+`}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: theirs, namespace: `+namespace+`}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}]}}}`)
		expectImage := func(want string) {
			t.Helper()
			containers := sandbox.Field(cluster.Get(t, "apps/v1", "Deployment", namespace, "theirs"), "spec", "template", "spec", "containers")
			if image := containers.([]any)[0].(map[string]any)["image"]; image != want {
				t.Errorf("the image is %v, not %s", image, want)
			}
		}
		w.Canary("password")
		w.Var("namespace", namespace)
		w.Var("release", "1")
		w.Config(harness.Provider("lab", cluster) + mainJobs)
		w.Apply()
		if version := w.Attr("data.farrier_server_version.lab", "version"); version != "1.25.3" {
			t.Errorf("the server's version is %v", version)
		}

		cluster.Patch(t, "v1", "ConfigMap", namespace, "settings", `{"data": {"release": "edited"}}`)
		w.ExpectPlan(harness.Changes{"farrier_manifest.settings": harness.Update})
		w.Var("release", "2")
		w.Apply()
		expectImage("app:2")
		if gadgets := cluster.List(t, namespace+".example.com/v1", "Gadget", namespace); len(gadgets) != 1 || gadgets[0].GetName() != "release-2" {
			t.Errorf("the bundle has left %v", gadgets)
		}
		w.ExpectEmptyPlan()

		w.Destroy()
		expectImage("app")
		if left := cluster.List(t, "v1", "ConfigMap", namespace); len(left) != 1 || left[0].GetName() != "unwanted" {
			t.Errorf("destroy has left %v", left)
		}
	})
}
