package provisioning

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/typed/schema"
)

// Rancher restarts RKE2 or K3s on a node when the node's restart stamp changes. That is a hash of the release, of
// provisionGeneration, and of the node's files but for the dynamic ones. Chart values and the additional manifest are
// dynamic, and the upgrade strategy is in no file.

// MarkerSetting is a key of the node configuration that RKE2 does not know, and that the planner therefore leaves out.
// A new value restarts nothing, but its arrival in appliedSpec shows that the nodes have the Secrets written before it.
const MarkerSetting = "revision"

// restartCause is an argument that ends up in the stamp.
type restartCause struct {
	argument string
	nodes    string
	path     []string
	// atMost is may where it depends on the value.
	atMost chance
}

var restartCauses = []restartCause{
	{"kubernetes_version", "every node", []string{"spec", "kubernetesVersion"}, will},
	{"registries", "every node", []string{"spec", "rkeConfig", "registries"}, will},
	{"provision_generation", "every node", []string{"spec", "rkeConfig", "provisionGeneration"}, will},
	{"etcd", "etcd nodes", []string{"spec", "rkeConfig", "etcd"}, will},
	{"local_auth_endpoint", "etcd and control-plane nodes", []string{"spec", "localClusterAuthEndpoint", "enabled"}, will},
	{"the pod security template", "control-plane nodes", []string{"spec", "defaultPodSecurityAdmissionConfigurationTemplateName"}, will},
	// The installer passes some variables on to the service, such as the proxy's.
	{"agent_env_vars", "every node", []string{"spec", "agentEnvVars"}, may},
	// The loopback address is in the file of an enabled auth endpoint.
	{"networking", "etcd and control-plane nodes", []string{"spec", "rkeConfig", "networking"}, may},
}

// poolRestartFields reach a pool's running machines, whose configuration files have them.
var poolRestartFields = []struct{ argument, name string }{
	{"machine_labels", "labels"}, {"taints", "taints"},
	{"etcd_role", "etcdRole"}, {"control_plane_role", "controlPlaneRole"}, {"worker_role", "workerRole"},
}

// writeOnlyRestartFields are the places where a write-only value ends up in the stamp.
var writeOnlyRestartFields = []struct{ argument, name string }{
	{"machine_global_config", "machineGlobalConfig"}, {"machine_selector_config", "machineSelectorConfig"}, {"agent_env_vars", "agentEnvVars"},
}

func (c Change) warnOfRestarts(warn Warn) {
	hasNodes := hasBeenUp(c.live()) || len(poolsOf(c.live())) > 0
	if !hasNodes || rke(c.live()) == nil {
		return
	}
	var restarts effects
	for _, cause := range restartCauses {
		chance := min(cause.atMost, c.changes(func(cluster map[string]any) any { return get(cluster, cause.path...) }, same))
		restarts.add(chance, "%s %s, for a change of %s", cause.nodes, chance, cause.argument)
	}
	c.addNodeSettings(&restarts)
	chance := c.changes(staticFiles, same)
	restarts.add(chance, "the selected nodes %s, for a change of machine_selector_files", chance)
	c.addPoolRestarts(&restarts)
	for _, place := range writeOnlyRestartFields {
		if c.writesSecretlyTo(place.name) {
			restarts.add(may, "the nodes that take it may, for a write-only value in %s", place.argument)
		}
	}
	if restarts.chance != willNot {
		warn(RestartSummary(restarts.chance == will, c.Live.GetName()),
			fmt.Sprintf("Rancher restarts Kubernetes on the nodes of cluster %q, as its upgrade_strategy says:\n%s", c.Live.GetName(), restarts))
	}
}

// RestartSummary is the summary of a warning that a cluster's nodes will, or may, restart.
func RestartSummary(certain bool, cluster string) string {
	if certain {
		return "Nodes will restart: " + cluster
	}
	return "Nodes may restart: " + cluster
}

func (c Change) writesSecretlyTo(name string) bool {
	return slices.ContainsFunc(c.WriteOnly, func(path field.Path) bool { return slices.Contains(path, any(name)) })
}

func (c Change) addPoolRestarts(restarts *effects) {
	for _, p := range poolsOf(c.live()) {
		if findPool(c.Planned, p.name()) == nil || !p.mayHaveMachines() {
			continue
		}
		for _, place := range poolRestartFields {
			chance := c.changes(poolField(p.name(), place.name), samePoolField)
			restarts.add(chance, "the nodes of pool %q %s, for a change of %s", p.name(), chance, place.argument)
		}
	}
}

// samePoolField keeps a label whose value is empty, and takes taints in any order, as the planner sorts them.
func samePoolField(a, b any) bool {
	taints := func(value any) (all []string) {
		for _, taint := range list(value) {
			all = append(all, text(taint, "key")+"="+text(taint, "value")+":"+text(taint, "effect"))
		}
		slices.Sort(all)
		return all
	}
	if list(a) != nil || list(b) != nil {
		return slices.Equal(taints(a), taints(b))
	}
	return sameFreeForm(a, b) || isFalse(a) && isFalse(b)
}

func isFalse(value any) bool { return value == nil || value == false }

// reachesNodesLate reports whether the write changes the nodes without changing their control plane's spec, whose
// status then says nothing of it for a moment.
func (c Change) reachesNodesLate() bool {
	var restarts effects
	c.addPoolRestarts(&restarts)
	isSecretRewritten := c.writesSecretlyTo("machineSelectorConfig") || c.writesSecretlyTo("machineGlobalConfig")
	return c.Live != nil && (restarts.chance != willNot || isSecretRewritten)
}

func (c Change) addNodeSettings(restarts *effects) {
	planned, isKnown := nodeSettings(c.Planned)
	if !isKnown {
		restarts.add(may, "every node may, as machine_global_config or machine_selector_config is not known yet")
		return
	}
	previous, _ := nodeSettings(c.Previous)
	changed := map[chance][]string{}
	for _, key := range sets.List(sets.KeySet(planned).Union(sets.KeySet(previous))) {
		setting := func(cluster map[string]any) any {
			settings, _ := nodeSettings(cluster)
			return settings[key]
		}
		chance := c.changes(setting, sameFreeForm)
		if key == "cloud-provider-config" && previous[key] != nil && planned[key] != nil {
			chance = min(chance, may) // Another Secret may have the same content.
		}
		changed[chance] = append(changed[chance], key)
	}
	for _, chance := range []chance{will, may} {
		if keys := changed[chance]; keys != nil {
			restarts.add(chance, "the nodes that take it %s, for a change of the node configuration: %s", chance, strings.Join(keys, ", "))
		}
	}
}

// nodeSettings gives, for each key of the nodes' configuration, its values in the order in which they override each
// other, each with its selector. So a setting that only moves between the two arguments stays the same.
func nodeSettings(cluster map[string]any) (settings map[string][]any, isKnown bool) {
	selectors := rke(cluster, "machineSelectorConfig")
	global := map[string]any{"config": rke(cluster, "machineGlobalConfig")}
	settings, isKnown = map[string][]any{}, selectors != schema.Unknown
	for _, entry := range append([]any{global}, list(selectors)...) {
		isKnown = isKnown && get(entry, "config") != schema.Unknown
		config, _ := get(entry, "config").(map[string]any)
		selector := normalize(get(entry, "machineLabelSelector"), false)
		for key, value := range config {
			if selector == nil {
				delete(settings, key)
			}
			if reachesNode(value) || settings[key] != nil {
				settings[key] = append(settings[key], []any{selector, value})
			}
		}
	}
	delete(settings, MarkerSetting)
	return settings, isKnown
}

// reachesNode follows the planner, which drops empty values, numbers and maps.
func reachesNode(value any) bool {
	switch value.(type) {
	case int64, float64, map[string]any:
		return false
	}
	return !isEmpty(value)
}

// staticFiles lists the selector files that are in the stamp. Their permissions are not.
func staticFiles(cluster map[string]any) any {
	entries := rke(cluster, "machineSelectorFiles")
	if !schema.Known(entries) {
		return schema.Unknown
	}
	var files []any
	for _, entry := range list(entries) {
		for _, source := range list(entry, "fileSources") {
			for _, kind := range []string{"secret", "configMap"} {
				for _, item := range list(source, kind, "items") {
					if get(item, "dynamic") != true {
						files = append(files, []any{get(entry, "machineLabelSelector"), kind, get(source, kind, "name"), get(item, "key"), get(item, "path"), get(item, "hash")})
					}
				}
			}
		}
	}
	return files
}
