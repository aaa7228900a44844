// Package immutable knows which fields of the built-in kinds the server does not let an update change. The typed
// resources take their replacements from this table. A manifest asks it where the server cannot make a dry run.
package immutable

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/openapi"
)

// Field is a field that an update cannot change, with all that is in it.
type Field struct {
	Path field.Path
	// Exact says that the server fills nothing in, so whatever is taken out of the field is a change too.
	Exact bool
	// NoDefault says that to take the whole field out is a change. Exact implies it.
	NoDefault bool
	// OnceSet says that an object without the field may still get it.
	OnceSet bool
	// Except lists the parts that may change, as dotted paths from the root without list indexes.
	Except []string
	// Unless reports whether the server may allow the change after all.
	Unless func(Update) bool
	// OptIn says that the field is immutable only in an object that has immutable: true.
	OptIn bool
}

func at(dotted string) (path field.Path) {
	for name := range strings.SplitSeq(dotted, ".") {
		path = append(path, name)
	}
	return path
}

func plain(dotted ...string) (fields []Field) {
	for _, path := range dotted {
		fields = append(fields, Field{Path: at(path)})
	}
	return fields
}

// WithSchema is Of, with the fields that a custom kind's schema guards.
func WithSchema(kind schema.GroupKind, known *openapi.Schema) []Field {
	fields := Of(kind)
	for _, path := range known.Immutable() {
		fields = append(fields, Field{Path: path, OnceSet: true})
	}
	return fields
}

// Of gives the immutable fields of a kind, apart from its name and namespace.
func Of(kind schema.GroupKind) []Field {
	selector := Field{Path: at("spec.selector"), Exact: true}
	switch kind.String() {
	case "ConfigMap":
		return optIn("data", "binaryData")
	case "Secret":
		return append(optIn("data"), plain("type")...)
	case "Pod":
		return []Field{{Path: at("spec"), Except: mutableInPod}}
	case "Service":
		return serviceFields()
	case "ResourceQuota":
		return []Field{{Path: at("spec.scopes"), Exact: true, Unless: hasSameScopes}}
	case "PersistentVolume":
		return volumeFields()
	case "PersistentVolumeClaim":
		return append(plain("spec.accessModes", "spec.dataSource", "spec.resources.limits", "spec.selector", "spec.volumeMode"),
			Field{Path: at("spec.storageClassName"), OnceSet: true}, Field{Path: at("spec.volumeName"), OnceSet: true})
	case "Deployment.apps", "DaemonSet.apps", "ReplicaSet.apps":
		return []Field{selector}
	case "StatefulSet.apps":
		return append(plain("spec.podManagementPolicy"), selector,
			Field{Path: at("spec.serviceName"), Exact: true}, Field{Path: at("spec.volumeClaimTemplates"), NoDefault: true})
	case "Job.batch":
		return jobFields()
	case "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io":
		return plain("roleRef")
	case "PriorityClass.scheduling.k8s.io":
		return plain("value", "preemptionPolicy")
	case "RuntimeClass.node.k8s.io":
		return plain("handler")
	case "EndpointSlice.discovery.k8s.io":
		return plain("addressType")
	case "IngressClass.networking.k8s.io":
		return plain("spec.controller")
	case "StorageClass.storage.k8s.io":
		return append(plain("provisioner", "reclaimPolicy", "volumeBindingMode"), Field{Path: at("parameters"), Exact: true})
	case "CSIDriver.storage.k8s.io":
		return plain("spec.attachRequired", "spec.volumeLifecycleModes")
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return plain("spec.scope", "spec.names.kind")
	}
	return nil
}

func optIn(content ...string) (fields []Field) {
	for _, name := range append(content, "immutable") {
		fields = append(fields, Field{Path: at(name), Exact: true, OptIn: true})
	}
	return fields
}

// mutableInPod includes what may change only in some ways, or only while the pod has scheduling gates.
var mutableInPod = []string{
	"spec.containers.image", "spec.initContainers.image", "spec.activeDeadlineSeconds", "spec.terminationGracePeriodSeconds",
	"spec.tolerations", "spec.schedulingGates", "spec.nodeSelector", "spec.affinity.nodeAffinity",
}

func jobFields() []Field {
	isSuspended := func(u Update) bool { return at("spec.suspend").Get(u.Live) == true }
	isIndexed := func(u Update) bool { return at("spec.completionMode").Get(u.Live) == "Indexed" }
	return append(plain("spec.completionMode", "spec.selector"),
		Field{Path: at("spec.backoffLimitPerIndex"), NoDefault: true},
		Field{Path: at("spec.managedBy"), NoDefault: true},
		Field{Path: at("spec.podFailurePolicy"), NoDefault: true},
		Field{Path: at("spec.successPolicy"), NoDefault: true},
		Field{Path: at("spec.completions"), Unless: isIndexed},
		// What a suspended Job's template may change grows from one release of Kubernetes to the next.
		Field{Path: at("spec.template"), Unless: isSuspended})
}

func serviceFields() []Field {
	// The server takes addresses and ports back, or hands them out, when the type changes.
	changesType := func(u Update) bool {
		wanted := at("spec.type").Get(u.Result)
		return wanted != nil && wanted != at("spec.type").Get(u.Live)
	}
	keepsFirstAddress := func(u Update) bool {
		first := field.Path{"spec", "clusterIPs", 0}
		wanted := first.Get(u.Result)
		return changesType(u) || wanted == nil || wanted == first.Get(u.Live)
	}
	leavesPortToServer := func(u Update) bool {
		return changesType(u) || at("spec.healthCheckNodePort").Get(u.Result) == int64(0)
	}
	return []Field{
		{Path: at("spec.clusterIP"), OnceSet: true, Unless: changesType},
		{Path: at("spec.clusterIPs"), OnceSet: true, Unless: keepsFirstAddress},
		{Path: at("spec.healthCheckNodePort"), OnceSet: true, Unless: leavesPortToServer},
		{Path: at("spec.loadBalancerClass"), Unless: changesType},
	}
}

func volumeFields() []Field {
	fields := []Field{
		{Path: at("spec.volumeMode")},
		{Path: at("spec.nodeAffinity"), OnceSet: true},
		{Path: at("spec.csi"), Except: []string{"spec.csi.controllerExpandSecretRef"}},
	}
	for _, source := range []string{
		"awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "fc", "flexVolume", "flocker", "gcePersistentDisk", "glusterfs",
		"hostPath", "iscsi", "local", "nfs", "photonPersistentDisk", "portworxVolume", "quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume",
	} {
		fields = append(fields, Field{Path: field.Path{"spec", source}})
	}
	return fields
}

// hasSameScopes compares as the server does, to which the order means nothing.
func hasSameScopes(u Update) bool {
	scopes := func(object map[string]any) sets.Set[string] {
		names, _, _ := unstructured.NestedStringSlice(object, "spec", "scopes")
		return sets.New(names...)
	}
	return scopes(u.Live).Equal(scopes(u.Result))
}
