package ssh

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/text/encoding/unicode"

	"terraform-provider-farrier/acctest/sshd"
	"terraform-provider-farrier/internal/base/failure"
)

// savedAs are the ways in which editors and shells save a text.
var savedAs = map[string]func(string) string{
	"clean":        func(text string) string { return text },
	"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text+"\n", "\n", "\r\n") },
	"indented":     func(text string) string { return "\n  " + strings.ReplaceAll(text, "\n", "\n  ") },
}

func TestKeysAndKnownHostsWorkHoweverTheyWereSaved(t *testing.T) {
	server, config := controlPlane(t)
	for name, save := range savedAs {
		t.Run(name, func(t *testing.T) {
			texts := config
			texts.Login.PrivateKey, texts.Login.HostKey = save(server.Key.Private), save("# from ssh-keyscan\n"+server.KnownHosts())
			expectReached(t, texts)

			files := config
			files.Login.PrivateKey, files.Login.PrivateKeyPath = "", localFile(t, save(server.Key.Private))
			files.Login.HostKey, files.KnownHostsPath = "", localFile(t, save(server.KnownHosts()))
			expectReached(t, files)
		})
	}
	t.Run("hashed, by PowerShell, in the home directory", func(t *testing.T) {
		line := knownhosts.HashHostname(fmt.Sprintf("[%s]:%d", sshd.Host, server.Port)) + " " + server.HostKey.Public + "\r\n"
		path := localFile(t, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line)))
		t.Setenv("HOME", filepath.Dir(path))
		config.Login.HostKey, config.KnownHostsPath = "", "~/"+filepath.Base(path)
		expectReached(t, config)
	})
}

func TestAnEncryptedKeyNeedsItsPassphrase(t *testing.T) {
	server, config := controlPlane(t)
	config.Login.PrivateKey = string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(server.Key.Raw, "", []byte("right")))))
	expectFailure(t, config, failure.Refused, "set private_key_passphrase")
	config.Login.Passphrase = "wrong"
	expectFailure(t, config, failure.Refused, "private_key_passphrase does not decrypt")
	config.Login.Passphrase = "right"
	expectReached(t, config)
}

func TestAnRSAKeyInPEMWorks(t *testing.T) {
	server, config := controlPlane(t)
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	server.WriteFile("authorized_keys", string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(key.Public())))))
	config.Login.PrivateKey = string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	expectReached(t, config)
}

func serve(t *testing.T, listener net.Listener, handle func(net.Conn)) {
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
}

func TestAnAgentsKeysAreOfferedAfterTheGivenOneAndOnlyOnRequest(t *testing.T) {
	server, config := controlPlane(t)
	keyring := agent.NewKeyring()
	if err := keyring.Add(agent.AddedKey{PrivateKey: server.Key.Raw}); err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(server.Dir, "agent")
	serve(t, must(net.Listen("unix", socket)), func(conn net.Conn) { _ = agent.ServeAgent(keyring, conn) })
	t.Setenv("SSH_AUTH_SOCK", socket)

	config.Login.PrivateKey = sshd.NewKey(t).Private
	expectFailure(t, config, failure.Forbidden, "refused the login of")
	config.Agent = true
	expectReached(t, config)
	t.Setenv("SSH_AUTH_SOCK", "")
	expectFailure(t, config, failure.Refused, "SSH_AUTH_SOCK is not set")
}

// OpenSSH checks passwords against the system's accounts, so these logins go to the library's server.
func TestAPasswordIsGivenWhicheverWayTheHostAsks(t *testing.T) {
	check := func(password string) (*ssh.Permissions, error) {
		if password != "horseshoe" {
			return nil, errors.New("wrong")
		}
		return nil, nil
	}
	for name, server := range map[string]*ssh.ServerConfig{
		"password": {PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return check(string(password)) }},
		"keyboard-interactive": {KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			if err != nil {
				return nil, err
			}
			return check(answers[0])
		}},
	} {
		t.Run(name, func(t *testing.T) {
			hostKey := sshd.NewKey(t)
			server.AddHostKey(hostKey.Signer)
			listener := must(net.Listen("tcp", sshd.Host+":0"))
			serve(t, listener, func(conn net.Conn) {
				if session, _, _, err := ssh.NewServerConn(conn, server); err == nil {
					_ = session.Wait()
				}
			})
			config := Config{Login: Login{Host: sshd.Host, Port: listener.Addr().(*net.TCPAddr).Port, HostKey: hostKey.Public, Password: "horseshoe"}}
			conn, err := config.connect(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			conn.close()
			config.Login.Password = "wrong"
			if _, err := config.connect(t.Context()); !failure.Is(err, failure.Forbidden) {
				t.Errorf("with the wrong password: %v", err)
			}
		})
	}
}

func TestARefusedLoginIsNotRepeated(t *testing.T) {
	server, config := controlPlane(t)
	config.Login.PrivateKey = sshd.NewKey(t).Private
	tunnel := must(New(config))
	for range 3 {
		if _, err := tunnel.RESTConfig(patient(t)); !failure.Is(err, failure.Forbidden) {
			t.Fatal(err)
		}
	}
	if server.Accepted() != 1 {
		t.Errorf("%d logins were tried", server.Accepted())
	}
}

func TestAHostKeyThatIsNotTheKnownOneIsRefusedWithItsFingerprint(t *testing.T) {
	server, config := controlPlane(t)
	fingerprint, other := ssh.FingerprintSHA256(server.HostKey.Signer.PublicKey()), sshd.NewKey(t).Public

	config.Login.HostKey, config.InsecureIgnoreHostKey = other, true
	expectFailure(t, config, failure.Refused, "host key", fingerprint, "does not match host_key")

	config.Login.HostKey = ""
	config.KnownHostsPath = localFile(t, fmt.Sprintf("# comment\n[%s]:%d %s", sshd.Host, server.Port, other))
	expectFailure(t, config, failure.Refused, "host key", fingerprint, "line 2 of "+config.KnownHostsPath)
	config.KnownHostsPath = localFile(t, "elsewhere.invalid "+server.HostKey.Public)
	expectFailure(t, config, failure.Refused, "has no host key for", "SHA256:")
	config.KnownHostsPath = localFile(t, server.KnownHosts()+"\n@revoked * "+server.HostKey.Public)
	expectFailure(t, config, failure.Refused, "host key", "revoked")
	config.KnownHostsPath = localFile(t, server.Key.Private)
	expectFailure(t, config, failure.Refused, "not a known_hosts file")

	config.KnownHostsPath = ""
	expectReached(t, config)
}

func TestAHostCertificateIsCheckedAgainstItsAuthority(t *testing.T) {
	authority, hostKey := sshd.NewKey(t), sshd.NewKey(t)
	certificate := &ssh.Certificate{Key: hostKey.Signer.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{sshd.Host}, ValidBefore: ssh.CertTimeInfinity}
	if err := certificate.SignCert(rand.Reader, authority.Signer); err != nil {
		t.Fatal(err)
	}
	server, config := controlPlane(t,
		fmt.Sprintf("HostKey %q", localFile(t, hostKey.Private)),
		fmt.Sprintf("HostCertificate %q", localFile(t, string(ssh.MarshalAuthorizedKey(certificate)))))

	config.Login.HostKey = hostKey.Public
	expectReached(t, config)
	line := fmt.Sprintf("@cert-authority [%s]:%d ", sshd.Host, server.Port)
	config.Login.HostKey, config.KnownHostsPath = "", localFile(t, line+authority.Public)
	expectReached(t, config)
	config.KnownHostsPath = localFile(t, line+sshd.NewKey(t).Public)
	expectFailure(t, config, failure.Refused, "host key")
}

func TestMistakesInTheBlockAreNamedWithoutQuotingAKey(t *testing.T) {
	key := sshd.NewKey(t)
	for want, spoil := range map[string]func(*Config){
		"host is empty":                    func(c *Config) { c.Login.Host = "" },
		"the port goes in port":            func(c *Config) { c.Login.Host = "127.0.0.1:22" },
		"the user in user":                 func(c *Config) { c.Login.Host = "root@127.0.0.1" },
		"use private_key_path":             func(c *Config) { c.Login.PrivateKey = "~/.ssh/id_ed25519" },
		"use bastion_private_key_path":     func(c *Config) { c.Bastion = Login{Host: sshd.Host, PrivateKey: "/keys/id"} },
		"private_key_path is not a path":   func(c *Config) { c.Login.PrivateKey, c.Login.PrivateKeyPath = "", key.Private },
		"only one of private_key":          func(c *Config) { c.Login.PrivateKeyPath = "id" },
		"nothing to log in to":             func(c *Config) { c.Login.PrivateKey = "" },
		"set host_key or known_hosts_path": func(c *Config) { c.Login.HostKey = "" },
		"line 1 of host_key":               func(c *Config) { c.Login.HostKey = key.Private },
		"set bastion_host_key":             func(c *Config) { c.Bastion.Host = sshd.Host },
		"bastion_host is empty":            func(c *Config) { c.Bastion.User = "jump" },
		"bastion_password or agent":        func(c *Config) { c.Login.PrivateKey, c.Login.Password, c.Bastion.Host = "", "secret", sshd.Host },
	} {
		config := Config{Login: Login{Host: sshd.Host, PrivateKey: key.Private, HostKey: key.Public}}
		spoil(&config)
		if err := config.Validate(); err == nil || !strings.Contains(err.Error(), want) || looksLikeKey(err.Error()) {
			t.Errorf("want an error with %q, got: %v", want, err)
		}
	}
}

func FuzzHostKey(f *testing.F) {
	key := sshd.NewKey(f)
	for _, seed := range []string{key.Public, "\ufeff# a\r\nhost " + key.Public, "@revoked * " + key.Public, "\xff\xfe#", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if keys, err := (hop{Login: Login{HostKey: text}}).pinnedKeys(); (err == nil) == (len(keys) == 0) {
			t.Errorf("%d keys, and %v", len(keys), err)
		}
	})
}
