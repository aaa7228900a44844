package patch_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestAFailedWaitLosesNoOriginalAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := configMap(t, `{mode: slow}`)
		w.Config(harness.Provider("lab", cluster) + patchOf(namespace, "a", `
  patch = { data = { mode = var.mode } }
  wait { fields = { "data.ready" = "^${var.mode}$" } }
  timeouts {
    create = var.limit
    update = var.limit
  }`))
		data := func(key string) any {
			return sandbox.Field(cluster.Get(t, "v1", "ConfigMap", namespace, "app"), "data", key)
		}
		ready := func(mode string) { cluster.Patch(t, "v1", "ConfigMap", namespace, "app", "data: {ready: "+mode+"}") }
		// An interrupt ends the wait as a timeout would, without depending on how fast the write was.
		interruptWait := func(mode string) {
			w.Var("mode", mode)
			apply := w.Start("apply", "-auto-approve")
			apply.Await("the patch", func() bool { return data("mode") == mode })
			apply.Interrupt()
			apply.Wait().ExpectError()
		}
		w.Var("limit", "5m")

		interruptWait("fast")
		ready("fast")
		w.Apply().ExpectText("is tainted")
		interruptWait("faster")
		ready("faster")
		w.Apply().ExpectChanges(harness.Changes{"farrier_patch.a": harness.Update}).ExpectWarning("Apply waits again")
		w.Destroy()
		expectData(t, cluster, namespace, map[string]any{"mode": "slow", "ready": "faster"})
	})
}
