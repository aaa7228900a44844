package provisioning_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/tools"
)

func TestMachineConfigsAndCredentialsTakeRancher2sArguments(t *testing.T) {
	t.Parallel()
	w := harness.New(t, tools.Terraform)
	w.Config("provider \"farrier\" {}\nprovider \"rancher2\" {}\n")
	var all tfjson.ProviderSchemas
	must(t, json.Unmarshal([]byte(w.Run("providers", "schema", "-json").Stdout), &all))
	ours, theirs := driver.OutlineOf(all.Schemas[driver.Source]), driver.OutlineOf(all.Schemas["registry.terraform.io/rancher/rancher2"])

	// The blocks of the other drivers become driver, config and config_wo. A resource version says nothing to a user.
	exceptions := regexp.MustCompile(`^\w+\.(\w+_credential_config|(amazonec2|azure|digitalocean|google|linode|openstack|vsphere)_config|resource_version)\b`)
	inHarvesterBlock := 0
	for path, want := range theirs {
		name, _ := strings.CutPrefix(path, "resource ")
		isOurs := strings.HasPrefix(name, "machine_config_v2.") || strings.HasPrefix(name, "cloud_credential.")
		if !isOurs || exceptions.MatchString(name) {
			continue
		}
		// The older SDK lists every id as an argument, but refuses a configuration that sets one.
		want.Argument = want.Argument && !strings.HasSuffix(name, ".id")
		got, found := ours["resource rancher_"+name]
		if problem := got.Refuses(want); !found || problem != "" {
			t.Errorf("%s is missing, or %s", name, problem)
		}
		if strings.Contains(name, ".harvester_config.") {
			inHarvesterBlock++
		}
	}
	if inHarvesterBlock != 16 {
		t.Errorf("compared %d arguments of harvester_config", inHarvesterBlock)
	}
}
