// Package functions holds the provider's functions, which convert between manifests and their text.
package functions

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/document"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func NewManifestDecode() function.Function {
	return decoder{
		name: "manifest_decode", summary: "Decode one Kubernetes manifest",
		description: "Reads the YAML or JSON text of one object, with scalars as kubectl reads them.",
		decode: func(text string) (any, error) {
			manifest, err := document.Decode(text)
			if errors.Is(err, document.ErrSeveral) {
				return nil, fmt.Errorf("%w; use manifest_decode_multi", err)
			} else if err != nil {
				return nil, err
			}
			return manifest, document.CheckManifest(manifest)
		},
	}
}

func NewManifestDecodeMulti() function.Function {
	return decoder{
		name: "manifest_decode_multi", summary: "Decode any number of Kubernetes manifests",
		description: "Reads YAML or JSON text into a tuple of objects. Empty documents are left out, and a `kind: List` gives its items.",
		decode: func(text string) (any, error) {
			documents, err := document.DecodeAll(text)
			if err != nil {
				return nil, err
			}
			return document.Manifests(documents)
		},
	}
}

type decoder struct {
	name, summary, description string
	decode                     func(text string) (any, error)
}

func (d decoder) Metadata(_ context.Context, _ function.MetadataRequest, response *function.MetadataResponse) {
	response.Name = d.name
}

func (d decoder) Definition(_ context.Context, _ function.DefinitionRequest, response *function.DefinitionResponse) {
	response.Definition = function.Definition{
		Summary: d.summary, MarkdownDescription: d.description, Return: function.DynamicReturn{},
		Parameters: []function.Parameter{function.StringParameter{Name: "manifest", MarkdownDescription: "YAML or JSON text."}},
	}
}

func (d decoder) Run(ctx context.Context, request function.RunRequest, response *function.RunResponse) {
	var text string
	response.Error = request.Arguments.Get(ctx, &text)
	if response.Error != nil {
		return
	}
	decoded, err := d.decode(text)
	if err != nil {
		response.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	result, err := types.DynamicType.ValueFromTerraform(ctx, tfvalue.FromGo(decoded))
	if err != nil {
		response.Error = function.NewFuncError(err.Error())
		return
	}
	response.Result = function.NewResultData(result)
}
