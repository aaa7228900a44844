package rancher

import (
	"context"
	"fmt"
	"maps"
	"net/url"

	"github.com/rancher/norman/types"
)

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
