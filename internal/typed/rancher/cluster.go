package rancher

import (
	"slices"
	"sync"

	"terraform-provider-farrier/internal/typed/schema"
)

// Cluster is the table of farrier_rancher_cluster_v2: rancher2's arguments, on a Cluster of provisioning.cattle.io/v1.
var Cluster = sync.OnceValue(func() *schema.Field {
	return schema.Tree(
		text("name", "name", "The cluster's name. A change replaces the cluster.", schema.Required, schema.Immutable),
		text("fleet_namespace", "namespace", "The Fleet workspace. A change replaces the cluster", schema.Default("fleet-default"), schema.Immutable),
		textMap("labels", "labels", "The cluster's labels."),
		textMap("annotations", "annotations", "The cluster's annotations."),

		text("kubernetes_version", "kubernetesVersion", "The version of RKE2 or K3s, such as `v1.34.3+rke2r1`.", schema.Required),
		text("cloud_credential_secret_name", "cloudCredentialSecretName", "The `id` of the cloud credential that makes and deletes the machines."),
		text("default_cluster_role_for_project_members", "defaultClusterRoleForProjectMembers", "The cluster role that each project member gets."),
		text("default_pod_security_admission_configuration_template_name", "defaultPodSecurityAdmissionConfigurationTemplateName",
			"The pod security template. What Rancher adds to the spec for it is no drift."),
		flag("enable_network_policy", "enableNetworkPolicy", "Isolates projects from each other.", clusterKept, clusterPointer),
		clusterAuthEndpoint("localClusterAuthEndpoint", "The authorized cluster endpoint, which reaches the cluster without Rancher."),
		blocks("agent_env_vars", "agentEnvVars", "An environment variable of Rancher's agents.", slices.Concat(
			[]*schema.Field{
				text("name", "name", "The variable's name.", schema.Required),
				text("value", "value", "Its value. Set this or `value_wo`."),
			},
			writeOnly("value", "Its value, if that is secret."),
		)...).With("", schema.MergeKeys("name")),
		clusterAgent("cluster_agent_deployment_customization", "clusterAgentDeploymentCustomization", "How the cluster agent is deployed."),
		clusterAgent("fleet_agent_deployment_customization", "fleetAgentDeploymentCustomization", "How Fleet's agent is deployed."),
		clusterRKEConfig(),
		clusterHarvester(),

		flag("wait_for_ready", "", "Waits until the nodes run what was written", schema.Default(true)),
		text("id", "id", "`NAMESPACE/NAME`, which every `cluster` argument takes.", schema.Computed),
		text("uid", "uid", "The uid of the Cluster object.", schema.Computed),
		text("resource_version", "resourceVersion", "Its resource version.", schema.Computed),
		text("cluster_v1_id", "clusterName", "Rancher's id of the cluster, such as `c-m-x7k2p9qd`.", schema.Computed),
	).With("", schema.Converted(clusterToJSON, clusterFromJSON))
})

func clusterAuthEndpoint(json, description string) *schema.Field {
	return block("local_auth_endpoint", json, description,
		flag("enabled", "enabled", "Turns it on"),
		text("fqdn", "fqdn", "The name of a load balancer in front of the control plane."),
		text("ca_certs", "caCerts", "The CA certificates of that load balancer."),
	)
}

func clusterAgent(name, json, description string) *schema.Field {
	return block(name, json, description,
		blocks("append_tolerations", "appendTolerations", "A toleration beside the default ones.",
			text("key", "key", "The taint's key.", schema.Required),
			text("operator", "operator", "`Equal` or `Exists`", schema.Default("Equal")),
			text("value", "value", "The taint's value."),
			text("effect", "effect", "The taint's effect, or `\"\"` for all", schema.Default("NoSchedule")),
			number("seconds", "tolerationSeconds", "How long a `NoExecute` taint is tolerated."),
		),
		text("override_affinity", "overrideAffinity", "A pod's `affinity` as JSON, in place of the default one.", schema.JSONObject),
		block("override_resource_requirements", "overrideResourceRequirements", "The agent's requests and limits.",
			text("cpu_limit", "limits.cpu", "The CPU limit.", schema.Quantity),
			text("cpu_request", "requests.cpu", "The CPU request.", schema.Quantity),
			text("memory_limit", "limits.memory", "The memory limit.", schema.Quantity),
			text("memory_request", "requests.memory", "The memory request.", schema.Quantity),
		).With("", schema.Converted(clusterNest, clusterFlatten)),
		block("scheduling_customization", "schedulingCustomization", "What keeps the agent running on a full cluster.",
			block("priority_class", "priorityClass", "Its PriorityClass.",
				number("value", "value", "The priority.", schema.Required),
				text("preemption_policy", "preemptionPolicy", "`PreemptLowerPriority` or `Never`."),
			),
			block("pod_disruption_budget", "podDisruptionBudget", "Its PodDisruptionBudget.",
				text("min_available", "minAvailable", "A number or a percentage."),
				text("max_unavailable", "maxUnavailable", "A number or a percentage."),
			),
		),
	)
}
