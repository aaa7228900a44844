package nodes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/sshd"
	"terraform-provider-farrier/acctest/tools"
)

// machines starts one SSH server for all the example's machines. Its sudo only runs the command.
// Its kubeadm notes the token and registers the node with it, so a join works only while the token does.
func machines(t *testing.T) *sshd.Server {
	server := sshd.Start(t, "HostKeyAlgorithms ssh-ed25519") // the provisioner would not ask for the type of key that it knows
	server.WriteFile("sudo", "#!/bin/sh\ntest \"$1\" = -n && shift\nexec \"$@\"\n")
	server.WriteFile("admin.conf", cluster.Kubeconfig(cluster.Token))
	server.WriteFile("ca.crt", cluster.CA)
	server.WriteFile("kubeadm", fmt.Sprintf(`#!/bin/sh
endpoint=$2 token=$4 name=$8
echo "$token" >>tokens
test ! -e "broken-$name" || exit 1
printf '%s' "$name" | HOME=$PWD %s --kubeconfig /dev/null --server "https://$endpoint" --certificate-authority ca.crt --token "$token" create --raw /api/v1/nodes -f -
`, readyNode, shellescape.Quote(tools.Kubectl.Require(t))))
	cluster.PublishClusterInfo(t)
	cluster.Apply(t, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: register}, rules: [{apiGroups: [""], resources: [nodes], verbs: [create]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: register}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: register}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:bootstrappers:kubeadm:default-node-token"}]`)
	return server
}

func expectOrder(t *testing.T, result harness.Result, first, then string) {
	t.Helper()
	if i, j := strings.Index(result.Stdout, first), strings.Index(result.Stdout, then); i < 0 || j < i {
		t.Errorf("want %q and then %q:\n%s", first, then, result.Stdout)
	}
}

func TestTheWorkersExampleJoinsShrinksReplacesAndTearsDown(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		server, ns := machines(t), cluster.Namespace(t)
		control, first, second := sandbox.Name("control"), sandbox.Name("worker"), sandbox.Name("worker")
		machine := func(name, image string) map[string]any {
			return map[string]any{"name": name, "image": image, "host": sshd.Host, "port": server.Port, "host_key": server.HostKey.Public}
		}
		tokens := func() []string {
			noted, _ := os.ReadFile(filepath.Join(server.Dir, "tokens")) // there is none before the first join
			return strings.Fields(string(noted))
		}
		expectRevoked := func() {
			t.Helper()
			for _, token := range tokens() {
				w.Forbid(token[7:])
				if storedSecret(t, cluster, token) != "" {
					t.Errorf("the token %s outlived its run", token[:6])
				}
			}
		}
		w.Example("kubeadm-workers")
		w.Secret("ssh_private_key", server.Key.Private)
		w.Var("ssh_user", server.User)
		w.Var("kubeconfig_path", filepath.Join(server.Dir, "admin.conf"))
		w.Var("control_plane", machine(control, ""))
		w.Var("workers", []any{machine(first, "v1"), machine(second, "v1")})

		t.Log("the host is unknown at plan and still booting at apply, and one join fails")
		broken := server.WriteFile("broken-"+second, "")
		server.SetDown(true)
		plan := w.Plan()
		if server.Refused() != 0 {
			t.Error("the plan tried a host that was not known")
		}
		apply := w.Start("apply", plan.File)
		apply.Await("a connection", func() bool { return server.Refused() > 0 })
		server.SetDown(false)
		register(t, cluster, control)
		apply.Wait().ExpectError("remote-exec provisioner error")
		if len(tokens()) != 2 || !exists(t, "Node", "", first) {
			t.Fatalf("want two joins of which one worked, got %d", len(tokens()))
		}
		expectRevoked()

		t.Log("the next apply joins only that one")
		if err := os.Remove(broken); err != nil {
			t.Fatal(err)
		}
		w.Apply().ExpectChanges(harness.Changes{
			"terraform_data.join[1]": harness.Replace, "farrier_node.worker[0]": harness.Create, "farrier_node.worker[1]": harness.Create,
		})
		if !exists(t, "ConfigMap", "kube-system", "network-plugin") {
			t.Error("the YAML file was not applied")
		}
		w.ExpectEmptyPlan()

		t.Log("one machine is removed and the other replaced, each after its drain")
		runPod(t, first, ns, "one")
		runPod(t, second, ns, "two")
		old := w.Attr("farrier_node.worker[0]", "uid")
		w.Var("workers", []any{machine(first, "v2")})
		result := w.Apply()
		expectOrder(t, result, "farrier_node.worker[0]: Destruction complete", "terraform_data.worker[0]: Destroying")
		expectOrder(t, result, "farrier_node.worker[1]: Destruction complete", "terraform_data.worker[1]: Destroying")
		if exists(t, "Pod", ns, "one") || exists(t, "Pod", ns, "two") || exists(t, "Node", "", second) || w.Attr("farrier_node.worker[0]", "uid") == old {
			t.Error("a pod or an old node is left")
		}

		t.Log("a budget holds up the destroy, until the cluster is torn down")
		runPod(t, first, ns, "db")
		protect(t, ns, "db")
		mark := cluster.Mark(t)
		destroy := w.Start("destroy", "-auto-approve")
		evictions := func(n int) func() bool {
			return func() bool { return len(cluster.Since(t, mark).By(w.Agent).In(ns).Writes()) >= n }
		}
		destroy.Await("a refused eviction", evictions(2))
		server.Drop()
		mark = cluster.Mark(t)
		destroy.Await("evictions through a new connection", evictions(3))
		destroy.Interrupt()
		destroy.Wait().ExpectError(ns+"/db: a PodDisruptionBudget holds it", "keep-db")
		w.Attr("farrier_node.worker[0]")

		w.Var("tearing_down", true)
		w.Apply()
		w.Destroy()
		if exists(t, "Node", "", first) || !exists(t, "Node", "", control) || !exists(t, "Pod", ns, "db") || exists(t, "ConfigMap", "kube-system", "network-plugin") {
			t.Error("the destroy should delete the worker and the add-ons, and leave the control plane and the pod")
		}
		expectRevoked()
	})
}
