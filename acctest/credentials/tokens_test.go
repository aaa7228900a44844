package credentials_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/acctest/tools"
)

const loggedIn = `
provider "farrier" {
  rancher {
    username = "admin"
    password = var.password
  }
}
`

// configureConsumer runs a command with a login, an API token and a cluster's credentials.
func configureConsumer(t *testing.T, w *harness.Workspace, command string) (*standin.Rancher, *standin.Cluster) {
	t.Helper()
	r := newRancher(t, w)
	c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("tokens"), Server: local.Config()})
	w.Secret("password", r.Admin.Password)
	w.Var("cluster", c.Name)
	w.Var("command", command)
	w.Config(loggedIn + `
ephemeral "farrier_rancher_token" "api" {}

ephemeral "farrier_cluster_credentials" "c" {
  cluster        = var.cluster
  ttl            = "15m"
  wait_for_ready = terraform.applying
}

resource "terraform_data" "consumer" {
  triggers_replace = var.command
  provisioner "local-exec" {
    command = var.command
    environment = {
      CONFIG = ephemeral.farrier_cluster_credentials.c.kubeconfig
      KEY    = ephemeral.farrier_rancher_token.api.token_key
    }
  }
}`)
	return r, c
}

// expectRevoked requires that a run logged in, made both tokens and left none. Rancher had issued so many before it.
func expectRevoked(t *testing.T, r *standin.Rancher, issued int, after string) {
	t.Helper()
	if now := len(r.Issued()); now < issued+3 {
		t.Errorf("%s made only %d tokens", after, now-issued)
	}
	expectNoTokens(t, r, after)
}

func TestNoTokenOutlivesAPlanOrAnApplyThatUsesIt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		namespace := local.Namespace(t)
		r, _ := configureConsumer(t, w, `printf %s "$CONFIG" | `+tools.Kubectl.Require(t)+` --kubeconfig /dev/stdin -n `+namespace+` create configmap proof`)
		plan := w.Plan()
		expectRevoked(t, r, 0, "a plan")
		issued := len(r.Issued())
		plan.Apply()
		expectRevoked(t, r, issued, "an apply")
		if local.Get(t, "v1", "ConfigMap", namespace, "proof") == nil {
			t.Error("kubectl did nothing with the kubeconfig")
		}
	})
}

func TestNoTokenOutlivesAFailedApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, _ := configureConsumer(t, w, "exit 1")
		w.ApplyError("local-exec provisioner error")
		expectRevoked(t, r, 0, "a failed apply")
	})
}

func TestNoTokenOutlivesAnInterruptedApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		started := filepath.Join(t.TempDir(), "started")
		r, _ := configureConsumer(t, w, "touch '"+started+"' && exec sleep 600")
		apply := w.Start("apply", "-auto-approve")
		apply.Await("the provisioner to start", func() bool { _, err := os.Stat(started); return err == nil })
		if open := r.Tokens(); len(open) != 3 {
			t.Errorf("during the apply Rancher has %d tokens, want the login and two more", len(open))
		}
		apply.Interrupt()
		apply.Wait()
		expectRevoked(t, r, 0, "an interrupted apply")
	})
}

func TestEachTokenSaysWhatMadeItAndHasTheScopeAndLifeThatWereAskedFor(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, c := configureConsumer(t, w, "true")
		w.Apply()
		expectRevoked(t, r, 0, "an apply")
		for _, token := range r.Issued() {
			if !strings.Contains(token.Description, "Farrier") {
				t.Errorf("the description %q does not say what made the token", token.Description)
			}
			if strings.Contains(token.Description, "farrier_cluster_credentials") && (token.Cluster != c.ID || token.TTL.Minutes() != 15) {
				t.Errorf("the cluster's token is for %q and lasts %s", token.Cluster, token.TTL)
			}
		}
	})
}

func TestAnInterruptWhileRancherMakesTheTokenLeavesNone(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r := newRancher(t, w)
		var asked atomic.Bool
		r.Intercept(func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
			if request.Method != http.MethodPost {
				next.ServeHTTP(reply, request)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), request)
			asked.Store(true)
			<-request.Context().Done()
		})
		w.Config(`ephemeral "farrier_rancher_token" "api" {}`)
		plan := w.Start("plan")
		plan.Await("the token to be made", asked.Load)
		plan.Interrupt()
		plan.Wait()
		if len(r.Issued()) == 0 {
			t.Error("no token was made")
		}
	})
}

func TestTheRancher2ProviderRunsOnAnEphemeralToken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, name := newRancher(t, w), sandbox.Name("token")
		for _, variable := range []string{"RANCHER_URL", "RANCHER_TOKEN_KEY", "RANCHER_CA_CERTS"} {
			w.Unsetenv(variable)
		}
		r.Prepare(name, local.Config())
		w.Example("rancher-token")
		w.Var("name", name)
		w.Var("rancher_url", r.URL)
		w.Var("rancher_ca", r.CACert)
		w.Var("username", r.Admin.Username)
		w.Secret("password", r.Admin.Password)

		w.Apply()
		if c := r.Cluster(name); c == nil || w.Attr("rancher2_cluster_v2.this", "cluster_v1_id") != c.ID {
			t.Fatal("the rancher2 provider did not create the cluster")
		}
		// Here the rancher2 provider's refresh would fail with an ext.cattle.io token.
		r.SetVersion("v2.14.4")
		w.ExpectEmptyPlan()
		w.Destroy()
		if r.Cluster(name) != nil {
			t.Error("the cluster is still there")
		}
	})
}

func TestEphemeralCredentialsWorkOnTerraform110(t *testing.T) {
	t.Parallel()
	w := harness.New(t, tools.Terraform110)
	r := newRancher(t, w)
	w.Config(`ephemeral "farrier_cluster_credentials" "c" { cluster = "local" }`)
	w.Plan()
	if len(r.Issued()) != 1 {
		t.Errorf("got %d tokens, want one", len(r.Issued()))
	}
}
