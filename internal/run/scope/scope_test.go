package scope_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

// No test here sends a request: each gives the work's failure itself.
var (
	errRefused = errors.New("the server refuses this")
	errGone    = failure.New(failure.Gone, "it is gone")
	errUnknown = failure.New(failure.Unknown, "it is not known until apply")
	errDead    = failure.Outage(errors.New("connection refused"))
	errBusy    = &failure.Error{Kind: failure.Unreachable, Err: errors.New("too many requests"), Transient: true, ServerUp: true}
	errStored  = &kube.MaybeStoredError{Cluster: "a", NotServed: &kube.NotServedError{APIVersion: "example.com/v1", Kind: "Thing"}}
)

// fixture is a resource whose state is on cluster "a", in a provider block that declares "a" and "b".
type fixture struct {
	scope.Scope
	warnings []string
}

func newFixture(policy cluster.Policy, phase run.Phase) *fixture {
	declared := cluster.Declared{Connection: cluster.Connection{Host: new("https://127.0.0.1:1")}, WhenUnreachable: policy}
	f := &fixture{}
	f.Scope = scope.Scope{
		Run:   run.New(cluster.Config{Declared: map[string]cluster.Declared{"a": declared, "b": declared}}),
		Prior: &scope.Reference{Name: "a", ID: "declared:a"}, Next: &scope.Reference{Name: "a", ID: "declared:a"},
		Arguments: []string{"cluster"}, Warn: func(summary, _ string) { f.warnings = append(f.warnings, summary) },
	}
	f.Run.Reach(phase)
	return f
}

func (f *fixture) warned() string { return strings.Join(f.warnings, ", ") }

func failing(err error) scope.Work {
	return func(context.Context, *cluster.Cluster) error { return err }
}

func finding(kind change.Kind, err error) scope.Compare {
	return func(context.Context, *cluster.Cluster) (change.Kind, error) { return kind, err }
}

func TestARefreshDoesWithoutAClusterOnlyWhereItMay(t *testing.T) {
	for name, test := range map[string]struct {
		policy      cluster.Policy
		fails, want error
		warning     string
	}{
		"what is gone is reported":              {cluster.Skip, errGone, errGone, ""},
		"a refusal is an error under skip too":  {cluster.Skip, errRefused, errRefused, ""},
		"a dead cluster is an error by default": {cluster.Fail, errDead, errDead, ""},
		"skip does without a dead cluster":      {cluster.Skip, errDead, nil, "Cluster skipped"},
		"so does forget":                        {cluster.Forget, errDead, nil, "Cluster skipped"},
		"a busy server is never skipped":        {cluster.Skip, errBusy, errBusy, ""},
		"an unknown connection keeps the state": {cluster.Fail, errUnknown, nil, ""},
		"a kind that is turned off is not gone": {cluster.Fail, errStored, nil, "Kind not served"},
	} {
		f := newFixture(test.policy, run.Fresh)
		if err := f.Read(t.Context(), failing(test.fails)); !errors.Is(err, test.want) || f.warned() != test.warning {
			t.Errorf("%s: got %v, and the warnings %q", name, err, f.warned())
		}
	}
}

func TestWhatAPlanMeetsDecidesWhatItKnowsOfTheCluster(t *testing.T) {
	for name, test := range map[string]struct {
		policy  cluster.Policy
		phase   run.Phase
		fails   error
		status  scope.Status
		isError bool
		warning string
	}{
		"the state's cluster answers":                {cluster.Fail, run.Refreshed, nil, scope.Same, false, ""},
		"it is not the one that the state describes": {cluster.Fail, run.Refreshed, errGone, scope.Undecided, false, ""},
		"its connection is unknown":                  {cluster.Fail, run.Refreshed, errUnknown, scope.Undecided, false, ""},
		"it refuses the change":                      {cluster.Skip, run.Refreshed, errRefused, scope.Undecided, true, ""},
		"it is dead, and may be booting":             {cluster.Fail, run.Refreshed, errDead, scope.Undecided, false, "Cluster unreachable"},
		"it is dead, and skipped":                    {cluster.Skip, run.Refreshed, errDead, scope.Skipped, false, "Cluster skipped"},
		"it is dead just before an update":           {cluster.Fail, run.Fresh, errDead, scope.Undecided, true, ""},
		"it is dead and skipped before an update":    {cluster.Skip, run.Fresh, errDead, scope.Skipped, false, "Cluster skipped"},
		"one of its APIs is away":                    {cluster.Skip, run.Refreshed, errBusy, scope.Undecided, false, "API unavailable"},
		"it has turned the kind off":                 {cluster.Fail, run.Refreshed, errStored, scope.Skipped, false, "Kind not served"},
	} {
		f := newFixture(test.policy, test.phase)
		plan, err := f.Plan(t.Context(), nil, finding(change.None, test.fails))
		if plan.Cluster != test.status || (err != nil) != test.isError || f.warned() != test.warning {
			t.Errorf("%s: got status %d, %v, and the warnings %q", name, plan.Cluster, err, f.warned())
		}
		if isOpen := f.Next.ID == ""; isOpen != plan.Cluster.MayBeAnother() {
			t.Errorf("%s: the planned id is %q", name, f.Next.ID)
		}
	}
}

func TestASkippedClusterNeedsNoChange(t *testing.T) {
	for _, fails := range []error{errDead, errStored} {
		plan, err := newFixture(cluster.Skip, run.Refreshed).Plan(t.Context(), nil, finding(change.Update, fails))
		if err != nil || plan != (scope.Plan{Cluster: scope.Skipped}) {
			t.Errorf("%v gave %+v, %v", fails, plan, err)
		}
	}
}

func TestAPlanDoesNotAskAClusterWhoseNameIsUnknown(t *testing.T) {
	f := newFixture(cluster.Fail, run.Refreshed)
	f.Next = &scope.Reference{Unknown: true}
	if plan, err := f.Plan(t.Context(), nil, finding(change.None, errRefused)); err != nil || plan.Cluster != scope.Undecided {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestOnlyAPlanAfterARefreshMayReplace(t *testing.T) {
	f := newFixture(cluster.Fail, run.Fresh)
	if _, err := f.Plan(t.Context(), nil, finding(change.None, nil)); err != nil || f.MayReplace() || f.Run.Phase() != run.Unrefreshed {
		t.Errorf("without a refresh, the phase is %d: %v", f.Run.Phase(), err)
	}
	if err := f.Read(t.Context(), failing(nil)); err != nil || !f.MayReplace() {
		t.Errorf("after a refresh, the phase is %d: %v", f.Run.Phase(), err)
	}
	if _, err := f.Plan(t.Context(), nil, finding(change.None, nil)); err != nil || !f.MayReplace() {
		t.Errorf("a plan has set the phase back to %d: %v", f.Run.Phase(), err)
	}
}

func TestADestroyGivesUpOnAClusterOnlyUnderForget(t *testing.T) {
	for name, test := range map[string]struct {
		policy      cluster.Policy
		fails, want error
		warning     string
	}{
		"what is gone counts as done":      {cluster.Fail, errGone, nil, ""},
		"skip needs the cluster":           {cluster.Skip, errDead, errDead, ""},
		"forget does without a dead one":   {cluster.Forget, errDead, nil, "Cluster forgotten"},
		"a busy server is never forgotten": {cluster.Forget, errBusy, errBusy, ""},
		"nor is one that refuses":          {cluster.Forget, errRefused, errRefused, ""},
	} {
		f := newFixture(test.policy, run.Fresh)
		if err := f.Delete(t.Context(), failing(test.fails)); !errors.Is(err, test.want) || f.warned() != test.warning {
			t.Errorf("%s: got %v, and the warnings %q", name, err, f.warned())
		}
	}
}

func TestAnInterruptedDestroyForgetsNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	err := newFixture(cluster.Forget, run.Fresh).Delete(ctx, func(context.Context, *cluster.Cluster) error {
		interrupt()
		return errDead
	})
	if !errors.Is(err, errDead) {
		t.Errorf("got %v", err)
	}
}

func TestAMoveNeedsAReplacementIfSomethingWouldStayBehind(t *testing.T) {
	type found struct {
		uid types.UID
		err error
	}
	ours, restored, nothing := found{uid: "ours"}, found{uid: "restored"}, found{err: errGone}
	for name, test := range map[string]struct {
		policy   cluster.Policy
		from     string
		old, new found
		replaces bool
		warning  string
	}{
		"the old cluster has the object":          {cluster.Fail, "a", ours, nothing, true, ""},
		"the new one has a copy of it":            {cluster.Fail, "a", ours, restored, true, ""},
		"both names are of one cluster":           {cluster.Fail, "a", found{err: errRefused}, ours, false, ""},
		"both names show the same restored one":   {cluster.Fail, "a", restored, restored, false, ""},
		"the old cluster has nothing":             {cluster.Fail, "a", nothing, nothing, false, ""},
		"the old cluster is dead":                 {cluster.Skip, "a", found{err: errDead}, nothing, true, ""},
		"the old cluster is dead, and forgotten":  {cluster.Forget, "a", found{err: errDead}, nothing, false, "Cluster forgotten"},
		"the old cluster's connection is unknown": {cluster.Fail, "a", found{err: errUnknown}, nothing, true, ""},
		"the old cluster is no longer declared":   {cluster.Fail, "removed", ours, nothing, false, "Left behind"},
	} {
		f := newFixture(test.policy, run.Refreshed)
		f.Prior, f.Next.Name = &scope.Reference{Name: test.from, ID: cluster.ID("declared:" + test.from)}, "b"
		made := &scope.Footprint{Name: "Thing x", UID: "ours", Find: func(_ context.Context, on *cluster.Cluster) (types.UID, error) {
			if on.Name() == "b" {
				return test.new.uid, test.new.err
			}
			return test.old.uid, test.old.err
		}}

		plan, err := f.Plan(t.Context(), made, finding(change.Update, nil))
		if err != nil || (plan.Change == change.Replace) != test.replaces || f.warned() != test.warning {
			t.Errorf("%s: the plan gave %+v, %v, and the warnings %q", name, plan, err, f.warned())
		}
		// The work's own error shows that it ran.
		err = f.Write(t.Context(), made, failing(errStored))
		if _, stopped := errors.AsType[*change.ReplacementError](err); stopped != test.replaces || !stopped && !errors.Is(err, errStored) {
			t.Errorf("%s: the write gave %v", name, err)
		}
	}
}
