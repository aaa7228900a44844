package patch_test

import "testing"

func TestAPlainMountChangesBesideWriteOnlyMountsOfOneVolume(t *testing.T) {
	t.Parallel()
	g := newTarget(t, `{apiVersion: v1, kind: PodTemplate, template: {spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: app, image: app}]}}}`)
	mounts := func(entries string) string {
		return `{template: {spec: {containers: [{name: app, volumeMounts: [` + entries + `]}]}}}`
	}
	spec := g.spec(mounts(`{name: v, mountPath: /plain, subPath: first}`))
	spec.WriteOnly, spec.WriteOnlyVersion = parse(mounts(`{name: v, mountPath: /a}, {name: v, mountPath: /b}`)), "1"
	state := create(t, spec)

	spec.Patch = parse(mounts(`{name: v, mountPath: /plain, subPath: second}`))
	expectDrift(t, apply(t, state, spec), spec)
	g.expect(`[{name: app, image: app, imagePullPolicy: Always, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File,
		volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b}, {name: v, mountPath: /plain, subPath: second}]}]`, "template", "spec", "containers")
}
