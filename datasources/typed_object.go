package datasources

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

// typedObject reads one object of a kind that has a typed resource.
type typedObject struct {
	kind *kinds.Kind
	tree func() *schema.Field
}

func (o *typedObject) buildTree(content func(resource *schema.Field) *schema.Field) *schema.Field {
	resource := o.kind.Schema()
	metadata := resource.Child("metadata").With("", schema.Edit(optionalComputed), schema.Required, schema.Described("The object to read.")).
		With("labels", schema.Described("Its labels.")).With("annotations", schema.Described("Its annotations.")).
		With("generate_name", schema.Described("The prefix from which its name was made."))
	if !o.kind.ClusterScoped {
		metadata = metadata.With("namespace", schema.Default(metav1.NamespaceDefault))
	}
	return content(resource).With("", schema.Adding(metadata, resource.Child("id")))
}

func (o *typedObject) Schema() *tfprotov6.Schema {
	description := fmt.Sprintf("Reads one %s. If there is none, the attributes are null.", o.kind.Kind)
	if o.kind.Kind == "Secret" {
		description += " Its values are stored in the state; the ephemeral `farrier_resource` stores nothing."
	}
	return schemaOf(description, o.tree())
}

func (o *typedObject) Validate(_ context.Context, call *server.Call) {
	config := tfschema.Read(call, o.tree(), call.Config)
	tfschema.Report(call, kinds.RequireName(o.tree(), config, false))
}

func (o *typedObject) Read(ctx context.Context, call *server.Call) {
	config := tfschema.Read(call, o.tree(), call.Config)
	ref := o.kind.Ref(config)
	visit(ctx, call, func(ctx context.Context, on *cluster.Cluster) error {
		live, err := on.Get(ctx, ref)
		if failure.Is(err, failure.Gone) && !kube.IsNotServed(err) {
			// Configurations written for hashicorp's provider test for an object this way.
			call.Diagnostics.AddWarning("Object not found", fmt.Sprintf("Cluster %q has no %s, so the data source's attributes are null.", on.Name(), ref))
			call.State.SetString("id", strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/"))
			return nil
		}
		if err != nil {
			return err
		}
		var visible map[string]any
		if ref.IsSecret() {
			visible, err = secretToStore(ctx, call, on.Client, live, config)
		} else {
			visible, err = redactOne(ctx, call, on.Client, live)
		}
		if err != nil {
			return err
		}
		dropOwnerAnnotation(visible)
		setState(call, o.tree(), visible)
		return nil
	})
}
