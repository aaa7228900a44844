// Package standin is a small Rancher and Harvester for tests and the demo: a TLS server on loopback in
// front of real API servers. It never ships in the provider.
//
// Clusters, registration tokens and cloud credentials are objects on the local API server, as they
// are in Rancher, and every proxied request is made under the caller's name, so RBAC is the real one.
// Tokens and settings live in memory. A test holds the replies to exchanges recorded from Rancher
// v2.15.0; older versions and Harvester follow their published source.
package standin

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
)

// Rancher is one running server.
type Rancher struct {
	URL    string // what api_url takes
	CACert string // what ca_certs takes
	Admin  User

	world    *world
	endWorld func() // nil in a fork
	server   *httptest.Server
	routes   http.Handler

	mu          sync.Mutex
	settings    map[string]string
	pageSize    int
	rightsDelay time.Duration
	agentWait   time.Duration
	users       map[string]User // by Username
	tokens      []*Token
	secrets     []string
	requests    []Request
	interceptor Interceptor
}

// Request is what the server remembers of a request.
type Request struct {
	Method, Path, Query, UserAgent string
}

// An Interceptor sees every request first. It may answer by itself, call next, or both.
type Interceptor func(w http.ResponseWriter, req *http.Request, next http.Handler)

// Start installs Rancher's CRDs on the API server that local administers, and serves v2.15.0 in front of it.
func Start(ctx context.Context, local *rest.Config) (*Rancher, error) {
	w, err := newWorld(ctx, local)
	if err != nil {
		return nil, err
	}
	r := serve(w)
	w.serverURL, w.caCert = r.URL, r.CACert
	err = r.registerWebhook(ctx)
	if err == nil {
		r.endWorld, err = w.startController(ctx)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Fork serves the same clusters and cloud credentials at another address, with its own users, tokens,
// settings, requests and interceptor. It costs next to nothing, so each test can have one.
func (r *Rancher) Fork() *Rancher { return serve(r.world) }

func serve(w *world) *Rancher {
	r := &Rancher{world: w, users: map[string]User{}, pageSize: 1000, rightsDelay: defaultRightsDelay}
	r.routes = r.newRoutes()
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(r.serveHTTP))
	r.server.EnableHTTP2 = true
	r.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.server.StartTLS()
	r.URL = r.server.URL
	r.CACert = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw}))
	r.settings = map[string]string{
		"agent-image":                          "rancher/rancher-agent:head",
		"auth-token-max-ttl-minutes":           "129600",
		"auth-user-session-ttl-minutes":        "960",
		"cacerts":                              r.CACert,
		"k8s-version":                          "",
		"kubeconfig-default-token-ttl-minutes": "43200",
		"server-url":                           r.URL,
		"server-version":                       "v2.15.0",
	}
	r.Admin = r.addUser(User{Username: "admin", ID: "user-" + randomName(5), admin: true})
	return r
}

// Close stops the server. Closing the one that Start returned also stops the controller of its forks.
func (r *Rancher) Close() {
	_ = r.server.Config.Close() // httptest would wait for open watches
	r.server.Close()
	if r.endWorld != nil {
		r.endWorld()
	}
}

// SetVersion makes the server behave as that release does, such as "v2.12.3".
func (r *Rancher) SetVersion(v string) { r.SetSetting("server-version", v) }

// SetSetting changes a setting, such as "auth-token-max-ttl-minutes".
func (r *Rancher) SetSetting(name, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settings[name] = value
}

// SetPageSize caps the pages of every /v3 collection.
func (r *Rancher) SetPageSize(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pageSize = n
}

// SetAgentWait sets how long the proxy holds a request for a cluster whose agent is down. Rancher holds it for about
// 30 seconds, and the default here is not to.
func (r *Rancher) SetAgentWait(wait time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.agentWait = wait
}

// Intercept puts i in front of the server, in place of any earlier one. Nil removes it.
func (r *Rancher) Intercept(i Interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.interceptor = i
}

// Requests lists the requests so far, oldest first.
func (r *Rancher) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Secrets lists, for the leak check, every password and token that this server has given out, Harvester's
// included. It leaves out the two that the rancher2 provider always stores: tokens that it has
// generateKubeconfig make, and Cluster.RegistrationToken.
func (r *Rancher) Secrets() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.secrets)
}

func (r *Rancher) rememberSecret(secret string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.secrets, secret) {
		r.secrets = append(r.secrets, secret)
	}
}

func (r *Rancher) setting(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.settings[name]
}

// since reports whether the server plays release v or a later one.
func (r *Rancher) since(v string) bool { return atLeast(r.setting("server-version"), v) }

func atLeast(have, want string) bool {
	return version.MustParseGeneric(have).AtLeast(version.MustParseGeneric(want))
}

func (r *Rancher) serveHTTP(w http.ResponseWriter, req *http.Request) {
	if req.URL.Path == webhookPath { // another program, in a real Rancher
		admitCluster(w, req)
		return
	}
	if req.URL.Path == specWebhookPath {
		r.admitSpec(w, req)
		return
	}
	r.mu.Lock()
	r.requests = append(r.requests, Request{req.Method, req.URL.Path, req.URL.RawQuery, req.UserAgent()})
	intercept := r.interceptor
	r.mu.Unlock()
	if intercept != nil {
		intercept(w, req, r.routes)
		return
	}
	r.routes.ServeHTTP(w, req)
}

func (r *Rancher) newRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ping", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "pong") })
	mux.HandleFunc("POST /v3-public/localProviders/local", r.login)
	mux.HandleFunc("POST /v1-public/login", r.from("2.13", r.login))
	mux.HandleFunc("POST /v1/logout", r.from("2.13", r.authenticated(r.logout)))
	mux.HandleFunc("GET /v3/settings/cacerts", func(w http.ResponseWriter, _ *http.Request) {
		r.replyNorman(w, http.StatusOK, r.settingView("cacerts"))
	})
	mux.HandleFunc("GET /system-agent-install.sh", r.installScript)
	mux.HandleFunc("POST /v3/connect/agent", r.join)

	for pattern, handler := range map[string]callerHandler{
		"GET /v3":                                r.normanSchemas,
		"GET /v3/schemas":                        r.normanSchemas,
		"GET /v3/settings":                       r.listSettings,
		"GET /v3/settings/{id}":                  r.getSetting,
		"GET /v3/tokens":                         r.v3Caller(r.listTokens),
		"POST /v3/tokens":                        r.v3Caller(r.postTokens),
		"GET /v3/tokens/{id}":                    r.v3Caller(r.getToken),
		"DELETE /v3/tokens/{id}":                 r.v3Caller(r.deleteToken),
		"GET /v3/clusters":                       r.listClusters,
		"GET /v3/clusters/{cluster}":             r.getCluster,
		"POST /v3/clusters/{cluster}":            r.generateKubeconfig,
		"GET /v3/clusterregistrationtokens/{id}": r.getRegistration,
		"GET /v3/users":                          r.administered(r.listUsers),
		"POST /v3/users":                         r.administered(r.createUser),
		"DELETE /v3/users/{id}":                  r.administered(r.deleteUser),
		"POST /v3/globalrolebindings":            r.administered(r.bindGlobalRole),
		"POST /v3/projects":                      r.administered(r.createProject),
		"DELETE /v3/projects/{id}":               r.administered(r.deleteProject),
		"POST /v3/projectroletemplatebindings":   r.administered(r.bindProjectRole),
		"GET /v3/cloudcredentials":               r.listCloudCredentials,
		"GET /v3/cloudcredentials/{id}":          r.getCloudCredential,
		"GET /v3/nodedrivers/{id}":               r.getNodeDriver,
		"POST /v3/cloudcredentials":              r.postCloudCredential,
		"DELETE /v3/cloudcredentials/{id}":       r.deleteCloudCredential,
	} {
		mux.HandleFunc(pattern, r.authenticated(handler))
	}

	mux.HandleFunc("/k8s/clusters/{cluster}/", r.proxy)
	mux.HandleFunc("GET /v1/{type}/{id...}", r.authenticated(func(w http.ResponseWriter, req *http.Request, caller Token) {
		r.steve(w, req, req.URL.Path, caller)
	}))
	mux.HandleFunc("/apis/ext.cattle.io/", r.extAPI)
	return mux
}

// from serves a route that arrived with release v.
func (r *Rancher) from(v string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if !r.since(v) {
			http.NotFound(w, req)
			return
		}
		next(w, req)
	}
}
