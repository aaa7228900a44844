// Package request serves the resources that ask a cluster once for a credential and then only keep it: the token
// request and the certificate signing request. No object stands behind them, so they neither drift nor delete.
package request

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

func Resources() map[string]server.Resource {
	return map[string]server.Resource{
		"farrier_token_request_v1":               tokenRequest(),
		"farrier_certificate_signing_request_v1": signingRequest(),
		"farrier_certificate_signing_request":    signingRequest(),
	}
}

type resource struct {
	lifecycle.Resource[schema.Value, arguments, scope.Plan]
	*request
}

func newResource(r *request) *resource {
	return &resource{request: r, Resource: lifecycle.New(adapter{r}, lifecycle.Options{
		ComparesArguments: true,
		NeverDefer:        true,
		DefaultTimeout:    func(string, *server.Values) time.Duration { return r.timeout },
	})}
}

// request is what sets one type apart from the other.
type request struct {
	description string
	// names are the types, without a provider's prefix, that a moved block may come from.
	names   []string
	tree    func() *schema.Field
	timeout time.Duration
	// generates says that metadata.generate_name may stand in for the name.
	generates bool
	// caution, if there is one, is shown in each plan that issues.
	caution string
	// check, if there is one, warns of what would keep issue from succeeding.
	check func(ctx context.Context, client *kube.Client, content map[string]any) []run.Warning
	// issue sends the metadata and spec of content, and gives the reply.
	issue func(ctx context.Context, call *server.Call, client *kube.Client, content map[string]any) (map[string]any, error)
}

func (r *resource) Schema() *tfprotov6.Schema {
	block := tfschema.Block(r.tree())
	block.Description, block.DescriptionKind = r.description, tfprotov6.StringKindMarkdown
	block.Attributes = append(block.Attributes, lifecycle.ClusterAttribute(), lifecycle.ResolvedClusterAttribute())
	block.BlockTypes = append(block.BlockTypes, tfschema.Timeouts("create"))
	return &tfprotov6.Schema{Block: block}
}

func (r *resource) Validate(_ context.Context, call *server.Call) {
	tfschema.ValidateTimeouts(call)
	config := tfschema.Read(call, r.tree(), call.Config)
	tfschema.Report(call, r.tree().Validate(config))
	tfschema.Report(call, kinds.RequireName(r.tree(), config, r.generates))
}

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
	own := &schema.Field{Fields: []*schema.Field{{Name: lifecycle.Cluster}, {Name: lifecycle.ResolvedCluster}}}
	tfschema.Write(own, state.Of(own), call.State)
	arguments := state.Of(r.tree())
	if theirs {
		arguments = r.tree().NormalizeImported(r.tree().WithoutZeros(arguments))
	}
	tfschema.Write(r.tree(), arguments, call.State)
	return true
}

func tokenRequest() *resource {
	return newResource(&request{
		description: "Requests a service account's token once, and stores it in the state. The ephemeral `farrier_token_request_v1` stores nothing.",
		names:       []string{"token_request_v1"}, tree: kinds.TokenRequest, issue: issueToken,
		caution: `A farrier_token_request_v1 keeps its token in the state, and does not renew it. ephemeral "farrier_token_request_v1" gives a fresh token on each run, and stores nothing.`,
	})
}

func issueToken(ctx context.Context, _ *server.Call, client *kube.Client, content map[string]any) (map[string]any, error) {
	return access.SendTokenRequest(ctx, client, content)
}
