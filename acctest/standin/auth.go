package standin

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/transport"
)

// User is an account. Its API key never expires.
type User struct {
	ID       string // the name under which API servers see it
	Username string
	Password string
	Token    string // what token_key takes

	admin, standard bool
	grants          []grant // those that hold during one request
}

// NewStandardUser adds a user who may create clusters, machine configs and some Secrets, and gets a creator's rights.
// Cluster.Grant, or a binding to User.ID on an API server, gives more.
func (r *Rancher) NewStandardUser() User {
	name := randomName(5)
	return r.addUser(User{Username: "standard-" + name, ID: "u-" + name, standard: true})
}

// NewBaseUser adds a user with the global role User-Base, who may log in and create nothing.
func (r *Rancher) NewBaseUser() User {
	name := randomName(5)
	return r.addUser(User{Username: "base-" + name, ID: "u-" + name})
}

// NewExtKey gives u an API key of the ext.cattle.io kind, which never expires either.
func (r *Rancher) NewExtKey(u User) string {
	return r.issue(Token{user: u, Ext: true, given: true}).bearer()
}

func (r *Rancher) addUser(u User) User {
	u.Password = randomName(24)
	u.Token = r.issue(Token{user: u, given: true}).bearer()
	r.rememberSecret(u.Password)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.users[u.Username] = u
	return u
}

func (u User) identity() transport.ImpersonationConfig {
	groups := []string{"system:authenticated", "system:cattle:authenticated"}
	if u.admin {
		groups = append(groups, "system:masters")
	}
	if u.standard {
		groups = append(groups, standardUsers)
	}
	for _, g := range u.grants {
		groups = append(groups, g.group)
	}
	return transport.ImpersonationConfig{UserName: u.ID, Groups: groups}
}

// caller finds the live token that req carries. A scoped token counts only under its cluster's routes.
func (r *Rancher) caller(req *http.Request) (Token, bool) {
	bearer := bearerOf(req)
	for _, t := range r.findTokens(Token.alive) {
		if t.bearer() == bearer {
			t.user = r.world.withGrants(req.Context(), t.user)
			return t, t.Cluster == "" || t.Cluster == req.PathValue("cluster")
		}
	}
	return Token{}, false
}

func bearerOf(req *http.Request) string {
	if name, secret, ok := req.BasicAuth(); ok {
		return name + ":" + secret
	}
	return strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
}

func isJWT(req *http.Request) bool { return strings.Count(bearerOf(req), ".") == 2 }

type callerHandler func(w http.ResponseWriter, req *http.Request, caller Token)

func (r *Rancher) authenticated(next callerHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		caller, ok := r.caller(req)
		if !ok {
			mustAuthenticate(w)
			return
		}
		next(w, req, caller)
	}
}

// mustAuthenticate is the one error whose status is a string.
func mustAuthenticate(w http.ResponseWriter) {
	reply(w, http.StatusUnauthorized, object{"type": "error", "status": "401", "message": "Unauthorized 401: must authenticate"})
}

func (r *Rancher) login(w http.ResponseWriter, req *http.Request) {
	var in struct{ Username, Password, Description string }
	err := json.NewDecoder(req.Body).Decode(&in)
	r.mu.Lock()
	u, known := r.users[in.Username]
	r.mu.Unlock()
	if err != nil || !known || u.Password != in.Password {
		reply(w, http.StatusUnauthorized, normanError(http.StatusUnauthorized, "Unauthorized", "authentication failed"))
		return
	}
	t := r.issue(Token{user: u, Login: true, Description: in.Description, TTL: r.minutes("auth-user-session-ttl-minutes")})
	reply(w, http.StatusCreated, object{
		"baseType": "token", "type": "token", "id": t.Name, "token": t.bearer(), "expiresAt": timestamp(t.Created.Add(t.TTL)),
	})
}

// logout deletes whatever token called it, an API key too.
func (r *Rancher) logout(w http.ResponseWriter, _ *http.Request, caller Token) {
	r.revoke(caller.Name)
	reply(w, http.StatusOK, nil)
}

func randomName(length int) string {
	return strings.ToLower(rand.Text() + rand.Text() + rand.Text())[:length]
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
