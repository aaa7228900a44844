package harvester

import (
	"slices"
	"testing"
)

func TestAnImportIDGivesBothClustersAndTheSecret(t *testing.T) {
	for text, want := range map[string]providerID{
		"cluster=cattle-global-data:cc-1,vms/prod":                      {"cattle-global-data:cc-1", "vms", "prod", "local", "fleet-default", "prod-harvester-cloud-provider"},
		" cluster=hv,vms/prod, secret=fleet-a/b,rancher_cluster=mgmt\n": {"hv", "vms", "prod", "mgmt", "fleet-a", "b"},
		"vms/prod":                         {},
		"cluster=hv,prod":                  {},
		"cluster=hv,vms/prod,secret=b":     {},
		"cluster=hv,vms/prod,secrets=a/b":  {},
		"cluster=hv,vms/prod/x,secret=a/b": {},
	} {
		if got, err := parseProviderID(text); got != want || (err != nil) != (want == providerID{}) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func FuzzAnImportIDIsWholeOrRefused(f *testing.F) {
	for _, seed := range []string{"cluster=hv,vms/prod", "cluster=hv,vms/prod,secret=a/b,rancher_cluster=c", "cluster=,/,", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := parseProviderID(text)
		if err == nil && slices.Contains([]string{id.harvester, id.namespace, id.guest, id.rancher, id.secretNamespace, id.secretName}, "") {
			t.Fatalf("%q gave %+v", text, id)
		}
	})
}
