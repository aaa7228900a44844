package harvester

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

const (
	// defaultClusterName is what the cloud provider runs under if its chart is given no name. That includes the example
	// in rancher2's docs, whose top-level clusterName the chart ignores.
	defaultClusterName = "kubernetes"
	clusterNameFlag    = "--cluster-name"

	// guestLabel is on the virtual machines that Rancher 2.11 and later make.
	guestLabel = "guestcluster.harvesterhci.io/name"
)

// Guest is what Rancher says of a guest cluster.
type Guest struct {
	Exists bool
	// Forbidden says that the user may not read it. Rancher grants that right by name, so a standard user is also refused
	// a cluster that does not exist.
	Forbidden bool
	// ClusterName is the name that the cloud provider runs under, or will. Each load balancer on Harvester is named
	// after it, so under another name every LoadBalancer Service gets a new one, with a new address.
	ClusterName string
}

// FindGuest looks for a guest cluster in Rancher's own cluster, in the first of the fleet namespaces that has it.
func FindGuest(ctx context.Context, rancher *kube.Client, name string, namespaces ...string) (Guest, error) {
	guest := Guest{ClusterName: name}
	for _, namespace := range slices.Compact(namespaces) {
		live, err := rancher.GetCached(ctx, kube.Ref{APIVersion: "provisioning.cattle.io/v1", Kind: "Cluster", Namespace: namespace, Name: name})
		switch {
		case err == nil:
			return Guest{Exists: true, ClusterName: clusterNameOf(live)}, nil
		case apierrors.IsForbidden(err):
			guest.Forbidden = true
		case !isAbsent(err):
			return Guest{}, err
		}
	}
	return guest, nil
}

func isAbsent(err error) bool { return failure.Is(err, failure.Gone) || kube.IsNotServed(err) }

// clusterNameOf reads the name from where a provisioning cluster configures the chart.
func clusterNameOf(guest *unstructured.Unstructured) string {
	values, _, _ := unstructured.NestedMap(guest.Object, "spec", "rkeConfig", "chartValues", chartName)
	byManifest := valuesInManifest(stringAt(guest, "spec", "rkeConfig", "additionalManifest"))
	return cmp.Or(clusterNameIn(values), clusterNameIn(byManifest), defaultClusterName)
}

// clusterNameIn follows the chart's template, which puts extraArgs last, where a flag wins.
func clusterNameIn(values map[string]any) string {
	name, _, _ := unstructured.NestedString(values, "global", "cattle", "clusterName")
	arguments, _, _ := unstructured.NestedStringSlice(values, "extraArgs")
	for i, argument := range arguments {
		if value, ok := strings.CutPrefix(argument, clusterNameFlag+"="); ok {
			name = value
		} else if i > 0 && arguments[i-1] == clusterNameFlag {
			name = argument
		}
	}
	return name
}

// valuesInManifest gives the values of the chart's HelmChartConfig. What does not parse has configured nothing.
func valuesInManifest(manifest string) map[string]any {
	documents, _ := document.DecodeAll(manifest)
	for _, decoded := range documents {
		fields, _ := decoded.(map[string]any)
		config := &unstructured.Unstructured{Object: fields}
		if config.GetKind() == "HelmChartConfig" && config.GetName() == chartName {
			content, _ := document.Decode(stringAt(config, "spec", "valuesContent"))
			values, _ := content.(map[string]any)
			return values
		}
	}
	return nil
}

// HasMachines reports whether the namespace has virtual machines of a guest cluster. It tells a new guest from a
// running one where Rancher will not.
func (c Cluster) HasMachines(ctx context.Context, namespace, guest string) (bool, error) {
	machines, err := c.ListCached(ctx, kube.Query{APIVersion: "kubevirt.io/v1", Kind: "VirtualMachine", Namespace: namespace})
	if isAbsent(err) {
		return false, nil
	}
	return slices.ContainsFunc(machines, func(machine *unstructured.Unstructured) bool {
		if labelled, ok := machine.GetLabels()[guestLabel]; ok {
			return labelled == guest
		}
		return strings.HasPrefix(machine.GetName(), guest+"-")
	}), err
}

const (
	// CredentialKey is where Rancher looks in the Secret that cloud-provider-config refers to.
	CredentialKey = "credential"

	chartName = "harvester-cloud-provider"

	defaultDataDirectory = "/var/lib/rancher/rke2"
)

// MachineSelectorConfig is the node configuration that selects Harvester and refers to its kubeconfig.
func MachineSelectorConfig(reference string) string {
	return encode(map[string]any{"cloud-provider-name": "harvester", "cloud-provider-config": reference})
}

// ClusterNamePath leads to a Guest's ClusterName in a cluster's chart values.
var ClusterNamePath = []string{chartName, "global", "cattle", "clusterName"}

// ChartSetting is one value in a cluster's chart values.
type ChartSetting struct {
	Path  []string
	Value any
}

// ChartSettings are those that Rancher's dashboard gives the cloud provider's chart. The CSI driver's chart needs one
// only for a data directory other than RKE2's own.
func ChartSettings(clusterName any, dataDirectory string) []ChartSetting {
	files := path.Join(cmp.Or(dataDirectory, defaultDataDirectory), "etc/config-files")
	settings := []ChartSetting{{ClusterNamePath, clusterName}, {[]string{chartName, "cloudConfigPath"}, files + "/cloud-provider-config"}}
	if dataDirectory != "" {
		settings = append(settings, ChartSetting{[]string{"harvester-csi-driver", "cloudConfig", "hostPath"}, files + "/"})
	}
	return settings
}

// ChartValues are the ChartSettings as YAML, with a Guest's ClusterName.
func ChartValues(clusterName string) string {
	values := map[string]any{}
	for _, setting := range ChartSettings(clusterName, "") {
		_ = unstructured.SetNestedField(values, setting.Value, setting.Path...) // No path leads through another's value.
	}
	return encode(values)
}

func encode(document map[string]any) string {
	text, _ := yaml.Marshal(document) // Maps of strings always encode.
	return string(text)
}
