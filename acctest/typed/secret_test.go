package typed_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func secret(provider, name, arguments string) string {
	if provider == "farrier" {
		arguments += "\n  cluster = \"lab\""
	}
	return fmt.Sprintf(`
resource "%s_secret_v1" %[2]q {
  metadata {
    name      = %[2]q
    namespace = var.ns
  }
  %s
}
`, provider, name, arguments)
}

func TestWriteOnlyDataIsNeverStoredAndItsDriftIsRepaired(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		w.Var("revision", 1)
		first := w.Canary("password")
		w.Config(harness.Provider("lab", lab) +
			secret("farrier", "stable", "data_wo = { password = var.password }\n data = { user = \"admin\" }") +
			secret("farrier", "pinned", "binary_data_wo = { password = base64encode(var.password) }\n binary_data_wo_revision = var.revision") +
			secret("farrier", "frozen", "data_wo = { password = var.password }\n immutable = true") +
			secret("farrier", "plain", `data = { user = "admin" }`) + `
resource "farrier_service_account_v1" "robot" {
  cluster = "lab"
  metadata {
    name      = "robot"
    namespace = var.ns
  }
}

resource "farrier_secret_v1" "token" {
  cluster = "lab"
  type    = "kubernetes.io/service-account-token"
  metadata {
    name        = "token"
    namespace   = var.ns
    annotations = { "kubernetes.io/service-account.name" = farrier_service_account_v1.robot.metadata[0].name }
  }
}`)
		w.Plan().Apply()
		holds := func(name, key, want string) {
			t.Helper()
			expect(t, name, field(t, lab, "v1", "Secret", ns, name, "data."+key), encoded(want))
		}
		holds("stable", "password", first)
		token, _ := w.Attr("farrier_secret_v1.token", "data", "token").(string)
		holds("token", "token", token)
		w.ExpectEmptyPlan()

		// A new value is written unless a revision pins it. What someone else wrote is repaired, and never read.
		second, theirs := w.Canary("password"), rand.Text()
		w.Forbid(theirs)
		lab.Patch(t, "v1", "Secret", ns, "plain", fmt.Sprintf(`{"stringData": {"user": %q, "extra": %[1]q}}`, theirs))
		revision := w.Attr("farrier_secret_v1.stable", "revision")
		w.Apply().ExpectChanges(harness.Changes{
			"farrier_secret_v1.stable": harness.Update, "farrier_secret_v1.frozen": harness.Replace, "farrier_secret_v1.plain": harness.Update,
		})
		holds("stable", "password", second)
		holds("stable", "user", "admin")
		holds("frozen", "password", second)
		holds("pinned", "password", first)
		holds("plain", "user", "admin")
		holds("plain", "extra", theirs)
		if w.Attr("farrier_secret_v1.stable", "revision") == revision {
			t.Error("the revision did not change with the value")
		}

		w.Var("revision", 2)
		lab.Patch(t, "v1", "Secret", ns, "stable", fmt.Sprintf(`{"stringData": {"password": %q}}`, theirs))
		w.Apply().ExpectText(`"data.password"`).
			ExpectChanges(harness.Changes{"farrier_secret_v1.stable": harness.Update, "farrier_secret_v1.pinned": harness.Update})
		holds("stable", "password", second)
		holds("pinned", "password", second)
		w.ExpectEmptyPlan()

		w.Destroy()
		if left := lab.List(t, "v1", "Secret", ns); len(left) > 0 {
			t.Errorf("destroy left %s", left[0].GetName())
		}
	})
}
