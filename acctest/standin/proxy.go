package standin

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// proxy serves /k8s/clusters/<id>/. Its failures are Rancher's own and look nothing like an API server's.
func (r *Rancher) proxy(w http.ResponseWriter, req *http.Request) {
	id := req.PathValue("cluster")
	path := strings.TrimPrefix(req.URL.Path, "/k8s/clusters/"+id)
	if path == "/v1" || strings.HasPrefix(path, "/v1/") {
		r.proxyV1(w, req, id, path)
		return
	}
	caller, ok := r.caller(req)
	if c := r.world.cluster(id); isJWT(req) && c != nil && c.link().accounts && c.link().connected() {
		forward(w, req, path, c.link().server.withBearer(bearerOf(req)))
		return
	}
	switch {
	case !ok && id == "local":
		replyStatus(w, apierrors.NewUnauthorized("Unauthorized"))
		return
	case !ok:
		mustAuthenticate(w)
		return
	case id == "local" && strings.HasPrefix(path, extPrefix):
		r.extAPI(w, req)
		return
	case id == "local": // open to every user: the API server alone decides
		forward(w, req, path, r.world.local.as(caller.user))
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
		agentDown(w)
	default:
		ctx, cancel := context.WithCancel(req.Context())
		defer cancel()
		defer context.AfterFunc(l.tunnel, cancel)()
		forward(w, req.WithContext(ctx), path, l.server.as(caller.user))
	}
}

// proxyV1 serves a cluster's own /v1 API. Rancher takes about 14 s to give up on an agent; this does not.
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
		replyText(w, http.StatusInternalServerError, "lost connection to cluster: failed to find Session for client stv-cluster-"+id)
	case path == "/v1/harvester/kubeconfig" && l.harvester != "":
		r.harvesterKubeconfig(w, req, l)
	case id == "local":
		r.steve(w, req, path, caller)
	default:
		reply(w, http.StatusNotFound, normanError(http.StatusNotFound, "NotFound", "no such schema"))
	}
}

func forward(w http.ResponseWriter, req *http.Request, path string, server *apiServer) {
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
		Transport:     server.transport,
		FlushInterval: -1, // watches stream
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { agentDown(w) },
	}).ServeHTTP(w, req)
}

func agentDown(w http.ResponseWriter) {
	replyText(w, http.StatusInternalServerError, "cluster agent disconnected")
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
