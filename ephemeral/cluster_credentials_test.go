package ephemeral

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/tf/server"
)

func TestANullAudienceIsRefusedAtValidation(t *testing.T) {
	for audience, refused := range map[any]bool{nil: true, tftypes.UnknownValue: false, "vault": false} {
		kind := clusterCredentials{}.Schema().ValueType()
		config, err := tftypes.ValueFromJSON([]byte(`{"cluster": "a", "service_account": {"namespace": "a", "name": "a", "audiences": ["audience"]}}`), kind) //nolint:staticcheck // It has no supported equivalent.
		if err != nil {
			t.Fatal(err)
		}
		config, _ = tftypes.Transform(config, func(_ *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
			if value.Equal(tftypes.NewValue(tftypes.String, "audience")) {
				return tftypes.NewValue(tftypes.String, audience), nil
			}
			return value, nil
		})
		encoded, _ := tfprotov6.NewDynamicValue(kind, config)
		response, _ := server.NewServer(server.Types{Ephemerals: All()}, nil).ValidateEphemeralResourceConfig(t.Context(),
			&tfprotov6.ValidateEphemeralResourceConfigRequest{TypeName: "farrier_cluster_credentials", Config: &encoded})
		if (len(response.Diagnostics) > 0) != refused {
			t.Errorf("audiences = [%v]: got %v, want refused = %t", audience, response.Diagnostics, refused)
		}
	}
}
