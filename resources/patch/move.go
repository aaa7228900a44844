package patch

import (
	"context"

	tfpatch "terraform-provider-farrier/internal/tf/patch"
	"terraform-provider-farrier/internal/tf/server"
)

func (resource) Move(_ context.Context, source server.Source, call *server.Call) bool {
	target, known := tfpatch.Move(source, call)
	call.State.SetString("api_version", target.APIVersion)
	call.State.SetString("kind", target.Kind)
	call.State.SetString("name", target.Name)
	call.State.SetStringOrNull("namespace", target.Namespace)
	return known
}
