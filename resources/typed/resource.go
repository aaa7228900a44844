// Package typed serves the typed resources: each kubernetes_X of hashicorp/kubernetes as farrier_X, with a cluster
// argument. One implementation serves all kinds. Package kinds says what is particular to each, and package tfobject
// has the lifecycle.
package typed

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/tfobject"
	"terraform-provider-farrier/internal/typed/kinds"
)

const (
	prefix        = "farrier_"
	timeoutsBlock = "timeouts"
)

// Resources returns the resources that stand for a whole object, by type name.
func Resources() map[string]server.Resource {
	engine, all := &apply.Engine{}, map[string]server.Resource{}
	for _, kind := range kinds.All() {
		r := &resource{kind: kind, Lifecycle: tfobject.Lifecycle{
			Engine: engine, Timeout: kind.Timeout, Form: func(step *tfobject.Step) tfobject.Form { return &form{Step: step, kind: kind} },
		}}
		r.schema = sync.OnceValue(r.buildSchema)
		for _, name := range kind.Names {
			all[prefix+name] = r
		}
	}
	return all
}

// resource serves one kind, under all its names.
type resource struct {
	tfobject.Lifecycle
	kind   *kinds.Kind
	schema func() *tfprotov6.Schema
}

var _ interface {
	server.Resource
	server.Loader
	server.Importer
	server.Identified
	server.Mover
} = (*resource)(nil)

func (r *resource) Schema() *tfprotov6.Schema { return r.schema() }

func (r *resource) buildSchema() *tfprotov6.Schema {
	block := tfschema.Block(r.kind.Schema())
	block.Description = fmt.Sprintf("Manages one %s (`%s`) on any cluster.", r.kind.Kind, r.kind.APIVersion)
	block.DescriptionKind = tfprotov6.StringKindMarkdown
	block.Attributes = append(block.Attributes, lifecycle.RawAttributes()...)
	block.Attributes = append(block.Attributes, lifecycle.RawOwnerID())
	block.BlockTypes = append(block.BlockTypes, lifecycle.RawTimeouts(r.steps()...))
	// Any other drift shows in the arguments themselves.
	if r.kind.HasWriteOnly() {
		block.Attributes = append(block.Attributes,
			server.Computed(tfobject.Drift, tftypes.List{ElementType: tftypes.String}, "The write-only keys that someone has changed. Apply repairs them."),
			server.RevisionAttribute())
	}
	return &tfprotov6.Schema{Block: block}
}

func (r *resource) steps() []string {
	if r.kind.ReadTimeout {
		return []string{"create", "read", "update", "delete"}
	}
	return []string{"create", "update", "delete"}
}

func (r *resource) Validate(_ context.Context, call *server.Call) {
	lifecycle.ValidateTimeouts(call.Config, &call.Diagnostics)
	tfschema.Report(call, r.kind.Validate(tfschema.Read(call, r.kind.Schema(), call.Config)))
}
