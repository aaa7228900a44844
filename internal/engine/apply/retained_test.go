package apply_test

import (
	"testing"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/engine/apply"
)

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

func TestAServiceAccountThatIsRemovedUnderItsOldNameIsReallyRemoved(t *testing.T) {
	r := newResource(t)
	const template = `{apiVersion: v1, kind: PodTemplate, metadata: {name: a, namespace: NS}, template: {spec: {containers: [{name: c, image: c}], %s}}}`
	r.apply(r.spec(template, "serviceAccount: admin"))
	r.apply(r.spec(template, ""))
	r.expectLive("template.spec.serviceAccountName", nil)
}

func TestAPodThatLosesItsServiceAccountIsReplaced(t *testing.T) {
	r := newResource(t)
	cluster.Apply(t, r.expand("{apiVersion: v1, kind: ServiceAccount, metadata: {name: admin, namespace: NS}}"))
	cluster.Apply(t, r.expand("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: NS}}"))
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: NS}, spec: {containers: [{name: c, image: c}], %s}}`
	r.apply(r.spec(pod, "serviceAccountName: admin"))
	r.expectPlan(r.spec(pod, ""), apply.PlanResult{Change: change.Replace})
}

const service = `{apiVersion: v1, kind: Service, metadata: {name: a, namespace: NS}, spec: {selector: {a: a}, ports: [{port: 80}], %s}}`

func TestAServiceThatIsNoLongerHeadlessIsReplaced(t *testing.T) {
	for _, headless := range []string{"clusterIP: None", "clusterIP: None, clusterIPs: [None]"} {
		t.Run(headless, func(t *testing.T) {
			r := newResource(t)
			r.apply(r.spec(service, headless))
			r.expectPlan(r.spec(service, ""), apply.PlanResult{Change: change.Replace})
			r.expectPlan(r.spec(service, `clusterIP: ""`), apply.PlanResult{Change: change.Replace})
			_, err := r.try(r.spec(service, ""))
			r.expectError(err, "is headless", "Plan again")

			unknown := r.spec(service, "")
			unknown.Partial = true
			r.expectPlan(unknown, update)
			r.expectPlan(r.spec(service, "type: ExternalName, externalName: example.com"), update)
		})
	}
}

func TestAServiceThatLosesItsFamilyPolicyHasOneFamilyAgain(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(service, "ipFamilyPolicy: PreferDualStack"))
	r.apply(r.spec(service, ""))
	r.expectLive("spec.ipFamilyPolicy", "SingleStack")
}
