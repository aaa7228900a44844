package patch

import (
	"context"

	"terraform-provider-farrier/internal/tfpatch"
	"terraform-provider-farrier/internal/tfraw"
)

func (resource) Move(_ context.Context, source tfraw.Source, call *tfraw.Call) bool {
	target, known := tfpatch.Move(source, call)
	call.State.SetString("api_version", target.APIVersion)
	call.State.SetString("kind", target.Kind)
	call.State.SetString("name", target.Name)
	if target.Namespace != "" {
		call.State.SetString("namespace", target.Namespace)
	}
	return known
}
