package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestAPatchAndItsUndoChangeOnlyTheirOwnBytesOfADocument(t *testing.T) {
	t.Parallel()
	const (
		settings = `# Ask the platform team first.
base: &base
  level: info
tag: 1.10
account: 012345670123 # not octal
on: push
prod: {<<: *base}
owner: ann
`
		limits = "{\n    \"ratio\": 2.0,\n    \"burst\": 1.50\n}\n"
	)
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, fmt.Sprintf("{settings: %q, limits: %q}", settings, limits))
		w.Config(harness.Provider("lab", cluster) + patchOf(namespace, "a", `patch = <<-YAML
    data:
      settings: {prod: {level: debug}, tag: "2.0", account: null, on: pull}
      limits: {burst: 3, retries: 5}
  YAML`))
		w.Apply()
		patched := strings.NewReplacer("*base}", "*base, level: debug}", "1.10", `"2.0"`, "account: 012345670123 # not octal\n", "", "push", "pull").Replace(settings)
		expectData(t, cluster, namespace, map[string]any{"settings": patched, "limits": strings.Replace(limits, "1.50", "3,\n    \"retries\": 5", 1)})
		w.ExpectEmptyPlan()

		theirEdit := strings.NewReplacer("owner: ann", "owner: bob # since May").Replace
		cluster.Patch(t, "v1", "ConfigMap", namespace, "app", fmt.Sprintf("data: {settings: %q}", theirEdit(patched)))
		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"settings": theirEdit(settings), "limits": limits})
	})
}
