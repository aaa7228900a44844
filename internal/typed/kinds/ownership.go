package kinds

import "terraform-provider-farrier/internal/typed/schema"

// overrideOwnership says how lists are merged, and which fields are the server's or others' to set.
func overrideOwnership(t *schema.Overrides) {
	t.Add(schema.MergeKeys("container_port", "protocol"), "Container.ports")
	t.Add(schema.MergeKeys("port", "protocol"), "ServiceSpec.ports")
	t.Add(schema.MergeKeys("topology_key", "when_unsatisfiable"), "PodSpec.topologySpreadConstraints")
	// What the server supplies in these entries, or what they keep, must follow them when the list is reordered.
	t.Add(schema.IdentifiedBy("kind", "namespace", "name"), "ClusterRoleBinding.subjects", "RoleBinding.subjects")
	t.Add(schema.IdentifiedBy("addresses"), "EndpointSlice.endpoints")
	t.Add(schema.IdentifiedBy("type"), "LimitRangeSpec.limits")
	t.Add(schema.Atomic, "LabelSelector", "NodeSelector", "PodSpec.nodeSelector", "ReplicationControllerSpec.selector", "ServiceSpec.selector")
	// A policy without rules denies everything, so a rule that someone adds must show.
	t.Add(schema.AtomicEvenIfEmpty, "NetworkPolicySpec.egress", "NetworkPolicySpec.ingress")

	t.Add(schema.OptionalComputed,
		"AzureDiskVolumeSource.kind", "ClientIPConfig.timeoutSeconds", "Container.imagePullPolicy", "Container.terminationMessagePolicy",
		"DeploymentSpec.replicas", "IngressClassParametersReference.scope", "IngressSpec.ingressClassName", "JobSpec.completionMode",
		"LimitRangeItem.defaultRequest", "PersistentVolumeClaimSpec.storageClassName", "PersistentVolumeClaimSpec.volumeMode",
		"PersistentVolumeClaimSpec.volumeName", "PodSpec.schedulerName", "RBDPersistentVolumeSource.keyring", "RBDVolumeSource.keyring",
		"ServicePort.nodePort", "ServicePort.targetPort", "ServiceSpec.clusterIP", "ServiceSpec.clusterIPs",
		"ServiceSpec.externalTrafficPolicy", "ServiceSpec.healthCheckNodePort", "ServiceSpec.internalTrafficPolicy",
		"ServiceSpec.ipFamilies", "ServiceSpec.ipFamilyPolicy", "StatefulSetSpec.podManagementPolicy", "StatefulSetSpec.replicas",
		"Subject.apiGroup")
	t.Add(schema.KeepIfRemoved, "DeploymentSpec.replicas", "ServicePort.nodePort", "StatefulSetSpec.replicas")
	t.Add(schema.Shared,
		"ObjectMeta.annotations", "ObjectMeta.labels", "PersistentVolumeSpec.claimRef", "ServiceAccount.secrets")
	t.Add(schema.ServerAdded,
		"Container.resources", "DaemonSetSpec.updateStrategy", "DeploymentSpec.strategy", "MutatingWebhook.namespaceSelector",
		"MutatingWebhook.objectSelector", "MatchResources.namespaceSelector", "MatchResources.objectSelector",
		"PersistentVolumeClaimTemplate.metadata", "PodSpec.securityContext", "ServiceSpec.sessionAffinityConfig",
		"StatefulSetSpec.persistentVolumeClaimRetentionPolicy", "StatefulSetSpec.updateStrategy",
		"ValidatingWebhook.namespaceSelector", "ValidatingWebhook.objectSelector")
}
