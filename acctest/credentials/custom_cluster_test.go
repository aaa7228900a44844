package credentials_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/crypto/ssh"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/sshd"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/acctest/tools"
	"terraform-provider-farrier/internal/client/kubeconfig"
)

// machine is an SSH host on which the stand-in's join command can run: it trusts Rancher, and its sudo changes no user.
type machine struct {
	*sshd.Server
	hostKey string
}

func newMachine(t *testing.T, w *harness.Workspace, r *standin.Rancher) machine {
	t.Helper()
	m := machine{Server: sshd.Start(t)}
	// Of the server's two keys, the CLIs ask for this one.
	private, err := os.ReadFile(filepath.Join(m.Dir, "host_ecdsa"))
	must(t, err)
	signer, err := ssh.ParsePrivateKey(private)
	must(t, err)
	m.hostKey = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))

	curl, err := exec.LookPath("curl")
	must(t, err)
	m.program(t, "curl", "exec "+shellescape.QuoteCommand([]string{curl, "--noproxy", "*", "--cacert", m.WriteFile("ca.pem", r.CACert)})+` "$@"`)
	m.program(t, "scp", "exec "+shellescape.Quote(filepath.Join(filepath.Dir(tools.SSHD.Require(t)), "scp"))+` "$@"`)
	m.program(t, "sudo", `exec "$@"`)
	w.Var("ssh_user", m.User)
	w.Var("script_dir", m.Dir)
	w.Secret("ssh_private_key", m.Key.Private)
	return m
}

func (m machine) program(t *testing.T, name, script string) {
	t.Helper()
	must(t, os.Chmod(m.WriteFile(name, "#!/bin/sh\n"+script+"\n"), 0o700))
}

func (m machine) node(roles ...string) map[string]any {
	return map[string]any{"host": sshd.Host, "port": m.Port, "host_key": m.hostKey, "roles": roles, "labels": map[string]string{"zone": "a"}}
}

// forbidFallback fails the test if the kubernetes provider is ever used without credentials. It would then go to
// localhost; this sends it to a server of the test's instead.
func forbidFallback(t *testing.T, w *harness.Workspace) {
	t.Helper()
	trap := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		t.Errorf("the kubernetes provider had no credentials for %s %s", request.Method, request.URL.Path)
		reply.WriteHeader(http.StatusTeapot)
	}))
	t.Cleanup(trap.Close)
	config, err := kubeconfig.Access{Name: "trap", Server: trap.URL}.Text()
	must(t, err)
	w.Setenv("KUBE_CONFIG_PATH", w.WriteFile("trap.yaml", config))
}

// The example's ConfigMap has a fixed name, so the tests that make it take turns in the namespace "default".
var defaultNamespace sync.Mutex

// applyCustomCluster applies the example with one machine. The cluster is local at first, and spare once it is rebuilt.
func applyCustomCluster(t *testing.T, w *harness.Workspace, name string) (*standin.Rancher, machine) {
	t.Helper()
	defaultNamespace.Lock()
	t.Cleanup(defaultNamespace.Unlock)
	r, _ := newRancherAndUser(t, w)
	r.PrepareCustom(name, local.Config(), spare.Config())
	m := newMachine(t, w, r)
	forbidFallback(t, w)
	t.Cleanup(func() { local.Delete(t, "v1", "ConfigMap", "default", "welcome") })
	w.Example("custom-cluster")
	w.Var("name", name)
	w.Var("nodes", map[string]any{"first": m.node("etcd", "controlplane")})
	w.Apply()
	return r, m
}

func TestACustomClusterIsJoinedAndUsedInOneApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("custom")
		r, _ := applyCustomCluster(t, w, name)
		first := r.Cluster(name)
		want := []string{"--etcd", "--controlplane", "--label", "zone=a", "--node-name", "first"}
		if joins := first.Joins(); len(joins) != 1 || !slices.Equal(joins[0][len(joins[0])-len(want):], want) {
			t.Fatalf("the machines joined with %q", joins)
		}
		if local.Get(t, "v1", "ConfigMap", "default", "welcome") == nil {
			t.Fatal("the kubernetes provider made no ConfigMap")
		}
		w.ExpectEmptyPlan()
	})
}

func TestACustomClusterIsRebuiltInOneApplyAndDestroyedWithItsWorkloads(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("custom")
		r, m := applyCustomCluster(t, w, name)
		first := r.Cluster(name)

		w.Var("nodes", map[string]any{"first": m.node("etcd", "controlplane"), "second": m.node("worker")})
		w.Apply("-replace=rancher2_cluster_v2.this")
		if rebuilt := r.Cluster(name); rebuilt.ID == first.ID || len(rebuilt.Joins()) != 2 {
			t.Fatalf("cluster %s has %d nodes after the rebuild", rebuilt.ID, len(rebuilt.Joins()))
		}
		if spare.Get(t, "v1", "ConfigMap", "default", "welcome") == nil {
			t.Error("the rebuilt cluster has no ConfigMap")
		}
		w.ExpectEmptyPlan()

		w.Destroy()
		if r.Cluster(name) != nil || spare.Get(t, "v1", "ConfigMap", "default", "welcome") != nil {
			t.Error("destroy left the cluster or its ConfigMap")
		}
	})
}

func TestAfterAFailedJoinTheRetryPlansAndTheDestroyDoesNotWait(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, _ := newRancherAndUser(t, w)
		name := sandbox.Name("failed")
		m := newMachine(t, w, r)
		forbidFallback(t, w)
		m.program(t, "sudo", "exit 1")
		w.Example("custom-cluster")
		w.Var("name", name)
		w.Var("nodes", map[string]any{"first": m.node("etcd", "controlplane", "worker")})

		w.ApplyError("remote-exec provisioner error", "exited with status 1")
		w.ExpectPlan(harness.Changes{
			`terraform_data.node["first"]`: harness.Replace, "module.workloads.kubernetes_config_map_v1.welcome": harness.Create,
		}).ExpectWarning("is not yet provisioned")
		w.Destroy()
		if r.Cluster(name) != nil {
			t.Error("the cluster is still there")
		}
	})
}

func TestFarrierAloneBuildsACustomClusterWithNoSecretInTheState(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		defaultNamespace.Lock()
		t.Cleanup(defaultNamespace.Unlock)
		r, _ := newRancherAndUser(t, w)
		w.ForbidAll(r.Secrets)
		name := sandbox.Name("alone")
		r.PrepareCustom(name, local.Config())
		t.Cleanup(func() { local.Delete(t, "v1", "ConfigMap", "default", "welcome") })
		w.Example("custom-cluster-alone")
		w.Var("name", name)
		w.Var("nodes", map[string]any{"first": newMachine(t, w, r).node("etcd", "controlplane", "worker")})

		w.Apply()
		if len(r.Cluster(name).Joins()) != 1 || local.Get(t, "v1", "ConfigMap", "default", "welcome") == nil {
			t.Fatal("the cluster lacks its node or its ConfigMap")
		}
		w.ExpectEmptyPlan()
		w.Destroy()
		if r.Cluster(name) != nil {
			t.Error("the cluster is still there")
		}
	})
}
