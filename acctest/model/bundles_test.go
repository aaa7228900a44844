package model_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/bundle"
)

func TestBundlesHoldTheirInputAndDeleteOnlyWhatIsTheirsToDelete(t *testing.T) {
	play(t, func(h *history) model {
		b := &bundles{history: h, wanted: map[string]placement{}, strangers: map[string]string{}, isHidden: h.oneIn(2)}
		for _, name := range []string{"left", "right"} {
			r := &bundleResource{history: h, spec: bundle.Spec{Name: bundle.Name{Namespace: h.namespace, Name: name}, Hidden: b.isHidden}}
			b.resources, b.wanted[name] = append(b.resources, r), placement{r, "1"}
		}
		for _, name := range movables {
			b.place(name)
		}
		b.apply()
		return b
	})
}

// Each bundle has a ConfigMap of its own name. These objects come and go.
const (
	// keptMap has Helm's annotation that forbids its deletion.
	keptMap = "kept"
	// patchedMap is the one that a patch may lie on.
	patchedMap = "patched"
	// sealedSecret is immutable, so each change replaces it.
	sealedSecret = "sealed"
)

var movables = []string{"plain", keptMap, patchedMap, sealedSecret}

// bundles is two bundles of one configuration, a patch of another, and someone with kubectl.
type bundles struct {
	*history
	resources []*bundleResource
	isHidden  bool
	wanted    map[string]placement
	// isUnfinished says that the last apply has failed or was killed.
	isUnfinished bool

	// strangers has the resourceVersion of each object that someone else has made.
	strangers map[string]string
	patch     *patch.State
	// patchedID is the uid of the object that the patch lies on, and restoredID that of the last one from a backup.
	patchedID, restoredID types.UID
}

// A placement is what the configuration says of an object.
type placement struct {
	in    *bundleResource
	value string
}

func (b *bundles) actions() []func() {
	return []func(){
		b.apply, b.apply, b.apply, b.applyKilled, b.applyKilled, b.reconfigure, b.reconfigure, b.reconfigure, b.destroyOne,
		b.edit, b.deleteByHand, b.intrude, b.loseInventory, b.togglePatch, b.restore,
	}
}

func kindOf(name string) string {
	if name == sealedSecret {
		return "Secret"
	}
	return "ConfigMap"
}

// objects gives all but the inventories and the patch's record, by name.
func (b *bundles) objects() map[string]*unstructured.Unstructured {
	found := map[string]*unstructured.Unstructured{}
	for _, live := range cluster.List(b.T, "v1", "ConfigMap", b.namespace) {
		found[live.GetName()] = &live
	}
	if live := cluster.Get(b.T, "v1", "Secret", b.namespace, sealedSecret); live != nil {
		found[sealedSecret] = live
	}
	return found
}

// data has a key that only this value has, so that what an earlier apply has left shows.
func (b *bundles) data(name, value string) map[string]any {
	text := value
	if name == sealedSecret {
		text = base64.StdEncoding.EncodeToString([]byte(canary + value))
	} else if b.isHidden {
		text = canary + value
	}
	return map[string]any{"mode": text, "level": text, "only-" + value: text}
}

func (b *bundles) reconfigure() {
	b.place(pick(b.history, movables...))
	b.place(pick(b.history, movables...))
}

func (b *bundles) place(name string) {
	next := placement{pick(b.history, b.resources...), pick(b.history, "1", "2")}
	if name == sealedSecret {
		next.in = b.resources[0] // What a bundle takes over, it never replaces.
	}
	if b.oneIn(4) {
		b.Logf("%s leaves the configuration", name)
		delete(b.wanted, name)
		return
	}
	b.Logf("%s is configured in %s, with %s", name, next.in.spec.Name.Name, next.value)
	b.wanted[name] = next
}

// plan gives the resources that have something to apply.
func (b *bundles) plan() (due []*bundleResource) {
	current, client := b.newRun()
	for _, r := range b.resources {
		r.spec.Documents = nil
		for _, name := range slices.Sorted(maps.Keys(b.wanted)) {
			if b.wanted[name].in == r {
				r.spec.Documents = append(r.spec.Documents, source.Document{Object: b.manifest(name), Place: name})
			}
		}
		r.refresh(current, client)
		if r.plan(current) {
			due = append(due, r)
		}
	}
	return due
}

func (b *bundles) manifest(name string) map[string]any {
	manifest := b.parse(`{apiVersion: v1, kind: %s, metadata: {name: %s}}`, kindOf(name), name)
	manifest["data"] = b.data(name, b.wanted[name].value)
	switch name {
	case sealedSecret:
		manifest["immutable"] = true
	case keptMap:
		(&unstructured.Unstructured{Object: manifest}).SetAnnotations(map[string]string{"helm.sh/resource-policy": "keep"})
	}
	return manifest
}

// applyOnce applies the bundles one after the other, in any order. If the CLI starts them side by side, it has planned both by then.
func (b *bundles) applyOnce(ctx context.Context, current *run.Run, client *kube.Client, isSideBySide bool) (err error) {
	before, due := b.objects(), b.plan()
	b.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
	for _, r := range due {
		if isSideBySide {
			r.plan(current)
		}
	}
	for _, r := range due {
		if ctx.Err() == nil {
			failed := r.apply(ctx, current, client)
			b.Logf("  %s, side by side: %t, gives %v", r.spec.Name.Name, isSideBySide, failed)
			err = errors.Join(err, failed)
		}
	}
	b.isUnfinished = err != nil

	after := b.objects()
	for name, was := range before {
		if !b.mayDelete(name, was, isSideBySide) && (after[name] == nil || after[name].GetUID() != was.GetUID()) {
			b.Fatalf("%s was deleted", name)
		}
	}
	return err
}

func (b *bundles) mayDelete(name string, was *unstructured.Unstructured, isSideBySide bool) bool {
	wanted, isWanted := b.wanted[name]
	switch {
	case name == keptMap:
		return false
	case !isWanted:
		return true
	case name == sealedSecret:
		return !reflect.DeepEqual(was.Object["data"], b.data(name, wanted.value))
	}
	// The old bundle cannot know of a claim that comes after it has ended.
	return !isSideBySide && !cameWith(was, wanted.in)
}

func cameWith(live *unstructured.Unstructured, r *bundleResource) bool {
	return live.GetAnnotations()["farrier.io/bundle"] == r.spec.String()
}

func (b *bundles) applyKilled() {
	b.reconfigure()
	b.Log("apply")
	current, _ := b.newRun()
	b.killAt(1+b.IntN(6), func(ctx context.Context, client *kube.Client) { _ = b.applyOnce(ctx, current, client, false) })
}

// obstacles names the configured objects that are a stranger's, or that the other bundle has left behind.
func (b *bundles) obstacles() (names []string) {
	live := b.objects()
	for _, name := range movables {
		wanted, isWanted := b.wanted[name]
		if isWanted && live[name] != nil && apply.OwnerOf(live[name]) == "" && !cameWith(live[name], wanted.in) {
			names = append(names, name)
		}
	}
	return names
}

func (b *bundles) apply() {
	b.Log("apply")
	attempt := func() error {
		current, client := b.newRun()
		return b.applyOnce(b.Context(), current, client, !b.oneIn(3))
	}
	obstacles, wasUnfinished := b.obstacles(), b.isUnfinished
	err := attempt()
	if len(obstacles) > 0 {
		if b.strangers[obstacles[0]] != "" && !strings.Contains(fmt.Sprint(err), "adopt = true") {
			b.Fatalf("an apply with %v in its way gave %v", obstacles, err)
		}
		b.check()
		if b.oneIn(2) {
			b.remove(obstacles[0])
		}
		return
	}
	// A bundle does not wait twice in a row for the same handover.
	if wasUnfinished && strings.Contains(fmt.Sprint(err), "apply again") {
		err = attempt()
	}
	b.must(err)
	b.expectConfigured()
}

func (b *bundles) expectConfigured() {
	live := b.objects()
	for name, wanted := range b.wanted {
		want := b.data(name, wanted.value)
		if live[name] != nil && b.patch != nil && live[name].GetUID() == b.patchedID {
			want["mode"] = "patched"
		}
		got, _ := sandbox.Field(live[name], "data").(map[string]any)
		if got != nil && live[name].GetUID() == b.restoredID {
			// Its fields are the backup tool's. A bundle that has taken it over, or lost its inventory, cannot tell which were applied.
			maps.DeleteFunc(got, func(key string, _ any) bool { return want[key] == nil })
		}
		if !reflect.DeepEqual(got, want) {
			b.Fatalf("%s has %v, and should have %v", name, got, want)
		}
		if apply.OwnerOf(live[name]) != wanted.in.state.Owner {
			b.Fatalf("%s does not have its bundle's mark", name)
		}
	}
	b.expectRemoved(live, func(name string) bool { return b.wanted[name].in == nil })
	for _, r := range b.plan() {
		b.Fatalf("the next plan of %s is not empty, with the drift %q", r.spec.Name.Name, r.state.Drift)
	}
	for _, r := range b.resources {
		if !reflect.DeepEqual(r.planned, r.state.Objects) {
			b.Fatalf("the next plan has %v, and the state %v", r.planned, r.state.Objects)
		}
	}
}

func (b *bundles) expectRemoved(live map[string]*unstructured.Unstructured, hasLeft func(name string) bool) {
	for name, object := range live {
		isReleased := name == keptMap && apply.OwnerOf(object) == ""
		if hasLeft(name) && b.strangers[name] == "" && !isReleased {
			b.Fatalf("%s has outlived its bundle's wish for it", name)
		}
	}
}

func (b *bundles) destroyOne() { b.destroy(pick(b.history, b.resources...)) }

func (b *bundles) destroy(r *bundleResource) {
	if r.state == nil {
		return
	}
	b.Logf("%s is destroyed", r.spec.Name.Name)
	before, owner := b.objects(), r.state.Owner
	b.maybeKilled(func(ctx context.Context, client *kube.Client) {
		current, _ := b.newRun()
		_ = r.destroy(ctx, current, client, bundle.DeleteOptions{})
	})
	if r.state != nil {
		current, client := b.newRun()
		b.must(r.destroy(b.Context(), current, client, bundle.DeleteOptions{}))
	}
	after := b.objects()
	b.expectRemoved(after, func(name string) bool { return apply.OwnerOf(before[name]) == owner })
	for name, was := range before {
		if after[name] == nil && (name == keptMap || !cameWith(was, r)) {
			b.Fatalf("%s was deleted", name)
		}
	}
}

// member gives one of the objects that come and go, or nil if it is a stranger's or not there.
func (b *bundles) member(name string) *unstructured.Unstructured {
	if b.strangers[name] != "" {
		return nil
	}
	return cluster.Get(b.T, "v1", kindOf(name), b.namespace, name)
}

func (b *bundles) edit() {
	name := pick(b.history, "plain", keptMap, patchedMap)
	if b.member(name) != nil {
		b.Logf("someone edits %s", name)
		cluster.Patch(b.T, "v1", "ConfigMap", b.namespace, name, pick(b.history, `{data: {level: theirs}}`, `{data: {level: null}}`))
	}
}

func (b *bundles) restore() {
	if live := b.member("plain"); live != nil {
		b.Log("plain is restored from a backup")
		b.restoredID = cluster.Restore(b.T, live).GetUID()
	}
}

func (b *bundles) deleteByHand() { b.remove(pick(b.history, movables...)) }

func (b *bundles) remove(name string) {
	b.Logf("someone deletes %s", name)
	cluster.Delete(b.T, "v1", kindOf(name), b.namespace, name)
	delete(b.strangers, name)
}

func (b *bundles) intrude() {
	name := pick(b.history, movables...)
	b.remove(name)
	b.Log("  and makes their own")
	theirs := cluster.Apply(b.T, fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {namespace: %s, name: %s}}`, kindOf(name), b.namespace, name))
	b.strangers[name] = theirs.GetResourceVersion()
}

// loseInventory spares that of an unfinished apply, which alone knows what that has written.
func (b *bundles) loseInventory() {
	name := pick(b.history, b.resources...).inventoryName()
	if b.isUnfinished || cluster.Get(b.T, "v1", "Secret", b.namespace, name) == nil {
		return
	}
	if b.oneIn(2) {
		b.Logf("%s is deleted", name)
		cluster.Delete(b.T, "v1", "Secret", b.namespace, name)
	} else {
		b.Logf("%s is damaged", name)
		cluster.Patch(b.T, "v1", "Secret", b.namespace, name, `{stringData: {inventory.json.gz: noise}}`)
	}
}

func (b *bundles) togglePatch() {
	if b.patch != nil {
		b.Log("the patch is destroyed")
		_, err := new(patch.Engine).Revert(b.Context(), b.client(), *b.patch)
		b.must(err)
		b.patch = nil
	} else if live := b.member(patchedMap); live != nil {
		b.Log("the patch is created")
		target := patch.Target{APIVersion: "v1", Kind: "ConfigMap", Namespace: b.namespace, Name: patchedMap}
		result, err := new(patch.Engine).Apply(b.Context(), b.client(), patch.State{}, patch.Spec{Target: target, Patch: b.parse(`{data: {mode: patched}}`)})
		b.must(err)
		b.patch, b.patchedID = &result.State, live.GetUID()
	}
}

func (b *bundles) check() {
	live := b.objects()
	for name, version := range b.strangers {
		if live[name] == nil || live[name].GetResourceVersion() != version {
			b.Fatalf("the stranger's %s was changed or deleted", name)
		}
	}
	if live[patchedMap] != nil {
		b.expectNoLeak(live[patchedMap])
	}
}

func (b *bundles) finish() {
	for _, name := range b.obstacles() {
		b.remove(name)
	}
	b.apply()
	for _, r := range b.resources {
		b.destroy(r)
		if cluster.Get(b.T, "v1", "Secret", b.namespace, r.inventoryName()) != nil {
			b.Fatal("the inventory has outlived its bundle")
		}
	}
	b.check()
}
