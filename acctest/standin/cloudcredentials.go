package standin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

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
		if !isCloudCredential(&secret) {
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
	description := secret.GetAnnotations()["field.cattle.io/description"]
	if description != "" {
		view["description"] = description
	}
	for key, value := range secretData(secret) {
		driver, name, _ := strings.Cut(key, "-")
		if slices.Contains([]string{"kubeconfigContent", "secretKey", "password"}, name) {
			continue
		}
		if view[driver] == nil {
			view[driver] = object{}
		}
		view[driver].(object)[name] = value
	}
	return view
}

// isCloudCredential goes by the Secret's keys, whatever its type.
func isCloudCredential(secret *unstructured.Unstructured) bool {
	hasConfig := slices.ContainsFunc(slices.Collect(maps.Keys(secretData(secret))), func(key string) bool { return strings.Contains(key, "Config-") })
	return hasConfig && secret.GetNamespace() == credentialNamespace
}

// postCloudCredential is the route of the rancher2 provider.
func (r *Rancher) postCloudCredential(w http.ResponseWriter, req *http.Request, caller Token) {
	var body object
	_ = json.NewDecoder(req.Body).Decode(&body) // what is not JSON has no config
	data, annotations, labels := object{}, object{}, object{"cattle.io/creator": "norman"}
	for key, value := range body {
		fields, _ := value.(object)
		switch {
		case key == "annotations":
			maps.Copy(annotations, fields)
		case key == "labels":
			maps.Copy(labels, fields)
		case key == "name", key == "description":
			annotations["field.cattle.io/"+key] = value
		case strings.HasSuffix(key, "Config"):
			for name, value := range fields {
				data[key+"-"+name] = fmt.Sprint(value)
			}
		}
	}
	annotations[creatorAnnotation] = caller.user.ID
	secret := &unstructured.Unstructured{Object: object{
		"apiVersion": "v1", "kind": "Secret", "stringData": data,
		"metadata": object{"generateName": "cc-", "namespace": credentialNamespace, "labels": labels, "annotations": annotations},
	}}
	secret, err := r.world.local.as(caller.user).in(secrets, credentialNamespace).Create(req.Context(), secret, metav1.CreateOptions{FieldManager: rancherManager})
	if err == nil {
		err = r.grantCreator(req.Context(), r.world.local, caller.user, secret)
	}
	if err != nil {
		r.relay(w, err)
		return
	}
	r.SyncCredentialTokens(req.Context())
	r.replyNorman(w, http.StatusCreated, r.cloudCredentialView(secret))
}

// deleteCloudCredential refuses if any cluster or pool uses the credential, whoever may see that. It overlooks S3.
func (r *Rancher) deleteCloudCredential(w http.ResponseWriter, req *http.Request, caller Token) {
	ctx, id := req.Context(), req.PathValue("id")
	clusters, err := r.world.local.in(provisioningClusters, "").List(ctx, metav1.ListOptions{})
	if err != nil {
		r.relay(w, err)
		return
	}
	for _, cluster := range clusters.Items {
		spec, _ := cluster.Object["spec"].(object)
		usesIt := func(part object) bool { return part["cloudCredentialSecretName"] == id }
		if usesIt(spec) || slices.ContainsFunc(entries(spec, "rkeConfig", "machinePools"), usesIt) {
			r.refuse(w, http.StatusUnprocessableEntity, "InvalidAction", "Cloud credential is currently referenced by provisioning cluster "+cluster.GetName())
			return
		}
	}
	name := strings.TrimPrefix(id, credentialNamespace+":")
	if err := r.world.local.as(caller.user).in(secrets, credentialNamespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		r.relay(w, err)
		return
	}
	r.SyncCredentialTokens(ctx)
	r.replyNorman(w, http.StatusNoContent, nil)
}

// KubeconfigTokens lists the tokens of generateKubeconfig that nobody has revoked.
func (r *Rancher) KubeconfigTokens() []Token {
	return r.findTokens(func(t Token) bool { return t.kubeconfig && !t.Revoked })
}

// Age moves a token's creation back.
func (r *Rancher) Age(name string, by time.Duration) {
	r.changeToken(name, func(t *Token) { t.Created = t.Created.Add(-by) })
}

// SyncCredentialTokens does what Rancher does from 2.12: a kubeconfig's token in a Harvester credential loses its expiry, and
// goes when the credential no longer has it. It follows every write through this server, and no other.
func (r *Rancher) SyncCredentialTokens(ctx context.Context) {
	if !r.since("2.12") {
		return
	}
	tokens := r.KubeconfigTokens()
	client := r.world.local.in(secrets, credentialNamespace)
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return // the next write tries again
	}
	for _, token := range tokens {
		at := slices.IndexFunc(list.Items, func(secret unstructured.Unstructured) bool {
			return strings.Contains(secretData(&secret)[credentialPrefix+"kubeconfigContent"], token.bearer())
		})
		switch {
		case at < 0 && token.adoptedBy != "":
			r.revoke(token.Name)
		case at >= 0 && token.adoptedBy == "":
			secret := &list.Items[at]
			r.changeToken(token.Name, func(t *Token) { t.TTL, t.adoptedBy = 0, secret.GetName() })
			checksum := sha256.Sum256([]byte(secretData(secret)[credentialPrefix+"kubeconfigContent"]))
			patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"management.cattle.io/harvester-token-checksum": "%x"}}}`, checksum)
			_, _ = client.Patch(ctx, secret.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: rancherManager}) // it may be gone
		}
	}
}

// RevokeToken deletes a token, as its user or an administrator may.
func (r *Rancher) RevokeToken(name string) { r.revoke(name) }
