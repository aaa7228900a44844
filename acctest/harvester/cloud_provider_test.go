package harvester_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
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

// applyCloudProvider gives a workspace a lab of its own, and applies the resource with further arguments.
func applyCloudProvider(t *testing.T, w *harness.Workspace, arguments string) *lab {
	t.Helper()
	l := newLab(t, "v1.7.0")
	l.serve(w)
	w.Config(cloudProvider(byCredential + arguments))
	w.Apply()
	return l
}

func (l *lab) expectNoSecrets() {
	l.t.Helper()
	if left := l.secretsLeft(); len(left) > 0 {
		l.t.Errorf("destroy left %v", left)
	}
}

func TestOnlyTheFirstApplyWrites(t *testing.T) {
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
		expectAlive(t, "the delivered token", l.delivered(w, prodSecret).Token)
		if writes := l.writesDuring(func() { w.Apply().ExpectChanges(nil).ExpectNoWarnings() }); len(writes) > 0 {
			t.Errorf("an apply with nothing to do wrote %v", writes)
		}
	})
}

func TestDeletedObjectsAreRepairedWithTheSameBytesAndNoWarning(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := applyCloudProvider(t, w, "")
		first := l.delivered(w, prodSecret)

		server.Delete(t, rbac, "RoleBinding", l.namespace, l.namespace+"-prod")
		server.Delete(t, "v1", "Secret", l.namespace, prodSecret)
		w.Apply().ExpectChanges(sameBytes).ExpectText(`- "role_binding"`, `- "secret"`).ExpectNoWarnings()
		l.expectPresent("prod", all)
		if l.delivered(w, prodSecret) != first {
			t.Error("mending changed the kubeconfig")
		}
	})
}

func TestAnEditedKubeconfigIsRepairedWithAWarningOfTheRestart(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := applyCloudProvider(t, w, "")
		first := l.delivered(w, prodSecret)

		setSecretValue(t, l.namespace, prodSecret, "credential", "edited")
		w.Apply().ExpectChanges(newBytes).ExpectText(`- "secret.data.credential"`).ExpectWarning("will restart", "RKE2", "cloud-provider and CSI pods")
		if l.delivered(w, prodSecret) != first {
			t.Error("the edit was not undone")
		}
	})
}

// applyRotation applies the resource and rotates its token. It gives the credentials from before and after.
func applyRotation(t *testing.T, w *harness.Workspace) (l *lab, first, second harvester.Credential) {
	t.Helper()
	l = applyCloudProvider(t, w, "")
	first = l.delivered(w, prodSecret)
	w.Config(cloudProvider(byCredential + `rotate_when_changed = { at = "1" }`))
	w.Apply().ExpectChanges(newBytes).ExpectWarning("will restart", "The previous token stays valid")
	return l, first, l.delivered(w, prodSecret)
}

func TestARotationKeepsThePreviousTokenValidWhileTheAccountStays(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		_, first, second := applyRotation(t, w)
		expectAlive(t, "the previous token", first.Token)
		if second.Token == first.Token || w.Attr(prod, "previous_token_active") != true {
			t.Error("there is no new token beside the previous one")
		}

		w.Config(cloudProvider(byCredential + `rotate_when_changed = { at = "1" }` + "\nservice_account_name = \"other\""))
		if moved := w.Plan(); moved.Says("stays valid") {
			t.Errorf("the tokens of an account that is left do not stay valid:\n%s", moved.Text())
		}
	})
}

func TestThePreviousTokenIsRevokedWithoutNewBytesEvenWithoutAReviewOrARecord(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l, first, second := applyRotation(t, w)
		l.refuseReviews()
		server.Delete(t, "v1", "Secret", l.namespace, "farrier-record-"+string(server.Get(t, "v1", "Secret", l.namespace, prodSecret).GetUID()))
		w.Config(cloudProvider(byCredential + `rotate_when_changed = { at = "1" }` + "\nkeep_previous_token = false"))
		w.Apply().ExpectChanges(sameBytes).ExpectWarning("Could not tell")
		expectDead(t, "the previous token", first.Token)
		if l.delivered(w, prodSecret) != second || w.Attr(prod, "previous_token_active") != false {
			t.Error("revoking the previous token changed the kubeconfig")
		}

		w.Destroy()
		l.expectPresent("prod", none)
		l.expectNoSecrets()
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
