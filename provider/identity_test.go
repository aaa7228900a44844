package provider_test

import (
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/vmihailenco/msgpack/v5"

	"terraform-provider-farrier/provider"
)

// OpenTofu 1.12 takes these steps in a move, and fails if the version is too low or an upgrade gives no identity.
func TestHashicorpsIdentityIsUpgradedLikeAnEarlierOneOfOurs(t *testing.T) {
	server := provider.New().Server()
	schemas, err := server.GetResourceIdentitySchemas(t.Context(), &tfprotov6.GetResourceIdentitySchemasRequest{})
	if err != nil || len(schemas.IdentitySchemas) == 0 {
		t.Fatal(err)
	}
	const hashicorps = 1
	for name, schema := range schemas.IdentitySchemas {
		if schema.Version <= hashicorps {
			t.Errorf("%s has version %d", name, schema.Version)
		}
	}
	for stored, want := range map[string]map[string]any{
		`{"api_version": "v1", "kind": "ConfigMap", "namespace": "a", "name": "b"}`: {"cluster": nil, "api_version": "v1", "kind": "ConfigMap", "namespace": "a", "name": "b"},
		"null": nil,
		"":     nil,
	} {
		reply, err := server.UpgradeResourceIdentity(t.Context(), &tfprotov6.UpgradeResourceIdentityRequest{
			TypeName: "farrier_config_map_v1", Version: hashicorps, RawIdentity: &tfprotov6.RawState{JSON: []byte(stored)},
		})
		if err != nil || len(reply.Diagnostics) > 0 {
			t.Fatalf("%q: %v, %v", stored, reply, err)
		}
		var got map[string]any
		if err := msgpack.Unmarshal(reply.UpgradedIdentity.IdentityData.MsgPack, &got); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q became %v: %v", stored, got, err)
		}
	}
}
