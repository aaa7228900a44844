package datasources

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

type allNamespaces struct{}

func (allNamespaces) Schema() *tfprotov6.Schema {
	return &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{
		Description: "Lists a cluster's namespaces.",
		Attributes: []*tfprotov6.SchemaAttribute{
			lifecycle.ClusterAttribute(),
			server.Computed("namespaces", tftypes.List{ElementType: tftypes.String}, "Their names."),
			server.Computed("id", tftypes.String, "A digest of the names."),
		},
	}}
}

func (allNamespaces) Validate(context.Context, *server.Call) {}

func (allNamespaces) Read(ctx context.Context, call *server.Call) {
	visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		listed, err := on.List(ctx, kube.Query{APIVersion: "v1", Kind: "Namespace"})
		call.State.Set("namespaces", tfvalue.StringList(namesOf(listed)))
		call.State.SetString("id", listID(listed))
		return err
	})
}

func namesOf(objects []*unstructured.Unstructured) []string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.GetName()
	}
	return names
}

func listID(objects []*unstructured.Unstructured) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(namesOf(objects), ""))))
}

type nodes struct{}

var nodesTree = sync.OnceValue(func() *schema.Field {
	list := kinds.Reflect[corev1.Node]().
		With("", schema.Without("metadata"), schema.Adding(kinds.Metadata(true))).
		With("metadata", schema.Without("generate_name")).
		With("spec", schema.Only("pod_cidr", "pod_cidrs", "provider_id", "taints", "unschedulable")).
		With("spec.taints", schema.Only("effect", "key", "value")).
		With("status", schema.Only("addresses", "allocatable", "capacity", "conditions", "node_info")).
		With("status.node_info", schema.Without("swap")).
		With("", schema.NestedAs("nodes"), schema.List, schema.Computed, schema.Described("The nodes, in the order of their names."))
	return schema.Tree(list,
		&schema.Field{Name: "id", JSON: "id", Mode: schema.Computed, Description: "A digest of their names."},
		&schema.Field{Name: "metadata", Type: schema.Object, Description: "Which nodes to list. Without it, all.", Fields: []*schema.Field{
			{Name: "labels", Collection: schema.Map, Mode: schema.Required, Description: "The labels that a node must have."},
		}})
})

func (nodes) Schema() *tfprotov6.Schema { return schemaOf("Lists a cluster's nodes.", nodesTree()) }

func (nodes) Validate(context.Context, *server.Call) {}

func (nodes) Read(ctx context.Context, call *server.Call) {
	visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		// Unchecked, a value with a comma in it would be a selector of its own.
		selector, err := labels.ValidatedSelectorFromSet(tfvalue.StringMap(tfvalue.Block(call.Config.Get("metadata"))["labels"]))
		if err != nil {
			return fmt.Errorf("metadata.labels: %w", err)
		}
		listed, visible, err := listRedacted(ctx, call, on.Client, kube.Query{APIVersion: "v1", Kind: "Node", LabelSelector: selector.String()})
		if err != nil {
			return err
		}
		items := make([]any, len(listed))
		for i, node := range visible {
			dropOwnerAnnotation(node)
			items[i] = node
		}
		setState(call, nodesTree().With("", schema.Without("metadata")), map[string]any{"nodes": items, "id": listID(listed)})
		return nil
	})
}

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
