package credentials_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/run"
)

// tenants owns the ConfigMap "ours" and patches "theirs", on the cluster that an expression names.
func tenants(cluster, namespace string) string {
	return fmt.Sprintf(`
resource "farrier_manifest" "ours" {
  cluster  = %s
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "ours", namespace = %q } }
}

resource "farrier_patch" "theirs" {
  cluster     = %[1]s
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = %[2]q
  name        = "theirs"
  patch       = { data = { mode = "patched" } }
}
`, cluster, namespace)
}

func furnish(t *testing.T, namespace string, servers ...*sandbox.Sandbox) {
	t.Helper()
	for _, server := range servers {
		server.Apply(t, fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: %s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: %[1]s}, data: {mode: original}}`, namespace))
	}
}

func expectTenants(t *testing.T, server *sandbox.Sandbox, namespace string, want bool) {
	t.Helper()
	mode := sandbox.Field(server.Get(t, "v1", "ConfigMap", namespace, "theirs"), "data", "mode")
	if ours := server.Get(t, "v1", "ConfigMap", namespace, "ours") != nil; ours != want || mode != map[bool]string{true: "patched", false: "original"}[want] {
		t.Fatalf("ours exists: %t, and theirs is %v", ours, mode)
	}
}

var bothUpdate = harness.Changes{"farrier_manifest.ours": harness.Update, "farrier_patch.theirs": harness.Update}

// configureGuest has rancher2 make a cluster, and gives it the tenants. They name it by one of its attributes.
func configureGuest(w *harness.Workspace, name, attribute string) {
	w.Configf(`
resource "rancher2_cluster_v2" "c" {
  name               = %q
  kubernetes_version = "v1.34.3+rke2r1"
  rke_config {}
}`+tenants("rancher2_cluster_v2.c."+attribute, name), name)
}

func TestEachAttributeThatNamesARancherClusterMeansTheSameCluster(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, _ := newRancherAndUser(t, w)
		name := sandbox.Name("named")
		r.Prepare(name, local.Config())
		furnish(t, name, local)
		configureGuest(w, name, "name")
		w.Apply()
		expectTenants(t, local, name, true)

		for _, attribute := range []string{"cluster_v1_id", "id"} {
			configureGuest(w, name, attribute)
			uid := w.Attr("farrier_manifest.ours", "uid")
			w.Apply().ExpectChanges(bothUpdate).ExpectNoWarnings()
			expectTenants(t, local, name, true)
			if w.Attr("farrier_manifest.ours", "uid") != uid {
				t.Errorf("naming the cluster by %s made the object anew", attribute)
			}
		}
	})
}

func TestResourcesFollowARancherClusterThatIsRebuilt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, _ := newRancherAndUser(t, w)
		name := sandbox.Name("rebuilt")
		r.Prepare(name, local.Config(), spare.Config())
		furnish(t, name, local, spare)
		configureGuest(w, name, "id")
		w.Apply()
		expectTenants(t, local, name, true)

		w.Apply("-replace=rancher2_cluster_v2.c")
		expectTenants(t, spare, name, true)
		if got, want := w.Attr("farrier_patch.theirs", "resolved_cluster"), "rancher:"+r.Cluster(name).ID; got != want {
			t.Errorf("the patch is bound to %v, want %s", got, want)
		}
		w.ExpectEmptyPlan()

		w.Destroy()
		expectTenants(t, spare, name, false)
	})
}

// settled applies the tenants to a new cluster, by name, under var.when_unreachable.
func settled(t *testing.T, w *harness.Workspace) (*standin.Rancher, *standin.Cluster) {
	t.Helper()
	return settledIn(t, w, "")
}

// settledIn is settled with a prefix for the cluster's name, such as "fleet-default/".
func settledIn(t *testing.T, w *harness.Workspace, prefix string) (*standin.Rancher, *standin.Cluster) {
	t.Helper()
	r, user := newRancherAndUser(t, w)
	c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("away"), Server: local.Config()})
	must(t, c.GrantOwner(t.Context(), user))
	furnish(t, c.Name, local)
	w.Var("cluster", prefix+c.Name)
	w.Var("when_unreachable", "fail")
	w.Config(`
provider "farrier" {
  rancher { when_unreachable = var.when_unreachable }
}` + tenants("var.cluster", c.Name))
	w.Apply()
	return r, c
}

func expectInState(t *testing.T, w *harness.Workspace, want int) {
	t.Helper()
	if addresses := w.State().Addresses(); len(addresses) != want {
		t.Fatalf("the state has %v, want %d resources", addresses, want)
	}
}

func TestADisconnectedClusterFailsTheApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, c := settled(t, w)
		r.SetAgentWait(time.Hour)
		must(t, c.Disconnect(t.Context()))
		w.ApplyError("cluster agent disconnected", "when_unreachable")
		expectInState(t, w, 2)
	})
}

func TestADisconnectedClusterThatIsSkippedKeepsItsResourcesInTheState(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		_, c := settled(t, w)
		must(t, c.Disconnect(t.Context()))
		w.Var("when_unreachable", "skip")
		w.ExpectEmptyPlan().ExpectWarning("Cluster skipped")
		w.Try("destroy", "-auto-approve", "-refresh=false").ExpectError("cluster agent disconnected")
		expectInState(t, w, 2)
	})
}

func TestADisconnectedClusterThatIsForgottenKeepsItsObjects(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		_, c := settled(t, w)
		must(t, c.Disconnect(t.Context()))
		w.Var("when_unreachable", "forget")
		w.Destroy("-refresh=false").ExpectWarning("Cluster forgotten")
		expectInState(t, w, 0)
		expectTenants(t, local, c.Name, true)
	})
}

func TestOnlyRanchersOwnAPICanSayThatAClusterIsGone(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, c := settledIn(t, w, "fleet-default/")
		r.Intercept(func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
			if !strings.HasPrefix(request.URL.Path, "/k8s/clusters/"+c.ID) {
				next.ServeHTTP(reply, request)
				return
			}
			reply.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(reply, `{"Code": {"Code": "NotFound", "Status": 404}, "Message": "clusters.management.cattle.io not found"}`)
		})
		w.ApplyError("404")
		expectInState(t, w, 2)
		r.Intercept(nil)

		must(t, c.Delete(t.Context()))
		w.Destroy()
		expectInState(t, w, 0)
	})
}

func TestResourcesStayWithTheirClusterWhenANamesakeAppearsAndNewOnesMustChoose(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, c := settled(t, w)
		namesake := addCluster(t, r, standin.ClusterSpec{Name: c.Name, Namespace: "fleet-other", Server: spare.Config()})
		w.Setenv("RANCHER_TOKEN_KEY", r.Admin.Token) // who sees both
		w.ExpectEmptyPlan()
		w.WriteFile("extra.tf", `
resource "farrier_manifest" "new" {
  cluster  = var.cluster
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "new", namespace = var.cluster } }
}`)
		w.PlanError("ambiguous", c.ID, namesake.ID)
	})
}

func TestAMemberFollowsARebuildAlthoughRancherHidesDeletions(t *testing.T) {
	t.Parallel()
	r, name := fork(t), sandbox.Name("member")
	member := r.NewBaseUser()
	newRun := func() *run.Run {
		return run.New(cluster.Config{Rancher: &cluster.Rancher{Config: rancher.Config{APIURL: r.URL, CACerts: r.CACert, TokenKey: member.Token}}})
	}
	// The member's rights went with the first cluster.
	first := addCluster(t, r, standin.ClusterSpec{Name: name})
	must(t, first.Delete(t.Context()))
	was := cluster.ID("rancher:" + first.ID)
	if _, err := newRun().Clusters.ByID(t.Context(), "fleet-default/"+name, was); !failure.Is(err, failure.Unreachable) || !strings.Contains(err.Error(), "state rm") {
		t.Errorf("without a successor: %v", err)
	}

	second := addCluster(t, r, standin.ClusterSpec{Name: name})
	must(t, second.Grant(t.Context(), member))
	if on, err := newRun().Clusters.Resolve(t.Context(), "fleet-default/"+name, was); err != nil || on.ID != cluster.ID("rancher:"+second.ID) {
		t.Errorf("got %v, %v, want the rebuilt cluster", on, err)
	}
	if _, err := newRun().Clusters.ByID(t.Context(), name, was); !failure.Is(err, failure.Unreachable) {
		t.Errorf("a namesake was taken for proof: %v", err)
	}
}
