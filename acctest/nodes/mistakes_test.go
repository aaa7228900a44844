package nodes_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sshd"
)

func TestBadArgumentsAreRefusedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(_ *testing.T, w *harness.Workspace) {
		w.Config(nodeConfig("lab", "Worker_1", `force_after = "10m"`+"\n"+`timeouts { delete = "5m" }`) + `
resource "farrier_kubeadm_token" "a" {
  cluster  = "lab"
  token_wo = "abcdef.0123456789abcdef"
  ttl      = "0"
}`)
		w.Try("validate").ExpectError("Invalid node name", "force_after would never be reached", "ttl must be a duration of 1s or more")
	})
}

func TestAMalformedTokenIsRefusedAtPlanWithoutBeingShown(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(_ *testing.T, w *harness.Workspace) {
		w.Canary("malformed")
		w.Config(harness.Provider("lab", cluster) + `
resource "farrier_kubeadm_token" "a" {
  cluster  = "lab"
  token_wo = var.malformed
}`)
		w.PlanError("token_wo is malformed", "kubeadm token generate")
	})
}

func TestMistakesInAnSSHBlockAreNamedAtPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		host := sshd.Start(t)
		w.Secret("key", host.Key.Private)
		var clusters, nodes string
		for name, mistake := range map[string]struct{ inCluster, key string }{
			"path":     {key: `"~/.ssh/id_ed25519"`},
			"stranger": {key: "var.key"},
			"mixed":    {key: "var.key", inCluster: `config_context = "admin"`},
		} {
			clusters += fmt.Sprintf(`
  cluster {
    cluster_name = %q
    %s
    ssh {
      host            = %q
      port            = %d
      private_key     = %s
      host_key        = %q
      kubeconfig_path = "admin.conf"
    }
  }`, name, mistake.inCluster, sshd.Host, host.Port, mistake.key, sshd.NewKey(t).Public)
			nodes += fmt.Sprintf("resource \"farrier_node\" %q {\n cluster = %[1]q\n name = \"a\"\n}\n", name)
		}
		w.Config("provider \"farrier\" {" + clusters + "\n}\n" + nodes)
		w.PlanError(`"path": ssh: private_key is not the text of a private key; if it is the path of one, use private_key_path`,
			`"stranger": ssh: the host key of`, "ssh-ed25519 SHA256:",
			`"mixed": with ssh, the address and the credentials come from the kubeconfig on that host`)
	})
}
