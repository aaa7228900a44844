package datasources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/lookup"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

type Resources struct{}

func (Resources) Schema() *tfprotov6.Schema {
	return &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{
		DescriptionKind: tfprotov6.StringKindMarkdown,
		Description:     "Lists Kubernetes objects of one kind. Secrets' data and write-only values are left out: the ephemeral `farrier_resource` gives them.",
		Attributes: append(lookup.KindAttributes(),
			server.Optional("namespace", tftypes.String, "The namespace to list. Defaults to all."),
			server.Optional("label_selector", tftypes.String, "A label selector, such as `app=web,tier!=cache`."),
			server.Optional("field_selector", tftypes.String, "A field selector, such as `status.phase=Running`."),
			server.Computed("objects", tftypes.DynamicPseudoType, "All objects that match, without `metadata.managedFields`."),
		),
	}}
}

func (Resources) Validate(_ context.Context, call *server.Call) { lookup.ValidateSelectors(call) }

func (Resources) Read(ctx context.Context, call *server.Call) {
	config := call.Config
	visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		listed, visible, err := listRedacted(ctx, call, on.Client, kube.Query{
			APIVersion: config.String("api_version"), Kind: config.String("kind"), Namespace: config.String("namespace"),
			LabelSelector: config.String("label_selector"), FieldSelector: config.String("field_selector"),
		})
		if err != nil {
			return err
		}
		objects := make([]any, len(listed))
		for i, live := range listed {
			warnOfOmittedData(call, live)
			objects[i] = visible[i]
		}
		call.State.Set("objects", tfvalue.FromGo(objects))
		return nil
	})
}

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
