package ssh

import (
	"bytes"
	"fmt"
	"net"
	"slices"

	"golang.org/x/crypto/ssh"
)

// hostKeyPolicy is how one host's key is verified.
type hostKeyPolicy struct {
	verify ssh.HostKeyCallback
	// known are the types of key to ask for first. A host has several keys, and the user seldom knows them all.
	known []string
	// certificates says that verify can check them, and hasAuthority that they are to be asked for first.
	certificates, hasAuthority bool
}

func (c Config) hostKeyPolicy(h hop) (hostKeyPolicy, error) {
	switch {
	case h.HostKey != "":
		return h.pinnedPolicy()
	case c.KnownHostsPath != "":
		return h.knownHostsPolicy(c.KnownHostsPath)
	}
	return hostKeyPolicy{verify: ssh.InsecureIgnoreHostKey()}, nil // Validate has seen insecure_ignore_host_key
}

// hostKeyAlgorithms are in OpenSSH's order of preference.
var hostKeyAlgorithms = []struct{ keyType, plain, certificate string }{
	{ssh.KeyAlgoED25519, ssh.KeyAlgoED25519, ssh.CertAlgoED25519v01},
	{ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA256, ssh.CertAlgoECDSA256v01},
	{ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA384, ssh.CertAlgoECDSA384v01},
	{ssh.KeyAlgoECDSA521, ssh.KeyAlgoECDSA521, ssh.CertAlgoECDSA521v01},
	{ssh.KeyAlgoRSA, ssh.KeyAlgoRSASHA512, ssh.CertAlgoRSASHA512v01},
	{ssh.KeyAlgoRSA, ssh.KeyAlgoRSASHA256, ssh.CertAlgoRSASHA256v01},
}

// algorithms lists the known types first. The others follow, so that a mismatch still has a fingerprint to show.
func (t hostKeyPolicy) algorithms() []string {
	var first, others []string
	add := func(algorithm string, known bool) {
		if known {
			first = append(first, algorithm)
		} else {
			others = append(others, algorithm)
		}
	}
	if t.certificates {
		for _, algorithm := range hostKeyAlgorithms {
			add(algorithm.certificate, t.hasAuthority || slices.Contains(t.known, algorithm.keyType))
		}
	}
	for _, algorithm := range hostKeyAlgorithms {
		add(algorithm.plain, slices.Contains(t.known, algorithm.keyType))
	}
	return append(first, others...)
}

// pinnedKeys reads host_key: lines of a .pub file, of known_hosts or of ssh-keyscan's output.
func (h hop) pinnedKeys() ([]ssh.PublicKey, error) {
	var keys []ssh.PublicKey
	for i, line := range lines(h.HostKey) {
		if line == "" || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil || line[0] == '@' {
			return nil, fmt.Errorf(`line %d of %shost_key is not a public host key such as "ssh-ed25519 AAAA..."; for a file, use known_hosts_path`, i+1, h.prefix)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%shost_key holds no host key", h.prefix)
	}
	return keys, nil
}

func (h hop) pinnedPolicy() (hostKeyPolicy, error) {
	keys, err := h.pinnedKeys()
	t := hostKeyPolicy{verify: func(_ string, _ net.Addr, offered ssh.PublicKey) error {
		if slices.ContainsFunc(keys, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), offered.Marshal()) }) {
			return nil
		}
		return h.mismatch(offered, h.prefix+"host_key")
	}}
	for _, key := range keys {
		t.known = append(t.known, key.Type())
	}
	return t, err
}

func (h hop) mismatch(offered ssh.PublicKey, source string) error {
	return fmt.Errorf("the host key of %s is %s, which does not match %s. If the machine was rebuilt, update that; if not, something else answers at its address",
		h, describe(offered), source)
}

func describe(key ssh.PublicKey) string {
	key = plainKey(key)
	return key.Type() + " " + ssh.FingerprintSHA256(key)
}
