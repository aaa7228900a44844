package typed

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/tf/server"
)

func move(t *testing.T, from, to string) *tfprotov6.MoveResourceStateResponse {
	t.Helper()
	const state = `{"id": "shop/web", "metadata": [{"name": "web", "namespace": "shop", "uid": "u1", "generate_name": "", "labels": {}}],
		"spec": [{"backend": [{"service_name": "web", "service_port": "80"}], "gone_since": 1}], "timeouts": null}`
	response, err := server.NewServer(server.Types{Resources: Resources()}, nil).MoveResourceState(t.Context(), &tfprotov6.MoveResourceStateRequest{
		SourceProviderAddress: "kubernetes", SourceTypeName: from, TargetTypeName: to, SourceState: &tfprotov6.RawState{JSON: []byte(state)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// The acceptance tests cannot make these with the real provider, because no supported cluster serves their APIs.
func TestAResourceOfABetaAPICanBeMoved(t *testing.T) {
	for _, name := range []string{
		"cron_job", "csi_driver", "horizontal_pod_autoscaler_v2beta2", "ingress", "mutating_webhook_configuration",
		"pod_disruption_budget", "validating_webhook_configuration",
	} {
		response := move(t, "kubernetes_"+name, prefix+name)
		if len(response.Diagnostics) > 0 {
			t.Fatalf("%s: %s", name, response.Diagnostics[0].Detail)
		}
		if _, err := response.TargetState.Unmarshal(Resources()[prefix+name].Schema().ValueType()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		stored, err := decodePrivate(response.TargetPrivate)
		if ref := stored.object.Ref; err != nil || ref.Name != "web" || stored.object.UID != "u1" || strings.Contains(ref.APIVersion, "beta") {
			t.Errorf("%s is known as %+v: %v", name, stored.object, err)
		}
	}
}

func TestAResourceCannotBecomeAnotherKind(t *testing.T) {
	for _, from := range []string{"kubernetes_service_v1", "kubernetes_manifest", "other_ingress"} {
		if response := move(t, from, prefix+"ingress"); len(response.Diagnostics) == 0 {
			t.Errorf("a %s became an Ingress", from)
		}
	}
}

func TestPrivateStateThatCannotBeReadIsRefusedWithItsRemedy(t *testing.T) {
	for stored, remedy := range map[string]string{`{"version": 2, "object": 7}`: "upgrade the provider", `{"version": 1`: "import it", `{}`: "import it"} {
		if _, err := decodePrivate([]byte(stored)); err == nil || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%s gave %v", stored, err)
		}
	}
}
