package server

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

func (s *Server) ValidateDataResourceConfig(ctx context.Context, request *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return &tfprotov6.ValidateDataResourceConfigResponse{Diagnostics: validate(ctx, s.dataSources[request.TypeName], request.Config).diagnostics()}, nil
}

func (s *Server) ReadDataSource(ctx context.Context, request *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	source := s.dataSources[request.TypeName]
	call := s.fromConfig(source.layout(), request.Config)
	source.methods.Read(call.collectWarnings(ctx), call)
	return &tfprotov6.ReadDataSourceResponse{State: call.encode(call.State), Diagnostics: call.diagnostics()}, nil
}

func (s *Server) ValidateEphemeralResourceConfig(ctx context.Context, request *tfprotov6.ValidateEphemeralResourceConfigRequest) (*tfprotov6.ValidateEphemeralResourceConfigResponse, error) {
	return &tfprotov6.ValidateEphemeralResourceConfigResponse{Diagnostics: validate(ctx, s.ephemerals[request.TypeName], request.Config).diagnostics()}, nil
}

func (s *Server) OpenEphemeralResource(ctx context.Context, request *tfprotov6.OpenEphemeralResourceRequest) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	ephemeral := s.ephemerals[request.TypeName]
	call := s.fromConfig(ephemeral.layout(), request.Config)
	ephemeral.methods.Open(call.collectWarnings(ctx), call)
	return &tfprotov6.OpenEphemeralResourceResponse{Result: call.encode(call.State), Private: call.Private, Diagnostics: call.diagnostics()}, nil
}

// RenewEphemeralResource is never called, since Open asks for no renewal.
func (*Server) RenewEphemeralResource(_ context.Context, request *tfprotov6.RenewEphemeralResourceRequest) (*tfprotov6.RenewEphemeralResourceResponse, error) {
	return &tfprotov6.RenewEphemeralResourceResponse{Private: request.Private}, nil
}

// CloseEphemeralResource releases the lease that Open took, if any. It only warns of a failure: the run's work is done.
func (s *Server) CloseEphemeralResource(ctx context.Context, request *tfprotov6.CloseEphemeralResourceRequest) (*tfprotov6.CloseEphemeralResourceResponse, error) {
	call := &Call{Run: s.run()}
	if err := call.Run.Leases.Release(call.collectWarnings(ctx), string(request.Private)); err != nil {
		call.Diagnostics.AddWarning("Credential not revoked",
			fmt.Sprintf("%v.\n\nFarrier tries once more before it exits. Failing that, the credential lasts until its ttl ends.", err))
	}
	return &tfprotov6.CloseEphemeralResourceResponse{Diagnostics: call.diagnostics()}, nil
}

func (s *Server) fromConfig(layout *layout, config *tfprotov6.DynamicValue) *Call {
	call := &Call{Run: s.run()}
	call.Config = call.decode(layout, config)
	call.State = call.Config.Clone()
	return call
}
