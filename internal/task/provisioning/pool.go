package provisioning

import (
	"cmp"
	"encoding/json"
	"slices"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/machineconfig"
	"terraform-provider-farrier/internal/typed/schema"
)

var roles = []string{"etcdRole", "controlPlaneRole", "workerRole"}

// pool is an entry of machinePools. A nil pool has no fields.
type pool map[string]any

func poolsOf(cluster map[string]any) []pool {
	var pools []pool
	for _, entry := range list(rke(cluster, "machinePools")) {
		if fields, ok := entry.(map[string]any); ok {
			pools = append(pools, fields)
		}
	}
	return pools
}

func findPool(cluster map[string]any, name string) pool {
	for _, p := range poolsOf(cluster) {
		if p.name() == name {
			return p
		}
	}
	return nil
}

// hasUnknownPools reports whether a plan may have pools whose names it does not show.
func hasUnknownPools(cluster map[string]any) bool {
	pools := rke(cluster, "machinePools")
	return pools == schema.Unknown || slices.ContainsFunc(list(pools), func(entry any) bool { return get(entry, "name") == schema.Unknown })
}

func (p pool) name() string { return text(p["name"]) }

func (p pool) has(role string) bool { return p[role] == true }

// quantity is not set for a pool that is left to the autoscaler.
func (p pool) quantity() (_ int64, isSet bool) { return number(p["quantity"]) }

// mayHaveMachines is false only for a quantity of 0.
func (p pool) mayHaveMachines() bool {
	quantity, isSet := p.quantity()
	return !isSet || quantity > 0
}

// config names the pool's machine config. What is not known is empty.
func (p pool) config(namespace string) kube.Ref {
	ref := p["machineConfigRef"]
	return kube.Ref{APIVersion: cmp.Or(text(ref, "apiVersion"), machineconfig.APIVersion), Kind: text(ref, "kind"), Namespace: namespace, Name: text(ref, "name")}
}

// usesNodeDriver is false for a pool that refers to a template of another Cluster API provider.
func (p pool) usesNodeDriver() bool { return p.config("").APIVersion == machineconfig.APIVersion }

// driverFields gives the fields of the driver's schema as Rancher has frozen it in the pool, or nil if it has not yet.
func (p pool) driverFields() map[string]any {
	var frozen struct{ ResourceFields map[string]any }
	_ = json.Unmarshal([]byte(text(p["dynamicSchemaSpec"])), &frozen) // Rancher replaces what does not parse.
	return frozen.ResourceFields
}

// machineSettings gives the part of a machine config, or of a template's spec, that decides the pool's machines.
// Rancher replaces them whenever its hash changes.
func (p pool) machineSettings(config any) map[string]any {
	settings := map[string]any{}
	for name := range p.driverFields() {
		if value := get(config, name); !isEmpty(value) {
			settings[name] = value
		}
	}
	return settings
}

// bringsOwnNodes reports whether the cluster's pools are enough for it to come up. A custom cluster's are not.
func bringsOwnNodes(cluster map[string]any) bool {
	for _, role := range roles {
		if !slices.ContainsFunc(poolsOf(cluster), func(p pool) bool { return p.has(role) && p.mayHaveMachines() }) {
			return false
		}
	}
	return true
}

// hasBeenUp reports whether the cluster's agent has ever connected.
func hasBeenUp(cluster map[string]any) bool { return get(cluster, "status", "ready") == true }

// awaitsRegistration reports whether the cluster cannot come up until someone registers nodes with it.
func awaitsRegistration(cluster map[string]any) bool {
	return !hasBeenUp(cluster) && !bringsOwnNodes(cluster)
}
