// Package datasources holds the data sources: reads of any object or list of objects, those that stand for
// hashicorp/kubernetes' own, and Rancher's clusters. What they give is stored in the state, so they leave out
// write-only values, and all but the typed Secret leave out a Secret's data.
package datasources

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/redact/redactor"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/lookup"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

func schemaOf(description string, tree *schema.Field) *tfprotov6.Schema {
	block := tfschema.Block(tree)
	block.Description, block.DescriptionKind = description, tfprotov6.StringKindMarkdown
	block.Attributes = append(block.Attributes, lifecycle.ClusterAttribute())
	return &tfprotov6.Schema{Block: block}
}

func visit(ctx context.Context, call *server.Call, work scope.Work) {
	lookup.Visit(ctx, call, work, nil)
}

// setState stores the object. What it lacks reads as zero, as with hashicorp's provider.
func setState(call *server.Call, tree *schema.Field, object map[string]any) {
	tfschema.Write(tree, tree.With("", schema.Computed).Decode(object), call.State)
}

// dropOwnerAnnotation takes out the one annotation that hashicorp's provider would not have written.
func dropOwnerAnnotation(visible map[string]any) {
	unstructured.RemoveNestedField(visible, "metadata", "annotations", apply.OwnerAnnotation)
}

// listRedacted gives the objects as they are, and without what must stay out of the state.
func listRedacted(ctx context.Context, call *server.Call, client *kube.Client, query kube.Query) ([]*unstructured.Unstructured, []map[string]any, error) {
	listed, err := client.List(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	reader := &redactor.Redactor{Client: client}
	visible, err := reader.All(ctx, listed)
	warnOfUnchecked(call, reader)
	return listed, visible, err
}

// redactOne is for an object that was read by name, by a user who may be unable to list anything.
func redactOne(ctx context.Context, call *server.Call, client *kube.Client, live *unstructured.Unstructured) (map[string]any, error) {
	reader := &redactor.Redactor{Client: client}
	visible, err := reader.One(ctx, live)
	warnOfUnchecked(call, reader)
	return visible, err
}

func warnOfUnchecked(call *server.Call, reader *redactor.Redactor) {
	if reader.Unchecked == (kube.Ref{}) {
		return
	}
	call.Diagnostics.AddWarning("Possible secrets left out", fmt.Sprintf("On cluster %q, Farrier cannot tell whether the template of %s has "+
		"write-only values, because that or its own controller is gone or may not be read. So what was made from it is given without "+
		"environment values, commands, arguments and annotations. Allow get on the controllers to see them.", reader.Client.Name(), reader.Unchecked))
}
