package kinds

import (
	"reflect"
	"sync"

	"terraform-provider-farrier/internal/typed/schema"
)

// Reflect returns the tree of any API type, with the overrides.
func Reflect[T any]() *schema.Field { return overrides().Reflect(reflect.TypeFor[T]()) }

// overrides is the one table of where arguments differ from the API's fields. Most rows are there so that a
// configuration written for hashicorp/kubernetes means the same here.
var overrides = sync.OnceValue(func() *schema.Overrides {
	t := &schema.Overrides{}
	overrideNames(t)
	overrideTypes(t)
	omitFields(t)
	overrideRequired(t)
	overrideDefaults(t)
	overrideLegacyDefaults(t)
	overrideOwnership(t)
	return t
})

func overrideNames(t *schema.Overrides) {
	t.Add(schema.Singular,
		"ClusterRole.rules", "ClusterRoleBinding.subjects", "Container.ports", "Container.volumeDevices", "Container.volumeMounts",
		"EndpointSlice.endpoints", "EndpointSlice.ports", "Endpoint.conditions", "Endpoints.subsets", "EndpointSubset.addresses",
		"EndpointSubset.notReadyAddresses", "EndpointSubset.ports", "HorizontalPodAutoscalerSpec.metrics", "HPAScalingRules.policies",
		"HTTPGetAction.httpHeaders", "HTTPIngressRuleValue.paths", "IngressSpec.rules", "LimitRangeSpec.limits", "MutatingWebhook.rules",
		"MutatingWebhookConfiguration.webhooks", "NodeSelector.nodeSelectorTerms", "PodDNSConfig.options", "PodFailurePolicy.rules",
		"PodFailurePolicyRule.onPodConditions", "PodSecurityContext.sysctls", "PodSpec.containers", "PodSpec.initContainers",
		"PodSpec.readinessGates", "PodSpec.tolerations", "PodSpec.topologySpreadConstraints", "PodSpec.volumes", "Role.rules",
		"RoleBinding.subjects", "ScopeSelector.matchExpressions", "ServiceAccount.imagePullSecrets", "ServiceAccount.secrets",
		"ServiceSpec.ports", "StatefulSetSpec.volumeClaimTemplates", "SuccessPolicy.rules", "ValidatingWebhook.rules",
		"ValidatingWebhookConfiguration.webhooks")

	t.Add(schema.Named("ceph_fs"), "VolumeSource.cephfs", "PersistentVolumeSource.cephfs")
	t.Add(schema.Named("ceph_monitors"), "RBDVolumeSource.monitors", "RBDPersistentVolumeSource.monitors")
	t.Add(schema.Named("data_disk_uri"), "AzureDiskVolumeSource.diskURI")
	t.Add(schema.Named("endpoints_name"), "GlusterfsVolumeSource.endpoints", "GlusterfsPersistentVolumeSource.endpoints")
	t.Add(schema.Named("persistent_volume_source"), "PersistentVolumeSpec.PersistentVolumeSource")
	t.Add(schema.Named("rados_user"), "RBDVolumeSource.user", "RBDPersistentVolumeSource.user")
	t.Add(schema.Named("rbd_image"), "RBDVolumeSource.image", "RBDPersistentVolumeSource.image")
	t.Add(schema.Named("rbd_pool"), "RBDVolumeSource.pool", "RBDPersistentVolumeSource.pool")
	t.Add(schema.Named("run_as_username"), "WindowsSecurityContextOptions.runAsUserName")
	t.Add(schema.Named("storage_provisioner"), "StorageClass.provisioner")
	t.Add(schema.Named("strategy"), "DaemonSetSpec.updateStrategy")
	t.Add(schema.Named("target_ww_ns"), "FCVolumeSource.targetWWNs")
	t.Add(schema.Named("timezone"), "CronJobSpec.timeZone")
}

func overrideTypes(t *schema.Overrides) {
	t.Add(schema.Decimal,
		"DeploymentSpec.replicas", "EndpointPort.port", "JobSpec.ttlSecondsAfterFinished", "PodSecurityContext.fsGroup",
		"PodSecurityContext.runAsGroup", "PodSecurityContext.runAsUser", "SecurityContext.runAsGroup", "SecurityContext.runAsUser",
		"StatefulSetSpec.replicas", "Toleration.tolerationSeconds")
	t.Add(schema.Octal,
		"ConfigMapVolumeSource.defaultMode", "DownwardAPIVolumeFile.mode", "DownwardAPIVolumeSource.defaultMode", "KeyToPath.mode",
		"ProjectedVolumeSource.defaultMode", "SecretVolumeSource.defaultMode")
	t.Add(schema.Base64, "ConfigMap.binaryData")

	t.Add(schema.Set,
		"CephFSPersistentVolumeSource.monitors", "CephFSVolumeSource.monitors", "Endpoints.subsets", "EndpointSubset.addresses",
		"EndpointSubset.notReadyAddresses", "EndpointSubset.ports", "FCVolumeSource.targetWWNs", "LabelSelectorRequirement.values",
		"NodeSelectorRequirement.values", "PersistentVolumeClaimSpec.accessModes", "PersistentVolumeSpec.accessModes",
		"PersistentVolumeSpec.mountOptions", "PodAffinityTerm.namespaces", "PodSecurityContext.supplementalGroups",
		"RBDPersistentVolumeSource.monitors", "RBDVolumeSource.monitors", "ResourceQuotaSpec.scopes",
		"ScopedResourceSelectorRequirement.values", "ServiceAccount.imagePullSecrets", "ServiceAccount.secrets",
		"ServiceSpec.externalIPs", "ServiceSpec.loadBalancerSourceRanges", "StorageClass.mountOptions",
		"TopologySelectorLabelRequirement.values", "TopologySpreadConstraint.matchLabelKeys")

	// Modules pass these a zero to mean "not set". The server would refuse it, or, for a starting deadline, run nothing.
	t.Add(schema.ZeroIsUnset,
		"AzureFilePersistentVolumeSource.secretNamespace", "CronJobSpec.startingDeadlineSeconds", "CronJobSpec.timeZone",
		"Endpoint.hostname", "Endpoint.nodeName", "Endpoint.zone", "EndpointAddress.nodeName", "EndpointPort.appProtocol",
		"IngressClassParametersReference.apiGroup", "IngressClassParametersReference.namespace", "IngressClassParametersReference.scope",
		"IngressSpec.ingressClassName", "JobSpec.activeDeadlineSeconds", "NetworkPolicyPort.endPort",
		"PodFailurePolicyOnExitCodesRequirement.containerName", "PodSpec.activeDeadlineSeconds", "PodSpec.runtimeClassName",
		"SeccompProfile.localhostProfile", "ServicePort.appProtocol", "ServiceReference.path", "ServiceSpec.loadBalancerClass",
		"TopologySpreadConstraint.minDomains", "WebhookClientConfig.url")

	t.Add(schema.Only("annotations", "generate_name", "labels", "name", "namespace"), "ObjectMeta")
	t.Add(schema.Only("annotations", "labels"), "PersistentVolumeClaimTemplate.metadata")
	t.Add(schema.Only("name"), "ServiceAccount.secrets")
	t.Add(schema.Only("name", "namespace"), "PersistentVolumeSpec.claimRef")
	t.Add(schema.Edit(oneSourceEach), "ProjectedVolumeSource")

	// hashicorp's provider gives pods the arguments of a PersistentVolume's source, and sends these nowhere.
	t.Add(schema.Adding(ignored("namespace")), "CephFSVolumeSource.secretRef", "FlexVolumeSource.secretRef", "RBDVolumeSource.secretRef")
	t.Add(schema.Adding(ignored("secret_namespace")), "AzureFileVolumeSource")
}

// omitFields leaves out fields that hashicorp's provider lacks and few would use. A pod's spec is in 14 resource
// types, so each of its fields slows every plan.
func omitFields(t *schema.Overrides) {
	t.Add(schema.Omit,
		"CinderVolumeSource.secretRef", "ConfigMapVolumeSource.defaultUser", "Container.resizePolicy",
		"Container.restartPolicyRules", "DownwardAPIVolumeFile.user", "DownwardAPIVolumeSource.defaultUser",
		"EmptyDirVolumeSource.mode", "Endpoint.deprecatedTopology", "Endpoint.hints", "EndpointAddress.targetRef",
		"EnvVarSource.fileKeyRef", "FCVolumeSource.wwids", "GRPCAction.mode", "HTTPGetAction.protocol",
		"ISCSIVolumeSource.chapAuthDiscovery", "ISCSIVolumeSource.chapAuthSession", "ISCSIVolumeSource.initiatorName",
		"ISCSIVolumeSource.portals", "ISCSIVolumeSource.secretRef", "JobSpec.scheduling", "KeyToPath.user", "Lifecycle.stopSignal",
		"PersistentVolumeClaim.status", "PersistentVolumeClaimSpec.dataSourceRef", "PersistentVolumeSource.portworxVolume",
		"PersistentVolumeSource.scaleIO", "PersistentVolumeSource.storageos", "PodAffinityTerm.matchLabelKeys",
		"PodAffinityTerm.mismatchLabelKeys", "PodSecurityContext.seLinuxChangePolicy",
		"PodSecurityContext.supplementalGroupsPolicy", "PodSpec.ephemeralContainers", "PodSpec.evictionResponders",
		"PodSpec.hostnameOverride", "PodSpec.overhead", "PodSpec.preemptionPolicy", "PodSpec.priority", "PodSpec.resourceClaims",
		"PodSpec.resources", "PodSpec.schedulingGates", "PodSpec.schedulingGroup", "PodSpec.serviceAccount",
		"PodSpec.setHostnameAsFQDN", "Probe.terminationGracePeriodSeconds", "ProjectedVolumeSource.defaultUser",
		"QuobyteVolumeSource.tenant", "ResourceRequirements.claims", "SecretVolumeSource.defaultUser",
		"SecurityContext.appArmorProfile", "SecurityContext.procMount", "SecurityContext.windowsOptions",
		"ServiceAccountTokenProjection.user", "TCPSocketAction.host", "VolumeMount.bindMountOptions",
		"VolumeMount.recursiveReadOnly", "VolumeProjection.clusterTrustBundle", "VolumeProjection.podCertificate",
		"VolumeSource.portworxVolume", "VolumeSource.scaleIO", "VolumeSource.storageos",
		"VsphereVirtualDiskVolumeSource.storagePolicyID", "VsphereVirtualDiskVolumeSource.storagePolicyName")
}

// overrideRequired corrects the guess that a field is required if JSON never omits it.
func overrideRequired(t *schema.Overrides) {
	t.Add(schema.Required,
		"CronJob.spec", "DaemonSet.spec", "Deployment.spec", "Job.spec", "Pod.spec", "StatefulSet.spec")
	// hashicorp's provider does not require these, so it is left to the server to refuse their absence.
	t.Add(schema.Optional,
		"ConfigMapKeySelector.key", "ContainerResourceMetricSource.target", "CSIDriver.spec", "ExternalMetricSource.target",
		"GitRepoVolumeSource.repository", "HostPathVolumeSource.path", "HTTPGetAction.port", "HTTPHeader.name", "HTTPHeader.value",
		"HTTPIngressPath.backend", "IPBlock.cidr", "ISCSIPersistentVolumeSource.lun", "ISCSIVolumeSource.lun", "KeyToPath.key",
		"KeyToPath.path", "LabelSelectorRequirement.key", "LabelSelectorRequirement.operator", "LimitRangeItem.type",
		"LocalVolumeSource.path", "MutatingWebhook.admissionReviewVersions", "NodeSelectorRequirement.key",
		"NodeSelectorRequirement.operator", "ObjectFieldSelector.fieldPath", "ObjectMetricSource.target",
		"PersistentVolumeClaimVolumeSource.claimName", "PodFailurePolicyOnExitCodesRequirement.operator",
		"PodFailurePolicyOnPodConditionsPattern.type", "PodFailurePolicyRule.action", "PodsMetricSource.target",
		"ResourceMetricSource.target", "SecretKeySelector.key", "TopologySelectorLabelRequirement.key",
		"TopologySelectorLabelRequirement.values", "TopologySpreadConstraint.topologyKey",
		"ValidatingWebhook.admissionReviewVersions", "Variable.expression", "Variable.name", "Volume.name")
}

// ignored is an argument that is accepted for the sake of existing configurations, and does nothing.
func ignored(name string) *schema.Field {
	return &schema.Field{Name: name}
}

// oneSourceEach lets a sources block of a projected volume hold several sources, where the API wants an entry for each.
func oneSourceEach(volume *schema.Field) {
	volume.Fields = volume.With("sources.secret", schema.List).With("sources.config_map", schema.List).Fields
	volume.ToJSON = func(object map[string]any) map[string]any {
		blocks, ok := object["sources"].([]any)
		if !ok {
			return object
		}
		split := []any{}
		for _, block := range blocks {
			for _, name := range []string{"secret", "configMap", "downwardAPI", "serviceAccountToken"} {
				for _, source := range schema.Entries(schema.Get(block, name)) {
					split = append(split, map[string]any{name: source})
				}
			}
		}
		object["sources"] = split
		return object
	}
}
