// Package between_test runs farrier_absent, farrier_restart and terraform query through the real CLIs.
package between_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{}, &cluster) }

// freshShop copies an example, and in the named files replaces the namespace shop with one of the test's own.
func freshShop(t *testing.T, w *harness.Workspace, example string, files ...string) (namespace string) {
	t.Helper()
	namespace = cluster.Namespace(t)
	w.Example(example)
	for _, name := range files {
		w.WriteFile(name, strings.ReplaceAll(readFile(t, w, name), `"shop"`, strconv.Quote(namespace)))
	}
	return namespace
}

func readFile(t *testing.T, w *harness.Workspace, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(w.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// workload is a manifest of a Deployment, a DaemonSet or a StatefulSet.
func workload(kind, namespace, name string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %s, namespace: %s, labels: {app: shop}}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}]}}}
`, kind, name, namespace)
}
