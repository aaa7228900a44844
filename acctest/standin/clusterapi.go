package standin

import (
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func (r *Rancher) listClusters(w http.ResponseWriter, req *http.Request, caller Token) {
	list, err := r.world.local.in(managementClusters, "").List(req.Context(), metav1.ListOptions{})
	if err != nil {
		r.relay(w, err)
		return
	}
	var views []object
	for _, obj := range list.Items {
		if r.world.mayReach(req.Context(), caller.user, obj.GetName()) == nil {
			views = append(views, r.clusterView(&obj))
		}
	}
	r.replyCollection(w, req, "cluster", views)
}

func (r *Rancher) getCluster(w http.ResponseWriter, req *http.Request, caller Token) {
	obj, err := r.world.local.as(caller.user).get(req.Context(), managementClusters, "", req.PathValue("cluster"))
	if err != nil {
		r.relay(w, err)
		return
	}
	r.replyNorman(w, http.StatusOK, r.clusterView(obj))
}

func (r *Rancher) clusterView(obj *unstructured.Unstructured) object {
	id := obj.GetName()
	view := r.normanView("cluster", id, obj.GetCreationTimestamp().Time, object{
		"name":               text(obj.Object, "spec", "displayName"),
		"uuid":               obj.GetUID(),
		"labels":             obj.GetLabels(),
		"fleetWorkspaceName": text(obj.Object, "spec", "fleetWorkspaceName"),
		"provider":           text(obj.Object, "status", "provider"),
		"conditions":         entries(obj.Object, "status", "conditions"),
		"internal":           id == "local",
		"state":              "updating",
		"actions":            object{"generateKubeconfig": r.collectionURL("cluster") + "/" + id + "?action=generateKubeconfig"},
	})
	for _, condition := range entries(obj.Object, "status", "conditions") {
		if condition["type"] == "Ready" && condition["status"] != "Unknown" {
			view["state"] = map[any]string{"True": "active", "False": "unavailable"}[condition["status"]]
		}
	}
	if c := r.world.cluster(id); c != nil && !c.imported && r.since("2.15") {
		view["info"] = object{"provisioningClusterRef": object{
			"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "namespace": c.Namespace, "name": c.Name,
		}}
	}
	return view
}

// generateKubeconfig mints a long-lived token for every cluster, whichever one was asked for.
func (r *Rancher) generateKubeconfig(w http.ResponseWriter, req *http.Request, caller Token) {
	obj, err := r.world.local.as(caller.user).get(req.Context(), managementClusters, "", req.PathValue("cluster"))
	if err != nil {
		r.relay(w, err)
		return
	}
	if req.URL.Query().Get("action") != "generateKubeconfig" {
		r.refuse(w, http.StatusUnprocessableEntity, "InvalidAction", "Invalid action")
		return
	}
	t := r.issue(Token{user: caller.user, kubeconfig: true, TTL: r.minutes("kubeconfig-default-token-ttl-minutes")})
	if strings.Contains(req.UserAgent(), "terraform-provider-farrier") {
		r.rememberSecret(t.secret)
	}
	config, err := kubeconfig(text(obj.Object, "spec", "displayName"), r.URL+"/k8s/clusters/"+obj.GetName(), r.CACert, t.bearer(), "")
	if err != nil {
		r.relay(w, err)
		return
	}
	r.replyNorman(w, http.StatusOK, object{"baseType": "generateKubeConfigOutput", "type": "generateKubeConfigOutput", "config": config})
}

func kubeconfig(name, server, caCert, token, namespace string) (string, error) {
	config, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: []byte(caCert)}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
	return string(config), err
}
