package access_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/task/access"
)

func TestEveryReleaseGivesOneScopedTokenThatWorksUntilRevoked(t *testing.T) {
	for _, tc := range []struct {
		version         string
		extKey, wantExt bool
	}{
		{version: "v2.8.5"}, {version: "v2.12.3"}, {version: "v2.13.0", wantExt: true},
		{version: "v2.14.4", extKey: true, wantExt: true}, {version: "v2.15.0-rc1", wantExt: true},
	} {
		t.Run(tc.version, func(t *testing.T) {
			r, config := newRancher(t), rancher.Config{}
			r.SetVersion(tc.version)
			r.SetSetting("auth-token-max-ttl-minutes", "30")
			if tc.extKey {
				config.TokenKey = r.NewExtKey(r.Admin)
			}
			c, current := addCluster(t, r, true), newRun(r, config)

			credentials, err := access.ToCluster(patient(t), current, access.Request{Cluster: c.Name, TTL: time.Hour})
			must(t, err)
			issued := r.Issued()
			if len(issued) != 1 || issued[0].Ext != tc.wantExt || issued[0].Cluster != c.ID {
				t.Fatalf("Rancher issued %+v", issued)
			}
			if want := issued[0].Created.Add(30 * time.Minute).Truncate(time.Second); !credentials.ExpiresAt.Equal(want) {
				t.Errorf("it is said to expire at %s, and does at %s", credentials.ExpiresAt, want)
			}
			expectWarning(t, credentials, "lasts 30m0s and not 1h0m0s")
			must(t, use(t, credentials))

			must(t, current.Leases.Release(patient(t), credentials.Lease))
			if err := use(t, credentials); !failure.Is(err, failure.Forbidden) {
				t.Errorf("after its release the token gives %v", err)
			}
		})
	}
}

func TestATokenIsNeverWiderThanAsked(t *testing.T) {
	r := newRancher(t)
	r.SetVersion("v2.12.3")
	request := access.Request{Cluster: "local", TTL: time.Hour}

	_, err := access.ToCluster(patient(t), newRun(r, rancher.Config{TokenKey: r.NewExtKey(r.Admin)}), request)
	expectError(t, err, "an ext/ API key cannot make a token for one cluster")

	// A development build does not say that it is as old as 2.12.
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.URL.Path == "/v3/settings/server-version" {
			_, _ = w.Write([]byte(`{"value": "master-head"}`))
			return
		}
		next.ServeHTTP(w, req)
	})
	_, err = access.ToCluster(patient(t), newRun(r, rancher.Config{}), request)
	must(t, err)
	if open := r.Tokens(); len(open) != 1 || open[0].Cluster != "local" {
		t.Errorf("Rancher has %+v, want one scoped token", open)
	}
}

func TestV3StandsInWhereExtTokensAreNotServed(t *testing.T) {
	r := newRancher(t)
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.HasPrefix(req.URL.Path, "/apis/ext.cattle.io") {
			http.NotFound(w, req)
			return
		}
		next.ServeHTTP(w, req)
	})
	current := newRun(r, rancher.Config{})
	credentials, err := access.ToCluster(patient(t), current, access.Request{Cluster: "local", TTL: time.Hour})
	must(t, err)
	must(t, use(t, credentials))
	must(t, current.Close(patient(t)))
	if open := r.Tokens(); len(open) > 0 {
		t.Errorf("Rancher still has %+v", open)
	}
}

func TestV3StandsInWhileTheAggregatedServerIsDown(t *testing.T) {
	r := newRancher(t)
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.HasPrefix(req.URL.Path, "/apis/ext.cattle.io") {
			http.Error(w, "service unavailable", http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, req)
	})
	current := newRun(r, rancher.Config{})
	credentials, err := access.ToCluster(t.Context(), current, access.Request{Cluster: "local", TTL: time.Hour})
	must(t, err)
	must(t, current.Leases.Release(t.Context(), credentials.Lease))
	if issued := r.Issued(); len(issued) != 1 || !issued[0].Revoked {
		t.Errorf("Rancher issued %+v", issued)
	}
}

func TestTokensWhoseReplyWasLostAreRevokedToo(t *testing.T) {
	for _, version := range []string{"v2.11.0", "v2.15.0"} {
		r := newRancher(t)
		r.SetVersion(version)
		bystander, err := access.ToCluster(patient(t), newRun(r, rancher.Config{}), access.Request{Cluster: "local", TTL: time.Hour})
		must(t, err)

		var lost sync.Map // The first reply to each kind of write is lost.
		r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if _, again := lost.LoadOrStore(req.Method+req.URL.Path, true); again || req.Method == http.MethodGet {
				next.ServeHTTP(w, req)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), req)
			http.Error(w, "upstream closed", http.StatusBadGateway)
		})
		current := newRun(r, rancher.Config{Username: r.Admin.Username, Password: r.Admin.Password})
		_, err = access.ToCluster(patient(t), current, access.Request{Cluster: "local", TTL: time.Hour})
		must(t, err)
		if open := r.Tokens(); len(open) != 5 {
			t.Fatalf("%s: Rancher has %d tokens, want two logins, two tokens and the bystander's", version, len(open))
		}

		must(t, current.Close(patient(t)))
		if open := r.Tokens(); len(open) != 1 || use(t, bystander) != nil {
			t.Errorf("%s: Rancher has %+v, want only the bystander's", version, open)
		}
	}
}

func TestTheUsersOwnKeySurvivesTheWayOut(t *testing.T) {
	r := newRancher(t)
	for range 2 {
		current := newRun(r, rancher.Config{})
		_, err := access.ToRancher(patient(t), current, access.Request{TTL: time.Hour})
		must(t, err)
		must(t, current.Close(patient(t)))
	}
	if issued := r.Issued(); len(issued) != 2 || len(r.Tokens()) != 0 {
		t.Errorf("Rancher issued %+v, want one revoked token for each run", issued)
	}
}

func TestAnInsecureProviderStillHandsOutTheCAWhereItFits(t *testing.T) {
	r, insecure := newRancher(t), true
	for ca, wantInsecure := range map[string]bool{r.CACert: false, local.CA: true, "": true} {
		r.SetSetting("cacerts", ca)
		credentials, err := access.ToCluster(patient(t), newRun(r, rancher.Config{Insecure: &insecure}), access.Request{Cluster: "local", TTL: time.Hour})
		must(t, err)
		must(t, use(t, credentials))
		if credentials.Insecure != wantInsecure {
			t.Errorf("with a cacerts of %d bytes, insecure is %t", len(ca), credentials.Insecure)
		}
	}
}

// atThirdProbe acts once a wait for readiness has been through two whole rounds.
func atThirdProbe(r *standin.Rancher, act func()) {
	var probes atomic.Int32
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		// A cluster that Rancher calls disconnected is asked for /version first.
		isProbe := strings.HasSuffix(req.URL.Path, "/readyz") || strings.HasSuffix(req.URL.Path, "/version")
		if isProbe && probes.Add(1) == 3 {
			act()
		}
		next.ServeHTTP(w, req)
	})
}

func TestWaitingEndsWhenTheClusterAnswersAndOtherwiseSaysWhyNot(t *testing.T) {
	r := newRancher(t)
	c, current := addCluster(t, r, false), newRun(r, rancher.Config{})
	wait := func(act func(giveUp func()) error) error {
		ctx, giveUp := context.WithCancel(patient(t))
		defer giveUp()
		atThirdProbe(r, func() {
			if err := act(giveUp); err != nil {
				t.Error(err)
			}
		})
		_, err := access.ToCluster(ctx, current, access.Request{Cluster: c.Name, TTL: time.Hour, Wait: true})
		return err
	}
	giveUp := func(giveUp func()) error { giveUp(); return nil }

	expectError(t, wait(giveUp), "is not yet provisioned")
	if len(r.Issued()) > 0 {
		t.Error("a token was made before the cluster answered")
	}
	must(t, wait(func(func()) error { return c.Attach(t.Context(), local.Config()) }))
	must(t, c.Disconnect(t.Context()))
	expectError(t, wait(giveUp), "is disconnected")
	expectError(t, wait(func(func()) error { return c.Delete(t.Context()) }), "was deleted in Rancher")
	expectError(t, wait(giveUp), "no cluster of that name")
}

func TestANewClustersCreatorIsGivenTimeToGetTheirRights(t *testing.T) {
	r := newRancher(t)
	c := addCluster(t, r, true)
	var asked atomic.Int32
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.URL.Path == "/v3/clusters/"+c.ID && asked.Add(1) < 3 {
			http.Error(w, `{"type": "error", "status": 403, "code": "Forbidden"}`, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, req)
	})
	credentials, err := access.ToCluster(patient(t), newRun(r, rancher.Config{}), access.Request{Cluster: "fleet-default/" + c.Name, TTL: time.Hour})
	must(t, err)
	must(t, use(t, credentials))
}
