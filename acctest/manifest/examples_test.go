package manifest_test

import (
	"encoding/base64"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/tools"
)

func TestTheExampleOfAnExternalServiceDropsWhatIsEmptied(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Example("external-service")
		w.Var("kubeconfig_path", lab.KubeconfigPath)
		w.Var("namespace", ns)
		w.Var("addresses", []string{"192.0.2.2", "192.0.2.1"})
		w.Var("ingress_class", "nginx")
		w.Var("ingress_annotations", fields{"example.com/a": "b"})
		w.Var("tls_secret", "tls")
		w.Apply()

		w.Var("addresses", []string{})
		w.Var("ingress_annotations", fields{})
		w.WriteFile("nulls.tfvars", "ingress_class = null\ntls_secret = null\n")
		w.Apply("-var-file=nulls.tfvars").ExpectChanges(harness.Changes{"farrier_manifest.endpoints": harness.Update, "farrier_manifest.ingress": harness.Update})
		expect(t, "the subsets", sandbox.Field(lab.Get(t, "v1", "Endpoints", ns, "legacy"), "subsets"), nil)
		expect(t, "the fields of the Ingress, of which rules is left", len(sandbox.Field(lab.Get(t, "networking.k8s.io/v1", "Ingress", ns, "legacy"), "spec").(fields)), 1)
		w.ExpectEmptyPlan("-var-file=nulls.tfvars")
		w.Destroy()
	})
}

func TestTheExampleOfACRDMakesItsObjectInTheSameApply(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		group := sandbox.Name("group") + ".example.com"
		w.Example("crd-and-object")
		w.Var("kubeconfig_path", lab.KubeconfigPath)
		w.Var("group", group)
		w.Apply()
		expect(t, "the custom object", sandbox.Field(lab.Get(t, group+"/v1", "Backup", "", "nightly"), "spec"),
			fields{"schedule": "0 3 * * *", "keep": int64(7)})
		expect(t, "the status", w.Attr("farrier_manifest.definition", "status", "acceptedNames", "kind"), "Backup")
		w.ExpectEmptyPlan()
		w.Destroy()
	})
}

func TestTheExampleOfABundleConvergesAlthoughItsRoleIsAggregated(t *testing.T) {
	t.Parallel()
	// The bundle's names are fixed, so each CLI has a cluster to itself.
	clusters := map[tools.Tool]*sandbox.Sandbox{tools.Terraform: second, tools.Tofu: third}
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		cluster := clusters[w.CLI]
		w.Example("vendor-bundle")
		w.Var("kubeconfig_path", cluster.KubeconfigPath)
		w.Apply()
		sandbox.Eventually(t, "the aggregation of the role", func() bool {
			return sandbox.Field(cluster.Get(t, "rbac.authorization.k8s.io/v1", "ClusterRole", "", "agent"), "rules") != nil
		})
		w.ExpectEmptyPlan()

		w.Destroy()
		expect(t, "the bundle's Deployment", sandbox.Field(cluster.Get(t, "apps/v1", "Deployment", "agent", "agent"), "kind"), nil)
		expect(t, "the bundle's namespace", sandbox.Field(cluster.Get(t, "v1", "Namespace", "", "agent"), "status", "phase"), "Active")
	})
}

func TestTheExampleOfCreateOrAdoptCreatesOneObjectAndAdoptsTheOther(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := lab.Namespace(t)
		w.Example("create-or-adopt")
		w.Var("kubeconfig_path", lab.KubeconfigPath)
		w.Var("namespace", ns)
		key := w.Canary("api_key")
		team := func() any { return sandbox.Field(lab.Get(t, "v1", "Namespace", "", ns), "metadata", "labels", "team") }

		w.Apply()
		expect(t, "the label", team(), "platform")
		expect(t, "the data", dataOf(t, lab, "Secret", ns, "credentials"), fields{"api-key": base64.StdEncoding.EncodeToString([]byte(key))})
		w.Destroy()
		expect(t, "the label", team(), nil)
		expect(t, "the namespace", sandbox.Field(lab.Get(t, "v1", "Namespace", "", ns), "status", "phase"), "Active")
		expect(t, "the Secrets", len(lab.List(t, "v1", "Secret", ns)), 0)
	})
}
