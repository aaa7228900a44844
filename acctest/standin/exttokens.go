package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const extPrefix = "/apis/ext.cattle.io/v1"

var extTokens = schema.GroupResource{Group: "ext.cattle.io", Resource: "tokens"}

// extAPI plays the aggregated API ext.cattle.io, which arrived with 2.12.
func (r *Rancher) extAPI(w http.ResponseWriter, req *http.Request) {
	caller, ok := r.caller(req)
	if !ok {
		replyStatus(w, apierrors.NewUnauthorized("Unauthorized"))
		return
	}
	_, path, _ := strings.Cut(req.URL.Path, extPrefix)
	name, named := strings.CutPrefix(path, "/tokens/")
	switch {
	case !r.since("2.12"):
		http.NotFound(w, req)
	case path == "":
		reply(w, http.StatusOK, object{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "ext.cattle.io/v1", "resources": []object{
			{"name": "tokens", "kind": "Token", "namespaced": false, "verbs": []string{"create", "delete", "get", "list"}},
		}})
	case path == "/tokens" && req.Method == http.MethodPost:
		r.createExtToken(w, req, caller)
	case path == "/tokens":
		items := []object{}
		for _, t := range r.ownTokens(caller, true) {
			items = append(items, extTokenView(t))
		}
		reply(w, http.StatusOK, object{"kind": "TokenList", "apiVersion": "ext.cattle.io/v1", "metadata": object{}, "items": items})
	case named:
		t, ok := r.ownToken(caller, true, name)
		if !ok {
			replyStatus(w, apierrors.NewNotFound(extTokens, name))
			return
		}
		if req.Method == http.MethodDelete {
			r.revoke(name)
		}
		reply(w, http.StatusOK, extTokenView(t))
	default:
		http.NotFound(w, req)
	}
}

func (r *Rancher) createExtToken(w http.ResponseWriter, req *http.Request, caller Token) {
	var in struct {
		Spec struct {
			TTL                      int64
			Description, ClusterName string
		}
	}
	if err := json.NewDecoder(req.Body).Decode(&in); err != nil {
		replyStatus(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	scope := in.Spec.ClusterName
	if !r.since("2.13") {
		scope = "" // an unknown field, dropped without a word: the token is good for every cluster
	}
	if scope != "" {
		if r.world.cluster(scope) == nil {
			replyStatus(w, apierrors.NewBadRequest(fmt.Sprintf("cluster %s not found", scope)))
			return
		}
		if err := r.world.mayReach(req.Context(), caller.user, scope); err != nil {
			replyStatus(w, apierrors.NewForbidden(extTokens, "", fmt.Errorf("user %s is not allowed to access cluster %s", caller.user.ID, scope)))
			return
		}
	}
	t := r.issue(Token{user: caller.user, Ext: true, Description: in.Spec.Description, Cluster: scope, TTL: r.clamp(in.Spec.TTL)})
	view := extTokenView(t)
	status := view["status"].(object)
	status["value"] = t.secret
	if r.since("2.13") {
		status["bearerToken"] = t.bearer()
	}
	reply(w, http.StatusCreated, view)
}

func extTokenView(t Token) object {
	spec := object{"userID": t.user.ID, "ttl": t.TTL.Milliseconds(), "enabled": true}
	if t.Description != "" {
		spec["description"] = t.Description
	}
	if t.Cluster != "" {
		spec["clusterName"] = t.Cluster
	}
	return object{
		"kind": "Token", "apiVersion": "ext.cattle.io/v1",
		"metadata": object{"name": t.Name, "creationTimestamp": timestamp(t.Created)},
		"spec":     spec,
		"status":   object{"expired": t.expired(), "expiresAt": timestamp(t.Created.Add(t.TTL))},
	}
}
