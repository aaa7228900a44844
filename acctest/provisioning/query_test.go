package provisioning_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/tools"
)

func TestTheConfigurationThatAQueryGeneratesForAClusterOnlyImportsAndHasNoSecret(t *testing.T) {
	t.Parallel()
	w, l := harness.New(t, tools.Terraform), newRancher(t)
	l.serve(w, l.Admin)
	name, secret := l.name("listed"), w.Canary("secret")
	addClusterWithInlineSecrets(t, name, secret)
	w.Config(`provider "farrier" {}`)
	w.WriteFile("main.tfquery.hcl", fmt.Sprintf(`
list "farrier_rancher_cluster_v2" "one" {
  provider = farrier
  config { field_selector = "metadata.name=%s" }
}
list "farrier_rancher_cluster_v2" "local" {
  provider = farrier
  config { fleet_namespace = "fleet-local" }
}`, name))
	w.Run("query", "-generate-config-out=generated.tf").ExpectText("Cluster fleet-default/" + name)
	generated, err := os.ReadFile(filepath.Join(w.Dir, "generated.tf"))
	must(t, err)
	if strings.Contains(string(generated), secret) {
		t.Errorf("the configuration has the secret:\n%s", generated)
	}
	w.Apply().ExpectText("1 imported, 0 added, 0 changed, 0 destroyed")
	w.ExpectEmptyPlan()
}
