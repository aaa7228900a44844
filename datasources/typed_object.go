package datasources

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kinds"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfcluster"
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

func schemaOf(description string, tree *shape.Field) *tfprotov6.Schema {
	block := tfshape.Block(tree)
	block.Description, block.DescriptionKind = description, tfprotov6.StringKindMarkdown
	block.Attributes = append(block.Attributes, tfcluster.RawAttribute())
	return &tfprotov6.Schema{Block: block}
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
		visible, err := storable(ctx, on.Client, live)
		if err != nil {
			return err
		}
		if ref.IsSecret() {
			splitSecret(visible, config)
			warnOfSecret(call, ref)
		}
		fill(call, o.tree(), visible)
		return nil
	})
}

func visit(ctx context.Context, call *tfraw.Call, work tfcluster.Work) {
	tfcluster.Visit(ctx, call.Fleet, call.Config.String(tfcluster.Name), &call.Diagnostics, work, nil)
}

// fill reads what the object lacks as zero, as hashicorp's provider does.
func fill(call *tfraw.Call, tree *shape.Field, object map[string]any) {
	tfshape.Write(tree, tree.With("", shape.ReadOnly).Decode(object), call.State)
}

// unmarked copies an object without Farrier's own annotations, and without the write-only values that they point at.
func unmarked(live *unstructured.Unstructured) (map[string]any, error) {
	visible, err := object.Conceal(live)
	unstructured.RemoveNestedField(visible, "metadata", "annotations", object.OwnerAnnotation)
	return visible, err
}

// storable is unmarked with the companion's word too, which alone says which of a Secret's values are write-only.
func storable(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) (map[string]any, error) {
	visible, err := unmarked(live)
	if err != nil {
		return nil, err
	}
	var ledger *claim.Ledger
	if kube.RefOf(live).IsSecret() {
		visible["data"], _, _ = unstructured.NestedMap(live.Object, "data")
		ledger, err = secretRecord(ctx, client, live)
	} else {
		ledger, err = claim.Store{Client: client}.Open(ctx, live, claim.CompanionIfAllowed)
	}
	if err != nil {
		return nil, err
	}
	return visible, ledger.Conceal(visible)
}
