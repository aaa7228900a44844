resource "farrier_rancher_secret" "registry" {
  name    = "${var.name}-registry"
  type    = "kubernetes.io/basic-auth"
  data_wo = { username = "puller", password = var.registry_password }
}

resource "farrier_rancher_secret" "s3" {
  name    = "${var.name}-s3"
  data_wo = { accessKey = "etcd-snapshots", secretKey = var.s3_secret_key }
}

resource "farrier_rancher_secret" "audit" {
  name                = "${var.name}-audit"
  authorized_clusters = [var.name]
  data_wo             = { token = var.audit_token }
}

resource "rancher2_cluster_v2" "this" {
  name               = var.name
  kubernetes_version = "v1.34.3+rke2r1"

  rke_config {
    registries {
      configs {
        hostname                = "registry.example.com"
        auth_config_secret_name = farrier_rancher_secret.registry.name
      }
    }

    etcd {
      s3_config {
        endpoint              = "s3.example.com"
        bucket                = "snapshots"
        cloud_credential_name = farrier_rancher_secret.s3.name
      }
    }

    machine_selector_files {
      file_sources {
        secret {
          name = farrier_rancher_secret.audit.name
          items {
            key         = "token"
            path        = "/etc/rancher/audit-token"
            permissions = "0600"
          }
        }
      }
    }
  }
}
