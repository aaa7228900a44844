package server

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

func (s *Server) actionSchemas() map[string]*tfprotov6.ActionSchema {
	all := make(map[string]*tfprotov6.ActionSchema, len(s.actions))
	for name, action := range s.actions {
		all[name] = &tfprotov6.ActionSchema{Schema: action.schema()}
	}
	return all
}

func (s *Server) ValidateActionConfig(ctx context.Context, request *tfprotov6.ValidateActionConfigRequest) (*tfprotov6.ValidateActionConfigResponse, error) {
	return &tfprotov6.ValidateActionConfigResponse{Diagnostics: validate(ctx, s.actions[request.ActionType], request.Config).diagnostics()}, nil
}

func (s *Server) PlanAction(ctx context.Context, request *tfprotov6.PlanActionRequest) (*tfprotov6.PlanActionResponse, error) {
	action := s.actions[request.ActionType]
	call := s.validated(ctx, action.layout(), action.methods, request.Config)
	if !call.Diagnostics.HasError() {
		action.methods.Plan(call.collectWarnings(ctx), call)
	}
	return &tfprotov6.PlanActionResponse{Diagnostics: call.diagnostics()}, nil
}

func (s *Server) InvokeAction(ctx context.Context, request *tfprotov6.InvokeActionRequest) (*tfprotov6.InvokeActionServerStream, error) {
	action := s.actions[request.ActionType]
	events := func(yield func(tfprotov6.InvokeActionEvent) bool) {
		isHeard := true
		send := func(event tfprotov6.InvokeActionEventType) {
			isHeard = isHeard && yield(tfprotov6.InvokeActionEvent{Type: event})
		}
		progress := func(message string) { send(tfprotov6.ProgressInvokeActionEventType{Message: message}) }

		call := s.validated(ctx, action.layout(), action.methods, request.Config)
		if !call.Diagnostics.HasError() {
			action.methods.Invoke(call.collectWarnings(ctx), call, progress)
		}
		send(tfprotov6.CompletedInvokeActionEventType{Diagnostics: call.diagnostics()})
	}
	return &tfprotov6.InvokeActionServerStream{Events: events}, nil
}

// validated is fromConfig for a type whose configuration the CLI does not validate again once its values are known.
func (s *Server) validated(ctx context.Context, layout *layout, methods Type, config *tfprotov6.DynamicValue) *Call {
	call := s.fromConfig(layout, config)
	methods.Validate(ctx, call)
	return call
}
