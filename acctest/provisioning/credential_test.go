package provisioning_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
)

const (
	harvesterCredential = "farrier_rancher_cloud_credential.harvester"
	awsCredential       = "farrier_rancher_cloud_credential.aws"

	bothCredentials = `
resource "farrier_rancher_cloud_credential" "harvester" {
  name                = "harvester-${var.name}"
  harvester_cluster   = var.harvester
  rotate_when_changed = var.rotation
}
resource "farrier_rancher_cloud_credential" "aws" {
  name        = "aws-${var.name}"
  description = "For the nodes"
  labels      = { team = "a" }
  driver      = "amazonec2"
  config      = var.aws
  config_wo   = { secretKey = var.secret_key }
}`
)

// credentialSecret gives the Secret behind a cloud credential's id, or nil.
func credentialSecret(t *testing.T, id any) *unstructured.Unstructured {
	t.Helper()
	namespace, name, _ := strings.Cut(id.(string), ":")
	return server.Get(t, "v1", "Secret", namespace, name)
}

func (l *rancherLab) expectKubeconfigTokens(t *testing.T, want ...any) {
	t.Helper()
	var got []any
	for _, token := range l.KubeconfigTokens() {
		got = append(got, token.Name)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the kubeconfig tokens (-want +got):\n%s", diff)
	}
}

func (l *rancherLab) configureCredentials(w *harness.Workspace) (secretKey string) {
	w.Var("name", sandbox.Name("credential"))
	w.Var("harvester", l.harvester.Name)
	w.Var("rotation", map[string]string{"n": "1"})
	w.Var("aws", map[string]string{"accessKey": "AKIA1", "defaultRegion": "eu-west-1"})
	w.Config(bothCredentials)
	return w.Canary("secret_key")
}

func TestAStandardUsersCredentialsLastAreRepairedInPlaceAndLeaveNoToken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		user := l.NewStandardUser()
		must(t, l.harvester.Grant(t.Context(), user))
		l.serve(w, user)
		secretKey := l.configureCredentials(w)
		w.WriteFile("guest.tf", `
resource "farrier_harvester_cloud_provider" "guest" {
  cloud_credential_id = farrier_rancher_cloud_credential.harvester.id
  namespace           = "`+l.namespace+`"
  guest_cluster_name  = var.name
}`)
		w.Apply()
		id, awsID, first := w.Attr(harvesterCredential, "id"), w.Attr(awsCredential, "id"), w.Attr(harvesterCredential, "token_name")
		l.expectKubeconfigTokens(t, first)
		if expiry := w.Attr(harvesterCredential, "expires_at"); expiry != nil || l.KubeconfigTokens()[0].TTL != 0 {
			t.Errorf("the token expires at %v", expiry)
		}
		w.ExpectEmptyPlan()

		l.RevokeToken(first.(string))
		server.Patch(t, "v1", "Secret", kube.CloudCredentialNamespace, credentialSecret(t, awsID).GetName(), `{stringData: {amazonec2credentialConfig-secretKey: edited}}`)
		w.Var("aws", map[string]string{"accessKey": "AKIA2"})
		w.Apply().ExpectText(`"token"`, "amazonec2credentialConfig-secretKey")
		l.expectKubeconfigTokens(t, w.Attr(harvesterCredential, "token_name"))
		want := map[string]string{"amazonec2credentialConfig-accessKey": "AKIA2", "amazonec2credentialConfig-secretKey": secretKey}
		if !cmp.Equal(want, kube.SecretData(credentialSecret(t, awsID))) || w.Attr(harvesterCredential, "id") != id {
			t.Error("the credentials were not repaired in place")
		}

		w.Destroy()
		l.expectKubeconfigTokens(t)
		if credentialSecret(t, id) != nil || credentialSecret(t, awsID) != nil {
			t.Error("destroy has left a credential")
		}
	})
}

func TestBeforeRancher212AnExpiringTokenIsRenewedAndAUsedCredentialStays(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		l.SetVersion("v2.11.3")
		l.serve(w, l.Admin)
		l.configureCredentials(w)
		w.Apply()
		first := w.Attr(harvesterCredential, "token_name").(string)

		l.Age(first, 21*24*time.Hour)
		w.Apply().ExpectChanges(harness.Changes{harvesterCredential: harness.Update}).ExpectText(`"expires_at"`)
		l.expectKubeconfigTokens(t, w.Attr(harvesterCredential, "token_name"))
		expiry, err := time.Parse(time.RFC3339, w.Attr(harvesterCredential, "expires_at").(string))
		if err != nil || time.Until(expiry) < 29*24*time.Hour {
			t.Errorf("the new token expires at %v, %v", expiry, err)
		}

		id, user := w.Attr(awsCredential, "id").(string), sandbox.Name("snapshots")
		server.Apply(t, `{apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {name: `+user+`, namespace: fleet-default},
			spec: {kubernetesVersion: v1.34.3+rke2r1, rkeConfig: {etcd: {s3: {cloudCredentialName: "`+id+`"}}}}}`)
		w.DestroyError(id + " was not deleted, because it is used by Cluster fleet-default/" + user)
		l.expectKubeconfigTokens(t)
		if credentialSecret(t, id) == nil {
			t.Error("the credential is gone")
		}
	})
}

func TestAKilledCreateOfACredentialIsTakenOverWithItsToken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		l.serve(w, l.Admin)
		w.Configf(`
resource "farrier_rancher_cloud_credential" "harvester" {
  name              = %q
  harvester_cluster = %q
}`, sandbox.Name("killed"), l.harvester.ID)
		var written atomic.Bool
		l.Intercept(func(reply http.ResponseWriter, req *http.Request, next http.Handler) {
			if req.Method != http.MethodPatch {
				next.ServeHTTP(reply, req)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), req)
			written.Store(true)
			<-req.Context().Done()
		})
		apply := w.Start("apply", "-auto-approve")
		apply.Await("the Secret's write", written.Load)
		apply.KillChildren()
		apply.Wait()
		l.Intercept(nil)
		left := l.KubeconfigTokens()[0].Name

		_, advice, _ := strings.Cut(w.ApplyError("already has an unused cloud credential").Text(), "FARRIER_RESUME=")
		w.Setenv("FARRIER_RESUME", strings.Fields(advice)[0])
		w.Apply()
		l.expectKubeconfigTokens(t, left)
		if got := w.Attr(harvesterCredential, "token_name"); got != left {
			t.Errorf("the state has the token %v", got)
		}
	})
}

func TestCredentialsComeFromRancher2AsTheyAreAndWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newRancher(t)
		l.addHarvester()
		l.serve(w, l.Admin)
		name, secretKey := sandbox.Name("moved"), sandbox.Name("secret-key-of-rancher2")
		w.Var("name", name)
		w.Var("old_key", secretKey)
		w.Var("kubeconfig", l.generateKubeconfig(t))
		w.Configf(`
resource "rancher2_cloud_credential" "harvester" {
  name = "harvester-${var.name}"
  harvester_credential_config {
    cluster_id         = %q
    cluster_type       = "imported"
    kubeconfig_content = var.kubeconfig
  }
}
resource "rancher2_cloud_credential" "aws" {
  name        = "aws-${var.name}"
  description = "For the nodes"
  labels      = { team = "a" }
  amazonec2_credential_config {
    access_key     = "AKIA1"
    secret_key     = var.old_key
    default_region = "eu-west-1"
  }
}`, l.harvester.ID)
		w.Apply()
		ids := []any{w.Attr("rancher2_cloud_credential.harvester", "id"), w.Attr("rancher2_cloud_credential.aws", "id")}
		content := func() []map[string]string {
			return []map[string]string{kube.SecretData(credentialSecret(t, ids[0])), kube.SecretData(credentialSecret(t, ids[1]))}
		}
		before, old := content(), l.KubeconfigTokens()[0].Name

		w.Var("harvester", l.harvester.Name)
		w.Var("rotation", map[string]string{"n": "1"})
		w.Var("aws", map[string]string{"accessKey": "AKIA1"})
		w.Var("secret_key", secretKey)
		w.Config(bothCredentials + `
moved {
  from = rancher2_cloud_credential.harvester
  to   = farrier_rancher_cloud_credential.harvester
}
moved {
  from = rancher2_cloud_credential.aws
  to   = farrier_rancher_cloud_credential.aws
}`)
		w.Apply().ExpectWarning("with the token "+old, "rotate_when_changed")
		expectNotInState(t, w, secretKey, old+":")
		w.ExpectEmptyPlan()
		if !cmp.Equal(before, content()) {
			t.Error("the move has changed a credential")
		}

		w.Run("state", "rm", harvesterCredential, awsCredential)
		const block = "\nimport {\n  to = %s\n  id = %q\n}"
		w.Configf(bothCredentials+block+block, harvesterCredential, ids[0], awsCredential, ids[1])
		w.Apply()
		expectNotInState(t, w, secretKey, old+":")
		if !cmp.Equal(before, content()) || w.Attr(awsCredential, "id") != ids[1] {
			t.Error("the import has changed a credential")
		}

		w.Var("rotation", map[string]string{"n": "2"})
		w.Apply().ExpectNoWarnings()
		l.expectKubeconfigTokens(t, w.Attr(harvesterCredential, "token_name"))
	})
}

// generateKubeconfig makes a kubeconfig for Harvester as the rancher2 provider's data source does.
func (l *rancherLab) generateKubeconfig(t *testing.T) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, l.URL+"/v3/clusters/"+l.harvester.ID+"?action=generateKubeconfig", nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+l.Admin.Token)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(l.CACert))
	reply, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}).RoundTrip(request)
	must(t, err)
	defer reply.Body.Close()
	var generated struct{ Config string }
	must(t, json.NewDecoder(reply.Body).Decode(&generated))
	return generated.Config
}
