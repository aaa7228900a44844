package datasources

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

type serverVersion struct{}

func versionTree() *schema.Field {
	text := func(name, json, description string) *schema.Field {
		return &schema.Field{Name: name, JSON: json, Mode: schema.Computed, Description: description}
	}
	return schema.Tree(
		text("id", "version", "As `version`."),
		text("version", "version", "The semantic version, such as `1.34.3+rke2r1`."),
		text("major", "major", "The major version."),
		text("minor", "minor", "The minor version, to which some vendors add a `+`."),
		text("git_version", "gitVersion", "The version with its `v`."),
		text("git_commit", "gitCommit", "The commit that the server was built from."),
		text("git_tree_state", "gitTreeState", "Whether that tree was `clean`."),
		text("build_date", "buildDate", "When the server was built."),
		text("go_version", "goVersion", "The Go release that built it."),
		text("compiler", "compiler", "The Go compiler that built it."),
		text("platform", "platform", "Its system and architecture."))
}

func (serverVersion) Schema() *tfprotov6.Schema {
	return schemaOf("Reads the version of a cluster's API server.", versionTree())
}

func (serverVersion) Validate(context.Context, *server.Call) {}

func (serverVersion) Read(ctx context.Context, call *server.Call) {
	visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		body, err := on.Do(ctx, kube.Request{Method: http.MethodGet, Path: "/version"})
		if err != nil {
			return err
		}
		var info map[string]any
		err = json.Unmarshal(body, &info)
		tag, found := info["gitVersion"].(string)
		if err != nil || !found {
			return fmt.Errorf("cluster %q: the reply to /version is not a Kubernetes version; check the host", on.Name())
		}
		info["version"] = strings.TrimPrefix(tag, "v")
		setState(call, versionTree(), info)
		return nil
	})
}
