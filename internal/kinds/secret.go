package kinds

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"terraform-provider-farrier/internal/shape"
)

const tokenSecret = string(corev1.SecretTypeServiceAccountToken)

// secretContent lists the arguments that fill a Secret's one map. Each has a write-only twin.
var secretContent = []struct {
	name, holds string
	form        shape.Form
}{{"data", "plain text", shape.Text}, {"binary_data", "base64", shape.Base64}}

func secretKinds() []*Kind {
	return []*Kind{{
		Names: withV1("secret"), APIVersion: "v1", Kind: "Secret", arguments: secretArguments, replaced: frozenContent, wait: awaitToken,
		replan: func(config, _, planned shape.Value) {
			if config["data"] == nil && planned["type"] != tokenSecret && planned["type"] != shape.Unknown {
				delete(planned, "data")
			}
		},
	}}
}

func secretArguments() *shape.Field {
	fields := []*shape.Field{option("wait_for_service_account_token", true, "Wait until a service account's token has been filled in.")}
	for _, c := range secretContent {
		wo := c.name + "_wo"
		fields = append(fields,
			&shape.Field{
				Name: c.name, JSON: "data", Form: c.form, Count: shape.Map, Sensitive: true,
				Description: fmt.Sprintf("Values as %s. They are stored in state; those of `%s` are not.", c.holds, wo),
			},
			&shape.Field{
				Name: wo, JSON: "data", Form: c.form, Count: shape.Map, Sensitive: true, WriteOnly: true,
				Description: fmt.Sprintf("Write-only values as %s.", c.holds),
			},
			&shape.Field{
				Name: wo + "_revision", Form: shape.Int, Local: true,
				Description: fmt.Sprintf("If set, `%s` is written when this changes or the Secret drifts, and not for each new value.", wo),
			},
			&shape.Field{Name: wo + "_version", Local: true, Description: fmt.Sprintf("As `%s_revision`, but a string.", wo)})
	}
	return Reflect[corev1.Secret]().With("", shape.Without("data", "string_data"), shape.Adding(fields...)).
		With("type", shape.Immutable).With("data", shape.Served, func(f *shape.Field) { f.From = issuedToken })
}

// issuedToken gives what Kubernetes puts in a service account's token Secret, which is what that resource is for.
// Of any other Secret, nothing is read that was not configured.
func issuedToken(secret map[string]any) any {
	if secret["type"] != tokenSecret {
		return nil
	}
	issued := map[string]any{}
	for _, key := range []string{corev1.ServiceAccountTokenKey, corev1.ServiceAccountRootCAKey, corev1.ServiceAccountNamespaceKey} {
		if encoded, ok := shape.Get(secret, "data", key).(string); ok {
			text, _ := base64.StdEncoding.DecodeString(encoded) // The server wrote it.
			issued[key] = string(text)
		}
	}
	return issued
}

// HasWriteOnly reports whether the kind has write-only arguments.
func (k *Kind) HasWriteOnly() bool { return k.Kind == "Secret" }

// WriteOnly returns the part of the manifest that config's write-only arguments make, or nil, and the version that
// planned gives it. Known is false if a part of either is unknown.
func (k *Kind) WriteOnly(config, planned shape.Value) (manifest map[string]any, version string, known bool) {
	if !k.HasWriteOnly() {
		return nil, "", true
	}
	tree, values, versions := &shape.Field{}, shape.Value{}, shape.Value{}
	for _, c := range secretContent {
		wo := c.name + "_wo"
		tree.Fields = append(tree.Fields, &shape.Field{Name: wo, JSON: "data", Form: c.form, Count: shape.Map})
		values[wo] = config[wo]
		for _, name := range []string{wo + "_revision", wo + "_version"} {
			if planned[name] != nil {
				versions[name] = planned[name]
			}
		}
	}
	if !shape.Known(values) || !shape.Known(versions) {
		return nil, "", false
	}
	if len(versions) > 0 {
		text, _ := json.Marshal(versions) // Strings and numbers always encode.
		version = string(text)
	}
	manifest, _, _ = tree.Encode(shape.Write{Planned: values}) // Check has seen them.
	if data, _ := manifest["data"].(map[string]any); len(data) == 0 {
		return nil, "", true
	}
	return manifest, version, true
}

// checkSecret refuses a key that two arguments set, where the order of merging would otherwise pick one.
func (k *Kind) checkSecret(config shape.Value) (problems []shape.Problem) {
	if !k.HasWriteOnly() {
		return nil
	}
	setBy := map[string]string{}
	for _, c := range secretContent {
		for _, name := range []string{c.name, c.name + "_wo"} {
			entries, _ := config[name].(map[string]any)
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				if entries[key] == nil || entries[key] == shape.Unknown {
					continue
				}
				if other, taken := setBy[key]; taken {
					problems = append(problems, shape.Problem{Path: k.Shape().Path(name), Reason: fmt.Sprintf("and %s both have the key %q; keep one", other, key)})
				}
				setBy[key] = name
			}
		}
	}
	return problems
}
