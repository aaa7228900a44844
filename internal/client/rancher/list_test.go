package rancher_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/client/rancher"
)

func TestACollectionWithoutPaginationIsOnePage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"type": "collection", "filters": {"name": [{"modifier": "eq", "value": "prod"}], "id": null},
			"sort": {"order": "asc", "links": {}}, "data": [{"id": "c-1", "name": "prod"}]}`)
	}))
	defer server.Close()
	client, err := rancher.New(rancher.Config{APIURL: server.URL, TokenKey: "a:b"})
	if err != nil {
		t.Fatal(err)
	}
	clusters, err := client.Clusters(t.Context(), labels.Everything())
	if err != nil || len(clusters) != 1 || clusters["prod"].ID != "c-1" {
		t.Errorf("got %v, %v", clusters, err)
	}
}
