package csr_test

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/task/csr"
)

// signUntilWatch calls waiting once Sign waits for an approval, and then interrupts it.
func signUntilWatch(t *testing.T, content map[string]any, waiting func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			if request.URL.Query().Has("watch") {
				waiting()
				cancel()
			}
			return next.RoundTrip(request)
		})
	})
	client, err := kube.New("test", config)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := csr.Sign(ctx, client, content, false); err == nil || !strings.Contains(err.Error(), "waiting for approval") {
		t.Errorf("got the error %v", err)
	}
}

func TestOnlyItsMakerWithdrawsARequestThatTwoStatesWaitFor(t *testing.T) {
	ref := csr.Ref(sandbox.Name("request"))
	content := map[string]any{"metadata": map[string]any{"name": ref.Name}, "spec": map[string]any{
		"request":    base64.StdEncoding.EncodeToString([]byte(sandbox.SigningRequest(t, "reader"))),
		"signerName": "kubernetes.io/kube-apiserver-client", "usages": []any{"client auth"},
	}}
	exists := func() bool { return cluster.Get(t, ref.APIVersion, ref.Kind, "", ref.Name) != nil }

	signUntilWatch(t, content, func() {
		signUntilWatch(t, content, func() {})
		if !exists() {
			t.Error("the second state deleted the request of the first")
		}
	})
	if exists() {
		t.Error("the first state left its request")
	}
}
