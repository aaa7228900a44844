package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // Registers the auth provider.
	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/transport"
)

// removedAuthProviders gives the exec plugin that has replaced each auth provider that kubectl has dropped.
var removedAuthProviders = map[string]string{"gcp": "gke-gcloud-auth-plugin", "azure": "kubelogin", "openstack": "client-keystone-auth"}

const refreshTokenKey = "refresh-token"

// oidcLogin is one kubeconfig user of the oidc auth provider.
type oidcLogin struct {
	provider rest.AuthProvider
	// file is nil for a kubeconfig that was given as text.
	file rest.AuthProviderConfigPersister

	mu           sync.Mutex
	secrets      []string
	refreshToken string
	// unsaved is why the kubeconfig lacks the refresh token that has replaced its own.
	unsaved error
}

// oidcLogins has one login for each user, however many clusters it is for, since a refresh token may work only once.
var oidcLogins sync.Map

func oidcLoginFor(config *rest.Config) (*oidcLogin, error) {
	given := config.AuthProvider
	if plugin, removed := removedAuthProviders[given.Name]; removed {
		return nil, fmt.Errorf("the kubeconfig uses the auth-provider %s, which Kubernetes has removed; use the exec plugin %s", given.Name, plugin)
	}
	if given.Name != "oidc" {
		return nil, fmt.Errorf("the kubeconfig uses the auth-provider %q, and only oidc exists; use an exec plugin", given.Name)
	}
	// A user in a file keeps its place when its tokens change. One in a text has only its settings.
	key := fmt.Sprintf("%q", given.Config)
	if config.AuthConfigPersister != nil {
		key = fmt.Sprintf("%#v", config.AuthConfigPersister)
	}
	shared, _ := oidcLogins.LoadOrStore(key, sync.OnceValues(func() (login *oidcLogin, err error) {
		login = &oidcLogin{file: config.AuthConfigPersister}
		login.remember(given.Config)
		// client-go shares a token among all who give the same address here, so the cluster's own would mix its users up.
		login.provider, err = rest.GetAuthProvider(key, given, login)
		if err != nil {
			return nil, fmt.Errorf("the kubeconfig's oidc auth-provider: %w", err)
		}
		return login, nil
	}))
	return shared.(func() (*oidcLogin, error))()
}

func (l *oidcLogin) remember(settings map[string]string) {
	l.refreshToken = settings[refreshTokenKey]
	l.secrets = append(l.secrets, l.refreshToken, settings["id-token"], settings["client-secret"])
}

// Persist saves refreshed tokens in the kubeconfig's file, as kubectl does. It never fails, because client-go would then
// drop the only tokens that still work.
func (l *oidcLogin) Persist(settings map[string]string) error {
	err := errors.New("it was not read from a file")
	if l.file != nil {
		err = l.file.Persist(settings)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if settings[refreshTokenKey] != l.refreshToken || err == nil {
		l.unsaved = err
	}
	l.remember(settings)
	return nil
}

func (l *oidcLogin) wrap(next http.RoundTripper) http.RoundTripper {
	next = withLoginTimeout(l.provider.WrapTransport(next))
	return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
		reply, err := next.RoundTrip(request)
		if _, classified := errors.AsType[*failure.Error](err); err == nil || classified {
			return reply, err
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		return nil, fmt.Errorf("the kubeconfig's oidc login has failed, so log in again%s", indented(RedactValues(err.Error(), slices.Clone(l.secrets))))
	})
}

// caution is the warning that the next run may not be able to log in, or empty.
func (l *oidcLogin) caution() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unsaved == nil {
		return ""
	}
	return fmt.Sprintf("The oidc issuer has replaced the refresh token, and the kubeconfig cannot take the new one: %s. "+
		"The next plan or apply may be refused. Give a writable file as config_path, or use an exec plugin.", RedactValues(l.unsaved.Error(), l.secrets))
}

// withLoginTimeout lets a request end although client-go cannot interrupt a refresh.
func withLoginTimeout(next http.RoundTripper) http.RoundTripper {
	return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
		type result struct {
			reply *http.Response
			err   error
		}
		done := make(chan result, 1)
		go func() {
			reply, err := next.RoundTrip(request) //nolint:bodyclose // The caller closes it, or the cancelled context does.
			done <- result{reply, err}
		}()
		select {
		case r := <-done:
			return r.reply, r.err
		case <-time.After(loginTimeout):
			return nil, failure.Outage(fmt.Errorf("no answer from the oidc issuer within %s", loginTimeout))
		case <-request.Context().Done():
			return nil, failure.New(failure.Unreachable, "no answer from the oidc issuer or the server: %w", context.Cause(request.Context()))
		}
	})
}
