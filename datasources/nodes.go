package datasources

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

type nodes struct{}

var nodesTree = sync.OnceValue(func() *schema.Field {
	list := &schema.Field{Name: "nodes", JSON: "items", Type: schema.Object, Collection: schema.List, Description: "The nodes, in the order of their names."}
	list = list.With("", schema.Adding(
		kinds.Metadata(true).With("", schema.Without("generate_name")),
		nodeBlock("spec", kinds.Reflect[corev1.NodeSpec](), "pod_cidr", "pod_cidrs", "provider_id", "taints", "unschedulable").
			With("taints", schema.Only("effect", "key", "value")),
		nodeBlock("status", kinds.Reflect[corev1.NodeStatus](), "addresses", "allocatable", "capacity", "conditions", "node_info").
			With("node_info", schema.Without("swap")),
	), schema.Computed)
	return new(schema.Field).With("", schema.Adding(list,
		&schema.Field{Name: "id", JSON: "id", Mode: schema.Computed, Description: "A digest of their names."},
		&schema.Field{Name: "metadata", Type: schema.Object, Description: "Which nodes to list. Without it, all.", Fields: []*schema.Field{
			{Name: "labels", Collection: schema.Map, Mode: schema.Required, Description: "The labels that a node must have."},
		}}))
})

func nodeBlock(name string, tree *schema.Field, fields ...string) *schema.Field {
	return tree.With("", schema.Named(name), schema.Only(fields...), schema.Edit(func(f *schema.Field) { f.JSON = name }))
}

func (nodes) Schema() *tfprotov6.Schema { return schemaOf("Lists a cluster's nodes.", nodesTree()) }

func (nodes) Validate(context.Context, *server.Call) {}

func (nodes) Read(ctx context.Context, call *server.Call) {
	visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		// Unchecked, a value with a comma in it would be a selector of its own.
		selector, err := labels.ValidatedSelectorFromSet(tfvalue.StringMap(tfvalue.Block(call.Config.Get("metadata"))["labels"]))
		if err != nil {
			return fmt.Errorf("metadata.labels: %w", err)
		}
		listed, err := on.List(ctx, kube.Query{APIVersion: "v1", Kind: "Node", LabelSelector: selector.String()})
		if err != nil {
			return err
		}
		visible, err := redactAll(ctx, call, on.Client, listed)
		if err != nil {
			return err
		}
		items := make([]any, len(listed))
		for i, node := range visible {
			dropOwnerAnnotation(node)
			items[i] = node
		}
		setState(call, nodesTree().With("", schema.Without("metadata")), map[string]any{"items": items, "id": listID(listed)})
		return nil
	})
}
