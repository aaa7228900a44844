package rancher

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Config is the provider's rancher block.
type Config struct {
	APIURL                         string
	TokenKey, AccessKey, SecretKey string
	Username, Password             string
	CACerts                        string
	Insecure                       *bool
}

// WithEnvironment fills what is unset from the rancher2 provider's variables. Credentials are taken as a whole, so
// that a stray variable cannot replace the user whom the block names.
func (c Config) WithEnvironment() Config {
	c.APIURL = cmp.Or(c.APIURL, os.Getenv("RANCHER_URL"))
	c.CACerts = cmp.Or(c.CACerts, os.Getenv("RANCHER_CA_CERTS"))
	if insecure, err := strconv.ParseBool(os.Getenv("RANCHER_INSECURE")); c.Insecure == nil && err == nil {
		c.Insecure = &insecure
	}
	if c.TokenKey != "" || c.Username != "" || c.Password != "" {
		return c
	}
	if c.AccessKey == "" && c.SecretKey == "" {
		c.TokenKey = os.Getenv("RANCHER_TOKEN_KEY")
	}
	if c.TokenKey == "" {
		c.AccessKey, c.SecretKey = cmp.Or(c.AccessKey, os.Getenv("RANCHER_ACCESS_KEY")), cmp.Or(c.SecretKey, os.Getenv("RANCHER_SECRET_KEY"))
	}
	return c
}

func (c Config) IsInsecure() bool { return c.Insecure != nil && *c.Insecure }

func (c Config) caCerts() string { return strings.TrimPrefix(c.CACerts, "\uFEFF") }

// trimFileText removes what file() leaves around a value: a byte order mark and a line end.
func trimFileText(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")) }

// rancherRoute matches the end of a URL that was copied from Rancher's UI or API. The path before it is kept, for a
// gateway that serves Rancher below one. The rancher2 provider ignores the whole path.
var rancherRoute = regexp.MustCompile(`/+((v1|v3|dashboard|k8s/clusters)(/.*)?)?$`)

func (c Config) root() (string, error) {
	root, err := url.Parse(trimFileText(c.APIURL))
	isHTTP := err == nil && (root.Scheme == "https" || root.Scheme == "http")
	if !isHTTP || root.Host == "" || root.User != nil {
		return "", errors.New("rancher: api_url (or RANCHER_URL) must be a URL such as https://rancher.example.com")
	}
	return (&url.URL{Scheme: root.Scheme, Host: root.Host}).String() + rancherRoute.ReplaceAllString(root.EscapedPath(), ""), nil
}

func (c Config) checkCredentials() error {
	given := 0
	for _, pair := range [][2]string{{c.TokenKey, c.TokenKey}, {c.AccessKey, c.SecretKey}, {c.Username, c.Password}} {
		if (pair[0] == "") != (pair[1] == "") {
			return errors.New("rancher: access_key needs secret_key, and username needs password")
		}
		if pair[0] != "" {
			given++
		}
	}
	if given != 1 {
		return errors.New("rancher: set exactly one of token_key, access_key with secret_key, and username with password")
	}
	return nil
}

func (c Config) transport() (http.RoundTripper, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: c.IsInsecure()}
	if c.CACerts != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("rancher: reading the system's certificates: %w", err)
		}
		if !roots.AppendCertsFromPEM([]byte(c.caCerts())) {
			return nil, errors.New("rancher: ca_certs holds no PEM certificate; give the text, as file(\"ca.pem\") does")
		}
		settings.RootCAs = roots
	}
	return utilnet.SetTransportDefaults(&http.Transport{TLSClientConfig: settings, MaxIdleConnsPerHost: 25}), nil
}
