package rancher_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
)

func TestAStandardUsersCredentialsOpenOnRanchersOwnClusterAndNoneOutlivesTheRun(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		user := newAdmin(t).newStandardUser()
		user.use(w)
		w.Config(`
ephemeral "farrier_rancher_token" "api" { ttl = "10m" }
ephemeral "farrier_cluster_credentials" "local" {
  cluster        = "local"
  ttl            = "10m"
  wait_for_ready = true
  timeouts { open = "1m" }
}`)
		w.Plan().ExpectNoWarnings()

		var tokens struct {
			Data  []struct{ Description string }
			Items []struct{ Spec struct{ Description string } }
		}
		must(t, user.Get(t.Context(), "/v3/tokens", &tokens))
		must(t, user.Get(t.Context(), "/apis/ext.cattle.io/v1/tokens", &tokens))
		for _, token := range tokens.Items {
			tokens.Data = append(tokens.Data, token.Spec)
		}
		for _, token := range tokens.Data {
			if strings.Contains(token.Description, "Farrier") {
				t.Errorf("Rancher still has the token %q", token.Description)
			}
		}
	})
}

func TestAProjectOwnerManagesANamespaceAndWhatIsInIt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		admin := newAdmin(t)
		user := admin.newStandardUser()
		user.use(w)
		w.Var("project", admin.newProject(user))
		namespace := admin.reserve("v1", "Namespace", "")
		w.Var("name", namespace.Name)
		w.Var("labels", map[string]string{"kept": "a", "dropped": "b"})
		password := w.Canary("password")
		w.Config(`
resource "farrier_namespace_v1" "a" {
  cluster = "local"
  metadata {
    name        = var.name
    labels      = var.labels
    annotations = { "field.cattle.io/projectId" = var.project }
  }
}
resource "farrier_manifest" "a" {
  cluster    = "local"
  manifest   = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a", namespace = var.name } }
  depends_on = [farrier_namespace_v1.a]
}
resource "farrier_labels" "a" {
  cluster     = "local"
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = "a"
    namespace = var.name
  }
  labels     = { patched = "yes" }
  depends_on = [farrier_manifest.a]
}
resource "farrier_rancher_secret" "a" {
  namespace  = var.name
  name       = "a"
  data_wo    = { password = var.password }
  depends_on = [farrier_namespace_v1.a]
}`)
		w.Apply()
		if kube.SecretData(admin.get(kube.Core("Secret", namespace.Name, "a")))["password"] != password {
			t.Error("the Secret does not hold the value")
		}

		w.Var("labels", map[string]string{"kept": "a"})
		w.Apply().ExpectChanges(harness.Changes{"farrier_namespace_v1.a": harness.Update})
		if labels := admin.get(namespace).GetLabels(); labels["kept"] != "a" || labels["dropped"] != "" {
			t.Errorf("the labels are %v", labels)
		}

		admin.remove(namespace)
		w.Apply().ExpectChanges(harness.Changes{
			"farrier_namespace_v1.a": harness.Create, "farrier_manifest.a": harness.Create, "farrier_labels.a": harness.Create, "farrier_rancher_secret.a": harness.Create,
		})
		if got := sandbox.Field(admin.get(kube.Core("ConfigMap", namespace.Name, "a")), "metadata", "labels", "patched"); got != "yes" {
			t.Errorf("the patched label is %v", got)
		}

		w.Destroy()
		if admin.get(namespace) != nil {
			t.Error("the namespace is still there")
		}
	})
}
