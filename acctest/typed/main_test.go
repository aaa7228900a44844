// Package typed_test checks the typed resources through the real CLIs, beside the real hashicorp/kubernetes provider.
package typed_test

import (
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
)

// Neither cluster has a kubelet or a workload controller, so a test that waits for a status writes that status itself.
var lab, other *sandbox.Sandbox

func TestMain(m *testing.M) {
	sandbox.Main(m, sandbox.Options{Controllers: true, ExtraControllers: []string{"persistentvolume-binder-controller"}}, &lab, &other)
}
