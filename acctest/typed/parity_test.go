package typed_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
	"terraform-provider-farrier/internal/typed/kinds"
)

// The subtests share the two applies of one resource of each kind, since those are what takes time.
func TestEveryKindIsWhatHashicorpsProviderMakes(t *testing.T) {
	harness.RunUnderEach(t, func(t *testing.T, ours *harness.Workspace) {
		// One CLI gets the versioned names and the other their aliases.
		config := everyKind{Name: sandbox.Name("kinds"), aliases: ours.CLI == tools.Tofu}
		farrier := harness.Provider("lab", lab) + config.text(t, "farrier")
		ours.Config(farrier)
		theirs := harness.New(t, ours.CLI)
		theirs.Config(hashicorp(other) + config.text(t, "kubernetes"))
		applying := theirs.Start("apply", "-auto-approve")
		ours.Apply()
		applying.Wait().ExpectSuccess()
		made, original := objectsOf(t, ours, lab), objectsOf(t, theirs, other)

		t.Run("the configuration has every kind", func(t *testing.T) {
			for _, kind := range kinds.All() {
				// hashicorp's provider can serve its oldest Ingress on no supported cluster.
				if kind.Names[0] != "ingress" && !slices.ContainsFunc(kind.Names, func(name string) bool { return made[name] != nil }) {
					t.Errorf("the configuration has no %s", kind.Names[0])
				}
			}
		})

		t.Run("both providers make the same objects", func(t *testing.T) {
			for name := range made {
				if diff := cmp.Diff(withoutUnasked(portable(original[name]), name), portable(made[name])); diff != "" {
					t.Errorf("%s differs (-hashicorp +farrier):\n%s", name, diff)
				}
			}
		})

		t.Run("the next plan is empty and writes nothing", func(t *testing.T) {
			w := withStateOf(t, ours)
			w.Config(farrier)
			requests := w.Requests(lab, func() { w.ExpectEmptyPlan() })
			if writes := requests.Writes(); len(writes) > 0 {
				t.Errorf("the plan wrote: %v", writes)
			}
		})

		// OpenTofu has no query.
		if ours.CLI == tools.Terraform {
			t.Run("what a query generates plans only imports", func(t *testing.T) { expectQueryImportsAll(t, other, original) })
		}

		t.Run("a move changes no object", func(t *testing.T) {
			t.Parallel()
			var moves strings.Builder
			for name := range made {
				fmt.Fprintf(&moves, "moved {\n from = kubernetes_%[1]s.it\n to = farrier_%[1]s.it\n}\n", name)
			}
			moved := withStateOf(t, theirs)
			moved.Config(hashicorp(other) + harness.Provider("lab", other) + config.text(t, "farrier") + moves.String())
			expectOnlyUpdates(t, moved.Apply())
			expectUntouched(t, original, objectsOf(t, moved, other))
			moved.ExpectEmptyPlan()
			moved.Destroy()
			expectGone(t, other, original)
		})

		t.Run("an import changes no object", func(t *testing.T) {
			t.Parallel()
			var imports strings.Builder
			for name, object := range made {
				id := strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
				fmt.Fprintf(&imports, "import {\n to = farrier_%s.it\n id = \"cluster=lab,%s\"\n}\n", name, id)
			}
			imported := harness.New(t, ours.CLI)
			imported.Config(farrier + imports.String())
			// The only updates are for what an object cannot tell: how to wait, a value that means "not set", a Secret's data.
			var updated []string
			for address := range expectOnlyUpdates(t, imported.Apply()) {
				updated = append(updated, kinds.Named(typeOf(address)).Kind)
			}
			slices.Sort(updated)
			if !slices.Equal(updated, []string{"CronJob", "DaemonSet", "Deployment", "Job", "Namespace", "Pod", "ResourceQuota", "Secret", "StatefulSet"}) {
				t.Errorf("the import updated %v", updated)
			}
			expectUntouched(t, made, objectsOf(t, imported, lab))
			imported.ExpectEmptyPlan()
			imported.Destroy()
			expectGone(t, lab, made)
		})
	})
}

// withStateOf gives a subtest a workspace of its own that starts from another's state.
func withStateOf(t *testing.T, from *harness.Workspace) *harness.Workspace {
	t.Helper()
	state, err := os.ReadFile(filepath.Join(from.Dir, driver.StateFile))
	if err != nil {
		t.Fatal(err)
	}
	w := harness.New(t, from.CLI)
	w.WriteFile(driver.StateFile, string(state))
	return w
}

func expectGone(t *testing.T, cluster *sandbox.Sandbox, objects map[string]*unstructured.Unstructured) {
	t.Helper()
	for name, object := range objects {
		if cluster.Get(t, object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()) != nil {
			t.Errorf("destroy left the %s", name)
		}
	}
}

func hashicorp(cluster *sandbox.Sandbox) string {
	return fmt.Sprintf("provider \"kubernetes\" {\n  config_path = %q\n}\n", cluster.KubeconfigPath)
}

type everyKind struct {
	Name, Provider string
	aliases        bool
}

// betaOnly are the unversioned names that hashicorp's provider sends to APIs that no longer exist.
var betaOnly = []string{"cron_job", "csi_driver", "ingress", "pod_disruption_budget", "mutating_webhook_configuration", "validating_webhook_configuration"}

func (c everyKind) text(t *testing.T, provider string) string {
	c.Provider = provider
	var text strings.Builder
	parsed, err := template.New("every_kind.tf.tmpl").Funcs(template.FuncMap{
		"list": func(items ...string) []string { return items },
		"on":   func() string { return map[string]string{"farrier": `cluster = "lab"`}[provider] },
		"type": func(name string) string {
			names := kinds.Named(name + "_v1").Names
			if c.aliases && !slices.Contains(betaOnly, name) {
				return provider + "_" + names[len(names)-1]
			}
			return provider + "_" + names[0]
		},
	}).ParseFiles("testdata/every_kind.tf.tmpl")
	if err == nil {
		err = parsed.Execute(&text, c)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// typeOf gives "secret" for farrier_secret.it.
func typeOf(address string) string {
	_, name, _ := strings.Cut(strings.TrimSuffix(address, ".it"), "_")
	return name
}

// objectsOf fetches the object of each resource in a state, by type.
func objectsOf(t *testing.T, w *harness.Workspace, cluster *sandbox.Sandbox) map[string]*unstructured.Unstructured {
	objects := map[string]*unstructured.Unstructured{}
	for address, instance := range w.State().Resources {
		ref := kinds.Named(typeOf(address)).Ref(map[string]any{"id": instance.Get("id"), "metadata": map[string]any{"namespace": instance.Get("metadata", "0", "namespace")}})
		if objects[typeOf(address)] = cluster.Get(t, ref.APIVersion, ref.Kind, ref.Namespace, ref.Name); objects[typeOf(address)] == nil {
			t.Fatalf("%s has no object", address)
		}
	}
	return objects
}

func expectOnlyUpdates(t *testing.T, result harness.Result) harness.Changes {
	t.Helper()
	changes := result.Changes()
	maps.DeleteFunc(changes, func(_ string, action driver.Action) bool { return action == driver.NoOp })
	for address, action := range changes {
		if action != driver.Update {
			t.Errorf("%s: %s\n%s", address, action, result.Text())
		}
	}
	return changes
}

// expectUntouched is exact, down to the order of sets: any change to a pod template would restart its pods.
func expectUntouched(t *testing.T, before, after map[string]*unstructured.Unstructured) {
	t.Helper()
	for name := range before {
		if diff := cmp.Diff(content(before[name]), content(after[name])); diff != "" || before[name].GetUID() != after[name].GetUID() {
			t.Errorf("%s was replaced or changed:\n%s", name, diff)
		}
	}
}

// content is an object without its status and bookkeeping.
func content(object *unstructured.Unstructured) map[string]any {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	delete(annotations, "farrier.io/owner")
	delete(annotations, "farrier.io/record")
	delete(annotations, "deprecated.daemonset.template.generation")
	kept := object.DeepCopy().Object
	kept["metadata"] = map[string]any{"labels": object.DeepCopy().Object["metadata"].(map[string]any)["labels"], "annotations": annotations}
	delete(kept, "status")
	return kept
}

var (
	// allocated is what each cluster picks for itself.
	allocated = []string{"clusterIP", "clusterIPs", "uid", "resourceVersion", "controller-uid", "batch.kubernetes.io/controller-uid"}
	// unordered are arguments that are sets, which each provider sends in an order of its own.
	unordered   = []string{"accessModes", "resources", "supplementalGroups", "values", "verbs"}
	tokenVolume = regexp.MustCompile(`^kube-api-access-\w+$`)
)

// unasked is what only hashicorp's provider sends for this configuration, by kind. A path has no list indexes.
var unasked = map[string][]string{
	"ServiceAccount": {"automountServiceAccountToken"},
	"Pod":            {"spec.automountServiceAccountToken"},
	"Deployment": {
		"spec.template.spec.securityContext.runAsNonRoot", "spec.template.spec.containers.securityContext.runAsNonRoot",
		"spec.template.spec.containers.securityContext.allowPrivilegeEscalation", "spec.template.spec.volumes.azureDisk.fsType",
	},
	"DaemonSet":             {"spec.template.spec.automountServiceAccountToken"},
	"StatefulSet":           {"spec.template.spec.automountServiceAccountToken", "spec.revisionHistoryLimit"},
	"ReplicationController": {"spec.template.spec.automountServiceAccountToken", "spec.template.spec.terminationGracePeriodSeconds"},
	"Job":                   {"spec.template.spec.automountServiceAccountToken"},
	"CronJob": {
		"spec.jobTemplate.spec.template.spec.automountServiceAccountToken", "spec.jobTemplate.spec.backoffLimitPerIndex",
		"spec.jobTemplate.spec.maxFailedIndexes",
	},
	"HorizontalPodAutoscaler": {"spec.behavior.scaleDown.stabilizationWindowSeconds"},
	"EndpointSlice":           {"endpoints.conditions.serving", "endpoints.targetRef.namespace"},
}

// serversOwn is what the server has in place of an unasked value, where it has anything.
var serversOwn = map[string]any{"fsType": "ext4", "revisionHistoryLimit": int64(10), "terminationGracePeriodSeconds": int64(30)}

func withoutUnasked(object any, typeName string) any {
	for _, path := range unasked[kinds.Named(typeName).Kind] {
		leaveToServer(object, path)
	}
	return object
}

func leaveToServer(value any, path string) {
	name, rest, deeper := strings.Cut(path, ".")
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			leaveToServer(item, path)
		}
	case map[string]any:
		switch {
		case deeper:
			leaveToServer(value[name], rest)
		case serversOwn[name] != nil:
			value[name] = serversOwn[name]
		default:
			delete(value, name)
		}
	}
}

func portable(object *unstructured.Unstructured) any { return normalised("", content(object)) }

func normalised(name string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if value[key] = normalised(key, child); slices.Contains(allocated, key) {
				value[key] = "allocated"
			}
		}
	case []any:
		for i, item := range value {
			value[i] = normalised("", item)
		}
		if slices.Contains(unordered, name) {
			slices.SortFunc(value, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
	case string:
		return tokenVolume.ReplaceAllString(value, "kube-api-access")
	}
	return value
}
