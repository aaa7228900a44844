package typed_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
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
