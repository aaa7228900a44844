package standin

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// steveTypes are the types of Steve, Rancher's /v1 API, that the rancher2 provider needs for a cluster.
var steveTypes = map[string]resource{
	"provisioning.cattle.io.cluster":                   provisioningClusters,
	"rke-machine-config.cattle.io.harvesterconfig":     harvesterConfigs,
	"rke-machine-config.cattle.io.vmwarevsphereconfig": vsphereConfigs,
}

// steve serves /v1/<type>s[/<namespace>/<name>] of the local cluster.
func (r *Rancher) steve(w http.ResponseWriter, req *http.Request, path string, caller Token) {
	root := r.URL + "/k8s/clusters/local/v1"
	w.Header().Set("X-Api-Schemas", root+"/schemas")
	collection, id, _ := strings.Cut(strings.TrimPrefix(path, "/v1/"), "/")
	if path == "/v1" || collection == "schemas" {
		var schemas []object
		for name := range steveTypes {
			schemas = append(schemas, schemaView(name, root+"/"+name+"s"))
		}
		reply(w, http.StatusOK, object{"type": "collection", "resourceType": "schema", "data": schemas})
		return
	}
	kind := strings.TrimSuffix(collection, "s")
	res, ok := steveTypes[kind]
	if !ok {
		reply(w, http.StatusNotFound, normanError(http.StatusNotFound, "NotFound", "no such schema"))
		return
	}

	obj, code, err := steveCall(req, r.world.local.as(caller.user), res, id)
	if err == nil && res == provisioningClusters && req.Method != http.MethodGet {
		// The rancher2 provider would sleep five seconds if the controller had not caught up.
		_, err = r.world.reconcile(context.WithoutCancel(req.Context()), obj.GetNamespace(), obj.GetName())
	}
	if err == nil && req.Method == http.MethodPost {
		err = r.grantCreator(context.WithoutCancel(req.Context()), r.world.local, caller.user, obj)
	}
	if err != nil {
		status := statusOf(err)
		reply(w, int(status.Code), object{"type": "error", "status": status.Code, "code": status.Reason, "message": status.Message})
		return
	}
	id = obj.GetNamespace() + "/" + obj.GetName()
	self := root + "/" + collection + "/" + id
	obj.Object["id"], obj.Object["type"], obj.Object["links"] = id, kind, object{"self": self, "update": self, "remove": self}
	reply(w, code, obj.Object)
}

func steveCall(req *http.Request, server *apiServer, res resource, id string) (*unstructured.Unstructured, int, error) {
	ctx := req.Context()
	if req.Method == http.MethodGet || req.Method == http.MethodDelete {
		namespace, name, _ := strings.Cut(id, "/")
		obj, err := server.get(ctx, res, namespace, name)
		if err == nil && req.Method == http.MethodDelete {
			err = server.delete(ctx, res, namespace, name)
		}
		return obj, http.StatusOK, err
	}

	obj := &unstructured.Unstructured{}
	if err := json.NewDecoder(req.Body).Decode(obj); err != nil {
		return nil, 0, apierrors.NewBadRequest(err.Error())
	}
	for _, own := range []string{"id", "type", "links", "actions"} {
		delete(obj.Object, own)
	}
	if req.Method == http.MethodPost {
		obj, err := server.in(res, obj.GetNamespace()).Create(ctx, obj, metav1.CreateOptions{FieldManager: rancherManager})
		return obj, http.StatusCreated, err
	}
	obj, err := server.in(res, obj.GetNamespace()).Update(ctx, obj, metav1.UpdateOptions{FieldManager: rancherManager})
	return obj, http.StatusOK, err
}
