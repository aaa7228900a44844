package harness_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

// witness takes the errors that would fail a test.
type witness struct {
	*testing.T
	errors []string
}

func (w *witness) Errorf(format string, args ...any) {
	w.errors = append(w.errors, fmt.Sprintf(format, args...))
}

func (w *witness) expect(phrase string) {
	w.Helper()
	if !slices.ContainsFunc(w.errors, func(e string) bool { return strings.Contains(e, phrase) }) {
		w.T.Errorf("no leak reported with %q, only %q", phrase, w.errors)
	}
}

func TestTheLeakCheckFailsForEveryPlace(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, outer *harness.Workspace) {
		seen := &witness{T: t}
		w := harness.New(seen, outer.CLI)
		w.Canary("kept")
		w.Config(`resource "terraform_data" "a" { input = "harmless" }`)
		w.Plan().Apply()
		if len(seen.errors) > 0 {
			t.Fatalf("a clean run was reported: %q", seen.errors)
		}

		stored, logged, dropped, private := "stor"+rand.Text(), "logg"+rand.Text(), "drop"+rand.Text(), "priv"+rand.Text()
		w.Var("stored", stored)
		w.Secret("logged", logged)
		w.Secret("dropped", dropped)
		w.Config(`
resource "terraform_data" "b" {
  input = base64encode("x${base64encode("token: ${var.stored}")}")
  provisioner "local-exec" { command = "echo ${var.logged} >> $TF_LOG_PATH; echo ${var.dropped} > $TMPDIR/dropped" }
}`)
		w.Plan().Apply()
		seen.expect(`the trace log of command 4 (apply) holds the secret "logg"`)
		seen.expect(`dropped holds the secret "drop"`)

		w.Forbid(stored)
		seen.expect(`the output of command 3 (plan) holds the secret "stor"… (plain, in base64, in base64)`)
		seen.expect(`3.tfplan, entry tfplan holds the secret "stor"`)
		seen.expect(`terraform.tfstate holds the secret "stor"`)

		w.Forbid(private)
		w.WriteFile("terraform.tfstate.backup", fmt.Sprintf(`{"private": %q}`, base64.StdEncoding.EncodeToString([]byte(private))))
		w.Run("version")
		seen.expect(`terraform.tfstate.backup holds the secret "priv"`)
	})
}

func TestPlansWarningsAndStateReadTheSameUnderEachCLI(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		const config = `
module "child" { source = "./child" }
resource "terraform_data" "each" {
  for_each = var.words
  input    = { word = each.value }
}
resource "terraform_data" "replaced" { triggers_replace = var.words }
check "advice" {
  assert {
    condition     = length(var.words) > 5
    error_message = "A warning that is long enough for the command line to wrap it over more than one line of output."
  }
}
output "words" { value = var.words }`
		w.WriteFile("child/main.tf", `resource "terraform_data" "inner" { count = 1 }`)
		w.Config(config)
		w.Var("words", map[string]string{"a": "${one}", "b": "two"})
		w.Apply().ExpectWarning("for the command line to wrap it over more than one line")
		if got := w.Attr(`terraform_data.each["a"]`, "input", "word"); got != "${one}" {
			t.Errorf("word = %v", got)
		}
		w.Attr("module.child.terraform_data.inner[0]")

		w.Var("words", map[string]string{"a": "changed", "c": "three"})
		plan := w.ExpectPlan(harness.Changes{
			`terraform_data.each["a"]`: harness.Update,
			`terraform_data.each["b"]`: harness.Delete,
			`terraform_data.each["c"]`: harness.Create,
			"terraform_data.replaced":  harness.Replace,
		})
		if plan.Empty || len(plan.Warnings()) != 1 || len(plan.JSON().ResourceChanges) != 5 {
			t.Errorf("empty = %v, warnings = %q", plan.Empty, plan.Warnings())
		}
	})
}

func TestAnErrorIsReadWithoutTheSourceThatItQuotes(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Config(`output "bad" { value = tonumber("x") } # only in the source`)
		if errors := w.PlanError("Invalid function argument").Errors(); strings.Contains(errors[0], "only in the source") {
			t.Errorf("the error quotes the configuration: %s", errors[0])
		}
	})
}

// startSlowApply returns once the apply runs a provisioner that does not end by itself.
func startSlowApply(w *harness.Workspace) *harness.Command {
	w.Config(`
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "touch $MARKER; while test -e $MARKER; do sleep 0.1; done" }
}`)
	marker := filepath.Join(w.Dir, "started")
	w.Setenv("MARKER", marker)
	apply := w.Start("apply", "-auto-approve")
	apply.Await("the provisioner", func() bool { _, err := os.Stat(marker); return err == nil })
	return apply
}

func TestAnApplyCanBeInterrupted(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(_ *testing.T, w *harness.Workspace) {
		apply := startSlowApply(w)
		apply.Interrupt()
		apply.Wait().ExpectError().ExpectText("Interrupt received")
	})
}

func TestAnApplyCanBeKilled(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		apply := startSlowApply(w)
		apply.Kill()
		if result := apply.Wait(); result.ExitCode != -1 {
			t.Errorf("exit code = %d", result.ExitCode)
		}
	})
}

func TestOtherPeoplesProvidersNeedNoInit(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(_ *testing.T, w *harness.Workspace) {
		w.Config(`
resource "rancher2_cluster_v2" "a" {}
resource "kubernetes_namespace_v1" "a" {}`)
		w.Try("validate").ExpectError(`"kubernetes_version" is required`, `"metadata" blocks are required`)
	})
}

func TestTheLeakCheckReadsTheRealProvidersTraceLog(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, outer *harness.Workspace) {
		seen := &witness{T: t}
		w := harness.New(seen, outer.CLI)
		w.Config(`output "a" { value = provider::farrier::manifest_encode({ apiVersion = "v1", kind = "Pod", metadata = { name = "a" } }) }`)
		w.Plan()
		w.Forbid("tf_rpc=CallFunction")
		seen.expect(`the trace log of command 1 (plan) holds the secret "tf_r"`)
	})
}
