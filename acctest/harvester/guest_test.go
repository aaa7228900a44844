package harvester_test

import (
	"context"
	"slices"
	"testing"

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
