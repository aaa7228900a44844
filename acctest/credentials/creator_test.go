package credentials_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/managedfields"
)

func localAs(t *testing.T, r *standin.Rancher, user standin.User) *kube.Client {
	t.Helper()
	client, err := connect(t, r, rancher.Config{TokenKey: user.Token}).Proxy("local", "local")
	must(t, err)
	return client
}

func newClusterSpec() apply.Spec {
	object := kube.Ref{APIVersion: provisioning, Kind: "Cluster", Namespace: "fleet-default", Name: sandbox.Name("posted")}.Object()
	object.SetLabels(map[string]string{"team": "a"})
	object.Object["spec"] = map[string]any{"rkeConfig": map[string]any{"machinePools": []any{map[string]any{"name": "all", "workerRole": true}}}}
	return apply.Spec{Object: object.Object}
}

// farriersFields gives the fields of each of Farrier's managers.
func farriersFields(t *testing.T, spec apply.Spec) map[string]string {
	t.Helper()
	fields := map[string]string{}
	for _, entry := range managedfields.Of(local.Get(t, provisioning, "Cluster", "fleet-default", spec.Ref().Name).Object) {
		if strings.HasPrefix(entry.Manager, "farrier") {
			fields[entry.Manager+" "+entry.Operation] = entry.Fields.String()
		}
	}
	return fields
}

func TestAPostedObjectIsOwnedAsAnAppliedOneEvenIfTheReplyIsLost(t *testing.T) {
	t.Parallel()
	r, applied := fork(t), newClusterSpec()
	_, err := apply.Create(t.Context(), localAs(t, r, r.Admin), applied)
	must(t, err)

	for _, loseReply := range []bool{false, true} {
		var once sync.Once
		r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			lost := false
			if loseReply && req.Method == http.MethodPost {
				once.Do(func() { lost = true })
			}
			if !lost {
				next.ServeHTTP(w, req)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), req)
			w.WriteHeader(http.StatusBadGateway)
		})
		posted := newClusterSpec()
		result, err := apply.Create(retry.WithBudget(t.Context(), sandbox.Patience), localAs(t, r, r.NewStandardUser()), posted)
		must(t, err)
		if diff := cmp.Diff(farriersFields(t, applied), farriersFields(t, posted)); diff != "" || apply.OwnerOf(result.Live) != result.State.Owner {
			t.Errorf("with a lost reply: %t; the owner is %q, and the fields (-applied +posted):\n%s", loseReply, apply.OwnerOf(result.Live), diff)
		}
	}
}

func TestACreateThatEndsBeforeItsRightsArriveLeavesAStateThatCanBeDestroyed(t *testing.T) {
	t.Parallel()
	r, spec := fork(t), newClusterSpec()
	r.SetRightsDelay(time.Hour)
	user := r.NewStandardUser()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if r.Cluster(spec.Ref().Name) != nil {
			interrupt()
		}
		next.ServeHTTP(w, req)
	})
	result, err := apply.Create(ctx, localAs(t, r, user), spec)
	if err == nil || !result.Written {
		t.Fatalf("got %v, and a state: %t", err, result.Written)
	}

	must(t, r.Cluster(spec.Ref().Name).GrantOwner(t.Context(), user))
	_, err = apply.Delete(t.Context(), localAs(t, r, user), result.State, "")
	if must(t, err); local.Get(t, provisioning, "Cluster", "fleet-default", spec.Ref().Name) != nil {
		t.Error("the cluster is still there")
	}
}

func TestAPostLeavesSomeoneElsesObjectAloneWhetherOrNotItMayBeRead(t *testing.T) {
	t.Parallel()
	r, spec, ctx := fork(t), newClusterSpec(), retry.WithBudget(t.Context(), 0)
	theirs, user := addCluster(t, r, standin.ClusterSpec{Name: spec.Ref().Name}), r.NewStandardUser()
	if result, err := apply.Create(ctx, localAs(t, r, user), spec); !kube.IsHidden(err) || result.Written {
		t.Errorf("a stranger got %v, and a state: %t", err, result.Written)
	}
	must(t, theirs.Grant(t.Context(), user))
	result, err := apply.Create(ctx, localAs(t, r, user), spec)
	if _, exists := errors.AsType[*apply.ExistsError](err); !exists || result.Written || len(farriersFields(t, spec)) > 0 {
		t.Errorf("a member got %v, and a state: %t", err, result.Written)
	}
}

func TestAProjectOwnerMakesNoNamespaceOutsideItsProjects(t *testing.T) {
	t.Parallel()
	r, name := fork(t), sandbox.Name("stray")
	owner := r.NewStandardUser()
	_, err := r.Cluster("local").GrantProject(t.Context(), owner)
	must(t, err)
	_, err = apply.Create(t.Context(), localAs(t, r, owner), apply.Spec{Object: kube.Core("Namespace", "", name).Object().Object})
	if err == nil || !strings.Contains(err.Error(), "field.cattle.io/projectId") || local.Get(t, "v1", "Namespace", "", name) != nil {
		t.Errorf("got %v", err)
	}
}

func TestA403IsNoDeletionForAUserWhoCannotAskWhetherTheNameIsFree(t *testing.T) {
	t.Parallel()
	r := fork(t)
	_, err := localAs(t, r, r.NewBaseUser()).Get(t.Context(), newClusterSpec().Ref())
	if !failure.Is(err, failure.Forbidden) || !kube.MayBeAbsent(err) {
		t.Errorf("got %v", err)
	}
}
