package provisioning_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

func counters(generation int) string {
	return fmt.Sprintf(`
etcd_snapshot_create { generation = %d }
rotate_certificates { generation = %[1]d }
rotate_encryption_keys { generation = %[1]d }
`, generation)
}

func restoreOf(snapshot, more string) string {
	return fmt.Sprintf("etcd_snapshot_restore {\nname = %q\ngeneration = 1\n%s\n}\n", snapshot, more)
}

func TestOperationsStartOnlyWhenTheirGenerationIsRaised(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		c := newRunningCluster(t, w)
		leftOver := restoreOf("of-the-last-cluster", "")
		c.configure(counters(1) + leftOver)
		w.Apply().ExpectWarning("No etcd restore is started", "left over")

		c.configure(counters(2) + leftOver)
		w.Apply().ExpectWarning("The certificate rotation will start")
		c.expectActivity(standin.Activity{Snapshots: 1, CertificateRotations: 1, KeyRotations: 1})

		// Someone rotates the certificates in the dashboard, and changes what the configuration sets.
		editCluster(t, c.name, `[{"op": "replace", "path": "/spec/rkeConfig/rotateCertificates/generation", "value": 5},
			{"op": "replace", "path": "/spec/rkeConfig/machinePools/0/workerRole", "value": false}]`)
		sandbox.Eventually(t, "their rotation has ended", func() bool { return c.Cluster(c.name).Activity().CertificateRotations == 2 })
		w.Apply().ExpectChanges(updatesCluster)
		c.expectActivity(standin.Activity{Restarts: 2, Snapshots: 1, CertificateRotations: 2, KeyRotations: 1})

		c.configure(counters(3) + leftOver)
		w.PlanError("rotate_certificates is 5 in Rancher already")

		c.configure(counters(2) + leftOver)
		w.Apply("-replace=" + clusterAddress)
		c.expectActivity(standin.Activity{})
		w.ExpectEmptyPlan()
	})
}

func TestAFailedSnapshotIsReportedAndNotStartedAgainUnasked(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		c := newRunningCluster(t, w)
		c.configure("")
		w.Apply()
		must(t, c.Cluster(c.name).FailOperations(t.Context(), true))
		c.configure("etcd_snapshot_create { generation = 1 }")
		w.ApplyError("the etcd snapshot of Cluster", "failed", "raise the generation of etcd_snapshot_create")
		w.ExpectEmptyPlan().ExpectWarning("The last etcd snapshot failed")

		must(t, c.Cluster(c.name).FailOperations(t.Context(), false))
		c.configure("etcd_snapshot_create { generation = 2 }")
		w.Apply()
		c.expectActivity(standin.Activity{Snapshots: 2})
		w.ExpectEmptyPlan().ExpectNoWarnings()
	})
}

func TestARestoreThatRewritesTheSpecSaysSoAndRunsOnce(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		c := newRunningCluster(t, w)
		c.configure(`machine_global_config = "cni: calico"`)
		w.Apply()
		editCluster(t, c.name, `[{"op": "add", "path": "/spec/rkeConfig/etcdSnapshotCreate", "value": {"generation": 1}}]`)
		sandbox.Eventually(t, "the snapshot is taken", func() bool { return c.Cluster(c.name).Activity().Snapshots == 1 })

		c.configure("machine_global_config = \"cni: cilium\"\n" + restoreOf(c.Cluster(c.name).SnapshotName(1), `restore_rke_config = "all"`))
		w.Apply().ExpectWarning("The etcd restore will start", "rewrite the cluster's spec")
		expectSame(t, "the restored setting", specField(t, c.name, "rkeConfig", "machineGlobalConfig", "cni"), "calico")

		w.Apply().ExpectChanges(updatesCluster)
		expectSame(t, "the restores", c.Cluster(c.name).Activity().Restores, 1)
	})
}

func TestAnImportStartsNoOperationThatTheConfigurationStillHas(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		c := newRunningCluster(t, w)
		c.configure("")
		w.Apply()
		editCluster(t, c.name, `[{"op": "add", "path": "/spec/rkeConfig/rotateCertificates", "value": {"generation": 5}}]`)
		sandbox.Eventually(t, "their rotation has ended", func() bool { return c.Cluster(c.name).Activity().CertificateRotations == 1 })

		w.Run("state", "rm", clusterAddress)
		w.Config(c.text(counters(2)+restoreOf("old", "")) + fmt.Sprintf("import {\nto = %s\nid = \"fleet-default/%s\"\n}", clusterAddress, c.name))
		expectSpecUntouched(t, c.name, func() { w.Apply().ExpectWarning("No etcd restore is started") })
		w.ExpectEmptyPlan()
	})
}
