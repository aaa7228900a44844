package harvester

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

const (
	rbacGroup   = "rbac.authorization.k8s.io"
	rbacVersion = rbacGroup + "/v1"

	tokenType      = "kubernetes.io/service-account-token"
	nameAnnotation = "kubernetes.io/service-account.name"
	uidAnnotation  = "kubernetes.io/service-account.uid"
)

// The parts: the names of the four objects in drift and in the record.
const (
	accountPart            = "service_account"
	tokenPart              = "token"
	roleBindingPart        = "role_binding"
	clusterRoleBindingPart = "cluster_role_binding"
)

type condition int

const (
	healthy condition = iota
	missing
	// forbidden objects may not be read. Harvester's endpoint serves users who can see none of what it makes.
	forbidden
	// broken objects belong to an account of this name, but do not serve it or are about to be collected.
	broken
	// orphaned is a ClusterRoleBinding that has outlived its owner. It still serves a successor of the same name.
	orphaned
	// foreign objects have the name and belong to something else, as the bindings of a-b/c do for a/b-c.
	foreign
)

// objectStatus is one of the four objects, as it was read.
type objectStatus struct {
	part string
	ref  kube.Ref
	live *unstructured.Unstructured
	// role is what a binding must bind.
	role      string
	condition condition
}

func (o objectStatus) uid() types.UID { return types.UID(stringAt(o.live, "metadata", "uid")) }

func (o objectStatus) isBinding() bool { return o.role != "" }

// isOtherThan reports whether the object is known not to be the one with this uid.
func (o objectStatus) isOtherThan(uid types.UID) bool {
	return uid != "" && o.condition != forbidden && uid != o.uid()
}

func (o objectStatus) needsCreate() bool { return o.condition == missing || o.condition == broken }

// accountStatus is an account with one of its tokens and its bindings.
type accountStatus struct {
	account, token objectStatus
	bindings       []objectStatus
}

func (s accountStatus) dependents() []objectStatus {
	return append([]objectStatus{s.token}, s.bindings...)
}

func (s accountStatus) all() []objectStatus {
	return append([]objectStatus{s.account}, s.dependents()...)
}

func (s accountStatus) name() Account {
	return Account{Namespace: s.account.ref.Namespace, Name: s.account.ref.Name}
}

// find looks for an object under the first of the names that exists. A missing one gets the last.
func find(ctx context.Context, get getter, o objectStatus, names ...string) (objectStatus, error) {
	for _, o.ref.Name = range slices.Compact(names) {
		var err error
		o.live, err = get(ctx, o.ref)
		switch {
		case apierrors.IsForbidden(err):
			o.condition = forbidden
			return o, nil
		case !failure.Is(err, failure.Gone):
			return o, err
		}
	}
	o.condition = missing
	return o, nil
}

func findAccount(ctx context.Context, get getter, account Account) (objectStatus, error) {
	return find(ctx, get, objectStatus{part: accountPart, ref: account.ref()}, account.Name)
}

// readStatus reads what belongs to an account, with the token Secret of the given name.
func readStatus(ctx context.Context, get getter, account objectStatus, token string) (s accountStatus, err error) {
	s.account = account
	if s.token, err = s.findToken(ctx, get, token); err != nil {
		return s, err
	}
	name := s.name().bindingName()
	for _, binding := range []objectStatus{
		{part: roleBindingPart, role: CloudProviderRole, ref: kube.Ref{APIVersion: rbacVersion, Kind: "RoleBinding", Namespace: account.ref.Namespace}},
		{part: clusterRoleBindingPart, role: csiDriverRole, ref: kube.Ref{APIVersion: rbacVersion, Kind: "ClusterRoleBinding"}},
	} {
		if binding, err = find(ctx, get, binding, name, shortened(name)); err != nil {
			return s, err
		}
		if binding.live != nil {
			binding.condition = s.bindingCondition(binding)
		}
		s.bindings = append(s.bindings, binding)
	}
	return s, nil
}

func (s accountStatus) findToken(ctx context.Context, get getter, name string) (objectStatus, error) {
	names := []string{name}
	if name == s.name().standardToken() {
		names = append(names, shortened(name))
	}
	token, err := find(ctx, get, objectStatus{part: tokenPart, ref: kube.Core("Secret", s.account.ref.Namespace, "")}, names...)
	switch {
	case token.live == nil:
	case stringAt(token.live, "type") != tokenType, token.live.GetAnnotations()[nameAnnotation] != s.account.ref.Name:
		token.condition = foreign
	case s.account.isOtherThan(types.UID(token.live.GetAnnotations()[uidAnnotation])):
		token.condition = broken
	}
	return token, err
}

func (s accountStatus) bindingCondition(binding objectStatus) condition {
	subjects, _ := binding.live.Object["subjects"].([]any)
	serves := stringAt(binding.live, "roleRef", "name") == binding.role && slices.ContainsFunc(subjects, s.name().isSubject)
	owner := s.ownerOf(binding)
	switch {
	case !serves && owner == "":
		return foreign
	case !serves, s.account.isOtherThan(owner) && binding.part == roleBindingPart:
		return broken
	case s.account.isOtherThan(owner):
		return orphaned
	}
	return healthy
}

// isSubject reports whether an element of a binding's subjects names the account.
func (a Account) isSubject(element any) bool {
	fields, _ := element.(map[string]any)
	namespace, hasNamespace := fields["namespace"]
	isInNamespace := !hasNamespace || namespace == a.Namespace
	return fields["kind"] == "ServiceAccount" && fields["name"] == a.Name && isInNamespace
}

// ownerOf gives the uid in the owner reference that has the account's name, if there is one.
func (s accountStatus) ownerOf(o objectStatus) types.UID {
	for _, owner := range o.live.GetOwnerReferences() {
		if owner.Kind == "ServiceAccount" && owner.Name == s.account.ref.Name {
			return owner.UID
		}
	}
	return ""
}

// checkNameClash refuses to go on where Harvester would hand out a token that lacks its rights, or none.
func (c Cluster) checkNameClash(s accountStatus) error {
	for _, o := range s.dependents() {
		if o.condition == foreign {
			return fmt.Errorf("cluster %q: %s needs the name of %s, which belongs to something else; choose another service_account_name, or delete that object",
				c.Name(), s.account.ref, o.ref)
		}
	}
	return nil
}
