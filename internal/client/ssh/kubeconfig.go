package ssh

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-farrier/internal/client/kubeconfig"
)

// parseKubeconfig takes the current context's address and embedded credentials, and nothing else.
// Whoever controls the host wrote the text, and clientcmd would run its commands and read its paths on this machine.
func parseKubeconfig(text []byte) (*rest.Config, error) {
	file, err := kubeconfig.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%w; check kubeconfig_path, and that the user's shell prints nothing when it starts", err)
	}
	name := file.CurrentContext
	if name == "" && len(file.Contexts) == 1 {
		name = slices.Collect(maps.Keys(file.Contexts))[0]
	}
	current := file.Contexts[name]
	if current == nil || file.Clusters[current.Cluster] == nil || file.AuthInfos[current.AuthInfo] == nil {
		return nil, errors.New("it has no current context with a cluster and a user")
	}
	cluster, user := file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]
	if field := forbiddenSetting(cluster, user); field != "" {
		return nil, fmt.Errorf("it uses %s, which a kubeconfig from another machine may not; "+
			"give the path of one with its CA and credentials embedded, as from kubectl config view --flatten --minify", field)
	}
	server, err := url.Parse(cluster.Server)
	isHTTPS := err == nil && server.Scheme == "https"
	if !isHTTPS || server.Host == "" || server.User != nil {
		return nil, errors.New("its server is not a plain https:// URL")
	}
	return &rest.Config{
		Host:        cluster.Server,
		BearerToken: user.Token,
		Username:    user.Username,
		Password:    user.Password,
		Impersonate: rest.ImpersonationConfig{UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups, Extra: user.ImpersonateUserExtra},
		TLSClientConfig: rest.TLSClientConfig{
			ServerName: cluster.TLSServerName,
			CAData:     cluster.CertificateAuthorityData,
			CertData:   user.ClientCertificateData,
			KeyData:    user.ClientKeyData,
		},
	}, nil
}

func forbiddenSetting(cluster *api.Cluster, user *api.AuthInfo) string {
	switch {
	case user.Exec != nil:
		return "an exec plugin"
	case user.AuthProvider != nil:
		return "an auth-provider"
	case user.TokenFile != "":
		return "a file reference (tokenFile)"
	case user.ClientCertificate != "":
		return "a file reference (client-certificate)"
	case user.ClientKey != "":
		return "a file reference (client-key)"
	case cluster.CertificateAuthority != "":
		return "a file reference (certificate-authority)"
	case cluster.ProxyURL != "":
		return "proxy-url"
	case cluster.InsecureSkipTLSVerify:
		return "insecure-skip-tls-verify"
	}
	return ""
}
