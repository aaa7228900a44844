package rancher

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/util/version"

	"terraform-provider-farrier/internal/client/kube"
)

func (c *Client) setting(ctx context.Context, name string) (string, error) {
	return c.settings.Get(ctx, name, func() (string, error) {
		var setting struct{ Value string }
		err := c.Get(ctx, "/v3/settings/"+name, &setting)
		return setting.Value, err
	})
}

// olderThan reports whether Rancher's release is before major.minor. A development build has no number, and is new.
func (c *Client) olderThan(ctx context.Context, major, minor uint) (bool, error) {
	text, err := c.setting(ctx, "server-version")
	release, parseErr := version.ParseGeneric(text)
	return parseErr == nil && release.LessThan(version.MajorMinor(major, minor)), err
}

// Trust tells how another program can verify Rancher's certificate: as the provider does or, where the provider does
// not verify at all, with Rancher's own CA if that fits.
func (c *Client) Trust(ctx context.Context) (kube.Trust, error) {
	if !c.config.IsInsecure() {
		return kube.Trust{CA: c.config.caCerts()}, nil
	}
	return c.trust.Get(ctx, struct{}{}, func() (kube.Trust, error) {
		ca, err := c.setting(ctx, "cacerts")
		if err != nil {
			return kube.Trust{}, err
		}
		if c.verifiedBy(ctx, ca) {
			return kube.Trust{CA: ca}, nil
		}
		return kube.Trust{Insecure: true}, nil
	})
}

func (c *Client) verifiedBy(ctx context.Context, ca string) bool {
	transport, err := Config{CACerts: ca}.transport()
	if err != nil {
		return false
	}
	strict := Client{url: c.url, transport: transport}
	return strict.doAs(ctx, "", Request{Method: http.MethodGet, Path: "/v3/settings/cacerts"}, nil) == nil
}
