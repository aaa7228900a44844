package harvester_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/task/ranchersecret"
)

func expectDrift(t *testing.T, plan harness.Plan, paths ...string) {
	t.Helper()
	for _, path := range paths {
		plan.ExpectText(fmt.Sprintf("- %q", path))
	}
}

func (l *lab) secretsLeft() (names []string) {
	for _, secret := range server.List(l.t, "v1", "Secret", l.namespace) {
		names = append(names, secret.GetName())
	}
	return names
}

const stable, fresh = "farrier_rancher_secret.stable", "farrier_rancher_secret.fresh"

// configureTwoSecrets gives a Secret without a version that holds var.password, and one with a version that holds var.key.
func configureTwoSecrets(t *testing.T, w *harness.Workspace) (l *lab, password, key string) {
	t.Helper()
	l = newLab(t, "v1.7.0")
	l.serve(w)
	w.Config(`
resource "farrier_rancher_secret" "stable" {
  namespace           = var.namespace
  name                = "stable"
  type                = "rke.cattle.io/auth-config"
  data_wo             = { username = "robot", password = var.password, auth = null }
  authorized_clusters = ["prod", "edge"]
}
resource "farrier_rancher_secret" "fresh" {
  namespace       = var.namespace
  name            = "fresh"
  labels          = { team = var.team }
  data_wo         = { key = var.key }
  data_wo_version = var.key_version
}`)
	w.Var("team", "a")
	w.Var("key_version", "1")
	return l, w.Canary("password"), w.Canary("key")
}

func (l *lab) expectValues(password, key string) {
	l.t.Helper()
	if secretValue(l.t, l.namespace, "stable", "password") != password || secretValue(l.t, l.namespace, "fresh", "key") != key {
		l.t.Fatal("the Secrets do not hold the values")
	}
}

func TestARancherSecretIsAuthorizedForItsClustersUntilItIsDestroyed(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l, password, key := configureTwoSecrets(t, w)
		w.Plan().Apply()
		l.expectValues(password, key)
		for _, name := range ranchersecret.AuthorizationAnnotations {
			if got := server.Get(t, "v1", "Secret", l.namespace, "stable").GetAnnotations()[name]; got != "edge,prod" {
				t.Errorf("%s is %q", name, got)
			}
		}
		if got := w.Attr(stable, "reference"); got != "secret://"+l.namespace+":stable" {
			t.Errorf("reference is %v", got)
		}

		w.Destroy()
		l.expectNoSecrets()
	})
}

func TestARancherSecretGetsANewValueOnlyWithoutAVersionOrWithANewOne(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l, _, key := configureTwoSecrets(t, w)
		w.Apply()
		stableRevision, freshRevision := w.Attr(stable, "revision"), w.Attr(fresh, "revision")

		// Another update leaves the versioned value alone.
		password := w.Canary("password")
		w.Canary("key")
		w.Var("team", "b")
		w.Apply()
		l.expectValues(password, key)
		if w.Attr(stable, "revision") == stableRevision || w.Attr(fresh, "revision") != freshRevision {
			t.Error("revision must change with a write of data_wo, and only then")
		}
		w.Canary("key")
		if writes := w.Requests(server, func() { w.ExpectEmptyPlan() }).Writes(); len(writes) > 0 {
			t.Errorf("the plan wrote %v", writes)
		}

		key = w.Canary("key")
		w.Var("key_version", "2")
		w.Apply().ExpectChanges(harness.Changes{fresh: harness.Update})
		l.expectValues(password, key)
	})
}

func TestDriftOfARancherSecretIsRepairedWithThePresentValues(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l, password, _ := configureTwoSecrets(t, w)
		w.Apply()

		edited := sandbox.Name("edited")
		w.Forbid(edited)
		setSecretValue(t, l.namespace, "fresh", "key", edited)
		server.Patch(t, "v1", "Secret", l.namespace, "stable", `{data: {password: null}, metadata: {annotations: {v2prov-secret-authorized-for-cluster: other}}}`)
		key := w.Canary("key")
		plan := w.ExpectPlan(harness.Changes{stable: harness.Update, fresh: harness.Update})
		expectDrift(t, plan, "data.key", "data.password")
		plan.ExpectText("v2prov-secret-authorized-for-cluster")
		plan.Apply()
		l.expectValues(password, key)
	})
}

func TestARefreshFindsTheRevisionOfAWriteWhoseStateWasLost(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	client := l.declared(server.Token).Client
	secret := ranchersecret.Secret{Namespace: l.namespace, Name: "a", Type: "Opaque", Data: map[string]string{"key": "first"}}
	saved, err := ranchersecret.Write(t.Context(), client, nil, secret)
	must(t, err)
	secret.Data["key"] = "second"
	lost, err := ranchersecret.Write(t.Context(), client, &saved.State, secret)
	must(t, err)
	seen, err := ranchersecret.Read(t.Context(), client, saved.State)
	if must(t, err); seen.State.Revision != lost.State.Revision || seen.State.Revision == saved.State.Revision {
		t.Errorf("the revision went from %s to %s, and a refresh says %s", saved.State.Revision, lost.State.Revision, seen.State.Revision)
	}
}

func TestSomeoneElsesSecretIsRefusedUntilItIsImported(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		theirs, ours := sandbox.Name("theirs"), w.Canary("value")
		w.Forbid(theirs)
		server.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: taken, namespace: %s}, stringData: {credential: %s}}`, l.namespace, theirs))
		const secret = `
resource "farrier_rancher_secret" "a" {
  namespace = var.namespace
  name      = "taken"
  data_wo   = { credential = var.value }
}`
		w.Config(secret + `
resource "farrier_harvester_cloud_provider" "a" {
  cloud_credential_id = var.credential
  namespace           = var.namespace
  guest_cluster_name  = "prod"
  secret_namespace    = var.namespace
  secret_name         = "taken"
}`)
		refused := w.ApplyError("did not create it; choose another name, or import it").ExpectWarning("Secret already exists")
		if len(refused.Errors()) != 2 || secretValue(t, l.namespace, "taken", "credential") != theirs || len(w.State().Resources) > 0 {
			t.Fatalf("both must refuse, and leave the Secret and the state alone:\n%s", refused.Text())
		}
		l.expectPresent("prod", none)

		w.Configf("import {\n to = farrier_rancher_secret.a\n id = \"cluster=local,%s/taken\"\n}\n%s", l.namespace, secret)
		w.Apply()
		if secretValue(t, l.namespace, "taken", "credential") != ours {
			t.Error("the imported Secret was not written")
		}
	})
}

func TestIgnoredDataLeavesThePlanEmptyAndAnotherUpdateWarnsOfIt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.7.0")
		l.serve(w)
		w.Canary("password")
		w.Var("team", "a")
		w.Config(`
resource "farrier_rancher_secret" "a" {
  namespace = var.namespace
  name      = "a"
  labels    = { team = var.team }
  data_wo   = { password = "\ufeff${var.password}\r\n", unset = null }
  lifecycle { ignore_changes = [data_wo] }
}`)
		w.Apply()
		password := w.Canary("password")
		w.ExpectEmptyPlan().ExpectNoWarnings()
		w.Var("team", "b")
		w.Apply().ExpectWarning("may write the present data_wo")
		if secretValue(t, l.namespace, "a", "password") != "\ufeff"+password+"\r\n" {
			t.Error("the Secret does not hold the value, byte for byte")
		}
	})
}
