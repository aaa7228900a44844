package harvester

import "sigs.k8s.io/yaml"

const (
	// CredentialKey is where Rancher looks in the Secret that cloud-provider-config refers to.
	CredentialKey = "credential"

	chartName = "harvester-cloud-provider"

	// nodePath is where Rancher puts that kubeconfig on an RKE2 node.
	nodePath = "/var/lib/rancher/rke2/etc/config-files/cloud-provider-config"
)

// MachineSelectorConfig is the node configuration that selects Harvester and refers to its kubeconfig.
func MachineSelectorConfig(reference string) string {
	return encode(map[string]any{"cloud-provider-name": "harvester", "cloud-provider-config": reference})
}

// ChartValues are those that Rancher's dashboard gives the cloud provider's chart, with a Guest's ClusterName.
func ChartValues(clusterName string) string {
	return encode(map[string]any{chartName: map[string]any{
		"cloudConfigPath": nodePath,
		"global":          map[string]any{"cattle": map[string]any{"clusterName": clusterName}},
	}})
}

func encode(document map[string]any) string {
	text, _ := yaml.Marshal(document) // Maps of strings always encode.
	return string(text)
}
