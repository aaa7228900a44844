package datasources

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/kinds"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfvalue"
)

type nodes struct{}

var nodesTree = sync.OnceValue(func() *shape.Field {
	each := &shape.Field{Name: "nodes", JSON: "items", Form: shape.Object, Count: shape.List, Description: "The nodes, in the order of their names."}
	each = each.With("", shape.Adding(
		kinds.Metadata(true).With("", shape.Without("generate_name")),
		inside("spec", kinds.Reflect[corev1.NodeSpec](), "pod_cidr", "pod_cidrs", "provider_id", "taints", "unschedulable").
			With("taints", shape.Only("effect", "key", "value")),
		inside("status", kinds.Reflect[corev1.NodeStatus](), "addresses", "allocatable", "capacity", "conditions", "node_info").
			With("node_info", shape.Without("swap")),
	), shape.ReadOnly)
	return new(shape.Field).With("", shape.Adding(each,
		&shape.Field{Name: "id", JSON: "id", ReadOnly: true, Description: "A digest of their names."},
		&shape.Field{Name: "metadata", Form: shape.Object, Description: "Which nodes to list. Without it, all.", Fields: []*shape.Field{
			{Name: "labels", Count: shape.Map, Required: true, Description: "The labels that a node must have."},
		}}))
})

func inside(name string, tree *shape.Field, fields ...string) *shape.Field {
	return tree.With("", shape.Named(name), shape.Only(fields...), func(f *shape.Field) { f.JSON = name })
}

func (nodes) Schema() *tfprotov6.Schema { return schemaOf("Lists a cluster's nodes.", nodesTree()) }

func (nodes) Validate(context.Context, *tfraw.Call) {}

func (nodes) Read(ctx context.Context, call *tfraw.Call) {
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
		visible, err := redact(ctx, call, on.Client, listed)
		if err != nil {
			return err
		}
		items := make([]any, len(listed))
		for i, node := range visible {
			unmark(node)
			items[i] = node
		}
		fill(call, nodesTree().With("", shape.Without("metadata")), map[string]any{"items": items, "id": listID(listed)})
		return nil
	})
}
