package ssh

import (
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-farrier/acctest/sshd"
	"terraform-provider-farrier/internal/base/failure"
)

func TestTheFirstKubeconfigThatExistsIsUsedWithItsClientCertificate(t *testing.T) {
	server := sshd.Start(t)
	pair, encode := cluster.ClientCertificate(t, "admin", "system:masters"), base64.StdEncoding.EncodeToString
	k3s := strings.Replace(cluster.Kubeconfig("none"), `token: "none"`,
		fmt.Sprintf("{client-certificate-data: %s, client-key-data: %s}", encode([]byte(pair.Certificate)), encode([]byte(pair.Key))), 1)
	defaultPaths = []string{filepath.Join(server.Dir, "admin.conf"), filepath.Join(server.Dir, "rke2.yaml"), server.WriteFile("k3s.yaml", savedAs["BOM and CRLF"](k3s))}
	t.Cleanup(func() { defaultPaths = nil })
	expectReached(t, Config{Login: loginTo(server)})
}

// The stand-ins for sudo run nothing as another user. They show what the real one would be asked.
func TestSudoIsAskedOnlyToRunCatOnTheQuotedPath(t *testing.T) {
	server, config := controlPlane(t)
	config.Sudo, config.KubeconfigPath = true, server.WriteFile(`it's a "$file"; *`, cluster.Kubeconfig(cluster.Token))
	asked := filepath.Join(server.Dir, "asked")
	server.WriteFile("sudo", "#!/bin/sh\nprintf '%s|' \"$@\" >"+asked+"\nshift\nexec \"$@\"\n")
	expectReached(t, config)
	if got, want := string(must(os.ReadFile(asked))), "-n|cat|"+config.KubeconfigPath+"|"; got != want {
		t.Errorf("sudo got %q, want %q", got, want)
	}

	server.WriteFile("sudo", "#!/bin/sh\necho 'sudo: a password is required' >&2\nexit 1\n")
	expectFailure(t, config, failure.Forbidden, "a password is required", "without a password")
	config.Sudo, config.KubeconfigPath = false, server.Dir
	expectFailure(t, config, failure.Forbidden, "cannot read", "sudo = true")
}

func TestAnyPathReachesCatAsOneArgument(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching("[-a~ '\"$`;&|*?\\\\\n()é]{1,8}").Draw(t, "name")
		if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
		shell := exec.Command("sh", "-c", readCommand("~/"+name, false))
		shell.Dir = dir
		if output, err := shell.CombinedOutput(); err != nil || string(output) != name {
			t.Fatalf("%q, %v", output, err)
		}
	})
}

func TestARemoteKubeconfigCannotReachIntoThisMachine(t *testing.T) {
	server, config := controlPlane(t)
	ran, token := filepath.Join(t.TempDir(), "ran"), localFile(t, cluster.Token)
	inUser := func(line string) string { return cluster.Kubeconfig("") + "    " + line + "\n" }
	inCluster := func(line string) string {
		return strings.Replace(cluster.Kubeconfig(cluster.Token), "    server:", "    "+line+"\n    server:", 1)
	}
	for want, text := range map[string]string{
		"exec plugin":              inUser("exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: touch, args: [" + ran + "]}"),
		"auth-provider":            inUser("auth-provider: {name: oidc}"),
		"tokenFile":                inUser("tokenFile: " + token),
		"client-certificate":       inUser("client-certificate: " + token),
		"client-key":               inUser("client-key: " + token),
		"certificate-authority":    inCluster("certificate-authority: " + token),
		"proxy-url":                inCluster("proxy-url: " + cluster.Host),
		"insecure-skip-tls-verify": inCluster("insecure-skip-tls-verify: true"),
		"https://":                 strings.Replace(cluster.Kubeconfig(cluster.Token), "https:", "http:", 1),
		"not a valid kubeconfig":   "Welcome!\n" + cluster.Kubeconfig(cluster.Token),
		"no current context":       "apiVersion: v1\nkind: Config\n",
		"larger than 1 MiB":        strings.Repeat("#", 2*maxKubeconfig),
	} {
		server.WriteFile("admin.conf", text)
		expectFailure(t, config, failure.Refused, want, config.KubeconfigPath)
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("the exec plugin ran")
	}
}

func FuzzParseKubeconfig(f *testing.F) {
	f.Add([]byte(cluster.Kubeconfig("token")))
	f.Add([]byte(cluster.Kubeconfig("") + "    tokenFile: a\n"))
	f.Add([]byte("contexts: [{name: a}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := parseKubeconfig(text)
		if err == nil && (c.ExecProvider != nil || c.AuthProvider != nil || c.Insecure || c.BearerTokenFile+c.CAFile+c.CertFile+c.KeyFile != "") {
			t.Errorf("it reaches into this machine: %v", c)
		}
	})
}
