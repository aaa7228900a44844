package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

const twoContexts = `apiVersion: v1
kind: Config
current-context: a
clusters:
- {name: a, cluster: {server: "https://a.invalid"}}
- {name: b, cluster: {server: "https://b.invalid"}}
users:
- {name: a, user: {token: token-a}}
- {name: b, user: {token: token-b}}
contexts:
- {name: a, context: {cluster: a, user: a}}
- {name: b, context: {cluster: b, user: b}}
`

// tempt offers every source that a connection must not fall back to, and gives the path of a kubeconfig.
func tempt(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	path := filepath.Join(home, ".kube", "config")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(twoContexts), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"HOME": home, "KUBECONFIG": path, "KUBE_HOST": "https://env.invalid", "KUBE_TOKEN": "token-env",
		"KUBERNETES_MASTER": "https://master.invalid", "KUBERNETES_SERVICE_HOST": "pod.invalid", "KUBERNETES_SERVICE_PORT": "443",
	} {
		t.Setenv(name, value)
	}
	return path
}

func TestAConnectionUsesWhatItsBlockSaysAndNothingElse(t *testing.T) {
	path := tempt(t)
	for name, given := range map[string]struct {
		connection  Connection
		host, token string
	}{
		"a host alone":          {Connection{Host: new("https://h.invalid")}, "https://h.invalid", ""},
		"no scheme means TLS":   {Connection{Host: new("h.invalid:6443"), Token: "t\r\n"}, "https://h.invalid:6443", "t"},
		"text":                  {Connection{Kubeconfig: twoContexts}, "https://a.invalid", "token-a"},
		"text saved on Windows": {Connection{Kubeconfig: "\uFEFF---\r\n# mine\r\n" + strings.ReplaceAll(twoContexts, "\n", "\r\n")}, "https://a.invalid", "token-a"},
		"a context":             {Connection{ConfigPath: "~/.kube/config", ConfigContext: "b"}, "https://b.invalid", "token-b"},
		"a context's parts":     {Connection{ConfigPaths: []string{path}, ConfigContextCluster: "b"}, "https://b.invalid", "token-a"},
		"an override":           {Connection{Kubeconfig: twoContexts, Token: "mine"}, "https://a.invalid", "mine"},
		"the environment":       {Connection{FromEnvironment: true}, "https://env.invalid", "token-env"},
		"the block comes first": {Connection{FromEnvironment: true, Token: "mine"}, "https://env.invalid", "mine"},
	} {
		config, err := given.connection.restConfig()
		if err != nil || config.Host != given.host || config.BearerToken != given.token || config.Insecure {
			t.Errorf("%s: %v, %v", name, config, err)
		}
	}
}

func TestACredentialInTheBlockIsTheOnlyOneThatIsSent(t *testing.T) {
	tokenFile := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(tokenFile, []byte("theirs"), 0o600); err != nil {
		t.Fatal(err)
	}
	const execVersion = "client.authentication.k8s.io/v1"
	const certificate = "-----BEGIN mine"
	// credentials lists all that a connection would present.
	credentials := func(c *rest.Config) string {
		all := []string{c.BearerToken, c.BearerTokenFile, c.Username, c.Password, string(c.CertData), c.CertFile, string(c.KeyData), c.KeyFile}
		if c.ExecProvider != nil {
			all = append(append(all, c.ExecProvider.Command), c.ExecProvider.Args...)
		}
		if c.AuthProvider != nil {
			all = append(all, c.AuthProvider.Name)
		}
		return strings.Join(slices.DeleteFunc(all, func(part string) bool { return part == "" }), ",")
	}
	for _, user := range []string{
		"token: theirs", "tokenFile: " + strconv.Quote(tokenFile), "username: theirs, password: theirs",
		"client-certificate-data: dGhlaXJz, client-key-data: dGhlaXJz", "auth-provider: {name: theirs}",
		"exec: {apiVersion: " + execVersion + ", command: theirs, args: [theirs], interactiveMode: Never}",
	} {
		for want, connection := range map[string]Connection{
			"mine":                          {Token: "mine"},
			"me,mine":                       {Username: "me", Password: "mine"},
			"my-plugin":                     {Exec: &Exec{APIVersion: execVersion, Command: "my-plugin"}},
			certificate + "," + certificate: {ClientCertificate: certificate, ClientKey: certificate},
		} {
			connection.Kubeconfig = strings.Replace(twoContexts, "token: token-a", user, 1)
			config, err := connection.restConfig()
			if err != nil {
				t.Errorf("%s over {%s}: %v", want, user, err)
			} else if got := credentials(config); got != want {
				t.Errorf("%s over {%s} presents %s", want, user, got)
			}
		}
	}
}

func TestTheEnvironmentCompletesTheBlocksCredentialAndAddsNoOther(t *testing.T) {
	tempt(t)
	t.Setenv("KUBE_CLIENT_CERT_DATA", "-----BEGIN theirs")
	t.Setenv("KUBE_CLIENT_KEY_DATA", "-----BEGIN key")
	for _, given := range []struct {
		connection Connection
		want       string
	}{
		{Connection{Token: "mine"}, "mine"},
		{Connection{Exec: &Exec{APIVersion: "client.authentication.k8s.io/v1", Command: "my-plugin"}}, ""},
		{Connection{ClientCertificate: "-----BEGIN mine"}, "-----BEGIN mine-----BEGIN key"},
	} {
		given.connection.FromEnvironment = true
		config, err := given.connection.restConfig()
		if err != nil {
			t.Fatal(err)
		}
		if got := config.BearerToken + string(config.CertData) + string(config.KeyData); got != given.want {
			t.Errorf("%+v presents %q", given.connection, got)
		}
	}
}

func TestInsecureInTheBlockOverridesTheKubeconfigBothWays(t *testing.T) {
	unverified := strings.Replace(twoContexts, `"https://a.invalid"`, `"https://a.invalid", insecure-skip-tls-verify: true`, 1)
	for _, given := range []struct {
		kubeconfig string
		insecure   *bool
		want       bool
	}{{unverified, nil, true}, {unverified, new(false), false}, {unverified, new(true), true}, {twoContexts, new(true), true}} {
		config, err := Connection{Kubeconfig: given.kubeconfig, Insecure: given.insecure}.restConfig()
		if err != nil || config.Insecure != given.want {
			t.Errorf("%+v gave %v, %v", given, config, err)
		}
	}
}

func TestABadConnectionNamesItsArgumentAndQuotesNoSecret(t *testing.T) {
	path := tempt(t)
	host := new("https://h.invalid")
	for _, given := range []struct {
		connection Connection
		want       string
	}{
		{Connection{Token: "token-x"}, "host is not set"},
		{Connection{Host: new("")}, "host is empty"},
		{Connection{Host: new(" "), FromEnvironment: true, ConfigPath: path}, "host is empty"},
		{Connection{Host: new("https://me:token-x@h.invalid")}, "without credentials"},
		{Connection{Host: host, ClientKey: "token-x"}, "client_key is not PEM"},
		{Connection{Host: host, ProxyURL: "ftp://me:token-x@p.invalid"}, "proxy_url"},
		{Connection{Host: host, Exec: &Exec{APIVersion: "client.authentication.k8s.io/v1"}}, "command"},
		{Connection{ConfigPath: path + ".missing"}, "config_path"},
		{Connection{ConfigPath: twoContexts}, "text as kubeconfig"},
		{Connection{ConfigPath: path, Kubeconfig: twoContexts}, "only one of"},
		{Connection{ConfigPath: path, ConfigContext: "c"}, `context "c"`},
		{Connection{Kubeconfig: path}, "config_path a path"},
		{Connection{Kubeconfig: strings.Replace(twoContexts, `"https://a.invalid"`, `"https://a.invalid", proxy-url: "ftp://me:token-x@p.invalid"`, 1)}, "proxy-url"},
		{Connection{Kubeconfig: "apiVersion: v1\nkind: Config\n"}, "names no server"},
		{Connection{Kubeconfig: strings.Replace(twoContexts, "{name: b, user", "{name: a, user", 1)}, `duplicate name "a"`},
		{Connection{Kubeconfig: strings.Replace(twoContexts, "token-a}}", "token-a}", 1)}, "line "},
	} {
		_, err := given.connection.restConfig()
		if err == nil || !strings.Contains(err.Error(), given.want) || strings.Contains(err.Error(), "token-") {
			t.Errorf("want %q, got %v", given.want, err)
		}
	}
}
