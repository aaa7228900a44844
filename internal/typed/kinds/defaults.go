package kinds

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"terraform-provider-farrier/internal/typed/schema"
)

// overrideDefaults gives fields the defaults that they have in hashicorp's provider.
func overrideDefaults(t *schema.Overrides) {
	// These differ from what Kubernetes assumes, and configurations rely on them.
	t.Add(schema.Default("default"), "Subject.namespace")
	t.Add(schema.Default(true), "StorageClass.allowVolumeExpansion")

	// The server fills these in anyway, or refuses an object without them.
	t.Add(schema.Default("TCP"), "ContainerPort.protocol", "EndpointPort.protocol", "NetworkPolicyPort.protocol", "ServicePort.protocol")
	t.Add(schema.Default("0644"), "ConfigMapVolumeSource.defaultMode", "DownwardAPIVolumeSource.defaultMode",
		"ProjectedVolumeSource.defaultMode", "SecretVolumeSource.defaultMode")
	t.Add(schema.Default("RollingUpdate"), "DaemonSetUpdateStrategy.type", "DeploymentStrategy.type", "StatefulSetUpdateStrategy.type")
	t.Add(schema.Default("25%"), "RollingUpdateDeployment.maxSurge", "RollingUpdateDeployment.maxUnavailable")
	t.Add(schema.Default("Retain"), "PersistentVolumeSpec.persistentVolumeReclaimPolicy",
		"StatefulSetPersistentVolumeClaimRetentionPolicy.whenDeleted", "StatefulSetPersistentVolumeClaimRetentionPolicy.whenScaled")
	t.Add(schema.Default("Fail"), "MutatingWebhook.failurePolicy", "ValidatingWebhook.failurePolicy")
	t.Add(schema.Default("Equivalent"), "MutatingWebhook.matchPolicy", "ValidatingWebhook.matchPolicy")
	t.Add(schema.Default(1), "CronJobSpec.failedJobsHistoryLimit", "HorizontalPodAutoscalerSpec.minReplicas",
		"JobSpec.parallelism", "Probe.successThreshold", "Probe.timeoutSeconds", "ReplicationControllerSpec.replicas",
		"TopologySpreadConstraint.maxSkew")
	t.Add(schema.Default(3), "CronJobSpec.successfulJobsHistoryLimit", "Probe.failureThreshold")
	t.Add(schema.Default(10), "DaemonSetSpec.revisionHistoryLimit", "DeploymentSpec.revisionHistoryLimit",
		"MutatingWebhook.timeoutSeconds", "Probe.periodSeconds", "ValidatingWebhook.timeoutSeconds")
	t.Add(schema.Default(0), "RollingUpdateStatefulSetStrategy.partition")
	for target, value := range map[string]any{
		"Container.terminationMessagePath":                "/dev/termination-log",
		"CronJobSpec.concurrencyPolicy":                   "Allow",
		"DeploymentSpec.progressDeadlineSeconds":          600,
		"HTTPGetAction.scheme":                            "HTTP",
		"HTTPIngressPath.pathType":                        "ImplementationSpecific",
		"ISCSIPersistentVolumeSource.iscsiInterface":      "default",
		"ISCSIVolumeSource.iscsiInterface":                "default",
		"MutatingWebhook.reinvocationPolicy":              "Never",
		"ObjectFieldSelector.apiVersion":                  "v1",
		"PersistentVolumeSpec.volumeMode":                 "Filesystem",
		"PodFailurePolicyOnPodConditionsPattern.status":   "True",
		"PodSpec.dnsPolicy":                               "ClusterFirst",
		"PodSpec.restartPolicy":                           "Always",
		"PodSpec.terminationGracePeriodSeconds":           30,
		"PriorityClass.preemptionPolicy":                  "PreemptLowerPriority",
		"RBDPersistentVolumeSource.pool":                  "rbd",
		"RBDPersistentVolumeSource.user":                  "admin",
		"RBDVolumeSource.pool":                            "rbd",
		"RBDVolumeSource.user":                            "admin",
		"RollingUpdateDaemonSet.maxSurge":                 "0",
		"RollingUpdateDaemonSet.maxUnavailable":           "1",
		"Rule.scope":                                      "*",
		"Secret.type":                                     "Opaque",
		"ServiceAccountTokenProjection.expirationSeconds": 3600,
		"ServiceReference.port":                           443,
		"ServiceSpec.sessionAffinity":                     "None",
		"ServiceSpec.type":                                "ClusterIP",
		"StorageClass.reclaimPolicy":                      "Delete",
		"StorageClass.volumeBindingMode":                  "Immediate",
		"TopologySpreadConstraint.whenUnsatisfiable":      "DoNotSchedule",
	} {
		t.Add(schema.Default(value), target)
	}

	// The server leaves these absent, so to add one to an existing pod template would restart its pods for nothing.
	t.Add(schema.ImpliedDefault(true), "PodSpec.enableServiceLinks", "ServiceSpec.allocateLoadBalancerNodePorts")
	t.Add(schema.ImpliedDefault("None"), "VolumeMount.mountPropagation")
	t.Add(schema.ImpliedDefault("Equal"), "Toleration.operator")
	t.Add(schema.ImpliedDefault("1"), "ResourceFieldSelector.divisor")
	t.Add(schema.ImpliedDefault(0), "DaemonSetSpec.minReadySeconds", "DeploymentSpec.minReadySeconds",
		"ReplicationControllerSpec.minReadySeconds", "StatefulSetSpec.minReadySeconds")
	t.Add(schema.ImpliedDefault(false),
		"apiServiceSpec.insecureSkipTLSVerify", "AzureDiskVolumeSource.readOnly", "ConfigMapEnvSource.optional",
		"ConfigMapKeySelector.optional", "ConfigMapProjection.optional", "ConfigMapVolumeSource.optional", "Container.stdin",
		"Container.stdinOnce", "Container.tty", "CronJobSpec.suspend", "CSIVolumeSource.readOnly", "DeploymentSpec.paused",
		"JobSpec.manualSelector", "PersistentVolumeClaimVolumeSource.readOnly", "PodSpec.hostIPC",
		"PodSpec.hostNetwork", "PodSpec.hostPID", "PodSpec.shareProcessNamespace", "PriorityClass.globalDefault",
		"SecretEnvSource.optional", "SecretKeySelector.optional", "SecretProjection.optional", "SecretVolumeSource.optional",
		"SecurityContext.privileged", "ServiceSpec.publishNotReadyAddresses", "VolumeMount.readOnly", "WindowsSecurityContextOptions.hostProcess",
		"ConfigMap.immutable", "EndpointConditions.terminating")
	t.Add(schema.ImpliedDefault(""), "CSIVolumeSource.fsType", "PodDNSConfigOption.value")
	t.Add(schema.Converted(withoutLinuxDefaults, nil), "PodSpec")
}

// overrideLegacyDefaults lists what hashicorp's provider sends unasked, and which is not what an absent field means.
func overrideLegacyDefaults(t *schema.Overrides) {
	// These override the pod, the service account, or an admission policy that hardens what is not set.
	t.Add(schema.LegacyDefault(true), "PodSpec.automountServiceAccountToken", "SecurityContext.allowPrivilegeEscalation",
		"ServiceAccount.automountServiceAccountToken")
	t.Add(schema.LegacyDefault(false), "PodSecurityContext.runAsNonRoot", "SecurityContext.readOnlyRootFilesystem", "SecurityContext.runAsNonRoot")
	t.Add(schema.LegacyDefault("Unconfined"), "SeccompProfile.type")

	t.Add(schema.LegacyDefault(""), "AzureDiskVolumeSource.fsType")
	t.Add(schema.LegacyDefault(false), "EndpointConditions.ready", "EndpointConditions.serving")
	t.Add(schema.LegacyDefault(0), "HPAScalingRules.stabilizationWindowSeconds", "JobSpec.backoffLimitPerIndex", "JobSpec.maxFailedIndexes")
	t.Add(computedLegacyZero, "StatefulSetSpec.revisionHistoryLimit")

	t.Add(schema.LegacyDefault(1), "JobSpec.completions")
	t.Add(schema.DefaultFrom(defaultCompletions), "JobSpec.completions")
	t.Add(schema.LegacyDefault(defaultJobRetries), "JobSpec.backoffLimit")
	t.Add(schema.DefaultFrom(defaultBackoffLimit), "JobSpec.backoffLimit")
}

// computedLegacyZero is for a field that hashicorp's provider starts at zero and then only reads, so that an existing
// object may have any value in it.
var computedLegacyZero schema.Edit = func(f *schema.Field) {
	*f = *f.With("", schema.OptionalComputed, schema.KeepIfRemoved, schema.LegacyDefault(0))
}

// defaultCompletions leaves a parallel Job to run until one of its pods succeeds, as Kubernetes does. With one
// completion it would run a single pod. An indexed Job must have a number.
func defaultCompletions(spec schema.Value) any {
	parallelism, mode := spec["parallelism"], spec["completion_mode"]
	onePodAtATime := parallelism == nil || parallelism == int64(1)
	switch {
	case onePodAtATime || mode == string(batchv1.IndexedCompletion):
		return int64(1)
	case parallelism == schema.Unknown || mode == schema.Unknown:
		return schema.Unknown
	}
	return nil
}

const defaultJobRetries = int64(6)

// defaultBackoffLimit puts no limit on the whole of a Job that has one for each index, as Kubernetes does.
func defaultBackoffLimit(spec schema.Value) any {
	perIndex, mode := spec["backoff_limit_per_index"], spec["completion_mode"]
	mayBeIndexed := mode == string(batchv1.IndexedCompletion) || mode == schema.Unknown
	switch {
	case perIndex == nil || !mayBeIndexed:
		return defaultJobRetries
	case perIndex == schema.Unknown || mode == schema.Unknown:
		return schema.Unknown
	}
	return nil
}

// withoutLinuxDefaults drops the defaults that the server refuses in a Windows pod.
func withoutLinuxDefaults(pod map[string]any) map[string]any {
	if schema.Get(pod, "os", "name") != string(corev1.Windows) {
		return pod
	}
	dropFalse := func(block any, name string) {
		fields, _ := block.(map[string]any)
		if fields[name] == false {
			delete(fields, name)
		}
	}
	dropFalse(pod, "shareProcessNamespace")
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range schema.Entries(pod[list]) {
			dropFalse(schema.Get(container, "securityContext"), "privileged")
		}
	}
	return pod
}
