package kube_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

const execVersion = "client.authentication.k8s.io/v1"

func withPlugin(script string, args ...string) *rest.Config {
	config := cluster.ConfigFor("")
	config.ExecProvider = &api.ExecConfig{APIVersion: execVersion, Command: "sh", Args: append([]string{"-c", script}, args...)}
	return config
}

// printing gives a plugin that prints a credential with each status in turn.
func printing(t *testing.T, statuses ...map[string]string) *rest.Config {
	t.Helper()
	var lines []byte
	for _, status := range statuses {
		line, err := json.Marshal(map[string]any{"apiVersion": execVersion, "kind": "ExecCredential", "status": status})
		must(t, err)
		lines = append(append(lines, line...), '\n')
	}
	path := filepath.Join(t.TempDir(), "credentials")
	must(t, os.WriteFile(path, lines, 0o600))
	return withPlugin(`echo >>"$0.runs"; sed -n "$(($(wc -l <"$0.runs")))p" "$0"`, path)
}

func whoAmI(ctx context.Context, client *kube.Client) (string, error) {
	body, err := client.Do(ctx, kube.Request{Method: http.MethodPost, Path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", Body: []byte("{}")})
	if err != nil {
		return "", err
	}
	var review struct {
		Status struct{ UserInfo struct{ Username string } }
	}
	err = json.Unmarshal(body, &review)
	return review.Status.UserInfo.Username, err
}

func expectUsers(t *testing.T, client *kube.Client, users ...string) {
	t.Helper()
	for _, want := range users {
		if got, err := whoAmI(t.Context(), client); err != nil || got != want {
			t.Fatalf("want %s, got %s, %v", want, got, err)
		}
	}
}

func TestAPluginRunsAgainOnlyForATokenThatIsRefused(t *testing.T) {
	user := cluster.User(t)
	config := printing(t, map[string]string{"token": "revoked"}, map[string]string{"token": user.Token})
	expectUsers(t, connect(t, config), user.Name, user.Name)
	// A third run would print nothing.
	expectUsers(t, connect(t, config), user.Name)
}

func TestAPluginsExpiredCertificateIsReplacedOnAnOpenConnection(t *testing.T) {
	first, second := cluster.ClientCertificate(t, "first"), cluster.ClientCertificate(t, "second")
	config := printing(t,
		map[string]string{"clientCertificateData": first.Certificate, "clientKeyData": first.Key, "expirationTimestamp": "2000-01-01T00:00:00Z"},
		map[string]string{"clientCertificateData": second.Certificate, "clientKeyData": second.Key})
	expectUsers(t, connect(t, config), "first", "second", "second")
}

func TestAPluginIsToldOfItsClusterOnRequest(t *testing.T) {
	config := withPlugin(`printf %s "$KUBERNETES_EXEC_INFO" | tr , '\n' | grep -v authority >&2; exit 1`)
	config.ExecProvider.ProvideClusterInfo = true
	_, err := whoAmI(t.Context(), connect(t, config))
	expectFailure(t, err, failure.Refused, fmt.Sprintf(`"server":%q`, cluster.Host), `"interactive":false`, execVersion)
}

func TestAFailingPluginsMessageIsShownWithoutASecret(t *testing.T) {
	for script, want := range map[string]string{
		`echo "Error: session expired; run login" >&2; exit 3`:                                                      "failed with exit status 3:\n\n  Error: session expired; run login",
		`echo '{"token": "s4711-0123456789ab"}' | tee /dev/stderr`:                                                  "printed no ExecCredential",
		`echo '{"status": {"token": "s4711"}}'`:                                                                     "printed no ExecCredential",
		`echo "bad key $KEY for $0 $1 $2" >&2; exit 1`:                                                              "bad key (hidden) for --client-",
		`echo "sent eyJhbGc.e4711.sig, Bearer 4711471147114711, ?id_token=4711" >&2; exit 1`:                        "sent (hidden), (hidden), ?id_(hidden)",
		`echo '{"apiVersion": "` + execVersion + `beta1", "kind": "ExecCredential", "status": {"token": "s4711"}}'`: "change its API version",
	} {
		config := withPlugin(script, "--client-secret=a4711", "--password", "b4711")
		config.ExecProvider.Env = []api.ExecEnvVar{{Name: "KEY", Value: "c4711"}}
		_, err := whoAmI(t.Context(), connect(t, config))
		if expectFailure(t, err, failure.Refused, want); strings.Contains(err.Error(), "4711") {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestAPluginThatCannotRunSaysWhy(t *testing.T) {
	config := withPlugin("")
	config.ExecProvider.Command, config.ExecProvider.InstallHint = filepath.Join(t.TempDir(), "missing"), "brew install it"
	_, err := whoAmI(t.Context(), connect(t, config))
	expectFailure(t, err, failure.Refused, "cannot start", "brew install it")

	for _, version := range []string{"client.authentication.k8s.io/v1alpha1", "v1", "a/b/c"} {
		config.ExecProvider.APIVersion = version
		_, err = kube.New("lab", config)
		expectFailure(t, err, failure.Refused, "use client.authentication.k8s.io/v1")
	}
}

func TestAHangingPluginEndsWithItsRequest(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := whoAmI(ctx, connect(t, withPlugin("exec sleep 600")))
	expectFailure(t, err, failure.Unreachable, "no answer from the exec plugin sh")
}
