package server

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/vmihailenco/msgpack/v5"
)

func (s *Server) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	all := map[string]*tfprotov6.ResourceIdentitySchema{}
	for name, resource := range s.resources {
		if identified, ok := resource.methods.(Identified); ok {
			all[name] = &tfprotov6.ResourceIdentitySchema{IdentityAttributes: identified.IdentityAttributes()}
		}
	}
	return &tfprotov6.GetResourceIdentitySchemasResponse{IdentitySchemas: all}, nil
}

// UpgradeResourceIdentity reads a stored identity. Every identity is at its first version.
func (s *Server) UpgradeResourceIdentity(_ context.Context, request *tfprotov6.UpgradeResourceIdentityRequest) (*tfprotov6.UpgradeResourceIdentityResponse, error) {
	call := &Call{State: &Values{}}
	if err := json.Unmarshal(request.RawIdentity.JSON, &call.Identity); err != nil {
		return nil, err
	}
	return &tfprotov6.UpgradeResourceIdentityResponse{UpgradedIdentity: call.encodeIdentity(s.resources[request.TypeName].methods), Diagnostics: call.diagnostics()}, nil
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
