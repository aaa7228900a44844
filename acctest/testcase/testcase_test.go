package testcase_test

import (
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/testcase"
)

func TestStepsRunUnderEachCLIAndLeaveEvidence(t *testing.T) {
	testcase.Run(t, func(t *testing.T, w *harness.Workspace) resource.TestCase {
		w.Var("word", "hoof")
		t.Cleanup(func() {
			for _, pattern := range []string{"apply.*/terraform.tfstate", "plan.*/tfplan", "apply.*/apply.output"} {
				if kept, _ := filepath.Glob(filepath.Join(w.Dir, "evidence", pattern)); len(kept) == 0 {
					t.Errorf("the leak check got no %s", pattern)
				}
			}
		})
		return resource.TestCase{Steps: []resource.TestStep{{
			Config: `resource "terraform_data" "a" { input = var.word }`,
			Check:  resource.TestCheckResourceAttr("terraform_data.a", "output", "hoof"),
		}}}
	})
}
