package absent_test

import (
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/task/absent"
)

// essence gives an object without what must differ in a new one.
func essence(object *unstructured.Unstructured) string {
	object = object.DeepCopy()
	uid := string(object.GetUID())
	for _, name := range []string{"resourceVersion", "creationTimestamp"} {
		unstructured.RemoveNestedField(object.Object, "metadata", name)
	}
	text, _ := json.Marshal(object.Object)
	return strings.ReplaceAll(string(text), uid, "UID")
}

func TestARestoredObjectIsAsItWasWithItsFieldManagers(t *testing.T) {
	t.Parallel()
	const pod = `{restartPolicy: Never, containers: [{name: app, image: app}]}`
	for _, manifest := range []string{
		`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: app, namespace: SPACE},
		  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}]}}}}`,
		`{apiVersion: batch/v1, kind: Job, metadata: {name: app, namespace: SPACE}, spec: {template: {spec: ` + pod + `}}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: SPACE}, spec: ` + pod + `}`,
		`{apiVersion: v1, kind: Service, metadata: {name: app, namespace: SPACE}, spec: {type: NodePort, ports: [{port: 53}]}}`,
		`{apiVersion: v1, kind: Service, metadata: {name: app, namespace: SPACE}, spec: {clusterIP: None}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: SPACE}, immutable: true, data: {a: AP8=}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "System:SPACE:_"}, rules: [{verbs: [get], nonResourceURLs: [/a]}]}`,
		widgets,
	} {
		spec := put(t, cluster.Namespace(t), strings.ReplaceAll(manifest, "\t", ""))
		before := get(t, spec.Ref)
		state := apply(t, nil, spec)
		if get(t, spec.Ref) != nil {
			t.Fatalf("%s is still there", spec.Ref)
		}
		warnings := destroy(t, state)
		if got, want := essence(get(t, spec.Ref)), essence(before); got != want || warnings != "" {
			t.Errorf("got  %s\nwant %s\n%s", got, want, warnings)
		}
	}
}

func TestAPatchDoesNotComeBackWithTheObject(t *testing.T) {
	t.Parallel()
	spec := put(t, cluster.Namespace(t), `{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: SPACE}, stringData: {password: own, mode: own}}`)
	patched := patch.Spec{
		Target:    patch.Target{APIVersion: "v1", Kind: "Secret", Namespace: spec.Ref.Namespace, Name: "app"},
		Patch:     map[string]any{"metadata": map[string]any{"labels": map[string]any{"added": "patched"}}},
		WriteOnly: map[string]any{"stringData": map[string]any{"password": "patched", "mode": "patched"}},
	}
	if _, err := new(patch.Engine).Apply(t.Context(), admin(t), patch.State{}, patched); err != nil {
		t.Fatal(err)
	}
	cluster.Patch(t, "v1", "Secret", spec.Ref.Namespace, "app", `stringData: {mode: edited}`)
	expectText(t, plan(t, nil, spec), "in place of what Farrier has patched")

	destroy(t, apply(t, nil, spec))
	restored := get(t, spec.Ref)
	if data := kube.SecretData(restored); data["password"] != "own" || data["mode"] != "edited" || len(restored.GetLabels()) > 0 {
		t.Errorf("the Secret has the data %v and the labels %v", data, restored.GetLabels())
	}
}

func TestAServiceGivesUpOnlyWhatAnotherHasTaken(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	spec := put(t, namespace, `{apiVersion: v1, kind: Service, metadata: {name: app, namespace: SPACE}, spec: {type: NodePort, ports: [{port: 53}]}}`)
	before := get(t, spec.Ref)
	state := apply(t, nil, spec)
	put(t, namespace, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: other, namespace: SPACE}, spec: {clusterIP: %s, ports: [{port: 1}]}}`,
		sandbox.Field(before, "spec", "clusterIP")))

	expectText(t, destroy(t, state), "is back with a new cluster IP, because")
	if got, want := sandbox.Field(get(t, spec.Ref), "spec", "ports"), sandbox.Field(before, "spec", "ports"); !reflect.DeepEqual(got, want) {
		t.Errorf("the ports are %v, want %v", got, want)
	}
}

func TestARestoredObjectKeepsOnlyTheOwnersThatAreAlive(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	owner := get(t, configMap(t, namespace, "owner").Ref)
	spec := put(t, namespace, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: app, namespace: SPACE, ownerReferences: [%s, %s, %s]}}`,
		"{apiVersion: v1, kind: ConfigMap, name: app, uid: "+owner.GetUID()+"}",
		"{apiVersion: v1, kind: ConfigMap, name: app, uid: earlier}", "{apiVersion: example.com/v1, kind: Gone, name: app, uid: gone}"))
	destroy(t, apply(t, nil, spec))
	if owners := get(t, spec.Ref).GetOwnerReferences(); len(owners) != 1 || owners[0].UID != owner.GetUID() {
		t.Errorf("the owners are %v", owners)
	}
}

func TestAClaimWhoseVolumeIsGoneCanBeBoundAnew(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	spec := put(t, namespace, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: SPACE, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
spec: {volumeName: gone, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
	cluster.Patch(t, "v1", "PersistentVolumeClaim", namespace, "data", `metadata: {finalizers: null}`)
	spec.DeleteData = true
	destroy(t, apply(t, nil, spec))
	if claim := get(t, spec.Ref); sandbox.Field(claim, "spec", "volumeName") != nil || len(claim.GetAnnotations()) > 0 {
		t.Errorf("the claim is %v", claim)
	}
}

func TestAnObjectThatIsBackByItselfIsNotOverwritten(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	spec := configMap(t, namespace, "first")
	state := apply(t, nil, spec)
	justInTime := client(t, cluster.Token, func(r *http.Request) error {
		if r.Method == http.MethodPost {
			configMap(t, namespace, "theirs")
		}
		return nil
	})
	if _, err := absent.Delete(t.Context(), justInTime, state); err != nil || get(t, state.SavedIn) != nil {
		t.Errorf("the copy is left behind; error: %v", err)
	}
	expectMode(t, spec, "theirs")
}

func TestKeepLeavesNeitherTheObjectNorItsCopy(t *testing.T) {
	t.Parallel()
	spec := configMap(t, cluster.Namespace(t), "first")
	spec.Keep = true
	state := apply(t, nil, spec)
	if destroy(t, state); get(t, spec.Ref) != nil || get(t, state.SavedIn) != nil {
		t.Error("something is left")
	}
}

func TestALostCopyIsDriftAndAWarning(t *testing.T) {
	t.Parallel()
	spec := configMap(t, cluster.Namespace(t), "first")
	state := apply(t, nil, spec)
	cluster.Delete(t, "v1", "Secret", state.SavedIn.Namespace, state.SavedIn.Name)

	expectDrift(t, state, absent.DriftCopy)
	expectText(t, plan(t, &state, spec), "Saved copy is lost")
	expectText(t, destroy(t, state), "Saved copy is lost")
	expectDrift(t, apply(t, &state, spec))
}

func TestACopyThatIsDamagedOrNewerOrOfAnotherObjectIsNotUsed(t *testing.T) {
	t.Parallel()
	another := get(t, apply(t, nil, configMap(t, cluster.Namespace(t), "another")).SavedIn)
	for edit, want := range map[string]string{
		`data: {object.json.gz: AP8=}`:                                                              "is damaged",
		`metadata: {annotations: {farrier.io/absent: null}}`:                                        "is damaged",
		`metadata: {annotations: {farrier.io/absent: '{"version": 2}'}}`:                            "upgrade the provider",
		fmt.Sprintf(`data: {object.json.gz: %s}`, sandbox.Field(another, "data", "object.json.gz")): "is damaged",
	} {
		state := apply(t, nil, configMap(t, cluster.Namespace(t), "first"))
		cluster.Patch(t, "v1", "Secret", state.SavedIn.Namespace, state.SavedIn.Name, edit)
		_, err := absent.Delete(t.Context(), admin(t), state)
		expectText(t, err, want)
		if get(t, state.SavedIn) == nil {
			t.Error("the copy was deleted")
		}
	}
}

func TestARefusedRestoreKeepsTheCopyAndQuotesNothing(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	schemaOf := func(mode string) string {
		return strings.Replace(widgets, "{type: object}", "{type: object, properties: {mode: {type: string"+mode+"}}}", 1)
	}
	spec := put(t, namespace, strings.TrimSuffix(schemaOf(""), "}")+", mode: a-password}")
	state := apply(t, nil, spec)
	crd, _, _ := strings.Cut(schemaOf(", enum: [other]"), "---")
	put(t, namespace, crd)
	sandbox.Eventually(t, "the new schema", func() bool {
		probe := spec.Ref.Object()
		probe.Object["mode"] = "wrong"
		_, err := admin(t).Create(t.Context(), probe, kube.WriteOptions{DryRun: true})
		return err != nil
	})

	_, err := absent.Delete(t.Context(), admin(t), state)
	expectText(t, err, "Unsupported value", "Its copy stays in")
	if strings.Contains(fmt.Sprint(err), "a-password") || get(t, state.SavedIn) == nil {
		t.Errorf("the value is quoted, or the copy is gone: %v", err)
	}
}

func TestTheCopyOutlivesItsKindAndALaterResourceRestoresIt(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	spec := put(t, namespace, widgets)
	state := apply(t, nil, spec)
	cluster.Delete(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "widgets."+namespace+".example.com")
	sandbox.Eventually(t, "the kind's end", func() bool {
		_, err := admin(t).Resource(t.Context(), spec.Ref.APIVersion, "Widget")
		return failure.Is(err, failure.Gone) && cluster.Get(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "widgets."+namespace+".example.com") == nil
	})
	expectText(t, destroy(t, state), "no longer served")

	crd, _, _ := strings.Cut(widgets, "---")
	put(t, namespace, crd)
	if destroy(t, apply(t, nil, spec)); get(t, spec.Ref) == nil {
		t.Error("the object is not back")
	}
}

// Each owner stands for a state of its own.
func TestInAnyHistoryTheObjectComesBackWithTheLastOwnerAndNoSooner(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		random, namespace := mathrand.New(mathrand.NewPCG(seed, 0)), cluster.Namespace(t)
		spec := configMap(t, namespace, "m0")
		var owners [3]*absent.State
		var live any = "m0"
		last := live
		for step := 1; step < 15; step++ {
			switch i := random.IntN(len(owners)); {
			case random.IntN(4) == 0:
				live = fmt.Sprint("m", step)
				last = live
				configMap(t, namespace, live.(string))
			case owners[i] == nil || random.IntN(3) == 0:
				owners[i], live = new(apply(t, owners[i], spec)), nil
			default:
				destroy(t, *owners[i])
				if owners[i] = nil; owners == [3]*absent.State{} {
					live = last
				}
			}
			expectMode(t, spec, live)
		}
	}
}

func TestAResourceThatFindsAnothersCopySaysSoAndSharesIt(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	spec := absent.Spec{Ref: kube.Core("ConfigMap", namespace, "app")}
	early := apply(t, nil, spec)
	late := apply(t, nil, configMap(t, namespace, "first"))

	expectDrift(t, early, absent.DriftCopy)
	expectText(t, plan(t, &early, spec), "another farrier_absent keeps")
	early = apply(t, &early, spec)
	expectText(t, destroy(t, late), "was not restored", "FARRIER_RESUME="+early.OwnerID)
	expectMode(t, spec, nil)
	destroy(t, early)
	expectMode(t, spec, "first")
}
