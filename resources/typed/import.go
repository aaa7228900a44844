package typed

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

// IdentityAttributes are hashicorp's and the cluster. The type says what api_version and kind are, so they may be left out.
func (r *resource) IdentityAttributes() []*tfprotov6.ResourceIdentitySchemaAttribute {
	attribute := func(name string, required bool, description string) *tfprotov6.ResourceIdentitySchemaAttribute {
		return &tfprotov6.ResourceIdentitySchemaAttribute{
			Name: name, Type: tftypes.String, RequiredForImport: required, OptionalForImport: !required, Description: description,
		}
	}
	all := []*tfprotov6.ResourceIdentitySchemaAttribute{
		attribute(lifecycle.Cluster, true, "As the resource's argument."), attribute("name", true, "The object's name."),
		attribute("api_version", false, "Not needed."), attribute("kind", false, "Not needed."),
	}
	if !r.kind.ClusterScoped {
		all = append(all, attribute("namespace", false, "The object's namespace, if not default."))
	}
	return all
}

func (r *resource) Import(ctx context.Context, id string, call *server.Call) {
	name, ref, err := r.toImport(id, call.Identity)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot import", err)
		return
	}
	r.ImportFrom(ctx, call, name, func(ctx context.Context, on *cluster.Cluster) (state, error) {
		seen, err := apply.Import(ctx, on.Client, ref)
		if err != nil {
			return state{}, err
		}
		live, err := adapter{r.kind}.visible(seen.View, seen.Live, nil)
		if err != nil {
			return state{}, err
		}
		arguments := r.kind.Import(seen.Current, &unstructured.Unstructured{Object: live})
		return state{arguments: arguments, private: schema.PrivateState{Imported: true}, object: seen.State}, nil
	})
}

// toImport gives the cluster and the object that an id, or else an identity, names.
func (r *resource) toImport(id string, identity map[string]string) (string, kube.Ref, error) {
	ref := kube.Ref{APIVersion: r.kind.APIVersion, Kind: r.kind.Kind}
	if id == "" {
		if kind := cmp.Or(identity["kind"], ref.Kind); kind != ref.Kind {
			return "", ref, fmt.Errorf("the identity's kind is %s, and this resource manages a %s", kind, ref.Kind)
		}
		ref.Name = identity["name"]
		if !r.kind.ClusterScoped {
			ref.Namespace = cmp.Or(identity["namespace"], metav1.NamespaceDefault)
		}
		return identity[lifecycle.Cluster], ref, nil
	}

	cluster, namespace, name, err := lifecycle.ParseName(id, r.kind.ClusterScoped)
	ref.Namespace, ref.Name = namespace, name
	return cluster, ref, err
}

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
