// Package provider declares and decodes the provider block, and lists the provider's types.
package provider

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Address is the provider's source address.
const Address = "terraform.local/farrier/farrier"

// Provider is one provider block's process.
type Provider struct{ run atomic.Pointer[run.Run] }

// New makes a provider that knows no cluster until it is configured.
func New() *Provider {
	p := &Provider{}
	p.run.Store(run.New(cluster.Config{MoreUnknown: true}))
	return p
}

func (p *Provider) Server() tfprotov6.ProviderServer { return server.NewServer(p.types(), p.run.Load) }

// Close revokes the credentials that are still open.
func (p *Provider) Close(ctx context.Context) error { return p.run.Load().Close(ctx) }

// Configure makes no network call, so a cluster's bad settings fail only the resources that use that cluster.
func (p *Provider) Configure(call *server.Call) {
	config := decodeConfig(call.Config, &call.Diagnostics)
	if !call.Diagnostics.HasError() {
		p.run.Store(run.New(config))
	}
}

func (*Provider) Validate(_ context.Context, call *server.Call) {
	validatePolicy(call, path.Root("rancher"), tfvalue.Fields(call.Config.Get("rancher")))
	for i, value := range tfvalue.Elements(call.Config.Get("cluster")) {
		at, arguments := path.Root("cluster").AtListIndex(i), block(tfvalue.Fields(value))
		validatePolicy(call, at, arguments)
		if value.IsKnown() && arguments["cluster_name"].IsKnown() && arguments.text("cluster_name") == "" {
			call.Diagnostics.AddAttributeError(at.AtName("cluster_name"), "Invalid value", "cluster_name must not be empty or null.")
		}
		validatePorts(call, at.AtName("ssh"), tfvalue.Fields(arguments["ssh"]))
	}
}

func validatePolicy(call *server.Call, at path.Path, arguments block) {
	policies := []cluster.Policy{cluster.Fail, cluster.Skip, cluster.Defer, cluster.Forget}
	given := cluster.Policy(arguments.text("when_unreachable"))
	if tfvalue.IsSet(arguments["when_unreachable"]) && !slices.Contains(policies, given) {
		call.Diagnostics.AddAttributeError(at.AtName("when_unreachable"), "Invalid value", fmt.Sprintf("when_unreachable must be one of: %q, got: %q.", policies, given))
	}
}

func validatePorts(call *server.Call, at path.Path, arguments block) {
	for _, name := range []string{"port", "bastion_port"} {
		port, _ := tfvalue.ToGo(arguments[name]).(int64)
		if tfvalue.IsSet(arguments[name]) && validation.IsValidPortNum(int(port)) != nil {
			call.Diagnostics.AddAttributeError(at.AtName(name), "Invalid value", name+" must be between 1 and 65535.")
		}
	}
}
