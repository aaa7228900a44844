// Package partial serves hashicorp/kubernetes' patch-like resources, such as kubernetes_labels, under Farrier's prefix.
// Each only writes a patch in its own way. Package tf/patch does the rest, so they all revert on destroy.
package partial

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfpatch "terraform-provider-farrier/internal/tf/patch"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

const idAttribute = "id"

// Resources returns the patch-like resources, by type name.
func Resources() map[string]server.Resource {
	all := map[string]server.Resource{}
	for _, r := range []*resource{labels(), annotations(), configMapData(), secretData(), env(), nodeTaint()} {
		r.tree = r.buildTree()
		r.Resource = tfpatch.New(r, lifecycle.Options{Propose: r.propose})
		all["farrier_"+r.name] = r
	}
	return all
}

type resource struct {
	tfpatch.Resource
	name, description string
	// kind is the target's, of the core group. Where it is empty, api_version and kind are arguments.
	kind          string
	clusterScoped bool

	// parts say what to patch, and options are any further arguments.
	parts      []part
	options    []*schema.Field
	mergeLists map[string][]string
	// oneOf are arguments of which at least one must be set. With exclusive, exactly one must.
	oneOf     []string
	exclusive bool
	// idSuffix follows the target in the id.
	idSuffix func(arguments schema.Value) string

	tree *schema.Field
}

var _ interface {
	server.Resource
	server.Importer
	server.Mover
	tfpatch.Codec
} = (*resource)(nil)

func (r *resource) buildTree() *schema.Field {
	metadata := &schema.Field{Name: "metadata", Type: schema.Object, Mode: schema.Required, Description: "The object to patch.", Fields: []*schema.Field{
		{Name: "name", Mode: schema.Required, Description: "Its name."},
	}}
	fields := []*schema.Field{
		metadata,
		{Name: "field_manager", Default: record.HashiCorpManager, Description: "The field manager of the writes."},
		{Name: "force", Type: schema.Bool, Description: "Take over a field that another of Farrier's patches sets to a different value."},
	}
	switch {
	case r.kind == "":
		metadata.Fields = append(metadata.Fields, &schema.Field{Name: "namespace", Description: "Its namespace. Defaults to `default` for a kind that has one."})
		fields = append(fields,
			&schema.Field{Name: "api_version", Mode: schema.Required, Description: "The object's API version, such as `apps/v1`."},
			&schema.Field{Name: "kind", Mode: schema.Required, Description: "The object's kind."})
	case !r.clusterScoped:
		metadata.Fields = append(metadata.Fields, &schema.Field{Name: "namespace", Default: metav1.NamespaceDefault, Description: "Its namespace."})
	}
	for _, p := range r.parts {
		fields = append(fields, p.field)
	}
	return schema.Tree(append(fields, r.options...)...)
}

func (r *resource) Schema() *tfprotov6.Schema {
	block := tfschema.Block(r.tree)
	block.Description, block.DescriptionKind = r.description+" Destroy gives back what was there.", tfprotov6.StringKindMarkdown
	block.Attributes = append(block.Attributes, server.Computed(idAttribute, tftypes.String, "Names the patched object."))
	block.Attributes = append(block.Attributes, tfpatch.Attributes()...)
	if r.tree.Child(writeOnlyData) != nil {
		block.Attributes = append(block.Attributes, server.RevisionAttribute())
	}
	block.BlockTypes = append(block.BlockTypes, tfschema.Timeouts("create", "update", "delete"))
	return &tfprotov6.Schema{Block: block}
}

// propose adds the defaults and the id.
func (r *resource) propose(call *server.Call) {
	planned := r.withDefaults(tfschema.Read(call, r.tree, call.Config))
	tfschema.Write(r.tree, planned, call.State)
	call.State.SetUnknown(idAttribute)
	if id, known := r.id(planned); known {
		call.State.SetString(idAttribute, id)
	}
}

// withDefaults also drops what is write-only.
func (r *resource) withDefaults(arguments schema.Value) schema.Value {
	return r.tree.Plan(arguments, nil, schema.PrivateState{}, nil)
}

// Validate leaves the keys and values to the plan's dry run, where the server has the last word.
func (r *resource) Validate(_ context.Context, call *server.Call) {
	tfschema.ValidateTimeouts(call)
	config := tfschema.Read(call, r.tree, call.Config)
	tfschema.Report(call, r.tree.Validate(config))
	tfschema.Report(call, r.checkWriteOnly(config))
	for _, dotted := range []string{"api_version", "kind", "metadata.name", "field_manager", "container", "init_container"} {
		if given, ok := schema.Get(config, strings.Split(dotted, ".")...).(string); ok && strings.TrimSpace(given) == "" {
			tfschema.Report(call, []schema.Problem{{Path: r.tree.Path(dotted), Reason: "must not be blank"}})
		}
	}

	set, unknown := 0, 0
	for _, name := range r.oneOf {
		if config[name] == schema.Unknown {
			unknown++
		} else if config[name] != nil {
			set++
		}
	}
	tooFew := len(r.oneOf) > 0 && set+unknown == 0
	tooMany := r.exclusive && set > 1
	if tooFew || tooMany {
		amount := "at least"
		if r.exclusive {
			amount = "exactly"
		}
		call.Diagnostics.AddError("Invalid configuration", fmt.Sprintf("Set %s one of %s.", amount, strings.Join(r.oneOf, " and ")))
	}
}
