package standin

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// proxy serves /k8s/clusters/<id>/. Its failures are Rancher's own and look nothing like an API server's.
func (r *Rancher) proxy(w http.ResponseWriter, req *http.Request) {
	id := req.PathValue("cluster")
	path := strings.TrimPrefix(req.URL.Path, "/k8s/clusters/"+id)
	if path == "/v1" || strings.HasPrefix(path, "/v1/") {
		r.proxyV1(w, req, id, path)
		return
	}
	if id == "local" {
		r.proxyLocal(w, req, path)
		return
	}
	if isJWT(req) {
		r.proxyAccount(w, req, id, path)
		return
	}
	caller, ok := r.caller(req)
	if !ok {
		mustAuthenticate(w)
		return
	}
	if err := r.world.mayReach(req.Context(), caller.user, id); err != nil {
		routerError(w, http.StatusForbidden, "Forbidden", err.Error())
		return
	}
	c := r.world.cluster(id)
	if c == nil {
		routerError(w, http.StatusNotFound, "NotFound", apierrors.NewNotFound(managementClusters.GroupResource(), id).Error())
		return
	}
	switch l := c.link(); {
	case l.server == nil:
		routerError(w, http.StatusServiceUnavailable, "ClusterUnavailable", "cluster not provisioned")
	case !l.connected():
		r.awaitAgent(req)
		agentDown(w)
	default:
		ctx, cancel := context.WithCancel(req.Context())
		defer cancel()
		defer context.AfterFunc(l.tunnel, cancel)()
		r.forwardAs(w, req.WithContext(ctx), path, l.server, caller.user.inside(c))
	}
}

// proxyLocal is open to every user and service account: the API server alone decides. Only Kubernetes' own APIs reach it.
func (r *Rancher) proxyLocal(w http.ResponseWriter, req *http.Request, path string) {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	switch caller, ok := r.caller(req); {
	case path == "/healthz":
		replyText(w, http.StatusOK, "ok")
	case !slices.Contains([]string{"api", "apis", "openapi", "version"}, first):
		http.NotFound(w, req)
	case isJWT(req):
		forward(w, req, path, r.world.local.withBearer(bearerOf(req)), nil)
	case !ok:
		replyStatus(w, apierrors.NewUnauthorized("Unauthorized"))
	case strings.HasPrefix(path, "/apis/management.cattle.io/v3/clusters") && r.world.mayReach(req.Context(), caller.user, "local") != nil:
		w.WriteHeader(http.StatusForbidden) // whatever RBAC allows
	case strings.HasPrefix(path, extPrefix):
		r.extAPI(w, req)
	default:
		r.forwardAs(w, req, path, r.world.local, caller.user)
		if req.Method != http.MethodGet && strings.Contains(path, "/"+credentialNamespace+"/secrets") {
			r.SyncCredentialTokens(context.WithoutCancel(req.Context()))
		}
	}
}

// proxyAccount serves a service account's token.
func (r *Rancher) proxyAccount(w http.ResponseWriter, req *http.Request, id, path string) {
	var l link
	if c := r.world.cluster(id); c != nil {
		l = c.link()
	}
	if !l.accounts || !l.connected() {
		routerError(w, http.StatusForbidden, "Forbidden", unauthenticated(id).Error())
		return
	}
	forward(w, req, path, l.server.withBearer(bearerOf(req)), nil)
}

func (r *Rancher) awaitAgent(req *http.Request) {
	r.mu.Lock()
	wait := r.agentWait
	r.mu.Unlock()
	select {
	case <-req.Context().Done():
	case <-time.After(wait):
	}
}

// forwardAs makes the request as u, who gets a creator's rights to what it creates.
func (r *Rancher) forwardAs(w http.ResponseWriter, req *http.Request, path string, server *apiServer, u User) {
	forward(w, req, path, server.as(u), func(reply *http.Response) error {
		if u.admin || reply.StatusCode != http.StatusCreated || req.URL.Query().Has("dryRun") {
			return nil
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if err != nil {
			return err
		}
		reply.Body = io.NopCloser(bytes.NewReader(body))
		var created unstructured.Unstructured
		_ = created.UnmarshalJSON(body) // what is not JSON has no kind, and brings no rights
		return r.grantCreator(context.WithoutCancel(req.Context()), server, u, &created)
	})
}

// proxyV1 serves a cluster's own /v1 API.
func (r *Rancher) proxyV1(w http.ResponseWriter, req *http.Request, id, path string) {
	caller, ok := r.caller(req)
	if !ok || id != "local" && r.world.mayReach(req.Context(), caller.user, id) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var l link
	if c := r.world.cluster(id); c != nil {
		l = c.link()
	}
	switch {
	case !l.connected():
		r.awaitAgent(req)
		replyText(w, http.StatusInternalServerError, "lost connection to cluster: failed to find Session for client stv-cluster-"+id)
	case path == harvesterPath && l.harvester == "":
		w.WriteHeader(http.StatusNotFound)
	case path == harvesterPath && l.harvesterDown:
		replyText(w, http.StatusServiceUnavailable, "Handler disconnected\n")
	case path == harvesterPath:
		r.harvesterKubeconfig(w, req, l)
	case id == "local":
		r.steve(w, req, path, caller)
	default:
		reply(w, http.StatusNotFound, normanError(http.StatusNotFound, "NotFound", "no such schema"))
	}
}

func forward(w http.ResponseWriter, req *http.Request, path string, server *apiServer, onReply func(*http.Response) error) {
	// An API server refuses before it reads the body. The client then stops sending, and the proxy would wait for the rest.
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	(&httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Path, p.Out.URL.RawPath = path, ""
			p.SetURL(server.url)
			for name := range p.Out.Header {
				if name == "Authorization" || strings.HasPrefix(name, "Impersonate-") {
					p.Out.Header.Del(name)
				}
			}
		},
		Transport:      server.transport,
		ModifyResponse: onReply,
		FlushInterval:  -1, // watches stream
		ErrorLog:       log.New(io.Discard, "", 0),
		ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, _ error) { agentDown(w) },
	}).ServeHTTP(w, req)
}

func agentDown(w http.ResponseWriter) {
	replyText(w, http.StatusInternalServerError, "error trying to reach service: cluster agent disconnected")
}

func routerError(w http.ResponseWriter, status int, code, message string) {
	body, _ := json.Marshal(object{"Code": object{"Code": code, "Status": status}, "Message": message, "Cause": nil, "FieldName": ""})
	replyText(w, status, string(body))
}

func replyText(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
