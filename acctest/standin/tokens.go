package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Token is a token that the server has issued.
type Token struct {
	Name        string
	Description string
	Cluster     string // the scope, if any
	Created     time.Time
	TTL         time.Duration // after clamping
	Ext         bool          // of ext.cattle.io, not /v3
	Login       bool          // a login session
	Revoked     bool

	user       User
	secret     string
	given      bool   // an API key that a test was handed
	kubeconfig bool   // made by generateKubeconfig
	adoptedBy  string // the cloud credential's Secret with which it goes
}

// Issued lists every token that clients have asked for, logins included, oldest first. It leaves out
// users' API keys, and the tokens of generateKubeconfig, which the rancher2 provider leaves behind.
func (r *Rancher) Issued() []Token {
	return r.findTokens(func(t Token) bool { return !t.given && !t.kubeconfig })
}

// Tokens lists those of Issued that nobody has revoked. It is empty after a clean run.
func (r *Rancher) Tokens() []Token {
	return slices.DeleteFunc(r.Issued(), func(t Token) bool { return t.Revoked })
}

// Expire moves a token's creation back by its ttl.
func (r *Rancher) Expire(name string) {
	r.changeToken(name, func(t *Token) { t.Created = t.Created.Add(-t.TTL) })
}

func (r *Rancher) revoke(name string) { r.changeToken(name, func(t *Token) { t.Revoked = true }) }

func (r *Rancher) changeToken(name string, change func(*Token)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tokens {
		if t.Name == name {
			change(t)
		}
	}
}

func (r *Rancher) findTokens(match func(Token) bool) []Token {
	r.mu.Lock()
	defer r.mu.Unlock()
	var found []Token
	for _, t := range r.tokens {
		if match(*t) {
			found = append(found, *t)
		}
	}
	return found
}

// ownTokens lists the caller's unrevoked tokens of one API.
func (r *Rancher) ownTokens(caller Token, ext bool) []Token {
	return r.findTokens(func(t Token) bool { return t.user.ID == caller.user.ID && t.Ext == ext && !t.Revoked })
}

func (r *Rancher) ownToken(caller Token, ext bool, name string) (Token, bool) {
	for _, t := range r.ownTokens(caller, ext) {
		if t.Name == name {
			return t, true
		}
	}
	return Token{}, false
}

func (r *Rancher) issue(t Token) Token {
	t.Name, t.secret, t.Created = "token-"+randomName(5), randomName(54), time.Now()
	if t.kubeconfig {
		t.Name = "kubeconfig-" + t.user.ID + randomName(5)
	} else {
		r.rememberSecret(t.secret)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tokens = append(r.tokens, &t)
	return t
}

func (t Token) bearer() string {
	if t.Ext {
		return "ext/" + t.Name + ":" + t.secret
	}
	return t.Name + ":" + t.secret
}

func (t Token) expired() bool { return t.TTL > 0 && time.Since(t.Created) >= t.TTL }
func (t Token) alive() bool   { return !t.Revoked && !t.expired() }

func (r *Rancher) minutes(setting string) time.Duration {
	n, _ := strconv.Atoi(r.setting(setting)) // as in Rancher, anything else means no limit
	return time.Duration(n) * time.Minute
}

// clamp cuts a ttl in milliseconds to the maximum, silently. Zero asks for the maximum.
func (r *Rancher) clamp(milliseconds int64) time.Duration {
	limit := r.minutes("auth-token-max-ttl-minutes")
	if limit > 0 && (milliseconds <= 0 || milliseconds > limit.Milliseconds()) {
		return limit
	}
	return time.Duration(milliseconds) * time.Millisecond
}

// v3Caller guards /v3/tokens, which knows no ext token before 2.15.
func (r *Rancher) v3Caller(next callerHandler) callerHandler {
	return func(w http.ResponseWriter, req *http.Request, caller Token) {
		if caller.Ext && !r.since("2.15") {
			r.refuse(w, http.StatusUnauthorized, "Unauthorized", "failed to retrieve auth token")
			return
		}
		next(w, req, caller)
	}
}

func (r *Rancher) postTokens(w http.ResponseWriter, req *http.Request, caller Token) {
	if req.URL.Query().Get("action") == "logout" {
		r.logout(w, req, caller)
		return
	}
	var in struct {
		TTL                    int64
		Description, ClusterID string
	}
	if err := json.NewDecoder(req.Body).Decode(&in); err != nil {
		r.refuse(w, http.StatusUnprocessableEntity, "InvalidFormat", err.Error())
		return
	}
	t := r.issue(Token{user: caller.user, Description: in.Description, Cluster: in.ClusterID, TTL: r.clamp(in.TTL)})
	view := r.tokenView(t)
	view["token"] = t.bearer()
	r.replyNorman(w, http.StatusCreated, view)
}

func (r *Rancher) listTokens(w http.ResponseWriter, req *http.Request, caller Token) {
	var views []object
	for _, t := range r.ownTokens(caller, false) {
		views = append(views, r.tokenView(t))
	}
	r.replyCollection(w, req, "token", views)
}

func (r *Rancher) getToken(w http.ResponseWriter, req *http.Request, caller Token) {
	if t, ok := r.requestedToken(w, req, caller); ok {
		r.replyNorman(w, http.StatusOK, r.tokenView(t))
	}
}

func (r *Rancher) deleteToken(w http.ResponseWriter, req *http.Request, caller Token) {
	t, ok := r.requestedToken(w, req, caller)
	if !ok {
		return
	}
	if t.Login && t.Name == caller.Name {
		r.refuse(w, http.StatusBadRequest, "BadRequest", "Cannot delete token for current session. Use logout instead")
		return
	}
	r.revoke(t.Name)
	r.replyNorman(w, http.StatusNoContent, nil)
}

func (r *Rancher) requestedToken(w http.ResponseWriter, req *http.Request, caller Token) (Token, bool) {
	t, ok := r.ownToken(caller, false, req.PathValue("id"))
	if !ok {
		r.refuse(w, http.StatusNotFound, "NotFound", fmt.Sprintf("tokens.management.cattle.io %q not found", req.PathValue("id")))
	}
	return t, ok
}

func (r *Rancher) tokenView(t Token) object {
	view := r.normanView("token", t.Name, t.Created, object{
		"name": t.Name, "description": t.Description, "clusterId": nil, "userId": t.user.ID, "authProvider": "local",
		"ttl": t.TTL.Milliseconds(), "expiresAt": "", "expired": t.expired(), "enabled": true, "isDerived": !t.Login,
	})
	if t.Cluster != "" {
		view["clusterId"] = t.Cluster
	}
	return view
}
