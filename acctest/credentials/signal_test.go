package credentials_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

// heldRun is an apply whose provisioner holds a login, two Rancher tokens and a join token.
type heldRun struct {
	*harness.Command
	rancher   *standin.Rancher
	joinToken string // its id
}

func holdCredentials(t *testing.T, w *harness.Workspace) heldRun {
	t.Helper()
	r, note := newRancher(t, w), filepath.Join(t.TempDir(), "token-id")
	local.PublishClusterInfo(t)
	w.Secret("password", r.Admin.Password)
	w.Var("note", note)
	w.Config(loggedIn + `
ephemeral "farrier_rancher_token" "api" {}
ephemeral "farrier_cluster_credentials" "c" { cluster = "local" }
ephemeral "farrier_kubeadm_join" "j" { cluster = "local" }

resource "terraform_data" "consumer" {
  provisioner "local-exec" {
    command = "printf %.6s $JOIN > '${var.note}' && exec sleep 600"
    environment = {
      CONFIG = ephemeral.farrier_cluster_credentials.c.kubeconfig
      KEY    = ephemeral.farrier_rancher_token.api.token_key
      JOIN   = ephemeral.farrier_kubeadm_join.j.token
    }
  }
}`)
	run := heldRun{Command: w.Start("apply", "-auto-approve"), rancher: r}
	// The provisioner outlives a CLI that is killed alone.
	t.Cleanup(func() { run.SignalGroup(syscall.SIGKILL) })
	run.Await("the provisioner to start", func() bool {
		id, _ := os.ReadFile(note) // it is not there at first
		run.joinToken = string(id)
		return run.joinToken != ""
	})
	if open := run.open(t); open != 4 {
		t.Fatalf("the run holds %d credentials, want 4", open)
	}
	return run
}

func (r heldRun) open(t *testing.T) int {
	t.Helper()
	if local.Get(t, "v1", "Secret", "kube-system", "bootstrap-token-"+r.joinToken) != nil {
		return len(r.rancher.Tokens()) + 1
	}
	return len(r.rancher.Tokens())
}

func TestNoCredentialOutlivesARunThatASignalEnds(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGHUP) {
		// Under nohup the CLI would inherit that, and go on. A signal that is handled here has its default effect there.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for name, end := range map[string]func(heldRun){
		"SIGTERM to the group": func(run heldRun) { run.SignalGroup(syscall.SIGTERM) },
		"SIGHUP to the group":  func(run heldRun) { run.SignalGroup(syscall.SIGHUP) },
		"SIGKILL to the CLI":   func(run heldRun) { run.Signal(syscall.SIGKILL) },
		// A CLI that is stopped stands for one that is still at work when SIGKILL comes.
		"SIGTERM while the CLI is slow to end": func(run heldRun) { run.Signal(syscall.SIGSTOP); run.SignalGroup(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			harness.Run(t, func(t *testing.T, w *harness.Workspace) {
				run := holdCredentials(t, w)
				end(run)
				sandbox.Eventually(t, "the revocation of every credential", func() bool { return run.open(t) == 0 })
				run.SignalGroup(syscall.SIGKILL)
				run.Wait()
			})
		})
	}
}

func TestACreateThatSIGTERMMeetsOnItsWayReachesTheState(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, namespace := newRancher(t, w), local.Namespace(t)
		var written atomic.Bool
		release := make(chan struct{})
		r.Intercept(func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
			creates := request.Method != http.MethodGet && strings.Contains(request.URL.Path, "/configmaps") && !request.URL.Query().Has("dryRun")
			if !creates {
				next.ServeHTTP(reply, request)
				return
			}
			held := httptest.NewRecorder()
			next.ServeHTTP(held, request)
			written.Store(true)
			select {
			case <-release:
				_, _ = held.Body.WriteTo(reply)
			case <-request.Context().Done():
			}
		})
		w.Secret("password", r.Admin.Password)
		w.Configf(loggedIn+`
resource "farrier_manifest" "a" {
  cluster  = "local"
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a", namespace = %q } }
}`, namespace)

		apply := w.Start("apply", "-auto-approve")
		apply.Await("the write", written.Load)
		apply.SignalGroup(syscall.SIGTERM)
		apply.Await("the logout", func() bool { return len(r.Tokens()) == 0 })
		close(release)
		apply.Wait()
		w.ExpectEmptyPlan()
	})
}
