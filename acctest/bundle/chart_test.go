package bundle_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestTheExampleOfAChartRunsOnTwoClustersFromOneHelmBlock(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		other := s
		other.cluster = second
		sites := []site{s, other}
		s.Example("helm-chart")
		s.Var("namespace", s.namespace)
		s.Var("clusters", map[string]map[string]string{
			"lab":    {"kubeconfig_path": lab.KubeconfigPath, "kube_version": "v1.34.3"},
			"second": {"kubeconfig_path": second.KubeconfigPath, "kube_version": "v1.31.0"},
		})
		apply := func() (result harness.Result, writes []string) {
			writes = s.written(func() {
				command := s.Start("apply", "-auto-approve")
				for _, on := range sites {
					on.endJob(command, "shop-migrate", "Complete")
				}
				result = command.Wait().ExpectSuccess()
			})
			return result, slices.Compact(writes)
		}
		hooks := []string{"patch serviceaccounts/shop-migrator", "patch jobs/shop-migrate", "delete jobs/shop-migrate", "delete serviceaccounts/shop-migrator"}

		install, writes := apply()
		expect(t, "the install", writes, slices.Concat(
			[]string{"patch customresourcedefinitions/catalogs.shop.example.com"}, hooks,
			[]string{"patch secrets/shop", "patch deployments/shop", "patch catalogs/shop"}))
		expect(t, "the version that lab's chart saw", s.field("Catalog", "shop", "spec", "kubernetes"), "v1.34.3")
		expect(t, "the version that second's chart saw", other.field("Catalog", "shop", "spec", "kubernetes"), "v1.31.0")
		other.expectGone("Pod", "shop-test")

		// The data source's state has the password, as the guide says. Neither the output nor the bundle's state does.
		password := s.secretValue("shop", "password")
		expectAbsent(t, "the output", install.Text(), password)
		bundle := s.State().Resources[`farrier_bundle.shop["lab"]`]
		expect(t, "the bundle's password", bundle.Get("objects", s.text("Secret NS/shop"), "data.password"), "(secret)")
		expect(t, "whether the state has the password", strings.Contains(s.stateText(), password), true)

		s.ExpectEmptyPlan()

		s.Var("values", "replicas: 3")
		upgrade, writes := apply()
		upgrade.ExpectText(`"spec.replicas" = "2" -> "3"`, `"data.password" = "(secret)" -> (known after apply)`)
		expect(t, "the upgrade", writes, slices.Concat(hooks, []string{"patch secrets/shop", "patch deployments/shop"}))
		expect(t, "the replicas", other.field("Deployment", "shop", "spec", "replicas"), int64(3))

		s.Destroy().ExpectWarning("catalogs.shop.example.com")
		for _, on := range sites {
			for _, kind := range []string{"Secret", "Deployment", "Catalog"} {
				on.expectGone(kind, "shop")
			}
			on.delete("CustomResourceDefinition", "catalogs.shop.example.com")
		}
	})
}

// helmChartCRD has the fields that the example sets, as k3s-io/helm-controller v0.17 names them. The server refuses any other.
const helmChartCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmcharts.helm.cattle.io}
spec:
  group: helm.cattle.io
  scope: Namespaced
  names: {kind: HelmChart, plural: helmcharts}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                chart: {type: string}
                version: {type: string}
                targetNamespace: {type: string}
                createNamespace: {type: boolean}
                failurePolicy: {type: string, enum: [abort, reinstall, retry], default: reinstall}
                valuesSecrets:
                  type: array
                  items: {type: object, properties: {name: {type: string}, keys: {type: array, items: {type: string}}}}`

func TestTheExampleOfAHelmChartKeepsItsValuesOutOfTheState(t *testing.T) {
	lab.Apply(t, helmChartCRD)
	run(t, func(t *testing.T, s site) {
		s.namespace = "kube-system"
		s.Example("rke2-helm-chart")
		s.Var("kubeconfig_path", lab.KubeconfigPath)
		password := s.Canary("password")
		s.Apply()
		expect(t, "the values", s.secretValue("shop-values", "values.yaml"), `"password": "`+password+"\"\n")
		expect(t, "the chart's Secrets", s.field("HelmChart", "shop", "spec", "valuesSecrets"),
			[]any{map[string]any{"name": "shop-values", "keys": []any{"values.yaml"}}})
		s.ExpectEmptyPlan()

		// The controller upgrades the release when the Secret changes, so the HelmChart need not.
		s.Canary("password")
		s.Apply().ExpectChanges(harness.Changes{"farrier_secret_v1.values": harness.Update})

		s.Destroy()
		s.expectGone("HelmChart", "shop")
		s.expectGone("Secret", "shop-values")
	})
}

func (s site) secretValue(name, key string) string {
	s.t.Helper()
	encoded, _ := s.field("Secret", name, "data", key).(string)
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(decoded) == 0 {
		s.t.Fatalf("Secret %s has no %s: %v", name, key, err)
	}
	return string(decoded)
}
