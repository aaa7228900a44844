package kinds

import "terraform-provider-farrier/internal/typed/schema"

// markOwnership says how lists are merged, and which fields are the server's or others' to set.
func markOwnership(t table) {
	t.Mark(schema.Keyed("container_port", "protocol"), "Container.ports")
	t.Mark(schema.Keyed("port", "protocol"), "ServiceSpec.ports")
	t.Mark(schema.Keyed("topology_key", "when_unsatisfiable"), "PodSpec.topologySpreadConstraints")
	// What the server supplies in these entries, or what they keep, must follow them when the list is reordered.
	t.Mark(schema.Identified("kind", "namespace", "name"), "ClusterRoleBinding.subjects", "RoleBinding.subjects")
	t.Mark(schema.Identified("addresses"), "EndpointSlice.endpoints")
	t.Mark(schema.Identified("type"), "LimitRangeSpec.limits")
	t.Mark(schema.Atomic, "LabelSelector", "NodeSelector", "PodSpec.nodeSelector", "ReplicationControllerSpec.selector", "ServiceSpec.selector")
	// A policy without rules denies everything, so a rule that someone adds must show.
	t.Mark(schema.Always, "NetworkPolicySpec.egress", "NetworkPolicySpec.ingress")

	t.Mark(schema.Served,
		"AzureDiskVolumeSource.kind", "ClientIPConfig.timeoutSeconds", "Container.imagePullPolicy", "Container.terminationMessagePolicy",
		"DeploymentSpec.replicas", "IngressClassParametersReference.scope", "IngressSpec.ingressClassName", "JobSpec.completionMode",
		"LimitRangeItem.defaultRequest", "PersistentVolumeClaimSpec.storageClassName", "PersistentVolumeClaimSpec.volumeMode",
		"PersistentVolumeClaimSpec.volumeName", "PodSpec.schedulerName", "RBDPersistentVolumeSource.keyring", "RBDVolumeSource.keyring",
		"ServicePort.nodePort", "ServicePort.targetPort", "ServiceSpec.clusterIP", "ServiceSpec.clusterIPs",
		"ServiceSpec.externalTrafficPolicy", "ServiceSpec.healthCheckNodePort", "ServiceSpec.internalTrafficPolicy",
		"ServiceSpec.ipFamilies", "ServiceSpec.ipFamilyPolicy", "StatefulSetSpec.podManagementPolicy", "StatefulSetSpec.replicas",
		"Subject.apiGroup")
	t.Mark(schema.Sticky, "DeploymentSpec.replicas", "ServicePort.nodePort", "StatefulSetSpec.replicas")
	t.Mark(schema.Shared,
		"ObjectMeta.annotations", "ObjectMeta.labels", "PersistentVolumeSpec.claimRef", "ServiceAccount.secrets")
	t.Mark(schema.ServerMade,
		"Container.resources", "DaemonSetSpec.updateStrategy", "DeploymentSpec.strategy", "MutatingWebhook.namespaceSelector",
		"MutatingWebhook.objectSelector", "MatchResources.namespaceSelector", "MatchResources.objectSelector",
		"PersistentVolumeClaimTemplate.metadata", "PodSpec.securityContext", "ServiceSpec.sessionAffinityConfig",
		"StatefulSetSpec.persistentVolumeClaimRetentionPolicy", "StatefulSetSpec.updateStrategy",
		"ValidatingWebhook.namespaceSelector", "ValidatingWebhook.objectSelector")
}
