package apply_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/engine/record"
)

// foreign makes an object that no resource owns, and points r at it.
func (r *resource) foreign(text string, args ...any) {
	r.Helper()
	r.stored = apply.State{Ref: kube.RefOf(cluster.Apply(r.T, r.expand(text, args...)))}.Encode()
}

// restoreByApply does what `kubectl apply --server-side` does with a backup, and leaves the companion behind.
func (r *resource) restoreByApply() {
	r.Helper()
	backup := r.live()
	cluster.Delete(r.T, backup.GetAPIVersion(), backup.GetKind(), r.ns, backup.GetName())
	cluster.Delete(r.T, "v1", "Secret", r.ns, "farrier-record-"+string(backup.GetUID()))
	backup.SetUID("")
	backup.SetResourceVersion("")
	backup.SetManagedFields(nil)
	ctx, client := r.run()
	_, err := client.Apply(ctx, backup, kube.WriteOptions{FieldManager: "kubectl"})
	r.must(err)
}

func TestAFieldThatIsDroppedAfterARestoreGoes(t *testing.T) {
	r := newResource(t)
	spec := r.spec(configMap, "a: a, dropped: d")
	spec.WriteOnly = r.yaml("data: {hidden: hunter1}")
	r.apply(spec)
	r.edit("data: {theirs: t}")
	r.restoreByApply()
	r.expectDrift("data.hidden")
	r.apply(r.spec(configMap, "a: b"))
	r.expectLive("data", map[string]any{"a": "b", "theirs": "t"})
}

func TestAnAdoptedSecretIsGivenBackAfterARestore(t *testing.T) {
	r := newResource(t)
	cluster.Apply(t, r.expand(secret, "stringData: {a: theirs}"))
	spec := adopting(r.spec(secret, "stringData: {a: ours}"))
	r.apply(spec)
	cluster.Restore(t, r.live())
	r.apply(spec)
	r.destroy()
	r.expectLive("data.a", "dGhlaXJz")
}

func TestAPatchIsUndoneAfterARestoreByServerSideApply(t *testing.T) {
	r := newResource(t)
	r.foreign(configMap, "a: theirs")
	p := r.patch(`{data: {a: ours, added: ours}}`)
	r.restoreByApply()
	p.destroy()
	r.expectLive("data", map[string]any{"a": "theirs"})
}

func TestAPatchWarnsOfASecretThatWasRestoredWithoutItsCompanion(t *testing.T) {
	for name, option := range map[string]func(*patch.Spec){"plain": func(*patch.Spec) {}, "write-only": asWriteOnly} {
		t.Run(name, func(t *testing.T) {
			r := newResource(t)
			r.foreign(secret, "stringData: {a: theirs}")
			p := r.patch(`{data: {a: b3Vycw==}}`, option)
			r.restoreByApply()
			ctx, client := r.run()
			result, err := new(patch.Engine).Apply(ctx, client, p.state, p.spec)
			r.must(err)
			if !strings.Contains(fmt.Sprint(result.Warnings), "Original values lost") {
				t.Errorf("the warnings are %v", result.Warnings)
			}
		})
	}
}

func TestADestroyedPatchThatABackupBringsBackGivesWayToTheOwner(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(configMap, "a: one"))
	p := r.patch(`{data: {a: patched}}`)
	backup := r.live()
	p.destroy()
	cluster.Restore(t, backup)
	r.apply(r.spec(configMap, "a: two"))
	r.expectLive("data.a", "two")
}

func TestACopyWithARecordThatNamesNoObjectLeavesTheOriginalsCompanion(t *testing.T) {
	r := newResource(t)
	r.foreign(configMap, "password: theirs")
	p := r.patch(`{data: {password: hunter1}}`, asWriteOnly)
	unnamed := regexp.MustCompile(`"object":"(\\.|[^"])*",`).ReplaceAllString(r.live().GetAnnotations()[record.Annotation], "")

	copied := r.other()
	copied.foreign(`{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: NS, annotations: {farrier.io/record: %q}}}`, unnamed)
	copied.patch(`{data: {x: z}}`)
	p.destroy()
	r.expectLive("data.password", "theirs")
}

func TestTwoStatesWithOneDigestPartAtTheFirstWrite(t *testing.T) {
	r := newResource(t)
	live := cluster.Apply(t, r.expand(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: NS, annotations: {farrier.io/owner: "v1:0a1b"}}}`))
	r.stored = apply.State{Ref: kube.RefOf(live), UID: live.GetUID(), Owner: "0a1b", Applied: kube.RefOf(live).Object().Object}.Encode()
	twin := r.other()
	r.stored, twin.stored = r.state().WithRandomOwnerID(live).Encode(), r.state().WithRandomOwnerID(live).Encode()

	cluster.Restore(t, live)
	r.apply(r.spec(configMap, "a: ours"))
	twin.destroy()
	r.expectLive("data.a", "ours")
}
