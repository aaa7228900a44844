package bundle

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

// clusterScoped are the built-in kinds that have no namespace. A plan needs to know them without a cluster.
var clusterScoped = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
	"ComponentStatus", "CustomResourceDefinition", "DeviceClass", "DeviceTaintRule", "FlowSchema", "IPAddress", "IngressClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node",
	"PersistentVolume", "PodSecurityPolicy", "PriorityClass", "PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass",
	"ServiceCIDR", "StorageClass", "StorageVersion", "StorageVersionMigration", "ValidatingAdmissionPolicy",
	"ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}

var (
	crdKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	jobKind       = schema.GroupKind{Group: "batch", Kind: "Job"}
)

func groupKind(ref kube.Ref) schema.GroupKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
}

// definedBy gives the kind that a manifest defines, if it is a CRD.
func definedBy(manifest map[string]any) (kind schema.GroupKind, isCRD bool) {
	kind.Group, _ = field.Path{"spec", "group"}.Get(manifest).(string)
	kind.Kind, _ = field.Path{"spec", "names", "kind"}.Get(manifest).(string)
	return kind, groupKind(apply.Spec{Object: manifest}.Ref()) == crdKind
}

// scopes says of each kind that the input defines whether it has namespaces.
type scopes map[schema.GroupKind]bool

func scopesOf(documents []source.Document) scopes {
	defined := scopes{}
	for _, given := range documents {
		if kind, isCRD := definedBy(given.Object); isCRD {
			defined[kind] = field.Path{"spec", "scope"}.Get(given.Object) != "Cluster"
		}
	}
	return defined
}

func (s scopes) isNamespaced(ref kube.Ref) (namespaced, isKnown bool) {
	kind := groupKind(ref)
	if kube.IsBuiltInGroup(kind.Group) {
		return !slices.Contains(clusterScoped, kind.Kind), true
	}
	namespaced, isKnown = s[kind]
	return namespaced, isKnown
}

// resolve takes the namespace from the items of other kinds that the cluster serves without one. It refuses a kind that no CRD
// can add.
func (in *input) resolve(ctx context.Context, client *kube.Client) error {
	hasNoNamespace := map[kube.Ref]bool{}
	for _, it := range in.all() {
		kind := kube.Ref{APIVersion: it.ref.APIVersion, Kind: it.ref.Kind}
		if _, isAsked := hasNoNamespace[kind]; !isAsked {
			resource, err := client.Resource(ctx, kind.APIVersion, kind.Kind)
			mayComeLater := kube.IsNotServed(err) && !kube.IsNeverServed(err)
			switch {
			case kube.IsNeverServed(err):
				return failure.New(failure.Refused, "%w (%s)", err, it.place)
			case err != nil && !mayComeLater && !failure.Of(err).ServerUp:
				return fmt.Errorf("%w (%s)", err, it.place)
			}
			hasNoNamespace[kind] = err == nil && !resource.Namespaced
		}
		if hasNoNamespace[kind] {
			it.ref.Namespace = ""
		}
	}
	return in.checkDuplicates()
}

// createNamespace makes the bundle's namespace if it is missing. It gets no mark, since others may come to use it.
func createNamespace(ctx context.Context, client *kube.Client, name Name) error {
	ref := kube.Core("Namespace", "", name.Namespace)
	return retry.OnLater(ctx, func() error {
		live, err := client.Get(ctx, ref)
		switch {
		case err == nil && live.GetDeletionTimestamp() != nil:
			return retry.Later(fmt.Errorf("cluster %q: an earlier %s is still being deleted", client.Name(), ref))
		case !failure.Is(err, failure.Gone) && !failure.Is(err, failure.Forbidden):
			return err
		}
		namespace := ref.Object()
		namespace.SetAnnotations(map[string]string{annotation: name.String()})
		if _, err = client.Create(ctx, namespace, kube.WriteOptions{}); apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	})
}
