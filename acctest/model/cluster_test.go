package model_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/ranchercluster"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

func TestAClusterHasWhatIsConfiguredAndKeepsWhatIsNot(t *testing.T) {
	play(t, func(h *history) model {
		c := &guestCluster{history: h, rancher: h.newRancher(), quantities: map[string]any{}}
		cluster.Apply(h.T, fmt.Sprintf(`{apiVersion: rke-machine-config.cattle.io/v1, kind: HarvesterConfig, metadata: {namespace: %s, name: nodes}}`, h.namespace))
		c.reconfigure()
		c.apply()
		return c
	})
}

// guestCluster is one farrier_rancher_cluster_v2, beside a dashboard and an autoscaler.
type guestCluster struct {
	*history
	rancher *standin.Rancher
	state   *ranchercluster.State

	// The configuration. Without a password there is no write-only argument.
	pools          []string
	mode, password string

	// quantities has the size of each pool, and theirs is a chart value that only the dashboard has set.
	quantities map[string]any
	theirs     any
}

func (c *guestCluster) actions() []func() {
	return []func(){c.apply, c.apply, c.apply, c.reconfigure, c.reconfigure, c.autoscale, c.tamper, c.importAgain}
}

func (c *guestCluster) get() *unstructured.Unstructured {
	return cluster.Get(c.T, "provisioning.cattle.io/v1", "Cluster", c.namespace, c.namespace)
}

func (c *guestCluster) kubeconfig() string {
	return kube.SecretData(cluster.Get(c.T, "v1", "Secret", c.namespace, c.namespace+"-cloud-provider-config"))["credential"]
}

func (c *guestCluster) reconfigure() {
	c.pools = pick(c.history, []string{"a"}, []string{"a", "b"}, []string{"b", "a"}, []string{"c", "b"})
	c.mode, c.password = pick(c.history, "one", "two"), pick(c.history, canary+"1", canary+"2", canary+"3", "")
	c.Logf("configure the pools %v, the mode %s and the password %q", c.pools, c.mode, c.password)
}

func (c *guestCluster) spec() ranchercluster.Spec {
	var pools []any
	for _, name := range c.pools {
		pools = append(pools, schema.Value{"name": name, "worker_role": true, "machine_config": schema.Value{"kind": "HarvesterConfig", "name": "nodes"}})
	}
	selector := schema.Value{"config": "mode: " + c.mode}
	rke := schema.Value{"machine_pools": pools, "chart_values": "app: {mode: " + c.mode + "}", "machine_selector_config": []any{selector}}
	if c.password != "" {
		rke["chart_values_wo"] = "app: {password: " + c.password + "}"
		selector["config_wo"] = map[string]any{"cloud-provider-config": c.password, "token": c.password}
	}
	config := schema.Value{"name": c.namespace, "fleet_namespace": c.namespace, "kubernetes_version": "v1.34.3+rke2r1", "wait_for_ready": false, "rke_config": rke}
	var prior schema.Value
	if c.state != nil {
		prior = c.state.Arguments
	}
	return ranchercluster.Spec{Config: config, Arguments: config, Planned: rancher.Cluster().Plan(config, prior, schema.PrivateState{}, nil)}
}

// step runs one step of the resource in a run of its own.
func (c *guestCluster) step(through *standin.Rancher, do func(ranchercluster.Resource)) {
	c.inRancher(through, func(in *scope.Scope, _ *kube.Client) {
		if c.state != nil {
			in.Prior = &scope.Reference{Name: in.Next.Name}
		}
		do(ranchercluster.New(in))
	})
}

// applyInterrupted starts an apply that is interrupted once the server has made one of its first writes.
func (c *guestCluster) applyInterrupted() {
	ctx, interrupt := context.WithCancel(c.Context())
	defer interrupt()
	var left atomic.Int64
	left.Store(1 + c.Int64N(5))
	c.Logf("  (first in a run that is interrupted at write %d)", left.Load())
	through := c.newRancher()
	through.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		reads := req.Method == http.MethodGet || req.URL.Query().Has("dryRun") || strings.HasSuffix(req.URL.Path, "reviews")
		if reads || left.Add(-1) != 0 {
			next.ServeHTTP(w, req)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), req)
		interrupt()
		<-req.Context().Done()
	})
	c.step(through, func(resource ranchercluster.Resource) {
		next, _ := resource.Apply(ctx, c.state, c.spec())
		c.state = cmp.Or(next, c.state)
	})
	c.check()
}

func (c *guestCluster) apply() {
	c.Log("apply")
	if c.state != nil && c.oneIn(3) {
		c.applyInterrupted()
	}
	c.step(c.rancher, func(resource ranchercluster.Resource) {
		next, err := resource.Apply(c.Context(), c.state, c.spec())
		c.must(err)
		c.state = next
	})
	c.expectConfigured()
	c.check()
	c.step(c.rancher, func(resource ranchercluster.Resource) {
		plan, err := resource.Plan(c.Context(), c.state, c.spec())
		if err != nil || plan.Change != change.None || len(c.state.Drift) > 0 {
			c.Fatalf("the next plan is not empty, with the drift %v: %v", c.state.Drift, err)
		}
	})
}

func (c *guestCluster) expectConfigured() {
	rke := sandbox.Field(c.get(), "spec", "rkeConfig")
	want, got := map[string]any{}, map[string]any{}
	for _, name := range c.pools {
		want[name] = cmp.Or(c.quantities[name], any(int64(1)))
	}
	for _, pool := range schema.Entries(schema.Get(rke, "machinePools")) {
		got[schema.Get(pool, "name").(string)] = schema.Get(pool, "quantity")
	}
	c.quantities = maps.Clone(want)

	selector := schema.Get(schema.Entries(schema.Get(rke, "machineSelectorConfig"))[0], "config")
	values := schema.Get(rke, "chartValues", "app")
	want["modes"], got["modes"] = []any{c.mode, c.mode}, []any{schema.Get(values, "mode"), schema.Get(selector, "mode")}
	want["theirs"], got["theirs"] = c.theirs, schema.Get(values, "theirs")
	if c.password != "" {
		want["passwords"], got["passwords"] = slices.Repeat([]any{c.password}, 3), []any{schema.Get(values, "password"), schema.Get(selector, "token"), c.kubeconfig()}
	}
	if !reflect.DeepEqual(got, want) {
		c.Fatalf("the cluster has %v, and should have %v", got, want)
	}
}

func (c *guestCluster) autoscale() {
	name, size := slices.Sorted(maps.Keys(c.quantities))[0], 2+c.Int64N(7)
	c.Logf("the autoscaler sizes %s to %d", name, size)
	c.edit(func(rke map[string]any) {
		for _, pool := range schema.Entries(rke["machinePools"]) {
			if schema.Get(pool, "name") == name {
				pool.(map[string]any)["quantity"] = size
			}
		}
	})
	c.quantities[name] = size
}

func (c *guestCluster) tamper() {
	key, value := pick(c.history, "mode", "password", "theirs"), fmt.Sprint(canary, "-theirs", c.IntN(100))
	c.Log("the dashboard sets the chart value ", key)
	c.edit(func(rke map[string]any) { schema.Get(rke, "chartValues", "app").(map[string]any)[key] = value })
	if key == "theirs" {
		c.theirs = value
	}
}

func (c *guestCluster) edit(change func(rke map[string]any)) {
	client := c.client()
	c.must(run.RetryOnConflict(c.Context(), func() error {
		live := c.get()
		change(sandbox.Field(live, "spec", "rkeConfig").(map[string]any))
		_, err := client.Update(c.Context(), live, kube.WriteOptions{FieldManager: "rancher"})
		return err
	}))
}

// importAgain loses the state. What the import reads is the resource's, so the next apply removes the dashboard's value.
func (c *guestCluster) importAgain() {
	c.Log("the state is lost, and the cluster imported")
	imported, err := ranchercluster.Import(c.Context(), c.client(), c.namespace, c.namespace)
	c.must(err)
	c.state, c.theirs = &imported, nil
	c.password = cmp.Or(c.password, canary+"1") // The Secret that no argument asks for would be no resource's.
	c.apply()
}

func (c *guestCluster) check() {
	c.step(c.rancher, func(resource ranchercluster.Resource) {
		refreshed, err := resource.Read(c.Context(), *c.state)
		c.must(err)
		c.state = refreshed
	})
	private, err := json.Marshal(c.state)
	c.must(err)
	if stored := fmt.Sprint(c.state.Arguments, c.state.Drift, string(private), c.get().GetAnnotations()); strings.Contains(stored, canary) {
		c.Fatalf("a secret has leaked: %s", stored)
	}
}

func (c *guestCluster) finish() {
	c.apply()
	c.step(c.rancher, func(resource ranchercluster.Resource) { c.must(resource.Delete(c.Context(), *c.state)) })
	if c.get() != nil || c.kubeconfig() != "" {
		c.Fatal("the cluster or its Secret has outlived the resource")
	}
}
