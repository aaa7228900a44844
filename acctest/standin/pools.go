package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/rancher"
)

var (
	machineDeployments = resource{Group: "cluster.x-k8s.io", Version: "v1beta2", Resource: "machinedeployments"}
	etcdSnapshots      = resource{Group: "rke.cattle.io", Version: "v1", Resource: "etcdsnapshots"}
	definitions        = resource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

	drivers = []string{"Harvester", "Vmwarevsphere"}
)

// configsOf takes a driver, or the kind of its machine configs.
func configsOf(driver string) resource {
	driver = strings.TrimSuffix(driver, "Config")
	return resource{Group: harvesterConfigs.Group, Version: "v1", Resource: strings.ToLower(driver) + "configs"}
}

func machineTemplatesOf(driver string) resource {
	return resource{Group: "rke-machine.cattle.io", Version: "v1", Resource: strings.ToLower(driver) + "machinetemplates"}
}

// derivedKinds are those of the objects that Rancher makes for a cluster's pools and snapshots.
func derivedKinds() []customKind {
	kinds := []customKind{{machineDeployments, "MachineDeployment", "Namespaced", true}, {etcdSnapshots, "ETCDSnapshot", "Namespaced", false}}
	for _, driver := range drivers {
		kinds = append(kinds, customKind{machineTemplatesOf(driver), driver + "MachineTemplate", "Namespaced", false})
	}
	return kinds
}

// derivedRights are an owner's. Rancher grants them by name, for the objects of the owner's clusters alone.
func (c *Cluster) derivedRights() []rule {
	read := []string{"get", "list", "watch"}
	return []rule{
		{controlPlanes, c.Namespace, c.Name, read}, {machineDeployments, c.Namespace, "", read},
		{resource{Group: "rke-machine.cattle.io", Resource: "*"}, c.Namespace, "", read},
	}
}

// machinePool is a pool whose machine config has been read.
type machinePool struct {
	name, driver string
	spec         object
	// schema is the pool's dynamicSchemaSpec, and settings what that leaves of the config.
	schema   string
	settings object
	// template names its machine template. Under another name, all of its machines are replaced.
	template string
}

func templatesOf(pools []machinePool) map[string]string {
	templates := map[string]string{}
	for _, p := range pools {
		templates[p.name] = p.template
	}
	return templates
}

// readPools gives the pools that Rancher's controller would accept, and its refusal of the first that it would not.
func (w *world) readPools(ctx context.Context, source *unstructured.Unstructured) (pools []machinePool, refusal string, err error) {
	for _, spec := range entries(source.Object, "spec", "rkeConfig", "machinePools") {
		p := machinePool{name: text(spec, "name"), spec: spec, schema: text(spec, "dynamicSchemaSpec")}
		kind, name := text(spec, "machineConfigRef", "kind"), text(spec, "machineConfigRef", "name")
		p.driver = strings.TrimSuffix(kind, "Config")
		if name == "" || !slices.Contains(drivers, p.driver) {
			refusal = cmp.Or(refusal, fmt.Sprintf("invalid machinePool [%s] missing name or valid config", p.name))
			continue
		}
		config, err := w.local.get(ctx, configsOf(p.driver), source.GetNamespace(), name)
		if apierrors.IsNotFound(err) {
			refusal = cmp.Or(refusal, fmt.Sprintf("%s %q not found", configsOf(p.driver).GroupResource(), name))
			continue
		} else if err != nil {
			return nil, "", err
		}
		refusal = cmp.Or(refusal, p.refusal(source, config))
		if p.schema == "" {
			if p.schema, err = w.driverSchema(ctx, p.driver, config); err != nil {
				return nil, "", err
			}
		}
		p.adopt(source.GetName(), config)
		pools = append(pools, p)
	}
	return pools, refusal, nil
}

func (p machinePool) refusal(source, config *unstructured.Unstructured) string {
	hasRole := slices.ContainsFunc([]string{"etcdRole", "controlPlaneRole", "workerRole"}, func(role string) bool { return p.spec[role] == true })
	if !hasRole {
		return fmt.Sprintf("at least one role of etcd, control-plane or worker must be assigned to machinePool [%s]", p.name)
	}
	if owner := metav1.GetControllerOf(config); owner != nil && owner.Name != source.GetName() {
		return fmt.Sprintf("can not use %s/%s because it is already owned by cluster %s", config.GetNamespace(), config.GetName(), owner.Name)
	}
	return ""
}

// adopt takes the config's fields that the pool's schema has, and names the template after those that are not empty.
func (p *machinePool) adopt(cluster string, config *unstructured.Unstructured) {
	var schema struct{ ResourceFields object }
	_ = json.Unmarshal([]byte(p.schema), &schema) // a schema that does not parse has no fields
	p.settings = maps.Clone(config.Object)
	maps.DeleteFunc(p.settings, func(name string, value any) bool {
		return schema.ResourceFields[name] == nil || slices.Contains([]string{"<nil>", "", "[]"}, fmt.Sprint(value))
	})
	p.template = cluster + "-" + p.name + "-" + digest(p.settings)
}

// driverSchema has the fields of the driver's CRD, and those that the config has beyond them.
func (w *world) driverSchema(ctx context.Context, driver string, config *unstructured.Unstructured) (string, error) {
	crd, err := w.local.get(ctx, definitions, "", configsOf(driver).GroupResource().String())
	if err != nil {
		return "", err
	}
	declared, _ := field(entries(crd.Object, "spec", "versions")[0], "schema", "openAPIV3Schema", "properties").(object)
	fields := object{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(declared)), slices.Collect(maps.Keys(config.Object))) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) {
			fields[name] = object{"type": cmp.Or(text(declared, name, "type"), "string"), "create": true, "update": true}
		}
	}
	encoded, err := json.Marshal(object{"resourceFields": fields})
	return string(encoded), err
}

func (c *Cluster) deploymentName(pool string) string { return rancher.ShortenName(c.Name + "-" + pool) }

// syncDeployments gives each pool its machine template and its deployment. A dropped pool's goes when the rollout ends.
func (w *world) syncDeployments(ctx context.Context, c *Cluster, pools []machinePool, now stage) error {
	r := &c.rollout
	if r.deployed == nil {
		r.deployed = map[string]bool{}
	}
	for _, p := range pools {
		r.deployed[p.name] = true
		kind := p.driver + "MachineTemplate"
		if _, err := w.local.setSpec(ctx, machineTemplatesOf(p.driver), kind, c.Namespace, p.template, object{"template": object{"spec": p.settings}}); err != nil {
			return err
		}
		replicas := cmp.Or(p.spec["quantity"], any(int64(1)))
		deployment, err := w.local.setSpec(ctx, machineDeployments, "MachineDeployment", c.Namespace, c.deploymentName(p.name), object{
			"clusterName": c.Name, "replicas": replicas,
			"template": object{"spec": object{"infrastructureRef": object{"apiGroup": "rke-machine.cattle.io", "kind": kind, "name": p.template}}},
		})
		if err != nil {
			return err
		}
		status := object{"observedGeneration": deployment.GetGeneration(), "replicas": replicas, "readyReplicas": replicas, "upToDateReplicas": replicas}
		if now != settled && r.templates[p.name] != p.template {
			status["upToDateReplicas"] = int64(0)
		}
		if err := w.local.setStatus(ctx, machineDeployments, deployment, status); err != nil {
			return err
		}
	}
	if now != settled {
		return nil
	}
	return w.deleteDeployments(ctx, c, templatesOf(pools))
}

func (w *world) deleteDeployments(ctx context.Context, c *Cluster, kept map[string]string) error {
	for name := range c.rollout.deployed {
		if kept[name] != "" {
			continue
		}
		if err := w.local.delete(ctx, machineDeployments, c.Namespace, c.deploymentName(name)); err != nil {
			return err
		}
		delete(c.rollout.deployed, name)
	}
	return nil
}

// completeSpec makes the changes that Rancher's controllers make to a cluster's spec.
func (w *world) completeSpec(ctx context.Context, c *Cluster, source *unstructured.Unstructured, pools []machinePool) error {
	before := digest(source.Object["spec"])
	for _, p := range pools {
		p.spec["dynamicSchemaSpec"] = p.schema
	}
	if err := w.restoreSpec(ctx, c, source); err != nil {
		return err
	}
	manager := rancherManager
	if digest(source.Object["spec"]) == before {
		manager = "rancher-v2.15.0-secret-migrator"
		if err := w.migrateCloudProviderConfig(ctx, source); err != nil || digest(source.Object["spec"]) == before {
			return err
		}
	}
	spellOutZeros(source)
	updated, err := w.local.in(provisioningClusters, c.Namespace).Update(ctx, source, metav1.UpdateOptions{FieldManager: manager})
	if err == nil {
		source.Object = updated.Object
	}
	return err
}

// spellOutZeros adds what a controller's Go type has although it is empty.
func spellOutZeros(source *unstructured.Unstructured) {
	fill := func(value any, path ...string) {
		if path = append([]string{"spec"}, path...); field(source.Object, path...) == nil {
			_ = unstructured.SetNestedField(source.Object, value, path...) // the parents are maps
		}
	}
	fill(object{}, "localClusterAuthEndpoint")
	fill(object{}, "rkeConfig", "dataDirectories")
	fill(object{}, "rkeConfig", "machinePoolDefaults")
	for _, options := range []string{"controlPlaneDrainOptions", "workerDrainOptions"} {
		for _, name := range []string{"enabled", "force", "deleteEmptyDirData", "disableEviction"} {
			fill(false, "rkeConfig", "upgradeStrategy", options, name)
		}
		for _, name := range []string{"gracePeriod", "timeout", "skipWaitForDeleteTimeoutSeconds"} {
			fill(int64(0), "rkeConfig", "upgradeStrategy", options, name)
		}
	}
}

// migrateCloudProviderConfig moves an inline Harvester kubeconfig into a Secret.
func (w *world) migrateCloudProviderConfig(ctx context.Context, source *unstructured.Unstructured) error {
	for _, entry := range entries(source.Object, "spec", "rkeConfig", "machineSelectorConfig") {
		inline := text(entry, "config", "cloud-provider-config")
		isInline := inline != "" && !strings.HasPrefix(inline, "secret://")
		if !isInline || text(entry, "config", "cloud-provider-name") != "harvester" {
			continue
		}
		secret, err := w.local.create(ctx, secrets, "Secret", object{
			"metadata": object{
				"generateName": "harvester-cloud-provider-config-", "namespace": source.GetNamespace(),
				"annotations": object{"v2prov-secret-authorized-for-cluster": source.GetName()},
			},
			"stringData": object{"credential": inline},
		})
		if err != nil {
			return err
		}
		entry["config"].(object)["cloud-provider-config"] = "secret://" + source.GetNamespace() + ":" + secret.GetName()
	}
	return nil
}
