package credentials_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

func TestWriteOnlyValuesReachTheNodesByReference(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, user := newRancherAndUser(t, w)
		allowSecrets(t, user)
		name := sandbox.Name("secrets")
		r.Prepare(name, local.Config())
		w.Example("rancher-secrets")
		w.Var("name", name)
		want := standin.NodePlan{
			Registries: map[string]map[string]string{"registry.example.com": {"username": "puller", "password": w.Canary("registry_password")}},
			S3:         map[string]string{"accessKey": "etcd-snapshots", "secretKey": w.Canary("s3_secret_key")},
			Files:      map[string]string{"/etc/rancher/audit-token": w.Canary("audit_token")},
		}
		expectDelivered := func() {
			t.Helper()
			got, err := r.NodePlan(t.Context(), name)
			must(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		}

		w.Plan().Apply()
		expectDelivered()

		want.Registries["registry.example.com"]["password"] = w.Canary("registry_password")
		w.Apply().ExpectChanges(harness.Changes{"farrier_rancher_secret.registry": harness.Update})
		expectDelivered()

		w.Destroy()
		if local.Get(t, "v1", "Secret", "fleet-default", name+"-s3") != nil {
			t.Error("a Secret is left")
		}
	})
}
