package datasources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/lookup"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Resource is the data source farrier_resource.
type Resource struct{}

func (Resource) Schema() *tfprotov6.Schema {
	return lookup.Schema("Reads any Kubernetes object. A Secret's data and write-only values are left out: the ephemeral `farrier_resource` gives them.",
		server.Computed("object", tftypes.DynamicPseudoType, "The object, without `metadata.managedFields`."))
}

func (Resource) Validate(_ context.Context, call *server.Call) { lookup.Validate(call) }

func (Resource) Read(ctx context.Context, call *server.Call) {
	lookup.Read(ctx, call, func(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) error {
		warnOfOmittedData(call, live)
		visible, err := redactOne(ctx, call, client, live)
		call.State.Set("object", tfvalue.FromGo(visible))
		return err
	}, nil)
}

func warnOfOmittedData(call *server.Call, live *unstructured.Unstructured) {
	if kube.RefOf(live).IsSecret() {
		call.Diagnostics.AddWarning("Secret read without its data",
			`A data source is stored in the state, so Farrier leaves a Secret's data out of it. To use the data, read it with ephemeral "farrier_resource".`)
	}
}
