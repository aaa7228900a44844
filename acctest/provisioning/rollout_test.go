package provisioning_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/provisioning"
)

// These tests drive package provisioning with no CLI, on clusters that are written as plain objects.

// plainCluster is a cluster of one pool, "all", with a machine config of the cluster's name.
type plainCluster struct {
	*rancherLab
	name   string
	client *kube.Client
	// spec is what was last written, and pending what that write has left.
	spec     map[string]any
	pending  provisioning.Pending
	warnings []string
}

const (
	machineConfigs = "rke-machine-config.cattle.io/v1"
	onePool        = `machinePools: [{name: all, quantity: 1, etcdRole: true, controlPlaneRole: true, workerRole: true, machineConfigRef: {kind: HarvesterConfig, name: NAME}}]`
)

func newPlainCluster(t *testing.T) *plainCluster {
	t.Helper()
	l := newRancher(t)
	c := &plainCluster{rancherLab: l, name: l.name("plain"), client: l.client(l.Admin)}
	c.addConfig(c.name, "2")
	must(t, c.apply(onePool))
	return c
}

func (c *plainCluster) addConfig(name, cpus string) *unstructured.Unstructured {
	return server.Apply(c.t, fmt.Sprintf(`{apiVersion: %s, kind: HarvesterConfig, metadata: {namespace: fleet-default, name: %s}, cpuCount: %q}`, machineConfigs, name, cpus))
}

func (c *plainCluster) change(rkeConfig string) provisioning.Change {
	c.t.Helper()
	decoded, err := document.Decode(strings.ReplaceAll(`{apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {namespace: fleet-default, name: NAME},
 spec: {kubernetesVersion: v1.34.3+rke2r1, rkeConfig: {`+rkeConfig+`}}}`, "NAME", c.name))
	must(c.t, err)
	return provisioning.Change{
		Run: run.New(cluster.Config{}), Live: liveCluster(c.t, c.name), Previous: c.spec, Planned: decoded.(map[string]any), Pending: c.pending, Wait: true,
	}
}

func (c *plainCluster) warn(summary, detail string) {
	c.warnings = append(c.warnings, summary+": "+detail)
}

func (c *plainCluster) plan(rkeConfig string) error {
	c.warnings = nil
	return c.change(rkeConfig).Plan(c.t.Context(), c.rancherLab.client(c.Admin), c.warn)
}

func (c *plainCluster) apply(rkeConfig string) error {
	c.t.Helper()
	return c.applyWithin(c.t.Context(), rkeConfig)
}

// applyInVain interrupts the wait once it has seen a control plane that mentions the text.
func (c *plainCluster) applyInVain(rkeConfig, text string) error {
	c.t.Helper()
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	var seen atomic.Int32
	c.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.Contains(req.URL.Path, "/rkecontrolplanes/") {
			plane := server.Get(c.t, "rke.cattle.io/v1", "RKEControlPlane", "fleet-default", c.name)
			if strings.Contains(fmt.Sprint(plane), text) && seen.Add(1) > 2 {
				cancel()
			}
		}
		next.ServeHTTP(w, req)
	})
	defer c.Intercept(nil)
	return c.applyWithin(ctx, rkeConfig)
}

func (c *plainCluster) applyWithin(ctx context.Context, rkeConfig string) error {
	c.t.Helper()
	change := c.change(rkeConfig)
	if err := change.Prepare(c.t.Context(), c.client); err != nil {
		return err
	}
	written, err := c.client.Apply(c.t.Context(), &unstructured.Unstructured{Object: provisioning.WithoutOperations(change.Planned)}, kube.WriteOptions{Force: true})
	must(c.t, err)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	c.spec, c.warnings = change.Planned, nil
	_, c.pending, err = change.Finish(ctx, c.client, written, c.warn)
	return err
}

func (c *plainCluster) expectActivity(want standin.Activity) {
	c.t.Helper()
	if got := c.Cluster(c.name).Activity(); !reflect.DeepEqual(got, want) {
		c.t.Fatalf("the nodes have seen %+v, want %+v", got, want)
	}
}

func expectMention(t *testing.T, found any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(found), phrase) {
			t.Fatalf("got %v, want it to mention %q", found, phrase)
		}
	}
}

// forbid answers 403 for the resources, as Rancher does where it has not granted them.
func (l *rancherLab) forbid(resources ...string) {
	l.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if !slices.ContainsFunc(resources, func(name string) bool { return strings.Contains(req.URL.Path, "/"+name+"/") }) {
			next.ServeHTTP(w, req)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Forbidden", "code": 403}`)
	})
}

func TestAWaitOutlastsAStaleReady(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	must(t, c.apply(onePool+`, machineGlobalConfig: {cni: cilium}`))
	c.expectActivity(standin.Activity{Restarts: 1})

	// A false is all that differs here.
	must(t, c.Cluster(c.name).HoldNodes(t.Context(), true))
	err := c.applyInVain(onePool+`, machineGlobalConfig: {cni: cilium, selinux: false}`, "Unknown")
	expectMention(t, err, "Rancher says: configuring bootstrap node(s)")
	if !c.pending.IsDue() {
		t.Error("a wait that timed out left nothing due")
	}
}

func TestAWaitWithoutTheRightToReadTheControlPlaneStillOutlastsAStaleReady(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	c.forbid("rkecontrolplanes", "machinedeployments")
	must(t, c.apply(onePool+`, machineGlobalConfig: {cni: cilium}, etcdSnapshotCreate: {generation: 1}`))
	c.expectActivity(standin.Activity{Restarts: 1, Snapshots: 1})
	expectMention(t, c.warnings, "The outcome of the etcd snapshot is not known")
}

func TestNothingIsRevokedOnAGuessThatTheNodesHaveAChange(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	c.forbid("rkecontrolplanes")
	_, err := provisioning.AwaitNodes(t.Context(), c.client, liveCluster(t, c.name))
	expectMention(t, err, "RKEControlPlane", "grant get on it")
}

func TestAWaitSaysThatThePlannerIsStuckOnASecret(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	err := c.applyInVain(onePool+`, machineSelectorConfig: [{config: {cloud-provider-config: "secret://fleet-default:absent"}}]`, "absent")
	expectMention(t, err, "planner had not accepted the spec")
}

func TestTheWaitForAMachineConfigEndsWhenItsPoolHasRolled(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	config := server.Get(t, machineConfigs, "HarvesterConfig", "fleet-default", c.name)
	must(t, provisioning.WarnOfMachineConfig(t.Context(), c.client, config, []string{"cpuCount", "newerField"}, true, c.warn))
	expectMention(t, c.warnings, "Machines will be replaced", `all 1 of pool "all"`, "a driver that lacked newerField")

	must(t, provisioning.AwaitMachineConfig(t.Context(), c.client, c.addConfig(c.name, "4")))
	c.expectActivity(standin.Activity{Replaced: map[string]int{"all": 1}})
}

func TestAnotherMachineConfigReplacesMachinesOnlyIfItsContentDiffers(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	c.addConfig(c.name+"-same", "2")
	c.addConfig(c.name+"-larger", "4")
	same, larger := strings.Replace(onePool, "NAME", "NAME-same", 1), strings.Replace(onePool, "NAME", "NAME-larger", 1)

	must(t, c.plan(same))
	if c.warnings != nil {
		t.Errorf("the same content gave %v", c.warnings)
	}
	must(t, c.apply(same))
	c.expectActivity(standin.Activity{})

	must(t, c.plan(larger))
	expectMention(t, c.warnings, "Machines will be replaced", "other content")
	must(t, c.apply(larger))
	c.expectActivity(standin.Activity{Replaced: map[string]int{"all": 1}})
}

func TestAPlanRefusesAMachineConfigThatIsMissingOrAnotherClusters(t *testing.T) {
	t.Parallel()
	first := newPlainCluster(t)
	second := &plainCluster{rancherLab: first.rancherLab, name: sandbox.Name("second")}
	expectMention(t, second.plan(onePool), "does not exist")
	shared := strings.Replace(onePool, "NAME", first.name, 1)
	expectMention(t, second.plan(shared), `belongs to Cluster "`+first.name)

	created := second.change(onePool)
	created.Run.NoteCreate(first.client, kube.Ref{APIVersion: machineConfigs, Kind: "HarvesterConfig", Namespace: "fleet-default", Name: second.name})
	must(t, created.Plan(t.Context(), first.client, second.warn))

	renamed := second.change(shared)
	renamed.Live = liveCluster(t, first.name)
	must(t, renamed.Plan(t.Context(), first.client, second.warn))
	renamed.Live = nil
	must(t, renamed.Plan(t.Context(), first.client, second.warn))
	expectMention(t, renamed.Prepare(t.Context(), first.client), "belongs to Cluster")
}

func TestAnOperationThatOutlastsItsApplyIsWaitedForAgainAndNotRestarted(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	rotation := onePool + `, rotateEncryptionKeys: {generation: 1}`
	must(t, c.Cluster(c.name).HoldNodes(t.Context(), true))
	expectMention(t, c.applyInVain(rotation, "Prepare"), "encryption key rotation is in phase Prepare")

	must(t, c.Cluster(c.name).FailOperations(t.Context(), true))
	must(t, c.Cluster(c.name).HoldNodes(t.Context(), false))
	expectMention(t, c.apply(rotation), "encryption key rotation", "failed", "raise the generation")
	if c.pending.IsDue() {
		t.Error("a failed operation is due again")
	}
	must(t, c.apply(rotation))
	c.pending.Warn(c.warn)
	expectMention(t, c.warnings, "The last encryption key rotation failed")
	c.expectActivity(standin.Activity{KeyRotations: 1})
}

func TestARestoreTakesNothingFromTheRequestBeforeIt(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	server.Patch(t, "provisioning.cattle.io/v1", "Cluster", "fleet-default", c.name,
		`{"spec": {"rkeConfig": {"etcdSnapshotRestore": {"name": "theirs", "generation": 4, "restoreRKEConfig": "all"}}}}`)
	must(t, c.apply(onePool+`, etcdSnapshotRestore: {name: ours, generation: 1}`))
	got := sandbox.Field(liveCluster(t, c.name), "spec", "rkeConfig", "etcdSnapshotRestore")
	if want := (map[string]any{"name": "ours", "generation": int64(1)}); !reflect.DeepEqual(got, want) {
		t.Errorf("the request is %v, want %v", got, want)
	}
}

func TestRemovingItsBlockEndsAStuckRestore(t *testing.T) {
	t.Parallel()
	c := newPlainCluster(t)
	must(t, c.Cluster(c.name).FailOperations(t.Context(), true))
	expectMention(t, c.applyInVain(onePool+`, etcdSnapshotRestore: {name: bad, generation: 1}`, "Shutdown"), "restore is in phase Shutdown")
	must(t, c.apply(onePool))
	c.expectActivity(standin.Activity{})
}
