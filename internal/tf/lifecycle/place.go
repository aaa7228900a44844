// Package tfcluster is what every type does about its cluster: it resolves the name, remembers the result, applies
// when_unreachable and the timeouts, and turns failures into diagnostics. It serves framework and raw types alike.
package lifecycle

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// The attributes' names and descriptions.
const (
	Name     = "cluster"
	Resolved = "resolved_cluster"

	Description         = "A `cluster_name` of the provider block, or a Rancher cluster's name or id."
	resolvedDescription = "How `cluster` resolved: `declared:NAME` or `rancher:ID`."
)

// Place is where a resource lives. A framework model embeds it.
type Place struct {
	Cluster  types.String `tfsdk:"cluster"`
	Resolved types.String `tfsdk:"resolved_cluster"`
}

func (p *Place) name() string { return p.Cluster.ValueString() }

func (p *Place) binding() cluster.ID { return cluster.ID(p.Resolved.ValueString()) }

// WithAttributes adds cluster and resolved_cluster to a framework resource's attributes.
func WithAttributes(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	attributes[Name] = schema.StringAttribute{Required: true, MarkdownDescription: Description}
	attributes[Resolved] = schema.StringAttribute{Computed: true, MarkdownDescription: resolvedDescription}
	return attributes
}

// RawAttribute is cluster, for a raw data source or ephemeral resource.
func RawAttribute() *tfprotov6.SchemaAttribute {
	return server.Required(Name, tftypes.String, Description)
}

// RawAttributes are cluster and resolved_cluster, for a raw resource.
func RawAttributes() []*tfprotov6.SchemaAttribute {
	return []*tfprotov6.SchemaAttribute{RawAttribute(), server.Computed(Resolved, tftypes.String, resolvedDescription)}
}

// For gives the Site of a raw resource's call. It keeps resolved_cluster of call.State up to date.
func For(call *server.Call) *Site {
	site := &Site{
		Run: call.Run, Diagnostics: &call.Diagnostics, Prior: placeOf(call.Prior), Next: placeOf(call.State),
		resolved: func(binding types.String) {
			switch {
			case call.State == nil:
			case binding.IsUnknown():
				call.State.SetUnknown(Resolved)
			default:
				call.State.SetString(Resolved, binding.ValueString())
			}
		},
	}
	if call.Prior != nil && call.Config != nil && call.Config.Has(timeoutsBlock) {
		site.Update = TimeoutOf(call.Config, "update")
	}
	return site
}

func placeOf(values *server.Values) *Place {
	if values == nil {
		return nil
	}
	return &Place{Cluster: stringOf(values.Get(Name)), Resolved: stringOf(values.Get(Resolved))}
}

func stringOf(value tftypes.Value) types.String {
	switch {
	case !value.IsKnown():
		return types.StringUnknown()
	case value.IsNull():
		return types.StringNull()
	}
	return types.StringValue(tfvalue.String(value))
}

// SplitImportID takes the cluster from the front of an import id. The example, of the rest, is for the error.
func SplitImportID(id, example string) (name, rest string, err error) {
	front, rest, _ := strings.Cut(strings.TrimSpace(id), ",")
	if name, ok := strings.CutPrefix(front, "cluster="); ok && name != "" && rest != "" {
		return name, strings.TrimSpace(rest), nil
	}
	return "", "", fmt.Errorf("the import id %q is not of the form cluster=NAME,%s", id, example)
}

// RunOf gives the run in a framework type's Configure. It is nil during validation.
func RunOf(providerData any) *run.Run {
	current, _ := providerData.(*run.Run)
	return current
}
