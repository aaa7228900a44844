package kubeadm_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/lease"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/kubeadm"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{Controllers: true}, &cluster) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func admin() *kube.Client { return must(kube.New("lab", cluster.Config())) }

func realKubeadm(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), tools.Kubeadm.Require(t), args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	output, _ := cmd.CombinedOutput() // the callers judge by the output
	return string(output)
}

// discover runs a phase of "kubeadm join" that starts with discovery, and then fails
// for want of the right to read kubeadm-config, before it has touched this machine.
func discover(t *testing.T, endpoint, token, hash, limit string) string {
	t.Helper()
	dir := t.TempDir()
	config := filepath.Join(dir, "join.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, `
apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
nodeRegistration: {name: worker, criSocket: "unix://%s/none"}
controlPlane: {localAPIEndpoint: {advertiseAddress: 192.0.2.1}}
discovery: {bootstrapToken: {apiServerEndpoint: %q, token: %q, caCertHashes: [%q]}}
timeouts: {discovery: %s, kubernetesAPICall: 1s}
`, dir, endpoint, token, hash, limit), 0o600); err != nil {
		t.Fatal(err)
	}
	return realKubeadm(t, "join", "phase", "control-plane-prepare", "certs", "--config", config, "--v=2")
}

func TestTheRealKubeadmAcceptsTheTokenAndTheHash(t *testing.T) {
	cluster.PublishClusterInfo(t)
	token := kubeadm.NewToken()
	must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{}))
	discovery := must(kubeadm.Discover(t.Context(), admin()))
	sandbox.Eventually(t, "the signature", func() bool {
		return sandbox.Field(cluster.Get(t, "v1", "ConfigMap", "kube-public", "cluster-info"), "data", "jws-kubeconfig-"+token.ID) != nil
	})

	if output := discover(t, discovery.Endpoint, token.Text(), discovery.CACertHashes[0], "3m"); !strings.Contains(output, "TLS certificate validates against pinned roots") {
		t.Errorf("discovery failed:\n%s", output)
	}
	if output := discover(t, discovery.Endpoint, token.Text(), "sha256:"+strings.Repeat("0", 64), "3m"); !strings.Contains(output, "are pinned") {
		t.Errorf("discovery should have refused another hash:\n%s", output)
	}

	theirs := kubeadm.NewToken()
	printed := realKubeadm(t, "token", "create", theirs.Text(), "--print-join-command", "--kubeconfig", cluster.KubeconfigPath, "--config", initConfig(t, theirs))
	if want := discovery.JoinCommand(theirs); !strings.Contains(printed, want) {
		t.Errorf("kubeadm printed %q, and we %q", printed, want)
	}
	ours := cluster.Get(t, "v1", "Secret", "kube-system", "bootstrap-token-"+token.ID)
	for key, value := range sandbox.Field(cluster.Get(t, "v1", "Secret", "kube-system", "bootstrap-token-"+theirs.ID), "data").(map[string]any) {
		got := sandbox.Field(ours, "data", key)
		if differs := slices.Contains([]string{"token-id", "token-secret", "expiration", "description"}, key); got == nil || !differs && got != value {
			t.Errorf("data.%s = %v, but kubeadm writes %v", key, got, value)
		}
	}
	if listed := realKubeadm(t, "token", "list", "--kubeconfig", cluster.KubeconfigPath); !strings.Contains(listed, token.Text()) {
		t.Errorf("kubeadm does not list the token:\n%s", listed)
	}
}

// initConfig keeps kubeadm from looking for a container runtime, a network interface or a release.
func initConfig(t *testing.T, token kubeadm.Token) string {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "init.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, `
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: %q}]
nodeRegistration: {name: control, criSocket: "unix://%s/none"}
localAPIEndpoint: {advertiseAddress: 192.0.2.1}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
`, token.Text(), dir), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestATokenIsRecognisedByItsOwnerIDAndRevokedByItsTextAlone(t *testing.T) {
	token := kubeadm.NewToken()
	first := must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{}))
	second := must(kubeadm.Issue(t.Context(), admin(), token, 48*time.Hour, kubeadm.IssuedToken{OwnerID: first.OwnerID}))
	if first.UID != second.UID || !second.Expires.After(first.Expires) {
		t.Errorf("first %v, second %v", first, second)
	}
	for range 2 {
		if err := token.Revoke(t.Context(), admin()); err != nil {
			t.Fatal(err)
		}
	}
	if cluster.Get(t, "v1", "Secret", "kube-system", "bootstrap-token-"+token.ID) != nil {
		t.Error("the token is still there")
	}
}

func TestAnEqualTokenIsTakenOverOnlyWhenItsRunIsResumed(t *testing.T) {
	token := kubeadm.NewToken()
	old := must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{OwnerID: "owner-killed"}))
	refused, err := kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{})
	if err == nil || !strings.Contains(err.Error(), "FARRIER_RESUME=killed") || refused != (kubeadm.IssuedToken{}) {
		t.Fatalf("got %v, %v", refused, err)
	}

	t.Setenv(run.ResumeVariable, "killed")
	resumed := must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{}))
	if _, err := kubeadm.Issue(t.Context(), admin(), token, time.Hour, old); err == nil {
		t.Error("the former owner rewrote the token")
	}
	for _, issued := range []kubeadm.IssuedToken{old, resumed} {
		if err := issued.Revoke(t.Context(), admin()); err != nil {
			t.Fatal(err)
		}
		if valid := cluster.Get(t, "v1", "Secret", "kube-system", "bootstrap-token-"+token.ID) != nil; valid != (issued == old) {
			t.Errorf("after revoking %v, valid = %v", issued, valid)
		}
	}
}

func TestARestoredTokenIsNoDriftAndIsRevoked(t *testing.T) {
	token := kubeadm.NewToken()
	name := "bootstrap-token-" + token.ID
	issued := must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{}))
	backup := cluster.Get(t, "v1", "Secret", "kube-system", name)
	cluster.Delete(t, "v1", "Secret", "kube-system", name)
	backup.SetUID("")
	backup.SetResourceVersion("")
	must(admin().Create(t.Context(), backup, kube.WriteOptions{}))

	if drift := must(issued.Drift(t.Context(), admin())); drift != nil {
		t.Errorf("drift = %q", drift)
	}
	if err := issued.Revoke(t.Context(), admin()); err != nil || cluster.Get(t, "v1", "Secret", "kube-system", name) != nil {
		t.Errorf("the token was not revoked: %v", err)
	}
}

func TestSomeoneElsesTokenIsNeitherOverwrittenNorRevoked(t *testing.T) {
	token := kubeadm.NewToken()
	name := "bootstrap-token-" + token.ID
	old := must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{}))

	sameID := kubeadm.Token{ID: token.ID, Secret: kubeadm.NewToken().Secret}
	if _, err := kubeadm.Issue(t.Context(), admin(), sameID, time.Hour, kubeadm.IssuedToken{}); err == nil {
		t.Error("another resource's token was overwritten")
	}

	cluster.Delete(t, "v1", "Secret", "kube-system", name)
	theirs := cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, type: bootstrap.kubernetes.io/token,
metadata: {namespace: kube-system, name: %s}, stringData: {token-id: %q, token-secret: %q}}`, name, token.ID, token.Secret))
	_, err := kubeadm.Issue(t.Context(), admin(), token, time.Hour, old)
	if err == nil || !strings.Contains(err.Error(), "kubeadm token delete "+token.ID) || strings.Contains(err.Error(), token.Secret) {
		t.Errorf("error = %v", err)
	}
	if err1, err2 := old.Revoke(t.Context(), admin()), token.Revoke(t.Context(), admin()); err1 != nil || err2 != nil {
		t.Fatal(err1, err2)
	}
	if now := cluster.Get(t, "v1", "Secret", "kube-system", name); now == nil || now.GetResourceVersion() != theirs.GetResourceVersion() {
		t.Error("their Secret was changed")
	}
}

func TestEditsAndEarlyRevocationAreDriftButExpiryIsNot(t *testing.T) {
	token := kubeadm.NewToken()
	name := "bootstrap-token-" + token.ID
	issued := must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{}))
	expect := func(want ...string) {
		t.Helper()
		if got := must(issued.Drift(t.Context(), admin())); !slices.Equal(got, want) {
			t.Errorf("drift = %q, want %q", got, want)
		}
	}
	cluster.Patch(t, "v1", "Secret", "kube-system", name, "metadata: {labels: {team: a}}")
	expect()
	cluster.Patch(t, "v1", "Secret", "kube-system", name, "{stringData: {token-secret: 0123456789abcdef}, data: {expiration: null}}")
	expect("data.expiration", "data.token-secret")
	issued = must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, issued))
	expect()
	cluster.Delete(t, "v1", "Secret", "kube-system", name)
	expect("token")

	issued = must(kubeadm.Issue(t.Context(), admin(), token, time.Second, issued))
	sandbox.Eventually(t, "the token cleaner", func() bool { return cluster.Get(t, "v1", "Secret", "kube-system", name) == nil })
	expect()
}

func TestARecordFromANewerFarrierIsRefused(t *testing.T) {
	token := kubeadm.NewToken()
	issued := must(kubeadm.Issue(t.Context(), admin(), token, time.Hour, kubeadm.IssuedToken{}))
	cluster.Patch(t, "v1", "Secret", "kube-system", "bootstrap-token-"+token.ID,
		"data: {farrier-record: "+base64.StdEncoding.EncodeToString([]byte(`{"version": 2, "written": []}`))+"}")
	if _, err := issued.Drift(t.Context(), admin()); err == nil || !strings.Contains(err.Error(), "upgrade the provider") {
		t.Errorf("error = %v", err)
	}
}

func TestAUserWhoCouldNotRevokeATokenMakesNone(t *testing.T) {
	user := cluster.User(t, sandbox.Rule{Namespace: "kube-system", Resources: []string{"secrets"}, Verbs: []string{"get", "create"}})
	token := kubeadm.NewToken()
	_, err := kubeadm.Issue(t.Context(), must(kube.New("lab", cluster.ConfigFor(user.Token))), token, time.Hour, kubeadm.IssuedToken{})
	if !failure.Is(err, failure.Forbidden) || !strings.Contains(err.Error(), "may not delete secrets") {
		t.Errorf("error = %v", err)
	}
	if cluster.Get(t, "v1", "Secret", "kube-system", "bootstrap-token-"+token.ID) != nil {
		t.Error("the token was made")
	}
}

// The rules are the security guide's least rights.
func TestTheLeastPermissionsMakeATokenEvenAfterALostReply(t *testing.T) {
	cluster.PublishClusterInfo(t)
	onSecrets := func(verbs ...string) sandbox.Rule {
		return sandbox.Rule{Namespace: "kube-system", Resources: []string{"secrets"}, Verbs: verbs}
	}
	user := cluster.User(t, onSecrets("get", "create", "delete"), sandbox.Rule{Namespace: "kube-public", Resources: []string{"configmaps"}, Verbs: []string{"get"}})
	config := cluster.ConfigFor(user.Token)
	var lost atomic.Bool
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			reply, err := next.RoundTrip(request)
			if err == nil && strings.HasSuffix(request.URL.Path, "/secrets") && !lost.Swap(true) {
				return nil, errors.Join(io.ErrUnexpectedEOF, reply.Body.Close())
			}
			return reply, err
		})
	})
	client, ctx := must(kube.New("lab", config)), retry.WithBudget(t.Context(), sandbox.Patience)
	var book lease.Tracker
	token := must(kubeadm.PrepareJoin(ctx, client, time.Hour, &book)).Token

	cluster.Grant(t, user.Name, onSecrets("update"))
	renewed := must(kubeadm.Issue(ctx, client, kubeadm.NewToken(), time.Hour, kubeadm.IssuedToken{}))
	must(kubeadm.Issue(ctx, client, kubeadm.Token{ID: renewed.ID, Secret: token.Secret}, 2*time.Hour, renewed))
	if err := book.ReleaseAll(ctx); err != nil || !lost.Load() || cluster.Get(t, "v1", "Secret", "kube-system", "bootstrap-token-"+token.ID) != nil {
		t.Errorf("no reply was lost, or the token was not revoked: %v", err)
	}
}

func TestACommandQuotesWhatTheClusterAdvertises(t *testing.T) {
	discovery := kubeadm.Discovery{Endpoint: "[::1]:6443", CACertHashes: []string{"sha256:aa", "sha256:bb"}}
	want := "kubeadm join '[::1]:6443' --token abcdef.0123456789abcdef --discovery-token-ca-cert-hash sha256:aa --discovery-token-ca-cert-hash sha256:bb"
	if got := discovery.JoinCommand(kubeadm.Token{ID: "abcdef", Secret: "0123456789abcdef"}); got != want {
		t.Errorf("got %s", got)
	}
}

func TestATokenIsReadAsFilesHoldIt(t *testing.T) {
	for text, valid := range map[string]bool{
		"abcdef.0123456789abcdef": true, "\ufeffabcdef.0123456789abcdef\r\n": true,
		"": false, "ABCDEF.0123456789abcdef": false, "abcdef:0123456789abcdef": false, "abcdef.0123456789abcdef\nmore": false,
	} {
		if token, err := kubeadm.ParseToken(text); (err == nil) != valid || valid && token.Text() != "abcdef.0123456789abcdef" {
			t.Errorf("%q gave %v, %v", text, token, err)
		}
	}
}

func FuzzParseToken(f *testing.F) {
	f.Add("abcdef.0123456789abcdef\n")
	f.Add("abcdef.")
	f.Fuzz(func(t *testing.T, text string) {
		if token, err := kubeadm.ParseToken(text); err == nil && (!strings.Contains(text, token.Text()) || len(token.Text()) != 23) {
			t.Errorf("%q gave %v", text, token)
		}
	})
}
