package typed_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestAnAdoptionOverwritesNothingWithADefault(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		lab.Apply(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: it, namespace: `+ns+`}, spec: {
			revisionHistoryLimit: 3, selector: {matchLabels: {app: it}}, template: {metadata: {labels: {app: it}},
			spec: {terminationGracePeriodSeconds: 120, hostNetwork: true, containers: [{name: app, image: theirs}]}}}}`)
		configure := func(argument string) {
			w.Configf(harness.Provider("lab", lab)+`
resource "farrier_deployment_v1" "it" {
  cluster          = "lab"
  adopt            = true
  wait_for_rollout = false
  metadata {
    name      = "it"
    namespace = %q
  }
  spec {
    %s
    selector { match_labels = { app = "it" } }
    template {
      metadata { labels = { app = "it" } }
      spec {
        container {
          name  = "app"
          image = "ours"
        }
      }
    }
  }
}`, ns, argument)
			w.Apply()
			w.ExpectEmptyPlan()
		}
		values := func() (found []any) {
			for _, path := range []string{"revisionHistoryLimit", "template.spec.terminationGracePeriodSeconds", "template.spec.hostNetwork"} {
				found = append(found, field(t, lab, "apps/v1", "Deployment", ns, "it", "spec."+path))
			}
			return found
		}
		configure("revision_history_limit = 5")
		expect(t, "the values", values(), []any{int64(5), int64(120), true})
		configure("")
		expect(t, "the values once none is configured", values(), []any{int64(3), int64(120), true})
	})
}

func TestAnObjectThatExistsIsRefusedWithoutAdopt(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		kubectl(t, ns, "create deployment web --image=example.com/app:1")
		w.Config(harness.Provider("lab", lab) + deployment("web", "replicas = 4", ""))
		w.ApplyError("already exists", "adopt = true")
	})
}

func TestAnAdoptedObjectGetsBackWhatItHad(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Var("ns", ns)
		kubectl(t, ns, "create deployment web --image=example.com/app:1")
		lab.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: %s}, stringData: {user: old, kept: kept}}", ns))
		before := lab.Get(t, "apps/v1", "Deployment", ns, "web")

		w.Config(harness.Provider("lab", lab) + strings.Replace(deployment("web", "replicas = 4", ""), "metadata {", "adopt = true\n metadata {", 1) +
			secret("farrier", "login", "adopt = true\n data = { user = \"new\" }"))
		w.Apply()
		expect(t, "replicas", field(t, lab, "apps/v1", "Deployment", ns, "web", "spec.replicas"), int64(4))
		expect(t, "template", field(t, lab, "apps/v1", "Deployment", ns, "web", "spec.template"), sandbox.Field(before, "spec", "template"))
		expect(t, "data", field(t, lab, "v1", "Secret", ns, "login", "data"), map[string]any{"user": encoded("new"), "kept": encoded("kept")})
		w.ExpectEmptyPlan()

		w.Destroy()
		expect(t, "the Deployment", content(lab.Get(t, "apps/v1", "Deployment", ns, "web")), content(before))
		expect(t, "data", field(t, lab, "v1", "Secret", ns, "login", "data"), map[string]any{"user": encoded("old"), "kept": encoded("kept")})
	})
}
