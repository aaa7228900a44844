package bundle

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/client/kube"
)

// rank is a kind's place in the order of writes.
type rank int

const (
	namespaces rank = iota
	definitions
	// policies are what others refer to, or what must be in force before them.
	policies
	configuration
	workloads
	// extensions may serve custom objects, and need their workloads.
	extensions
	customObjects
	webhooks
)

var ranks = map[string]rank{
	"Namespace": namespaces, "CustomResourceDefinition": definitions,

	"ClusterRole": policies, "Role": policies, "ServiceAccount": policies, "ResourceQuota": policies, "LimitRange": policies,
	"NetworkPolicy": policies, "PersistentVolume": policies, "CSIDriver": policies,

	"ClusterRoleBinding": configuration, "RoleBinding": configuration, "ConfigMap": configuration, "Secret": configuration,
	"PersistentVolumeClaim": configuration, "Service": configuration,

	"APIService": extensions,

	"MutatingWebhookConfiguration": webhooks, "MutatingAdmissionPolicy": webhooks, "MutatingAdmissionPolicyBinding": webhooks,
	"ValidatingWebhookConfiguration": webhooks, "ValidatingAdmissionPolicy": webhooks, "ValidatingAdmissionPolicyBinding": webhooks,
}

func rankOf(ref kube.Ref) rank {
	listed, isListed := ranks[ref.Kind]
	switch {
	case !kube.IsBuiltInGroup(groupKind(ref).Group):
		return customObjects
	case isListed:
		return listed
	case strings.HasSuffix(ref.Kind, "Class"):
		return policies
	}
	return workloads
}

// deletionRanks has custom objects and their CRDs first, while their operator can still remove its finalizers. Webhooks go
// before their servers, since they would then refuse all that they cover.
var deletionRanks = []rank{customObjects, definitions, webhooks, extensions, workloads, configuration, policies, namespaces}

const dependsOnAnnotation = "config.kubernetes.io/depends-on"

// dependenciesOf gives the ids in a manifest's depends-on annotation.
func dependenciesOf(manifest map[string]any) (ids []string, err error) {
	for text := range strings.SplitSeq(annotationOf(manifest, dependsOnAnnotation), ",") {
		parts := strings.Split(strings.TrimSpace(text), "/")
		switch {
		case strings.TrimSpace(text) == "":
		case len(parts) == 3:
			ids = append(ids, kube.Ref{APIVersion: parts[0] + "/v1", Kind: parts[1], Name: parts[2]}.Qualified())
		case len(parts) == 5 && parts[1] == "namespaces":
			ids = append(ids, kube.Ref{APIVersion: parts[0] + "/v1", Namespace: parts[2], Kind: parts[3], Name: parts[4]}.Qualified())
		default:
			return nil, fmt.Errorf("%s must list objects as GROUP/KIND/NAME or GROUP/namespaces/NAMESPACE/KIND/NAME", dependsOnAnnotation)
		}
	}
	return ids, nil
}

func namespaceID(name string) string { return kube.Core("Namespace", "", name).Qualified() }

// applyOrder puts each member after its namespace, its CRD and what it depends on, and otherwise goes by rank.
func applyOrder(members []*item) ([][]*item, error) {
	byID, byKind := map[string]*item{}, map[schema.GroupKind]*item{}
	for _, it := range members {
		byID[it.id()] = it
		// The scope of its kind may not be known yet.
		byID[it.key] = it
		if kind, isCRD := definedBy(it.manifest); isCRD {
			byKind[kind] = it
		}
	}
	after := map[*item][]*item{}
	for _, it := range members {
		ids, err := dependenciesOf(it.manifest)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", it.place, err)
		}
		for _, id := range ids {
			if byID[id] == nil {
				return nil, fmt.Errorf("%s: %s depends on %s, which is no member of the bundle; add it, or use depends_on between resources", it.place, it.ref, id)
			}
			it.dependencies = append(it.dependencies, byID[id])
		}
		namespace := byID[namespaceID(it.ref.Namespace)]
		after[it] = append([]*item{namespace, byKind[groupKind(it.ref)]}, it.dependencies...)
	}
	stages, stuck := inStages(members, after, func(it *item) int { return int(max(rankOf(it.ref), definitions)) })
	if len(stuck) > 0 {
		var names []string
		for _, it := range stuck {
			if len(it.dependencies) > 0 {
				names = append(names, fmt.Sprintf("%s (%s)", it.ref, it.place))
			}
		}
		return nil, fmt.Errorf("%s makes a circle among %s; take one out", dependsOnAnnotation, strings.Join(some(names), ", "))
	}
	return stages, nil
}

// deletionOrder puts each member before its namespace, its CRD and what it depends on, and otherwise goes by deletionRanks.
func deletionOrder(members []*member) [][]*member {
	byID, position := map[string]*member{}, map[*member]int{}
	byKind := map[schema.GroupKind]*member{}
	for _, m := range members {
		byID[m.id()], position[m] = m, slices.Index(deletionRanks, rankOf(m.State.Ref))
		if kind, isCRD := definedBy(m.State.Applied); isCRD {
			byKind[kind] = m
		}
	}
	dependents := map[*member][]*member{}
	for _, m := range members {
		ids, _ := dependenciesOf(m.State.Applied) // It was checked before it was applied.
		needed := []*member{byID[namespaceID(m.State.Ref.Namespace)], byKind[groupKind(m.State.Ref)]}
		for _, id := range ids {
			needed = append(needed, byID[id])
		}
		for _, other := range needed {
			dependents[other] = append(dependents[other], m)
		}
	}
	// Dependents go early, so that a custom object does not wait for them while its CRD and its operator go.
	var bringForward func(m *member)
	bringForward = func(m *member) {
		for _, dependent := range dependents[m] {
			if position[dependent] > position[m] {
				position[dependent] = position[m]
				bringForward(dependent)
			}
		}
	}
	for _, m := range members {
		bringForward(m)
	}
	stages, stuck := inStages(members, dependents, func(m *member) int { return position[m] })
	// Members of different releases can make a circle.
	return append(stages, stuck)
}

// inStages repeatedly takes, of the nodes whose predecessors have been taken, all those of the lowest rank. Those in or
// behind a circle are stuck. A nil predecessor does not count.
func inStages[T any](nodes []*T, after map[*T][]*T, rankOf func(*T) int) (stages [][]*T, stuck []*T) {
	left, nodeRanks := slices.Clone(nodes), map[*T]int{}
	for _, node := range nodes {
		nodeRanks[node] = rankOf(node)
	}
	taken := map[*T]bool{nil: true}
	isWaiting := func(node *T) bool {
		return slices.ContainsFunc(after[node], func(predecessor *T) bool { return !taken[predecessor] })
	}
	for {
		ready := slices.DeleteFunc(slices.Clone(left), isWaiting)
		if len(ready) == 0 {
			return stages, left
		}
		lowest := nodeRanks[slices.MinFunc(ready, func(a, b *T) int { return nodeRanks[a] - nodeRanks[b] })]
		stage := slices.DeleteFunc(ready, func(node *T) bool { return nodeRanks[node] > lowest })
		for _, node := range stage {
			taken[node] = true
		}
		stages = append(stages, stage)
		left = slices.DeleteFunc(left, func(node *T) bool { return taken[node] })
	}
}
