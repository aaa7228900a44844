package functions

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/document"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func NewManifestEncode() function.Function { return encoder{} }

type encoder struct{}

func (encoder) Metadata(_ context.Context, _ function.MetadataRequest, response *function.MetadataResponse) {
	response.Name = "manifest_encode"
}

func (encoder) Definition(_ context.Context, _ function.DefinitionRequest, response *function.DefinitionResponse) {
	response.Definition = function.Definition{
		Summary:             "Encode Kubernetes manifests as YAML",
		MarkdownDescription: "Writes an object as YAML, or a list of objects as documents that each start with `---`.",
		Parameters:          []function.Parameter{function.DynamicParameter{Name: "manifest", MarkdownDescription: "An object, or a list of them."}},
		Return:              function.StringReturn{},
	}
}

func (encoder) Run(ctx context.Context, request function.RunRequest, response *function.RunResponse) {
	var argument types.Dynamic
	response.Error = request.Arguments.Get(ctx, &argument)
	if response.Error != nil {
		return
	}
	value, err := argument.ToTerraformValue(ctx)
	if err != nil {
		response.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	// Terraform skips the call for a wholly unknown argument, but not for one with unknown parts.
	if !value.IsFullyKnown() {
		response.Result = function.NewResultData(types.StringUnknown())
		return
	}
	text, err := encode(tfvalue.ToGo(value))
	if err != nil {
		response.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	response.Result = function.NewResultData(types.StringValue(text))
}

func encode(value any) (string, error) {
	manifests, several := value.([]any)
	if !several {
		return encodeOne(value)
	}
	var stream strings.Builder
	for i, manifest := range manifests {
		text, err := encodeOne(manifest)
		if err != nil {
			return "", fmt.Errorf("element %d: %w", i, err)
		}
		stream.WriteString("---\n" + text)
	}
	return stream.String(), nil
}

func encodeOne(manifest any) (string, error) {
	if err := document.CheckManifest(manifest); err != nil {
		return "", err
	}
	return document.EncodeYAML(manifest)
}
