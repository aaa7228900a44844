package model_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/engine/record"
)

func TestPatchesBesideAnotherToolLoseNothingAndBlockNobody(t *testing.T) {
	play(t, func(h *history) model { return newPatches(h, &otherTool{}) })
}

func TestPatchesOnTopOfAManifestLoseNothingAndAreNotItsDrift(t *testing.T) {
	play(t, func(h *history) model { return newPatches(h, &manifest{}) })
}

// patches is a Deployment, its owner, and the patches of two states.
type patches struct {
	*history
	owner     owner
	instances []*patchInstance
	// wanted is the owner's configuration, and live what the object must have.
	wanted, live values
	// beneath has what each slot may go back to with its last patch: the owner's newest value, or a hand edit since.
	beneath map[*slot][]string
}

type patchInstance struct {
	values values
	state  patch.State
	spec   patch.Spec
}

func (i *patchInstance) isRestored(live *unstructured.Unstructured) bool {
	return !slices.Contains(slices.Collect(maps.Values(i.state.Patched)), string(live.GetUID()))
}

func newPatches(h *history, o owner) *patches {
	p := &patches{history: h, owner: o, live: values{}, beneath: map[*slot][]string{row: {""}}}
	p.upgrade()
	return p
}

func (p *patches) actions() []func() {
	return []func(){p.create, p.create, p.update, p.update, p.repair, p.replace, p.destroy, p.upgrade, p.upgrade, p.edit, p.restore}
}

func (p *patches) get() *unstructured.Unstructured {
	return cluster.Get(p.T, "apps/v1", "Deployment", p.namespace, "web")
}

// holders gives the instances that have a value for the slot.
func (p *patches) holders(s *slot) []*patchInstance {
	return slices.DeleteFunc(slices.Clone(p.instances), func(i *patchInstance) bool { return i.values[s] == "" })
}

func (p *patches) drawValues() values {
	drawn := values{}
	for _, s := range slots {
		if len(drawn) == 0 && s == row || p.oneIn(2) {
			drawn[s] = pick(p.history, "1", "1", "2")
		}
	}
	return drawn
}

func (p *patches) create() {
	if len(p.instances) < 3 {
		p.write(&patchInstance{}, p.drawValues())
	}
}

func (p *patches) update() {
	if len(p.instances) > 0 {
		p.write(pick(p.history, p.instances...), p.drawValues())
	}
}

func (p *patches) repair() {
	for _, each := range p.instances {
		p.write(each, each.values)
	}
}

// replace is create_before_destroy, whose deposed instance may stay for a while.
func (p *patches) replace() {
	if len(p.instances) > 0 && len(p.instances) < 4 {
		p.write(&patchInstance{}, pick(p.history, p.instances...).values)
	}
}

func (p *patches) write(i *patchInstance, next values) {
	p.Logf("patch %d goes from %s to %s", slices.Index(p.instances, i)+1, i.values, next)
	spec := next.patch(p.history)
	// Each instance keeps its record in one place for life.
	spec.InSecret = i.spec.InSecret || i.state.OwnerID == "" && p.oneIn(3)
	disagrees := slices.ContainsFunc(slots, func(s *slot) bool {
		return next[s] != "" && slices.ContainsFunc(p.holders(s), func(other *patchInstance) bool { return other != i && other.values[s] != next[s] })
	})
	if disagrees {
		if _, err := new(patch.Engine).Apply(p.Context(), p.client(), i.state, spec); !isConflict(err) {
			p.Fatalf("a patch that disagrees with another gave %v", err)
		}
		return
	}
	p.maybeKilled(func(ctx context.Context, client *kube.Client) {
		if result, _ := new(patch.Engine).Apply(ctx, client, i.state, spec); i.state.OwnerID == "" {
			p.resume(result.State.OwnerID)
		}
	})
	result, err := new(patch.Engine).Apply(p.Context(), p.client(), i.state, spec)
	p.must(err)
	if i.state.OwnerID == "" {
		p.instances = append(p.instances, i)
	}
	was := i.values
	i.values, i.spec, i.state = next, spec, result.State
	p.release(was)
	maps.Copy(p.live, next)
}

func isConflict(err error) bool {
	_, found := errors.AsType[*record.ConflictError](err)
	return found
}

func (p *patches) destroy() {
	if len(p.instances) == 0 {
		return
	}
	at := p.IntN(len(p.instances))
	gone := p.instances[at]
	p.Logf("patch %d is destroyed", at+1)
	p.maybeKilled(func(ctx context.Context, client *kube.Client) {
		_, _ = new(patch.Engine).Revert(ctx, client, gone.state)
	})
	_, err := new(patch.Engine).Revert(p.Context(), p.client(), gone.state)
	p.must(err)
	p.instances = slices.Delete(p.instances, at, at+1)
	p.release(gone.values)
}

// release checks the slots that a patch had. A value goes with its last holder, unless someone has changed it.
func (p *patches) release(had values) {
	now := read(p.get())
	for s, value := range had {
		if len(p.holders(s)) > 0 || p.live[s] != value {
			continue
		}
		if !slices.Contains(p.beneath[s], now[s]) {
			p.Fatalf("%s went back to %q, and beneath the patch was one of %q", s.name, now[s], p.beneath[s])
		}
		p.live[s] = now[s]
	}
}

func (p *patches) upgrade() {
	p.wanted = values{}
	for _, s := range slots {
		if s != row {
			p.wanted[s] = fmt.Sprint(10 + p.IntN(80))
		}
	}
	p.Logf("the owner applies %s", p.wanted)
	p.owner.apply(p)
	for _, s := range slots {
		p.beneath[s] = []string{p.wanted[s]}
		covered := len(p.holders(s)) > 0 && p.live[s] != ""
		if !covered || !p.owner.keepsPatches() {
			p.live[s] = p.wanted[s]
		} else if p.live[s] != p.holders(s)[0].values[s] {
			p.beneath[s] = append(p.beneath[s], p.live[s]) // The hand edit is the patch's to repair, and so stays.
		}
	}
}

func (p *patches) edit() {
	s, value := pick(p.history, slots[:3]...), fmt.Sprint(100+p.IntN(100))
	p.Logf("someone sets %s to %s", s.name, value)
	live := p.get()
	p.must(s.path.Set(live.Object, s.encode(value)))
	_, err := p.client().Update(p.Context(), live, kube.WriteOptions{FieldManager: "kubectl-edit"})
	p.must(err)
	p.live[s], p.beneath[s] = value, append(p.beneath[s], value)
	p.owner.disturbed()
}

func (p *patches) restore() {
	p.Log("restored from a backup, and every patch is applied again")
	backup := p.get()
	// A backup tool restores managedFields too, in a request of their own.
	restored := cluster.Restore(p.T, backup)
	restored.SetManagedFields(backup.GetManagedFields())
	_, err := p.client().Update(p.Context(), restored, kube.WriteOptions{})
	p.must(err)
	p.check()
	p.repair()
}

func (p *patches) check() {
	live := p.get()
	for _, s := range slots {
		if got := read(live)[s]; got != p.live[s] {
			p.Fatalf("%s is %q, and must be %q", s.name, got, p.live[s])
		}
	}
	p.expectNoWrite(p.get, func() {
		for n, each := range p.instances {
			p.checkPlan(n, each, live)
		}
		p.owner.check(p)
	})
	p.expectNoLeak(live)
}

// checkPlan checks that drift shows exactly where there is some.
func (p *patches) checkPlan(n int, i *patchInstance, live *unstructured.Unstructured) {
	stored := i.spec
	stored.WriteOnly = nil
	report, err := new(patch.Engine).Read(p.Context(), p.client(), i.state, stored)
	p.must(err)
	verdict, err := new(patch.Engine).Plan(p.Context(), p.client(), report.State, i.spec, false)
	p.must(err)
	drifted := slices.ContainsFunc(slots, func(s *slot) bool { return i.values[s] != "" && i.values[s] != p.live[s] })
	if want := drifted || i.isRestored(live); want != (len(report.Drift) > 0) || want != verdict.Update {
		p.Fatalf("patch %d has drift %q and plans an update: %t, but should: %t", n+1, report.Drift, verdict.Update, want)
	}
	if text := fmt.Sprint(report); strings.Contains(text, canary) {
		p.Fatalf("a write-only value is in the refresh of patch %d: %s", n+1, text)
	}
}

func (p *patches) finish() {
	for len(p.instances) > 0 {
		p.destroy()
		p.check()
	}
	p.upgrade()
	p.check()
	ledger, err := record.Store{Client: p.client()}.Open(p.Context(), p.get(), record.WithCompanion)
	p.must(err)
	if companions := cluster.List(p.T, "v1", "Secret", p.namespace); len(ledger.Entries()) > 0 || len(companions) > 0 {
		p.Fatalf("%d holdings and %d companions are left", len(ledger.Entries()), len(companions))
	}
}
