package ranchercluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/task/provisioning"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// edit is the way from a prior state to planned arguments, for one plan or one apply.
type edit struct {
	Resource
	Spec
	client *kube.Client
	// prior is zero for a new cluster.
	prior State
	// effects are those of the parts, by name.
	effects map[string]Effect
}

// outcome is what an edit makes of the cluster as it was seen.
type outcome struct {
	apply.Revised
	written map[string]Written
	change  provisioning.Change
}

// over works out the write over a cluster, which is nil for a new one.
func (e edit) over(ctx context.Context, seen *apply.ReadResult) (outcome, error) {
	var live, previous map[string]any
	var drift []string
	encoding := schema.Change{Planned: e.Planned, Config: e.Config}
	if seen != nil {
		live, previous, drift = seen.Unpatched(), e.prior.previous(), seen.Drift
		encoding.Prior, encoding.Live = e.prior.Arguments, rancher.Cluster().FromJSON(live)
	}
	configured, _, err := rancher.Cluster().Encode(encoding)
	if err != nil {
		return outcome{}, err
	}
	plain := provisioning.WithoutOperations(clone(configured))
	slots := slotsOf(e.Arguments, plain)
	desired, written := e.withWriteOnly(plain, slots, live, drift)
	desired = e.withMigrated(ctx, withContributions(desired, e.effects), previous, live)

	whole := withDefaults(merge(live, provisioning.WithoutOperations(previous), desired), live)
	if seen == nil && holds(desired["spec"], redact.NotShown) {
		return outcome{}, fmt.Errorf("cluster %q: %s cannot be created, because an argument holds %q in place of a value; give the value",
			e.client.Name(), Ref(e.Planned), redact.NotShown)
	}
	result := outcome{written: written, change: e.change(seen, live, withOperationsOf(whole, configured))}
	result.Whole = whole
	result.Spec = apply.Spec{Object: withContributions(plain, e.effects), Owner: e.prior.Object.Owner, NoBaseline: true}
	if schema.Known(whole) {
		result.WriteOnly = writeOnlyValues(slots, written, whole)
	}
	return result, nil
}

// withWriteOnly lays the write-only values over a manifest. One that is not to be written anew is there as NotShown.
func (e edit) withWriteOnly(plain map[string]any, slots []slot, live map[string]any, drift []string) (map[string]any, map[string]Written) {
	desired, written := clone(plain), map[string]Written{}
	for _, s := range slots {
		content, was := s.content(), e.prior.WriteOnly[s.key]
		if content == nil {
			continue
		}
		version, _ := s.version.(string)
		written[s.key] = Written{Version: version, Outline: outlineOf(content)}
		if live != nil && s.keeps(was, drift) {
			content, written[s.key] = e.kept(s, plain, live), was
		}
		s.layOver(desired, content)
	}
	return desired, written
}

// kept gives what stands for the values that a slot has in the cluster.
func (e edit) kept(s slot, plain, live map[string]any) any {
	was := atManifest.get(plainManifest(e.prior.Arguments, e.prior.Arguments))
	if !s.at.is(atManifest) || same(atManifest, was, atManifest.get(plain)) {
		return e.prior.WriteOnly[s.key].Outline
	}
	return cmp.Or(keptManifests(was, atManifest.get(live)), s.content())
}

// withMigrated keeps the reference that Rancher has put in place of an inline cloud-provider-config, if its Secret has
// those very bytes. That is how a moved or imported state, which has the reference, learns that nothing has changed.
func (e edit) withMigrated(ctx context.Context, desired, previous, live map[string]any) map[string]any {
	desired = clone(desired)
	before, found := atSelectors.byKey(atSelectors.get(previous)), atSelectors.byKey(atSelectors.get(live))
	for key, entry := range atSelectors.byKey(atSelectors.get(desired)) {
		path := field.Path{"config", cloudConfigKey}
		inline, isText := path.Get(entry).(string)
		reference := path.Get(found[key])
		isNew := isText && path.Get(before[key]) != inline
		if !isNew || !isMigrated(atSelectorConfig.child(cloudConfigKey), inline, reference) {
			continue
		}
		ref, _ := secretOf(reference)
		// A user who may not read the Secret writes the inline value, whose same bytes restart nothing.
		secret, err := e.client.GetCached(ctx, ref)
		if err == nil && kube.SecretData(secret)[credentialKey] == inline {
			put(entry, path, reference)
		}
	}
	return desired
}

// withDefaults gives a new cluster and a new pool what rancher2 gives them. Later writes leave that alone.
func withDefaults(whole, live map[string]any) map[string]any {
	whole = clone(whole)
	fill := func(parent any, value any, path ...any) {
		if field.Path(path).Get(parent) == nil {
			put(parent, path, value)
		}
	}
	if live == nil {
		fill(whole, map[string]any{}, "spec", "rkeConfig")
		fill(whole, false, "spec", "enableNetworkPolicy")
	}
	// Rancher would spell out a missing config as null, which is drift in a list that the record has whole.
	selectors := atSelectors.byKey(atSelectors.get(live))
	for key, entry := range atSelectors.byKey(atSelectors.get(whole)) {
		if !reflect.DeepEqual(entry, selectors[key]) {
			fill(entry, map[string]any{}, "config")
		}
	}
	existing := atPools.byKey(atPools.get(live))
	for key, pool := range atPools.byKey(atPools.get(whole)) {
		if existing[key] == nil {
			fill(pool, schema.Get(pool, "name"), "displayName")
			fill(pool, cmp.Or(schema.Get(pool, "autoscalingMinSize"), any(int64(1))), "quantity")
		}
	}
	return whole
}

// change describes the write to package provisioning, which is to compare the cluster as it is with what it will be.
func (e edit) change(seen *apply.ReadResult, live, planned map[string]any) provisioning.Change {
	c := provisioning.Change{Run: e.Scope.Run, Planned: planned, Imported: e.prior.Object.Imported, Pending: e.prior.Pending}
	c.Wait = e.Planned["wait_for_ready"] != false
	if seen != nil {
		c.Live, c.Previous = seen.Live, withOperationsOf(live, plainManifest(e.prior.Arguments, e.prior.Arguments))
	}
	for _, effect := range e.effects {
		if effect.NewCloudConfig {
			c.WriteOnly = []field.Path{atSelectors.path()}
		}
	}
	return c
}

func (e edit) changesParts() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(e.effects)), func(effect Effect) bool { return effect.Change != change.None })
}

// find reads the state's cluster, and gives nil if there is none.
func (r Resource) find(ctx context.Context, client *kube.Client, prior *State) (*apply.ReadResult, error) {
	if prior == nil {
		return nil, nil
	}
	seen, err := apply.Read(ctx, client, prior.Object)
	if err != nil {
		return nil, failure.Unless(err, failure.Gone)
	}
	return &seen, nil
}

func (r Resource) newEdit(client *kube.Client, prior *State, spec Spec, seen *apply.ReadResult) (edit, *visits) {
	e := edit{Resource: r, Spec: spec, client: client}
	if prior != nil {
		e.prior = *prior
	}
	var live *unstructured.Unstructured
	if seen != nil {
		live = seen.Live
	}
	return e, r.visit(client, prior, spec.Arguments, live)
}
