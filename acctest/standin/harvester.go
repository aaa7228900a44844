package standin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

const (
	cloudProviderRole = "harvesterhci.io:cloudprovider"
	harvesterPath     = "/v1/harvester/kubeconfig"
)

// AddHarvester seeds an API server as Harvester's and imports it. The version, such as "v1.6.0", chooses
// how its kubeconfig endpoint behaves. Harvesters may share an API server, with each other and with Rancher.
func (r *Rancher) AddHarvester(ctx context.Context, name string, server *rest.Config, version string) (*Cluster, error) {
	if err := SeedHarvester(ctx, server); err != nil {
		return nil, err
	}
	c, err := r.AddCluster(ctx, ClusterSpec{
		Name: name, Server: server, Imported: true, Labels: map[string]string{"provider.cattle.io": "harvester"},
	})
	if err != nil {
		return nil, err
	}
	return c, c.StartHarvester(ctx, version)
}

// StartHarvester serves that release of Harvester's own API on a cluster that SeedHarvester has seeded.
func (c *Cluster) StartHarvester(ctx context.Context, version string) error {
	return c.change(ctx, func() { c.harvester, c.harvesterDown = version, false })
}

// StopHarvester takes Harvester's own API away, while its cluster stays connected.
func (c *Cluster) StopHarvester(ctx context.Context) error {
	return c.change(ctx, func() { c.harvesterDown = true })
}

// kubeconfigCall is one request to Harvester's endpoint, which acts under Harvester's own identity.
type kubeconfigCall struct {
	Namespace, ServiceAccountName, ClusterRoleName, OutputFormat string

	server   *apiServer
	version  string
	readOnly bool
}

// invalidContent is a failure that Harvester blames on the request.
type invalidContent struct{ error }

// harvesterKubeconfig answers as soon as there is a token, where Harvester takes at least a second.
func (r *Rancher) harvesterKubeconfig(w http.ResponseWriter, req *http.Request, l link) {
	call := kubeconfigCall{server: l.server, version: l.harvester}
	switch query := req.URL.Query(); {
	case req.Method == http.MethodPost:
		if err := json.NewDecoder(req.Body).Decode(&call); err != nil {
			call.fail(w, invalidContent{fmt.Errorf("fail to decode request: %w", err)})
			return
		}
	case req.Method == http.MethodGet && call.since("1.9"):
		call.readOnly = true
		call.Namespace, call.ServiceAccountName, call.OutputFormat = query.Get("namespace"), query.Get("serviceAccountName"), query.Get("outputFormat")
	default:
		reply(w, http.StatusNotFound, normanError(http.StatusNotFound, "NotFound", "no such schema"))
		return
	}
	config, token, err := call.run(req.Context())
	if err != nil {
		call.fail(w, err)
		return
	}
	r.rememberSecret(token)
	if call.since("1.9") && call.OutputFormat == "yaml" {
		cloudInit, _ := yaml.Marshal(object{"write_files": []object{{"path": "/etc/kubernetes/cloud-config", "content": config}}})
		replyText(w, http.StatusOK, string(cloudInit))
		return
	}
	reply(w, http.StatusOK, config)
}

func (k kubeconfigCall) since(v string) bool { return atLeast(k.version, v) }

func (k kubeconfigCall) fail(w http.ResponseWriter, err error) {
	invalid := errors.As(err, &invalidContent{})
	switch {
	case k.since("1.7") && invalid:
		replyText(w, http.StatusUnprocessableEntity, "InvalidBodyContent 422: "+err.Error())
	case k.since("1.7"):
		replyText(w, http.StatusInternalServerError, "ServerError 500: "+err.Error())
	case invalid:
		reply(w, http.StatusBadRequest, object{"errors": []string{err.Error()}})
	default:
		reply(w, http.StatusInternalServerError, object{"errors": []string{err.Error()}})
	}
}

func (k kubeconfigCall) run(ctx context.Context) (config, token string, err error) {
	if err := k.validate(ctx); err != nil {
		return "", "", invalidContent{err}
	}
	account, data, err := k.account(ctx)
	if err != nil && k.readOnly {
		return "", "", invalidContent{fmt.Errorf("fail to get serviceAccount: %w", err)}
	} else if err != nil {
		return "", "", invalidContent{fmt.Errorf("fail to create serviceAccount: %w", err)}
	}
	if err := k.bind(ctx, account, roleBindings, "RoleBinding", k.Namespace, cloudProviderRole); err != nil {
		return "", "", fmt.Errorf("fail to create roleBinding: %w", err)
	}
	if k.since("1.2.2") {
		if err := k.bind(ctx, account, clusterRoleBindings, "ClusterRoleBinding", "", "harvesterhci.io:csi-driver"); err != nil {
			return "", "", fmt.Errorf("fail to create clusterRoleBinding: %w", err)
		}
	}
	vip, err := k.server.get(ctx, configMaps, "harvester-system", "vip")
	if err != nil {
		return "", "", fmt.Errorf("failed to get server url: %w", err)
	}
	ip := text(vip.Object, "data", "ip")
	if net.ParseIP(ip) == nil {
		return "", "", fmt.Errorf("failed to get server url: invalid vip %s", ip)
	}
	config, err = kubeconfig("default", "https://"+ip+":6443", data["ca.crt"], data["token"], k.Namespace)
	return config, data["token"], err
}

func (k kubeconfigCall) validate(ctx context.Context) error {
	role := k.ClusterRoleName
	if k.since("1.9") {
		if role != "" && role != cloudProviderRole {
			return fmt.Errorf("clusterRole %s is not supported", role)
		}
		role = cloudProviderRole
	}
	if role == "" || k.Namespace == "" || k.ServiceAccountName == "" {
		return errors.New("fail to decode request: invalid request")
	}
	if _, err := k.server.get(ctx, clusterRoles, "", role); err != nil {
		return fmt.Errorf("clusterRole %s is not found: %w", role, err)
	}
	return nil
}

// obtain never repairs an object that exists.
func (k kubeconfigCall) obtain(ctx context.Context, res resource, kind string, body object) (*unstructured.Unstructured, error) {
	if k.readOnly {
		return k.server.get(ctx, res, text(body, "metadata", "namespace"), text(body, "metadata", "name"))
	}
	return k.server.ensure(ctx, res, kind, body)
}

func (k kubeconfigCall) account(ctx context.Context) (account *unstructured.Unstructured, data map[string]string, err error) {
	account, err = k.obtain(ctx, serviceAccounts, "ServiceAccount", object{"metadata": object{"namespace": k.Namespace, "name": k.ServiceAccountName}})
	if err != nil {
		return nil, nil, err
	}
	name := k.join(k.ServiceAccountName, "token")
	metadata := ownedBy(account, k.Namespace, name)
	metadata["annotations"] = object{
		"kubernetes.io/service-account.name": account.GetName(), "kubernetes.io/service-account.uid": string(account.GetUID()),
	}
	if _, err := k.obtain(ctx, secrets, "Secret", object{"metadata": metadata, "type": "kubernetes.io/service-account-token"}); err != nil {
		return nil, nil, err
	}
	err = wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		secret, err := k.server.get(ctx, secrets, k.Namespace, name)
		if err != nil {
			return false, err
		}
		data = secretData(secret)
		return data["token"] != "" && data["ca.crt"] != "", nil
	})
	if wait.Interrupted(err) {
		err = errors.New("timeout while waiting for secret")
	}
	return account, data, err
}

func (k kubeconfigCall) bind(ctx context.Context, account *unstructured.Unstructured, res resource, kind, namespace, role string) error {
	binding, err := k.obtain(ctx, res, kind, object{
		"metadata": ownedBy(account, namespace, k.join(k.Namespace, k.ServiceAccountName)),
		"roleRef":  object{"apiGroup": clusterRoles.Group, "kind": "ClusterRole", "name": role},
		"subjects": []any{object{"kind": "ServiceAccount", "namespace": k.Namespace, "name": k.ServiceAccountName}},
	})
	if err != nil {
		return err
	}
	if owners := binding.GetOwnerReferences(); k.readOnly && (len(owners) == 0 || owners[0].UID != account.GetUID()) {
		return fmt.Errorf("%s %s belongs to another service account", kind, binding.GetName())
	}
	return nil
}

func ownedBy(account *unstructured.Unstructured, namespace, name string) object {
	return object{"namespace": namespace, "name": name, "ownerReferences": []any{
		object{"apiVersion": "v1", "kind": "ServiceAccount", "name": account.GetName(), "uid": string(account.GetUID())},
	}}
}

// join makes a name, which from 1.9 is shortened to 63 characters.
func (k kubeconfigCall) join(first, second string) string {
	name := first + "-" + second
	if !k.since("1.9") || len(name) < 64 {
		return name
	}
	keep := 57
	if strings.ContainsAny(name[56:57], "-.") {
		keep = 56
	}
	return fmt.Sprintf("%s-%x", name[:keep], sha256.Sum256([]byte(name)))[:63]
}
