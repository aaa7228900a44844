package bundle_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
)

// The rules are the security guide's least rights.
func TestTheLeastRightsServeABundlesWholeLife(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		s.Secret("token", lab.User(t,
			sandbox.Rule{Namespace: s.namespace, Resources: []string{"configmaps"}, Verbs: []string{"get", "create", "patch", "delete"}},
			sandbox.Rule{Namespace: s.namespace, Resources: []string{"secrets"}, Verbs: []string{"get", "create", "update", "delete"}},
		).Token)
		s.Config(fmt.Sprintf(`provider "farrier" {
			cluster {
				cluster_name           = "lab"
				host                   = %q
				cluster_ca_certificate = %q
				token                  = var.token
			}
		}
		`, lab.Host, lab.CA) + s.bundle("app", ""))
		const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {mode: %s}}`
		s.input("app", fmt.Sprintf(settings, "kept", "slow"), fmt.Sprintf(settings, "pruned", "slow"))
		s.Apply().ExpectNoWarnings()

		s.input("app", fmt.Sprintf(settings, "kept", "fast"))
		s.Apply().ExpectChanges(updatesApp)
		if s.field("ConfigMap", "kept", "data", "mode") != "fast" || s.get("ConfigMap", "pruned") != nil {
			t.Error("the update did not change one object and prune the other")
		}

		s.Destroy()
		if s.get("ConfigMap", "kept") != nil || s.get("Secret", "farrier-bundle-app") != nil {
			t.Error("the destroy left an object or the inventory")
		}
	})
}
