// Package provider decodes the provider block, and joins the framework's server and the raw one in a mux.
package provider

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-mux/tf6muxserver"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/tf/server"
)

// Address is the provider's source address.
const Address = "terraform.local/farrier/farrier"

// Provider is one provider block's process.
type Provider struct {
	version string
	run     atomic.Pointer[run.Run]
}

var _ provider.ProviderWithFunctions = (*Provider)(nil)

// New makes a provider that knows no cluster until it is configured.
func New(version string) *Provider {
	p := &Provider{version: version}
	p.run.Store(run.New(cluster.Config{MoreUnknown: true}))
	return p
}

// Server gives the mux of both servers.
func (p *Provider) Server(ctx context.Context) (func() tfprotov6.ProviderServer, error) {
	raw := func() tfprotov6.ProviderServer { return server.NewServer(rawTypes(), p.run.Load) }
	mux, err := tf6muxserver.NewMuxServer(ctx, providerserver.NewProtocol6(p), raw)
	if err != nil {
		return nil, err
	}
	return mux.ProviderServer, nil
}

// Close revokes the credentials that are still open.
func (p *Provider) Close(ctx context.Context) error { return p.run.Load().Close(ctx) }

func (p *Provider) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName, response.Version = "farrier", p.version
}

// Configure makes no network call, so a cluster's bad settings fail only the resources that use that cluster.
func (p *Provider) Configure(_ context.Context, request provider.ConfigureRequest, response *provider.ConfigureResponse) {
	config := decodeConfig(request.Config.Raw, &response.Diagnostics)
	if response.Diagnostics.HasError() {
		return
	}
	p.run.Store(run.New(config))
}
