package datasources

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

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
