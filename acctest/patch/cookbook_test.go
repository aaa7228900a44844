package patch_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/field"
)

// job is one target of examples/patch. GEN in it stands for the generation of the object, which its owner makes twice.
type job struct {
	resource, head, metadata, body string
	// patched maps paths to what the patch makes of them, and edit is somebody's undoing of the patch.
	patched map[string]string
	edit    string
}

func workload(annotations, pod string) string {
	return `spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}, annotations: {` + annotations + `}}, spec: ` + pod + `}}`
}

const nodeRole = `# eksctl\n- rolearn: node-GEN # the nodes\n  groups: [system:nodes]\n`

var jobs = []job{
	{
		"aws_node", "apps/v1 DaemonSet", "name: aws-node, namespace: kube-system",
		workload("", `{containers: [{name: aws-node, image: cni, envFrom: [{secretRef: {name: theirs}}], env: [{name: WARM_ENI_TARGET, value: "GEN"}]}]}`),
		map[string]string{
			"spec.template.spec.serviceAccountName":    `cni`,
			"spec.template.spec.containers[0].envFrom": `[{secretRef: {name: theirs}}, {configMapRef: {name: proxy}}]`,
			"spec.template.spec.containers[0].env":     `[{name: ENABLE_PREFIX_DELEGATION, value: "true"}, {name: WARM_ENI_TARGET, value: "0"}]`,
		},
		`spec: {template: {spec: {serviceAccountName: edited, containers: [{name: aws-node, image: cni, envFrom: [{secretRef: {name: theirs}}]}]}}}`,
	},
	{
		"coredns", "apps/v1 Deployment", "name: coredns, namespace: kube-system",
		workload("eks.amazonaws.com/compute-type: ec2-GEN", `{tolerations: [{key: theirs}], containers: [{name: coredns, image: coredns}]}`),
		map[string]string{
			"spec.template.metadata":         `{labels: {a: b}}`,
			"spec.template.spec.tolerations": `[{key: theirs}, {key: system, operator: Exists, effect: NoSchedule}]`,
		},
		`spec: {template: {metadata: {annotations: {eks.amazonaws.com/compute-type: fargate}}, spec: {tolerations: [{key: theirs}]}}}`,
	},
	{
		"metrics_server", "apps/v1 Deployment", "name: metrics-server, namespace: kube-system",
		workload("", `{containers: [{name: server, image: server, args: [--v=GEN]}]}`),
		map[string]string{"spec.template.spec.containers[0].args": `[--v=GEN, --metric-resolution=30s]`},
		`spec: {template: {spec: {containers: [{name: server, image: server, args: [--v=GEN]}]}}}`,
	},
	{
		"ingress_node", "v1 Node", "name: edge-01, labels: {pool: gpu}", `spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}`,
		map[string]string{"spec.taints[0].key": `node.kubernetes.io/not-ready`, "spec.taints[2].effect": `NoSchedule`},
		`spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}`,
	},
	{
		"gpu_nodes", "v1 Node", "name: gpu-01, labels: {pool: gpu}", `spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}`,
		map[string]string{"spec.taints[1]": `{key: gpu, effect: NoSchedule}`},
		`spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}`,
	},
	{
		"aws_auth", "v1 ConfigMap", "name: aws-auth, namespace: kube-system", `data: {mapRoles: "` + nodeRole + `"}`,
		map[string]string{"data.mapRoles": `"` + nodeRole + `- groups:\n  - deployers\n  rolearn: arn:aws:iam::111122223333:role/deploy\n  username: deploy\n"`},
		`data: {mapRoles: "` + nodeRole + `"}`,
	},
	{
		"argocd", "v1 ConfigMap", "name: argocd-cm, namespace: argocd", `data: {url: http://GEN, theirs: x}`,
		map[string]string{"data": `{url: "https://argocd.example.com", admin.enabled: "false", theirs: x}`},
		`data: {url: "http://edited"}`,
	},
	{
		"coredns_custom", "v1 ConfigMap", "name: coredns-custom, namespace: kube-system", ``,
		map[string]string{"data": `{corp.server: "corp.example.com:53 {\n  forward . 192.0.2.53\n}\n"}`},
		`data: {corp.server: "# emptied"}`,
	},
	{
		"argocd_secret", "v1 Secret", "name: argocd-secret, namespace: argocd", `data: {theirs: NEIGHBOUR}`,
		map[string]string{"data": `{theirs: NEIGHBOUR, oidc.clientSecret: OURS}`},
		`data: {oidc.clientSecret: NEIGHBOUR}`,
	},
	{"kube_system", "v1 Namespace", "name: kube-system", ``, map[string]string{"metadata.labels.team": `platform`}, `metadata: {labels: {team: null}}`},
	{
		"cni_role", "v1 ServiceAccount", "name: cni, namespace: kube-system, labels: {app: cni}", ``,
		map[string]string{
			`metadata.annotations["eks.amazonaws.com/role-arn"]`: `"arn:aws:iam::111122223333:role/cni"`,
			"metadata.managedFields[1].manager":                  `platform`,
		},
		`metadata: {annotations: {eks.amazonaws.com/role-arn: null}}`,
	},
	{
		"gp2", "storage.k8s.io/v1 StorageClass", `name: gp2, annotations: {storageclass.kubernetes.io/is-default-class: "true"}`, `provisioner: example.com/ebs`,
		map[string]string{`metadata.annotations["storageclass.kubernetes.io/is-default-class"]`: `"false"`},
		`metadata: {annotations: {storageclass.kubernetes.io/is-default-class: "true"}}`,
	},
	{
		"wireguard", "crd.projectcalico.org/v1 FelixConfiguration", "name: default", `spec: {wireguardEnabled: false, mtu: GEN}`,
		map[string]string{"spec": `{wireguardEnabled: true, mtu: GEN}`}, `spec: {wireguardEnabled: false}`,
	},
	{
		"live_migration", "kubevirt.io/v1 VirtualMachine", "name: guest-1, namespace: vms, labels: {guestcluster.harvesterhci.io/name: guest}",
		`spec: {template: {spec: {hostname: guest-GEN}}}`,
		map[string]string{"spec.template.spec": `{hostname: guest-GEN, evictionStrategy: LiveMigrate}`},
		`spec: {template: {spec: {evictionStrategy: None}}}`,
	},
}

// A cookbook is examples/patch and the objects that it patches. Their names are fixed, so its tests take turns.
type cookbook struct {
	t               *testing.T
	ours, neighbour string // the values of the Secret
	fill            *strings.Replacer
	made            []*unstructured.Unstructured // by job
}

// applyCookbook makes the first generation of the objects, and patches them.
func applyCookbook(t *testing.T, w *harness.Workspace) *cookbook {
	t.Helper()
	platform, err := os.ReadFile("testdata/platform.yaml")
	if err != nil {
		t.Fatal(err)
	}
	cluster.Apply(t, string(platform))
	w.Example("patch")
	w.Var("kubeconfig_path", cluster.KubeconfigPath)
	c := &cookbook{t: t, ours: w.Canary("oidc_client_secret"), neighbour: sandbox.Name("neighbour"), made: make([]*unstructured.Unstructured, len(jobs))}
	w.Forbid(c.neighbour)
	c.ownersMake("1")
	t.Cleanup(func() {
		for _, o := range c.made {
			c.remove(o)
		}
	})
	for _, warning := range w.Apply().Warnings() {
		if !strings.Contains(warning, "Patch targets: ") {
			t.Errorf("unexpected warning: %s", warning)
		}
	}
	return c
}

// ownersMake makes every object anew, as its owner would.
func (c *cookbook) ownersMake(generation string) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	c.fill = strings.NewReplacer("GEN", generation, "OURS", encode(c.ours), "NEIGHBOUR", encode(c.neighbour))
	for i, j := range jobs {
		apiVersion, kind, _ := strings.Cut(j.head, " ")
		if c.made[i] != nil {
			c.remove(c.made[i])
		}
		c.made[i] = cluster.Apply(c.t, c.fill.Replace(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s", apiVersion, kind, j.metadata, j.body)))
	}
}

func (c *cookbook) remove(o *unstructured.Unstructured) {
	if o.GetKind() == "Namespace" {
		// It cannot be deleted, so its owner resets it.
		cluster.Patch(c.t, "v1", "Namespace", "", o.GetName(), `metadata: {labels: {team: null}, annotations: null}`)
		return
	}
	cluster.Delete(c.t, o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), o.GetName())
}

func (c *cookbook) get(o *unstructured.Unstructured) *unstructured.Unstructured {
	return cluster.Get(c.t, o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), o.GetName())
}

func (c *cookbook) expectPatched(when string) {
	c.t.Helper()
	for i, j := range jobs {
		for text, want := range j.patched {
			path, err := field.Parse(text)
			wanted, decodeErr := document.Decode(c.fill.Replace(want))
			if err != nil || decodeErr != nil {
				c.t.Fatal(err, decodeErr)
			}
			got := path.Get(c.get(c.made[i]).Object)
			if diff := cmp.Diff(wanted, got); diff != "" {
				c.t.Errorf("%s, %s of %s (-want +got):\n%s", when, text, j.resource, diff)
			}
		}
	}
}

// expectAsMade requires that the objects are as their owners last made them.
func (c *cookbook) expectAsMade() {
	c.t.Helper()
	for _, was := range c.made {
		now := c.get(was)
		for _, o := range []*unstructured.Unstructured{was, now} {
			unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "deprecated.daemonset.template.generation")
			o.Object["metadata"] = map[string]any{"labels": o.GetLabels(), "annotations": o.GetAnnotations(), "name": o.GetName(), "namespace": o.GetNamespace()}
		}
		if diff := cmp.Diff(was, now); diff != "" {
			c.t.Errorf("after destroy (-before +now):\n%s", diff)
		}
	}
}

func everyJobUpdates() harness.Changes {
	all := harness.Changes{}
	for _, j := range jobs {
		all["farrier_patch."+j.resource] = harness.Update
	}
	return all
}

func TestTheCookbookSettlesWithOneReadForEachPatch(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		applyCookbook(t, w).expectPatched("after apply")
		requests := w.Requests(cluster, func() { w.ExpectEmptyPlan() })
		// One for each name or selector, and one for the Secret's companion.
		if reads := requests.Where(func(r sandbox.Request) bool { return r.Resource != "" }); len(reads) != len(jobs)+1 || len(requests.Writes()) > 0 {
			t.Errorf("a plan without changes sent %v", requests)
		}
	})
}

func TestTheCookbookShowsAndRepairsEdits(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		c := applyCookbook(t, w)
		for i, o := range c.made {
			cluster.Patch(t, o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), o.GetName(), c.fill.Replace(jobs[i].edit))
		}
		var plan harness.Plan
		if writes := w.Requests(cluster, func() { plan = w.ExpectPlan(everyJobUpdates()) }).Writes(); len(writes) > 0 {
			t.Errorf("a plan wrote: %v", writes)
		}
		plan.ExpectText(`url = "http://edited" -> "https://argocd.example.com"`, `wireguardEnabled = false -> true`,
			`"fargate" -> null`, `"data.oidc.clientSecret"`, `"gpu-01: spec.taints[...]"`, `# emptied`)
		plan.Apply().ExpectNoWarnings()
		c.expectPatched("after repair")
	})
}

func TestTheCookbookFollowsRecreatedObjectsAndRevertsToTheirNewValues(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		c := applyCookbook(t, w)
		c.ownersMake("2")
		w.Apply().ExpectChanges(everyJobUpdates())
		c.expectPatched("after recreation")

		w.Destroy().ExpectNoWarnings()
		c.expectAsMade()
	})
}
