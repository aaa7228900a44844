package apply_test

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

func TestAnImportHasWhatPeopleWroteAndALaterRemovalRemoves(t *testing.T) {
	r := newResource(t)
	ctx, client := r.run()
	live, err := client.Create(ctx, &unstructured.Unstructured{Object: r.yaml(deployment, "", "env: [{name: A, value: a}], ports: [{containerPort: 80}]")},
		kube.WriteOptions{FieldManager: "kubectl-create"})
	r.must(err)
	_, err = client.Patch(ctx, kube.RefOf(live), "application/merge-patch+json", []byte(`{"metadata": {"labels": {"theirs": "x"}}}`),
		kube.WriteOptions{FieldManager: "kube-controller-manager"})
	r.must(err)

	seen, err := apply.Import(ctx, client, kube.RefOf(live))
	r.must(err)
	r.stored = seen.State.Encode()
	r.expect("the metadata", seen.Current["metadata"], r.yaml("{name: a, namespace: NS}"))
	r.expectPlan(apply.Spec{Object: seen.Current}, apply.PlanResult{})

	r.apply(r.spec(deployment, "strategy: {type: Recreate},", ""))
	r.expectLive(container+".env", nil)
	r.expectLive(container+".ports", nil)
	r.expectLive("metadata.labels.theirs", "x")
}

func TestAnImportedSecretKeepsItsDataOutOfStateAndInTheCluster(t *testing.T) {
	r := newResource(t)
	live := cluster.Apply(t, r.expand(`{apiVersion: v1, kind: Secret, data: {a: dGhlaXJz, b: dGhlaXJz},
		metadata: {name: a, namespace: NS, annotations: {kubectl.kubernetes.io/last-applied-configuration: dGhlaXJz}}}`))
	ctx, client := r.run()
	seen, err := apply.Import(ctx, client, kube.RefOf(live))
	r.must(err)
	r.stored = seen.State.Encode()
	r.expectHidden("dGhlaXJz")
	r.apply(r.withSecret(r.spec(secret, ""), "", "stringData: {b: b}"))
	r.expectLive("data", map[string]any{"a": "dGhlaXJz", "b": "Yg=="})
}

func TestInheritedFieldsAreTakenOver(t *testing.T) {
	r := newResource(t)
	ctx, client := r.run()
	applied := r.yaml(secret, "stringData: {a: a, b: b}")
	_, err := client.Apply(ctx, &unstructured.Unstructured{Object: applied}, kube.WriteOptions{FieldManager: "Terraform"})
	r.must(err)
	r.stored = apply.FromMove(applied, "", "Terraform").Encode()
	r.edit(`data: {theirs: eA==}`)
	r.expectDrift()

	spec := r.spec(secret, "stringData: {a: a}")
	r.apply(spec)
	r.expectLive("data", map[string]any{"a": "YQ==", "theirs": "eA=="})

	spec = r.spec(secret, "")
	spec.Manager = "renamed"
	r.apply(spec)
	r.expectLive("data", map[string]any{"theirs": "eA=="})
}

func TestAnImportOfFarriersOwnSecretDoesNotLoseItsData(t *testing.T) {
	r := newResource(t)
	ref := r.apply(r.withSecret(r.spec(secret, "stringData: {a: a}"), "", "stringData: {b: b}")).State.Ref
	ctx, client := r.run()
	seen, err := apply.Import(ctx, client, ref)
	r.must(err)
	r.stored = seen.State.Encode()
	r.apply(r.spec(secret, "stringData: {c: c}"))
	r.expectLive("data", map[string]any{"a": "YQ==", "b": "Yg==", "c": "Yw=="})
}

func TestWhatKubectlAppliedClientSideIsTakenOver(t *testing.T) {
	r := newResource(t)
	before := r.expand(deployment, "paused: false,", "args: [a], ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}")
	file := filepath.Join(t.TempDir(), "manifest.yaml")
	r.must(os.WriteFile(file, []byte("---\n"+before), 0o600))
	_, err := cluster.Kubectl(t, "apply", "--field-manager=HashiCorp", "--filename", file)
	r.must(err)
	r.stored = apply.FromMove(r.yaml("%s", before), "", "HashiCorp").Encode()
	r.expectDrift()

	after := r.spec(deployment, "strategy: {type: Recreate},", "args: [b]")
	r.expectPlan(after, update)
	r.apply(after)
	r.expectLive(container+".args", []any{"b"})
	r.expectLive(container+".ports", nil)
	r.expectLive(container+".resources", map[string]any{})
	r.expect("the annotations, of which the owner's is left", len(r.live().GetAnnotations()), 1)
}
