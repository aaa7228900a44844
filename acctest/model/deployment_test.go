package model_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/patch"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// A slot is a place in the Deployment that has a number. Patches use 1 and 2, the owner 10 to 89, and hand edits 100
// and more, so that each value tells who wrote it.
type slot struct {
	name   string
	path   objectpath.Path
	encode func(number string) any
}

func text(number string) any { return number }

func named(list objectpath.Path, name string) objectpath.Path {
	return list.Key(map[string]any{"name": name})
}

var (
	pod = objectpath.Fields("spec", "template", "spec")
	app = named(pod.Field("containers"), "app")

	replicas = &slot{"replicas", objectpath.Fields("spec", "replicas"), func(number string) any {
		parsed, _ := strconv.ParseInt(number, 10, 64)
		return parsed
	}}
	image = &slot{"the image", app.Field("image"), text}
	// token is write-only in a patch.
	token = &slot{"the token", named(app.Field("env"), "TOKEN").Field("value"), text}
	// row is an entry that only patches have, in a list that the owner replaces whole.
	row = &slot{"the toleration", pod.Field("tolerations").Key(map[string]any{"key": "ours"}).Field("value"), text}

	slots = []*slot{replicas, image, token, row}
)

// values has "" for a slot that is empty.
type values map[*slot]string

func (v values) String() string {
	var parts []string
	for _, s := range slots {
		if v[s] != "" {
			parts = append(parts, s.name+" "+v[s])
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func read(live *unstructured.Unstructured) values {
	found := values{}
	for _, s := range slots {
		if value, isSet := s.path.Get(live.Object); isSet {
			found[s] = strings.TrimPrefix(fmt.Sprint(value), canary)
		}
	}
	return found
}

func (v values) patch(h *history) patch.Spec {
	plain, writeOnly := map[string]any{}, map[string]any{}
	for _, s := range slots {
		if s == token && v[s] != "" {
			h.must(s.path.Set(writeOnly, canary+v[s]))
		} else if v[s] != "" {
			h.must(s.path.Set(plain, s.encode(v[s])))
		}
	}
	spec := patch.Spec{
		Target: patch.Target{APIVersion: "apps/v1", Kind: "Deployment", Namespace: h.namespace, Name: "web"},
		Patch:  plain, MergeLists: map[string][]string{"tolerations": {"key"}},
	}
	if len(writeOnly) > 0 {
		spec.WriteOnly = writeOnly
	}
	return spec
}

func (v values) manifest(h *history) map[string]any {
	return h.parse(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: %s}, spec: {replicas: %s, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {tolerations: [{key: theirs, value: "%s"}],
		containers: [{name: app, image: "%[3]s", env: [{name: TOKEN, value: "%s"}]}]}}}}`, h.namespace, v[replicas], v[image], v[token])
}

// An owner makes and upgrades the Deployment.
type owner interface {
	apply(p *patches)
	keepsPatches() bool
	// disturbed says that someone has edited the object by hand.
	disturbed()
	check(p *patches)
}

// otherTool applies server-side, as Helm 4 does. Only a hand edit may make it use force.
type otherTool struct{ force bool }

func (o *otherTool) apply(p *patches) {
	_, err := p.client().Apply(p.Context(), &unstructured.Unstructured{Object: p.wanted.manifest(p.history)}, kube.WriteOptions{FieldManager: "helm", Force: o.force})
	p.must(err)
	o.force = false
}

func (*otherTool) keepsPatches() bool { return false }
func (o *otherTool) disturbed()       { o.force = true }
func (*otherTool) check(*patches)     {}

// manifest is a farrier_manifest.
type manifest struct{ state *apply.State }

func (m *manifest) apply(p *patches) {
	spec := apply.Spec{Object: p.wanted.manifest(p.history)}
	if m.state == nil {
		result, err := apply.Create(p.Context(), p.client(), spec)
		p.must(err)
		m.state = &result.State
		return
	}
	p.maybeKilled(func(ctx context.Context, client *kube.Client) {
		_, _ = apply.Update(ctx, client, *m.state, spec)
	})
	result, err := apply.Update(p.Context(), p.client(), *m.state, spec)
	p.must(err)
	m.state = &result.State
}

func (*manifest) keepsPatches() bool { return true }
func (*manifest) disturbed()         {}

func (m *manifest) check(p *patches) {
	seen, err := apply.Read(p.Context(), p.client(), *m.state)
	p.must(err)
	must, may := false, false
	for _, s := range slots {
		must = must || len(p.holders(s)) == 0 && p.live[s] != p.wanted[s]
		may = may || len(p.beneath[s]) > 1 // A patch may have displaced the hand edit.
	}
	// Nothing on a restored object leads to the companion of a patch that leaves no annotation.
	may = may || slices.ContainsFunc(p.instances, func(i *patchInstance) bool { return i.spec.InSecret && i.isRestored(seen.Live) })
	if drifts := len(seen.Drift) > 0; must && !drifts || drifts && !may {
		p.Fatalf("the manifest has drift %q, with %s live", seen.Drift, p.live)
	}
	p.expectNoLeak(seen.Live, string(seen.State.Encode()), seen.Current)
}
