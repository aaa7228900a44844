// Package request serves the resources that ask a cluster once for a credential and then only keep it: the token
// request and the certificate signing request. No object stands behind them, so they neither drift nor delete.
package request

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// Resources returns the types by name.
func Resources() map[string]server.Resource {
	return map[string]server.Resource{
		"farrier_token_request_v1":               tokenRequest(),
		"farrier_certificate_signing_request_v1": signingRequest(),
		"farrier_certificate_signing_request":    signingRequest(),
	}
}

type resource struct {
	description string
	// names are the types, without a provider's prefix, that a moved block may come from.
	names   []string
	tree    func() *schema.Field
	timeout time.Duration
	// generates says that metadata.generate_name may stand in for the name.
	generates bool
	// caution, if there is one, is shown in each plan that issues.
	caution string
	// issue sends the metadata and spec of content, and gives the reply.
	issue func(ctx context.Context, call *server.Call, client *kube.Client, content map[string]any) (map[string]any, error)
}

func (r *resource) Schema() *tfprotov6.Schema {
	block := tfschema.Block(r.tree())
	block.Description, block.DescriptionKind = r.description, tfprotov6.StringKindMarkdown
	block.Attributes = append(block.Attributes, lifecycle.RawAttributes()...)
	block.BlockTypes = append(block.BlockTypes, lifecycle.RawTimeouts("create"))
	return &tfprotov6.Schema{Block: block}
}

func (r *resource) Validate(_ context.Context, call *server.Call) {
	lifecycle.ValidateTimeouts(call.Config, &call.Diagnostics)
	config := tfschema.Read(call, r.tree(), call.Config)
	problems := r.tree().Validate(config)
	metadata, known := config["metadata"].(schema.Value)
	blank := func(name string) bool { return metadata[name] == nil || metadata[name] == "" }
	switch name := r.tree().Path("metadata.name"); {
	case !known || !blank("name"):
	case !r.generates:
		problems = append(problems, schema.Problem{Path: name, Reason: "must be set"})
	case blank("generate_name"):
		problems = append(problems, schema.Problem{Path: name, Reason: "or generate_name must be set"})
	}
	tfschema.Report(call, problems)
}

func nothing(context.Context, *cluster.Cluster) error { return nil }

// Read only learns whether the cluster is still there.
func (r *resource) Read(ctx context.Context, call *server.Call) {
	if lifecycle.For(call).Refresh(ctx, nothing) == lifecycle.Gone {
		call.State = nil
	}
}

func (r *resource) Plan(ctx context.Context, call *server.Call) {
	outlook := lifecycle.For(call).Foresee(ctx, nothing)
	if call.State == nil {
		return
	}
	tree := r.tree()
	config, prior := tfschema.Read(call, tree, call.Config), tfschema.Read(call, tree, call.Prior)
	// State that was moved here has no cluster yet, and keeps its credential whichever it gets.
	memory := schema.PrivateState{Inherited: prior != nil && call.Prior.IsNull(lifecycle.Name)}
	planned := tree.Plan(config, prior, memory, nil)
	if prior != nil {
		tfschema.RequireReplace(call, tree.RequiresReplace(prior, planned, memory))
	}
	if prior == nil || outlook.Unsettled && !memory.Inherited {
		// Nothing tells a cluster from itself under another name, so either gets a new credential.
		planned = tree.Plan(config, prior, memory, func(f *schema.Field) bool { return f.Mode == schema.Computed && f.Name != "id" })
		if r.caution != "" && call.Run.FirstTime(r.caution) {
			call.Diagnostics.AddWarning("Credential stored in the state", r.caution)
		}
	}
	if !reflect.DeepEqual(planned, tfschema.Read(call, tree, call.State)) {
		tfschema.Write(tree, planned, call.State)
	}
}

func (r *resource) Create(ctx context.Context, call *server.Call) { r.Update(ctx, call) }

// Update issues only if the plan has left the credential unknown.
func (r *resource) Update(ctx context.Context, call *server.Call) {
	timeout := lifecycle.TimeoutOf(call.Config, "create")
	timeout.Default = r.timeout
	lifecycle.For(call).Write(ctx, timeout, func(ctx context.Context, on *cluster.Cluster) error {
		planned := tfschema.Read(call, r.tree(), call.Planned)
		if schema.Known(planned) {
			return nil
		}
		// An unknown is the server's to choose. A name that it chose for the last cluster is kept.
		request := r.tree().ResolveUnknowns(planned, nil)
		content, _, err := r.tree().Encode(schema.Change{Planned: request})
		if err != nil {
			return err
		}
		reply, err := r.issue(ctx, call, on.Client, content)
		if err == nil {
			tfschema.Write(r.tree(), r.tree().ResolveUnknowns(planned, reply), call.State)
		}
		return err
	})
}

// Delete only forgets. Kubernetes can revoke neither a certificate nor a single token.
func (*resource) Delete(context.Context, *server.Call) {}

func (r *resource) Move(_ context.Context, source server.Source, call *server.Call) bool {
	theirs := slices.ContainsFunc(r.names, func(name string) bool { return source.Type == "kubernetes_"+name })
	if !theirs && !slices.ContainsFunc(r.names, func(name string) bool { return source.Type == "farrier_"+name }) {
		return false
	}
	state, err := tfschema.ParseState(source.State.JSON)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot move", err)
		return true
	}
	place := &schema.Field{Fields: []*schema.Field{{Name: lifecycle.Name}, {Name: lifecycle.Resolved}}}
	tfschema.Write(place, state.Of(place), call.State)
	arguments := state.Of(r.tree())
	if theirs {
		arguments = r.tree().NormalizeInherited(r.tree().WithoutZeros(arguments))
	}
	tfschema.Write(r.tree(), arguments, call.State)
	return true
}
