package kube_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

func TestOnlyTheAPIServerCanSayThatAnObjectIsGone(t *testing.T) {
	refs := []kube.Ref{kube.Core("ConfigMap", "default", "none"), {APIVersion: "apps/v1", Kind: "Deployment", Name: "none"}}
	for _, ref := range refs {
		_, err := connect(t, cluster.Config()).Get(t.Context(), ref)
		expectFailure(t, err, failure.Gone, `cluster "lab"`, ref.Kind+" default/none")
	}

	replies := map[string]struct {
		code              int
		contentType, body string
	}{
		"Rancher's proxy":       {404, "text/plain", `{"Code":{"Code":"NotFound","Status":404},"Message":"clusters.management.cattle.io \"c-m-x\" not found"}`},
		"an ingress":            {404, "text/plain", "404 page not found"},
		"a Status of no object": {404, "application/json", `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"NotFound","details":{},"code":404}`},
		"a login portal":        {200, "text/html", "<html>Sign in</html>"},
		"another API":           {200, "application/json", `[]`},
	}
	for name, reply := range replies {
		for _, discovered := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, discovered %t", name, discovered), func(t *testing.T) {
				for _, ref := range refs {
					var broken atomic.Bool
					client := behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
						if broken.Load() {
							w.Header().Set("Content-Type", reply.contentType)
							w.WriteHeader(reply.code)
							fmt.Fprint(w, reply.body)
						}
						return broken.Load()
					})
					if discovered {
						_, err := client.Resource(t.Context(), ref.APIVersion, ref.Kind)
						must(t, err)
					}
					broken.Store(true)
					_, err := client.Get(retry.WithBudget(t.Context(), 0), ref)
					expectFailure(t, err, failure.Unreachable, `cluster "lab"`)
				}
			})
		}
	}
}

func TestAKindIsGoneOnlyIfNoVersionServesIt(t *testing.T) {
	client := connect(t, cluster.Config())
	_, err := client.Get(t.Context(), kube.Ref{APIVersion: "absent.example.com/v1", Kind: "Widget", Name: "a"})
	expectFailure(t, err, failure.Gone, "install the CRD")

	_, err = client.Get(t.Context(), kube.Ref{APIVersion: "batch/v1beta1", Kind: "CronJob", Name: "a"})
	expectFailure(t, err, failure.Refused, "use batch/v1")
}

func TestTransientFailuresAreRetried(t *testing.T) {
	for _, code := range []int{429, 500, 502, 503} {
		var requests atomic.Int32
		client := behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
			if requests.Add(1)%2 == 0 {
				return false
			}
			w.WriteHeader(code)
			return true
		})
		_, err := client.Get(retry.WithBudget(t.Context(), time.Minute), kube.Core("Namespace", "", "kube-system"))
		if err != nil || requests.Load() != 4 {
			t.Errorf("after %d: %d requests, %v", code, requests.Load(), err)
		}
	}
}

func TestAGeneratedNameIsNotCreatedAgainAfterALostReply(t *testing.T) {
	var posts atomic.Int32
	client := behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			posts.Add(1)
			panic(http.ErrAbortHandler)
		}
		return false
	})
	object := kube.Core("ConfigMap", "default", "").Object()
	object.SetGenerateName("once-")
	_, err := client.Create(t.Context(), object, kube.WriteOptions{})
	expectFailure(t, err, failure.Unreachable)
	if posts.Load() != 1 {
		t.Errorf("%d POSTs", posts.Load())
	}
}

func TestAnOutageIsSufferedOnceUnlessACallerHasALongerRetryBudget(t *testing.T) {
	var requests atomic.Int32
	var down atomic.Bool
	down.Store(true)
	client := behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
		if requests.Add(1); down.Load() {
			http.Error(w, "cluster agent disconnected", http.StatusInternalServerError)
		}
		return down.Load()
	})
	ref := kube.Core("Namespace", "", "kube-system")
	for range 20 {
		_, err := client.Get(retry.WithBudget(t.Context(), 0), ref)
		expectFailure(t, err, failure.Unreachable, "cluster agent disconnected")
	}
	if requests.Load() != 2 {
		t.Errorf("%d requests, want the first one and a probe", requests.Load())
	}

	down.Store(false)
	_, err := client.Get(retry.WithBudget(t.Context(), time.Minute), ref)
	must(t, err)
	_, err = client.Get(retry.WithBudget(t.Context(), 0), ref)
	must(t, err)
}

func TestAWaitOutlastsARememberedOutage(t *testing.T) {
	var failures atomic.Int32
	client := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		// The watch fails first, and the list after it for longer than the caller's retry budget.
		down := r.URL.Query().Has("watch") || failures.Add(-1) >= 0
		if down {
			w.WriteHeader(http.StatusBadGateway)
		}
		return down
	})
	ctx, cancel := context.WithTimeout(retry.WithBudget(t.Context(), 0), sandbox.Patience)
	defer cancel()
	seen := 0
	_, err := client.Await(ctx, kube.Core("Namespace", "", "default"), func(*unstructured.Unstructured) (bool, error) {
		failures.Store(2)
		seen++
		return seen == 2, nil
	})
	must(t, err)
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	client := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		return true
	})
	_, err := client.Get(t.Context(), kube.Core("Namespace", "", "default"))
	expectFailure(t, err, failure.Refused, "redirects are not followed")
}

func TestABadCertificateOrCredentialIsNoOutage(t *testing.T) {
	ref := kube.Core("Namespace", "", "default")
	_, err := connect(t, &rest.Config{Host: cluster.Host, BearerToken: cluster.Token}).Get(t.Context(), ref)
	expectFailure(t, err, failure.Refused, "CA certificate")

	_, err = connect(t, cluster.ConfigFor("wrong")).Get(t.Context(), ref)
	expectFailure(t, err, failure.Forbidden, "rejected the credentials")
}

func TestCancellingEndsARequestThatHangs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client := behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
		cancel()
		<-r.Context().Done()
		return true
	})
	_, err := client.Get(ctx, kube.Core("Namespace", "", "default"))
	expectFailure(t, err, failure.Unreachable, "context canceled")
}

func TestANameCannotReachAnotherPath(t *testing.T) {
	client := connect(t, cluster.Config())
	for _, name := range []string{"", "..", "a/status", "a%2Fb"} {
		_, err := client.Get(t.Context(), kube.Core("ConfigMap", "default", name))
		expectFailure(t, err, failure.Refused, "name")
	}
	_, err := client.Get(t.Context(), kube.Core("Namespace", "", "default?watch=true"))
	expectFailure(t, err, failure.Gone)
}

func TestMissingRightsPrintTheRole(t *testing.T) {
	namespace := cluster.Namespace(t)
	user := cluster.User(t, sandbox.Rule{Namespace: namespace, Resources: []string{"secrets"}, Verbs: []string{"create"}})
	client := connect(t, cluster.ConfigFor(user.Token))
	needed := kube.Permissions{Resource: "secrets", Namespace: namespace, Verbs: []string{"create", "get", "delete"}}
	err := client.RequirePermissions(t.Context(), needed)
	expectFailure(t, err, failure.Forbidden, "may not get, delete secrets in the namespace "+namespace)

	_, role, _ := strings.Cut(err.Error(), "\n\n")
	if applied := cluster.Apply(t, role); applied.GetKind() != "Role" || applied.GetNamespace() != namespace {
		t.Errorf("the printed Role is %v", applied)
	}
	needed.Verbs = []string{"create"}
	must(t, client.RequirePermissions(t.Context(), needed))

	err = client.RequirePermissions(t.Context(), kube.Permissions{Resource: "serviceaccounts/token", Namespace: namespace, Name: "deployer", Verbs: []string{"create"}})
	expectFailure(t, err, failure.Forbidden, "resourceNames:\n    - deployer")
}
