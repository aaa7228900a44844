package manifest_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestDestroyDeletesObjectsAndCompanionsButNotWhatIsKept(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		configureFiveObjects(w, ns)
		w.Apply()
		lab.Patch(t, "v1", "ConfigMap", ns, "kept", `{"data": {"theirs": "x"}}`)

		w.Destroy()
		expect(t, "the Secrets", len(lab.List(t, "v1", "Secret", ns)), 0)
		expect(t, "a deleted ConfigMap", uidOf(t, lab, ns, "object"), nil)
		expect(t, "the kept ConfigMap", dataOf(t, lab, "ConfigMap", ns, "kept"), fields{"theirs": "x"})
	})
}
