// Package testcase runs terraform-plugin-testing's test cases in the harness:
// under each CLI, against the real provider binary, and through the leak check.
//
// It is apart from package harness so that other tests need not link that library.
package testcase

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/tools"
)

// Run runs the case that build returns, once for each CLI. build sets variables and secrets on the workspace;
// the steps' Config gets the same additions as a workspace's, and the case names no providers.
func Run(t *testing.T, build func(t *testing.T, w *harness.Workspace) resource.TestCase) {
	t.Helper()
	if err := useStandIn(); err != nil {
		t.Fatal(err)
	}
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		c := build(t, w)
		c.ExternalProviders = map[string]resource.ExternalProvider{"farrier": {Source: driver.Source}}
		for i, step := range c.Steps {
			if step.Config != "" {
				c.Steps[i].Config = w.Driver().Preamble(step.Config) + step.Config
			}
		}

		// cli.sh finds these two levels above its working directory.
		w.WriteFile("command", shellescape.QuoteCommand(append(w.Driver().Environ(), w.CLI.Require(t))))
		evidence := filepath.Dir(w.WriteFile("evidence/0.output", ""))
		c.WorkingDir = filepath.Dir(w.WriteFile("case/.keep", ""))

		defer w.Inspect("the test case", evidence)
		resource.UnitTest(t, c)
	})
}

// useStandIn names cli.sh as the CLI. The library takes that from the environment, which all tests share.
var useStandIn = sync.OnceValue(func() error {
	root, err := tools.Root()
	if err != nil {
		return err
	}
	scratch := filepath.Join(root, ".cache", "testcase")
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	if err := os.Setenv("TF_ACC_TEMP_DIR", scratch); err != nil {
		return err
	}
	return os.Setenv("TF_ACC_TERRAFORM_PATH", filepath.Join(root, "acctest", "testcase", "cli.sh"))
})
