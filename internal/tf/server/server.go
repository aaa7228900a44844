package server

import (
	"context"
	"errors"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/run"
)

// Types lists what a server serves, by full type name.
type Types struct {
	Resources   map[string]Resource
	DataSources map[string]DataSource
	Ephemerals  map[string]Ephemeral
}

// Server is one of the mux's servers. The framework's declares and decodes the provider block for both.
type Server struct {
	run         func() *run.Run
	resources   map[string]*served[Resource]
	dataSources map[string]*served[DataSource]
	ephemerals  map[string]*served[Ephemeral]
}

type served[T Type] struct {
	methods T
	schema  func() *tfprotov6.Schema
	layout  func() *layout
}

// NewServer makes a server, and builds no schema yet.
func NewServer(types Types, current func() *run.Run) *Server {
	return &Server{run: current, resources: serve(types.Resources), dataSources: serve(types.DataSources), ephemerals: serve(types.Ephemerals)}
}

func serve[T Type](types map[string]T) map[string]*served[T] {
	all := make(map[string]*served[T], len(types))
	for name, methods := range types {
		schema := sync.OnceValue(methods.Schema)
		all[name] = &served[T]{methods: methods, schema: schema, layout: sync.OnceValue(func() *layout { return newLayout(schema()) })}
	}
	return all
}

func schemas[T Type](types map[string]*served[T]) map[string]*tfprotov6.Schema {
	all := make(map[string]*tfprotov6.Schema, len(types))
	for name, served := range types {
		all[name] = served.schema()
	}
	return all
}

var capabilities = &tfprotov6.ServerCapabilities{GetProviderSchemaOptional: true, MoveResourceState: true, PlanDestroy: true, GenerateResourceConfig: true}

// GetMetadata lets the mux route without building schemas. The mux sends only the names listed here.
func (s *Server) GetMetadata(context.Context, *tfprotov6.GetMetadataRequest) (*tfprotov6.GetMetadataResponse, error) {
	response := &tfprotov6.GetMetadataResponse{ServerCapabilities: capabilities}
	for name := range s.resources {
		response.Resources = append(response.Resources, tfprotov6.ResourceMetadata{TypeName: name})
	}
	for name := range s.dataSources {
		response.DataSources = append(response.DataSources, tfprotov6.DataSourceMetadata{TypeName: name})
	}
	for name := range s.ephemerals {
		response.EphemeralResources = append(response.EphemeralResources, tfprotov6.EphemeralResourceMetadata{TypeName: name})
	}
	return response, nil
}

func (s *Server) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	return &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: capabilities, ResourceSchemas: schemas(s.resources),
		DataSourceSchemas: schemas(s.dataSources), EphemeralResourceSchemas: schemas(s.ephemerals),
	}, nil
}

// ValidateProviderConfig leaves the provider block to the framework's server.
func (*Server) ValidateProviderConfig(context.Context, *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{}, nil
}

// ConfigureProvider leaves the provider block to the framework's server.
func (*Server) ConfigureProvider(context.Context, *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	return &tfprotov6.ConfigureProviderResponse{}, nil
}

// StopProvider has nothing to do: the gRPC server has cancelled every call's context.
func (*Server) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	return &tfprotov6.StopProviderResponse{}, nil
}

func (*Server) GetFunctions(context.Context, *tfprotov6.GetFunctionsRequest) (*tfprotov6.GetFunctionsResponse, error) {
	return &tfprotov6.GetFunctionsResponse{}, nil
}

// CallFunction is never routed here.
func (*Server) CallFunction(context.Context, *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	return nil, errors.ErrUnsupported
}
