package standin

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
)

// These routes let an administrator make users and projects as on a real Rancher, for the tests that run on both.

// administered lets only the administrator through, and decodes the request's body, if it has one.
func (r *Rancher) administered(next func(http.ResponseWriter, *http.Request, object)) callerHandler {
	return func(w http.ResponseWriter, req *http.Request, caller Token) {
		if !caller.user.admin {
			r.refuse(w, http.StatusForbidden, "Forbidden", "only the administrator may do this")
			return
		}
		var body object
		_ = json.NewDecoder(req.Body).Decode(&body)
		next(w, req, body)
	}
}

func (r *Rancher) createUser(w http.ResponseWriter, _ *http.Request, body object) {
	u := User{ID: "u-" + randomName(5), Username: text(body, "username"), Password: text(body, "password")}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.users[u.Username] = u
	r.replyNorman(w, http.StatusCreated, object{"type": "user", "id": u.ID})
}

func (r *Rancher) listUsers(w http.ResponseWriter, req *http.Request, _ object) {
	var views []object
	r.mu.Lock()
	for _, u := range r.users {
		views = append(views, object{"type": "user", "id": u.ID, "username": u.Username})
	}
	r.mu.Unlock()
	r.replyCollection(w, req, "user", views)
}

func (r *Rancher) deleteUser(w http.ResponseWriter, req *http.Request, _ object) {
	id := req.PathValue("id")
	for _, t := range r.findTokens(func(t Token) bool { return t.user.ID == id }) {
		r.revoke(t.Name)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.users, func(_ string, u User) bool { return u.ID == id })
	r.replyNorman(w, http.StatusNoContent, nil)
}

// bindGlobalRole knows the role "user". It counts for the logins that follow.
func (r *Rancher) bindGlobalRole(w http.ResponseWriter, _ *http.Request, body object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, u := range r.users {
		if u.ID == body["userId"] && body["globalRoleId"] == "user" {
			u.standard = true
			r.users[name] = u
		}
	}
	r.replyNorman(w, http.StatusCreated, object{"type": "globalRoleBinding", "id": "grb-" + randomName(5)})
}

// createProject only draws an id, since a project is nothing here but its owner's rights.
func (r *Rancher) createProject(w http.ResponseWriter, _ *http.Request, body object) {
	r.replyNorman(w, http.StatusCreated, object{"type": "project", "id": text(body, "clusterId") + ":p-" + randomName(5)})
}

func (r *Rancher) deleteProject(w http.ResponseWriter, _ *http.Request, _ object) {
	r.replyNorman(w, http.StatusNoContent, nil)
}

// bindProjectRole knows the role "project-owner".
func (r *Rancher) bindProjectRole(w http.ResponseWriter, req *http.Request, body object) {
	id, _, _ := strings.Cut(text(body, "projectId"), ":")
	c := r.world.cluster(id)
	if c == nil || body["roleTemplateId"] != "project-owner" {
		r.refuse(w, http.StatusUnprocessableEntity, "InvalidReference", "no such project or role")
		return
	}
	if _, err := c.GrantProject(req.Context(), User{ID: text(body, "userId")}); err != nil {
		r.relay(w, err)
		return
	}
	r.replyNorman(w, http.StatusCreated, object{"type": "projectRoleTemplateBinding", "id": "prtb-" + randomName(5)})
}
