// Package datasources holds the data sources: reads of any object or list of objects, those that stand for
// hashicorp/kubernetes' own, and Rancher's clusters. What they give is stored in the state, so they leave out
// write-only values, and all but the typed Secret leave out a Secret's data.
package datasources

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfshape"
)

func schemaOf(description string, tree *shape.Field) *tfprotov6.Schema {
	block := tfshape.Block(tree)
	block.Description, block.DescriptionKind = description, tfprotov6.StringKindMarkdown
	block.Attributes = append(block.Attributes, tfcluster.RawAttribute())
	return &tfprotov6.Schema{Block: block}
}

func visit(ctx context.Context, call *tfraw.Call, work tfcluster.Work) {
	tfcluster.Visit(ctx, call.Fleet, call.Config.String(tfcluster.Name), &call.Diagnostics, work, nil)
}

// fill reads what the object lacks as zero, as hashicorp's provider does.
func fill(call *tfraw.Call, tree *shape.Field, object map[string]any) {
	tfshape.Write(tree, tree.With("", shape.ReadOnly).Decode(object), call.State)
}

// unmark takes out the one annotation by which an object differs from what hashicorp's provider would have made.
func unmark(visible map[string]any) {
	unstructured.RemoveNestedField(visible, "metadata", "annotations", object.OwnerAnnotation)
}

// redact gives the objects, which are of one kind, without what must stay out of the state.
func redact(ctx context.Context, call *tfraw.Call, client *kube.Client, objects []*unstructured.Unstructured) ([]map[string]any, error) {
	redactor := &object.Redactor{Client: client}
	visible, err := redactor.All(ctx, objects)
	warnOfUnchecked(call, redactor)
	return visible, err
}

// redactOne is redact for an object that was read by name, by a user who may be unable to list anything.
func redactOne(ctx context.Context, call *tfraw.Call, client *kube.Client, live *unstructured.Unstructured) (map[string]any, error) {
	redactor := &object.Redactor{Client: client}
	visible, err := redactor.One(ctx, live)
	warnOfUnchecked(call, redactor)
	return visible, err
}

func warnOfUnchecked(call *tfraw.Call, redactor *object.Redactor) {
	if len(redactor.Unchecked) == 0 {
		return
	}
	call.Diagnostics.AddWarning("Possible secrets left out", fmt.Sprintf("On cluster %q, Farrier cannot tell whether the template of %s has "+
		"write-only values, because that or its own controller is gone or may not be read. So what was made from it is given without "+
		"environment values, commands, arguments and annotations. Allow get on the controllers to see them.", redactor.Client.Name(), redactor.Unchecked[0]))
}
