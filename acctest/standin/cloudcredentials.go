package standin

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	credentialNamespace = "cattle-global-data"
	credentialPrefix    = "harvestercredentialConfig-"
	// credentialType is that of a cloud credential that was written as a Secret, and not through /v3.
	credentialType = "provisioning.cattle.io/cloud-credential"
)

// AddCloudCredential adds a Harvester cloud credential of type "imported" and returns its id.
func (r *Rancher) AddCloudCredential(ctx context.Context, name string, harvester *Cluster) (string, error) {
	t := r.issue(Token{user: r.Admin, given: true})
	config, err := kubeconfig(name, r.URL+"/k8s/clusters/"+harvester.ID, r.CACert, t.bearer(), "")
	if err != nil {
		return "", err
	}
	return r.addCloudCredential(ctx, name, object{
		credentialPrefix + "clusterType":       "imported",
		credentialPrefix + "clusterId":         harvester.ID,
		credentialPrefix + "kubeconfigContent": config,
	})
}

// AddExternalCloudCredential adds one of type "external", which has a kubeconfig and no cluster id.
func (r *Rancher) AddExternalCloudCredential(ctx context.Context, name, kubeconfig string) (string, error) {
	return r.addCloudCredential(ctx, name, object{
		credentialPrefix + "clusterType":       "external",
		credentialPrefix + "kubeconfigContent": kubeconfig,
	})
}

func (r *Rancher) addCloudCredential(ctx context.Context, name string, data object) (string, error) {
	secret, err := r.world.local.create(ctx, secrets, "Secret", object{
		"metadata": object{
			"generateName": "cc-", "namespace": credentialNamespace,
			"labels":      object{"cattle.io/creator": "norman"},
			"annotations": object{"field.cattle.io/name": name, "field.cattle.io/creatorId": r.Admin.ID},
		},
		"stringData": data,
	})
	if err != nil {
		return "", fmt.Errorf("adding cloud credential %s: %w", name, err)
	}
	return credentialNamespace + ":" + secret.GetName(), nil
}

func (r *Rancher) getCloudCredential(w http.ResponseWriter, req *http.Request, caller Token) {
	name := strings.TrimPrefix(req.PathValue("id"), credentialNamespace+":")
	secret, err := r.world.local.as(caller.user).get(req.Context(), secrets, credentialNamespace, name)
	if err != nil {
		r.relay(w, err)
		return
	}
	r.replyNorman(w, http.StatusOK, r.cloudCredentialView(secret))
}

func (r *Rancher) listCloudCredentials(w http.ResponseWriter, req *http.Request, caller Token) {
	list, err := r.world.local.in(secrets, credentialNamespace).List(req.Context(), metav1.ListOptions{})
	if err != nil {
		r.relay(w, err)
		return
	}
	var views []object
	for _, secret := range list.Items {
		if secret.GetLabels()["cattle.io/creator"] != "norman" && secret.Object["type"] != credentialType {
			continue
		}
		if _, err := r.world.local.as(caller.user).get(req.Context(), secrets, credentialNamespace, secret.GetName()); err == nil {
			views = append(views, r.cloudCredentialView(&secret))
		}
	}
	r.replyCollection(w, req, "cloudCredential", views)
}

func (r *Rancher) cloudCredentialView(secret *unstructured.Unstructured) object {
	annotations := secret.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, "field.cattle.io/") })
	view := r.normanView("cloudCredential", credentialNamespace+":"+secret.GetName(), secret.GetCreationTimestamp().Time, object{
		"name": secret.GetAnnotations()["field.cattle.io/name"], "uuid": secret.GetUID(), "annotations": annotations,
	})
	if labels := secret.GetLabels(); len(labels) > 0 {
		view["labels"] = labels
	}
	config := object{}
	for key, value := range secretData(secret) {
		if name, ok := strings.CutPrefix(key, credentialPrefix); ok && name != "kubeconfigContent" {
			config[name] = value
		}
	}
	if len(config) > 0 {
		view["harvestercredentialConfig"] = config
	}
	return view
}
