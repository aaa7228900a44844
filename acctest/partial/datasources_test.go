package partial_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

const readable = `
{apiVersion: v1, kind: Node, metadata: {name: NAME, labels: {pool: NAME}}, spec: {podCIDR: 192.0.2.0/24, providerID: "x://1", unschedulable: true}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: it, namespace: NAME, labels: {a: b}, annotations: {kubernetes.io/note: c}}, data: {text: grüß}, binaryData: {blob: AAH/}, immutable: true}
---
{apiVersion: v1, kind: Secret, metadata: {name: it, namespace: NAME}, data: {text: eA==, blob: AAH/}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: it, namespace: NAME}, imagePullSecrets: [{name: b}, {name: a}], automountServiceAccountToken: true}
---
apiVersion: v1
kind: Service
metadata: {name: it, namespace: NAME}
spec: {type: LoadBalancer, selector: {a: b}, ports: [{name: web, port: 80, targetPort: http}, {name: dns, port: 53}]}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: it, namespace: NAME}, subsets: [{addresses: [{ip: 192.0.2.1, hostname: a}], ports: [{name: web, port: 80}]}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: it, namespace: NAME}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}, zone: a, targetRef: {name: it, namespace: NAME}}]
ports: [{name: web, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: it, namespace: NAME}
spec:
  tls: [{hosts: [a.example.com], secretName: it}]
  rules: [{host: a.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: it, port: {number: 80}}}}]}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: NAME}
webhooks:
- name: a.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: it, namespace: NAME}, caBundle: eA==}
  objectSelector: {matchLabels: {a: b}}
  rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAME}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], nfs: {server: nfs.invalid, path: /a}, mountOptions: [ro]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: it, namespace: NAME}
spec: {accessModes: [ReadWriteOnce], storageClassName: NAME, resources: {requests: {storage: 1Gi}}, selector: {matchLabels: {a: b}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: NAME}
provisioner: example.com/a
parameters: {a: b}
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: it, namespace: NAME}
spec:
  serviceAccountName: it
  automountServiceAccountToken: false
  securityContext: {runAsUser: 1000}
  volumes: [{name: config, configMap: {name: it, defaultMode: 256}}]
  containers:
  - name: app
    image: app
    env: [{name: A, value: b}]
    ports: [{containerPort: 80}]
    resources: {limits: {cpu: 500m}}
    readinessProbe: {httpGet: {port: 80}}
    volumeMounts: [{name: config, mountPath: /etc/app}]`

// reads gives the arguments of every typed data source.
func reads() map[string]string {
	namespaced, named := "metadata {\nname = \"it\"\nnamespace = \"NAME\"\n}", `metadata { name = "NAME" }`
	all := map[string]string{
		"all_namespaces": "", "server_version": "", "nodes": `metadata { labels = { pool = "NAME" } }`,
		"endpoint_slice_v1": namespaced, "endpoints_v1": namespaced, "mutating_webhook_configuration_v1": named, "persistent_volume_v1": named,
	}
	for name, arguments := range map[string]string{
		"config_map": namespaced, "ingress": namespaced, "persistent_volume_claim": namespaced, "pod": namespaced, "service": namespaced,
		"service_account": namespaced, "secret": namespaced + "\nbinary_data = { blob = \"\" }", "namespace": named, "storage_class": named,
	} {
		all[name], all[name+"_v1"] = arguments, arguments
	}
	return all
}

func TestDataSourcesGiveWhatHashicorpsGive(t *testing.T) {
	t.Parallel()
	name := lab.Namespace(t)
	lab.Apply(t, strings.ReplaceAll(readable, "NAME", name))
	lab.Patch(t, "v1", "Service", name, "it/status", `status: {loadBalancer: {ingress: [{ip: 192.0.2.7}]}}`)
	lab.Patch(t, "v1", "Node", "", name+"/status", `status: {capacity: {cpu: "2"}, addresses: [{type: InternalIP, address: 192.0.2.8}], nodeInfo: {osImage: Linux, bootID: b},
  conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-01-02T03:04:05Z", lastTransitionTime: "2026-01-02T03:04:05Z"}]}`)

	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		config := providers()
		for source, arguments := range reads() {
			fixture := fmt.Sprintf("data \"X_%s\" \"it\" {\n ON\n%s\n}\n", source, arguments)
			// hashicorp's provider reads its oldest Ingress from an API that no longer exists.
			if config += ours(fixture, name); source != "ingress" {
				config += theirs(fixture, name)
			}
		}
		w.Config(config)
		w.Apply().ExpectWarning("Secret stored in the state", `ephemeral "farrier_resource"`)

		state := w.State().Resources
		for source := range reads() {
			got := state["data.farrier_"+source+".it"]
			switch source {
			case "ingress":
				expectEqual(t, "the beta backend", "80", got.Get("spec", "0", "rule", "0", "http", "0", "path", "0", "backend", "0", "service_port"))
			case "all_namespaces": // Other tests make namespaces meanwhile.
				if !slices.Contains(got.Get("namespaces").([]any), any(name)) {
					t.Errorf("the namespaces lack %s", name)
				}
			default:
				for _, difference := range unlike(source, state["data.kubernetes_"+source+".it"].Get(), got.Get()) {
					t.Error(difference)
				}
			}
		}
	})
}

func TestADataSourceWarnsOfAMissingObjectAndGivesItsID(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("missing")
		w.Config(providers() + ours("data \"X_config_map_v1\" \"missing\" {\n ON\n metadata { name = \"NAME\" }\n}\n", name))
		w.Apply().ExpectWarning("has no ConfigMap default/" + name)
		expectEqual(t, "a missing object", []any{"default/" + name, nil},
			[]any{w.Attr("data.farrier_config_map_v1.missing", "id"), w.Attr("data.farrier_config_map_v1.missing", "data")})
	})
}

// differing are the paths that the guide lists as different, and resource_version, which controllers change between
// the two reads.
var differing = regexp.MustCompile(`\.resource_version$|^nodes\.id$|^nodes\..*_time$|^mutating.*\.namespace_selector$`)

// unlike lists where an expression that reads hashicorp's value would get another from ours. Its SDK cannot tell null
// from zero, so those count as one, but a list must have each of its entries.
func unlike(at string, theirs, ours any) (differences []string) {
	switch theirs := theirs.(type) {
	case map[string]any:
		fields, _ := ours.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(theirs)) {
			if !differing.MatchString(at + "." + name) {
				differences = append(differences, unlike(at+"."+name, theirs[name], fields[name])...)
			}
		}
		return differences
	case []any:
		if entries, _ := ours.([]any); len(entries) == len(theirs) {
			for i := range theirs {
				differences = append(differences, unlike(fmt.Sprintf("%s[%d]", at, i), theirs[i], entries[i])...)
			}
			return differences
		}
	default:
		zeros := []string{"<nil>", "", "0", "false", "[]", "map[]"}
		if theirs == ours || slices.Contains(zeros, fmt.Sprint(theirs)) && slices.Contains(zeros, fmt.Sprint(ours)) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, and hashicorp's is %v", at, ours, theirs)}
}

// writeOnlySecrets writes var.password to the Secret "own", and to the Secret "app" of makeTargets.
const writeOnlySecrets = `
resource "X_secret_v1" "it" {
  ON
  metadata {
    name      = "own"
    namespace = "NAME"
  }
  data    = { user = "admin" }
  data_wo = { password = var.password }
}
resource "X_secret_v1_data" "it" {
  ON
  metadata {
    name      = "app"
    namespace = "NAME"
  }
  data_wo = { password = var.password }
}`

func TestDataSourcesStoreNeitherWriteOnlyValuesNorTheRecord(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := makeTargets(t)
		w.Canary("password")
		config := providers() + ours(writeOnlySecrets+`
resource "X_patch" "it" {
  for_each = toset(["annotation", "secret"])
  ON
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "NAME"
  name        = "app"
  record_in   = each.key
  patch_wo    = { data = { (each.key) = var.password } }
}
data "X_secret_v1" "own" {
  ON
  metadata {
    name      = X_secret_v1.it.metadata[0].name
    namespace = "NAME"
  }
  binary_data = { password = "" }
}
data "X_secret_v1" "app" {
  ON
  depends_on = [X_secret_v1_data.it]
  metadata {
    name      = "app"
    namespace = "NAME"
  }
}
data "X_config_map_v1" "app" {
  ON
  depends_on = [X_patch.it]
  metadata {
    name      = "app"
    namespace = "NAME"
  }
}`, name)
		w.Config(config)
		w.Plan().Apply()
		for address, want := range map[string]map[string]any{
			"data.farrier_secret_v1.own": {"user": "admin"}, "data.farrier_secret_v1.app": {"theirs": "x"}, "data.farrier_config_map_v1.app": {"theirs": "x"},
		} {
			expectEqual(t, address, want, w.Attr(address, "data"))
			expectEqual(t, address+"'s annotations", map[string]any{}, w.Attr(address, "metadata", "0", "annotations"))
		}
	})
}

func TestADataSourceRefusesARecordAndASecretWhoseRecordItMayNotRead(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := makeTargets(t)
		w.Canary("password")
		w.Config(providers() + ours(writeOnlySecrets, name))
		w.Apply()

		record := "farrier-record-" + string(lab.Get(t, "v1", "Secret", name, "own").GetUID())
		user := lab.User(t)
		lab.Apply(t, fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: %[1]s}, rules: [{apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [app, %[2]s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader, namespace: %[1]s}, roleRef: {kind: Role, name: reader}, subjects: [{kind: User, name: %[3]q}]}`,
			name, record, user.Name))
		sandbox.Eventually(t, "the role", func() bool {
			_, err := lab.Kubectl(t, "get", "secret", "app", "-n", name, "--as", user.Name)
			return err == nil
		})
		reader := harness.New(t, w.CLI)
		reader.Secret("token", user.Token)
		reader.Var("ca", lab.CA)
		reader.Config(ours(`
provider "farrier" {
  cluster {
    cluster_name           = "lab"
    host                   = "`+lab.Host+`"
    cluster_ca_certificate = var.ca
    token                  = var.token
  }
}
data "X_secret_v1" "it" {
  for_each = toset(["app", "`+record+`"])
  ON
  metadata {
    name      = each.key
    namespace = "NAME"
  }
}`, name))
		reader.PlanError("is Farrier's own record", "/app has write-only values")
	})
}
