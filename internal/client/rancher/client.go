// Package rancher talks to Rancher's own API, and reaches the clusters that it manages through its proxy.
//
// Norman is the framework behind Rancher's /v3 API. Its client sends the requests and supplies the error and collection
// types. Its NewAPIClient is not used, because that downloads every schema.
package rancher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/rancher/norman/clientbase"
	"github.com/rancher/norman/types"
	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
)

func init() {
	// RANCHER_CLIENT_DEBUG would print every body, tokens included.
	clientbase.Debug = false
}

// Client talks to one Rancher. It is safe for concurrent use.
type Client struct {
	config    Config
	url       string
	transport http.RoundTripper
	endpoint  transport.Endpoint
	// extEndpoint is the health of ext.cattle.io, which can be down while the rest of Rancher is up.
	extEndpoint transport.Endpoint
	// clusterEndpoints holds a *transport.Endpoint for each cluster id, since a cluster's outage is not Rancher's.
	clusterEndpoints sync.Map
	// disconnected holds the ids of the clusters whose agent Rancher has said to be away.
	disconnected sync.Map
	// own is the client of Rancher's own cluster.
	own      memo.Map[struct{}, *kube.Client]
	session  memo.Map[struct{}, string]
	logins   tokenAttempts
	settings memo.Map[string, string]
	trust    memo.Map[struct{}, kube.Trust]
}

// New makes a client without contacting Rancher.
func New(config Config) (*Client, error) {
	root, err := config.root()
	if err != nil {
		return nil, err
	}
	if err := config.checkCredentials(); err != nil {
		return nil, err
	}
	transport, err := config.transport()
	if err != nil {
		return nil, err
	}
	return &Client{config: config, url: root, transport: transport, logins: tokenAttempts{description: uniqueDescription("login")}}, nil
}

// URL is Rancher's address, without /v3.
func (c *Client) URL() string { return c.url }

// ProxyURL is where Rancher serves the Kubernetes API of the cluster with this id.
func (c *Client) ProxyURL(id string) string { return c.url + proxyPath(id) }

func proxyPath(id string) string { return "/k8s/clusters/" + url.PathEscape(id) }

// Proxy makes a Kubernetes client for the cluster with this id. The name is for messages.
func (c *Client) Proxy(name, id string) (*kube.Client, error) {
	proxy, err := kube.New(name, &rest.Config{Host: c.ProxyURL(id), Transport: transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
		token, err := c.token(request.Context())
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
		if err := c.checkAgent(request, id); err != nil {
			return nil, err
		}
		return c.transport.RoundTrip(request)
	})})
	if err != nil {
		return nil, err
	}
	proxy.ExplainOutages(func(ctx context.Context, outage error) error { return c.blameAgent(ctx, id, outage) })
	return proxy, nil
}

// Request is a call of Rancher's API.
type Request struct {
	Method string
	// Path starts with a slash, is already escaped, and may have a query.
	Path string
	Body any

	// onLostReply is called for each failed attempt on which Rancher may have acted.
	onLostReply func()
}

// Get decodes the resource at path into result.
func (c *Client) Get(ctx context.Context, path string, result any) error {
	return c.Do(ctx, Request{Method: http.MethodGet, Path: path}, result)
}

// Do sends a request as the provider's user, and decodes the reply into result, which may be nil.
// The failure is Gone only if Rancher's own API says NotFound.
func (c *Client) Do(ctx context.Context, request Request, result any) error {
	token, err := c.token(ctx)
	if err != nil {
		return err
	}
	return c.doAs(ctx, token, request, result)
}

func (c *Client) doAs(ctx context.Context, token string, request Request, result any) error {
	var body json.RawMessage
	err := c.endpointFor(request.Path).Call(ctx, func() error {
		api := clientbase.APIOperations{Opts: &clientbase.ClientOpts{TokenKey: token}, Client: &http.Client{Transport: c.normanTransport(ctx)}}
		var err error
		switch request.Method {
		case http.MethodDelete:
			err = api.DoDelete(c.url + request.Path)
		case http.MethodGet:
			err = api.DoGet(c.url+request.Path, nil, &body)
		default:
			err = api.DoModify(request.Method, c.url+request.Path, request.Body, &body)
		}
		if err == nil {
			return nil
		}
		classified, ok := errors.AsType[*failure.Error](err)
		if !ok {
			// Norman's message quotes the body.
			classified = failure.Outage(errors.New("the reply broke off or is not JSON"))
		}
		replyLost := !classified.Unsent && (classified.Transient || ctx.Err() != nil)
		if replyLost && request.onLostReply != nil {
			request.onLostReply()
		}
		return classified
	})
	if err == nil && result != nil && json.Unmarshal(body, result) != nil {
		err = errors.New("the reply does not have the expected shape; check api_url")
	}
	if err != nil {
		return fmt.Errorf("%s %s%s: %w", request.Method, c.url, request.Path, err)
	}
	return nil
}

// endpointFor returns the part of Rancher that a path depends on.
func (c *Client) endpointFor(path string) *transport.Endpoint {
	if strings.HasPrefix(path, extTokensPath) {
		return &c.extEndpoint
	}
	if below, ok := strings.CutPrefix(path, proxyPath("")); ok {
		id, _, _ := strings.Cut(below, "/")
		health, _ := c.clusterEndpoints.LoadOrStore(id, new(transport.Endpoint))
		return health.(*transport.Endpoint)
	}
	return &c.endpoint
}

// normanTransport binds norman's requests to ctx. It also classifies error replies, before norman can quote their bodies.
func (c *Client) normanTransport(ctx context.Context) http.RoundTripper {
	return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
		request = request.Clone(ctx)
		request.Header.Set("Accept", "application/json")
		request.Header.Set("User-Agent", kube.UserAgent)
		if request.Header.Get("Authorization") == "" {
			request.Header.Del("Authorization")
		}
		reply, err := c.endpoint.Transport(c.transport).RoundTrip(request)
		if err != nil {
			return nil, err
		}
		return transport.RequireSuccess(reply, classify)
	})
}

// collectionItem is an item of a /v3 collection.
type collectionItem interface{ id() string }

// list follows every page of the collection at path, and gives its entries by id. Rancher starts over if the entry
// that marks a page has been deleted meanwhile, so one may come twice.
func list[T collectionItem](ctx context.Context, c *Client, path string, query url.Values) (map[string]T, error) {
	all, asked := map[string]T{}, url.Values{}
	maps.Copy(asked, query)
	for {
		var page struct {
			types.Collection
			Data []T
		}
		target := url.URL{RawQuery: asked.Encode()}
		if err := c.Get(ctx, path+target.String(), &page); err != nil {
			return nil, err
		}
		for _, entry := range page.Data {
			all[entry.id()] = entry
		}
		if page.Pagination == nil || page.Pagination.Next == "" {
			return all, nil
		}
		// Only the query is taken from the link, whose host is whatever Rancher believes its own to be.
		next, err := url.Parse(page.Pagination.Next)
		if err != nil || next.Query().Get("marker") == asked.Get("marker") {
			return nil, fmt.Errorf("GET %s%s: the link to the next page leads nowhere", c.url, path)
		}
		maps.Copy(asked, next.Query())
	}
}
