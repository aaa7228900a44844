package credentials_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

func TestClustersAreListedByNameAcrossPages(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, group := newRancher(t, w), sandbox.Name("group")
		r.SetPageSize(2)
		labels := map[string]string{"group": group}
		up := addCluster(t, r, standin.ClusterSpec{Name: group + "-up", Labels: labels, Server: local.Config()})
		imported := addCluster(t, r, standin.ClusterSpec{Name: group + "-imported", Labels: labels, Server: local.Config(), Imported: true})
		empty := addCluster(t, r, standin.ClusterSpec{Name: group + "-empty", Labels: labels})
		addCluster(t, r, standin.ClusterSpec{Name: group + "-up", Namespace: "fleet-other", Labels: map[string]string{"group": group + "-other"}})
		w.Configf(`
data "farrier_clusters" "group" { label_selector = %q }
data "farrier_clusters" "none" { label_selector = "group=none" }
output "clusters" { value = { for name, c in data.farrier_clusters.group.clusters : name => "${c.id} ${c.connected} ${c.labels.group}" } }
output "none" { value = length(data.farrier_clusters.none.clusters) }`, "group="+group)
		w.Apply()
		want := map[string]any{
			group + "-up": up.ID + " true " + group, group + "-imported": imported.ID + " true " + group, group + "-empty": empty.ID + " false " + group,
		}
		if diff := cmp.Diff(want, w.Output("clusters")); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAListOfClustersNamesNamesakesAndABadSelector(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, group := newRancher(t, w), sandbox.Name("group")
		r.SetPageSize(2)
		labels := map[string]string{"group": group}
		up := addCluster(t, r, standin.ClusterSpec{Name: group + "-up", Labels: labels, Server: local.Config()})
		addCluster(t, r, standin.ClusterSpec{Name: group + "-up", Namespace: "fleet-other", Labels: map[string]string{"group": group + "-other"}})
		w.Configf(`
data "farrier_clusters" "group" { label_selector = %q }
data "farrier_clusters" "typo" { label_selector = "a b" }`, "group in ("+group+","+group+"-other)")
		w.PlanError("is ambiguous", up.ID+" (in fleet-default)", "(in fleet-other)", "Invalid label_selector")
	})
}
