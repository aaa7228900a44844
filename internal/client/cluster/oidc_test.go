package cluster

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"terraform-provider-farrier/internal/client/kube"
)

// issuer takes each refresh token once, and replaces it with one that has a further +. Its id tokens are expired at once,
// and end in the refresh token that bought them. As an API server, it answers with that end.
func issuer(t *testing.T) *httptest.Server {
	t.Helper()
	var used sync.Map
	expired := base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 1}`))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"token_endpoint": "https://%s/token"}`, r.Host)
		case "/token":
			refresh := r.FormValue("refresh_token")
			if _, again := used.LoadOrStore(refresh, true); again {
				http.Error(w, "already claimed: "+refresh, http.StatusBadRequest)
				return
			}
			fmt.Fprintf(w, `{"access_token": "unused", "id_token": "head.%s.%s", "refresh_token": "%[2]s+"}`, expired, refresh)
		default:
			fmt.Fprint(w, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer head."+expired+"."))
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// oidcKubeconfig has the contexts ann, ann-again and bob, all at one address.
func oidcKubeconfig(server *httptest.Server) string {
	ca := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n",
		base64.StdEncoding.EncodeToString(server.Certificate().Raw)))
	return fmt.Sprintf(`
apiVersion: v1
kind: Config
clusters: [{name: lab, cluster: {server: %[1]q, certificate-authority-data: %[2]s}}]
contexts:
- {name: ann, context: {cluster: lab, user: ann}}
- {name: ann-again, context: {cluster: lab, user: ann}}
- {name: bob, context: {cluster: lab, user: bob}}
users:
- {name: ann, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %[1]q, idp-certificate-authority-data: %[2]s, client-id: k8s, refresh-token: of-ann}}}}
- {name: bob, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %[1]q, idp-certificate-authority-data: %[2]s, client-id: k8s, refresh-token: of-bob}}}}
`, server.URL, ca)
}

// presented connects anew, and gives the end of the id token that the server sees.
func presented(ctx context.Context, connection Connection) (string, error) {
	config, err := connection.restConfig()
	if err != nil {
		return "", err
	}
	client, err := kube.New("lab", config)
	if err != nil {
		return "", err
	}
	body, err := client.Do(ctx, kube.Request{Method: http.MethodGet, Path: "/version"})
	return string(body), err
}

func expectEachUsersOwnTokens(ctx context.Context, t *testing.T, connection Connection) {
	t.Helper()
	for _, step := range [][2]string{{"ann", "of-ann"}, {"bob", "of-bob"}, {"ann-again", "of-ann+"}} {
		connection.ConfigContext = step[0]
		if got, err := presented(ctx, connection); err != nil || got != step[1] {
			t.Fatalf("%s presents %q: %v", step[0], got, err)
		}
	}
}

func TestEachOIDCUsersRefreshedTokensGoBackIntoItsFile(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "first"), filepath.Join(t.TempDir(), "second")
	const withoutUsers = "# mine\napiVersion: v1\nkind: Config\n"
	for path, text := range map[string]string{first: withoutUsers, second: oidcKubeconfig(issuer(t))} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var warnings kube.Warnings
	expectEachUsersOwnTokens(warnings.Collect(t.Context()), t, Connection{ConfigPaths: []string{first, second}})

	untouched, _ := os.ReadFile(first)
	saved, _ := os.ReadFile(second)
	hasBoth := strings.Contains(string(saved), "refresh-token: of-ann++\n") && strings.Contains(string(saved), "refresh-token: of-bob+\n")
	if !hasBoth || string(untouched) != withoutUsers || len(warnings.All()) > 0 {
		t.Errorf("the files have\n%s\n%s\nand the warnings are %v", untouched, saved, warnings.All())
	}
}

func TestARefreshTokenThatTextCannotTakeIsUsedAndWarnedOf(t *testing.T) {
	var warnings kube.Warnings
	text := oidcKubeconfig(issuer(t))
	expectEachUsersOwnTokens(warnings.Collect(t.Context()), t, Connection{Kubeconfig: text})
	if all := fmt.Sprint(warnings.All()); !strings.Contains(all, "config_path") || strings.Contains(all, "of-ann") {
		t.Errorf("the warnings are %s", all)
	}

	// Other settings make it another login, as in the next run.
	_, err := presented(t.Context(), Connection{Kubeconfig: strings.ReplaceAll(text, "client-id: k8s", "client-id: next"), ConfigContext: "ann"})
	if err == nil || !strings.Contains(err.Error(), "log in again") || !strings.Contains(err.Error(), "already claimed: (hidden)") {
		t.Errorf("with the spent token: %v", err)
	}
}

func TestARemovedAuthProviderNamesItsSuccessor(t *testing.T) {
	for name, want := range map[string]string{"gcp": "gke-gcloud-auth-plugin", "azure": "kubelogin", "other": "only oidc"} {
		text := strings.Replace(oidcKubeconfig(issuer(t)), "name: oidc", "name: "+name, 1)
		if _, err := presented(t.Context(), Connection{Kubeconfig: text, ConfigContext: "ann"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
