package server

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

func (s *Server) ValidateListResourceConfig(ctx context.Context, request *tfprotov6.ValidateListResourceConfigRequest) (*tfprotov6.ValidateListResourceConfigResponse, error) {
	return &tfprotov6.ValidateListResourceConfigResponse{Diagnostics: validate(ctx, s.lists[request.TypeName], request.Config).diagnostics()}, nil
}

func (s *Server) ListResource(ctx context.Context, request *tfprotov6.ListResourceRequest) (*tfprotov6.ListResourceServerStream, error) {
	results := func(yield func(tfprotov6.ListResourceResult) bool) {
		list := s.lists[request.TypeName]
		call := s.validated(ctx, list.layout(), list.methods, request.Config)
		stream := listStream{server: s, request: request, call: call, yield: yield}
		if !call.Diagnostics.HasError() {
			list.methods.List(call.collectWarnings(ctx), call, func(found Found) bool { return stream.add(ctx, found) })
		}
		stream.end()
	}
	return &tfprotov6.ListResourceServerStream{Results: results}, nil
}

// listStream holds each result back until the next is found. The CLI stops reading at the limit, so the last result
// has to carry the list's diagnostics.
type listStream struct {
	server  *Server
	request *tfprotov6.ListResourceRequest
	call    *Call
	yield   func(tfprotov6.ListResourceResult) bool

	count    int64
	held     tfprotov6.ListResourceResult
	isClosed bool
}

// add reports whether more results are wanted.
func (l *listStream) add(ctx context.Context, found Found) bool {
	if l.count >= l.request.Limit {
		l.call.Diagnostics.AddWarning("More objects match", fmt.Sprintf("This list ends at its limit of %d. Raise limit to get the rest.", l.request.Limit))
		return false
	}
	if l.count > 0 && !l.yield(l.held) {
		l.isClosed = true
		return false
	}
	l.count++
	l.held = l.result(ctx, found)
	return !l.call.Diagnostics.HasError()
}

// result has the very state that an import gives, so that a configuration which is generated from it plans no change.
func (l *listStream) result(ctx context.Context, found Found) tfprotov6.ListResourceResult {
	resource := l.server.resources[l.request.TypeName]
	call := &Call{Run: l.call.Run, Identity: found.Identity}
	call.State = call.empty(resource.layout())
	result := tfprotov6.ListResourceResult{DisplayName: found.Name, Identity: call.encodeIdentity(resource.methods)}
	if l.request.IncludeResource {
		resource.methods.(Importer).Import(ctx, "", call)
		result.Resource = call.encode(call.State)
	}
	l.call.Diagnostics.Append(call.Diagnostics...)
	l.call.problem = cmp.Or(l.call.problem, call.problem)
	return result
}

func (l *listStream) end() {
	l.held.Diagnostics = l.call.diagnostics()
	isEmpty := l.count == 0 && len(l.held.Diagnostics) == 0
	if !l.isClosed && !isEmpty {
		l.yield(l.held)
	}
}
