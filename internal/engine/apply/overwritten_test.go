package apply_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/redact"
)

// Only the CLI knows which configured values are marked sensitive.
func TestAnAdoptionQuotesNoLineThatIsConfiguredToo(t *testing.T) {
	r := newResource(t)
	cluster.Apply(t, r.expand(configMap, `file: "password=hunter2\nlevel=info\n", mode: old`))
	spec := r.spec(configMap, `file: "password=hunter2\nlevel=debug\n", mode: new`)
	spec.Adopt = true
	plan, err := r.plan(spec)
	r.must(err)
	r.expect("the overwritten values", plan.Overwritten, []string{`data.file = "(as configured)\nlevel=info\n"`, `data.mode = "old"`})
}

func TestAnAdoptionListsNoDefaultAsOverwritten(t *testing.T) {
	r := newResource(t)
	const env = "env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"
	cluster.Apply(t, r.expand(deployment, "replicas: 1,", env))
	spec := r.spec(deployment, "replicas: 2,", env)
	spec.Adopt = true
	plan, err := r.plan(spec)
	r.must(err)
	r.expect("the overwritten values", plan.Overwritten, []string{"spec.replicas = 1"})
	r.expect("whether the pods restart", plan.RollsOut, false)
}

func TestThePlanOfATakeoverListsWhatItsWriteRemoves(t *testing.T) {
	r := newResource(t)
	const pod = "{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}"
	ctx, client := r.run()
	installed := r.yaml(deployment, "revisionHistoryLimit: 3,", "args: [debug], env: [{name: A, value: a}, "+pod+"]")
	_, err := client.Create(ctx, &unstructured.Unstructured{Object: installed}, kube.WriteOptions{FieldManager: "kubectl-client-side-apply"})
	r.must(err)
	takeOver := func(spec apply.Spec) (apply.Spec, apply.PlanResult) {
		spec.TakeOver = func(*unstructured.Unstructured) bool { return true }
		plan, err := r.plan(spec)
		r.must(err)
		return spec, plan
	}

	_, plan := takeOver(apply.Spec{Object: installed})
	r.expect("the losses under the same manifest", plan.Overwritten, []string(nil))
	r.expect("whether the pods restart under the same manifest", plan.RollsOut, false)

	spec, plan := takeOver(r.spec(deployment, "", "env: ["+pod+"]"))
	r.expect("the losses", plan.Overwritten, []string{
		"spec.revisionHistoryLimit (removed) = 3",
		`spec.template.spec.containers[name=app].args (removed) = ["debug"]`,
		`spec.template.spec.containers[name=app].env[name=A] (removed) = {"name":"A","value":"a"}`,
	})
	r.expect("whether the pods restart", plan.RollsOut, true)

	spec.Object["metadata"].(map[string]any)["annotations"] = map[string]any{redact.WholeAnnotation: "true"}
	_, plan = takeOver(spec)
	r.expect("a loss under a secret manifest", plan.Overwritten[1], "spec.template.spec.containers[name=app].args (removed) = (secret)")

	r.apply(spec)
	r.expectLive(container+".args", nil)
	r.expectLive("spec.revisionHistoryLimit", int64(10))
}
