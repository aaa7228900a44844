package apply_test

import (
	"errors"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
)

// inRun gives a spec the owner id that another run would have drawn.
func inRun(name string, spec apply.Spec) apply.Spec {
	spec.Owner = sandbox.Name("id")[3:] + "-" + name
	return spec
}

func TestAnEqualConfigurationDoesNotMakeAnObjectOurs(t *testing.T) {
	r := newResource(t)
	spec := r.spec(secret, "")
	spec.WriteOnly = r.yaml("stringData: {password: first}")
	r.apply(inRun("earlier", spec))

	spec.WriteOnly = r.yaml("stringData: {password: second}")
	_, err := r.other().try(spec)
	r.expectError(err, "already exists", "FARRIER_RESUME=earlier")
	r.expectLive("data.password", "Zmlyc3Q=")
	r.expectDrift()
}

func TestAResumedCreateTakesOverUnderItsOwnID(t *testing.T) {
	t.Setenv(run.ResumeVariable, "other, killed")
	r := &resource{T: t, ns: cluster.Namespace(t), config: cluster.Config()}
	killed, spec := r.other(), r.spec(configMap, "a: a")
	left := killed.apply(inRun("killed", spec))
	r.expect("the uid", r.apply(spec).State.UID, left.State.UID)

	// Had the user been wrong, and the other state been alive, it would not delete what is no longer its own.
	killed.destroy()
	r.expectLive("data.a", "a")
	if r.destroy(); r.live() != nil {
		t.Error("the object is still there")
	}
}

func TestAnObjectThatTwoResourcesShareGoesWithTheLast(t *testing.T) {
	for name, creatorFirst := range map[string]bool{"the creator leaves first": true, "the adopter leaves first": false} {
		t.Run(name, func(t *testing.T) {
			r := newResource(t)
			spec := adopting(r.spec(configMap, "a: a"))
			first, last := r, r.other()
			uid := first.apply(spec).State.UID
			last.apply(spec)
			if !creatorFirst {
				first, last = last, first
			}
			first.destroy()
			r.expectLive("metadata.uid", string(uid))
			last.expectDrift()
			last.apply(adopting(r.spec(configMap, "a: b")))
			if last.destroy(); r.live() != nil {
				t.Error("the object has outlived both")
			}
		})
	}
}

func TestWhatTwoResourcesHaveAdoptedIsGivenBackByTheLast(t *testing.T) {
	r := newResource(t)
	theirs := cluster.Apply(t, r.expand(configMap, "a: theirs"))
	spec, twin := adopting(r.spec(configMap, "a: ours")), r.other()
	r.apply(inRun("earlier", spec))
	r.expect("the warnings", len(twin.apply(spec).Warnings), 1)
	twin.destroy()
	r.expectLive("data.a", "ours")
	r.destroy()
	r.expect("the object", content(r.live()), content(theirs))
}

func TestAnImportTakesTheObjectFromItsOwnerWithItsFirstChange(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(configMap, "a: a"))
	ctx, client := r.run()
	seen, err := apply.Import(ctx, client, r.state().Ref)
	r.must(err)
	importer := r.other()
	importer.stored = seen.State.Encode()
	importer.apply(r.spec(configMap, "a: b"))

	ctx, client = r.run()
	_, err = apply.Read(ctx, client, *r.state())
	if _, disowned := errors.AsType[*apply.DisownedError](err); !disowned || !failure.Is(err, failure.Gone) {
		t.Errorf("the old owner's refresh gave %v", err)
	}
	r.destroy()
	r.expectLive("data.a", "b")
}

func TestARestoredObjectIsStillItsOwners(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(configMap, "a: a"))
	cluster.Restore(t, r.live())
	if r.destroy(); r.live() != nil {
		t.Error("the restored object is still there")
	}
}

func TestADestroySparesWhatACreateOfTheSameRunHasAskedFor(t *testing.T) {
	r := newResource(t)
	spec := r.spec(`{apiVersion: v1, kind: Namespace, metadata: {name: NS-renamed}}`)
	r.apply(inRun("earlier", spec))
	ctx, client := r.run()
	_, err := apply.Create(ctx, client, spec)
	r.expectError(err, "already exists")
	r.expectError(deleteObject(ctx, client, *r.state()), "was not deleted", "moved block")
	r.expectLive("metadata.deletionTimestamp", nil)
}

func TestAnUpdateToAnotherNameWritesNothing(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(configMap, "a: a"))
	_, err := r.try(r.spec(`{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: NS}}`))
	r.expectError(err, "takes a replacement")
	r.expect("the ConfigMaps", len(cluster.List(t, "v1", "ConfigMap", r.ns)), 1)
	r.expectLive("data.a", "a")
}

func TestAnInheritedObjectIsNotWrittenUntilItChanges(t *testing.T) {
	r := newResource(t)
	const limits = "resources: {limits: {cpu: 0.5}}, "
	theirs := cluster.Apply(t, r.expand(deployment, "", limits+"args: [a]"))
	spec := r.spec(deployment, "", limits+"args: [a]")
	r.stored = apply.FromMove(spec.Object, theirs.GetUID(), sandbox.FieldManager).Encode()
	r.apply(spec)
	r.expectLive("metadata.resourceVersion", theirs.GetResourceVersion())

	r.apply(r.spec(deployment, "", limits))
	r.expectLive(container+".args", nil)
}
