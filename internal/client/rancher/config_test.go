package rancher_test

import (
	"net/url"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/rancher"
)

func TestAnAddressCopiedFromRanchersUIOrAPIMeansRancher(t *testing.T) {
	const root = "https://rancher.example.com"
	for given, want := range map[string]string{
		root: root, root + "/": root, root + "/v3": root, root + "//v3/": root, root + "/v1": root, root + "/v3/clusters": root,
		root + "/dashboard/c/local/explorer#events": root, root + "/k8s/clusters/local": root, "\uFEFF" + root + "\r\n": root,
		root + "/gateway/v3/": root + "/gateway", root + "/v3x": root + "/v3x",
	} {
		if client, err := rancher.New(rancher.Config{APIURL: given, TokenKey: "a:b"}); err != nil || client.URL() != want {
			t.Errorf("%q: got %+v, %v, want %s", given, client, err, want)
		}
	}
}

func FuzzAnAcceptedAddressKeepsItsHost(f *testing.F) {
	for _, seed := range []string{"https://a.example/v3/", "http://[::1]:80/a%2Fb/dashboard", "https://user:password@a.example", "a.example", "https:///v3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		client, err := rancher.New(rancher.Config{APIURL: text, TokenKey: "a:b"})
		if err != nil {
			return
		}
		given, _ := url.Parse(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")))
		if got, err := url.Parse(client.URL() + "/v3"); err != nil || got.Host != given.Host || got.User != nil || !strings.HasSuffix(got.Path, "/v3") {
			t.Errorf("%q gave %s: %v", text, client.URL(), err)
		}
	})
}
