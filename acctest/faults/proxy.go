package faults

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"

	"terraform-provider-farrier/acctest/standin"
)

const declaredPrefix = "/clusters/"

// A Proxy serves one API server under any number of names, so that each resource can have a cluster of its own.
// The client's credentials pass through.
type Proxy struct {
	CA string // PEM

	server *httptest.Server
}

// NewProxy starts a proxy on loopback. intercept sees every request first.
func NewProxy(upstream *rest.Config, intercept standin.Interceptor) (*Proxy, error) {
	target, err := url.Parse(upstream.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(upstream))
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Path, p.Out.URL.RawPath = strings.TrimPrefix(p.In.URL.Path, serverOf(p.In)), ""
			p.SetURL(target)
		},
		Transport: transport, ErrorLog: quiet,
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { intercept(w, req, forward) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()
	return &Proxy{CA: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), server: server}, nil
}

// Host is the API server's URL under one name.
func (p *Proxy) Host(name string) string { return p.server.URL + declaredPrefix + name }

// Close stops the proxy.
func (p *Proxy) Close() {
	_ = p.server.Config.Close() // httptest would wait for silenced requests
	p.server.Close()
}
