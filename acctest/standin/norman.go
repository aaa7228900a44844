package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type object = map[string]any

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	if body != nil {
		_ = json.NewEncoder(w).Encode(body) // the client may have left
	}
}

// statusOf gives an API server's error as it was sent, and any other as a 500.
func statusOf(err error) metav1.Status {
	var known apierrors.APIStatus
	if !errors.As(err, &known) {
		known = apierrors.NewInternalError(err)
	}
	status := known.Status()
	status.Kind, status.APIVersion = "Status", "v1"
	return status
}

func replyStatus(w http.ResponseWriter, err error) {
	status := statusOf(err)
	reply(w, int(status.Code), status)
}

// replyNorman answers in the manner of Norman, the framework behind /v3.
func (r *Rancher) replyNorman(w http.ResponseWriter, code int, body any) {
	w.Header().Set("X-Api-Schemas", r.URL+"/v3/schemas")
	reply(w, code, body)
}

func normanError(status int, code, message string) object {
	return object{"baseType": "error", "type": "error", "status": status, "code": code, "message": message}
}

func (r *Rancher) refuse(w http.ResponseWriter, status int, code, message string) {
	r.replyNorman(w, status, normanError(status, code, message))
}

// relay words the local API server's error as Norman does.
func (r *Rancher) relay(w http.ResponseWriter, err error) {
	status := statusOf(err)
	r.refuse(w, int(status.Code), string(status.Reason), status.Message)
}

func (r *Rancher) collectionURL(kind string) string {
	return r.URL + "/v3/" + strings.ToLower(kind) + "s"
}

// normanView adds to fields what every /v3 resource has.
func (r *Rancher) normanView(kind, id string, created time.Time, fields object) object {
	self := r.collectionURL(kind) + "/" + id
	maps.Copy(fields, object{
		"id": id, "type": kind, "baseType": kind, "created": timestamp(created), "links": object{"self": self, "remove": self},
	})
	return fields
}

// replyCollection filters by the query's fields and answers with one page.
func (r *Rancher) replyCollection(w http.ResponseWriter, req *http.Request, kind string, all []object) {
	query := req.URL.Query()
	page := []object{}
	for _, item := range all {
		matches := true
		for field := range query {
			if value, ok := item[field].(string); ok && !slices.Contains(query[field], value) {
				matches = false
			}
		}
		if matches {
			page = append(page, item)
		}
	}
	id := func(item object) string { return item["id"].(string) }
	slices.SortFunc(page, func(a, b object) int { return strings.Compare(id(a), id(b)) })

	r.mu.Lock()
	limit := r.pageSize
	r.mu.Unlock()
	if asked, err := strconv.Atoi(query.Get("limit")); err == nil && asked > 0 {
		limit = min(limit, asked)
	}
	pagination := object{"limit": limit, "total": len(page)}
	// As in Norman, a marker that is no longer there leads back to the start.
	page = page[max(0, slices.IndexFunc(page, func(item object) bool { return id(item) == query.Get("marker") })):]
	if len(page) > limit {
		query.Set("marker", id(page[limit]))
		pagination["next"], pagination["partial"] = r.collectionURL(kind)+"?"+query.Encode(), true
		page = page[:limit]
	}
	r.replyNorman(w, http.StatusOK, object{
		"type": "collection", "resourceType": kind, "links": object{"self": r.collectionURL(kind)}, "pagination": pagination, "data": page,
	})
}

// schemaView tells Norman's client, which the rancher2 provider uses, where a type lives.
func schemaView(id, collection string) object {
	return object{
		"id": id, "type": "schema", "links": object{"collection": collection},
		"collectionMethods": []string{http.MethodGet, http.MethodPost},
		"resourceMethods":   []string{http.MethodGet, http.MethodPut, http.MethodDelete},
	}
}

func (r *Rancher) normanSchemas(w http.ResponseWriter, _ *http.Request, _ Token) {
	var schemas []object
	for _, kind := range []string{"cloudCredential", "cluster", "clusterRegistrationToken", "nodeDriver", "setting", "token"} {
		schemas = append(schemas, schemaView(kind, r.collectionURL(kind)))
	}
	r.replyNorman(w, http.StatusOK, object{"type": "collection", "resourceType": "schema", "data": schemas})
}

func (r *Rancher) settingNames() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.settings))
}

func (r *Rancher) settingView(name string) object {
	return r.normanView("setting", name, r.world.started, object{"name": name, "value": r.setting(name)})
}

func (r *Rancher) listSettings(w http.ResponseWriter, req *http.Request, _ Token) {
	var views []object
	for _, name := range r.settingNames() {
		views = append(views, r.settingView(name))
	}
	r.replyCollection(w, req, "setting", views)
}

func (r *Rancher) getSetting(w http.ResponseWriter, req *http.Request, _ Token) {
	name := req.PathValue("id")
	if !slices.Contains(r.settingNames(), name) {
		r.refuse(w, http.StatusNotFound, "NotFound", fmt.Sprintf("settings.management.cattle.io %q not found", name))
		return
	}
	r.replyNorman(w, http.StatusOK, r.settingView(name))
}
