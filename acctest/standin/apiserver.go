package standin

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// UserAgent marks, in an audit log, the requests that the stand-in makes for itself. A proxied request
// keeps its client's.
const UserAgent = "rancher-standin"

type resource = schema.GroupVersionResource

var (
	configMaps           = resource{Version: "v1", Resource: "configmaps"}
	namespaces           = resource{Version: "v1", Resource: "namespaces"}
	secrets              = resource{Version: "v1", Resource: "secrets"}
	serviceAccounts      = resource{Version: "v1", Resource: "serviceaccounts"}
	clusterRoles         = resource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"}
	clusterRoleBindings  = resource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterrolebindings"}
	roleBindings         = resource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "rolebindings"}
	provisioningClusters = resource{Group: "provisioning.cattle.io", Version: "v1", Resource: "clusters"}
	managementClusters   = resource{Group: "management.cattle.io", Version: "v3", Resource: "clusters"}
	registrationTokens   = resource{Group: "management.cattle.io", Version: "v3", Resource: "clusterregistrationtokens"}
	controlPlanes        = resource{Group: "rke.cattle.io", Version: "v1", Resource: "rkecontrolplanes"}
	harvesterConfigs     = resource{Group: "rke-machine-config.cattle.io", Version: "v1", Resource: "harvesterconfigs"}
)

// apiServer is a real API server, reached as its administrator unless it came from as.
type apiServer struct {
	url       *url.URL
	transport http.RoundTripper
	client    dynamic.Interface
}

func dial(config *rest.Config) (*apiServer, error) {
	address, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.UserAgent = UserAgent
	roundTripper, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	return newAPIServer(address, roundTripper), nil
}

func newAPIServer(address *url.URL, roundTripper http.RoundTripper) *apiServer {
	config := &rest.Config{Host: address.String(), QPS: -1, WarningHandler: rest.NoWarnings{}}
	client, err := dynamic.NewForConfigAndClient(config, &http.Client{Transport: roundTripper})
	if err != nil {
		panic(err) // only an address that does not parse can fail, and this one has
	}
	return &apiServer{url: address, transport: roundTripper, client: client}
}

func (s *apiServer) as(u User) *apiServer {
	return newAPIServer(s.url, transport.NewImpersonatingRoundTripper(u.identity(), s.transport))
}

// withBearer relies on the administrator being a bearer token too, which client-go does not put over another.
func (s *apiServer) withBearer(token string) *apiServer {
	return newAPIServer(s.url, transport.NewBearerAuthRoundTripper(token, s.transport))
}

func (s *apiServer) in(res resource, namespace string) dynamic.ResourceInterface {
	return s.client.Resource(res).Namespace(namespace)
}

func (s *apiServer) get(ctx context.Context, res resource, namespace, name string) (*unstructured.Unstructured, error) {
	return s.in(res, namespace).Get(ctx, name, metav1.GetOptions{})
}

func (s *apiServer) create(ctx context.Context, res resource, kind string, body object) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{Object: body}
	obj.SetGroupVersionKind(res.GroupVersion().WithKind(kind))
	return s.in(res, obj.GetNamespace()).Create(ctx, obj, metav1.CreateOptions{})
}

// ensure creates an object, or returns the one of that name as it is.
func (s *apiServer) ensure(ctx context.Context, res resource, kind string, body object) (*unstructured.Unstructured, error) {
	namespace, name := text(body, "metadata", "namespace"), text(body, "metadata", "name")
	obj, err := s.get(ctx, res, namespace, name)
	if apierrors.IsNotFound(err) {
		obj, err = s.create(ctx, res, kind, body)
	}
	if apierrors.IsAlreadyExists(err) {
		return s.get(ctx, res, namespace, name)
	}
	return obj, err
}

func (s *apiServer) ensureNamespace(ctx context.Context, name string) error {
	_, err := s.ensure(ctx, namespaces, "Namespace", object{"metadata": object{"name": name}})
	return err
}

func (s *apiServer) delete(ctx context.Context, res resource, namespace, name string) error {
	if err := s.in(res, namespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting %s %s: %w", res.Resource, name, err)
	}
	return nil
}

func field(obj object, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, path...)
	return value
}

func text(obj object, path ...string) string {
	value, _ := field(obj, path...).(string)
	return value
}

func entries(obj object, path ...string) []object {
	list, _ := field(obj, path...).([]any)
	var found []object
	for _, entry := range list {
		if entry, ok := entry.(object); ok {
			found = append(found, entry)
		}
	}
	return found
}

func secretData(secret *unstructured.Unstructured) map[string]string {
	data, _, _ := unstructured.NestedStringMap(secret.Object, "data")
	for key, encoded := range data {
		decoded, _ := base64.StdEncoding.DecodeString(encoded) // the API server encoded it
		data[key] = string(decoded)
	}
	return data
}
