package between_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
	"terraform-provider-farrier/internal/client/kube"
)

func listOf(typeName, label, meta, arguments string) string {
	return fmt.Sprintf("list %q %q {\n provider = farrier\n %s\n config {\n cluster = \"prod\"\n %s\n }\n}\n", typeName, label, meta, arguments)
}

func kubectl(t *testing.T, namespace string, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if _, err := cluster.Kubectl(t, append([]string{"-n", namespace}, strings.Fields(command)...)...); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheExampleAndOtherListsGenerateAConfigurationThatOnlyImports(t *testing.T) {
	t.Parallel()
	w := harness.New(t, tools.Terraform)
	namespace := freshShop(t, w, "between-applies", "shop.tfquery.hcl")
	w.WriteFile("absent.tf", "")
	w.WriteFile("restart.tf", "")
	w.Var("kubeconfig_path", cluster.KubeconfigPath)
	password := w.Canary("password")
	// Each of these lacks a field that has a default, or has a value that Terraform writes in another form.
	kubectl(t, namespace,
		"create deployment web --image=app", `set env deployment/web JSON={"b":1,"a":"<"} TEMPLATE=${x}`, "rollout restart deployment web",
		"create cronjob report --image=app --schedule=@daily", "create rolebinding readers --role=reader --user=someone",
		"create secret generic typed --from-literal=password="+password, "create secret generic plain --from-literal=password="+password)
	// No manager owns a field that a create has left at zero, even if a configuration must have it.
	denyAll := w.WriteFile("deny-all.yaml", `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny-all}, spec: {podSelector: {}}}`)
	kubectl(t, namespace, "create -f "+denyAll, "create priorityclass "+namespace+" --value=0")
	cluster.Apply(t, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: `+namespace+`}, provisioner: example.com/disk}`)

	in := fmt.Sprintf("namespace = %q\n", namespace)
	named := func(name string) string { return fmt.Sprintf("field_selector = \"metadata.name=%s\"\n", name) }
	w.WriteFile("more.tfquery.hcl", listOf("farrier_cron_job_v1", "it", "", in)+listOf("farrier_role_binding", "it", "", in)+
		listOf("farrier_network_policy_v1", "it", "", in)+listOf("farrier_priority_class_v1", "it", "", named(namespace))+
		listOf("farrier_storage_class_v1", "it", "", named(namespace))+listOf("farrier_secret_v1", "it", "", in+named("typed"))+
		listOf("farrier_manifest", "it", "", in+named("plain")+"api_version = \"v1\"\nkind = \"Secret\""))
	w.Run("query", "-generate-config-out=generated.tf").ExpectText("Deployment " + namespace + "/web")
	generated := readFile(t, w, "generated.tf")
	for _, unwanted := range []string{password, base64.StdEncoding.EncodeToString([]byte(password)), "restartedAt"} {
		if strings.Contains(generated, unwanted) {
			t.Errorf("the configuration has %s:\n%s", unwanted, generated)
		}
	}

	requests := w.Requests(cluster, func() {
		w.Apply().ExpectText("8 imported, 0 added, 0 changed, 0 destroyed")
		w.ExpectEmptyPlan()
	})
	if writes := requests.Writes(); len(writes) > 0 {
		t.Errorf("the import has sent %v", writes)
	}

	// The first update must not take the data that the configuration lacks for something to remove.
	labelled := regexp.MustCompile(`(?m)^( +)(name += "(typed|plain|readers)"\n +namespace .*\n +\}\n)`).ReplaceAllString(generated, `${1}labels = { a = "b" }`+"\n$1$2")
	w.WriteFile("generated.tf", regexp.MustCompile(`\blabels += null\n`).ReplaceAllString(labelled, "\n"))
	w.Apply()
	w.ExpectEmptyPlan()
	for _, name := range []string{"typed", "plain"} {
		secret := cluster.Get(t, "v1", "Secret", namespace, name)
		if secret.GetLabels()["a"] != "b" || kube.SecretData(secret)["password"] != password {
			t.Errorf("the Secret %s has the labels %v and %d keys", name, secret.GetLabels(), len(kube.SecretData(secret)))
		}
	}
}

// query gives the display names of each list, and the whole output.
func query(t *testing.T, w *harness.Workspace) (map[string][]string, string) {
	t.Helper()
	names, output := map[string][]string{}, w.Run("query", "-json").Stdout
	for line := range strings.Lines(output) {
		var event struct {
			Found *struct {
				Address string
				Name    string `json:"display_name"`
			} `json:"list_resource_found"`
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if event.Found != nil {
			label := event.Found.Address[strings.LastIndex(event.Found.Address, ".")+1:]
			names[label] = append(names[label], event.Found.Name)
		}
	}
	return names, output
}

func TestAListIsPagedAndStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	w, namespace := harness.New(t, tools.Terraform), cluster.Namespace(t)
	var documents strings.Builder
	for i := range 210 {
		fmt.Fprintf(&documents, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%03d, namespace: %s, labels: {third: '%d'}}, data: {key: value-%[1]d}}\n", i, namespace, i%3)
	}
	cluster.Apply(t, documents.String())
	in := fmt.Sprintf("namespace = %q\n", namespace)
	w.Config(harness.Provider("prod", cluster))
	w.WriteFile("main.tfquery.hcl", listOf("farrier_config_map_v1", "all", "limit = 210", in)+
		listOf("farrier_config_map_v1", "third", "", in+`label_selector = "third=1"`)+
		listOf("farrier_config_map_v1", "two", "limit = 2\ninclude_resource = true", in))

	var names map[string][]string
	var output string
	requests := w.Requests(cluster, func() { names, output = query(t, w) })
	if len(names["all"]) != 210 || len(names["third"]) != 70 || len(names["two"]) != 2 {
		t.Errorf("the lists have %d, %d and %d objects", len(names["all"]), len(names["third"]), len(names["two"]))
	}
	if strings.Count(output, `"value-`) != 2 || !strings.Contains(output, "ends at its limit of 2.") || strings.Contains(output, "limit of 210") {
		t.Errorf("want two objects in full, and one warning:\n%s", output)
	}
	// Three pages, and one for each of the others.
	if pages := requests.Where(func(r sandbox.Request) bool { return r.Resource == "configmaps" }); len(pages) != 5 {
		t.Errorf("the lists sent %v", pages)
	}

	w.WriteFile("main.tfquery.hcl", listOf("farrier_config_map_v1", "bad", "", `label_selector = "a b c"`))
	w.Try("query").ExpectError("Invalid label_selector")
	w.WriteFile("main.tfquery.hcl", listOf("farrier_manifest", "bad", "", "api_version = \"example.com/v1\"\nkind = \"Typo\""))
	w.Try("query").ExpectError("does not serve the kind Typo")
}

func TestAListLeavesOutBookkeepingAndWhatAControllerOwnsAndGivesNoSecret(t *testing.T) {
	t.Parallel()
	w, namespace := harness.New(t, tools.Terraform), cluster.Namespace(t)
	w.Canary("password")
	cluster.Apply(t, strings.ReplaceAll(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: SPACE}}
---
{apiVersion: v1, kind: Secret, metadata: {name: release, namespace: SPACE}, type: helm.sh/release.v1}
---
{apiVersion: v1, kind: Secret, metadata: {name: made, namespace: SPACE, ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: a, controller: true}]}}`, "SPACE", namespace))
	w.Configf(`%s
resource "farrier_manifest" "db" {
  cluster     = "prod"
  manifest    = { apiVersion = "v1", kind = "Secret", metadata = { name = "db", namespace = %[2]q } }
  manifest_wo = { stringData = { password = var.password } }
}
resource "farrier_manifest" "web" {
  cluster     = "prod"
  manifest    = %[3]q
  manifest_wo = { spec = { template = { spec = { containers = [{ name = "app", env = [{ name = "PASSWORD", value = var.password }] }] } } } }
}%[4]s`, harness.Provider("prod", cluster), namespace, workload("Deployment", namespace, "web"), strings.Replace(absentOf("app", namespace, ""), "lab", "prod", 1))
	w.Apply()

	in, full := fmt.Sprintf("namespace = %q\n", namespace), "include_resource = true"
	w.WriteFile("main.tfquery.hcl", listOf("farrier_secret_v1", "secrets", full, in)+listOf("farrier_deployment_v1", "typed", full, in)+
		listOf("farrier_manifest", "plain", full, in+"api_version = \"apps/v1\"\nkind = \"Deployment\"")+
		listOf("farrier_service_account_v1", "accounts", "", in)+listOf("farrier_cluster_role_v1", "builtin", "", `field_selector = "metadata.name=cluster-admin"`))
	web := []string{"Deployment " + namespace + "/web (a Farrier resource owns it)"}
	want := map[string][]string{"secrets": {"Secret " + namespace + "/db (a Farrier resource owns it)"}, "typed": web, "plain": web}
	if got, output := query(t, w); !reflect.DeepEqual(got, want) || !strings.Contains(output, `"image":"app"`) {
		t.Errorf("the lists are %v, want %v:\n%s", got, want, output)
	}
}

func TestTheOldestTerraformStillLoadsTheProvider(t *testing.T) {
	t.Parallel()
	w, namespace := harness.New(t, tools.Terraform110), cluster.Namespace(t)
	w.Config(harness.Provider("lab", cluster) + absentOf("app", namespace, "") + restartOf(namespace, ""))
	w.Var("trigger", "A")
	w.Var("noise", "1")
	w.Apply().ExpectText("3 added")
}
