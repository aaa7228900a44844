package standin_test

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

func TestTheProxyFollowsAClusterThroughItsLife(t *testing.T) {
	r, ctx := newRancher(t), t.Context()
	c, err := r.AddCluster(ctx, standin.ClusterSpec{Name: sandbox.Name("life")})
	must(t, err)
	expect := func(status int, text string) {
		t.Helper()
		got := send(t, r, r.Admin.Token, http.MethodGet, "/k8s/clusters/"+c.ID+"/version", nil)
		if got.status != status || !strings.Contains(got.text, text) {
			t.Fatalf("got %d %s, want %d with %q", got.status, got.text, status, text)
		}
	}
	expect(503, "ClusterUnavailable")
	must(t, c.Attach(ctx, local.Config()))
	expect(200, "gitVersion")
	must(t, c.Disconnect(ctx))
	expect(500, "cluster agent disconnected")
	if sandbox.Field(local.Get(t, "provisioning.cattle.io/v1", "Cluster", c.Namespace, c.Name), "status", "ready") != true {
		t.Error("status.ready went back to false")
	}
	must(t, c.Connect(ctx))
	expect(200, "gitVersion")
	must(t, c.Delete(ctx))
	expect(404, `"Code":"NotFound"`)

	r.Prepare(c.Name, local.Config())
	rebuilt, err := r.AddCluster(ctx, standin.ClusterSpec{Name: c.Name})
	must(t, err)
	expect(404, `"Code":"NotFound"`)
	c = rebuilt
	expect(200, "gitVersion")
}

func TestAWatchStreamsUntilTheAgentGoes(t *testing.T) {
	r, namespace := newRancher(t), local.Namespace(t)
	c, err := r.AddCluster(t.Context(), standin.ClusterSpec{Name: sandbox.Name("watch"), Server: local.Config()})
	must(t, err)
	resp := open(t, r, r.Admin.Token, http.MethodGet, "/k8s/clusters/"+c.ID+"/api/v1/namespaces/"+namespace+"/secrets?watch=true&resourceVersion=0", nil)
	defer resp.Body.Close()

	local.Apply(t, "{apiVersion: v1, kind: Secret, metadata: {name: later, namespace: "+namespace+"}}")
	event, err := bufio.NewReader(resp.Body).ReadString('\n')
	if err != nil || !strings.Contains(event, `"later"`) {
		t.Fatalf("got %q, %v", event, err)
	}
	must(t, c.Disconnect(t.Context()))
	if _, err := io.ReadAll(resp.Body); err == nil {
		t.Error("the watch ended cleanly")
	}
}

func TestAMemberPassesTheProxyUnderTheirOwnName(t *testing.T) {
	r := newRancher(t)
	c, err := r.AddCluster(t.Context(), standin.ClusterSpec{Name: sandbox.Name("member"), Server: local.Config()})
	must(t, err)
	member := r.NewStandardUser()
	must(t, c.Grant(t.Context(), member))
	got := send(t, r, member.Token, http.MethodGet, "/k8s/clusters/"+c.ID+"/api/v1/nodes", nil)
	if lookup(got.value(), "kind") != "Status" || !strings.Contains(got.text, member.ID) {
		t.Errorf("got %d %s, want the API server's own refusal", got.status, got.text)
	}
}

func TestExtTokensDependOnTheRelease(t *testing.T) {
	for _, tc := range []struct {
		version  string
		status   int
		scope    string
		v3Status int // of /v3/tokens for an ext caller
	}{{"v2.11.3", 404, "", 401}, {"v2.12.3", 201, "", 401}, {"v2.13.0", 201, "local", 401}, {"v2.15.0", 201, "local", 200}} {
		r := newRancher(t)
		r.SetVersion(tc.version)
		got := send(t, r, r.Admin.Token, http.MethodPost, "/apis/ext.cattle.io/v1/tokens", map[string]any{"spec": map[string]any{"clusterName": "local"}})
		if got.status != tc.status || lookup(got.value(), "spec", "clusterName") != tc.scope {
			t.Errorf("%s: got %d %s", tc.version, got.status, got.text)
		}
		if got := send(t, r, r.NewExtKey(r.Admin), http.MethodGet, "/v3/tokens", nil); got.status != tc.v3Status {
			t.Errorf("%s: /v3/tokens gave %d", tc.version, got.status)
		}
	}
}

func TestHarvestersEndpointHasTheShapesOfEachRelease(t *testing.T) {
	r := newRancher(t)
	for _, tc := range []struct {
		version   string
		status    int
		refusal   string
		getStatus int
	}{
		{"v1.6.0", 400, `{"errors":["fail to create serviceAccount`, 404},
		{"v1.7.0", 422, "InvalidBodyContent 422: fail to create serviceAccount", 404},
		{"v1.9.0", 422, "InvalidBodyContent 422: fail to create serviceAccount", 200},
	} {
		c, err := r.AddHarvester(t.Context(), sandbox.Name("harvester"), local.Config(), tc.version)
		must(t, err)
		path, namespace := "/k8s/clusters/"+c.ID+"/v1/harvester/kubeconfig", local.Namespace(t)
		post := func(namespace string) response {
			return send(t, r, r.Admin.Token, http.MethodPost, path,
				map[string]any{"namespace": namespace, "serviceAccountName": "guest", "clusterRoleName": "harvesterhci.io:cloudprovider"})
		}

		first := post(namespace)
		text, _ := first.value().(string)
		config, err := clientcmd.Load([]byte(text))
		if err != nil || first.status != 200 {
			t.Fatalf("%s: got %d, %v", tc.version, first.status, err)
		}
		if !slices.Contains(r.Secrets(), config.AuthInfos["default"].Token) || config.Contexts["default"].Namespace != namespace {
			t.Errorf("%s: the kubeconfig lacks its token or namespace", tc.version)
		}
		if local.Get(t, "rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", namespace+"-guest") == nil {
			t.Errorf("%s: no ClusterRoleBinding", tc.version)
		}
		if post(namespace).text != first.text {
			t.Errorf("%s: a second call gave other bytes", tc.version)
		}
		if got := post("absent"); got.status != tc.status || !strings.HasPrefix(got.text, tc.refusal) {
			t.Errorf("%s: a missing namespace gave %d %s", tc.version, got.status, got.text)
		}
		if got := send(t, r, r.Admin.Token, http.MethodGet, path+"?serviceAccountName=guest&namespace="+namespace, nil); got.status != tc.getStatus {
			t.Errorf("%s: GET gave %d", tc.version, got.status)
		}
	}
}

func TestThePlannerFollowsOnlyAuthorizedReferences(t *testing.T) {
	r, name := newRancher(t), sandbox.Name("planned")
	local.Apply(t, `
{apiVersion: v1, kind: Secret, metadata: {name: `+name+`, namespace: fleet-default}, stringData: {credential: content}}
---
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata: {name: `+name+`, namespace: fleet-default}
spec: {rkeConfig: {machineSelectorConfig: [{config: {cloud-provider-config: "secret://fleet-default:`+name+`"}}]}}`)
	if _, err := r.NodePlan(t.Context(), name); err == nil {
		t.Error("an unauthorized Secret was delivered")
	}
	local.Patch(t, "v1", "Secret", "fleet-default", name, "metadata: {annotations: {v2prov-secret-authorized-for-cluster: "+name+"}}")
	if plan, err := r.NodePlan(t.Context(), name); err != nil || plan.CloudProviderConfig != "content" {
		t.Errorf("got %+v, %v", plan, err)
	}
}
