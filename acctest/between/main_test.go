// Package between_test runs farrier_absent, farrier_restart and terraform query through the real CLIs.
package between_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{}, &cluster) }

// workload is a manifest of a Deployment, a DaemonSet or a StatefulSet.
func workload(kind, namespace, name string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %s, namespace: %s, labels: {app: shop}}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}]}}}
`, kind, name, namespace)
}
