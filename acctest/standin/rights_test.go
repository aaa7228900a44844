package standin_test

import (
	"net/http"
	"testing"
	"time"

	"terraform-provider-farrier/acctest/sandbox"
)

func TestACreatorsRightsComeLateAndGoWithTheObject(t *testing.T) {
	const api = "/k8s/clusters/local"
	for _, kind := range []struct {
		apiVersion, kind, namespace, collection string
		patch                                   int
	}{
		{"provisioning.cattle.io/v1", "Cluster", "fleet-default", "/apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters", 200},
		{"rke-machine-config.cattle.io/v1", "HarvesterConfig", "fleet-default", "/apis/rke-machine-config.cattle.io/v1/namespaces/fleet-default/harvesterconfigs", 200},
		{"v1", "Secret", "cattle-global-data", "/api/v1/namespaces/cattle-global-data/secrets", 403},
	} {
		r := newRancher(t)
		user := r.NewStandardUser()
		expect := func(want int, method, path, name string) {
			t.Helper()
			body := map[string]any{"apiVersion": kind.apiVersion, "kind": kind.kind, "metadata": map[string]any{"name": name}}
			if kind.kind == "Secret" {
				body["type"] = "provisioning.cattle.io/cloud-credential"
			}
			if got := send(t, r, user.Token, method, api+kind.collection+path, body); got.status != want {
				t.Errorf("%s of a %s gave %d %s, want %d", method, kind.kind, got.status, got.text, want)
			}
		}
		late, prompt := sandbox.Name("late"), sandbox.Name("prompt")
		r.SetRightsDelay(time.Hour)
		expect(201, http.MethodPost, "", late)
		expect(403, http.MethodGet, "/"+late, late)

		r.SetRightsDelay(0)
		expect(201, http.MethodPost, "", prompt)
		expect(200, http.MethodGet, "/"+prompt, prompt)
		expect(kind.patch, http.MethodPatch, "/"+prompt+"?fieldManager=test", prompt)
		local.Delete(t, kind.apiVersion, kind.kind, kind.namespace, prompt)
		sandbox.Eventually(t, "the object to go", func() bool { return local.Get(t, kind.apiVersion, kind.kind, kind.namespace, prompt) == nil })
		expect(403, http.MethodGet, "/"+prompt, prompt)
	}
}

func TestAMachineConfigGoesWithTheClusterThatUsesIt(t *testing.T) {
	r, name := newRancher(t), sandbox.Name("pooled")
	local.Apply(t, `
{apiVersion: rke-machine-config.cattle.io/v1, kind: HarvesterConfig, metadata: {name: `+name+`, namespace: fleet-default}}
---
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata: {name: `+name+`, namespace: fleet-default}
spec: {rkeConfig: {machinePools: [{name: all, machineConfigRef: {kind: HarvesterConfig, name: `+name+`}}]}}`)
	sandbox.Eventually(t, "the cluster's status", func() bool {
		return sandbox.Field(local.Get(t, "provisioning.cattle.io/v1", "Cluster", "fleet-default", name), "status") != nil
	})
	must(t, r.Cluster(name).Delete(t.Context()))
	if local.Get(t, "rke-machine-config.cattle.io/v1", "HarvesterConfig", "fleet-default", name) != nil {
		t.Error("the machine config is still there")
	}
}
