package partial_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestTheDefaultServiceAccountIsAdoptedAndGivenBack(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := lab.Namespace(t)
		account := lab.Get(t, "v1", "ServiceAccount", name, "default")
		w.Config(providers() + ours(`
resource "X_default_service_account_v1" "it" {
  ON
  metadata { namespace = "NAME" }
  automount_service_account_token = false
}`, name))
		w.Apply()
		expectEqual(t, "automount", false, lab.Get(t, "v1", "ServiceAccount", name, "default").Object["automountServiceAccountToken"])
		w.ExpectEmptyPlan()

		w.Destroy()
		now := lab.Get(t, "v1", "ServiceAccount", name, "default")
		expectEqual(t, "the default account, given back", []any{account.GetUID(), nil}, []any{now.GetUID(), now.Object["automountServiceAccountToken"]})
	})
}
