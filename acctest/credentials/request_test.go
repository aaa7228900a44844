package credentials_test

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

const certificates, requestKind = "certificates.k8s.io/v1", "CertificateSigningRequest"

func expectSigned(t *testing.T, text any, user string) {
	t.Helper()
	block, _ := pem.Decode(fmt.Append(nil, text))
	if block == nil {
		t.Fatalf("no certificate: %v", text)
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	roots := x509.NewCertPool()
	if roots.AppendCertsFromPEM([]byte(local.CA)); err == nil {
		_, err = certificate.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	}
	if err != nil || certificate.Subject.CommonName != user {
		t.Errorf("the certificate is not the cluster's for %s: %v", user, err)
	}
}

func expectToken(t *testing.T, token any, namespace string, audiences ...string) {
	t.Helper()
	body, err := local.Do(t.Context(), http.MethodPost, "/apis/authentication.k8s.io/v1/tokenreviews",
		map[string]any{"spec": map[string]any{"token": token, "audiences": audiences}})
	var review struct {
		Status struct{ User struct{ Username string } }
	}
	if err == nil {
		err = json.Unmarshal(body, &review)
	}
	if err != nil || review.Status.User.Username != "system:serviceaccount:"+namespace+":default" {
		t.Errorf("the token is that of %q: %v", review.Status.User.Username, err)
	}
}

func expectNoRequests(t *testing.T, prefix string) {
	t.Helper()
	for _, request := range local.List(t, certificates, requestKind, "") {
		if strings.HasPrefix(request.GetName(), prefix) {
			t.Errorf("the request %s is left", request.GetName())
		}
	}
}

func expectEqual(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func providers() string {
	return harness.Provider("lab", local) + fmt.Sprintf("provider \"kubernetes\" { config_path = %q }\n", local.KubeconfigPath)
}

// ours fills in a fixture for Farrier. In a fixture X_ stands for the provider's prefix, ON for the cluster argument,
// and NAME for a namespace, which is also the name of whatever has none.
func ours(fixture, name string) string {
	return strings.NewReplacer("X_", "farrier_", " ON\n", " cluster = \"lab\"\n", "NAME", name).Replace(fixture)
}

func theirs(fixture, name string) string {
	return strings.NewReplacer("X_", "kubernetes_", " ON\n", "\n", "NAME", name).Replace(fixture)
}

const requests = `
resource "X_token_request_v1" "it" {
  ON
  metadata {
    name      = "default"
    namespace = "NAME"
  }
}
resource "X_certificate_signing_request_v1" "it" {
  ON
  metadata { generate_name = "NAME-" }
  spec {
    request     = var.request
    signer_name = "kubernetes.io/kube-apiserver-client"
    usages      = ["client auth", "digital signature"]
  }
}`

// credentialsOf gives the token and the certificate of one provider's requests.
func credentialsOf(w *harness.Workspace, prefix string) []any {
	return []any{w.Attr(prefix+"token_request_v1.it", "token"), w.Attr(prefix+"certificate_signing_request_v1.it", "certificate")}
}

func TestRequestsGiveWorkingCredentialsAndWarnThatTheyAreStored(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := local.Namespace(t)
		w.Var("request", sandbox.SigningRequest(t, "first"))
		fresh := strings.NewReplacer(`"it"`, `"fresh"`, "_signing_request_v1", "_signing_request", `"NAME"
  }`, `"NAME"
  }
  spec { audiences = ["vault"] }`).Replace(requests)
		w.Config(providers() + theirs(requests, name) + ours(fresh, name))
		w.Apply().ExpectWarning("Credential stored in the state", `ephemeral "farrier_token_request_v1"`)
		expectToken(t, w.Attr("farrier_token_request_v1.fresh", "token"), name, "vault")
		expectSigned(t, w.Attr("farrier_certificate_signing_request.fresh", "certificate"), "first")
		expectEqual(t, "the token's id", w.Attr("kubernetes_token_request_v1.it", "id"), w.Attr("farrier_token_request_v1.fresh", "id"))
		w.ExpectEmptyPlan()
		expectNoRequests(t, name)
	})
}

func TestHashicorpsCredentialsSurviveAMove(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := local.Namespace(t)
		w.Var("request", sandbox.SigningRequest(t, "first"))
		w.Config(providers() + theirs(requests, name))
		w.Apply()
		issued := credentialsOf(w, "kubernetes_")

		w.Config(providers() + ours(requests, name) + `
moved {
  from = kubernetes_token_request_v1.it
  to   = farrier_token_request_v1.it
}
moved {
  from = kubernetes_certificate_signing_request_v1.it
  to   = farrier_certificate_signing_request_v1.it
}`)
		w.Apply().ExpectText("0 added, 2 changed, 0 destroyed")
		expectEqual(t, "the moved credentials", issued, credentialsOf(w, "farrier_"))
		w.ExpectEmptyPlan()
	})
}

func TestAChangedRequestGetsANewCredential(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := local.Namespace(t)
		w.Var("request", sandbox.SigningRequest(t, "first"))
		w.Config(providers() + ours(requests, name))
		w.Apply()
		issued := credentialsOf(w, "farrier_")

		// The token's cluster gets another name, and the certificate another request.
		w.Var("request", sandbox.SigningRequest(t, "second"))
		w.Config("provider \"farrier\" {\n" + harness.Cluster("lab", local) + harness.Cluster("alias", local) + "}\n" +
			strings.Replace(ours(requests, name), `"lab"`, `"alias"`, 1))
		changes := w.Apply().Changes()
		expectEqual(t, "the actions", []any{harness.Update, harness.Replace},
			[]any{changes["farrier_token_request_v1.it"], changes["farrier_certificate_signing_request_v1.it"]})
		expectSigned(t, w.Attr("farrier_certificate_signing_request_v1.it", "certificate"), "second")
		expectToken(t, w.Attr("farrier_token_request_v1.it", "token"), name)
		if credentialsOf(w, "farrier_")[0] == issued[0] {
			t.Error("the token is still the old cluster's")
		}
		expectNoRequests(t, name)
		w.Destroy()
	})
}

// manualRequest is a request for var.request that a person must answer.
const manualRequest = `
resource "X_certificate_signing_request_v1" "it" {
  ON
  auto_approve = false
  metadata { name = "NAME" }
  spec {
    request     = var.request
    signer_name = "kubernetes.io/kube-apiserver-client"
    usages      = ["client auth"]
  }
}
`

// startManualRequest starts an apply, and returns once its request is pending.
func startManualRequest(t *testing.T, w *harness.Workspace, name string) *harness.Command {
	t.Helper()
	w.Var("request", sandbox.SigningRequest(t, "manual"))
	w.Config(providers() + ours(manualRequest, name))
	applying := w.Start("apply", "-auto-approve")
	applying.Await("the request", func() bool { return local.Get(t, certificates, requestKind, "", name) != nil })
	return applying
}

func answer(t *testing.T, verb, name string) {
	t.Helper()
	if _, err := local.Kubectl(t, "certificate", verb, name); err != nil {
		t.Fatal(err)
	}
}

func TestADeniedRequestFailsTheApplyAndIsDeleted(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("manual")
		applying := startManualRequest(t, w, name)
		answer(t, "deny", name)
		applying.Wait().ExpectError("is Denied")
		expectNoRequests(t, name)
	})
}

func TestTheRequestOfAKilledRunIsTakenUpByTheNext(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("manual")
		applying := startManualRequest(t, w, name)
		applying.Kill()
		applying.Wait()

		answer(t, "approve", name)
		w.Apply()
		expectSigned(t, w.Attr("farrier_certificate_signing_request_v1.it", "certificate"), "manual")
		expectNoRequests(t, name)
	})
}

func TestSomeoneElsesRequestIsRefusedUntilItIsImported(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, request := sandbox.Name("manual"), sandbox.SigningRequest(t, "manual")
		w.Var("request", request)
		local.Apply(t, fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {request: %s, signerName: kubernetes.io/kube-apiserver-client, usages: [client auth]}}`,
			certificates, requestKind, name, base64.StdEncoding.EncodeToString([]byte(request))))
		config := providers() + ours(manualRequest, name)
		w.Config(config)
		w.ApplyError("has another CertificateSigningRequest")

		answer(t, "approve", name)
		sandbox.Eventually(t, "the signer", func() bool {
			return sandbox.Field(local.Get(t, certificates, requestKind, "", name), "status", "certificate") != nil
		})
		w.Config(config + fmt.Sprintf("import {\n to = farrier_certificate_signing_request_v1.it\n id = \"cluster=lab,%s\"\n}\n", name))
		w.Apply().ExpectText("1 imported, 0 added")
		expectSigned(t, w.Attr("farrier_certificate_signing_request_v1.it", "certificate"), "manual")
	})
}

func TestEphemeralRequestsGiveWorkingCredentialsAndStoreNothing(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := local.Namespace(t)
		local.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: anchor, namespace: %s}}", name))
		w.Var("request", sandbox.SigningRequest(t, "brief"))
		// The connection is unknown at plan, which gets placeholders, and only apply gets the credentials.
		w.Config(fmt.Sprintf(`
resource "terraform_data" "kubeconfig" { input = %q }
provider "farrier" {
  cluster {
    cluster_name = "lab"
    config_path  = terraform_data.kubeconfig.output
  }
}`, local.KubeconfigPath) + ours(`
ephemeral "X_token_request_v1" "it" {
  ON
  metadata {
    name      = "default"
    namespace = "NAME"
  }
  spec {
    audiences = ["vault"]
    bound_object_ref {
      api_version = "v1"
      kind        = "Secret"
      name        = "anchor"
    }
  }
}
ephemeral "X_certificate_signing_request_v1" "it" {
  ON
  metadata { name = "NAME" }
  spec {
    request            = var.request
    signer_name        = "kubernetes.io/kube-apiserver-client"
    usages             = ["client auth"]
    expiration_seconds = 600
  }
}
ephemeral "X_token_request_v1" "plain" {
  ON
  metadata {
    name      = "default"
    namespace = "NAME"
  }
  spec { expiration_seconds = 600 }
}
resource "X_secret_v1" "it" {
  ON
  metadata {
    name      = "out"
    namespace = "NAME"
  }
  data_wo_revision = 1
  data_wo = {
    token       = ephemeral.X_token_request_v1.it.token
    seconds     = ephemeral.X_token_request_v1.it.spec.expiration_seconds + 0
    audience    = ephemeral.X_token_request_v1.plain.spec.audiences[0]
    certificate = ephemeral.X_certificate_signing_request_v1.it.certificate
  }
}`, name))
		var plan harness.Plan
		expectEqual(t, "the requests of the plan", 0, len(w.Requests(local, func() { plan = w.Plan() })))
		plan.Apply()
		value := func(key string) string {
			text, _ := base64.StdEncoding.DecodeString(fmt.Sprint(sandbox.Field(local.Get(t, "v1", "Secret", name, "out"), "data", key)))
			return string(text)
		}
		expectToken(t, value("token"), name, "vault")
		expectEqual(t, "the granted time", "3600", value("seconds"))
		expectSigned(t, value("certificate"), "brief")
		expectNoRequests(t, name)
		w.Forbid(value("token"))
	})
}
