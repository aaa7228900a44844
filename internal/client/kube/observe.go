package kube

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
)

const (
	// A collection is sized up once this many of its objects were asked for,
	fewestForList = 12
	// and listed once those are at least one in this many of all that it holds.
	listedPerWanted = 10
	// A list of large objects is given up at this size.
	largestList = 16 << 20
	listPage    = 100
)

// reader is what a plan has seen of a cluster. Read and Plan of a resource, and all resources on one object, share it.
type reader struct {
	// applying ends the sharing: once a run writes, what it saw before may be out of date.
	applying    atomic.Bool
	objects     memo.Map[Ref, observation]
	queries     memo.Map[Query, []*unstructured.Unstructured]
	collections memo.Map[Query, *collection]
}

type observation struct {
	object *unstructured.Unstructured
	gone   error
}

// collection is one kind in one namespace.
type collection struct {
	wanted  atomic.Int64
	size    memo.Map[struct{}, int64]
	listing memo.Map[struct{}, listing]
}

// listing holds a collection's objects by name, all of them or some.
type listing map[string]*unstructured.Unstructured

// GetCached is Get for refresh and plan: it fetches an object once for each process, and many of one kind and namespace
// with one list. The object is shared, so the caller must not change it. Writes and data sources use Get.
func (c *Client) GetCached(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	if c.reader.applying.Load() {
		return c.Get(ctx, ref)
	}
	seen, err := c.reader.objects.Get(ctx, ref, func() (observation, error) {
		object, err := c.observe(ctx, ref)
		if failure.Is(err, failure.Gone) {
			return observation{gone: err}, nil
		}
		return observation{object: object}, err
	})
	if err != nil {
		return nil, err
	}
	return seen.object, seen.gone
}

// ListCached is List for refresh and plan, on Observe's terms.
func (c *Client) ListCached(ctx context.Context, query Query) ([]*unstructured.Unstructured, error) {
	if c.reader.applying.Load() {
		return c.List(ctx, query)
	}
	return c.reader.queries.Get(ctx, query, func() ([]*unstructured.Unstructured, error) { return c.List(ctx, query) })
}

func (c *Client) observe(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	resource, err := c.storage(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return nil, c.failed("read", ref, err)
	}
	// A list of Secrets would bring others' into this process.
	if ref = resource.NormalizeRef(ref); !ref.IsSecret() {
		listed := c.listed(ctx, Query{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace})
		if object, ok := listed[ref.Name]; ok {
			return object, nil
		}
	}
	// Absence is always asked for by name: the list may be older than an object that another provider has just made.
	return c.Get(ctx, ref)
}

// listed gives the collection's objects if listing them is cheaper than asking for each. A failed list, such as a
// forbidden one, is no error: it is not tried again, and the Get that follows reports what matters.
func (c *Client) listed(ctx context.Context, query Query) listing {
	all, err := c.reader.collections.Get(ctx, query, func() (*collection, error) { return &collection{}, nil })
	if err != nil {
		return nil
	}
	wanted := all.wanted.Add(1)
	if wanted < fewestForList {
		return nil
	}
	size, _ := all.size.Get(ctx, struct{}{}, func() (int64, error) { return c.sizeOf(ctx, query), nil })
	if size == 0 || size > wanted*listedPerWanted {
		return nil
	}
	listed, _ := all.listing.Get(ctx, struct{}{}, func() (listing, error) { return c.listUpToLimit(ctx, query), nil })
	return listed
}

// sizeOf counts a collection by fetching one object of it. It gives zero if it cannot tell.
func (c *Client) sizeOf(ctx context.Context, query Query) int64 {
	first, err := c.page(ctx, query, 1, "")
	if err != nil || first.RemainingItemCount == nil {
		return 0
	}
	return 1 + *first.RemainingItemCount
}

func (c *Client) listUpToLimit(ctx context.Context, query Query) listing {
	listed := listing{}
	for next, bytes := "", 0; bytes < largestList; {
		page, err := c.page(ctx, query, listPage, next)
		if err != nil {
			break
		}
		for _, object := range page.objects {
			listed[object.GetName()] = object
		}
		if next, bytes = page.Continue, bytes+page.bytes; next == "" {
			break
		}
	}
	return listed
}
