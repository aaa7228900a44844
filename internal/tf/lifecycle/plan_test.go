package lifecycle

import (
	"testing"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/run/scope"
)

func TestWhatAPlanFindsDecidesItsAction(t *testing.T) {
	found := func(cluster scope.Status, kind change.Kind) scope.Plan {
		return scope.Plan{Cluster: cluster, Change: kind}
	}
	for name, test := range map[string]struct {
		facts facts
		want  Action
	}{
		"without a state it creates":                        {facts{plan: found(scope.Other, change.Update)}, Create},
		"without a state or a cluster it still creates":     {facts{plan: found(scope.Undecided, change.None)}, Create},
		"as configured it does nothing":                     {facts{exists: true, plan: found(scope.Same, change.None)}, NoOp},
		"an edit updates":                                   {facts{exists: true, edited: true, plan: found(scope.Same, change.None)}, Update},
		"an edit updates on a skipped cluster too":          {facts{exists: true, edited: true, plan: found(scope.Skipped, change.None)}, Update},
		"a change in the cluster updates":                   {facts{exists: true, plan: found(scope.Same, change.Update)}, Update},
		"a missing object is made again by an update":       {facts{exists: true, mayReplace: true, plan: found(scope.Same, change.Recreate)}, Update},
		"drift in the state updates":                        {facts{exists: true, drifted: true, plan: found(scope.Same, change.None)}, Update},
		"drift in the state waits for a skipped cluster":    {facts{exists: true, drifted: true, plan: found(scope.Skipped, change.None)}, NoOp},
		"a cluster under another name updates":              {facts{exists: true, mayReplace: true, plan: found(scope.Other, change.None)}, Update},
		"a cluster that cannot be asked never replaces":     {facts{exists: true, mayReplace: true, plan: found(scope.Undecided, change.None)}, Update},
		"a replacement is shown where the plan may":         {facts{exists: true, mayReplace: true, plan: found(scope.Same, change.Replace)}, Replace},
		"a replacement is blocked where the plan may not":   {facts{exists: true, edited: true, plan: found(scope.Same, change.Replace)}, Blocked},
		"a rename replaces even if the cluster is not seen": {facts{exists: true, mayReplace: true, plan: found(scope.Undecided, change.Replace)}, Replace},
	} {
		if got := test.facts.decide(); got != test.want {
			t.Errorf("%s: got action %d, want %d", name, got, test.want)
		}
	}
}
