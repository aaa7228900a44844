package rancher

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

// Registration holds the commands that join machines to a cluster or import one. Every field contains the token.
type Registration struct {
	Token, ManifestURL                             string
	Command, InsecureCommand                       string
	NodeCommand, InsecureNodeCommand               string
	WindowsNodeCommand, InsecureWindowsNodeCommand string
}

// Registration waits for the cluster's default registration token, which needs no node. The token is shared with
// Rancher's UI and with the nodes, so Farrier neither makes nor deletes it.
//
// It asks /v3, which fills in the token on the releases that keep it in a Secret.
func (c *Client) Registration(ctx context.Context, cluster Cluster) (registration Registration, err error) {
	start := time.Now()
	err = retry.Until(ctx, func() (bool, error) {
		registration = Registration{}
		err := c.Get(ctx, "/v3/clusterregistrationtokens/"+url.PathEscape(cluster.ID+":default-token"), &registration)
		switch {
		case err == nil && registration.complete():
			return true, nil
		case err == nil:
			return false, c.requireServerURL(ctx)
		case failure.Is(err, failure.Gone):
			_, err := c.ClusterByID(ctx, cluster.ID)
			return false, err
		case StatusCode(err) == http.StatusForbidden && time.Since(start) < kube.RightsLag:
			return false, nil
		case StatusCode(err) == http.StatusForbidden:
			return false, fmt.Errorf("%w; the user needs the Cluster Owner role, or get on clusterregistrationtokens in namespace %s", err, cluster.ID)
		}
		return false, err
	})
	if err != nil {
		return Registration{}, fmt.Errorf("cluster %q: waiting for its registration token: %w", cluster.Name, err)
	}
	return registration, nil
}

func (r Registration) complete() bool {
	filled := r.Token != "" && r.Command != "" && r.NodeCommand != ""
	return filled && !strings.Contains(r.Command+r.NodeCommand, "{token}")
}

func (c *Client) requireServerURL(ctx context.Context) error {
	address, err := c.setting(ctx, "server-url")
	if err == nil && address == "" {
		return errors.New("the setting server-url is empty, and Rancher makes no commands without it; set it under Global Settings")
	}
	return err
}

// Node is the settings with which a machine registers.
type Node struct {
	Roles                    []string
	Labels                   map[string]string
	Taints                   []string
	Name                     string
	Address, InternalAddress string
}

var Roles = []string{"etcd", "controlplane", "worker"}

var taint = regexp.MustCompile(`^([^=:]+)(?:=([^=:]*))?:(?:NoSchedule|PreferNoSchedule|NoExecute)$`)

// CheckTaint refuses what is not a taint as kubectl writes it.
func CheckTaint(text string) error {
	if !taint.MatchString(text) {
		return fmt.Errorf("the taint %q is not key=value:Effect or key:Effect, with the effect NoSchedule, PreferNoSchedule or NoExecute", text)
	}
	return CheckValue(text)
}

// CheckValue refuses what no quoting can carry: the install scripts send each value in an HTTP header, and
// separate labels and taints with commas.
func CheckValue(text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r == ',' || unicode.IsControl(r) }) {
		return fmt.Errorf("%q has a comma or a control character, which Rancher's install script cannot pass on", text)
	}
	return nil
}

// Warnings lists the values that reach the node intact, but that Kubernetes will refuse.
func (n Node) Warnings() (warnings []string) {
	warn := func(what string, problems []string) {
		if len(problems) > 0 {
			warnings = append(warnings, fmt.Sprintf("Kubernetes will refuse the %s: %s.", what, problems[0]))
		}
	}
	pair := func(key, value string) []string {
		return append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...)
	}
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		warn(fmt.Sprintf("label %q", key), pair(key, n.Labels[key]))
	}
	for _, text := range n.Taints {
		if parts := taint.FindStringSubmatch(text); parts != nil {
			warn(fmt.Sprintf("taint %q", text), pair(parts[1], parts[2]))
		}
	}
	if n.Name != "" {
		warn(fmt.Sprintf("node name %q", n.Name), validation.IsDNS1123Subdomain(strings.ToLower(n.Name)))
	}
	return warnings
}

// ForNode gives the registration with the node's settings in its node commands.
func (r Registration) ForNode(node Node) Registration {
	r.NodeCommand, r.InsecureNodeCommand = node.linux(r.NodeCommand), node.linux(r.InsecureNodeCommand)
	r.WindowsNodeCommand, r.InsecureWindowsNodeCommand = node.windows(r.WindowsNodeCommand), node.windows(r.InsecureWindowsNodeCommand)
	return r
}

func (n Node) labels() (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		pairs = append(pairs, key+"="+n.Labels[key])
	}
	return pairs
}

// taints writes key:Effect as key=:Effect, because Rancher drops a taint without "=" and only logs that.
func (n Node) taints() (taints []string) {
	for _, text := range n.Taints {
		if !strings.Contains(text, "=") {
			text = strings.Replace(text, ":", "=:", 1)
		}
		taints = append(taints, text)
	}
	return taints
}

func (n Node) linux(command string) string {
	if command == "" {
		return ""
	}
	for _, role := range Roles {
		if slices.Contains(n.Roles, role) {
			command += " --" + role
		}
	}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				command += " " + flag + " " + shellescape.Quote(value)
			}
		}
	}
	add("--label", n.labels()...)
	add("--taints", n.taints()...)
	add("--node-name", n.Name)
	add("--address", n.Address)
	add("--internal-address", n.InternalAddress)
	return command
}

var windowsLabel = regexp.MustCompile(` -Label '([^']*)'`)

// windows leaves the roles out, because a Windows node is always a worker. It gives nothing for the Docker command
// of an RKE1 cluster, which takes no such parameters.
func (n Node) windows(command string) string {
	// PowerShell refuses a parameter that is given twice, so the labels join Rancher's own.
	at := windowsLabel.FindStringSubmatchIndex(command)
	if at == nil {
		return ""
	}
	labels := append([]string{command[at[2]:at[3]]}, n.labels()...)
	command = command[:at[0]] + " -Label " + powerShellQuote(strings.Join(labels, ",")) + command[at[1]:]
	for _, parameter := range [][2]string{
		{"-Taint", strings.Join(n.taints(), ",")}, {"-NodeName", n.Name}, {"-Address", n.Address}, {"-InternalAddress", n.InternalAddress},
	} {
		if parameter[1] != "" {
			command += " " + parameter[0] + " " + powerShellQuote(parameter[1])
		}
	}
	return command
}

// PowerShell takes the typographic single quotes for the plain one, and any of them doubled for itself.
var singleQuote = regexp.MustCompile(`['\x{2018}-\x{201B}]`)

func powerShellQuote(text string) string {
	return "'" + singleQuote.ReplaceAllString(text, "$0$0") + "'"
}
