package server

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// UpgradeResourceState reads stored state. Every schema is at its first version, so there is nothing to migrate.
func (s *Server) UpgradeResourceState(_ context.Context, request *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	resource := s.resources[request.TypeName]
	layout := resource.layout()
	call := &Call{}
	if request.Version > layout.schema.Version {
		call.Diagnostics.AddError("State from a newer Farrier",
			fmt.Sprintf("This %s was stored in format %d, and this release reads up to %d. Upgrade the provider.", request.TypeName, request.Version, layout.schema.Version))
		return &tfprotov6.UpgradeResourceStateResponse{Diagnostics: call.diagnostics()}, nil
	}
	call.State = call.empty(layout)
	if loader, ok := resource.methods.(Loader); ok {
		loader.Load(request.RawState.JSON, call)
	} else {
		load(request.RawState.JSON, call)
	}
	if watcher, ok := resource.methods.(Watcher); ok {
		watcher.Loaded(call.State)
	}
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: call.encode(call.State), Diagnostics: call.diagnostics()}, nil
}

// load leaves attributes that the state lacks empty, so a later release can add some.
func load(stored []byte, call *Call) {
	var attributes Stored
	if err := json.Unmarshal(stored, &attributes); err != nil {
		call.fail("the stored state", err)
	}
	call.State.Load(attributes)
}

func (s *Server) ImportResourceState(ctx context.Context, request *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	resource := s.resources[request.TypeName]
	call := &Call{Run: s.run()}
	call.decodeIdentity(request.Identity)
	call.State = call.empty(resource.layout())
	if importer, ok := resource.methods.(Importer); ok {
		importer.Import(call.collectWarnings(ctx), request.ID, call)
	} else {
		call.Diagnostics.AddError("Cannot import", request.TypeName+" has nothing to import. Apply it instead.")
	}
	response := &tfprotov6.ImportResourceStateResponse{}
	if !call.Diagnostics.HasError() {
		response.ImportedResources = []*tfprotov6.ImportedResource{
			{TypeName: request.TypeName, State: call.encode(call.State), Private: call.Private, Identity: call.encodeIdentity(resource.methods)},
		}
	}
	response.Diagnostics = call.diagnostics()
	return response, nil
}

func (s *Server) MoveResourceState(ctx context.Context, request *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	resource := s.resources[request.TargetTypeName]
	call := &Call{}
	call.State = call.empty(resource.layout())
	source := Source{Provider: path.Base(request.SourceProviderAddress), Type: request.SourceTypeName, State: request.SourceState, Private: request.SourcePrivate}
	if mover, ok := resource.methods.(Mover); !ok || !mover.Move(ctx, source, call) {
		call.Diagnostics.AddError("Cannot move",
			fmt.Sprintf("A %s cannot become a %s. Use a removed block with destroy = false, and import or adopt the object.", source.Type, request.TargetTypeName))
	}
	return &tfprotov6.MoveResourceStateResponse{
		TargetState: call.encode(call.State), TargetPrivate: call.Private, TargetIdentity: call.encodeIdentity(resource.methods), Diagnostics: call.diagnostics(),
	}, nil
}

// GenerateResourceConfig gives -generate-config-out the imported state without what a configuration may not set.
func (s *Server) GenerateResourceConfig(_ context.Context, request *tfprotov6.GenerateResourceConfigRequest) (*tfprotov6.GenerateResourceConfigResponse, error) {
	layout := s.resources[request.TypeName].layout()
	state, err := request.State.Unmarshal(layout.object)
	if err != nil {
		return nil, err
	}
	config, err := tfprotov6.NewDynamicValue(layout.object, configurable(layout.schema.Block, state))
	return &tfprotov6.GenerateResourceConfigResponse{Config: &config}, err
}

// configurable takes one block, or a collection of them.
func configurable(block *tfprotov6.SchemaBlock, value tftypes.Value) tftypes.Value {
	if !tfvalue.IsSet(value) {
		return value
	}
	if _, ok := value.Type().(tftypes.Object); !ok {
		var elements []tftypes.Value
		for _, element := range tfvalue.Elements(value) {
			elements = append(elements, configurable(block, element))
		}
		return tftypes.NewValue(value.Type(), elements)
	}
	fields := maps.Clone(tfvalue.Fields(value))
	for _, attribute := range block.Attributes {
		if !attribute.Optional && !attribute.Required || attribute.Deprecated {
			fields[attribute.Name] = tftypes.NewValue(attribute.ValueType(), nil)
		}
	}
	for _, nested := range block.BlockTypes {
		fields[nested.TypeName] = configurable(nested.Block, fields[nested.TypeName])
	}
	return tftypes.NewValue(value.Type(), fields)
}
