package provisioning

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/typed/schema"
)

var (
	clusterName    = regexp.MustCompile(`^[a-z0-9][-a-z0-9]{0,61}[a-z0-9]$`)
	managementName = regexp.MustCompile(`^c-[a-z0-9]{5}$`)
	releaseName    = regexp.MustCompile(`^v?\d+\.\d+\.\d+\S*(rke2|k3s)`)
)

// Validate finds what is wrong with any cluster, new or not, without asking Rancher. It skips what is unknown.
//
// Most of these rules are only the controller's: the write would succeed, and nothing would come of it.
func Validate(planned map[string]any) error {
	if config := rke(planned); config == nil || config == schema.Unknown {
		return nil
	}
	problems := []error{checkVersion(get(planned, "spec", "kubernetesVersion")), checkAuthEndpoint(get(planned, "spec", "localClusterAuthEndpoint"))}
	seen := map[string]bool{}
	for _, p := range poolsOf(planned) {
		if p.name() != "" && seen[p.name()] {
			problems = append(problems, fmt.Errorf("two machine pools are named %q; give each its own name", p.name()))
		}
		seen[p.name()] = true
		if err := cmp.Or(p.checkName(), p.checkRequired(), p.checkAutoscaling()); err != nil {
			problems = append(problems, fmt.Errorf("machine pool %q %w", p.name(), err))
		}
	}
	return errors.Join(problems...)
}

func checkVersion(version any) error {
	if version == schema.Unknown || releaseName.MatchString(text(version)) {
		return nil
	}
	return fmt.Errorf("kubernetes_version is %q; name a release of RKE2 or K3s, such as v1.34.3+rke2r1", text(version))
}

func checkAuthEndpoint(endpoint any) error {
	hasCA := get(endpoint, "enabled") == true && text(endpoint, "caCerts") != ""
	if hasCA && isEmpty(get(endpoint, "fqdn")) {
		return errors.New("local_auth_endpoint has ca_certs, which needs fqdn too")
	}
	return nil
}

// checkName follows from the name's use in the name and the labels of the pool's MachineDeployment.
func (p pool) checkName() error {
	isValid := len(validation.IsDNS1123Subdomain(p.name())) == 0 && len(p.name()) <= validation.LabelValueMaxLength
	if isValid || p["name"] == schema.Unknown {
		return nil
	}
	return errors.New("needs a name of at most 63 lower-case letters, digits, dashes and dots, which begins and ends with a letter or a digit")
}

func (p pool) checkRequired() error {
	if isEmpty(get(p["machineConfigRef"], "kind")) || isEmpty(get(p["machineConfigRef"], "name")) {
		return errors.New("needs a machine_config with a kind and a name")
	}
	if !slices.ContainsFunc(roles, func(role string) bool { return p.has(role) || p[role] == schema.Unknown }) {
		return errors.New("has no role; set etcd_role, control_plane_role or worker_role")
	}
	return nil
}

func (p pool) checkAutoscaling() error {
	least, hasLeast := number(p["autoscalingMinSize"])
	most, hasMost := number(p["autoscalingMaxSize"])
	isServer := p.has("etcdRole") || p.has("controlPlaneRole")
	switch {
	case hasLeast && p["autoscalingMaxSize"] == nil, hasMost && p["autoscalingMinSize"] == nil:
		return errors.New("needs both autoscaling_min_size and autoscaling_max_size, or neither")
	case hasLeast && hasMost && least > most:
		return errors.New("has an autoscaling_min_size above its autoscaling_max_size")
	case hasLeast && isServer && least < 1:
		return errors.New("runs etcd or the control plane, so its autoscaling_min_size must be at least 1")
	}
	return nil
}

// checkDrivers refuses another driver for a pool. Rancher would go on filtering its config by the first one's schema.
func (c Change) checkDrivers() error {
	for _, p := range poolsOf(c.Planned) {
		live := findPool(c.live(), p.name())
		was, now := live.config("").Kind, p.config("").Kind
		if live.driverFields() != nil && now != "" && now != was {
			return fmt.Errorf("machine pool %q cannot change from %s to %s, because Rancher keeps a pool's first driver schema; give the pool a new name", p.name(), was, now)
		}
	}
	return nil
}

// checkWebhookRules has the rules that differ between a create and an update. A dry run does not reach them while
// anything is unknown.
func (c Change) checkWebhookRules() error {
	if c.Live == nil {
		return errors.Join(checkClusterName(c.ref().Name), checkDataDirectories(c.Planned), c.checkAgentVariables())
	}
	return errors.Join(c.checkImmutable(), c.checkAgentVariables())
}

func checkClusterName(name string) error {
	isReserved := name == "local" || managementName.MatchString(name)
	if name == "" || clusterName.MatchString(name) && !isReserved {
		return nil
	}
	return errors.New(`the name must be 2 to 63 lower-case letters, digits and inner dashes, and neither "local" nor "c-" with five characters`)
}

var dataDirectories = []string{"systemAgent", "provisioning", "k8sDistro"}

func checkDataDirectories(planned map[string]any) error {
	var earlier []string
	for _, name := range dataDirectories {
		directory := text(rke(planned, "dataDirectories", name))
		if directory == "" {
			continue
		}
		isClean := path.IsAbs(directory) && path.Clean(directory) == directory
		if !isClean || strings.ContainsAny(directory, "\"'`*?#~=%$|&;<>{}[]()") {
			return fmt.Errorf("the data directory %q must be a clean, absolute path without shell characters", directory)
		}
		for _, other := range earlier {
			if other == directory || other == path.Dir(directory) || directory == path.Dir(other) {
				return fmt.Errorf("the data directories %q and %q must be neither equal nor one inside the other", other, directory)
			}
		}
		earlier = append(earlier, directory)
	}
	return nil
}

const (
	varDirVariable = "CATTLE_AGENT_VAR_DIR"
	rebuildAdvice  = "; put it back, or destroy the cluster and create it again"
)

func (c Change) checkImmutable() error {
	planned := rke(c.Planned)
	if planned != schema.Unknown && (planned == nil) != (rke(c.live()) == nil) {
		return errors.New("rke_config cannot be added to a cluster or removed from it" + rebuildAdvice)
	}
	for _, name := range dataDirectories {
		directory := func(cluster map[string]any) any { return rke(cluster, "dataDirectories", name) }
		// Rancher lets the variable of older versions become the argument.
		isMigration := name == "systemAgent" && agentVariable(c.live(), varDirVariable) != ""
		if c.changes(directory, same) == will && !isMigration {
			return errors.New("data_directories cannot change once the cluster exists" + rebuildAdvice)
		}
	}
	return nil
}

// checkAgentVariables lets a cluster keep the values that it has from before these rules.
func (c Change) checkAgentVariables() error {
	if agentVariable(c.Planned, varDirVariable) != "" && agentVariable(c.live(), varDirVariable) == "" {
		return fmt.Errorf("agent_env_vars cannot set %s; use data_directories", varDirVariable)
	}
	hasSpace := func(cluster map[string]any) bool { return strings.Contains(agentVariable(cluster, "NO_PROXY"), " ") }
	if hasSpace(c.Planned) && !hasSpace(c.live()) {
		return errors.New("NO_PROXY in agent_env_vars has a space; separate its entries with commas alone")
	}
	return nil
}

func agentVariable(cluster map[string]any, name string) string {
	for _, variable := range list(cluster, "spec", "agentEnvVars") {
		if strings.EqualFold(text(variable, "name"), name) {
			return text(variable, "value")
		}
	}
	return ""
}
