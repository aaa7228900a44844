package manifest

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// predecessor is what another provider's state says of its object.
type predecessor struct {
	manifest       tftypes.Value
	namespace, uid string
	managers       []string
}

var sources = map[string]func(*tfprotov6.RawState) (predecessor, error){
	"kubernetes_manifest":      fromKubernetes,
	"multikubernetes_manifest": fromKubernetes,
	"kubectl_manifest":         fromKubectl,
}

func (resource) Move(_ context.Context, source server.Source, call *server.Call) bool {
	read := sources[source.Type]
	if read == nil {
		return false
	}
	from, err := read(source.State)
	var applied map[string]any
	if err == nil {
		applied, err = content(tfvalue.ToGo(from.manifest))
	}
	if err == nil && applied == nil {
		err = errors.New("it has no manifest in its state; apply it once with its own provider, or import the object instead")
	}
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot move this "+source.Type, err)
		return true
	}
	if from.namespace != "" {
		(&unstructured.Unstructured{Object: applied}).SetNamespace(from.namespace)
	}
	// kubectl_manifest hides a Secret's text in plans, and this resource would not.
	if source.Type != "kubectl_manifest" || !(apply.Spec{Object: applied}).Ref().IsSecret() {
		call.State.Set("manifest", from.manifest)
	}
	// The cluster stays null until the next apply, and so does the identity.
	call.Private = apply.FromMove(applied, types.UID(from.uid), from.managers...).Encode()
	return true
}

func fromKubernetes(state *tfprotov6.RawState) (predecessor, error) {
	fields, err := someAttributes(state, map[string]tftypes.Type{
		"manifest":      tftypes.DynamicPseudoType,
		"field_manager": tftypes.List{ElementType: tftypes.Object{AttributeTypes: map[string]tftypes.Type{"name": tftypes.String}}},
	})
	manager := tfvalue.String(tfvalue.Block(fields["field_manager"])["name"])
	return predecessor{manifest: fields["manifest"], managers: []string{cmp.Or(manager, "Terraform")}}, err
}

func fromKubectl(state *tfprotov6.RawState) (predecessor, error) {
	text := tftypes.String
	fields, err := someAttributes(state, map[string]tftypes.Type{"yaml_body": text, "override_namespace": text, "uid": text, "live_uid": text, "field_manager": text})
	return predecessor{
		manifest: fields["yaml_body"], namespace: tfvalue.String(fields["override_namespace"]),
		uid: cmp.Or(tfvalue.String(fields["live_uid"]), tfvalue.String(fields["uid"])),
		// A client-side apply names no manager, so the server takes the start of the provider's user agent.
		managers: []string{cmp.Or(tfvalue.String(fields["field_manager"]), "kubectl"), "HashiCorp"},
	}, err
}

// someAttributes reads the given attributes of a state, whatever others its provider's version has.
func someAttributes(state *tfprotov6.RawState, attributes map[string]tftypes.Type) (map[string]tftypes.Value, error) {
	value, err := state.UnmarshalWithOpts(tftypes.Object{AttributeTypes: attributes},
		tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}})
	return tfvalue.Fields(value), err
}
