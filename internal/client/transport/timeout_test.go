package transport_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/transport"
)

func TestTheEnvironmentSetsTheTimeForAFirstAnswer(t *testing.T) {
	silent := transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
		<-request.Context().Done()
		return nil, request.Context().Err()
	})
	for setting, want := range map[string]string{"1ms": "within 1ms", "soon": "FARRIER_CONNECT_TIMEOUT must be", "0s": "FARRIER_CONNECT_TIMEOUT must be"} {
		t.Setenv("FARRIER_CONNECT_TIMEOUT", setting)
		_, err := new(transport.Endpoint).Transport(silent).RoundTrip(httptest.NewRequest(http.MethodGet, "/", nil)) //nolint:bodyclose // There is no reply.
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, want one with %q", setting, err, want)
		}
	}
}
