package manifest_test

import (
	"fmt"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestTheExampleOfManyClustersGoesOnWithoutOne(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, all := sandbox.Name("platform"), map[string]*sandbox.Sandbox{"a": lab, "b": second, "c": third}
		clusters, tokens := map[string]fields{}, map[string]string{}
		for name, cluster := range all {
			clusters[name], tokens[name] = fields{"host": cluster.Host, "ca_certificate": cluster.CA}, cluster.Token
		}
		w.Example("many-clusters")
		w.Var("namespace", ns)
		w.Var("clusters", clusters)
		if err := w.Driver().SetSecret("tokens", tokens); err != nil {
			t.Fatal(err)
		}
		w.Apply()
		for name, cluster := range all {
			expect(t, "the settings of "+name, dataOf(t, cluster, "ConfigMap", ns, "settings"), fields{"cluster": name})
		}

		clusters["c"]["host"] = sandbox.DeadHost(t)
		w.Var("clusters", clusters)
		second.Delete(t, "v1", "ConfigMap", ns, "settings")
		result := w.Apply().ExpectChanges(harness.Changes{`farrier_manifest.settings["b"]`: harness.Create}).ExpectWarning("Cluster skipped")
		expect(t, "the warnings", len(result.Warnings()), 1)
		expect(t, "the resources in the state", len(w.State().Resources), 6)
	})
}

const address = "farrier_manifest.a"

// configMapOn is the resource at that address.
func configMapOn(cluster, name string) string {
	return fmt.Sprintf(`
resource "farrier_manifest" "a" {
  cluster  = %q
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = %q } }
}`, cluster, name)
}

func providerWith(clusters string) string { return "provider \"farrier\" {\n" + clusters + "}\n" }

func TestAnObjectFollowsAClusterThatTheSameApplyBuildsOrRebuilds(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name := sandbox.Name("rebuilt")
		// built is a cluster whose connection is unknown whenever it is about to be built anew.
		built := func(cluster *sandbox.Sandbox) string {
			return providerWith("cluster {\n cluster_name = \"new\"\n config_path = terraform_data.cluster.output\n}\n") +
				fmt.Sprintf("resource \"terraform_data\" \"cluster\" {\n input = %q\n}\n", cluster.KubeconfigPath)
		}
		w.Config(built(lab) + configMapOn("new", name))
		w.Apply()

		w.Config(built(second) + configMapOn("new", name))
		w.Apply().ExpectChanges(harness.Changes{"terraform_data.cluster": harness.Update, address: harness.Update})
		uid := uidOf(t, second, "default", name)
		expect(t, "the uid on the rebuilt cluster", w.Attr(address, "uid"), uid)
	})
}

func TestAnotherNameForTheSameClusterKeepsTheObject(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, provider := sandbox.Name("renamed"), providerWith(harness.Cluster("new", second)+harness.Cluster("alias", second))
		w.Config(provider + configMapOn("new", name))
		w.Apply()
		uid := uidOf(t, second, "default", name)

		w.Config(provider + configMapOn("alias", name))
		w.Apply().ExpectChanges(harness.Changes{address: harness.Update}).ExpectNoWarnings()
		expect(t, "the uid under the new name", uidOf(t, second, "default", name), uid)
	})
}

func TestAnObjectMovesToAnotherClusterByReplacement(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		name, provider := sandbox.Name("moved"), providerWith(harness.Cluster("first", second)+harness.Cluster("other", third))
		w.Config(provider + configMapOn("first", name))
		w.Apply()

		w.Config(provider + configMapOn("other", name))
		w.Apply().ExpectChanges(harness.Changes{address: harness.Replace})
		expect(t, "what is left behind", uidOf(t, second, "default", name), nil)
		expect(t, "the uid after the move", w.Attr(address, "uid"), uidOf(t, third, "default", name))
	})
}

func TestAClusterWithResourcesMustStayDeclaredUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Config(harness.Provider("other", third) + configMapOn("other", sandbox.Name("forgotten")))
		w.Apply()

		w.Config(harness.Provider("remaining", second))
		w.PlanError("Cluster not declared", `"other"`)

		w.Config(providerWith(fmt.Sprintf("cluster {\n cluster_name = \"other\"\n host = %q\n when_unreachable = \"forget\"\n}\n", sandbox.DeadHost(t))))
		w.Apply().ExpectWarning("Cluster forgotten")
		expect(t, "the resources in the state", len(w.State().Resources), 0)
	})
}
