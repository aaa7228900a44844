package provider_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sshd"
)

// gateway passes the requests that intercept does not answer on to the sandbox, as its administrator.
func gateway(t *testing.T, intercept func(http.ResponseWriter, *http.Request) (answered bool)) string {
	t.Helper()
	target, err := url.Parse(cluster.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(cluster.Config())
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			r.Header.Del("Authorization")
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// only gives a gateway that refuses every token but one.
func only(t *testing.T, token string) string {
	t.Helper()
	return gateway(t, func(w http.ResponseWriter, r *http.Request) bool {
		refused := r.Header.Get("Authorization") != "Bearer "+token
		if refused {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	})
}

func unverifiedKubeconfig(server, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: a, user: {%s}}]
`, server, user)
}

func readOn(clusters ...string) string {
	return fmt.Sprintf(`
data "farrier_resource" "on" {
  for_each    = toset(split(",", %q))
  cluster     = each.key
  api_version = "v1"
  kind        = "Namespace"
  metadata { name = "default" }
}`, strings.Join(clusters, ","))
}

func TestAPlanConnectsWhereverKubectlAndSSHWould(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		mine, spent, rotated := w.Canary("mine"), rand.Text(), rand.Text()
		idToken := "head." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 99999999999}`)) + "." + rand.Text()
		w.Forbid(spent, rotated, idToken)
		issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"token_endpoint": "http://%s", "access_token": "unused", "id_token": %q, "refresh_token": %q}`, r.Host, idToken, rotated)
		}))
		t.Cleanup(issuer.Close)
		oidc := w.WriteFile("oidc", unverifiedKubeconfig(only(t, idToken),
			fmt.Sprintf("auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: k8s, refresh-token: %s}}", issuer.URL, spent)))
		w.WriteFile("theirs", unverifiedKubeconfig(only(t, mine), fmt.Sprintf("tokenFile: %q", w.WriteFile("token", "theirs"))))
		w.WriteFile("plugin.sh", `echo "debug: $TOKEN" >&2
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$TOKEN"`)

		var throttled atomic.Bool
		busy := gateway(t, func(w http.ResponseWriter, _ *http.Request) bool {
			isFirst := !throttled.Swap(true)
			if isFirst {
				w.Header().Set("Retry-After", "5")
				w.WriteHeader(http.StatusTooManyRequests)
			}
			return isFirst
		})

		host := sshd.Start(t)
		w.Secret("key", host.Key.Private)
		w.WriteFile("known_hosts", fmt.Sprintf("@cert-authority * %s\n%s %s\n", sshd.NewKey(t).Public, sshd.Host, host.HostKey.Public))

		w.Config(fmt.Sprintf(`
provider "farrier" {
  cluster {
    cluster_name = "oidc"
    config_path  = "oidc"
  }
  cluster {
    cluster_name = "token"
    config_path  = "theirs"
    token        = var.mine
  }
  cluster {
    cluster_name = "exec"
    config_path  = "theirs"
    exec {
      api_version = "client.authentication.k8s.io/v1"
      command     = "sh"
      args        = ["plugin.sh"]
      env         = { TOKEN = var.mine }
    }
  }
  cluster {
    cluster_name = "busy"
    host         = %q
    insecure     = true
  }
  cluster {
    cluster_name = "ssh"
    ssh {
      host             = %q
      port             = %d
      user             = %q
      private_key      = var.key
      known_hosts_path = "known_hosts"
      kubeconfig_path  = %q
    }
  }
}`, busy, sshd.Host, host.Port, host.User, cluster.KubeconfigPath) + readOn("oidc", "token", "exec", "busy", "ssh"))

		w.Plan().ExpectNoWarnings()
		if saved, err := os.ReadFile(oidc); err != nil || !strings.Contains(string(saved), rotated) {
			t.Errorf("the kubeconfig lacks the new refresh token: %v", err)
		}
	})
}

func TestAConnectionThatFailsGivesItsReasonAndNoSecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		token := w.Canary("token")
		w.WriteFile("unverified", unverifiedKubeconfig(only(t, token), "token: "+token))
		w.WriteFile("broken", unverifiedKubeconfig(cluster.Host, "token: ["+token+"]"))
		w.WriteFile("plugin.sh", `echo "$TOKEN"; echo "the session $TOKEN has expired" >&2; exit 1`)
		w.Config(fmt.Sprintf(`
provider "farrier" {
  cluster {
    cluster_name = "verified"
    config_path  = "unverified"
    insecure     = false
  }
  cluster {
    cluster_name = "broken"
    config_path  = "broken"
  }
  cluster {
    cluster_name = "exec"
    config_path  = %q
    exec {
      api_version = "client.authentication.k8s.io/v1"
      command     = "sh"
      args        = ["plugin.sh"]
      env         = { TOKEN = var.token }
    }
  }
}`, cluster.KubeconfigPath) + readOn("verified", "broken", "exec"))
		w.PlanError("failed to verify certificate", "line 6: token must be a string", "the session (hidden) has expired")
	})
}
