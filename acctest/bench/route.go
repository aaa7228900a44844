package bench

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"terraform-provider-farrier/acctest/sandbox"
)

// route is a proxy before the API server that counts requests, and can delay them as a distant Rancher does.
type route struct {
	server            *httptest.Server
	ca                string
	latency, requests atomic.Int64
}

func newRoute(cluster *sandbox.Sandbox) (*route, error) {
	target, err := url.Parse(cluster.Host)
	if err != nil {
		return nil, err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	if proxy.Transport, err = rest.TransportFor(cluster.Config()); err != nil {
		return nil, err
	}
	r := &route{}
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		time.Sleep(time.Duration(r.latency.Load()))
		proxy.ServeHTTP(w, request)
	}))
	r.server.EnableHTTP2 = true
	r.server.StartTLS()
	r.ca = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw}))
	return r, nil
}

func (r *route) close() { r.server.Close() }
