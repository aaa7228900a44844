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
