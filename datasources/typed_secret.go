package datasources

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

const ephemeralRead = `ephemeral "farrier_resource"`

func secretContent(resource *schema.Field) *schema.Field {
	return computed("immutable", "type")(resource).With("", schema.Adding(
		&schema.Field{
			Name: "data", JSON: "data", Type: schema.Text, Collection: schema.Map, Mode: schema.Computed, Sensitive: true,
			Description: "The values as plain text, apart from those that Farrier wrote as write-only.",
		},
		&schema.Field{
			Name: "binary_data", JSON: "binaryData", Type: schema.Base64, Collection: schema.Map, Mode: schema.OptionalComputed, Sensitive: true,
			Description: "Name keys here, with any value, to get them in base64 instead.",
		}))
}

// secretToStore is redactOne for a Secret, but keeps the data that is not write-only, and warns of that. The companion
// must be readable, since nothing on a Secret that 0.2.0 wrote says whether it has one.
func secretToStore(ctx context.Context, call *server.Call, client *kube.Client, live *unstructured.Unstructured, config schema.Value) (map[string]any, error) {
	ref := kube.RefOf(live)
	if record.IsBookkeeping(live) {
		return nil, failure.New(failure.Refused, "cluster %q: %s is Farrier's own record, which can hold secrets and stays out of the state", client.Name(), ref)
	}
	stored, err := record.Store{Client: client}.Open(ctx, live, record.WithCompanion)
	if failure.Is(err, failure.Forbidden) {
		return nil, failure.New(failure.Forbidden, "cluster %q: cannot tell whether %s has write-only values, which must not be stored; "+
			"allow get on the Secret farrier-record-%s beside it, whether or not that exists, or use %s", client.Name(), ref, live.GetUID(), ephemeralRead)
	}
	if err != nil {
		return nil, err
	}
	visible := redact.ForState(stored.Object(), stored.WriteOnlyPaths())
	visible["data"], _, _ = unstructured.NestedMap(stored.WriteOnlyPaths().Redact(live.Object), "data")
	splitSecret(visible, config)
	call.Diagnostics.AddWarning("Secret stored in the state", fmt.Sprintf(
		"This data source stores the values of %s in the state and in saved plans, apart from those that Farrier wrote as write-only, which it leaves out. "+
			"To read all of them and store nothing, use %s.", ref, ephemeralRead))
	return visible, nil
}

// splitSecret moves the keys that the configuration wants in base64 to where a ConfigMap has them.
func splitSecret(secret map[string]any, config schema.Value) {
	data, _ := secret["data"].(map[string]any)
	wanted, _ := config["binary_data"].(map[string]any)
	binary := map[string]any{}
	for key := range wanted {
		binary[key] = cmp.Or[any](data[key], "")
		delete(data, key)
	}
	secret["binaryData"] = binary
}
