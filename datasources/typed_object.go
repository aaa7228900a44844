package datasources

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kinds"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfshape"
)

// typedObject reads one object of a kind that has a typed resource.
type typedObject struct {
	kind *kinds.Kind
	tree func() *shape.Field
}

func (o *typedObject) buildTree(content func(resource *shape.Field) *shape.Field) *shape.Field {
	resource := o.kind.Shape()
	metadata := resource.Child("metadata").With("", answered, shape.Required, shape.Described("The object to read.")).
		With("labels", shape.Described("Its labels.")).With("annotations", shape.Described("Its annotations.")).
		With("generate_name", shape.Described("The prefix from which its name was made."))
	if !o.kind.ClusterScoped {
		metadata = metadata.With("namespace", shape.Default(metav1.NamespaceDefault))
	}
	return content(resource).With("", shape.Adding(metadata, resource.Child("id")))
}

func (o *typedObject) Schema() *tfprotov6.Schema {
	description := fmt.Sprintf("Reads one %s. If there is none, the attributes are null.", o.kind.Kind)
	if o.kind.Kind == "Secret" {
		description += " Its values are stored in the state; the ephemeral `farrier_resource` stores nothing."
	}
	return schemaOf(description, o.tree())
}

func (o *typedObject) Validate(_ context.Context, call *tfraw.Call) {
	metadata, known := tfshape.Read(call, o.tree(), call.Config)["metadata"].(shape.Value)
	if known && (metadata["name"] == nil || metadata["name"] == "") {
		tfshape.Report(call, []shape.Problem{{Path: o.tree().Path("metadata.name"), Reason: "must be set"}})
	}
}

func (o *typedObject) Read(ctx context.Context, call *tfraw.Call) {
	config := tfshape.Read(call, o.tree(), call.Config)
	ref := o.kind.Ref(config)
	visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		live, err := on.Get(ctx, ref)
		if failure.Is(err, failure.Gone) && !kube.IsNotServed(err) {
			// Configurations written for hashicorp's provider test for an object this way.
			call.Diagnostics.AddWarning("Object not found", fmt.Sprintf("Cluster %q has no %s, so the data source's attributes are null.", on.Name(), ref))
			call.State.SetString("id", strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/"))
			return nil
		} else if err != nil {
			return err
		}
		var visible map[string]any
		if ref.IsSecret() {
			visible, err = redactSecret(ctx, on.Client, live)
		} else {
			visible, err = redactOne(ctx, call, on.Client, live)
		}
		if err != nil {
			return err
		}
		if unmark(visible); ref.IsSecret() {
			splitSecret(visible, config)
			warnOfSecret(call, ref)
		}
		fill(call, o.tree(), visible)
		return nil
	})
}
