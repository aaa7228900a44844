package patch_test

import (
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
)

func TestAPatchThatCanNeverApplyFailsThePlanWithOrWithoutADryRun(t *testing.T) {
	reader := cluster.User(t,
		sandbox.Rule{Namespace: "default", Group: "apps", Resources: []string{"deployments"}, Verbs: []string{"get"}},
		sandbox.Rule{Namespace: "default", Resources: []string{"configmaps", "services"}, Verbs: []string{"get"}})
	web := newTarget(t, deployment)
	open := newTarget(t, `{apiVersion: v1, kind: ConfigMap, metadata: {}, data: {a: b}}`)
	sealed := newTarget(t, `{apiVersion: v1, kind: ConfigMap, metadata: {}, immutable: true, data: {a: b}}`)
	service := newTarget(t, `{apiVersion: v1, kind: Service, metadata: {}, spec: {ports: [{port: 80}]}}`)
	for _, token := range []string{cluster.Token, reader.Token} {
		client := must(kube.New("lab", cluster.ConfigFor(token)))
		for _, c := range []struct {
			spec patch.Spec
			want string
		}{
			{open.spec(`{dta: {}}`), "dta"},
			{open.spec(`[{op: add, path: /dta, value: {a: b}}]`), "dta"},
			{sealed.spec(`{data: {a: c}}`), "data"},
			{sealed.spec(`{data: {a: null}}`), "data"},
			{web.spec(`{spec: {selector: {matchLabels: {x: z}}, template: {metadata: {labels: {x: z}}}}}`), "spec.selector"},
			{service.spec(`{spec: {clusterIP: None, clusterIPs: [None]}}`), "spec.clusterIP"},
		} {
			_, err := engine.Plan(t.Context(), client, patch.State{}, c.spec, false)
			expectError(t, err, c.want)
		}
		for _, spec := range []patch.Spec{sealed.spec(`{metadata: {labels: {a: b}}}`), web.spec(`{spec: {replicas: 7}}`), service.spec(`{spec: {type: NodePort}}`)} {
			plan := must(engine.Plan(t.Context(), client, patch.State{}, spec, false))
			if (plan.Unchecked != nil) != (token == reader.Token) {
				t.Errorf("%s: unchecked = %+v", spec.Target, plan.Unchecked)
			}
		}
	}
}

func TestThePatchOfAMissingTargetIsCheckedAgainstTheSchema(t *testing.T) {
	plan := func(apiVersion, kind, content string) error {
		spec := patch.Spec{Target: patch.Target{APIVersion: apiVersion, Kind: kind, Name: "absent"}, Patch: parse(content)}
		_, err := engine.Plan(t.Context(), connect(), patch.State{}, spec, false)
		return err
	}
	expectError(t, plan("v1", "ConfigMap", `{dta: {}}`), `unknown field "dta"`)
	expectError(t, plan("apps/v1", "Deployment", `{spec: {replicas: "2"}}`), "must be a whole number")
	for _, err := range []error{
		plan("v1", "ConfigMap", `{data: {mapRoles: [{rolearn: a}], config: {a: 1}, gone: null}}`),
		plan("v1", "Secret", `{stringData: {config: {a: 1}}, metadata: {annotations: {json: {a: 1}}, $deleteFromPrimitiveList/finalizers: [a]}}`),
		plan("apps/v1", "Deployment", inApp(`env: [{name: A, $patch: delete}, {$patch: replace}], resources: {limits: {cpu: 0.5}}`)),
	} {
		if err != nil {
			t.Error(err)
		}
	}
}
