package compat_test

import (
	"path/filepath"
	"testing"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/acctest/tools"
)

var rancherCollections = []string{
	"/apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters",
	"/apis/rke-machine-config.cattle.io/v1/namespaces/fleet-default/harvesterconfigs",
	"/api/v1/namespaces/cattle-global-data/secrets",
	"/api/v1/namespaces/fleet-default/secrets",
}

// stageRancher is stage for the sample of a release's Rancher types.
func stageRancher(t *testing.T, w *harness.Workspace, sample string) *sandbox.Sandbox {
	t.Helper()
	cluster := sandbox.New(t, sandbox.Options{Controllers: true})
	rancher, err := standin.Start(t.Context(), cluster.Config())
	must(t, err)
	t.Cleanup(rancher.Close)
	w.Setenv("RANCHER_URL", rancher.URL)
	w.Setenv("RANCHER_CA_CERTS", rancher.CACert)
	w.Setenv("RANCHER_TOKEN_KEY", rancher.Admin.Token)
	w.Secret("password", password)
	w.Config(read(t, sample, "main.tf"))
	return cluster
}

func TestWhatAReleaseStoredOfRanchersTypesOpensWhole(t *testing.T) {
	t.Parallel()
	if *record != "" {
		w, sample := harness.New(t, tools.Terraform), filepath.Join("testdata", *record, "rancher")
		cluster := stageRancher(t, w, sample)
		w.Apply()
		save(t, w, sample, objects(t, cluster, rancherCollections))
	}
	samples, _ := filepath.Glob(filepath.Join("testdata", "*", "rancher"))
	if len(samples) == 0 {
		t.Fatal("there are no samples")
	}
	for _, sample := range samples {
		// The formats are Farrier's own, so one CLI will do.
		w := harness.New(t, tools.Terraform)
		cluster := stageRancher(t, w, sample)
		w.WriteFile(driver.StateFile, restore(t, cluster, sample).replace(read(t, sample, driver.StateFile)))
		w.ExpectEmptyPlan()
		w.Destroy().ExpectText("3 destroyed")
		for _, left := range objects(t, cluster, rancherCollections) {
			t.Errorf("%s left %s", sample, left.meta().GetName())
		}
	}
}
