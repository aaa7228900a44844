labels      = { team = "a" }
annotations = { note = "b" }

default_cluster_role_for_project_members = "read-only"

local_auth_endpoint {
  enabled  = true
  fqdn     = "api.example.com"
  ca_certs = "certificates"
}

agent_env_vars {
  name  = "ZONE"
  value = "a"
}

cluster_agent_deployment_customization {
  override_affinity = jsonencode({
    nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution = { nodeSelectorTerms = [{ matchExpressions = [{ key = "a", operator = "Exists" }] }] } }
  })
  append_tolerations {
    key      = "dedicated"
    operator = "Equal"
    value    = "agents"
    effect   = "NoExecute"
    seconds  = 30
  }
  append_tolerations {
    key = "defaults"
  }
  override_resource_requirements {
    cpu_limit      = "2"
    cpu_request    = "250m"
    memory_limit   = "1Gi"
    memory_request = "256Mi"
  }
  scheduling_customization {
    priority_class {
      value             = 1000
      preemption_policy = "Never"
    }
    pod_disruption_budget {
      min_available = "50%"
    }
  }
}

fleet_agent_deployment_customization {
  override_resource_requirements {
    memory_limit = "512Mi"
  }
}

rke_config {
  machine_global_config = <<-YAML
    cni: calico
    disable-kube-proxy: false
    kube-apiserver-arg: [v=2, audit-log-maxage=30]
  YAML
  chart_values          = yamlencode({ rke2-calico = { installation = { mtu = 1400 } } })
  additional_manifest   = "apiVersion: v1\nkind: Namespace\nmetadata: {name: apps}\n"

  machine_pool_defaults {
    hostname_length_limit = 40
  }

  machine_pools {
    name                           = "servers"
    quantity                       = 3
    etcd_role                      = true
    control_plane_role             = true
    worker_role                    = false
    drain_before_delete            = true
    node_drain_timeout             = 90
    node_startup_timeout_seconds   = 3600
    unhealthy_node_timeout_seconds = 45
    max_unhealthy                  = "2"
    unhealthy_range                = "[1-2]"
    hostname_length_limit          = 30
    labels                         = { deployment = "a" }
    annotations                    = { note = "b" }
    machine_labels                 = { node = "c" }
    machine_config {
      kind = "HarvesterConfig"
      name = "CONFIG"
    }
    rolling_update {
      max_surge       = "25%"
      max_unavailable = "1"
    }
    taints {
      key   = "dedicated"
      value = "servers"
    }
    taints {
      key    = "other"
      value  = "b"
      effect = "NoExecute"
    }
  }

  machine_pools {
    name        = "workers"
    worker_role = true
    machine_config {
      kind        = "HarvesterConfig"
      name        = "CONFIG"
      api_version = "rke-machine-config.cattle.io/v1"
    }
  }

  # MORE POOLS

  machine_selector_config {}

  machine_selector_config {
    config = "kubelet-arg: [max-pods=200]"
    machine_label_selector {
      match_labels = { "rke.cattle.io/worker-role" = "true" }
      match_expressions {
        key      = "zone"
        operator = "In"
        values   = ["b", "a"]
      }
    }
  }

  machine_selector_files {
    machine_label_selector {
      match_labels = { "rke.cattle.io/etcd-role" = "true" }
    }
    file_sources {
      configmap {
        name                = "audit"
        default_permissions = "0644"
        items {
          key         = "policy"
          path        = "/etc/audit.yaml"
          permissions = "0600"
          dynamic     = true
          hash        = "aGFzaA=="
        }
        items {
          key  = "other"
          path = "/etc/other.yaml"
        }
      }
    }
  }

  registries {
    configs {
      hostname  = "z.example.com"
      ca_bundle = "certificates"
      insecure  = true
    }
    configs {
      hostname = "a.example.com"
      insecure = true
    }
    mirrors {
      hostname  = "docker.io"
      endpoints = ["https://z.example.com", "https://a.example.com"]
      rewrites  = { "^library/(.*)" = "hub/$1" }
    }
  }

  etcd {
    snapshot_schedule_cron = "0 */5 * * *"
    snapshot_retention     = 7
    s3_config {
      bucket          = "snapshots"
      endpoint        = "s3.example.com"
      endpoint_ca     = "certificates"
      folder          = "prod"
      region          = "north"
      skip_ssl_verify = true
    }
  }

  upgrade_strategy {
    control_plane_concurrency = "1"
    worker_concurrency        = "10%"
    control_plane_drain_options {}
    worker_drain_options {
      enabled                              = false
      force                                = true
      ignore_daemon_sets                   = false
      ignore_errors                        = true
      delete_empty_dir_data                = true
      disable_eviction                     = true
      grace_period                         = 30
      timeout                              = 120
      skip_wait_for_delete_timeout_seconds = 60
    }
  }

  networking {
    stack_preference = "dual"
  }

  data_directories {
    system_agent = "/data/agent"
    provisioning = "/data/provisioning"
    k8s_distro   = "/data/rke2"
  }
}
