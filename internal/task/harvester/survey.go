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
	sound condition = iota
	missing
	// hidden objects may not be read. Harvester's endpoint serves users who can see none of what it makes.
	hidden
	// broken objects belong to an account of this name, but do not serve it or are about to be collected.
	broken
	// orphaned is a ClusterRoleBinding that has outlived its owner. It still serves a successor of the same name.
	orphaned
	// foreign objects have the name and belong to something else, as the bindings of a-b/c do for a/b-c.
	foreign
)

// piece is one of the four objects, as it was read.
type piece struct {
	part string
	ref  kube.Ref
	live *unstructured.Unstructured
	// role is what a binding must bind.
	role      string
	condition condition
}

func (p piece) uid() types.UID { return types.UID(text(p.live, "metadata", "uid")) }

func (p piece) isBinding() bool { return p.role != "" }

// isOtherThan reports whether the object is known not to be the one with this uid.
func (p piece) isOtherThan(uid types.UID) bool {
	return uid != "" && p.condition != hidden && uid != p.uid()
}

func (p piece) lacking() bool { return p.condition == missing || p.condition == broken }

// survey is an account with one of its tokens and its bindings.
type survey struct {
	account, token piece
	bindings       []piece
}

func (s survey) dependents() []piece { return append([]piece{s.token}, s.bindings...) }

func (s survey) all() []piece { return append([]piece{s.account}, s.dependents()...) }

func (s survey) name() Account {
	return Account{Namespace: s.account.ref.Namespace, Name: s.account.ref.Name}
}

// find looks for an object under the first of the names that exists. A missing one gets the last.
func find(ctx context.Context, get getter, p piece, names ...string) (piece, error) {
	for _, p.ref.Name = range slices.Compact(names) {
		var err error
		p.live, err = get(ctx, p.ref)
		switch {
		case apierrors.IsForbidden(err):
			p.condition = hidden
			return p, nil
		case !failure.Is(err, failure.Gone):
			return p, err
		}
	}
	p.condition = missing
	return p, nil
}

func findAccount(ctx context.Context, get getter, account Account) (piece, error) {
	return find(ctx, get, piece{part: accountPart, ref: account.ref()}, account.Name)
}

// takeSurvey reads what belongs to an account, with the token Secret of the given name.
func takeSurvey(ctx context.Context, get getter, account piece, token string) (s survey, err error) {
	s.account = account
	if s.token, err = s.findToken(ctx, get, token); err != nil {
		return s, err
	}
	name := s.name().bindingName()
	for _, binding := range []piece{
		{part: roleBindingPart, role: CloudProviderRole, ref: kube.Ref{APIVersion: rbacVersion, Kind: "RoleBinding", Namespace: account.ref.Namespace}},
		{part: clusterRoleBindingPart, role: csiDriverRole, ref: kube.Ref{APIVersion: rbacVersion, Kind: "ClusterRoleBinding"}},
	} {
		if binding, err = find(ctx, get, binding, name, shortened(name)); err != nil {
			return s, err
		}
		if binding.live != nil {
			binding.condition = s.judgeBinding(binding)
		}
		s.bindings = append(s.bindings, binding)
	}
	return s, nil
}

func (s survey) findToken(ctx context.Context, get getter, name string) (piece, error) {
	names := []string{name}
	if name == s.name().standardToken() {
		names = append(names, shortened(name))
	}
	token, err := find(ctx, get, piece{part: tokenPart, ref: kube.Core("Secret", s.account.ref.Namespace, "")}, names...)
	switch {
	case token.live == nil:
	case text(token.live, "type") != tokenType, token.live.GetAnnotations()[nameAnnotation] != s.account.ref.Name:
		token.condition = foreign
	case s.account.isOtherThan(types.UID(token.live.GetAnnotations()[uidAnnotation])):
		token.condition = broken
	}
	return token, err
}

func (s survey) judgeBinding(binding piece) condition {
	subjects, _ := binding.live.Object["subjects"].([]any)
	serves := text(binding.live, "roleRef", "name") == binding.role && slices.ContainsFunc(subjects, s.name().isSubject)
	owner := s.ownerOf(binding)
	switch {
	case !serves && owner == "":
		return foreign
	case !serves, s.account.isOtherThan(owner) && binding.part == roleBindingPart:
		return broken
	case s.account.isOtherThan(owner):
		return orphaned
	}
	return sound
}

// isSubject reports whether an element of a binding's subjects names the account.
func (a Account) isSubject(element any) bool {
	fields, _ := element.(map[string]any)
	namespace, hasNamespace := fields["namespace"]
	isInNamespace := !hasNamespace || namespace == a.Namespace
	return fields["kind"] == "ServiceAccount" && fields["name"] == a.Name && isInNamespace
}

// ownerOf gives the uid in the owner reference that has the account's name, if there is one.
func (s survey) ownerOf(p piece) types.UID {
	for _, owner := range p.live.GetOwnerReferences() {
		if owner.Kind == "ServiceAccount" && owner.Name == s.account.ref.Name {
			return owner.UID
		}
	}
	return ""
}

// collision refuses to go on where Harvester would hand out a token that lacks its rights, or none.
func (c Cluster) collision(s survey) error {
	for _, p := range s.dependents() {
		if p.condition == foreign {
			return fmt.Errorf("cluster %q: %s needs the name of %s, which belongs to something else; choose another service_account_name, or delete that object",
				c.Name(), s.account.ref, p.ref)
		}
	}
	return nil
}
