package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-farrier/internal/client/kubeconfig"
	"terraform-provider-farrier/internal/client/ssh"
)

// Connection is how a declared cluster is reached. Its fields mean what hashicorp/kubernetes's arguments do.
type Connection struct {
	// Host is nil if unset. An empty one is an error, and never falls back to a kubeconfig or the environment.
	Host                                                       *string
	Token, Username, Password                                  string
	ClientCertificate, ClientKey, ClusterCACertificate         string
	Insecure                                                   *bool
	TLSServerName, ProxyURL                                    string
	Kubeconfig, ConfigPath                                     string
	ConfigPaths                                                []string
	ConfigContext, ConfigContextAuthInfo, ConfigContextCluster string
	Exec                                                       *Exec
	FromEnvironment                                            bool
	// SSH, if set, excludes all the other fields.
	SSH *ssh.Config
}

type Exec struct {
	APIVersion, Command string
	Args                []string
	Env                 map[string]string
}

func (c Connection) withEnvironment() Connection {
	variables := map[string]*string{
		"KUBE_CLUSTER_CA_CERT_DATA": &c.ClusterCACertificate, "KUBE_TLS_SERVER_NAME": &c.TLSServerName,
		"KUBE_PROXY_URL": &c.ProxyURL, "KUBE_CTX": &c.ConfigContext,
		"KUBE_CTX_AUTH_INFO": &c.ConfigContextAuthInfo, "KUBE_CTX_CLUSTER": &c.ConfigContextCluster,
	}
	// The environment may complete the block's credential. A second one would make the requests those of another user.
	if !c.hasCredential() {
		variables["KUBE_TOKEN"] = &c.Token
	}
	if !c.hasCredential() || c.Username != "" {
		variables["KUBE_USER"], variables["KUBE_PASSWORD"] = &c.Username, &c.Password
	}
	if !c.hasCredential() || c.ClientCertificate+c.ClientKey != "" {
		variables["KUBE_CLIENT_CERT_DATA"], variables["KUBE_CLIENT_KEY_DATA"] = &c.ClientCertificate, &c.ClientKey
	}
	for name, field := range variables {
		*field = cmp.Or(*field, os.Getenv(name))
	}
	if host := os.Getenv("KUBE_HOST"); c.Host == nil && host != "" {
		c.Host = &host
	}
	if insecure, err := strconv.ParseBool(os.Getenv("KUBE_INSECURE")); c.Insecure == nil && err == nil {
		c.Insecure = &insecure
	}
	if c.Kubeconfig == "" && c.ConfigPath == "" && len(c.ConfigPaths) == 0 {
		c.ConfigPaths = filepath.SplitList(cmp.Or(os.Getenv("KUBE_CONFIG_PATH"), os.Getenv("KUBE_CONFIG_PATHS")))
	}
	return c
}

// restConfig uses client-go's direct loader, which unlike its deferred one never falls back to localhost,
// ~/.kube/config or in-cluster credentials.
func (c Connection) restConfig() (*rest.Config, error) {
	if c.FromEnvironment {
		c = c.withEnvironment()
	}
	overrides, err := c.overrides()
	if err != nil {
		return nil, err
	}
	base, err := c.base()
	if err != nil {
		return nil, err
	}
	c.clearOverridden(base)
	config, err := clientcmd.NewNonInteractiveClientConfig(*base, c.ConfigContext, overrides, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the kubeconfig names no server; set config_context or host")
	}
	if err != nil {
		return nil, withoutProxyURLs(err, base)
	}
	config.AuthConfigPersister = kubeconfig.Persister(base, config.AuthProvider)
	return config, nil
}

// withoutProxyURLs keeps a proxy's password out of client-go's complaint about its URL.
func withoutProxyURLs(err error, base *api.Config) error {
	for name, cluster := range base.Clusters {
		if cluster.ProxyURL != "" && strings.Contains(err.Error(), strconv.Quote(cluster.ProxyURL)) {
			return fmt.Errorf("the proxy-url of the kubeconfig's cluster %q must be an http, https or socks5 URL", name)
		}
	}
	return err
}

func (c Connection) hasCredential() bool {
	return c.Token+c.Username+c.ClientCertificate != "" || c.Exec != nil
}

// clearOverridden takes out of a kubeconfig what would win over the block's arguments. client-go only merges the two, and
// a token file or a client certificate would then make the requests those of another user.
func (c Connection) clearOverridden(base *api.Config) {
	if c.hasCredential() {
		for _, user := range base.AuthInfos {
			c.clearCredentials(user)
		}
	}
	if c.Insecure != nil {
		for _, cluster := range base.Clusters {
			cluster.InsecureSkipTLSVerify = false
		}
	}
}

func (c Connection) clearCredentials(user *api.AuthInfo) {
	user.Token, user.TokenFile, user.Exec, user.AuthProvider = "", "", nil, nil
	user.ClientCertificate, user.ClientCertificateData = "", nil
	// The kubeconfig may still have the other half of a pair.
	if c.Username == "" {
		user.Username, user.Password = "", ""
	}
	if c.ClientCertificate == "" || c.ClientKey != "" {
		user.ClientKey, user.ClientKeyData = "", nil
	}
}

// base gives the kubeconfig that the other arguments override.
func (c Connection) base() (*api.Config, error) {
	paths := c.ConfigPaths
	if c.ConfigPath != "" {
		paths = []string{c.ConfigPath}
	}
	switch {
	case c.Kubeconfig != "" && len(paths) > 0, c.ConfigPath != "" && len(c.ConfigPaths) > 0:
		return nil, errors.New("set only one of kubeconfig, config_path and config_paths")
	case c.Kubeconfig != "":
		config, err := kubeconfig.Parse(c.Kubeconfig)
		if err != nil {
			return nil, fmt.Errorf("kubeconfig takes the text, and config_path a path: %w", err)
		}
		return config, nil
	case len(paths) > 0:
		config, err := kubeconfig.Load(paths)
		if err != nil {
			return nil, fmt.Errorf("config_path: %w", err)
		}
		return config, nil
	case c.Host == nil:
		return nil, errors.New("host is not set; set host, kubeconfig or config_path. KUBECONFIG is never read, and KUBE_* variables only with from_environment = true")
	}
	return api.NewConfig(), nil
}

func (c Connection) overrides() (*clientcmd.ConfigOverrides, error) {
	overrides := &clientcmd.ConfigOverrides{
		CurrentContext: c.ConfigContext,
		Context:        api.Context{Cluster: c.ConfigContextCluster, AuthInfo: c.ConfigContextAuthInfo},
		ClusterInfo: api.Cluster{
			CertificateAuthorityData: pem(c.ClusterCACertificate), InsecureSkipTLSVerify: c.Insecure != nil && *c.Insecure,
			TLSServerName: c.TLSServerName, ProxyURL: c.ProxyURL,
		},
		AuthInfo: api.AuthInfo{
			// A token read with file() ends in a newline.
			Token: strings.TrimSpace(c.Token), Username: c.Username, Password: c.Password,
			ClientCertificateData: pem(c.ClientCertificate), ClientKeyData: pem(c.ClientKey),
		},
	}
	for name, text := range map[string]string{"cluster_ca_certificate": c.ClusterCACertificate, "client_certificate": c.ClientCertificate, "client_key": c.ClientKey} {
		if text != "" && !strings.Contains(text, "-----BEGIN") {
			return nil, fmt.Errorf("%s is not PEM text; pass a path through file(), and base64 through base64decode()", name)
		}
	}
	// client-go's own message would quote the proxy's password.
	proxy, err := url.Parse(c.ProxyURL)
	validProxy := err == nil && slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme)
	if c.ProxyURL != "" && !validProxy {
		return nil, errors.New("proxy_url must be an http, https or socks5 URL")
	}
	if c.Host != nil {
		host := strings.TrimSpace(*c.Host)
		if host == "" {
			return nil, errors.New("host is empty; give the API server's URL, or null to take it from the block's kubeconfig")
		}
		server, _, err := rest.DefaultServerURL(host, "", schema.GroupVersion{}, true)
		if err != nil || server.User != nil {
			return nil, errors.New("host must be a URL such as https://192.0.2.10:6443, without credentials")
		}
		overrides.ClusterInfo.Server = server.String()
	}
	if c.Exec != nil {
		exec := &api.ExecConfig{APIVersion: c.Exec.APIVersion, Command: c.Exec.Command, Args: c.Exec.Args, InteractiveMode: api.NeverExecInteractiveMode}
		for _, name := range slices.Sorted(maps.Keys(c.Exec.Env)) {
			exec.Env = append(exec.Env, api.ExecEnvVar{Name: name, Value: c.Exec.Env[name]})
		}
		overrides.AuthInfo.Exec = exec
	}
	return overrides, nil
}

func pem(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(strings.TrimPrefix(text, "\uFEFF"))
}
