package standin_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

var (
	local *sandbox.Sandbox

	startRoot sync.Once
	root      *standin.Rancher
	rootErr   error
)

func TestMain(m *testing.M) { sandbox.Main(m, sandbox.Options{Controllers: true}, &local) }

func newRancher(t *testing.T) *standin.Rancher {
	t.Helper()
	startRoot.Do(func() { root, rootErr = standin.Start(t.Context(), local.Config()) })
	must(t, rootErr)
	r := root.Fork()
	t.Cleanup(r.Close)
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type response struct {
	status int
	header http.Header
	text   string
}

// value is the body as JSON, or else as a string.
func (r response) value() any {
	var value any
	if json.Unmarshal([]byte(r.text), &value) != nil {
		return r.text
	}
	return value
}

func open(t *testing.T, r *standin.Rancher, token, method, path string, body any) *http.Response {
	t.Helper()
	var content []byte
	if body != nil {
		var err error
		content, err = json.Marshal(body)
		must(t, err)
	}
	req, err := http.NewRequestWithContext(t.Context(), method, r.URL+path, bytes.NewReader(content))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/apply-patch+yaml")
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(r.CACert))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	resp, err := client.Do(req)
	must(t, err)
	return resp
}

func send(t *testing.T, r *standin.Rancher, token, method, path string, body any) response {
	t.Helper()
	resp := open(t, r, token, method, path, body)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	return response{resp.StatusCode, resp.Header, string(text)}
}
