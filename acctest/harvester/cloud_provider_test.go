package harvester_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/testcase"
	"terraform-provider-farrier/internal/task/harvester"
)

const (
	prod = "farrier_harvester_cloud_provider.prod"
	// restart stands for whatever restarts the guest's pods.
	restart    = "terraform_data.restart"
	prodSecret = "prod-harvester-cloud-provider"
)

// cloudProvider gives the resource with further arguments, and a dependent of its revision.
func cloudProvider(arguments string) string {
	return `
resource "farrier_harvester_cloud_provider" "prod" {
  namespace          = var.namespace
  secret_namespace   = var.namespace
  guest_cluster_name = "prod"
  ` + arguments + `
}
resource "terraform_data" "restart" {
  triggers_replace = farrier_harvester_cloud_provider.prod.revision
}
`
}

const byCredential = "cloud_credential_id = var.credential\n"

var (
	sameBytes = harness.Changes{prod: harness.Update}
	newBytes  = harness.Changes{prod: harness.Update, restart: harness.Replace}
)

func (l *lab) delivered(w *harness.Workspace, secret string) harvester.Credential {
	l.t.Helper()
	credential := parse(l.t, secretValue(l.t, l.namespace, secret, "credential"))
	w.Forbid(credential.Token)
	return credential
}

func TestThePlanWarnsOfNewBytesAndOfNothingElse(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		w.Config(cloudProvider(byCredential))
		var plan harness.Plan
		if writes := l.writesDuring(func() { plan = w.Plan() }); len(writes) > 0 {
			t.Errorf("the first plan wrote %v", writes)
		}
		plan.Apply().ExpectNoWarnings()
		first := l.delivered(w, prodSecret)
		expectAlive(t, "the delivered token", first.Token)
		if writes := l.writesDuring(func() { w.Apply().ExpectChanges(nil).ExpectNoWarnings() }); len(writes) > 0 {
			t.Errorf("an apply with nothing to do wrote %v", writes)
		}

		server.Delete(t, rbac, "RoleBinding", l.namespace, l.namespace+"-prod")
		server.Delete(t, "v1", "Secret", l.namespace, prodSecret)
		w.Apply().ExpectChanges(sameBytes).ExpectText(`- "role_binding"`, `- "secret"`).ExpectNoWarnings()
		if l.expectPresent("prod", all); l.delivered(w, prodSecret) != first {
			t.Error("mending changed the kubeconfig")
		}

		setSecretValue(t, l.namespace, prodSecret, "credential", "edited")
		w.Apply().ExpectChanges(newBytes).ExpectText(`- "secret.data.credential"`).ExpectWarning("will restart", "RKE2", "cloud-provider and CSI pods")
		if l.delivered(w, prodSecret) != first {
			t.Error("the edit was not undone")
		}

		w.Config(cloudProvider(byCredential + `rotate_when_changed = { at = "1" }`))
		w.Apply().ExpectChanges(newBytes).ExpectWarning("will restart", "The previous token stays valid")
		second := l.delivered(w, prodSecret)
		if expectAlive(t, "the previous token", first.Token); second.Token == first.Token || w.Attr(prod, "previous_token_active") != true {
			t.Error("there is no new token beside the previous one")
		}

		w.Config(cloudProvider(byCredential + `rotate_when_changed = { at = "1" }` + "\nservice_account_name = \"other\""))
		if moved := w.Plan(); moved.Says("stays valid") {
			t.Errorf("the tokens of an account that is left do not stay valid:\n%s", moved.Text())
		}

		l.refuseReviews()
		server.Delete(t, "v1", "Secret", l.namespace, "farrier-record-"+string(server.Get(t, "v1", "Secret", l.namespace, prodSecret).GetUID()))
		w.Config(cloudProvider(byCredential + `rotate_when_changed = { at = "1" }` + "\nkeep_previous_token = false"))
		w.Apply().ExpectChanges(sameBytes).ExpectWarning("Could not tell")
		if expectDead(t, "the previous token", first.Token); l.delivered(w, prodSecret) != second || w.Attr(prod, "previous_token_active") != false {
			t.Error("revoking the previous token changed the kubeconfig")
		}

		w.Destroy()
		l.expectPresent("prod", none)
		if left := l.secretsLeft(); len(left) > 0 {
			t.Errorf("destroy left %v", left)
		}
	})
}

func TestTheDashboardsKubeconfigIsImportedWithoutNewBytes(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.6.0")
		l.serve(w)
		text, err := l.obtain(l.asAdmin(), "pasted").Kubeconfig()
		must(t, err)
		text += "preferences: {}\n"
		server.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, type: secret, stringData: {credential: %q}, metadata: {name: harvesterconfigx, namespace: %s,
  annotations: {v2prov-secret-authorized-for-cluster: prod, v2prov-authorized-secret-deletes-on-cluster-removal: "true"}}}`, text, l.namespace))

		w.Config(cloudProvider(byCredential+`
  service_account_name = "pasted"
  secret_name          = "harvesterconfigx"
  rotate_when_changed  = { at = "1" }`) + fmt.Sprintf(`
import {
  to = farrier_harvester_cloud_provider.prod
  id = "cluster=%s,%[2]s/prod,secret=%[2]s/harvesterconfigx"
}`, l.credential, l.namespace))
		authorize := func(clusters string) {
			server.Patch(t, "v1", "Secret", l.namespace, "harvesterconfigx", `{metadata: {annotations: {v2prov-secret-authorized-for-cluster: "`+clusters+`"}}}`)
		}
		authorize("prod,staging")
		w.Plan().ExpectWarning("Other clusters will lose this Secret", "authorized for staging")
		authorize("prod")
		w.Apply().ExpectNoWarnings()
		w.ExpectEmptyPlan()
		annotations := server.Get(t, "v1", "Secret", l.namespace, "harvesterconfigx").GetAnnotations()
		if secretValue(t, l.namespace, "harvesterconfigx", "credential") != text || annotations["rke.cattle.io/object-authorized-for-clusters"] != "prod" {
			t.Errorf("the import must keep the bytes and add the annotation, and has %v", annotations)
		}
		w.Destroy()
		l.expectPresent("pasted", all)
	})
}

func TestAFailedCreateCanBeDestroyedAndAReplacementKeepsTheAccount(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		w.Config(cloudProvider(byCredential + "lifecycle { create_before_destroy = true }"))
		l.refuse("/v1/harvester/kubeconfig")
		w.ApplyError("not today")
		l.expectPresent("prod", [4]bool{true})

		l.Intercept(nil)
		if changes := w.Apply().Changes(); changes[prod] != harness.Replace {
			t.Fatalf("the failed create is not in the state: %v", changes)
		}
		l.expectPresent("prod", all)
		expectAlive(t, "the delivered token", l.delivered(w, prodSecret).Token)
		w.Destroy()
		l.expectPresent("prod", none)
	})
}

func TestBothResourcesAreImportedAsTheyWereCreated(t *testing.T) {
	t.Parallel()
	testcase.Run(t, func(t *testing.T, w *harness.Workspace) resource.TestCase {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		w.Canary("password")
		imported := func(address, id, key string) resource.TestStep {
			return resource.TestStep{
				ResourceName: address, ImportState: true, ImportStateId: id, ImportStateVerify: true, ImportStateVerifyIdentifierAttribute: key,
				ImportStateVerifyIgnore: []string{"owner_id"}, // An import draws its own.
			}
		}
		return resource.TestCase{
			Steps: []resource.TestStep{
				{
					Config: `
resource "farrier_harvester_cloud_provider" "prod" {
  cloud_credential_id = var.credential
  namespace           = var.namespace
  guest_cluster_name  = var.namespace
  server              = "https://harvester.example.com:6443"
}
resource "farrier_rancher_secret" "registry" {
  name                = var.namespace
  data_wo             = { password = var.password }
  data_wo_version     = "1"
  authorized_clusters = ["prod"]
  labels              = { team = "a" }
}`,
					Check: resource.TestCheckResourceAttr(prod, "machine_selector_config",
						"cloud-provider-config: secret://fleet-default:"+l.namespace+"-harvester-cloud-provider\ncloud-provider-name: harvester\n"),
				},
				imported(prod, fmt.Sprintf("cluster=%s,%[2]s/%[2]s", l.credential, l.namespace), "guest_cluster_name"),
				imported("farrier_rancher_secret.registry", "cluster=local,fleet-default/"+l.namespace, "name"),
			},
		}
	})
}
