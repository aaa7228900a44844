package kubeadm

import (
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"terraform-provider-farrier/internal/client/kubeconfig"
)

func clusterInfoOf(t testing.TB, server string) string {
	t.Helper()
	// The chain has two certificates, as cluster-info has while the CA is being rotated.
	chain, _, err := cert.GenerateSelfSignedCertKey("lab", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	text, err := kubeconfig.Access{Server: server, CA: string(chain)}.Text()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestClusterInfoGivesAHostWithItsPortAndEveryCA(t *testing.T) {
	for server, want := range map[string]string{"https://lab.example:6443/": "lab.example:6443", "https://[2001:db8::1]": "[2001:db8::1]:443", "lab.example": ""} {
		text := "\uFEFF" + strings.ReplaceAll(clusterInfoOf(t, server), "\n", "\r\n")
		if got, err := parseClusterInfo(text); got.Endpoint != want || (err == nil) != (len(got.CACertHashes) == 2) {
			t.Errorf("%s: got %+v, %v", server, got, err)
		}
	}
}

func FuzzClusterInfoGivesAnEndpointAndAHashOrIsRefused(f *testing.F) {
	sound := clusterInfoOf(f, "https://192.0.2.10:6443")
	for _, server := range []string{"https://192.0.2.10:6443", "https://[::1]", "https://lab:", "https://:6443", "https://2001:db8::1:6443"} {
		f.Add(strings.Replace(sound, "https://192.0.2.10:6443", `"`+server+`"`, 1))
	}
	f.Add("clusters: [{name: a}, {name: b}]")
	f.Add("clusters: [{name: a, cluster: null}]")
	hash := regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseClusterInfo(text)
		if err != nil {
			return
		}
		host, port, _ := net.SplitHostPort(got.Endpoint)
		if host == "" || port == "" || len(got.CACertHashes) == 0 || slices.ContainsFunc(got.CACertHashes, func(h string) bool { return !hash.MatchString(h) }) {
			t.Errorf("got %+v", got)
		}
	})
}
