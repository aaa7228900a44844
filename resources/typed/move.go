package typed

import (
	"context"
	"strings"

	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

// Move takes over a resource of the same kind, under any of its names, from hashicorp's provider or from Farrier.
func (r *resource) Move(_ context.Context, source server.Source, call *server.Call) bool {
	provider, name, _ := strings.Cut(source.Type, "_")
	from := kinds.Named(name)
	isKnownProvider := provider == "kubernetes" || provider+"_" == prefix
	if !isKnownProvider || from == nil || from.Kind != r.kind.Kind {
		return false
	}
	state, err := tfschema.ParseState(source.State.JSON)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot move", err)
		return true
	}
	r.loadOwnAttributes(state, call)
	v := state.Of(r.kind.Schema())
	if provider == "kubernetes" {
		v = r.kind.Move(v)
		inherited := apply.FromMove(r.kind.Ref(v).Object().Object, uidOf(v))
		call.Private = encodePrivate(inherited, schema.PrivateState{Imported: true})
	} else {
		call.Private = source.Private
		lifecycle.Identify(call, r.kind.Ref(v))
	}
	tfschema.Write(r.kind.Schema(), v, call.State)
	return true
}
