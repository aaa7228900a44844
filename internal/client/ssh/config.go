// Package ssh reaches a cluster through SSH. It reads the kubeconfig on a host, and carries
// the API's connections over one shared SSH connection, which it makes again after a drop.
//
// A failure that a booting host would cause is classified as Starting, so writes wait for the host and plans do not.
package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"terraform-provider-farrier/internal/client/kubeconfig"
)

// Config is a cluster's ssh block. Errors name its arguments.
type Config struct {
	Login Login
	// Bastion is used if it has a Host. Its user and key default to Login's; a password is never passed on.
	Bastion Login

	Agent bool
	// KnownHostsPath and then InsecureIgnoreHostKey apply to each host that has no HostKey.
	KnownHostsPath        string
	InsecureIgnoreHostKey bool

	// KubeconfigPath is on the host. Without it, the paths of kubeadm, RKE2 and k3s are tried.
	KubeconfigPath string
	Sudo           bool
}

// Login is one host with its credentials.
type Login struct {
	Host           string
	Port           int // 22 unless set
	User           string
	PrivateKey     string
	PrivateKeyPath string
	Passphrase     string
	Password       string
	HostKey        string
}

// hop is the bastion or the host: a Login with its defaults filled in.
type hop struct {
	Login
	// prefix begins the names of the hop's arguments, and keyPrefix those of the key that it uses.
	prefix, keyPrefix string
}

// hops lists the hosts in the order in which they are dialled.
func (c Config) hops() []hop {
	host := hop{Login: c.Login}
	host.User = cmp.Or(host.User, "root")
	if c.Bastion.Host == "" {
		return []hop{host}
	}
	bastion := hop{Login: c.Bastion, prefix: "bastion_", keyPrefix: "bastion_"}
	bastion.User = cmp.Or(bastion.User, host.User)
	if bastion.PrivateKey == "" && bastion.PrivateKeyPath == "" {
		bastion.PrivateKey, bastion.PrivateKeyPath, bastion.Passphrase, bastion.keyPrefix = host.PrivateKey, host.PrivateKeyPath, host.Passphrase, ""
	}
	return []hop{bastion, host}
}

func (h hop) address() string {
	return net.JoinHostPort(strings.Trim(h.Host, "[]"), strconv.Itoa(cmp.Or(h.Port, 22)))
}

func (h hop) String() string {
	if h.prefix != "" {
		return "the bastion " + h.address()
	}
	return h.address()
}

// Validate finds the mistakes that show without a file or the network. Files may be made later in the same apply.
func (c Config) Validate() error {
	if c.Bastion.Host == "" && c.Bastion != (Login{}) {
		return errors.New("ssh: bastion arguments are set, but bastion_host is empty")
	}
	for _, h := range c.hops() {
		if err := c.validate(h); err != nil {
			return fmt.Errorf("ssh: %w", err)
		}
	}
	return nil
}

func (c Config) validate(h hop) error {
	_, _, splitErr := net.SplitHostPort(h.Host)
	hasPort := splitErr == nil
	hasKey := h.PrivateKey != "" || h.PrivateKeyPath != ""
	switch {
	case h.Host == "":
		return errors.New("host is empty")
	case hasPort || strings.ContainsAny(h.Host, "@/ \t\r\n"):
		return fmt.Errorf("%[1]shost must be only a name or an address; the port goes in %[1]sport and the user in %[1]suser", h.prefix)
	case h.Port < 0 || h.Port > 65535:
		return fmt.Errorf("%sport must be between 1 and 65535", h.prefix)
	case h.PrivateKey != "" && h.PrivateKeyPath != "":
		return fmt.Errorf("set only one of %[1]sprivate_key and %[1]sprivate_key_path", h.keyPrefix)
	case h.PrivateKey != "" && !looksLikeKey(h.PrivateKey):
		return fmt.Errorf("%[1]sprivate_key is not the text of a private key; if it is the path of one, use %[1]sprivate_key_path", h.keyPrefix)
	case looksLikeKey(h.PrivateKeyPath) || strings.Contains(h.PrivateKeyPath, "\n"):
		return fmt.Errorf("%[1]sprivate_key_path is not a path; if it is the text of a key, use %[1]sprivate_key", h.keyPrefix)
	case !hasKey && h.Password == "" && !c.Agent:
		return fmt.Errorf("nothing to log in to %[2]s with; set %[1]sprivate_key, %[1]sprivate_key_path, %[1]spassword or agent = true", h.prefix, h)
	case h.HostKey != "":
		_, err := h.pinnedKeys()
		return err
	case c.KnownHostsPath == "" && !c.InsecureIgnoreHostKey:
		return fmt.Errorf("the host key of %s cannot be verified; set %shost_key or known_hosts_path, or else insecure_ignore_host_key = true", h, h.prefix)
	}
	return nil
}

func looksLikeKey(text string) bool { return strings.Contains(text, "PRIVATE KEY") }

// readFile reads a local file. As in a shell, the path may begin with ~.
func readFile(path string) (string, error) {
	path, err := kubeconfig.ExpandHome(path)
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

// lines undoes what editors and heredocs do to keys: a byte order mark, CRLF and indentation.
func lines(text string) []string {
	text, _, _ = transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), text) // neither decoder fails
	trimmed := strings.Split(text, "\n")
	for i, line := range trimmed {
		trimmed[i] = strings.TrimSpace(line)
	}
	return trimmed
}
