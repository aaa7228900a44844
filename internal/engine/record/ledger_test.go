package record_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{}, &cluster) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) map[string]any { return must(document.Decode(text)).(map[string]any) }

func open(t *testing.T, client *kube.Client, ref kube.Ref) *record.Ledger {
	t.Helper()
	return must(record.Store{Client: client}.Open(t.Context(), must(client.Get(t.Context(), ref)), record.WithCompanion))
}

func serverSideApply(t *testing.T, client *kube.Client, body map[string]any, dryRun bool) record.Write {
	return func(*unstructured.Unstructured) (*unstructured.Unstructured, error) {
		object := (&unstructured.Unstructured{Object: body}).DeepCopy()
		return client.Apply(t.Context(), object, kube.WriteOptions{Force: true, DryRun: dryRun})
	}
}

func TestRevertingAnAdoptionGivesBackValuesAndOwnership(t *testing.T) {
	client, namespace := must(kube.New("lab", cluster.Config())), cluster.Namespace(t)
	head := `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: ` + namespace + `}, spec: `
	original := cluster.Apply(t, head+`{replicas: 3, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: one, args: [x]}]}}}}`)
	ours := parse(head + `{replicas: 5, template: {spec: {containers: [
  {name: app, image: two, args: [z], env: [{name: A, value: b}]}, {name: side, image: car}]}}}}`)

	expected := must(serverSideApply(t, client, ours, true)(nil)).Object
	ref, owner := kube.RefOf(original), record.Owner{ID: "manifest"}
	live := must(open(t, client, ref).RecordWrite(t.Context(), owner, record.AppliedClaims(expected, "farrier"), expected, serverSideApply(t, client, ours, false)))
	if replicas := sandbox.Field(live, "spec", "replicas"); replicas != int64(5) {
		t.Fatalf("replicas = %v, want 5", replicas)
	}
	if drift := open(t, client, ref).Drifted("manifest"); len(drift) > 0 {
		t.Errorf("drift just after the write: %v", drift)
	}

	if err := open(t, client, ref).Revert(t.Context(), "manifest"); err != nil {
		t.Fatal(err)
	}
	after := must(client.Get(t.Context(), ref))
	if diff := cmp.Diff(original.Object["spec"], after.Object["spec"]) + cmp.Diff(original.GetManagedFields(), after.GetManagedFields()) +
		cmp.Diff(original.GetAnnotations(), after.GetAnnotations()); diff != "" {
		t.Errorf("the object is not as it was:\n%s", diff)
	}
}

func TestWriteOnlyValuesAreStaleExactlyWhenTheyMustBeWritten(t *testing.T) {
	client, namespace := must(kube.New("lab", cluster.Config())), cluster.Namespace(t)
	body := parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ` + namespace + `}, data: {password: hunter2, plain: text}}`)
	secret := parse(`{data: {password: hunter2}}`)
	ref := kube.RefOf(must(serverSideApply(t, client, body, false)(nil)))
	owner := record.Owner{ID: "manifest", NoUndo: true, WriteOnly: secret, Version: "1"}
	if !open(t, client, ref).IsWriteOnlyStale(owner) {
		t.Error("values that are not on record are not stale")
	}
	live := must(open(t, client, ref).RecordWrite(t.Context(), owner, record.Leaves(secret, true), nil, nil))

	ledger, other := open(t, client, ref), parse(`{data: {password: other}}`)
	for _, c := range []struct {
		value   any
		version string
		stale   bool
	}{{secret, "1", false}, {other, "1", false}, {secret, "2", true}, {secret, "", true}, {nil, "", true}} {
		if got := ledger.IsWriteOnlyStale(record.Owner{ID: "manifest", WriteOnly: c.value, Version: c.version}); got != c.stale {
			t.Errorf("Stale(%v, version %q) = %v", c.value, c.version, got)
		}
	}
	if diff := cmp.Diff(map[string]any{"plain": "text"}, must(record.Redact(live.Object))["data"]); diff != "" {
		t.Errorf("Conceal:\n%s", diff)
	}
	companion := cluster.List(t, "v1", "Secret", namespace)[0]
	stored := must(base64.StdEncoding.DecodeString(sandbox.Field(&companion, "data", "record").(string)))
	if all := string(stored) + string(must(json.Marshal(live.GetAnnotations()))); strings.Contains(all, "hunter2") || strings.Contains(all, record.Fingerprint("hunter2")) {
		t.Errorf("the record gives the value away: %s", all)
	}

	revision, next := ledger.Entry("manifest").Revision, parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: `+namespace+`}}`)
	if err := ledger.CopyWriteOnly("manifest", next); err != nil {
		t.Fatal(err)
	}
	owner.KeepWriteOnly = true
	live = must(ledger.RecordWrite(t.Context(), owner, nil, nil, serverSideApply(t, client, next, false)))
	if diff := cmp.Diff(secret["data"], live.Object["data"]); diff != "" || ledger.Entry("manifest").Revision != revision {
		t.Errorf("another update changed the write-only values or their revision:\n%s", diff)
	}

	cluster.Patch(t, "v1", "ConfigMap", namespace, "a", `{data: {password: changed}}`)
	if ledger = open(t, client, ref); !ledger.IsWriteOnlyStale(owner) || fmt.Sprint(ledger.Drifted("manifest")) != "[data.password]" {
		t.Errorf("an outside edit gives drift %v", ledger.Drifted("manifest"))
	}
	if err := ledger.Forget(t.Context(), "manifest"); err != nil {
		t.Fatal(err)
	}
	if left := cluster.List(t, "v1", "Secret", namespace); len(left) > 0 || len(ledger.Entries()) > 0 {
		t.Errorf("the record outlives its last claim: %v, %v", left, ledger.Live().GetAnnotations())
	}
	if visible := must(record.Redact(ledger.Live().Object)); strings.Contains(fmt.Sprint(visible), "changed") {
		t.Errorf("the value that stays is no longer concealed: %v", visible)
	}
}

func TestARefusedWriteLeavesNoRecord(t *testing.T) {
	client, namespace := must(kube.New("lab", cluster.Config())), cluster.Namespace(t)
	ref := kube.RefOf(cluster.Apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: `+namespace+`}}`))
	secret, ledger := parse(`{data: {password: hunter2}}`), open(t, client, ref)
	_, err := ledger.RecordWrite(t.Context(), record.Owner{ID: "a", WriteOnly: secret}, record.Leaves(secret, true), nil,
		func(*unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return nil, failure.New(failure.Refused, "no")
		})
	if left := open(t, client, ref).Entries(); err == nil || len(left) > 0 {
		t.Errorf("error %v, holdings %v", err, left)
	}
}

func TestARecordFromANewerFarrierIsRefusedAndACopiedOneIgnored(t *testing.T) {
	client, namespace := must(kube.New("lab", cluster.Config())), cluster.Namespace(t)
	live := cluster.Apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: `+namespace+`}}`)
	for stored, want := range map[string]string{
		`{"version":3,"uid":"` + string(live.GetUID()) + `","holders":{}}`: "upgrade the provider",
		`{"version":1,"holders":[{"claims":[{"path":[]}]}]}`:               "damaged",
		`not JSON`: "damaged",
		`{"version":1,"uid":"another","object":"ConfigMap other/a","holders":[{"id":"a"}]}`: "",
	} {
		live.SetAnnotations(map[string]string{record.Annotation: stored})
		ledger, err := record.Store{Client: client}.Open(t.Context(), live, record.AnnotationOnly)
		if want == "" && (err != nil || ledger.Entry("a") != nil) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", stored, err, want)
		}
	}
}
