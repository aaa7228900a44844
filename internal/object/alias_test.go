package object_test

import "testing"

func TestAServiceAccountThatIsRemovedIsReallyRemovedButAnothersStays(t *testing.T) {
	first := newResource(t)
	const pod = `template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: "%s"}], %s}}`
	for path, manifest := range map[string]string{
		"spec.template.spec.serviceAccountName": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: NS},
			spec: {selector: {matchLabels: {a: b}}, ` + pod + `}}`,
		"spec.jobTemplate.spec.template.spec.serviceAccountName": `{apiVersion: batch/v1, kind: CronJob, metadata: {name: a, namespace: NS},
			spec: {schedule: "@daily", jobTemplate: {spec: {` + pod + `}}}}`,
	} {
		r, policy := first.other(), ""
		if r.yaml(manifest, "", "")["kind"] == "CronJob" {
			policy = "restartPolicy: Never, "
		}
		for _, removed := range []string{"", `serviceAccountName: ""`} {
			r.apply(r.spec(manifest, "v1", policy+"serviceAccountName: admin"))
			r.expectLive(path, "admin")
			r.apply(r.spec(manifest, "v1", policy+removed))
			r.expectLive(path, nil)
		}
		if policy == "" {
			r.apply(r.spec(manifest, "v2", ""))
			r.edit(`{spec: {template: {spec: {serviceAccountName: theirs}}}}`)
			r.apply(r.spec(manifest, "v3", ""))
			r.expectLive(path, "theirs")
		}
	}
}
