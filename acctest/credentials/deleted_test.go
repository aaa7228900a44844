package credentials_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestAUserWhoCannotTellThatAClusterIsDeletedDestroysItsResourcesOnlyUnderForget(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, c := settled(t, w)
		must(t, c.Delete(t.Context()))
		w.Setenv("RANCHER_TOKEN_KEY", r.NewStandardUser().Token)
		w.DestroyError("or it has been deleted", `when_unreachable = "forget"`)
		expectInState(t, w, 2)

		w.Var("when_unreachable", "forget")
		w.Destroy().ExpectWarning("Cluster forgotten")
		expectInState(t, w, 0)
	})
}

func TestAClusterThatIsKnownToExistIsNotForgottenByAUserWhoHasLostAccess(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, _ := settledIn(t, w, "fleet-default/")
		w.Setenv("RANCHER_TOKEN_KEY", r.NewStandardUser().Token)
		w.Var("when_unreachable", "forget")
		w.DestroyError("still exists, and this user has no access")
		expectInState(t, w, 2)
	})
}
