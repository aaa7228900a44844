package provisioning_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestTheExampleBuildsAHarvesterGuestFromNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		l.serve(w, l.Admin)
		name := l.name("guest")
		w.Example("harvester-guest")
		w.Var("name", name)
		w.Var("harvester", l.harvester.Name)
		w.Var("vm_namespace", l.namespace)

		w.Apply()
		nodes, err := l.NodePlan(t.Context(), name)
		must(t, err)
		if nodes.CloudProviderConfig == "" {
			t.Error("the nodes get no kubeconfig for Harvester")
		}
		w.ExpectEmptyPlan()

		w.Destroy()
		if liveCluster(t, name) != nil || server.Get(t, "v1", "ServiceAccount", l.namespace, name) != nil {
			t.Error("destroy has left the cluster or its account")
		}
	})
}

func TestAStandardUserBuildsTheExampleAndReplacesItsClusterInOneApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		user, name := l.NewStandardUser(), l.name("guest")
		must(t, l.harvester.GrantOwner(t.Context(), user))
		l.serve(w, user)
		w.Example("harvester-guest")
		w.Var("name", name)
		w.Var("harvester", l.harvester.Name)
		w.Var("vm_namespace", l.namespace)
		w.Apply().ExpectNoWarnings()
		first := liveCluster(t, name).GetUID()

		w.Apply("-replace=" + clusterAddress).ExpectNoWarnings()
		nodes, err := l.NodePlan(t.Context(), name)
		must(t, err)
		if liveCluster(t, name).GetUID() == first || nodes.CloudProviderConfig == "" {
			t.Error("the cluster was not replaced, or its nodes get no kubeconfig for Harvester")
		}
		w.ExpectEmptyPlan()
	})
}
