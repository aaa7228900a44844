package patch_test

import (
	"cmp"
	"encoding/json"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/engine/record"
)

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {labels: {app: web}, finalizers: [example.com/a, example.com/b]}
spec:
  replicas: 3
  strategy: {type: Recreate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {example.com/compute: ec2}}
    spec:
      tolerations: [{key: a, operator: Exists}, {key: b, value: c, effect: NoSchedule}]
      volumes: [{name: scratch, emptyDir: {}}]
      containers:
      - name: app
        image: app:1
        args: [--a, "true", --b, "true", --c]
        env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}]
        ports: [{containerPort: 80}]
      - {name: log, image: "log:1"}`

const secret = `{apiVersion: v1, kind: Secret, metadata: {}, data: {theirs: dGhlaXJz, shared: b2xk}}`

func inPod(spec string) string { return `{spec: {template: {spec: ` + spec + `}}}` }

func inApp(fields string) string { return inPod(`{containers: [{name: app, ` + fields + `}]}`) }

func TestAPatchGivesWhatKubectlGivesSettlesAndIsUndone(t *testing.T) {
	const pod = "/spec/template/spec"
	for name, c := range map[string]struct {
		kind          patch.Type
		object, patch string
	}{
		"fields and nulls":      {patch: `{metadata: {labels: {a: b, app: null}}, spec: {replicas: 5, template: {metadata: {annotations: {example.com/compute: null}}}}}`},
		"a pasted manifest":     {patch: `{apiVersion: apps/v1, kind: Deployment, metadata: {creationTimestamp: null}, spec: {paused: false, minReadySeconds: 3}}`},
		"env by name":           {patch: inApp(`env: [{name: NEW, value: new}, {name: B, value: changed}]`)},
		"env in another order":  {patch: inApp(`env: [{name: C}, {name: A, value: z}]`)},
		"env deleted":           {patch: inApp(`env: [{name: B, $patch: delete}]`)},
		"env replaced":          {patch: inApp(`env: [{$patch: replace}, {name: Z, value: z}]`)},
		"env from a field":      {patch: inApp(`env: [{name: A, value: null, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`)},
		"an element order":      {patch: inApp(`$setElementOrder/env: [{name: C}, {name: Z}, {name: A}], env: [{name: Z, value: z}]`)},
		"a sidecar":             {patch: inPod(`{containers: [{name: side, image: car, ports: [{containerPort: 9}]}]}`)},
		"a container deleted":   {patch: inPod(`{containers: [{name: app, $patch: delete}]}`)},
		"one port twice":        {patch: inPod(`{containers: [{name: log, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]}`)},
		"quantities, defaults":  {patch: inApp(`resources: {limits: {cpu: 0.5, memory: 1024Mi}}, livenessProbe: {httpGet: {port: 80}}`)},
		"an atomic list":        {patch: inPod(`{tolerations: [{key: z, operator: Exists}]}`)},
		"an empty list":         {patch: inPod(`{tolerations: []}`)},
		"a service account":     {patch: inPod(`{serviceAccountName: robot}`)},
		"defaults beside":       {patch: `{spec: {strategy: {type: RollingUpdate}}}`},
		"retained keys":         {patch: inPod(`{volumes: [{name: scratch, $retainKeys: [name, hostPath], hostPath: {path: /tmp}}]}`)},
		"an empty map":          {patch: inPod(`{volumes: [{name: more, emptyDir: {}}]}`)},
		"a map replaced":        {patch: `{metadata: {labels: {$patch: replace, only: this}}}`},
		"a map deleted":         {patch: `{spec: {template: {metadata: {annotations: {$patch: delete}}}}}`},
		"a primitive list":      {patch: `{metadata: {finalizers: [example.com/c], $deleteFromPrimitiveList/finalizers: [example.com/a]}}`},
		"string data":           {object: secret, patch: `{stringData: {ours: plain, shared: new}, data: {theirs: null}}`},
		"merge replaces a list": {kind: patch.Merge, patch: inPod(`{containers: [{name: only, image: one}], nodeSelector: {a: b}}`)},

		"append":              {patch: `[{op: add, path: ` + pod + `/tolerations/-, value: {key: z, operator: Exists}}]`},
		"append defaulted":    {patch: `[{op: add, path: ` + pod + `/containers/0/ports/-, value: {containerPort: 81}}]`},
		"append a container":  {patch: `[{op: add, path: ` + pod + `/containers/-, value: {name: side, image: car}}]`},
		"append a repeat":     {patch: `[{op: add, path: ` + pod + `/containers/0/args/-, value: --d}, {op: add, path: ` + pod + `/containers/0/args/-, value: "true"}]`},
		"insert a repeat":     {patch: `[{op: add, path: ` + pod + `/containers/0/args/0, value: "true"}]`},
		"insert":              {patch: `[{op: add, path: ` + pod + `/containers/0/env/1, value: {name: Z, value: z}}]`},
		"remove by index":     {patch: `[{op: remove, path: ` + pod + `/tolerations/0}]`},
		"remove twice":        {patch: `[{op: remove, path: ` + pod + `/containers/0/env/0}, {op: remove, path: ` + pod + `/containers/0/env/0}]`},
		"remove a repeat":     {patch: `[{op: remove, path: ` + pod + `/containers/0/args/0}, {op: remove, path: ` + pod + `/containers/0/args/0}]`},
		"replace an entry":    {patch: `[{op: replace, path: ` + pod + `/containers/0/args/2, value: --z}]`},
		"replace in an entry": {patch: `[{op: replace, path: ` + pod + `/tolerations/1/effect, value: NoExecute}, {op: replace, path: ` + pod + `/containers/1/image, value: "log:2"}]`},
		"rename an entry":     {patch: `[{op: replace, path: ` + pod + `/containers/0/env/1/name, value: RENAMED}]`},
		"a list, then append": {patch: `[{op: add, path: ` + pod + `/containers/1/args, value: []}, {op: add, path: ` + pod + `/containers/1/args/-, value: a}]`},
		"test, then replace":  {patch: `[{op: test, path: /spec/replicas, value: 3}, {op: replace, path: /spec/replicas, value: 4}]`},
		"copy and move":       {patch: `[{op: copy, from: /metadata/labels/app, path: /metadata/labels/copy}, {op: move, from: /spec/template/metadata/annotations/example.com~1compute, path: /metadata/labels/moved}]`},
		"move in a list":      {patch: `[{op: move, from: ` + pod + `/tolerations/0, path: ` + pod + `/tolerations/-}]`},
		"json string data":    {object: secret, patch: `[{op: add, path: /stringData, value: {ours: plain}}]`},
	} {
		t.Run(name, func(t *testing.T) {
			ours, theirs := newTarget(t, cmp.Or(c.object, deployment)), newTarget(t, cmp.Or(c.object, deployment))
			spec, before := ours.spec(c.patch), ours.snapshot()
			spec.Type = cmp.Or(c.kind, spec.Type, patch.Strategic)
			if _, err := cluster.Kubectl(t, "patch", theirs.ref.Kind, theirs.ref.Name, "--type", string(spec.Type), "-p", string(must(json.Marshal(spec.Patch)))); err != nil {
				t.Fatal(err)
			}

			state := create(t, spec)
			got, want := ours.content(), theirs.content()
			annotations := got["metadata"].(map[string]any)["annotations"].(map[string]string)
			if delete(annotations, record.Annotation); len(annotations) == 0 {
				got["metadata"].(map[string]any)["annotations"] = map[string]string(nil)
			}
			if diff := gocmp.Diff(want, got); diff != "" {
				t.Errorf("(-kubectl +farrier):\n%s", diff)
			}

			expectDrift(t, state, spec)
			once := ours.get()
			state = apply(t, state, spec)
			if diff := gocmp.Diff(once, ours.get()); diff != "" {
				t.Errorf("a second apply wrote:\n%s", diff)
			}
			revert(t, state)
			ours.expectAsBefore(before)
		})
	}
}
