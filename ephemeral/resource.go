package ephemeral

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

type resource struct{}

func (resource) Schema() *tfprotov6.Schema {
	object := server.Computed("object", tftypes.DynamicPseudoType,
		"The object, without `metadata.managedFields`. While the cluster's connection is unknown it has only its name, so set `after` or use `try`.")
	return lookup.Schema("Reads any Kubernetes object, a Secret's data included, and stores nothing.", server.Sensitive(object), after)
}

func (resource) Validate(_ context.Context, call *server.Call) { lookup.Validate(call) }

func (resource) Open(ctx context.Context, call *server.Call) {
	give := func(live *unstructured.Unstructured) { call.State.Set("object", tfvalue.FromGo(live.Object)) }
	lookup.Read(ctx, call, func(_ context.Context, _ *kube.Client, live *unstructured.Unstructured) error {
		live.SetManagedFields(nil)
		give(live)
		return nil
	}, func() { give(lookup.Ref(call.Config).Object()) })
}
