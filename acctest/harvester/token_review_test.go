package harvester_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kubeconfig"
	"terraform-provider-farrier/internal/task/harvester"
)

func TestAReviewThatCouldNotDecideWarnsAndNeverRotates(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	g := l.guest("prod", l.asAdmin)
	token := g.apply()
	answer := func(reason string) {
		l.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if !strings.HasSuffix(req.URL.Path, "/tokenreviews") {
				next.ServeHTTP(w, req)
				return
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"kind": "TokenReview", "status": map[string]string{"error": reason}})
		})
	}
	for _, reason := range []string{"[invalid bearer token, etcdserver: request timed out]", "context deadline exceeded", "the webhook failed on " + token} {
		answer(reason)
		expectUnchecked(t, g.expectDrift(false).Unchecked, strings.ReplaceAll(reason, token, "(hidden)"))
		if g.apply() != token {
			t.Fatalf("%q rotated the token", reason)
		}
	}
	answer("[invalid bearer token, Token has been invalidated, the webhook is away]")
	g.expectDrift(true, "token")
}

// The user cannot compare the token with its Secret, so the real API server's words alone decide.
func TestEachWayInWhichATokenDiesIsDrift(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	member := l.member()
	server.Grant(t, member.ID, reviewTokens)
	for account, kill := range map[string]func(account, token string) string{
		"resigned":  func(_, token string) string { return signedByARetiredKey(token) },
		"malformed": func(string, string) string { return "no-token-at-all" },
		"unstored": func(account, token string) string {
			server.Delete(t, "v1", "Secret", l.namespace, account+"-token")
			return token
		},
		"replaced": func(account, token string) string {
			setSecretValue(t, l.namespace, account+"-token", "token", signedByARetiredKey(token))
			return token
		},
		"deleted": func(account, token string) string {
			server.Delete(t, "v1", "ServiceAccount", l.namespace, account)
			return token
		},
	} {
		// Obtained without a review, whose answer the API server would repeat for ten seconds.
		l.refuseReviews()
		obtained, err := l.asAdmin().Obtain(t.Context(), l.request(account))
		must(t, err)
		l.Intercept(nil)
		obtained.Token = kill(account, obtained.Token)
		expectDead(t, account, obtained.Token)

		g := l.guest(account, func() harvester.Cluster { return l.proxied(member) })
		g.delivered.Text, err = obtained.Kubeconfig()
		must(t, err)
		g.expectDrift(true, "token")
	}
}

func TestAnImportedKubeconfigWithoutItsNamespaceIsDrift(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	pasted := l.obtain(l.asAdmin(), "prod")
	text, err := kubeconfig.Access{Name: "mine", Server: pasted.Server, CA: pasted.CA, Token: pasted.Token}.Text()
	must(t, err)
	g := l.guest("prod", l.asAdmin)
	g.state.Imported, g.delivered.Text = true, "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")
	g.expectDrift(true, "record", "namespace")
	if g.apply() != pasted.Token {
		t.Error("the token changed")
	}
}
