package apply

import (
	"cmp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// marked gives an object with the uid "uid". A random owner id has a hyphen, and a digest of 0.2.0 has none.
func marked(kind, mark string) *unstructured.Unstructured {
	live := kube.Core(kind, "shop", "a").Object()
	live.SetUID("uid")
	if mark != "" {
		live.SetAnnotations(map[string]string{OwnerAnnotation: mark})
	}
	return live
}

func TestAResourceDeletesOnlyWhatItOwnsAndAlsoUpdatesWhatItAdopted(t *testing.T) {
	type rights struct{ update, delete bool }
	none, adopter, owner := rights{}, rights{update: true}, rights{update: true, delete: true}
	for name, test := range map[string]struct {
		state State
		mark  string
		// onRecord is an owner id that has an entry in the object's record.
		onRecord string
		want     rights
	}{
		"its own mark":                     {state: State{UID: "uid", Owner: "our-run"}, mark: "v2:our-run", want: owner},
		"its own mark, restored":           {state: State{UID: "old", Owner: "our-run"}, mark: "v2:our-run", want: owner},
		"its mark was removed":             {state: State{UID: "uid", Owner: "our-run"}, want: owner},
		"another has marked it since":      {state: State{UID: "uid", Owner: "our-run"}, mark: "v2:their-run", want: none},
		"another object without a mark":    {state: State{UID: "old", Owner: "our-run"}, want: none},
		"no owner id and another object":   {state: State{UID: "old"}, want: none},
		"adopted":                          {state: State{UID: "uid", Owner: "our-run", Adopted: true}, want: adopter},
		"adopted, and left to it":          {state: State{UID: "uid", Owner: "our-run", Adopted: true}, mark: "v2:our-run", want: owner},
		"adopted, restored":                {state: State{UID: "old", Owner: "our-run", Adopted: true}, onRecord: "our-run", want: adopter},
		"adopted, replaced":                {state: State{UID: "old", Owner: "our-run", Adopted: true}, onRecord: "their-run", want: none},
		"moved":                            {state: State{UID: "uid", Imported: true, NeedsRead: true}, mark: "v2:their-run", want: owner},
		"moved without a uid":              {state: State{Imported: true, NeedsRead: true}, mark: "v2:their-run", want: owner},
		"moved, replaced":                  {state: State{UID: "old", Imported: true, NeedsRead: true}, want: none},
		"imported, with the mark it found": {state: State{UID: "uid", Owner: "our-run", FormerOwner: "first-run", Imported: true}, mark: "v2:first-run", want: owner},
		"imported, and marked since":       {state: State{UID: "uid", Owner: "our-run", FormerOwner: "first-run", Imported: true}, mark: "v2:their-run", want: none},
		"imported, and made anew":          {state: State{UID: "old", Owner: "our-run", FormerOwner: "first-run", Imported: true}, mark: "v2:first-run", want: none},
		"a backup with its former digest":  {state: State{UID: "old", Owner: "our-run", FormerOwner: "abc"}, mark: "v1:abc", want: owner},
		"a backup with another digest":     {state: State{UID: "old", Owner: "our-run", FormerOwner: "abc"}, mark: "v1:def", want: none},
		"an earlier digest":                {state: State{UID: "uid", Owner: "abc"}, mark: "v1:def", want: owner},
		"an earlier digest, upgraded":      {state: State{UID: "uid", Owner: "our-run", FormerOwner: "abc"}, mark: "v1:def", want: owner},
		"a digest, but it never had one":   {state: State{UID: "uid", Owner: "our-run"}, mark: "v1:def", want: none},
		"a random id in place of a digest": {state: State{UID: "uid", Owner: "abc"}, mark: "v2:their-run", want: none},
	} {
		t.Run(name, func(t *testing.T) {
			live := marked("ConfigMap", test.mark)
			if test.onRecord != "" {
				claims := []record.Claim{{Path: objectpath.Fields("data", "key"), WriteOnly: true}}
				live.Object = record.Announce(live.Object, record.Owner{ID: test.onRecord, Manager: "farrier-adopter"}, claims)
			}
			got := rights{update: test.state.canUpdate(live), delete: test.state.canDelete(live)}
			if got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}

func TestACreateWritesOverAnObjectOnlyIfItIsItsOwnOrMayBeAdopted(t *testing.T) {
	t.Setenv(run.ResumeVariable, "killed")
	for name, test := range map[string]struct {
		kind, mark      string
		adopt, deleting bool
		want            createAction
	}{
		"no mark":                    {want: refuseExisting},
		"no mark, with adopt":        {adopt: true, want: adoptExisting},
		"another's":                  {mark: "v2:their-run", want: awaitDestroy},
		"another's, with adopt":      {mark: "v2:their-run", adopt: true, want: adoptExisting},
		"another's, and holds data":  {kind: "PersistentVolumeClaim", mark: "v2:their-run", want: refuseExisting},
		"its own":                    {mark: "v2:our-run", adopt: true, want: resumeCreate},
		"of a run that is resumed":   {mark: "v2:their-killed", want: resumeCreate},
		"its own, and being deleted": {mark: "v2:our-run", deleting: true, want: awaitDeletion},
	} {
		t.Run(name, func(t *testing.T) {
			live := marked(cmp.Or(test.kind, "ConfigMap"), test.mark)
			if test.deleting {
				live.SetDeletionTimestamp(new(metav1.Now()))
			}
			spec := Spec{Object: kube.RefOf(live).Object().Object, Owner: "our-run", Adopt: test.adopt}
			if got := spec.actionOn(live); got != test.want {
				t.Errorf("got action %d, want %d", got, test.want)
			}
		})
	}
}
