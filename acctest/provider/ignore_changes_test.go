package provider_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func expectData(t *testing.T, namespace, name string, want map[string]any) {
	t.Helper()
	if diff := cmp.Diff(want, sandbox.Field(cluster.Get(t, "v1", "ConfigMap", namespace, name), "data")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func TestAnUpdateDoesNotWriteWhatIgnoreChangesCovers(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := cluster.Namespace(t)
		cluster.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: %s}}", ns))
		w.Var("ns", ns)
		w.Config(harness.Provider("lab", cluster) + `
resource "farrier_manifest" "a" {
  cluster  = "lab"
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "manifest", namespace = var.ns }, data = { first = var.v, last = var.v } }
  lifecycle { ignore_changes = [manifest.data.first] }
}
resource "farrier_config_map_v1" "a" {
  cluster = "lab"
  metadata {
    name      = "typed"
    namespace = var.ns
  }
  data = { first = var.v, last = var.v }
  lifecycle { ignore_changes = [data["first"]] }
}
resource "farrier_patch" "a" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = var.ns
  name        = "theirs"
  patch       = { data = { first = var.v, last = var.v } }
  lifecycle { ignore_changes = [patch.data.first] }
}
resource "farrier_config_map_v1_data" "a" {
  cluster = "lab"
  metadata {
    name      = "theirs"
    namespace = var.ns
  }
  data = { one = var.v, two = var.v }
  lifecycle { ignore_changes = [data["one"]] }
}`)
		w.Var("v", "old")
		w.Apply()
		w.Var("v", "new")
		w.Apply()
		expectData(t, ns, "manifest", map[string]any{"first": "old", "last": "new"})
		expectData(t, ns, "typed", map[string]any{"first": "old", "last": "new"})
		expectData(t, ns, "theirs", map[string]any{"first": "old", "last": "new", "one": "old", "two": "new"})
		w.ExpectEmptyPlan()
	})
}

func TestAWriteOnlyArgumentInIgnoreChangesIsRefusedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := cluster.Namespace(t)
		w.Var("ns", ns)
		w.Config(harness.Provider("lab", cluster) + `
resource "farrier_manifest" "a" {
  cluster     = "lab"
  manifest    = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a", namespace = var.ns } }
  manifest_wo = { data = { pin = var.pin } }
  lifecycle { ignore_changes = all }
}
resource "farrier_secret_v1" "a" {
  cluster = "lab"
  metadata {
    name      = "a"
    namespace = var.ns
  }
  data_wo = { pin = var.pin }
  lifecycle { ignore_changes = [data_wo] }
}`)
		first := w.Canary("pin")
		w.Apply()
		w.Canary("pin")
		requests := w.Requests(cluster, func() { w.ApplyError("ignore_changes makes manifest_wo look removed", "set data_wo_version") })
		if writes := requests.In(ns).Writes(); len(writes) > 0 {
			t.Errorf("it wrote %v", writes)
		}
		expectData(t, ns, "a", map[string]any{"pin": first})
	})
}
