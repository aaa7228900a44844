package server

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// identityVersion is above hashicorp/kubernetes's 1. In a move OpenTofu 1.12 keeps the source's identity, refuses one of a
// later version than ours, and has only one of an earlier version upgraded to our attributes.
const identityVersion = 2

func (s *Server) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	all := map[string]*tfprotov6.ResourceIdentitySchema{}
	for name, resource := range s.resources {
		if identified, ok := resource.methods.(Identified); ok {
			all[name] = &tfprotov6.ResourceIdentitySchema{Version: identityVersion, IdentityAttributes: identified.IdentityAttributes()}
		}
	}
	return &tfprotov6.GetResourceIdentitySchemasResponse{IdentitySchemas: all}, nil
}

// UpgradeResourceIdentity reads a stored identity. Version 0 has the same attributes. Version 1 is hashicorp's, and lacks
// the cluster until the move is applied. A CLI that knows no identities has stored none.
func (s *Server) UpgradeResourceIdentity(_ context.Context, request *tfprotov6.UpgradeResourceIdentityRequest) (*tfprotov6.UpgradeResourceIdentityResponse, error) {
	call := &Call{State: &Values{}}
	if request.RawIdentity != nil && len(request.RawIdentity.JSON) > 0 {
		if err := json.Unmarshal(request.RawIdentity.JSON, &call.Identity); err != nil {
			call.fail("the stored identity", err)
		}
	}
	// OpenTofu takes a null for no identity, and the absence of one for a bug.
	null := &tfprotov6.ResourceIdentityData{IdentityData: &tfprotov6.DynamicValue{MsgPack: []byte{msgpcode.Nil}}}
	upgraded := cmp.Or(call.encodeIdentity(s.resources[request.TypeName].methods), null)
	return &tfprotov6.UpgradeResourceIdentityResponse{UpgradedIdentity: upgraded, Diagnostics: call.diagnostics()}, nil
}

func (c *Call) decodeIdentity(identity *tfprotov6.ResourceIdentityData) {
	c.Identity = nil
	if identity == nil || identity.IdentityData == nil || len(identity.IdentityData.MsgPack) == 0 {
		return
	}
	if err := msgpack.Unmarshal(identity.IdentityData.MsgPack, &c.Identity); err != nil {
		c.fail("the identity", err)
	}
}

// encodeIdentity writes an empty attribute as null.
func (c *Call) encodeIdentity(resource Resource) *tfprotov6.ResourceIdentityData {
	identified, ok := resource.(Identified)
	if !ok || len(c.Identity) == 0 || c.State == nil {
		return nil
	}
	fields := map[string]*string{}
	for _, attribute := range identified.IdentityAttributes() {
		fields[attribute.Name] = nil
		if text := c.Identity[attribute.Name]; text != "" {
			fields[attribute.Name] = &text
		}
	}
	encoded, err := msgpack.Marshal(fields)
	if err != nil {
		c.fail("the identity", err)
	}
	return &tfprotov6.ResourceIdentityData{IdentityData: &tfprotov6.DynamicValue{MsgPack: encoded}}
}
