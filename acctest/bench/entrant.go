package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

// entrant is a contender with a workspace of its own, and a namespace for each of its clusters.
type entrant struct{ workspace *driver.Workspace }

const connection = `
      host                   = var.host
      cluster_ca_certificate = var.ca
      token                  = var.token
`

func enter(ctx context.Context, cluster *sandbox.Sandbox, cli tools.Tool, c contender) (*entrant, error) {
	prefix := sandbox.Name("bench")
	for i := range c.clusters {
		if err := create(ctx, cluster, "/api/v1/namespaces", fmt.Sprintf("%s-%d", prefix, i)); err != nil {
			return nil, err
		}
	}
	for i := 0; c.targets && i < c.count; i++ {
		if err := create(ctx, cluster, "/api/v1/namespaces/"+prefix+"-0/configmaps", fmt.Sprint("o", i)); err != nil {
			return nil, err
		}
	}

	index := fmt.Sprintf("${count.index %% %d}", c.clusters)
	config := strings.NewReplacer("CLUSTER", `"c`+index+`"`, "NAMESPACE", `"`+prefix+"-"+index+`"`).Replace(c.resource)
	config += "variable \"host\" {}\nvariable \"ca\" {}\nvariable \"token\" {}\n"
	switch c.provider {
	case "kubernetes":
		config += `provider "kubernetes" {` + connection + "}\n"
	case "farrier":
		config += fmt.Sprintf(`provider "farrier" {
  dynamic "cluster" {
    for_each = range(%d)
    content {
      cluster_name           = "c${cluster.key}"%s    }
  }
}
`, c.clusters, connection)
	}

	workspace, err := driver.New(cli, tools.KubernetesProvider)
	if err != nil {
		return nil, err
	}
	if c.provider == idle {
		if err := installIdle(workspace); err != nil {
			return nil, errors.Join(err, workspace.Close())
		}
	}
	e := &entrant{workspace}
	workspace.Env["TF_VAR_token"] = cluster.Token
	e.use(cluster.Host, cluster.CA)
	return e, errors.Join(workspace.WriteFile("main.tf", config), workspace.WriteFile("input.yaml", c.input))
}

func create(ctx context.Context, cluster *sandbox.Sandbox, collection, name string) error {
	_, err := cluster.Do(ctx, http.MethodPost, collection, map[string]any{"metadata": map[string]string{"name": name}})
	return err
}

func (e *entrant) use(host, ca string) {
	e.workspace.Env["TF_VAR_host"], e.workspace.Env["TF_VAR_ca"] = host, ca
}

// prepare applies what a plan is to find. The second apply stores what a provider only learns on its first refresh.
func (e *entrant) prepare(ctx context.Context, route *route, w work) error {
	if w.latency > 0 {
		e.use(route.server.URL, route.ca)
	}
	if slices.Equal(w.commands[0], applyAndDestroy[0]) {
		return nil
	}
	return e.run(ctx, [][]string{applyAndDestroy[0], applyAndDestroy[0]})
}

func (e *entrant) run(ctx context.Context, commands [][]string) error {
	for _, command := range commands {
		if _, err := e.workspace.Run(ctx, command...); err != nil {
			return err
		}
	}
	return nil
}
