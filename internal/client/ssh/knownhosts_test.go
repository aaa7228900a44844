package ssh

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"terraform-provider-farrier/acctest/sshd"
	"terraform-provider-farrier/acctest/tools"
)

// hostInCapitals is the test server's address by another name.
const hostInCapitals = "LocalHost"

// openSSHAccepts asks the real client whether a file verifies the server.
func openSSHAccepts(t *testing.T, server *sshd.Server, file string) bool {
	t.Helper()
	// With no way to log in, a client that has verified the host is denied.
	output, _ := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(tools.SSHD.Require(t)), "ssh"), "-4", "-F", "none", "-p", strconv.Itoa(server.Port),
		"-o", "BatchMode=yes", "-o", "PubkeyAuthentication=no", "-o", "IdentityAgent=none", "-o", "StrictHostKeyChecking=yes",
		"-o", "GlobalKnownHostsFile="+os.DevNull, "-o", fmt.Sprintf("UserKnownHostsFile=%q", file), server.User+"@"+hostInCapitals, "true").CombinedOutput()
	verified := strings.Contains(string(output), "Permission denied")
	if !verified && !strings.Contains(string(output), "Host key verification failed") {
		t.Fatalf("ssh did not get to the host key: %s", output)
	}
	return verified
}

func farrierVerifies(server *sshd.Server, file string) error {
	policy, err := hop{Login: Login{Host: hostInCapitals, Port: server.Port}}.knownHostsPolicy(file)
	if err != nil {
		return err
	}
	client, err := ssh.Dial("tcp", fmt.Sprintf("%s:%d", sshd.Host, server.Port), &ssh.ClientConfig{
		User: server.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(server.Key.Signer)}, HostKeyCallback: policy.verify, HostKeyAlgorithms: policy.algorithms(),
	})
	if err != nil {
		return err
	}
	return client.Close()
}

// expectAsOpenSSH checks each file, in which KEY is the host's key, SIGNER its authority, OTHER neither, and PORT the port.
func expectAsOpenSSH(t *testing.T, server *sshd.Server, key, authority sshd.Key, files map[string]bool) {
	t.Helper()
	fill := strings.NewReplacer("KEY", key.Public, "SIGNER", authority.Public, "OTHER", sshd.NewKey(t).Public, "PORT", strconv.Itoa(server.Port),
		"HASHED", knownhosts.HashHostname("localhost"), "WITHPORT", knownhosts.HashHostname(fmt.Sprintf("[localhost]:%d", server.Port)))
	for text, want := range files {
		file := localFile(t, fill.Replace(text)+"\n")
		byOpenSSH, err := openSSHAccepts(t, server, file), farrierVerifies(server, file)
		if byOpenSSH != want || (err == nil) != want {
			t.Errorf("%q: want %t; OpenSSH says %t, and Farrier %v", text, want, byOpenSSH, err)
		}
	}
}

func TestAPlainHostKeyIsVerifiedAsOpenSSHDoes(t *testing.T) {
	server := sshd.Start(t)
	expectAsOpenSSH(t, server, server.HostKey, sshd.NewKey(t), map[string]bool{
		"localhost KEY":                           true,
		"other,[LOCALHOST]:PORT KEY a b c d":      true,
		"l?cal* KEY\r":                            true,
		"HASHED KEY":                              true,
		"WITHPORT KEY":                            true,
		"nonsense\n\tlocalhost\tKEY":              true,
		"localhost OTHER\nlocalhost KEY":          true,
		"localhost OTHER\n[localhost]:PORT KEY":   true,
		"@cert-authority * SIGNER\nlocalhost KEY": true,
		"*,!localhost KEY":                        true,
		"[localhost]:PORT OTHER\nlocalhost KEY":   false,
		"*,!localhost,![localhost]:* KEY":         false,
		"localhost:PORT KEY":                      false,
		"[localhost]:22 KEY":                      false,
		"[l]ocalhost KEY":                         false,
		"127.0.0.1 KEY":                           false,
		"@cert-authority [localhost]:PORT KEY":    false,
		"@unknown localhost KEY":                  false,
		"localhost KEY\n@revoked LOCALHOST KEY":   false,
		"[localhost]:PORT KEY\n@revoked * KEY":    false,
	})
}

// certified starts a server whose certificate is changed by edit before it is signed.
func certified(t *testing.T, edit func(*ssh.Certificate)) (server *sshd.Server, key, authority sshd.Key) {
	t.Helper()
	key, authority = sshd.NewKey(t), sshd.NewKey(t)
	certificate := &ssh.Certificate{Key: key.Signer.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"local*"}, ValidBefore: ssh.CertTimeInfinity}
	edit(certificate)
	if err := certificate.SignCert(rand.Reader, authority.Signer); err != nil {
		t.Fatal(err)
	}
	return sshd.Start(t, fmt.Sprintf("HostKey %q", localFile(t, key.Private)),
		fmt.Sprintf("HostCertificate %q", localFile(t, string(ssh.MarshalAuthorizedKey(certificate))))), key, authority
}

func TestAHostCertificateIsVerifiedAsOpenSSHDoes(t *testing.T) {
	server, key, authority := certified(t, func(*ssh.Certificate) {})
	expectAsOpenSSH(t, server, key, authority, map[string]bool{
		"@cert-authority * SIGNER":                      true,
		"@cert-authority LOCALHOST SIGNER":              true,
		"@cert-authority * SIGNER\nlocalhost OTHER":     true,
		"@cert-authority * OTHER\n[localhost]:PORT KEY": true,
		"localhost KEY":                                 true,
		"@cert-authority * OTHER":                       false,
		"@cert-authority *.example.com SIGNER":          false,
		"@cert-authority\t* SIGNER":                     false,
		"localhost SIGNER":                              false,
		"@cert-authority * SIGNER\n@revoked * KEY":      false,
		"localhost KEY\n@revoked * SIGNER":              false,
	})
}

func TestAnInvalidCertificateLeavesOnlyItsPlainKey(t *testing.T) {
	for name, spoil := range map[string]func(*ssh.Certificate){
		"expired":         func(c *ssh.Certificate) { c.ValidBefore = 1 },
		"of another host": func(c *ssh.Certificate) { c.ValidPrincipals = []string{"other"} },
	} {
		t.Run(name, func(t *testing.T) {
			server, key, authority := certified(t, spoil)
			expectAsOpenSSH(t, server, key, authority, map[string]bool{"@cert-authority * SIGNER": false, "@cert-authority * SIGNER\nlocalhost KEY": true})
		})
	}
}
