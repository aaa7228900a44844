package kubeadm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/kubeconfig"
)

var clusterInfo = kube.Core("ConfigMap", "kube-public", "cluster-info")

// Discovery is what a machine needs, beside a token, to find the cluster and to trust it.
type Discovery struct {
	// Endpoint is host:port as the cluster advertises it, which need not be the address that Farrier uses.
	Endpoint string
	// CACertHashes pin the public key of each CA certificate. There are several while the CA is being rotated.
	CACertHashes []string
}

// Discover reads the cluster's cluster-info. "kubeadm init" publishes that a moment after the API server starts,
// so a missing one is retried within the context's retry budget. It never fails with Gone.
func Discover(ctx context.Context, client *kube.Client) (Discovery, error) {
	var configMap *unstructured.Unstructured
	var getErr error
	missingErr := retry.Do(ctx, func() error {
		configMap, getErr = client.Get(ctx, clusterInfo)
		if !failure.Is(getErr, failure.Gone) {
			return nil
		}
		return &failure.Error{Transient: true, Err: fmt.Errorf(
			"cluster %q has no %s, so kubeadm cannot join it; \"kubeadm init\" makes that, and RKE2 and k3s have tokens of their own", client.Name(), clusterInfo)}
	})
	if err := cmp.Or(missingErr, getErr); err != nil {
		return Discovery{}, err
	}
	return readClusterInfo(client, configMap)
}

// DiscoverCached is Discover for refresh and plan. It does not wait, and fails with Gone if there is no cluster-info.
func DiscoverCached(ctx context.Context, client *kube.Client) (Discovery, error) {
	configMap, err := client.GetCached(ctx, clusterInfo)
	if err != nil {
		return Discovery{}, err
	}
	return readClusterInfo(client, configMap)
}

func readClusterInfo(client *kube.Client, configMap *unstructured.Unstructured) (Discovery, error) {
	text, _, _ := unstructured.NestedString(configMap.Object, "data", "kubeconfig")
	discovery, err := parseClusterInfo(text)
	if err != nil {
		return Discovery{}, fmt.Errorf("cluster %q: the kubeconfig in %s %w; \"kubeadm init phase bootstrap-token\" writes it again", client.Name(), clusterInfo, err)
	}
	return discovery, nil
}

func parseClusterInfo(text string) (Discovery, error) {
	config, err := kubeconfig.Parse(text)
	if err != nil {
		return Discovery{}, fmt.Errorf("is %w", err)
	}
	if len(config.Clusters) != 1 {
		return Discovery{}, fmt.Errorf("has %d clusters and not one", len(config.Clusters))
	}
	cluster := slices.Collect(maps.Values(config.Clusters))[0]
	server, err := url.Parse(cluster.Server)
	if err != nil || server.Hostname() == "" {
		return Discovery{}, errors.New("has no server URL")
	}
	discovery := Discovery{Endpoint: net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443"))}
	authorities, err := cert.ParseCertsPEM(cluster.CertificateAuthorityData)
	if err != nil {
		return Discovery{}, fmt.Errorf("has no CA certificate (%w)", err)
	}
	for _, authority := range authorities {
		discovery.CACertHashes = append(discovery.CACertHashes, fmt.Sprintf("sha256:%x", sha256.Sum256(authority.RawSubjectPublicKeyInfo)))
	}
	return discovery, nil
}

// JoinCommand gives the shell command that joins a worker.
func (d Discovery) JoinCommand(token Token) string {
	words := []string{"kubeadm", "join", d.Endpoint, "--token", token.Text()}
	for _, hash := range d.CACertHashes {
		words = append(words, "--discovery-token-ca-cert-hash", hash)
	}
	return shellescape.QuoteCommand(words)
}
