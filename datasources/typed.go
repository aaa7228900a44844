package datasources

import (
	"cmp"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

// All returns the data sources by type name. Most stand for those of hashicorp/kubernetes.
func All() map[string]server.DataSource {
	all := map[string]server.DataSource{
		"farrier_all_namespaces": allNamespaces{}, "farrier_nodes": nodes{}, "farrier_server_version": serverVersion{},
		"farrier_clusters": clusters{}, "farrier_resource": Resource{}, "farrier_resources": Resources{},
	}
	// content picks from the resource's tree what the data source shows besides metadata and id.
	add := func(content func(resource *schema.Field) *schema.Field, names ...string) {
		source := &typedObject{kind: kinds.Named(names[0])}
		source.tree = sync.OnceValue(func() *schema.Field { return source.buildTree(content) })
		for _, name := range names {
			all["farrier_"+name] = source
		}
	}
	add(configMapContent, "config_map_v1", "config_map")
	add(computed("address_type", "endpoint", "port"), "endpoint_slice_v1")
	add(blocks("subset"), "endpoints_v1")
	add(computed("spec", "status"), "ingress_v1")
	add(computed("spec", "status"), "ingress")
	add(computed("webhook"), "mutating_webhook_configuration_v1")
	add(namespaceContent, "namespace_v1", "namespace")
	add(claimContent, "persistent_volume_claim_v1", "persistent_volume_claim")
	add(blocks("spec"), "persistent_volume_v1")
	add(podContent, "pod_v1", "pod")
	add(secretContent, "secret_v1", "secret")
	add(computed("spec", "status"), "service_v1", "service")
	add(accountContent, "service_account_v1", "service_account")
	add(storageClassContent, "storage_class_v1", "storage_class")
	return all
}

// computed shows some fields of the resource as read-only attributes.
func computed(names ...string) func(*schema.Field) *schema.Field {
	return func(resource *schema.Field) *schema.Field {
		return resource.With("", schema.Only(names...), schema.Children(schema.Computed))
	}
}

// blocks shows some fields of the resource as they are written there. hashicorp's provider lets a configuration spell
// these out, and an empty block is how one makes spec[0] valid while the read is postponed.
func blocks(names ...string) func(*schema.Field) *schema.Field {
	return func(resource *schema.Field) *schema.Field {
		return resource.With("", schema.Only(names...), schema.Edit(optionalComputed))
	}
}

// optionalComputed lets the configuration write a field and all inside it, and the server fill them. Terraform has no
// computed blocks, so those are only optional.
func optionalComputed(f *schema.Field) {
	switch {
	case f.Mode == schema.Computed:
		return
	case f.Type == schema.Object:
		*f = *f.With("", schema.Optional, schema.Children(schema.Edit(optionalComputed)))
	default:
		*f = *f.With("", schema.OptionalComputed)
	}
}

func configMapContent(resource *schema.Field) *schema.Field {
	return blocks("binary_data", "data", "immutable")(resource).With("binary_data", schema.Computed).With("data", schema.Computed)
}

func namespaceContent(*schema.Field) *schema.Field {
	return computed("spec")(kinds.Reflect[corev1.Namespace]())
}

func claimContent(resource *schema.Field) *schema.Field {
	return blocks("spec")(resource).With("spec.access_modes", schema.Computed).With("spec.resources", schema.Computed)
}

func podContent(resource *schema.Field) *schema.Field {
	// An absent mountPropagation reads as "None", as with hashicorp's provider.
	propagation := schema.From(func(mount map[string]any) any {
		return cmp.Or[any](mount["mountPropagation"], string(corev1.MountPropagationNone))
	})
	resource = resource.With("spec.container.volume_mount.mount_propagation", propagation).
		With("spec.init_container.volume_mount.mount_propagation", propagation)
	return computed("spec")(resource).With("", schema.Adding(&schema.Field{
		Name: "status", Mode: schema.Computed, Description: "The pod's phase.",
		From: func(pod map[string]any) any { return schema.Get(pod, "status", "phase") },
	}))
}

func accountContent(resource *schema.Field) *schema.Field {
	return computed("automount_service_account_token", "default_secret_name", "image_pull_secret", "secret")(resource).
		With("image_pull_secret", schema.List).With("secret", schema.List)
}

func storageClassContent(resource *schema.Field) *schema.Field {
	return blocks("allow_volume_expansion", "allowed_topologies", "mount_options", "parameters", "reclaim_policy",
		"storage_provisioner", "volume_binding_mode")(resource).With("storage_provisioner", schema.Computed)
}
