package faults_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

// cluster plays every cluster: the declared ones, Rancher's own and each Harvester.
var cluster *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{Controllers: true, MutatingPolicies: true, ExtraControllers: []string{"certificatesigningrequest-signing-controller"}}, &cluster)
}

var root = sync.OnceValues(func() (*standin.Rancher, error) {
	if err := standin.SeedHarvester(context.Background(), cluster.Config()); err != nil {
		return nil, err
	}
	return standin.Start(context.Background(), cluster.Config())
})

func newRancher(t *testing.T) *standin.Rancher {
	t.Helper()
	r, err := root()
	must(t, err)
	fork := r.Fork()
	t.Cleanup(fork.Close)
	return fork
}

var tenancies struct {
	sync.Mutex
	made [][]string
}

// tenancy gives the words for the nth pair of clusters in Rancher. Runs share them, since each has a fork of its own.
// They go by id, since a lookup by name lists them all.
func tenancy(t *testing.T, n int) []string {
	t.Helper()
	r, err := root()
	must(t, err)
	tenancies.Lock()
	defer tenancies.Unlock()
	for len(tenancies.made) <= n {
		number := fmt.Sprintf("%03d", len(tenancies.made))
		local, err := r.AddCluster(t.Context(), standin.ClusterSpec{Name: "local-" + number, Server: cluster.Config()})
		must(t, err)
		harvester, err := r.AddHarvester(t.Context(), "harvester-"+number, cluster.Config(), "v1.7.0")
		must(t, err)
		credential, err := r.AddCloudCredential(t.Context(), "harvester-"+number, harvester)
		must(t, err)
		tenancies.made = append(tenancies.made, []string{"LOCAL", local.ID, "HARVESTER", harvester.ID, "CREDENTIAL", credential})
	}
	return tenancies.made[n]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
