package server

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Function is a provider function of one argument.
type Function struct {
	Summary, Description string
	Parameter            *tfprotov6.FunctionParameter
	Returns              tftypes.Type
	// Call takes and gives plain values. Its argument is wholly known, and not null.
	Call func(argument any) (any, error)
}

func Parameter(name string, kind tftypes.Type, description string) *tfprotov6.FunctionParameter {
	return &tfprotov6.FunctionParameter{Name: name, Type: kind, Description: description, DescriptionKind: tfprotov6.StringKindMarkdown}
}

func (s *Server) definitions() map[string]*tfprotov6.Function {
	all := map[string]*tfprotov6.Function{}
	for name, f := range s.functions {
		all[name] = &tfprotov6.Function{
			Summary: f.Summary, Description: f.Description, DescriptionKind: tfprotov6.StringKindMarkdown,
			Parameters: []*tfprotov6.FunctionParameter{f.Parameter}, Return: &tfprotov6.FunctionReturn{Type: f.Returns},
		}
	}
	return all
}

func (s *Server) GetFunctions(context.Context, *tfprotov6.GetFunctionsRequest) (*tfprotov6.GetFunctionsResponse, error) {
	return &tfprotov6.GetFunctionsResponse{Functions: s.definitions()}, nil
}

func (s *Server) CallFunction(_ context.Context, request *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	f := s.functions[request.Name]
	argument, err := request.Arguments[0].Unmarshal(f.Parameter.Type)
	if err != nil {
		return nil, err
	}
	// Terraform skips the call for a wholly unknown argument, but not for one with unknown parts.
	if !argument.IsFullyKnown() {
		unknown, err := tfprotov6.NewDynamicValue(f.Returns, tftypes.NewValue(f.Returns, tftypes.UnknownValue))
		return &tfprotov6.CallFunctionResponse{Result: &unknown}, err
	}
	plain, err := f.Call(tfvalue.ToGo(argument))
	if err != nil {
		return &tfprotov6.CallFunctionResponse{Error: &tfprotov6.FunctionError{Text: err.Error(), FunctionArgument: new(int64(0))}}, nil //nolint:nilerr // It is the function's answer.
	}
	encoded, err := encodePlain(f.Returns, plain)
	return &tfprotov6.CallFunctionResponse{Result: &tfprotov6.DynamicValue{MsgPack: encoded}}, err
}
