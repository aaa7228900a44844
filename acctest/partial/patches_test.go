package partial_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/engine/record"
)

var patchTypes = []string{"labels", "annotations", "config_map_v1_data", "secret_v1_data", "env", "node_taint"}

const targets = `
apiVersion: v1
kind: Node
metadata: {name: NAME, labels: {pool: theirs}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app, namespace: NAME}
data: {theirs: x}
---
apiVersion: v1
kind: Secret
metadata: {name: app, namespace: NAME}
data: {theirs: eA==}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: app, namespace: NAME}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: NAME}
spec:
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
    spec:
      initContainers: [{name: setup, image: app}]
      containers:
      - name: app
        image: app
        env: [{name: THEIRS, value: x}, {name: SOURCED, valueFrom: {secretKeyRef: {name: app, key: theirs}}}]`

// additions has no field_ref and no resource_field_ref, which hashicorp's provider sends without their content.
const additions = `
resource "X_labels" "it" {
  ON
  api_version = "v1"
  kind        = "Node"
  metadata { name = "NAME" }
  labels = { team = "a", "example.com/empty" = "" }
}
resource "X_annotations" "it" {
  ON
  api_version = "batch/v1"
  kind        = "CronJob"
  metadata {
    name      = "app"
    namespace = "NAME"
  }
  annotations          = { note = "b" }
  template_annotations = { note = "c" }
}
resource "X_config_map_v1_data" "it" {
  ON
  metadata {
    name      = "app"
    namespace = "NAME"
  }
  data = { "ours.yaml" = "a: 1\r\n" }
}
resource "X_secret_v1_data" "it" {
  ON
  metadata {
    name      = "app"
    namespace = "NAME"
  }
  data = { ours = "grüß" }
}
resource "X_env" "it" {
  ON
  api_version = "apps/v1"
  kind        = "Deployment"
  container   = "app"
  metadata {
    name      = "app"
    namespace = "NAME"
  }
  env {
    name  = "OURS"
    value = "$(THEIRS)/d"
  }
  env {
    name = "KEY"
    value_from {
      secret_key_ref {
        name = "app"
        key  = "ours"
      }
    }
  }
}
resource "X_node_taint" "it" {
  ON
  field_manager = "taints"
  force         = true
  metadata { name = "NAME" }
  taint {
    key    = "ours"
    value  = "e"
    effect = "NoSchedule"
  }
}`

func makeTargets(t *testing.T) string {
	name := lab.Namespace(t)
	lab.Apply(t, strings.ReplaceAll(targets, "NAME", name))
	// hashicorp's provider replaces the whole list, and so would drop the taint that the server gives a new node.
	lab.Patch(t, "v1", "Node", "", name, `spec: {taints: null}`)
	return name
}

// snapshot is what the targets hold, apart from Farrier's record.
func snapshot(t *testing.T, name string) map[string]any {
	node, job := lab.Get(t, "v1", "Node", "", name), lab.Get(t, "batch/v1", "CronJob", name, "app")
	var annotations []string
	for key, value := range job.GetAnnotations() {
		if key != record.Annotation {
			annotations = append(annotations, key+"="+value)
		}
	}
	return map[string]any{
		"labels": node.GetLabels(), "node": node.Object["spec"], "annotations": annotations, "job": job.Object["spec"],
		"config": lab.Get(t, "v1", "ConfigMap", name, "app").Object["data"], "secret": lab.Get(t, "v1", "Secret", name, "app").Object["data"],
		"deployment": lab.Get(t, "apps/v1", "Deployment", name, "app").Object["spec"],
	}
}

func ids(w *harness.Workspace, prefix, name string) (all []string) {
	for _, kind := range patchTypes {
		all = append(all, strings.ReplaceAll(fmt.Sprint(w.Attr(prefix+kind+".it", "id")), name, "NAME"))
	}
	return all
}

// expectSettledAndRevertible requires an empty plan that writes nothing, and a destroy that brings the targets back to start.
func expectSettledAndRevertible(t *testing.T, w *harness.Workspace, name string, start map[string]any) {
	t.Helper()
	if writes := w.Requests(lab, func() { w.ExpectEmptyPlan() }).Writes(); len(writes) > 0 {
		t.Errorf("the plan wrote: %v", writes)
	}
	w.Destroy()
	expectEqual(t, "destroyed", start, snapshot(t, name))
}

func TestPatchesMakeWhatHashicorpsMake(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		old, fresh := makeTargets(t), makeTargets(t)
		w.Config(providers() + theirs(additions, old) + ours(additions, fresh))
		w.Apply()
		patched := snapshot(t, old)
		expectEqual(t, "beside hashicorp's", patched, snapshot(t, fresh))
		expectEqual(t, "ids", ids(w, "kubernetes_", old), ids(w, "farrier_", fresh))
	})
}

func TestHashicorpsPatchesMoveWithoutAChange(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		old := makeTargets(t)
		start := snapshot(t, old)
		w.Config(providers() + theirs(additions, old))
		w.Apply()
		patched := snapshot(t, old)

		w.Config(providers() + ours(additions, old) + moves(patchTypes...))
		w.Apply().ExpectText("0 added, 6 changed, 0 destroyed")
		expectEqual(t, "after the move", patched, snapshot(t, old))
		expectSettledAndRevertible(t, w, old, start)
	})
}

func TestPatchesThatLeftTheStateAreImportedWithoutAChange(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		fresh := makeTargets(t)
		start, config := snapshot(t, fresh), providers()+ours(additions, fresh)
		w.Config(config)
		w.Apply()
		patched := snapshot(t, fresh)
		for i, id := range ids(w, "farrier_", fresh) {
			config += fmt.Sprintf("\nimport {\n to = farrier_%s.it\n id = \"cluster=lab,%s\"\n}\n", patchTypes[i], strings.ReplaceAll(id, "NAME", fresh))
		}
		w.Run(append([]string{"state", "rm"}, strings.Fields("farrier_"+strings.Join(patchTypes, ".it farrier_")+".it")...)...)

		w.Config(config)
		w.Apply().ExpectText("6 imported, 0 added, 6 changed, 0 destroyed")
		expectEqual(t, "after the import", patched, snapshot(t, fresh))
		expectSettledAndRevertible(t, w, fresh, start)
	})
}

const overrides = `
resource "terraform_data" "late" { input = "ours" }
resource "X_labels" "it" {
  ON
  api_version = "v1"
  kind        = "Node"
  metadata { name = "NAME" }
  labels = { pool = terraform_data.late.output, skipped = null }
}
resource "X_secret_v1_data" "it" {
  ON
  metadata {
    name      = "app"
    namespace = "NAME"
  }
  data_wo = { theirs = var.password }
}
resource "X_env" "it" {
  ON
  api_version = "apps/v1"
  kind        = "Deployment"
  container   = "app"
  metadata {
    name      = "app"
    namespace = "NAME"
  }
  env { name = "EMPTY" }
  env {
    name = "POD"
    value_from {
      field_ref { field_path = "metadata.name" }
    }
  }
  env {
    name = "THEIRS"
    value_from {
      resource_field_ref {
        resource = "limits.memory"
        divisor  = "1024Ki"
      }
    }
  }
  env {
    name  = "SOURCED"
    value = "plain"
  }
}
resource "X_env" "init" {
  ON
  api_version    = "apps/v1"
  kind           = "Deployment"
  init_container = "setup"
  metadata {
    name      = "app"
    namespace = "NAME"
  }
  dynamic "env" {
    for_each = [terraform_data.late.output]
    content {
      name  = "STAGE"
      value = env.value
    }
  }
}
resource "X_node_taint" "it" {
  ON
  metadata { name = "NAME" }
  taint {
    key    = "ours"
    value  = ""
    effect = "NoExecute"
  }
}`

// configureOverrides makes targets with a taint of someone else's, and configures the overrides for them.
func configureOverrides(t *testing.T, w *harness.Workspace) (name, password string) {
	t.Helper()
	name, password = makeTargets(t), w.Canary("password")
	lab.Patch(t, "v1", "Node", "", name, `spec: {taints: [{key: theirs, effect: NoSchedule}]}`)
	w.Config(providers() + ours(overrides, name))
	return name, password
}

func TestPatchesOverrideWhatOthersSet(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, password := configureOverrides(t, w)
		w.Plan().Apply()
		w.ExpectEmptyPlan()

		patched := snapshot(t, name)
		pod := lab.Get(t, "apps/v1", "Deployment", name, "app").Object["spec"].(map[string]any)["template"].(map[string]any)["spec"].(map[string]any)
		variables := func(list string) string { return fmt.Sprint(pod[list].([]any)[0].(map[string]any)["env"]) }
		expectEqual(t, "env", "[map[name:THEIRS valueFrom:map[resourceFieldRef:map[divisor:1Mi resource:limits.memory]]] map[name:SOURCED value:plain] map[name:EMPTY] "+
			"map[name:POD valueFrom:map[fieldRef:map[apiVersion:v1 fieldPath:metadata.name]]]]", variables("containers"))
		expectEqual(t, "init env", "[map[name:STAGE value:ours]]", variables("initContainers"))
		expectEqual(t, "labels", map[string]string{"pool": "ours"}, patched["labels"])
		expectEqual(t, "taints", "map[taints:[map[effect:NoSchedule key:theirs] map[effect:NoExecute key:ours]]]", fmt.Sprint(patched["node"]))
		expectEqual(t, "secret", map[string]any{"theirs": base64.StdEncoding.EncodeToString([]byte(password))}, patched["secret"])
	})
}

func TestPatchesRepairDriftWithoutLosingTheOriginals(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, _ := configureOverrides(t, w)
		start := snapshot(t, name)
		w.Apply()
		patched := snapshot(t, name)

		meddled := sandbox.Name("meddled")
		lab.Patch(t, "v1", "Node", "", name, `{metadata: {labels: {pool: `+meddled+`}}, spec: {taints: [{key: theirs, effect: NoSchedule}]}}`)
		lab.Patch(t, "v1", "Secret", name, "app", `stringData: {theirs: other}`)
		if _, err := lab.Kubectl(t, "set", "env", "-n", name, "deployment/app", "-c", "app", "SOURCED="+meddled+"-env"); err != nil {
			t.Fatal(err)
		}
		w.ExpectPlan(harness.Changes{
			"farrier_labels.it": harness.Update, "farrier_secret_v1_data.it": harness.Update, "farrier_env.it": harness.Update, "farrier_node_taint.it": harness.Update,
		}).Apply()
		expectEqual(t, "repaired", patched, snapshot(t, name))
		w.Destroy()
		expectEqual(t, "destroyed", start, snapshot(t, name))
	})
}

func TestARefreshStoresADriftedLabel(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, meddled := makeTargets(t), sandbox.Name("meddled")
		w.Config(providers() + ours(`
resource "X_labels" "it" {
  ON
  api_version = "v1"
  kind        = "Node"
  metadata { name = "NAME" }
  labels = { pool = "ours" }
}`, name))
		w.Apply()

		lab.Patch(t, "v1", "Node", "", name, `metadata: {labels: {pool: `+meddled+`}}`)
		w.Run("apply", "-refresh-only", "-auto-approve")
		expectEqual(t, "the drifted label in the state", meddled, w.Attr("farrier_labels.it", "labels", "pool"))
	})
}

func TestWhatAPatchStopsSettingGoesBackToWhatItWas(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, _ := configureOverrides(t, w)
		start := snapshot(t, name)
		w.Apply()

		w.Config(providers() + ours(strings.NewReplacer("pool =", "team =", `"SOURCED"`, `"RENAMED"`).Replace(overrides), name))
		w.Apply()
		expectEqual(t, "labels, edited", map[string]string{"pool": "theirs", "team": "ours"}, snapshot(t, name)["labels"])
		w.Destroy()
		expectEqual(t, "destroyed", start, snapshot(t, name))
	})
}

// This package's API server has no admission policies, as Kubernetes 1.34 by default has none.
func TestAPlanSaysWhatEnforceNeeds(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		const config = `%s
resource "farrier_patch" "mode" {
  cluster        = "lab"
  api_version    = "v1"
  kind           = "ConfigMap"
  label_selector = "app"
  enforce        = true
  %s = { data = { mode = "ours" } }
}`
		w.Configf(config, harness.Provider("lab", lab), "patch")
		w.PlanError(`"lab" does not serve MutatingAdmissionPolicy`, "--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true")
		w.Configf(config, harness.Provider("lab", lab), "patch_wo")
		w.PlanError("patch_wo cannot be enforced")
	})
}
