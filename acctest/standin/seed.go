package standin

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed seed/rancher.yaml
	rancherSeed string
	//go:embed seed/harvester.yaml
	harvesterSeed string
)

// customKind is a CRD that takes any fields.
type customKind struct {
	resource
	kind, scope string
	status      bool // has the subresource
}

// SeedHarvester gives an API server what Harvester's has: both ClusterRoles, the ConfigMap
// harvester-system/vip and KubeVirt's CRDs. It leaves alone what is already there.
func SeedHarvester(ctx context.Context, config *rest.Config) error {
	server, err := dial(config)
	if err != nil {
		return err
	}
	return server.seed(ctx, harvesterSeed,
		customKind{resource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachines"}, "VirtualMachine", "Namespaced", true},
		customKind{resource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachineinstances"}, "VirtualMachineInstance", "Namespaced", false},
	)
}

func (s *apiServer) seedRancher(ctx context.Context) error {
	return s.seed(ctx, rancherSeed, append(derivedKinds(),
		customKind{provisioningClusters, "Cluster", "Namespaced", true},
		customKind{managementClusters, "Cluster", "Cluster", false},
		customKind{registrationTokens, "ClusterRegistrationToken", "Namespaced", false},
		customKind{controlPlanes, "RKEControlPlane", "Namespaced", true},
		customKind{harvesterConfigs, "HarvesterConfig", "Namespaced", false},
		customKind{vsphereConfigs, "VmwarevsphereConfig", "Namespaced", false},
	)...)
}

func (s *apiServer) seed(ctx context.Context, documents string, kinds ...customKind) error {
	for _, k := range kinds {
		if _, err := s.ensure(ctx, definitions, "CustomResourceDefinition", k.definition()); err != nil {
			return fmt.Errorf("defining %s: %w", k.GroupResource(), err)
		}
	}
	for document := range strings.SplitSeq(documents, "\n---\n") {
		var obj unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(document), &obj); err != nil {
			return err
		}
		res, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
		if _, err := s.ensure(ctx, res, obj.GetKind(), obj.Object); err != nil {
			return fmt.Errorf("seeding %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	for _, k := range kinds {
		err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
			_, err := s.in(k.resource, "").List(ctx, metav1.ListOptions{Limit: 1})
			return err == nil, nil
		})
		if err != nil {
			return fmt.Errorf("waiting for %s to be served: %w", k.GroupResource(), err)
		}
	}
	return nil
}

func (k customKind) definition() object {
	version := object{
		"name": k.Version, "served": true, "storage": true,
		"schema": object{"openAPIV3Schema": object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
	}
	if k.resource == provisioningClusters {
		version["schema"] = object{"openAPIV3Schema": clusterSchema()}
	}
	if defaults := driverDefaults[k.resource]; defaults != nil {
		version["schema"] = object{"openAPIV3Schema": machineConfigSchema(defaults)}
	}
	if k.status {
		version["subresources"] = object{"status": object{}}
	}
	return object{
		"metadata": object{"name": k.GroupResource().String()},
		"spec": object{
			"group": k.Group, "scope": k.scope, "names": object{"kind": k.kind, "plural": k.Resource}, "versions": []any{version},
		},
	}
}

// clusterSchema takes any fields, and knows a machine pool by its name, as Rancher's does from 2.12.
func clusterSchema() object {
	having := func(name string, schema object) object {
		return object{"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": object{name: schema}}
	}
	pool := having("name", object{"type": "string"})
	pool["required"] = []any{"name"}
	pools := object{"type": "array", "items": pool, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": []any{"name"}}
	return having("spec", having("rkeConfig", having("machinePools", pools)))
}
