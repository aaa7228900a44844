package credentials_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/acctest/tools"
	"terraform-provider-farrier/internal/client/kubeconfig"
)

func TestEachWayOfNotBeingThereHasItsOwnMessage(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r := newRancher(t, w)
		r.SetSetting("auth-token-max-ttl-minutes", "30")
		empty := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("empty")})
		down := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("down"), Server: local.Config()})
		must(t, down.Disconnect(t.Context()))
		w.Configf(harness.Provider("lab", local)+`
ephemeral "farrier_cluster_credentials" "missing" {
  cluster        = "nowhere"
  wait_for_ready = true
}
ephemeral "farrier_cluster_credentials" "awaited" {
  cluster        = %q
  wait_for_ready = true
  timeouts { open = "1s" }
}
ephemeral "farrier_cluster_credentials" "empty" { cluster = %[1]q }
ephemeral "farrier_cluster_credentials" "down" { cluster = %q }
ephemeral "farrier_cluster_credentials" "declared" { cluster = "lab" }
ephemeral "farrier_cluster_registration" "declared" { cluster = "lab" }
`, empty.Name, down.Name)
		w.PlanError(
			"no cluster of that name or id", "rancher2_cluster_v2.x.id",
			"timed out after 1s; timeouts.open",
			"add a service_account block", "this needs one that Rancher manages",
		).ExpectWarning("is not yet provisioned", "is disconnected", "The token lasts 30m0s and not 1h0m0s")
	})
}

func TestBadArgumentsFailBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r := newRancher(t, w)
		w.Config(`
ephemeral "farrier_rancher_token" "days" { ttl = "2d" }
ephemeral "farrier_rancher_token" "zero" { ttl = "0s" }
ephemeral "farrier_rancher_token" "unnamed" { cluster = "" }
ephemeral "farrier_cluster_credentials" "short" {
  cluster = "local"
  ttl     = "5m"
  service_account { name = "deployer" }
}
ephemeral "farrier_cluster_registration" "node" {
  cluster = "local"
  roles   = ["master"]
  labels  = { zone = "a,b" }
  taints  = ["dedicated=gpu"]
}`)
		w.PlanError(`not "2d"`, `not "0s"`, "cluster string length must be at least 1", `ttl must be "10m" or more`, "service_account.namespace",
			`got: "master"`, `"a,b" has a comma`, `the taint "dedicated=gpu" is not`)
		if requests := r.Requests(); len(requests) > 0 {
			t.Errorf("Rancher was asked: %v", requests)
		}
	})
}

func TestAConnectionUnknownAtPlanGivesRealValuesAtApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		r, namespace, out := newRancher(t, w), local.Namespace(t), t.TempDir()
		c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("late")})
		w.Forbid(c.RegistrationToken)
		w.Secret("lab_token", local.Token)
		w.Configf(`
resource "terraform_data" "late" { input = { rancher = %q, lab = %q } }

provider "farrier" {
  rancher { api_url = terraform_data.late.output.rancher }
  cluster {
    cluster_name           = "lab"
    host                   = terraform_data.late.output.lab
    token                  = var.lab_token
    cluster_ca_certificate = %q
  }
}

ephemeral "farrier_rancher_token" "api" { cluster = "local" }
ephemeral "farrier_cluster_registration" "node" {
  cluster = %q
  roles   = ["worker", "etcd"]
  taints  = ["dedicated=gpu:NoSchedule", "spot:NoExecute"]
}
ephemeral "farrier_cluster_credentials" "account" {
  cluster = "lab"
  service_account {
    namespace = %q
    name      = "default"
  }
}

resource "terraform_data" "consumer" {
  provisioner "local-exec" {
    working_dir = %q
    command     = "printenv KEY >key; printenv JOIN >join; printenv CONFIG >config"
    environment = {
      KEY    = ephemeral.farrier_rancher_token.api.token_key
      JOIN   = ephemeral.farrier_cluster_registration.node.node_command
      CONFIG = ephemeral.farrier_cluster_credentials.account.kubeconfig
    }
  }
}`, r.URL, local.Host, local.CA, c.Name, namespace, out)
		plan := w.Plan()
		if len(r.Requests()) > 0 {
			t.Error("the plan reached Rancher")
		}
		plan.Apply()

		read := func(name string) string {
			content, err := os.ReadFile(filepath.Join(out, name))
			must(t, err)
			return strings.TrimSpace(string(content))
		}
		if issued := r.Issued(); len(issued) != 1 || issued[0].Cluster != "local" || !strings.Contains(read("key"), issued[0].Name+":") {
			t.Errorf("token_key is not the one scoped token of %v", issued)
		}
		if join := read("join"); !strings.Contains(join, c.RegistrationToken) || !strings.HasSuffix(join, " --etcd --worker --taints dedicated=gpu:NoSchedule --taints spot=:NoExecute") {
			t.Errorf("node_command is %s", join)
		}
		config, err := kubeconfig.Parse(read("config"))
		must(t, err)
		w.Forbid(config.AuthInfos["lab"].Token)
		whoami := exec.CommandContext(t.Context(), tools.Kubectl.Require(t), "--kubeconfig", filepath.Join(out, "config"), "--cache-dir", out, "auth", "whoami")
		if who, err := whoami.CombinedOutput(); err != nil || !strings.Contains(string(who), "system:serviceaccount:"+namespace+":default") {
			t.Errorf("the kubeconfig is that of %s: %v", who, err)
		}
	})
}
