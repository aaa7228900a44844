package manifest_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestMistakesInTheArgumentsAreNamedAtPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, provider := lab.Namespace(t), harness.Provider("lab", lab)
		text := func(name, text string) string {
			return fmt.Sprintf("resource \"farrier_manifest\" %q {\n cluster = \"lab\"\n manifest = %q\n}\n", name, text)
		}
		w.Config(provider + text("several", "kind: A\n---\nkind: B") + text("twice", "kind: A\nkind: B") + text("path", "config/app.yaml") +
			core("ConfigMap", ns, "rollout", "", "wait {\n rollout = true\n}") +
			core("ConfigMap", ns, "computed", "", `computed_fields = ["a[first]"]`) +
			core("ConfigMap", ns, "renaming", "", `manifest_wo = { metadata = { name = "other" } }`))
		w.PlanError("use farrier_bundle", `line 2: the key "kind" appears twice`, "use file(path)", "rollout is for a Deployment",
			"is not a field path", "metadata.name cannot be write-only")
	})
}

func TestWhatTheServerWouldRefuseIsNamedAtPlan(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, provider := lab.Namespace(t), harness.Provider("lab", lab)
		w.Canary("password")
		w.Config(provider + core("ConfigMap", ns, "misspelt", `date = { a = "a" }`, "") +
			core("ConfigMap", ns, "label", "", `manifest_wo = { metadata = { labels = { a = "${var.password}!" } } }`))
		w.PlanError(".date: field not declared", "metadata.labels")
	})
}

func TestCreateRefusesAnObjectThatExistsOrIsDescribedTwice(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, provider := lab.Namespace(t), harness.Provider("lab", lab)
		lab.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: %s}}", ns))
		w.Config(provider + core("ConfigMap", ns, "theirs", "", "") + core("ConfigMap", ns, "twin", "", "count = 2"))
		w.ApplyError("set adopt = true", "two resources of this configuration describe")
	})
}
