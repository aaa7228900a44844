package apply_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/engine/apply"
)

const valueFrom = "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"

// editContainer also adds a variable, which no repair may remove.
func (r *resource) editContainer(fields string) {
	r.Helper()
	r.edit("spec: {template: {spec: {containers: [{name: app, " + fields + "}]}}}")
	r.edit("spec: {template: {spec: {containers: [{name: app, workingDir: /theirs, env: [{name: THEIRS, value: x}]}]}}}")
}

// applyOnce checks that the plan is an update, and that the spec changes in one step.
func (r *resource) applyOnce(spec apply.Spec) {
	r.Helper()
	plan, err := r.plan(spec)
	r.must(err)
	r.expect("the plan", plan, apply.PlanResult{Change: change.Update, Evicted: plan.Evicted})
	before := r.live().GetGeneration()
	r.apply(spec)
	// A Deployment's generation also counts the changes of an adoption's record.
	if !spec.Adopt {
		r.expect("the changes of the spec", r.live().GetGeneration()-before, int64(1))
	}
}

func TestWhatSomeonePutInPlaceOfOurFieldGivesWayToTheRepair(t *testing.T) {
	for name, test := range map[string]struct {
		ours, theirs, pattern string
		want                  []any
	}{
		"a value": {valueFrom, "env: [{name: A, value: x, valueFrom: null}]", "env[*].value", []any{"x", nil}},
		"a port's number": {
			"ports: [{name: http, containerPort: 80}]", "ports: [{containerPort: 80, $patch: delete}, {name: http, containerPort: 81}, {containerPort: 82}]",
			"ports[*].containerPort", []any{int64(80), int64(82)},
		},
		"a probe's handler": {
			"livenessProbe: {httpGet: {port: 80}}", "livenessProbe: {httpGet: null, exec: {command: [x]}, timeoutSeconds: 7}",
			"livenessProbe.timeoutSeconds", []any{int64(7)},
		},
	} {
		for _, adopt := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, adopt=%v", name, adopt), func(t *testing.T) {
				r := newResource(t)
				spec := r.spec(deployment, "", test.ours)
				if spec.Adopt = adopt; adopt {
					cluster.Apply(t, r.expand(deployment, "", ""))
				}
				r.apply(spec)
				r.editContainer(test.theirs)
				r.applyOnce(spec)
				r.expectSameSet(container+"."+test.pattern, test.want...)
				r.expectLive(container+".workingDir", "/theirs")
			})
		}
	}
}

func TestSeveralClashesAreRepairedInOneWrite(t *testing.T) {
	r := newResource(t)
	spec := r.withSecretIn("ports: [{name: http, containerPort: 80}]", "1", valueFrom)
	r.apply(spec)
	r.editContainer("env: [{name: A, value: x, valueFrom: null}], ports: [{containerPort: 80, $patch: delete}, {name: http, containerPort: 81}]")
	r.edit("spec: {template: {spec: {volumes: [{name: v, emptyDir: null, hostPath: {path: /tmp}}]}}}")
	r.applyOnce(spec)
	r.expectEach("spec.template.spec.volumes[*].hostPath", nil, nil)
	r.expectEach(container+".ports[*].containerPort", int64(80))
	r.expectSameSet(container+".env[*].name", "A", "THEIRS")
}

func TestARenumberedPortOfAServiceIsRepaired(t *testing.T) {
	for _, name := range []string{"http", `""`} {
		t.Run(name, func(t *testing.T) {
			r := newResource(t)
			spec := r.spec(`{apiVersion: v1, kind: Service, metadata: {name: a, namespace: NS}, spec: {ports: [{name: %s, port: 80}]}}`, name)
			r.apply(spec)
			r.edit(fmt.Sprintf("spec: {ports: [{port: 80, $patch: delete}, {name: %s, port: 81}]}", name))
			r.expectPlan(spec, apply.PlanResult{Change: change.Update, Evicted: []string{"spec.ports[...] (intruder)"}})
			r.apply(spec)
			r.expectEach("spec.ports[*].port", int64(80))
		})
	}
}

func TestWhatOthersPutInsideAThingGoesWithIt(t *testing.T) {
	for name, test := range map[string]struct{ before, theirs, after, gone string }{
		"a removed probe":   {"livenessProbe: {httpGet: {port: 80}}", "livenessProbe: {timeoutSeconds: 7}", "", "livenessProbe"},
		"a removed context": {"securityContext: {runAsUser: 1}", "securityContext: {runAsGroup: 2}", "", "securityContext"},
		"a replaced handler": {
			"livenessProbe: {httpGet: {port: 80}}", "livenessProbe: {httpGet: {path: /theirs}}", "livenessProbe: {tcpSocket: {port: 80}}", "livenessProbe.httpGet",
		},
		"a replaced value": {"env: [{name: A, value: a}]", "env: [{name: A, value: theirs}]", valueFrom, "env[1].value"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newResource(t)
			r.apply(r.spec(deployment, "", test.before))
			r.editContainer(test.theirs)
			plan, err := r.plan(r.spec(deployment, "", test.after))
			r.must(err)
			named := strings.Replace(test.gone, "[1]", "[name=A]", 1)
			r.expect("what the plan names", plan.Evicted, []string{"spec.template.spec.containers[name=app]." + named + " (intruder)"})
			r.applyOnce(r.spec(deployment, "", test.after))
			r.expectLive(container+"."+test.gone, nil)
			r.expectLive(container+".env[0].name", "THEIRS")
		})
	}
}

func TestOthersEntriesOutliveOurLastOne(t *testing.T) {
	r := newResource(t)
	before := r.spec(deployment, "", "env: [{name: A, value: a}], resources: {limits: {cpu: 1}, requests: {cpu: 1}}")
	r.path("spec.template.metadata").Get(before.Object).(map[string]any)["annotations"] = map[string]any{"ours": "a"}
	r.apply(before)
	r.editContainer("resources: {limits: {memory: 1Gi}}")
	r.edit("spec: {template: {metadata: {annotations: {theirs: a}}}}")
	r.applyOnce(r.spec(deployment, "", "resources: {requests: {cpu: 1}}"))
	r.expectLive("spec.template.metadata.annotations", r.yaml("theirs: a"))
	r.expectLive(container+".resources.limits", r.yaml("memory: 1Gi"))
	r.expectEach(container+".env[*].name", "THEIRS")
}

func TestANewFieldEvictsSomeoneElsesOnlyByForce(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(deployment, "", ""))
	r.editContainer("env: [{name: A, value: x}]")
	spec, managers := r.spec(deployment, "", valueFrom), r.live().GetManagedFields()
	_, err := r.try(spec)
	r.expectError(err, "fields that others have set")
	r.expect("the managers", r.live().GetManagedFields(), managers)
	spec.Force = true
	r.applyOnce(spec)
}

func TestAnotherNumberDoesNotEvictSomeoneElsesBound(t *testing.T) {
	const scaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: NS},
		spec: {maxReplicas: %d, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}`
	r := newResource(t)
	r.apply(r.spec(scaler, 9))
	r.edit("spec: {minReplicas: 5}")
	_, err := r.try(r.spec(scaler, 2))
	r.expectError(err, "fields that others have set")
	r.expectLive("spec.minReplicas", int64(5))
}

func TestAWriteThatIsRefusedAnywayTakesNothingFromOthers(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(deployment, "", "livenessProbe: {httpGet: {port: 80}}"))
	r.editContainer("livenessProbe: {timeoutSeconds: 7}")
	managers := r.live().GetManagedFields()
	_, err := r.try(r.spec(deployment, "replicas: -1,", ""))
	r.expectError(err, "spec.replicas")
	r.expect("the managers", r.live().GetManagedFields(), managers)
}

func TestAnotherStrategyReplacesOneThatSomeoneHasTuned(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(deployment, "", ""))
	r.edit("spec: {minReadySeconds: 4, strategy: {rollingUpdate: {maxSurge: 3}}}")
	r.applyOnce(r.spec(deployment, "strategy: {type: Recreate},", ""))
	r.expectLive("spec.strategy", r.yaml("type: Recreate"))
	r.expectLive("spec.minReadySeconds", int64(4))
}

// definition takes its versions and further fields of its spec.
const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.NS.example.com},
	spec: {group: NS.example.com, scope: Namespaced, names: {kind: Thing, plural: things},
	versions: [{name: %s, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}], %s}}`

func TestACRDDropsItsConversionWebhookWithTheInjectedCA(t *testing.T) {
	for _, after := range []string{"", "conversion: {strategy: None}"} {
		t.Run(after, func(t *testing.T) {
			r := newResource(t)
			r.apply(r.spec(definition, "v1", `conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1/"}}}`))
			cluster.Patch(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", r.state().Ref.Name,
				fmt.Sprintf(`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`, base64.StdEncoding.EncodeToString(cluster.Config().CAData)))
			r.applyOnce(r.spec(definition, "v1", after))
			r.expectLive("spec.conversion", r.yaml("strategy: None"))
		})
	}
}

func TestDroppingAStoredVersionAdvisesAMigration(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(definition, "v1", ""))
	_, err := r.plan(r.spec(definition, "v2", ""))
	r.expectError(err, "take the old one out of the CRD's status.storedVersions")
	r.expect("whether it advises -replace", strings.Contains(err.Error(), "-replace"), false)
}

func TestAnAlternativeInACustomResourceGivesWay(t *testing.T) {
	r := newResource(t)
	r.defineGadget(`properties: {git: {type: object, ` + anySpec + `}, helm: {type: object, ` + anySpec + `}, note: {type: string}},
		oneOf: [{required: [git]}, {required: [helm]}]`)
	r.apply(r.spec(gadget, "git: {url: a}"))
	r.editGadget("git: {revision: theirs}, note: theirs")
	r.applyOnce(r.spec(gadget, "helm: {chart: a}"))
	r.expectLive("spec", r.yaml("{helm: {chart: a}, note: theirs}"))
}

func TestAMapOrListOfACustomResourceCanBeEmptied(t *testing.T) {
	const strict = `required: [nodeSelector], properties: {size: {type: integer}, note: {type: string},
		nodeSelector: {type: object, additionalProperties: {type: string}},
		tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
		pools: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], items: {type: object, required: [id],
			properties: {id: {type: integer}, labels: {type: object, additionalProperties: {type: string}}}}}}`
	for name, schema := range map[string]string{"a schema": strict, "no schema": anySpec} {
		for _, adopt := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, adopt=%v", name, adopt), func(t *testing.T) {
				r := newResource(t)
				r.defineGadget(schema)
				if adopt {
					cluster.Apply(t, r.expand(gadget, "nodeSelector: {}"))
				}
				spec := func(fields string) apply.Spec {
					spec := r.spec(gadget, fields)
					spec.Adopt = adopt
					return spec
				}
				r.apply(spec("nodeSelector: {a: b}, tags: [a], pools: [{id: 1, labels: {a: b}}], size: 1"))
				r.editGadget("note: theirs")
				r.applyOnce(spec("nodeSelector: {}, tags: [], pools: [{id: 1, labels: {}}], size: 2"))
				r.expectLive("spec", r.yaml("{nodeSelector: {}, tags: [], pools: [{id: 1, labels: {}}], size: 2, note: theirs}"))
				r.applyOnce(spec("nodeSelector: {}, tags: []"))
				r.expectLive("spec", r.yaml("{nodeSelector: {}, tags: [], note: theirs}"))
			})
		}
	}
}

func TestEmptyingAMapIsFinishedWhereverItIsCutShort(t *testing.T) {
	t.Parallel()
	cutShort(t, func(r *resource) {
		r.defineGadget(anySpec)
		r.apply(r.spec(gadget, "nodeSelector: {a: b}, size: 1"))
	}, func(r *resource) error {
		_, err := r.try(r.spec(gadget, "nodeSelector: {}, size: 2"))
		return err
	}, func(r *resource) {
		r.apply(r.spec(gadget, "nodeSelector: {}"))
		r.expectLive("spec", r.yaml("nodeSelector: {}"))
	})
}
