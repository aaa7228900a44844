package sandbox

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

var issued struct {
	sync.Mutex
	secrets []string
}

// Secrets returns every token and client key that the sandboxes of this process have handed out.
// The leak check looks for all of them.
func Secrets() []string {
	issued.Lock()
	defer issued.Unlock()
	return slices.Clone(issued.secrets)
}

func remember(secret string) string {
	issued.Lock()
	defer issued.Unlock()
	issued.secrets = append(issued.secrets, secret)
	return secret
}

func newToken() string { return remember(rand.Text()) }

// Config returns an administrator's configuration, without a rate limit.
func (s *Sandbox) Config() *rest.Config { return s.ConfigFor(s.Token) }

// ConfigFor returns the configuration for another token.
func (s *Sandbox) ConfigFor(token string) *rest.Config {
	return &rest.Config{Host: s.Host, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(s.CA)}, QPS: -1}
}

// Kubeconfig returns the text of a kubeconfig for token. Its context, cluster and user are named "sandbox".
func (s *Sandbox) Kubeconfig(token string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: sandbox
contexts:
- name: sandbox
  context: {cluster: sandbox, user: sandbox}
clusters:
- name: sandbox
  cluster:
    server: %s
    certificate-authority-data: %s
users:
- name: sandbox
  user:
    token: %q
`, s.Host, base64.StdEncoding.EncodeToString([]byte(s.CA)), token)
}

// ClientCertificate issues a certificate. The group "system:masters" makes an administrator.
func (s *Sandbox) ClientCertificate(t testing.TB, user string, groups ...string) KeyPair {
	t.Helper()
	pair, err := s.authority.clientPair(user, groups)
	if err != nil {
		t.Fatal(err)
	}
	remember(pair.Key)
	return pair
}

// A Rule grants verbs on resources of one API group.
type Rule struct {
	Namespace string // empty for the whole cluster
	Group     string
	Resources []string // such as "pods" or "pods/eviction"
	Verbs     []string
}

// A User is a service account with limited rights.
type User struct {
	Name  string // as RBAC and the audit log know it
	Token string
}

// User makes a user who may do only what the rules say.
func (s *Sandbox) User(t testing.TB, rules ...Rule) User {
	t.Helper()
	account := Name("user")
	s.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: %s}}", account))
	reply := s.must(t, http.MethodPost, "/api/v1/namespaces/default/serviceaccounts/"+account+"/token",
		map[string]any{"spec": map[string]any{"expirationSeconds": 24 * 60 * 60}})
	token, _, _ := unstructured.NestedString(reply.Object, "status", "token")
	user := User{Name: "system:serviceaccount:default:" + account, Token: remember(token)}
	s.Grant(t, user.Name, rules...)
	return user
}

// Grant gives a user more rights, and waits until the API server honours them.
func (s *Sandbox) Grant(t testing.TB, user string, rules ...Rule) {
	t.Helper()
	for _, rule := range rules {
		kind := "Role"
		if rule.Namespace == "" {
			kind = "ClusterRole"
		}
		s.Apply(t, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]s
metadata: {namespace: %[2]q, name: %[3]s}
rules: [{apiGroups: [%[4]q], resources: ["%[5]s"], verbs: ["%[6]s"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata: {namespace: %[2]q, name: %[3]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[3]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[7]q}]
`, kind, rule.Namespace, Name("grant"), rule.Group, strings.Join(rule.Resources, `","`), strings.Join(rule.Verbs, `","`), user))

		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				Eventually(t, "RBAC to allow "+verb+" on "+resource, func() bool { return s.allows(t, user, rule, verb, resource) })
			}
		}
	}
}

func (s *Sandbox) allows(t testing.TB, user string, rule Rule, verb, resource string) bool {
	t.Helper()
	resource, subresource, _ := strings.Cut(resource, "/")
	review := s.must(t, http.MethodPost, "/apis/authorization.k8s.io/v1/subjectaccessreviews", map[string]any{"spec": map[string]any{
		"user": user,
		"resourceAttributes": map[string]string{
			"namespace": rule.Namespace, "group": rule.Group, "resource": resource, "subresource": subresource, "verb": verb,
		},
	}})
	allowed, _, _ := unstructured.NestedBool(review.Object, "status", "allowed")
	return allowed
}
