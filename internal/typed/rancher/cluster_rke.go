package rancher

import (
	"terraform-provider-farrier/internal/typed/schema"
)

func clusterRKEConfig() *schema.Field {
	ignored := clusterAuthEndpoint("", "Has no effect, as in rancher2. Use the block of this name outside `rke_config`.")
	return block("rke_config", "rkeConfig", "How Rancher provisions the cluster. Without `machine_pools` it is a custom cluster.",
		clusterMachinePools(),
		block("machine_pool_defaults", "machinePoolDefaults", "What holds for pools that do not say otherwise.", clusterHostnameLimit()),

		text("machine_global_config", "machineGlobalConfig", "RKE2's or K3s's configuration for all nodes, as YAML.", schema.YAMLObject),
		text("chart_values", "chartValues", "The values of the system charts by chart name, as YAML.", schema.YAMLObject),
		text("additional_manifest", "additionalManifest", "Manifests that the cluster applies.", schema.Documents),
		clusterSelectorConfig(), clusterSelectorFiles(), clusterRegistries(), clusterEtcd(), clusterUpgradeStrategy(),
		block("networking", "networking", "How nodes are probed.", text("stack_preference", "stackPreference", "`ipv4`, `ipv6` or `dual`.")),
		block("data_directories", "dataDirectories", "Where nodes keep their data. It cannot change later.",
			text("system_agent", "systemAgent", "The directory of Rancher's system agent."),
			text("provisioning", "provisioning", "The directory of the provisioning scripts."),
			text("k8s_distro", "k8sDistro", "The directory of RKE2 or K3s."),
		),
		ignored.With("", schema.Children(schema.Edit(func(f *schema.Field) { f.JSON = "" }))),
	).With("",
		schema.Adding(clusterOperations()...),
		schema.Adding(writeOnly("machine_global_config", "YAML that is merged over `machine_global_config`.", schema.YAMLObject)...),
		schema.Adding(writeOnly("chart_values", "YAML that is merged over `chart_values`.", schema.YAMLObject)...),
		schema.Adding(writeOnly("additional_manifest", "Manifests that follow those of `additional_manifest`.")...),
	)
}

func clusterOperations() []*schema.Field {
	generation := number("generation", "generation", "A change starts the operation once.", schema.Required)
	return []*schema.Field{
		block("etcd_snapshot_create", "etcdSnapshotCreate", "Takes a snapshot of etcd.", generation),
		block("etcd_snapshot_restore", "etcdSnapshotRestore", "Restores a snapshot of etcd.", generation,
			text("name", "name", "The name of an ETCDSnapshot.", schema.Required),
			text("restore_rke_config", "restoreRKEConfig", "What of the spec is restored too: `none`, `kubernetesVersion` or `all`."),
		),
		block("rotate_certificates", "rotateCertificates", "Rotates certificates.", generation,
			texts("services", "services", "The services whose certificates are rotated. Without any, all are.", schema.Sorted),
		),
		block("rotate_encryption_keys", "rotateEncryptionKeys", "Rotates the keys that encrypt Secrets.", generation),
	}
}

func clusterHostnameLimit() *schema.Field {
	return number("hostname_length_limit", "hostnameLengthLimit", "Shortens the machines' host names to this length, from 10 to 63.")
}

func clusterMachinePools() *schema.Field {
	return blocks("machine_pools", "machinePools", "A pool of machines. Pools are known by name, so their order means nothing.",
		text("name", "name", "The pool's name. Another name is another pool.", schema.Required),
		block("machine_config", "machineConfigRef", "What the machines are made from.",
			text("kind", "kind", "The machine config's `kind`.", schema.Required),
			text("name", "name", "The machine config's `name`.", schema.Required),
			text("api_version", "apiVersion", "Its API version, if it is not one of Rancher's machine configs."),
		).With("", schema.Required),
		text("cloud_credential_secret_name", "cloudCredentialSecretName", "The `id` of a cloud credential, in place of the cluster's."),
		flag("etcd_role", "etcdRole", "The machines run etcd"),
		flag("control_plane_role", "controlPlaneRole", "The machines run the control plane"),
		flag("worker_role", "workerRole", "The machines run workloads"),

		number("quantity", "quantity", "How many machines there are. If omitted it is left to the autoscaler, and a new pool starts "+
			"with `autoscaling_min_size` or 1.", clusterKept, clusterPointer),
		number("autoscaling_min_size", "autoscalingMinSize", "The fewest machines that Rancher's autoscaler keeps.", clusterPointer),
		number("autoscaling_max_size", "autoscalingMaxSize", "The most machines that it makes.", clusterPointer),
		flag("paused", "paused", "Stops Rancher from making or deleting machines"),
		block("rolling_update", "rollingUpdate", "How machines are replaced.",
			text("max_surge", "maxSurge", "How many may be added: a number or a percentage.", schema.IntOrString, clusterPointer),
			text("max_unavailable", "maxUnavailable", "How many may be missing: a number or a percentage.", schema.IntOrString, clusterPointer),
		),
		flag("drain_before_delete", "drainBeforeDelete", "Drains a machine before it is deleted"),
		number("node_drain_timeout", "drainBeforeDeleteTimeout", "The longest that this drain takes, in seconds.", schema.Seconds),

		number("node_startup_timeout_seconds", "nodeStartupTimeout", "How long a machine has to join before it is replaced.", schema.Seconds),
		number("unhealthy_node_timeout_seconds", "unhealthyNodeTimeout", "How long a node may be unready before it is replaced.", schema.Seconds),
		text("max_unhealthy", "maxUnhealthy", "With more unhealthy machines than this number or percentage, none is replaced."),
		text("unhealthy_range", "unhealthyRange", "The same as a range, such as `[1-3]`."),

		textMap("labels", "machineDeploymentLabels", "The labels of the pool's MachineDeployment."),
		textMap("annotations", "machineDeploymentAnnotations", "The annotations of the pool's MachineDeployment."),
		textMap("machine_labels", "labels", "The labels of the nodes."),
		blocks("taints", "taints", "A taint of the nodes.",
			text("key", "key", "The taint's key.", schema.Required),
			text("value", "value", "Its value.", schema.Required),
			text("effect", "effect", "Its effect", schema.Default("NoSchedule")),
		),
		text("machine_os", "machineOS", "`linux` or `windows`", schema.ImpliedDefault("linux")),
		clusterHostnameLimit(),
	).With("", schema.MergeKeys("name"))
}

func clusterLabelSelector() *schema.Field {
	return block("machine_label_selector", "machineLabelSelector", "The machines that this is for. Without it, all.",
		textMap("match_labels", "matchLabels", "Labels that they have."),
		blocks("match_expressions", "matchExpressions", "A condition on their labels.",
			text("key", "key", "The label."),
			text("operator", "operator", "`In`, `NotIn`, `Exists` or `DoesNotExist`."),
			texts("values", "values", "The values of `In` and `NotIn`.", schema.Sorted),
		),
	)
}

func clusterSelectorConfig() *schema.Field {
	const fallback = "protect-kernel-defaults: false"
	// Settings that move to config_wo must not be joined by one that the nodes do not have.
	unlessWriteOnly := func(entry schema.Value) any {
		switch entry["config_wo"].(type) {
		case nil:
			return fallback
		case map[string]any:
			return nil
		}
		return schema.Unknown
	}
	return blocks("machine_selector_config", "machineSelectorConfig", "RKE2's or K3s's configuration for some nodes.",
		clusterLabelSelector(),
		text("config", "config", "The configuration, as YAML. Its default holds only without `config_wo`",
			schema.YAMLObject, schema.Default(fallback), schema.DefaultFrom(unlessWriteOnly)),
	).With("", schema.Adding(writeOnly("config", "Settings that are merged over `config`. A `cloud-provider-config` among them is kept in a Secret.", schema.Map)...))
}

func clusterSelectorFiles() *schema.Field {
	source := func(name, json, kind string) *schema.Field {
		return block(name, json, "A "+kind+" in the cluster's namespace that is authorized for the cluster.",
			text("name", "name", "The "+kind+"'s name.", schema.Required),
			text("default_permissions", "defaultPermissions", "The mode of its files, such as `0644`."),
			blocks("items", "items", "One file.",
				text("key", "key", "The key that holds the content.", schema.Required),
				text("path", "path", "The file's path on the node.", schema.Required),
				text("permissions", "permissions", "Its mode."),
				flag("dynamic", "dynamic", "New content restarts nothing"),
				text("hash", "hash", "The base64 of the SHA-256 that the content must have."),
			),
		)
	}
	return blocks("machine_selector_files", "machineSelectorFiles", "Files for some nodes.",
		clusterLabelSelector(),
		blocks("file_sources", "fileSources", "Where files come from.", source("secret", "secret", "Secret"), source("configmap", "configMap", "ConfigMap")),
	)
}

func clusterRegistries() *schema.Field {
	hostname := text("hostname", clusterHostname, "The registry's host.", schema.Required)
	return block("registries", "registries", "How nodes pull images.",
		blocks("configs", "configs", "How to connect to one registry.", hostname,
			text("auth_config_secret_name", "authConfigSecretName", "The Secret with its user and password."),
			text("tls_secret_name", "tlsSecretName", "The Secret with a client certificate."),
			text("ca_bundle", "caBundle", "Its CA certificates, as PEM.", schema.Text),
			flag("insecure", "insecureSkipVerify", "Skips the check of its certificate"),
		).With("", schema.MergeKeys("hostname")),
		blocks("mirrors", "mirrors", "The mirrors of one registry.", hostname,
			texts("endpoints", "endpoint", "The mirrors' URLs, in the order in which they are tried."),
			textMap("rewrites", "rewrite", "Replacements in image names, by regular expression."),
		).With("", schema.MergeKeys("hostname")),
	).With("", schema.Converted(clusterByHostname, clusterWithHostnames))
}

func clusterEtcd() *schema.Field {
	return block("etcd", "etcd", "Scheduled snapshots of etcd.",
		flag("disable_snapshots", "disableSnapshots", "Turns them off"),
		text("snapshot_schedule_cron", "snapshotScheduleCron", "When they are taken."),
		number("snapshot_retention", "snapshotRetention", "How many are kept."),
		block("s3_config", "s3", "Where they are copied to.",
			text("bucket", "bucket", "The bucket.", schema.Required),
			text("endpoint", "endpoint", "The S3 endpoint.", schema.Required),
			text("cloud_credential_name", "cloudCredentialName", "The `id` of an S3 cloud credential."),
			text("endpoint_ca", "endpointCA", "The endpoint's CA certificates."),
			text("folder", "folder", "A folder in the bucket."),
			text("region", "region", "The bucket's region."),
			flag("skip_ssl_verify", "skipSSLVerify", "Skips the check of the endpoint's certificate"),
		),
	)
}

func clusterUpgradeStrategy() *schema.Field {
	drain := func(name, json, nodes string) *schema.Field {
		return block(name, json, "How "+nodes+" are drained before they restart.",
			flag("enabled", "enabled", "Drains them", schema.Default(true)),
			flag("force", "force", "Also deletes pods that have no controller"),
			flag("ignore_daemon_sets", "ignoreDaemonSets", "Leaves the pods of DaemonSets", schema.ImpliedDefault(true), clusterPointer),
			flag("ignore_errors", "ignoreErrors", "Goes on after a failed drain"),
			flag("delete_empty_dir_data", "deleteEmptyDirData", "Also deletes pods that have an emptyDir"),
			flag("disable_eviction", "disableEviction", "Deletes pods whatever their disruption budgets say"),
			number("grace_period", "gracePeriod", "The seconds that a pod has to end.", clusterKept),
			number("timeout", "timeout", "The seconds that one attempt may take.", clusterKept),
			number("skip_wait_for_delete_timeout_seconds", "skipWaitForDeleteTimeoutSeconds", "Stops waiting for a pod that has been ending for this long.", clusterKept),
		)
	}
	return block("upgrade_strategy", "upgradeStrategy", "How a change reaches the nodes.",
		text("control_plane_concurrency", "controlPlaneConcurrency", "How many control-plane nodes restart at once: a number or a percentage."),
		text("worker_concurrency", "workerConcurrency", "How many workers restart at once: a number or a percentage."),
		drain("control_plane_drain_options", "controlPlaneDrainOptions", "control-plane nodes"),
		drain("worker_drain_options", "workerDrainOptions", "workers"),
	)
}
