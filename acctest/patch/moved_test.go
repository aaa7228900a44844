package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestHashicorpsPatchesMoveWithoutAChangeAndAreStillRemovedOnDestroy(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, password := configMap(t, `{theirs: x}`), sandbox.Name("password")
		cluster.Apply(t, strings.ReplaceAll(`
apiVersion: v1
kind: Node
metadata: {name: NAME}
---
apiVersion: v1
kind: Secret
metadata: {name: app, namespace: NAME}
data: {theirs: eA==}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: NAME}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app, env: [{name: THEIRS, value: x}]}]}}}`, "NAME", name))
		cluster.Patch(t, "v1", "Node", "", name, `spec: {taints: null}`)
		snapshot := func() []any {
			config := cluster.Get(t, "v1", "ConfigMap", name, "app")
			return []any{
				config.GetLabels(), config.GetAnnotations()["note"], config.Object["data"], cluster.Get(t, "v1", "Secret", name, "app").Object["data"],
				cluster.Get(t, "apps/v1", "Deployment", name, "app").Object["spec"], cluster.Get(t, "v1", "Node", "", name).Object["spec"],
			}
		}

		metadata := fmt.Sprintf("metadata {\nname = \"app\"\nnamespace = %q\n}\n", name)
		const onConfigMap = "api_version = \"v1\"\nkind = \"ConfigMap\"\n"
		app := fmt.Sprintf("namespace = %q\nname = \"app\"\n", name)
		theirs := fmt.Sprintf("provider \"kubernetes\" { config_path = %q }\n", cluster.KubeconfigPath)
		ours := theirs + harness.Provider("lab", cluster)
		for kind, c := range map[string]struct{ old, next string }{
			"labels":             {onConfigMap + metadata + `labels = { team = "a" }`, onConfigMap + app + `patch = { metadata = { labels = { team = "a" } } }`},
			"annotations":        {onConfigMap + metadata + `annotations = { note = "b" }`, onConfigMap + app + `patch = { metadata = { annotations = { note = "b" } } }`},
			"config_map_v1_data": {metadata + `data = { ours = "c" }`, onConfigMap + app + `patch = { data = { ours = "c" } }`},
			"secret_v1_data": {
				metadata + `data = { ours = "` + password + `" }`,
				"api_version = \"v1\"\nkind = \"Secret\"\n" + app + `patch_wo = { stringData = { ours = "` + password + `" } }`,
			},
			"env": {
				"api_version = \"apps/v1\"\nkind = \"Deployment\"\ncontainer = \"app\"\n" + metadata + "env {\nname = \"OURS\"\nvalue = \"d\"\n}",
				"api_version = \"apps/v1\"\nkind = \"Deployment\"\n" + app +
					`patch = { spec = { template = { spec = { containers = [{ name = "app", env = [{ name = "OURS", value = "d" }] }] } } } }`,
			},
			"node_taint": {
				"force = true\nmetadata { name = \"" + name + "\" }\ntaint {\nkey = \"ours\"\nvalue = \"e\"\neffect = \"NoSchedule\"\n}",
				"api_version = \"v1\"\nkind = \"Node\"\nname = \"" + name + "\"\nmerge_lists = { taints = [\"key\", \"effect\"] }\n" +
					`patch = { spec = { taints = [{ key = "ours", value = "e", effect = "NoSchedule" }] } }`,
			},
		} {
			theirs += fmt.Sprintf("resource \"kubernetes_%s\" \"a\" {\nfield_manager = %[1]q\n%s\n}\n", kind, c.old)
			ours += fmt.Sprintf("resource \"farrier_patch\" %q {\ncluster = \"lab\"\n%s\n}\nmoved {\nfrom = kubernetes_%[1]s.a\nto = farrier_patch.%[1]s\n}\n", kind, c.next)
		}

		start := snapshot()
		w.Config(theirs)
		w.Apply()
		patched := snapshot()

		w.Config(ours)
		w.Apply().ExpectText("0 added, 6 changed, 0 destroyed")
		if diff := cmp.Diff(patched, snapshot()); diff != "" {
			t.Errorf("the move changed the objects:\n%s", diff)
		}
		if strings.Contains(fmt.Sprint(w.State()), password) {
			t.Error("the Secret's value is still in the state")
		}
		w.ExpectEmptyPlan()
		w.Destroy()
		if diff := cmp.Diff(start, snapshot()); diff != "" {
			t.Errorf("after destroy (-start +now):\n%s", diff)
		}
	})
}
