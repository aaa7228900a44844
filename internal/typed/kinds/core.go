package kinds

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"terraform-provider-farrier/internal/typed/schema"
)

const rbacV1 = "rbac.authorization.k8s.io/v1"

var coreKinds = []*Kind{{
	Names: withV1("namespace"), APIVersion: "v1", Kind: "Namespace", ClusterScoped: true,
	arguments:    func() *schema.Field { return Reflect[corev1.Namespace]().With("", schema.Without("spec")) },
	wait:         waitForDefaultServiceAccount,
	waitArgument: boolArgument("wait_for_default_service_account", false, "Wait until the namespace has its default service account."),
}, {
	Names: withV1("config_map"), APIVersion: "v1", Kind: "ConfigMap", arguments: Reflect[corev1.ConfigMap], replaceIf: immutableContentChanged,
}, {
	Names: withV1("service_account"), APIVersion: "v1", Kind: "ServiceAccount", arguments: serviceAccount,
}, {
	Names: withV1("default_service_account"), APIVersion: "v1", Kind: "ServiceAccount", fixedName: "default", arguments: serviceAccount,
}, {
	Names: withV1("limit_range"), APIVersion: "v1", Kind: "LimitRange", arguments: Reflect[corev1.LimitRange],
}, {
	Names: withV1("resource_quota"), APIVersion: "v1", Kind: "ResourceQuota", wait: waitForQuota,
	arguments: Reflect[corev1.ResourceQuota],
}, {
	Names: withV1("priority_class"), APIVersion: "scheduling.k8s.io/v1", Kind: "PriorityClass", ClusterScoped: true,
	arguments: Reflect[schedulingv1.PriorityClass],
}, {
	Names: []string{"runtime_class_v1"}, APIVersion: "node.k8s.io/v1", Kind: "RuntimeClass", ClusterScoped: true,
	arguments: Reflect[nodev1.RuntimeClass],
}, {
	Names: withV1("role"), APIVersion: rbacV1, Kind: "Role",
	arguments: func() *schema.Field {
		return Reflect[rbacv1.Role]().With("rule", schema.Without("non_resource_urls")).
			With("rule.api_groups", schema.Set).With("rule.resources", schema.Set).
			With("rule.resource_names", schema.Set).With("rule.verbs", schema.Set)
	},
}, {
	Names: withV1("cluster_role"), APIVersion: rbacV1, Kind: "ClusterRole", ClusterScoped: true, arguments: Reflect[rbacv1.ClusterRole],
	dropGenerated: func(role schema.Value) {
		if role["aggregation_rule"] != nil {
			delete(role, "rule")
		}
	},
}, {
	Names: withV1("role_binding"), APIVersion: rbacV1, Kind: "RoleBinding",
	arguments: Reflect[rbacv1.RoleBinding],
}, {
	Names: withV1("cluster_role_binding"), APIVersion: rbacV1, Kind: "ClusterRoleBinding", ClusterScoped: true,
	arguments: Reflect[rbacv1.ClusterRoleBinding],
}}

func serviceAccount() *schema.Field {
	return Reflect[corev1.ServiceAccount]().With("", schema.Adding(&schema.Field{
		Name: "default_secret_name", Mode: schema.Computed, From: func(map[string]any) any { return "" },
		Description: "Always empty: Kubernetes has made no token Secret for a service account since 1.24.",
	}))
}

// immutableContentChanged is for a ConfigMap or a Secret, whose content cannot change once immutable is true.
func immutableContentChanged(prior, planned schema.Value, private schema.PrivateState) (paths []string) {
	if prior["immutable"] != true {
		return nil
	}
	if planned["immutable"] != true {
		paths = append(paths, "immutable")
	}
	for _, name := range []string{"data", "binary_data"} {
		had, _ := prior[name].(map[string]any)
		has, _ := planned[name].(map[string]any)
		// An import does not read a Secret's values, so it cannot tell whether they differ.
		unread := private.Imported && had == nil
		mayDiffer := planned[name] == schema.Unknown || !maps.Equal(had, has)
		if mayDiffer && !unread {
			paths = append(paths, name)
		}
	}
	return paths
}
