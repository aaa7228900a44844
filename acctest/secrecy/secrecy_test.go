// Package secrecy_test follows write-only values to where Kubernetes copies them. The harness fails a test as soon as
// one reaches a state, a plan or the output, so each test has only to show that the object was read.
package secrecy_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{Controllers: true, ExtraControllers: []string{"deployment-controller", "replicaset-controller", "statefulset-controller"}}, &cluster)
}

func providerFor(w *harness.Workspace, user sandbox.User) string {
	w.Secret("token", user.Token)
	return fmt.Sprintf("provider \"farrier\" {\n cluster {\n cluster_name = \"lab\"\n host = %q\n cluster_ca_certificate = %q\n token = var.token\n}\n}\n", cluster.Host, cluster.CA)
}

// listOf reads the objects of a kind into an output of its name.
func listOf(apiVersion, kind, namespace string) string {
	return fmt.Sprintf(`
data "farrier_resources" %[2]q {
  cluster     = "lab"
  api_version = %[1]q
  kind        = %[2]q
  namespace   = %[3]q
}
output %[2]q { value = jsonencode(data.farrier_resources.%[2]s.objects) }
`, apiVersion, kind, namespace)
}

func expectShown(t *testing.T, w *harness.Workspace, output, text string) {
	t.Helper()
	if shown := fmt.Sprint(w.Output(output)); !strings.Contains(shown, text) {
		t.Errorf("%s lacks %q: %s", output, text, shown)
	}
}

func workload(kind, namespace string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: web, namespace: %s}, spec: {selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: app, env: [{name: MODE, value: ordinary}]}]}}}}`, kind, namespace)
}

// leavePasswordInPods patches a Deployment and a StatefulSet with a write-only password until each has a pod with it.
func leavePasswordInPods(t *testing.T, w *harness.Workspace) (ns, password string) {
	t.Helper()
	ns, password = cluster.Namespace(t), w.Canary("password")
	cluster.Apply(t, workload("Deployment", ns)+"\n---\n"+workload("StatefulSet", ns))
	w.Configf(harness.Provider("lab", cluster)+`
resource "farrier_patch" "web" {
  for_each    = toset(["Deployment", "StatefulSet"])
  cluster     = "lab"
  api_version = "apps/v1"
  kind        = each.key
  namespace   = %q
  name        = "web"
  patch_wo    = { spec = { template = { spec = { containers = [{ name = "app", env = [{ name = "PASSWORD", value = var.password }] }] } } } }
}`, ns)
	w.Apply()
	sandbox.Eventually(t, "a pod of each with the password", func() bool {
		if pod := cluster.Get(t, "v1", "Pod", ns, "web-0"); pod != nil && !strings.Contains(fmt.Sprint(pod), password) {
			cluster.Delete(t, "v1", "Pod", ns, "web-0") // With no kubelet, a rolling update does not get that far.
		}
		return strings.Count(fmt.Sprint(cluster.List(t, "v1", "Pod", ns)), password) == 2
	})
	// The pods and the revisions outlive the patch.
	w.Destroy()
	return ns, password
}

func TestWhatIsMadeFromATemplateKeepsItsWriteOnlyValuesSecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password := leavePasswordInPods(t, w)
		reader := harness.New(t, w.CLI)
		reader.Forbid(password)
		reader.Config(harness.Provider("lab", cluster) + listOf("v1", "Pod", ns) + listOf("apps/v1", "ReplicaSet", ns) + listOf("apps/v1", "ControllerRevision", ns) + fmt.Sprintf(`
data "farrier_pod_v1" "typed" {
  cluster = "lab"
  metadata {
    name      = "web-0"
    namespace = %q
  }
}`, ns))
		reader.Apply().ExpectNoWarnings()
		for _, kind := range []string{"Pod", "ReplicaSet", "ControllerRevision"} {
			expectShown(t, reader, kind, "PASSWORD")
			expectShown(t, reader, kind, "ordinary")
		}
	})
}

func TestAReaderWhoMayNotSeeAPodsOwnerIsWarnedAndGetsNoSecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password := leavePasswordInPods(t, w)
		reader := harness.New(t, w.CLI)
		reader.Forbid(password)
		onlyPods := cluster.User(t, sandbox.Rule{Namespace: ns, Resources: []string{"pods"}, Verbs: []string{"list"}})
		reader.Config(providerFor(reader, onlyPods) + listOf("v1", "Pod", ns))
		reader.Apply().ExpectWarning("Possible secrets left out")
		expectShown(t, reader, "Pod", "PASSWORD")
	})
}

// expectOnlyTheUser reads a Secret from another state, once its companion is gone.
func expectOnlyTheUser(t *testing.T, cli tools.Tool, ns, name, password string) {
	t.Helper()
	sandbox.Eventually(t, "the end of the companions", func() bool { return len(cluster.List(t, "v1", "Secret", ns)) == 1 })
	reader := harness.New(t, cli)
	reader.Forbid(password)
	reader.Configf(harness.Provider("lab", cluster)+`
data "farrier_secret_v1" "it" {
  cluster = "lab"
  metadata {
    name      = %q
    namespace = %q
  }
}
output "data" {
  value     = jsonencode(data.farrier_secret_v1.it.data)
  sensitive = true
}`, name, ns)
	reader.Apply()
	expectShown(t, reader, "data", `{"user":"ordinary"}`)
}

func TestAWriteOnlyKeyOfARestoredSecretStaysSecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password := cluster.Namespace(t), w.Canary("password")
		w.Configf(harness.Provider("lab", cluster)+`
resource "farrier_manifest" "restored" {
  cluster     = "lab"
  manifest    = { apiVersion = "v1", kind = "Secret", metadata = { name = "restored", namespace = %[1]q }, stringData = { user = "ordinary" } }
  manifest_wo = { stringData = { password = var.password } }
}`, ns)
		w.Apply()
		cluster.Restore(t, cluster.Get(t, "v1", "Secret", ns, "restored"))
		expectOnlyTheUser(t, w.CLI, ns, "restored", password)
	})
}

func TestAWriteOnlyKeyThatADestroyKeptStaysSecret(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password := cluster.Namespace(t), w.Canary("password")
		cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: kept, namespace: %s}, stringData: {user: ordinary}}`, ns))
		w.Configf(harness.Provider("lab", cluster)+`
resource "farrier_patch" "kept" {
  cluster     = "lab"
  api_version = "v1"
  kind        = "Secret"
  namespace   = %[1]q
  name        = "kept"
  patch_wo    = { stringData = { password = var.password } }
  on_destroy  = "keep"
}`, ns)
		w.Apply()
		w.Destroy()
		expectOnlyTheUser(t, w.CLI, ns, "kept", password)
	})
}

// patchNamespace gives a Namespace a write-only label, and keeps the record in a Secret.
func patchNamespace(t *testing.T, w *harness.Workspace) (ns, password string) {
	t.Helper()
	ns, password = cluster.Namespace(t), w.Canary("password")
	cluster.Patch(t, "v1", "Namespace", "", ns, `{metadata: {labels: {mode: ordinary}}}`)
	w.Configf(harness.Provider("lab", cluster)+`
resource "farrier_patch" "it" {
  cluster             = "lab"
  api_version         = "v1"
  kind                = "Namespace"
  name                = %[1]q
  record_in           = "secret"
  companion_namespace = %[1]q
  patch_wo            = { metadata = { labels = { password = var.password } } }
}`, ns)
	w.Apply()
	// Another tool's apply goes through, and leaves the note where it is.
	cluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {more: x}}}`, ns))
	return ns, password
}

func TestAPatchWhoseRecordIsInASecretLeavesNoAnnotationAndNoTrace(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, _ := patchNamespace(t, w)
		if annotations := cluster.Get(t, "v1", "Namespace", "", ns).GetAnnotations(); len(annotations) > 0 {
			t.Errorf("the patch has left annotations: %v", annotations)
		}

		w.Destroy()
		if managers := fmt.Sprint(cluster.Get(t, "v1", "Namespace", "", ns).Object); strings.Contains(managers, "farrier") {
			t.Errorf("destroy has left a trace: %s", managers)
		}
	})
}

func TestAPatchThatLeavesNoAnnotationIsSecretToAReaderWhoCannotFindItsCompanion(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, password := patchNamespace(t, w)
		reader := harness.New(t, w.CLI)
		reader.Forbid(password)
		user := cluster.User(t, sandbox.Rule{Resources: []string{"namespaces"}, Verbs: []string{"get", "list"}})
		reader.Config(providerFor(reader, user) + listOf("v1", "Namespace", "") + fmt.Sprintf(`
import {
  to = farrier_manifest.imported
  id = "cluster=lab,apiVersion=v1,kind=Namespace,name=%[1]s"
}
resource "farrier_manifest" "imported" {
  cluster  = "lab"
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = %[1]q, labels = { mode = "ordinary", more = "x" } } }
}`, ns))
		reader.Apply()
		expectShown(t, reader, "Namespace", "ordinary")
	})
}
