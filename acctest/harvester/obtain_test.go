package harvester_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/harvester"
)

func (l *lab) request(account string) harvester.Request {
	return harvester.Request{Account: harvester.Account{Namespace: l.namespace, Name: account}}
}

func (l *lab) obtain(on harvester.Cluster, account string) harvester.Credential {
	l.t.Helper()
	obtained, err := on.Obtain(l.t.Context(), l.request(account))
	must(l.t, err)
	expectUnchecked(l.t, obtained.Unchecked)
	return obtained.Credential
}

func expectError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(err.Error(), phrase) }) {
		t.Fatalf("got %v, want an error with %q", err, phrases)
	}
}

// expectUnchecked requires one unchecked item for each phrase.
func expectUnchecked(t *testing.T, unchecked []string, phrases ...string) {
	t.Helper()
	if !slices.EqualFunc(unchecked, phrases, strings.Contains) {
		t.Fatalf("the doubts are %q, want %q", unchecked, phrases)
	}
}

func (l *lab) writesDuring(during func()) sandbox.Requests {
	mark := server.Mark(l.t)
	during()
	return server.Since(l.t, mark).Writes().Where(func(r sandbox.Request) bool {
		return (r.Namespace == l.namespace || strings.HasPrefix(r.Name, l.namespace)) &&
			(strings.Contains(r.UserAgent, kube.UserAgent) || strings.Contains(r.UserAgent, standin.UserAgent))
	})
}

var harvesterVersions = []string{"v1.6.0", "v1.7.0", "v1.9.0"}

func TestBothRoutesMakeTheSameObjectsAndGiveTheSameCredential(t *testing.T) {
	t.Parallel()
	for _, version := range harvesterVersions {
		t.Run(version, func(t *testing.T) {
			l := newLab(t, version)
			endpoint, direct := l.proxied(l.Admin), l.declared(server.Token)
			for _, account := range []string{"short", strings.Repeat("long-", 12) + "name"} {
				first := l.obtain(endpoint, account)
				writes := l.writesDuring(func() {
					if l.obtain(direct, account) != first {
						t.Errorf("%s: the direct route gives another credential", account)
					}
				})
				if len(writes) > 0 || first.Server != "https://127.0.0.10:6443" || first.Namespace != l.namespace {
					t.Errorf("%s: wrote %v, for %s in %s", account, writes, first.Server, first.Namespace)
				}
			}
			if made := l.obtain(direct, "direct"); l.obtain(endpoint, "direct") != made {
				t.Error("the endpoint does not take the direct route's objects for its own")
			}
			for kind, namespace := range map[string]string{"RoleBinding": l.namespace, "ClusterRoleBinding": ""} {
				ours, theirs := server.Get(t, rbac, kind, namespace, l.namespace+"-direct"), server.Get(t, rbac, kind, namespace, l.namespace+"-short")
				if diff := cmp.Diff(theirs.Object["roleRef"], ours.Object["roleRef"]); diff != "" || ours.GetOwnerReferences()[0].Name != "direct" {
					t.Errorf("%s is owned by %v: %s", kind, ours.GetOwnerReferences(), diff)
				}
			}
		})
	}
}

func TestBothRoutesNameANamespaceThatIsAbsent(t *testing.T) {
	t.Parallel()
	for _, version := range harvesterVersions {
		t.Run(version, func(t *testing.T) {
			l := newLab(t, version)
			endpoint, direct := l.proxied(l.Admin), l.declared(server.Token)
			absent := harvester.Request{Account: harvester.Account{Namespace: "absent", Name: "a"}}
			_, err := endpoint.Obtain(t.Context(), absent)
			expectError(t, err, `cluster "harvester"`, `namespaces "absent" not found`)
			_, err = direct.Obtain(t.Context(), absent)
			expectError(t, err, "create that namespace")
		})
	}
}

func TestARecreatedAccountNeverGivesItsPredecessorsToken(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	for account, on := range map[string]harvester.Cluster{"proxied": l.proxied(l.Admin), "declared": l.declared(server.Token)} {
		old := l.obtain(on, account)
		server.Delete(t, "v1", "ServiceAccount", l.namespace, account)
		next := l.obtain(on, account)
		if next.Token == old.Token {
			t.Fatalf("%s: got the deleted account's token", account)
		}
		expectAlive(t, "the new token", next.Token)
		l.expectPresent(account, all)
	}
}

func TestATokenThatTheClusterRefusesIsNotHandedOut(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	good := l.obtain(l.proxied(l.Admin), "prod")
	setSecretValue(t, l.namespace, "prod-token", "token", signedByARetiredKey(good.Token))
	for _, on := range []harvester.Cluster{l.proxied(l.Admin), l.declared(server.Token)} {
		obtained, err := on.Obtain(t.Context(), l.request("prod"))
		expectError(t, err, "refuses the token", "delete the Secret prod-token")
		if obtained.Token != "" {
			t.Error("the refused token came with the error")
		}
	}
}

func signedByARetiredKey(token string) string {
	return token[:strings.LastIndex(token, ".")+1] + strings.Repeat("A", 342)
}

func TestLookupOnlyReads(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.9.0")
	made, member := l.obtain(l.proxied(l.Admin), "prod"), l.member()
	writes := l.writesDuring(func() {
		for _, on := range []harvester.Cluster{l.proxied(l.Admin), l.declared(server.Token), l.proxied(member)} {
			found, err := on.Lookup(t.Context(), l.request("prod"))
			if must(t, err); found.Credential != made {
				t.Error("found another credential")
			}
			_, err = on.Lookup(t.Context(), l.request("absent"))
			expectError(t, err, "absent")
		}
	})
	if len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}

func TestAMemberWithoutRightsGetsTheTokenAndAWarning(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.6.0")
	obtained, err := l.proxied(l.member()).Obtain(t.Context(), l.request("prod"))
	must(t, err)
	expectUnchecked(t, obtained.Unchecked, "tokenreviews")
	expectAlive(t, "the token", obtained.Token)
}

func TestAUserWhoIsNoMemberGetsNoToken(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.6.0")
	_, err := l.proxied(l.NewStandardUser()).Obtain(t.Context(), l.request("prod"))
	expectError(t, err, "403")
}

func TestWhatWouldFailHalfwayIsFoundBeforeTheFirstWrite(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	server.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+l.namespace+`-a}}`)
	_, err := l.proxied(l.Admin).Obtain(t.Context(), harvester.Request{Account: harvester.Account{Namespace: l.namespace + "-a", Name: "b"}})
	must(t, err)
	reader := server.User(t, sandbox.Rule{Resources: []string{"serviceaccounts", "secrets", "configmaps"}, Verbs: []string{"get"}})

	writes := l.writesDuring(func() {
		_, err = l.proxied(l.Admin).Obtain(t.Context(), l.request("a-b"))
		expectError(t, err, "ClusterRoleBinding "+l.namespace+"-a-b", "belongs to something else")

		mistyped := l.request("prod")
		mistyped.Role = "mistyped"
		_, err = l.declared(server.Token).Obtain(t.Context(), mistyped)
		expectError(t, err, "has no ClusterRole mistyped")

		_, err = l.declared(reader.Token).Obtain(t.Context(), l.request("prod"))
		expectError(t, err, "may not create serviceaccounts", "kind: Role")
	})
	if len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}

func TestAGatewayThatTakesOnlyItsOwnTokensDoesNotCondemnALiveOne(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	config := server.ConfigFor(l.Admin.Token)
	config.Host, config.CAData = l.URL+"/k8s/clusters/"+l.harvester.ID, []byte(l.CACert)
	client, err := kube.New("harvester", config)
	must(t, err)
	expectAlive(t, "the token", l.obtain(harvester.Cluster{Client: client}, "prod").Token)

	l.refuseReviews()
	obtained, err := harvester.Cluster{Client: client}.Obtain(t.Context(), l.request("prod"))
	must(t, err)
	expectUnchecked(t, obtained.Unchecked, "403")
}

func (l *lab) refuseReviews() { l.refuse("/tokenreviews") }

func (l *lab) refuse(path string) {
	l.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.HasSuffix(req.URL.Path, path) {
			http.Error(w, "not today", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, req)
	})
}
