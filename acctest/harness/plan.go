package harness

import (
	"encoding/json"
	"fmt"

	tfjson "github.com/hashicorp/terraform-json"
)

// A Plan is a saved plan, and what making it printed.
type Plan struct {
	Result
	File  string // below the workspace's Dir
	Empty bool   // no resource and no output changes
}

// Plan makes and saves a plan.
func (w *Workspace) Plan(flags ...string) Plan {
	w.t.Helper()
	const hasChanges = 2
	file := fmt.Sprintf("%d.tfplan", w.commands+1)
	result := w.Try(append([]string{"plan", "-detailed-exitcode", "-out=" + file}, flags...)...)
	if result.ExitCode != hasChanges {
		result.ExpectSuccess()
	}
	return Plan{Result: result, File: file, Empty: result.ExitCode == 0}
}

// ExpectEmptyPlan plans, and ends the test if anything would change.
func (w *Workspace) ExpectEmptyPlan(flags ...string) Plan {
	w.t.Helper()
	plan := w.Plan(flags...)
	if !plan.Empty {
		w.t.Fatalf("the plan is not empty:\n%s", plan.Text())
	}
	return plan
}

// ExpectPlan plans, and ends the test unless the plan has these actions and no others.
func (w *Workspace) ExpectPlan(want Changes, flags ...string) Plan {
	w.t.Helper()
	plan := w.Plan(flags...)
	plan.ExpectChanges(want)
	return plan
}

// Apply applies the saved plan.
func (p Plan) Apply() Result {
	p.w.t.Helper()
	return p.w.Run("apply", p.File)
}

// JSON runs "show -json" on the saved plan, for values before and after.
func (p Plan) JSON() *tfjson.Plan {
	p.w.t.Helper()
	var plan tfjson.Plan
	p.w.check(json.Unmarshal([]byte(p.w.Run("show", "-json", p.File).Stdout), &plan))
	return &plan
}
