package harvester_test

import (
	"testing"

	"terraform-provider-farrier/internal/task/harvester"
)

// expectSameBytes applies, and requires the token and the revision from before.
func (g *guest) expectSameBytes(token, revision string) {
	g.t.Helper()
	if g.apply() != token || g.state.Revision != revision {
		g.t.Fatal("the bytes changed")
	}
}

// editDelivered changes the kubeconfig that the guest has.
func (g *guest) editDelivered(edit func(*harvester.Credential)) {
	g.t.Helper()
	stale := parse(g.t, g.delivered.Text)
	edit(&stale)
	g.delivered.Text, _ = stale.Kubeconfig()
}

func TestAnApplyWithNothingToDoWritesNothing(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		g.apply()
		if writes := g.writesDuring(func() { g.apply() }); len(writes) > 0 {
			t.Errorf("with nothing to do, wrote %v", writes)
		}
	})
}

func TestBrokenBindingsAndALostRecordAreRepairedWithTheSameBytes(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		first, binding := g.apply(), g.namespace+"-prod"
		revision := g.state.Revision
		server.Delete(t, rbac, "ClusterRoleBinding", "", binding)
		server.Patch(t, rbac, "RoleBinding", g.namespace, binding, `{subjects: [{kind: User, name: other}]}`)
		server.Patch(t, "v1", "ServiceAccount", g.namespace, "prod", `{metadata: {annotations: null}}`)
		g.expectDrift(false, "record", "role_binding", "cluster_role_binding")
		g.expectSameBytes(first, revision)

		g.destroy()
		g.expectPresent("prod", none)
	})
}

func TestAKubeconfigThatIsGoneIsDeliveredAgainWithTheSameBytes(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		first := g.apply()
		revision := g.state.Revision
		g.delivered = harvester.DeliveredKubeconfig{}
		g.expectDrift(false)
		g.expectSameBytes(first, revision)
	})
}

func TestADeletedTokenSecretIsMadeAgainWithTheSameBytes(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		first := g.apply()
		revision := g.state.Revision

		// Kubernetes signs the same token for a Secret of the same name.
		server.Delete(t, "v1", "Secret", g.namespace, "prod-token")
		if !g.expectDrift(false, "token").MayRestart {
			t.Error("a token that is signed again is not sure to be the same")
		}
		g.expectSameBytes(first, revision)
	})
}

func TestARenewedCANeedsNewBytes(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		g.apply()
		g.editDelivered(func(stale *harvester.Credential) { stale.CA = "the CA before it was renewed" })
		g.expectDrift(true, "cluster_ca_certificate")
		g.apply()
	})
}

func TestAnotherServerAddressNeedsNewBytes(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		g.apply()
		g.editDelivered(func(stale *harvester.Credential) { stale.Server = "https://192.0.2.1:6443" })
		g.expectDrift(true, "server")
		g.apply()
	})
}

// expectNewBytes applies, and requires another token and another revision than before.
func (g *guest) expectNewBytes(token, revision string) {
	g.t.Helper()
	if g.apply() == token || g.state.Revision == revision {
		g.t.Fatal("a dead token was delivered again")
	}
}

func TestATokenOfARetiredSigningKeyIsReplaced(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		first := g.apply()
		revision, dead := g.state.Revision, signedByARetiredKey(first)
		g.editDelivered(func(stale *harvester.Credential) { stale.Token = dead })
		setSecretValue(t, g.namespace, "prod-token", "token", dead)
		g.expectDrift(true, "token")
		g.expectNewBytes(first, revision)
	})
}

func TestTheTokenOfADeletedAccountIsReplaced(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, g *guest) {
		first := g.apply()
		revision := g.state.Revision
		server.Delete(t, "v1", "ServiceAccount", g.namespace, "prod")
		g.expectDrift(true, "service_account")
		g.expectNewBytes(first, revision)

		g.destroy()
		g.expectPresent("prod", none)
	})
}
