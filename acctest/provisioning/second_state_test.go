package provisioning_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestACreateThatFindsItsNameTakenLeavesThatClusterItsHarvesterToken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		g := newHarvesterGuest(t, w)
		w.Config(g.withBlock("adopt = true", ""))
		w.Apply()
		token := g.token()

		w.Run("state", "rm", clusterAddress)
		w.ApplyError("add a moved block")
		if !g.isKept(token) || g.token() != token {
			t.Error("the running cluster has lost its token")
		}
	})
}
