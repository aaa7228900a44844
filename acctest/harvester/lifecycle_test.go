package harvester_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/harvester"
)

// guest drives the domain as the resource does, with a string in place of Rancher's Secret.
type guest struct {
	*lab
	connect   func() harvester.Cluster
	order     harvester.Order
	memory    harvester.Memory
	delivered harvester.Delivery
}

func (l *lab) guest(account string, connect func() harvester.Cluster) *guest {
	order := harvester.Order{Request: l.request(account), Guest: account, Owner: run.NewOwnerID(), KeepPrevious: true}
	return &guest{lab: l, connect: connect, order: order}
}

func (l *lab) asAdmin() harvester.Cluster { return l.proxied(l.Admin) }

func onBothRoutes(t *testing.T, test func(t *testing.T, g *guest)) {
	t.Run("through Rancher", func(t *testing.T) {
		l := newLab(t, "v1.7.0")
		test(t, l.guest("prod", l.asAdmin))
	})
	t.Run("declared", func(t *testing.T) {
		l := newLab(t, "v1.7.0")
		test(t, l.guest("prod", func() harvester.Cluster { return l.declared(server.Token) }))
	})
}

// try keeps the memory only of a run that succeeds, as Terraform does of one that is killed.
func (g *guest) try(ctx context.Context) error {
	on := g.connect()
	issued, err := on.Issue(ctx, g.order, g.memory, g.delivered)
	if err != nil {
		return err
	}
	text, memory, err := issued.Memory.Deliver(issued.Credential, g.delivered)
	must(g.t, err)
	g.delivered = harvester.Delivery{Text: text}
	if memory, _, err = on.Retire(ctx, g.order, memory, issued.Credential); err == nil {
		g.memory, g.order.Rotate = memory, false
	}
	return err
}

// apply gives the delivered token, and requires that it works and that no drift is left.
func (g *guest) apply() string {
	g.t.Helper()
	must(g.t, g.try(g.t.Context()))
	g.expectDrift(false)
	token := parse(g.t, g.delivered.Text).Token
	expectAlive(g.t, "the delivered token", token)
	return token
}

func (g *guest) rotate(trigger string) {
	g.order.Trigger, g.order.Rotate = map[string]string{"at": trigger}, true
}

func (g *guest) expectDrift(newBytes bool, drift ...string) harvester.Findings {
	g.t.Helper()
	found, err := g.connect().Inspect(g.t.Context(), g.order, g.memory, g.delivered)
	must(g.t, err)
	if !slices.Equal(found.Drift, drift) || found.NewBytes != newBytes {
		g.t.Fatalf("drift is %v with new bytes %v, want %v and %v", found.Drift, found.NewBytes, drift, newBytes)
	}
	g.memory = found.Memory
	return found
}

func (g *guest) destroy() []string {
	g.t.Helper()
	warnings, err := g.connect().Release(g.t.Context(), g.order, g.memory)
	must(g.t, err)
	return warnings
}

func TestDriftIsFoundAndMendedWithNewBytesOnlyWhereNeeded(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		first, binding := g.apply(), g.namespace+"-prod"
		revision := g.memory.Revision
		if writes := g.writesDuring(func() { g.apply() }); len(writes) > 0 {
			t.Errorf("with nothing to do, wrote %v", writes)
		}

		server.Delete(t, rbac, "ClusterRoleBinding", "", binding)
		server.Patch(t, rbac, "RoleBinding", g.namespace, binding, `{subjects: [{kind: User, name: other}]}`)
		server.Patch(t, "v1", "ServiceAccount", g.namespace, "prod", `{metadata: {annotations: null}}`)
		g.expectDrift(false, "record", "role_binding", "cluster_role_binding")
		g.apply()

		g.delivered = harvester.Delivery{}
		g.expectDrift(false)
		g.apply()

		// Kubernetes signs the same token for a Secret of the same name.
		server.Delete(t, "v1", "Secret", g.namespace, "prod-token")
		if !g.expectDrift(false, "token").Unsure {
			t.Error("a token that is signed again is not sure to be the same")
		}
		if g.apply() != first || g.memory.Revision != revision {
			t.Fatal("the bytes changed")
		}

		stale := parse(t, g.delivered.Text)
		stale.CA = "the CA before it was renewed"
		g.delivered.Text, _ = stale.Kubeconfig()
		g.expectDrift(true, "cluster_ca_certificate")
		g.apply()

		stale = parse(t, g.delivered.Text)
		stale.Server = "https://192.0.2.1:6443"
		g.delivered.Text, _ = stale.Kubeconfig()
		g.expectDrift(true, "server")
		g.apply()

		stale = parse(t, g.delivered.Text)
		stale.Token = signedByARetiredKey(first)
		g.delivered.Text, _ = stale.Kubeconfig()
		setSecretValue(t, g.namespace, "prod-token", "token", stale.Token)
		g.expectDrift(true, "token")
		second := g.apply()

		server.Delete(t, "v1", "ServiceAccount", g.namespace, "prod")
		g.expectDrift(true, "service_account")
		if third := g.apply(); third == second || second == first || g.memory.Revision == revision {
			t.Fatal("a dead token was delivered again")
		}

		g.destroy()
		g.expectPresent("prod", none)
	})
}

func TestRotationKeepsOneTokenBackAndARetiredOneStaysDead(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, g *guest) {
		first := g.apply()
		g.rotate("1")
		second := g.apply()
		expectAlive(t, "the previous token", first)

		g.rotate("2")
		third := g.apply()
		expectDead(t, "the first token", first)
		expectAlive(t, "the previous token", second)

		g.order.KeepPrevious = false
		if g.apply() != third {
			t.Fatal("retiring the previous token changed the current one")
		}
		expectDead(t, "the second token", second)

		// Rancher's dashboard calls the endpoint at every upgrade.
		if g.obtain(g.asAdmin(), "prod").Token != third {
			t.Error("the endpoint does not give the current token")
		}
		server.Delete(t, "v1", "Secret", g.namespace, "prod-token")
		g.obtain(g.asAdmin(), "prod")
		g.expectDrift(false, "retired_token")
		g.apply()
		expectDead(t, "the revived token", first)

		g.destroy()
		g.expectPresent("prod", none)
		if left := g.tokens(); len(left) > 0 {
			t.Errorf("%d token Secrets are left", len(left))
		}
	})
}

func TestDestroyLeavesWhatWasThereBefore(t *testing.T) {
	onBothRoutes(t, func(t *testing.T, g *guest) {
		theirs := g.obtain(g.asAdmin(), "prod").Token
		if g.apply() != theirs {
			t.Fatal("the account's token was not reused")
		}
		g.rotate("1")
		ours := g.apply()
		g.destroy()
		g.expectPresent("prod", all)
		expectAlive(t, "their token", theirs)
		expectDead(t, "our token", ours)
		if left := server.Get(t, "v1", "ServiceAccount", g.namespace, "prod").GetAnnotations(); len(left) > 0 {
			t.Errorf("the account keeps %v", left)
		}

		server.Apply(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: bare, namespace: `+g.namespace+`}}`)
		bare := g.guest("bare", g.connect)
		bare.apply()
		bare.destroy()
		g.expectPresent("bare", [4]bool{true})

		orphan := g.guest("orphan", g.connect)
		orphan.apply()
		server.Delete(t, "v1", "ServiceAccount", g.namespace, "orphan")
		orphan.destroy()
		g.expectPresent("orphan", none)
	})
}

func TestANewerRecordIsRefusedAndLeftAlone(t *testing.T) {
	l := newLab(t, "v1.7.0")
	g := l.guest("prod", l.asAdmin)
	g.apply()
	server.Patch(t, "v1", "ServiceAccount", l.namespace, "prod", `{metadata: {annotations: {`+harvester.RecordAnnotation+`: '{"version":2}'}}}`)
	expectError(t, g.try(t.Context()), "has format 2", "upgrade the provider")
	_, err := g.connect().Release(t.Context(), g.order, g.memory)
	expectError(t, err, "has format 2")
	l.expectPresent("prod", all)
}

func TestASharedAccountGoesWithItsLastGuest(t *testing.T) {
	l := newLab(t, "v1.9.0")
	a, b := l.guest("shared", l.asAdmin), l.guest("shared", l.asAdmin)
	a.order.Guest, a.order.KeepPrevious = "a", false
	common := a.apply()
	b.apply()
	a.rotate("1")
	own := a.apply()
	a.destroy()
	expectDead(t, "the leaver's token", own)
	expectAlive(t, "the other guest's token", common)
	b.expectDrift(false)
	b.destroy()
	l.expectPresent("shared", none)
}

func TestCouldNotTellIsADoubtAndNeverDrift(t *testing.T) {
	l := newLab(t, "v1.7.0")
	g := l.guest("prod", l.asAdmin)
	token := g.apply()
	l.refuseReviews()
	if found := g.expectDrift(false); len(found.Doubts) != 1 || g.apply() != token {
		t.Errorf("doubts: %q", found.Doubts)
	}

	member := l.member()
	limited := l.guest("limited", func() harvester.Cluster { return l.proxied(member) })
	limited.apply()
	if found := limited.expectDrift(false); !found.Unsure || !strings.Contains(strings.Join(found.Doubts, "\n"), "may not read ServiceAccount") {
		t.Errorf("doubts: %q", found.Doubts)
	}
	limited.rotate("1")
	expectError(t, limited.try(t.Context()), "kind: Role", "serviceaccounts")
	if warnings := limited.destroy(); len(warnings) != 1 || !strings.Contains(warnings[0], "stay on cluster") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestARunKilledAfterAnyWriteIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	// killedAt runs a step whose nth write takes effect without its reply arriving, and reports whether it got that far.
	killedAt := func(n int32, step func(context.Context) error) bool {
		ctx, kill := context.WithCancel(t.Context())
		defer kill()
		var writes atomic.Int32
		l.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if req.Method == http.MethodGet || strings.HasSuffix(req.URL.Path, "reviews") || writes.Add(1) != n {
				next.ServeHTTP(w, req)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), req)
			kill()
			<-req.Context().Done()
		})
		defer l.Intercept(nil)
		if err := step(ctx); ctx.Err() == nil {
			must(t, err)
		}
		return ctx.Err() != nil
	}

	for n, killed := int32(1), true; killed; n++ {
		g := l.guest("prod", l.asAdmin)
		killed = killedAt(n, g.try)
		tokens := []string{g.apply()}
		for _, trigger := range []string{"1", "2", "3"} {
			g.rotate(trigger)
			killed = killedAt(n, g.try) || killed
			tokens = append(tokens, g.apply())
			expectAlive(t, "the previous token", tokens[len(tokens)-2])
		}
		expectDead(t, "the first token", tokens[0])
		expectDead(t, "the second token", tokens[1])
		if secrets := len(l.tokens()); secrets != 3 {
			t.Errorf("killed at write %d: %d token Secrets, want the standard one, the previous and the current", n, secrets)
		}

		killed = killedAt(n, func(ctx context.Context) error {
			_, err := g.connect().Release(ctx, g.order, g.memory)
			return err
		}) || killed
		g.destroy()
		l.expectPresent("prod", none)
	}
}

func TestDestroyLeavesAnImportedTokenWhateverItsSecretsName(t *testing.T) {
	l := newLab(t, "v1.7.0")
	server.Apply(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: prod, namespace: `+l.namespace+`}}
---
{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
 metadata: {name: prod-token-x7k2p, namespace: `+l.namespace+`, annotations: {kubernetes.io/service-account.name: prod}}}`)
	theirs := harvester.Credential{Server: "https://127.0.0.10:6443", Namespace: l.namespace}
	sandbox.Eventually(t, "their token", func() bool {
		theirs.Token, theirs.CA = secretValue(t, l.namespace, "prod-token-x7k2p", "token"), secretValue(t, l.namespace, "prod-token-x7k2p", "ca.crt")
		return theirs.Token != "" && theirs.CA != ""
	})
	g := l.guest("prod", l.asAdmin)
	g.memory.Imported = true
	g.delivered.Text, _ = theirs.Kubeconfig()
	if g.apply() != theirs.Token {
		t.Fatal("the imported token was not kept")
	}
	g.destroy()
	if left := l.tokens(); !slices.Equal(left, []string{theirs.Token}) {
		t.Errorf("%d tokens are left, want theirs alone", len(left))
	}
}

func TestARenamedGuestStillKeepsRevokesAndRemovesItsTokens(t *testing.T) {
	l := newLab(t, "v1.7.0")
	pasted := l.obtain(l.asAdmin(), "prod").Token
	g := l.guest("prod", l.asAdmin)
	g.apply()
	g.rotate("1")
	ours := g.apply()

	g.order.Guest = "edge"
	if g.apply() != ours || !g.memory.PreviousActive(g.order) {
		t.Fatal("the new name must keep the token and the previous one")
	}
	g.order.KeepPrevious = false
	g.apply()
	expectDead(t, "the pasted token", pasted)
	g.rotate("2")
	g.order.KeepPrevious = true
	last := g.apply()
	g.destroy()
	expectDead(t, "the last token", last)
}
