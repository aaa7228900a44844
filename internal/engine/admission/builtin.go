package admission

import (
	"maps"
	"regexp"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// This file has what Kubernetes' own kinds require, and their schema does not say.

var handlers = []string{"exec", "grpc", "httpGet", "sleep", "tcpSocket"}

// owningField gives the name of the field that holds the map at path, or the list that it is an entry of.
func owningField(path objectpath.Path) string {
	if path.Last().InList() {
		return path.Parent().LastField()
	}
	return path.LastField()
}

// alternatives gives the fields of the map at path of which it may have only one.
func (c *compiler) alternatives(path objectpath.Path) []string {
	known := slices.Sorted(maps.Keys(c.Schema.Definition(path).Properties))
	if c.Schema.Custom || len(known) == 0 {
		return nil
	}
	switch owningField(path) {
	case "livenessProbe", "readinessProbe", "startupProbe", "postStart", "preStop":
		return handlers
	case "env":
		return []string{"value", "valueFrom"}
	case "volumes", "valueFrom":
		return slices.DeleteFunc(known, func(name string) bool { return name == "name" })
	case "volumeMounts":
		return []string{"subPath", "subPathExpr"}
	}
	if slices.Contains(known, "minAvailable") {
		return []string{"minAvailable", "maxUnavailable"}
	}
	return nil
}

// requiredChoices gives the fields of the map at path of which it must have one.
func (c *compiler) requiredChoices(path objectpath.Path) []string {
	alternatives := c.alternatives(path)
	switch {
	case !c.Schema.Custom && c.Schema.Definition(path).Properties["imagePullPolicy"] != nil:
		return []string{"image"}
	case slices.Equal(alternatives, handlers), owningField(path) == "valueFrom":
		return alternatives
	}
	return nil
}

// neededTypes gives the values that the sibling "type" must have for a field to be allowed.
var neededTypes = map[string][]string{
	"rollingUpdate":                 {"RollingUpdate"},
	"localhostProfile":              {"Localhost"},
	"externalTrafficPolicy":         {"NodePort", "LoadBalancer"},
	"allocateLoadBalancerNodePorts": {"LoadBalancer"},
	"healthCheckNodePort":           {"LoadBalancer"},
	"loadBalancerClass":             {"LoadBalancer"},
	"loadBalancerSourceRanges":      {"LoadBalancer"},
}

// withNeededType gives a Service that has nothing but the patch a type that allows all of its fields.
func (p *Policy) withNeededType(object map[string]any) map[string]any {
	serviceType := objectpath.Fields("spec", "type")
	if !p.patch.isOfCore("Service") || serviceType.Exists(object) {
		return object
	}
	return serviceType.With(object, "LoadBalancer")
}

// agreements gives the conditions between the fields of each map at and below the node.
func (n *node) agreements() (conditions []expr) {
	if n.Schema.Custom {
		return nil
	}
	if !n.isLeaf() && !n.isList() {
		conditions = slices.Concat(
			n.oneAlternative(), n.typeAgrees(), n.requestsWithinLimits(), n.privilegesAgree(), n.readyBeforeDeadline(),
			n.selectorAgrees(), n.mountsHaveVolumes(), n.staysMutable(), n.kubeletMayLabel(), n.suitsWindows(),
		)
	}
	for _, child := range n.claimed() {
		conditions = append(conditions, child.agreements()...)
	}
	return conditions
}

// touches reports whether the schema has all the fields, and the patch has a claim in any of them.
func (n *node) touches(names ...string) bool {
	known := n.Schema.Definition(n.path).Properties
	isUnknown := func(name string) bool { return known[name] == nil }
	isNamed := func(child *node) bool { return slices.Contains(names, child.step().Name) }
	return !slices.ContainsFunc(names, isUnknown) && slices.ContainsFunc(n.claimed(), isNamed)
}

func (n *node) oneAlternative() (conditions []expr) {
	alternatives := n.alternatives(n.path)
	for _, child := range n.claimed() {
		if !child.isWanted() || !slices.Contains(alternatives, child.step().Name) {
			continue
		}
		rivals := slices.DeleteFunc(slices.Clone(alternatives), func(name string) bool {
			isRemoved := func(other *node) bool { return other.step().Name == name && other.is(record.Absent) }
			return name == child.step().Name || slices.ContainsFunc(n.children, isRemoved)
		})
		conditions = append(conditions, cel("%[1]s == null || !%[2]s.exists(name, name in %[1]s)", n.sent, literal(rivals)))
	}
	return conditions
}

func (n *node) typeAgrees() (conditions []expr) {
	for _, name := range slices.Sorted(maps.Keys(neededTypes)) {
		if n.touches(name, "type") {
			conditions = append(conditions, cel("%s == null || %s in %s", n.field(name).after(), n.field("type").after(), literal(neededTypes[name])))
		}
	}
	return conditions
}

func (n *node) requestsWithinLimits() (conditions []expr) {
	if !n.touches("requests", "limits") {
		return nil
	}
	requests, limits := n.field("requests"), n.field("limits")
	resources := slices.Concat(slices.Collect(maps.Keys(requests.path.Map(n.fromNothing))), slices.Collect(maps.Keys(limits.path.Map(n.fromNothing))))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(resources))) {
		conditions = append(conditions, cel("%[1]s == null || %[2]s == null || !quantity(%[1]s).isGreaterThan(quantity(%[2]s))",
			requests.field(name).after(), limits.field(name).after()))
	}
	return conditions
}

func (n *node) privilegesAgree() []expr {
	if !n.touches("privileged", "allowPrivilegeEscalation") {
		return nil
	}
	return []expr{cel("%s != true || %s != false", n.field("privileged").after(), n.field("allowPrivilegeEscalation").after())}
}

func (n *node) readyBeforeDeadline() []expr {
	if !n.touches("minReadySeconds", "progressDeadlineSeconds") {
		return nil
	}
	return []expr{cel("%[1]s == null || %[2]s == null || %[1]s < %[2]s", n.field("minReadySeconds").after(), n.field("progressDeadlineSeconds").after())}
}

// onWindows are all the fields of a security context that a Windows pod may have.
var onWindows = []string{"runAsNonRoot", "windowsOptions"}

// suitsWindows keeps a patch that hardens Linux pods from those that say they are for Windows.
func (n *node) suitsWindows() []expr {
	isForLinux := func(c record.Claim) bool {
		at := slices.IndexFunc(c.Path, func(step objectpath.Step) bool { return step.Name == "securityContext" })
		isInContext := at >= 0 && at+1 < len(c.Path)
		return isInContext && c.Op != record.Absent && !slices.Contains(onWindows, c.Path[at+1].Name)
	}
	if !n.touches("os", "securityContext", "containers", "initContainers") || !slices.ContainsFunc(n.claims, isForLinux) {
		return nil
	}
	return []expr{cel(`%s != "windows"`, n.field("os", "name").after())}
}

// staysMutable says that a new ConfigMap could get its own data back.
func (n *node) staysMutable() []expr {
	if !n.touches("data", "binaryData", "immutable") {
		return nil
	}
	return []expr{cel("oldObject != null || %s != true", n.field("immutable").after())}
}

var reservedLabel = regexp.MustCompile(`(^|\.)(kubernetes|k8s)\.io/`)

// kubeletMayLabel keeps a node from being refused as it joins. NodeRestriction runs again after a policy, and takes a
// label such as node-role.kubernetes.io/worker for the kubelet's own.
func (n *node) kubeletMayLabel() []expr {
	isOfNode := n.isOfCore("Node") && n.path.Equal(objectpath.Fields("metadata", "labels"))
	if !isOfNode || !slices.ContainsFunc(n.claimed(), func(label *node) bool { return reservedLabel.MatchString(label.step().Name) }) {
		return nil
	}
	return []expr{`oldObject != null || !("system:nodes" in request.userInfo.groups)`}
}

// selectorAgrees says that a workload's selector still selects its template.
func (n *node) selectorAgrees() (conditions []expr) {
	if !n.touches("selector", "template") {
		return nil
	}
	labels, selector := n.field("template", "metadata", "labels"), n.field("selector")
	for _, label := range labels.claimed() {
		key := label.step().Name
		wanted := selector.field("matchLabels", key).after()
		expressions := selector.field("matchExpressions").sent
		isUnselected := cel("%s == null && (%[2]s == null || !%[2]s.exists(e, e.key == %[3]s))", wanted, expressions, literal(key))
		conditions = append(conditions, anyOf(cel("%s == %s", label.after(), label.sent), isUnselected))
	}
	return conditions
}

// mountsHaveVolumes says that the patch neither mounts a volume that a pod lacks, nor removes one that is mounted.
func (n *node) mountsHaveVolumes() (conditions []expr) {
	if !n.touches("containers", "initContainers", "volumes") {
		return nil
	}
	volumes := n.field("volumes")
	for _, list := range []*node{n.field("containers"), n.field("initContainers")} {
		for _, container := range list.path.List(n.fromNothing) {
			fields, _ := container.(map[string]any)
			for _, mount := range objectpath.Fields("volumeMounts").List(fields) {
				name := objectpath.NameOf(mount)
				if name != "" {
					volume := volumes.child(objectpath.Step{Kind: objectpath.KeyStep, Key: map[string]any{"name": name}})
					conditions = append(conditions, cel("%s != null", volume.after()))
				}
			}
		}
		for _, volume := range volumes.claimed() {
			if volume.is(record.Absent) {
				conditions = append(conditions, list.doesNotMount(objectpath.NameOf(volume.step().Key)))
			}
		}
	}
	return conditions
}

// doesNotMount says that no container of the list mounts the volume, other than at a path that the patch removes.
func (n *node) doesNotMount(volume string) expr {
	var removed []any
	for _, c := range n.claims {
		if c.Op == record.Absent && owningField(c.Path) == "volumeMounts" {
			removed = append(removed, c.Path.Last().Key["mountPath"])
		}
	}
	return cel("%[1]s == null || %[1]s.all(c, c.?volumeMounts.orValue([]).all(m, m.name != %[2]s || m.mountPath in %[3]s))", n.sent, literal(volume), literal(removed))
}
