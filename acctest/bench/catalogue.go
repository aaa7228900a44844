package bench

import (
	"fmt"
	"time"
)

// work is one table of the report. Speeds are relative to the first contender.
type work struct {
	name       string
	commands   [][]string
	latency    time.Duration
	contenders []contender
}

// contender is count copies of one resource, in which CLUSTER and NAMESPACE stand for those of a copy.
type contender struct {
	name            string
	provider        string
	resource        string
	count, clusters int
	// targets says that the ConfigMaps must exist beforehand.
	targets bool
	// input is the text of input.yaml, which the resource may read.
	input string
}

var (
	noChangePlan    = [][]string{{"plan", "-detailed-exitcode"}}
	applyAndDestroy = [][]string{{"apply", "-auto-approve"}, {"destroy", "-auto-approve"}}
)

const (
	metadata = `
  metadata {
    name      = "o${count.index}"
    namespace = NAMESPACE
  }`
	data      = `{ mode = "fast", index = "n${count.index}" }`
	onCluster = "\n  cluster = CLUSTER"

	configMap  = metadata + "\n  data = " + data
	deployment = metadata + `
  wait_for_rollout = false
  spec {
    replicas = 2
    selector { match_labels = { app = "o${count.index}" } }
    template {
      metadata { labels = { app = "o${count.index}" } }
      spec {
        container {
          name  = "web"
          image = "web:1"
          port { container_port = 80 }
          env {
            name  = "MODE"
            value = "fast"
          }
          resources { limits = { cpu = "500m", memory = "128Mi" } }
        }
      }
    }
  }`
	patchBody = onCluster + `
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = NAMESPACE
  name        = "o${count.index}"
  patch       = { data = ` + data + ` }`
	manifestBody = onCluster + `
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "o${count.index}", namespace = NAMESPACE }
    data       = ` + data + `
  }`
)

// catalogue lists all work, with the number of objects divided by shrink.
func catalogue(shrink int) []work {
	of := func(count int, provider, kind, body string) contender {
		count = max(count/shrink, 1)
		name := provider + "_" + kind
		return contender{
			name: name, provider: provider, count: count, clusters: 1, targets: kind == "patch" || kind == "config_map_v1_data",
			resource: fmt.Sprintf("resource %q \"o\" {\n  count = %d%s\n}\n", name, count, body),
		}
	}
	floor := func(count int) contender { return of(count, "terraform", "data", "\n  input = "+data) }
	patches := func(count int) []contender {
		return []contender{
			of(count, "kubernetes", "config_map_v1_data", configMap), of(count, "farrier", "patch", patchBody), of(count, idle, "patch", patchBody), floor(count),
		}
	}
	objects := []contender{
		of(200, "kubernetes", "config_map_v1", configMap), of(200, "farrier", "manifest", manifestBody),
		of(200, "farrier", "config_map_v1", onCluster+configMap), of(200, idle, "manifest", manifestBody), floor(200),
		bundles(1, max(200/shrink, 1)),
	}
	spread := func(clusters int) contender {
		c := of(100*clusters, "farrier", "manifest", manifestBody)
		c.name, c.clusters = fmt.Sprintf("%d manifests over %d clusters", c.count, clusters), clusters
		return c
	}

	return append([]work{
		{name: "No-change plan, 1 patch", commands: noChangePlan, contenders: patches(1)},
		{name: "No-change plan, 200 patches", commands: noChangePlan, contenders: patches(200)},
		{name: "No-change plan, 200 ConfigMaps", commands: noChangePlan, contenders: objects},
		{name: "No-change plan, 100 Deployments", commands: noChangePlan, contenders: []contender{
			of(100, "kubernetes", "deployment_v1", deployment), of(100, "farrier", "deployment_v1", onCluster+deployment), floor(100),
		}},
		{name: "No-change plan, 200 patches, 50 ms of latency", commands: noChangePlan, latency: 50 * time.Millisecond, contenders: patches(200)},
		{name: "Apply and destroy, 200 ConfigMaps", commands: applyAndDestroy, contenders: objects},
		{name: "No-change plan, many clusters", commands: noChangePlan, contenders: []contender{spread(2), spread(20)}},
	}, scaling(shrink)...)
}
