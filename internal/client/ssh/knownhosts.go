package ssh

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// The markers of known_hosts.
const (
	authorityMarker = "@cert-authority"
	revokedMarker   = "@revoked"
)

// knownHosts verifies one host against a file, by the rules of OpenSSH with StrictHostKeyChecking. The library's
// knownhosts package matches host and port apart, minds capitals, and takes an authority's key for the host's own.
type knownHosts struct {
	path    string
	hop     hop
	entries []knownHost
	// host is the host's name as OpenSSH looks it up.
	host string
}

type knownHost struct {
	line          int
	marker, hosts string
	key           ssh.PublicKey
}

func (h hop) knownHostsPolicy(path string) (hostKeyPolicy, error) {
	text, err := readFile(path)
	if err != nil {
		return hostKeyPolicy{}, fmt.Errorf("known_hosts_path: %w", err)
	}
	file := knownHosts{path: path, hop: h, host: strings.ToLower(strings.Trim(h.Host, "[]"))}
	if address, err := netip.ParseAddr(file.host); err == nil {
		file.host = address.String()
	}
	file.entries, err = parseKnownHosts(text)
	if err != nil {
		return hostKeyPolicy{}, fmt.Errorf("known_hosts_path %s: %w", path, err)
	}

	policy := hostKeyPolicy{certificates: true, verify: func(_ string, _ net.Addr, offered ssh.PublicKey) error { return file.verify(offered) }}
	for _, entry := range file.matching(file.nameWithPort(), "") {
		policy.known = append(policy.known, entry.key.Type())
	}
	policy.hasAuthority = len(file.matching(file.nameWithPort(), authorityMarker)) > 0
	return policy, nil
}

// parseKnownHosts skips the lines that it cannot read, unless there are no others.
func parseKnownHosts(text string) (entries []knownHost, err error) {
	for i, line := range lines(text) {
		if line == "" || line[0] == '#' {
			continue
		}
		entry, ok := parseKnownHost(line)
		if !ok {
			err = errors.New("it is not a known_hosts file")
			continue
		}
		entry.line = i + 1
		entries = append(entries, entry)
	}
	if len(entries) > 0 {
		return entries, nil
	}
	return nil, err
}

func parseKnownHost(line string) (entry knownHost, ok bool) {
	fields := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if line[0] == '@' {
		entry.marker, fields = fields[0], fields[1:]
	}
	// To OpenSSH a marker ends at the line's first space, if there is one.
	markerRunsOn := strings.HasPrefix(line, authorityMarker+"\t") && strings.Contains(line, " ")
	if len(fields) < 3 || markerRunsOn {
		return entry, false
	}
	blob, err := base64.StdEncoding.DecodeString(fields[2])
	if err != nil {
		return entry, false
	}
	entry.hosts = fields[0]
	entry.key, err = ssh.ParsePublicKey(blob)
	return entry, err == nil && entry.key.Type() == fields[1]
}

// nameWithPort is [host]:port, or the host alone on port 22.
func (k knownHosts) nameWithPort() string {
	_, port, _ := net.SplitHostPort(k.hop.address()) // address has just joined them.
	return knownhosts.Normalize(net.JoinHostPort(k.host, port))
}

func (k knownHosts) matching(name, marker string) (found []knownHost) {
	for _, entry := range k.entries {
		if entry.marker == marker && entry.matches(name) {
			found = append(found, entry)
		}
	}
	return found
}

func (e knownHost) matches(name string) bool {
	if strings.HasPrefix(e.hosts, "|") {
		encodedSalt, digest, _ := strings.Cut(strings.TrimPrefix(e.hosts, "|1|"), "|")
		salt, err := base64.StdEncoding.DecodeString(encodedSalt)
		hash := hmac.New(sha1.New, salt)
		hash.Write([]byte(name))
		return err == nil && len(salt) == sha1.Size && digest == base64.StdEncoding.EncodeToString(hash.Sum(nil))
	}
	matched := false
	for pattern := range strings.SplitSeq(strings.ToLower(e.hosts), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if !matchesPattern(pattern, name) {
			continue
		}
		if negated {
			return false
		}
		matched = true
	}
	return matched
}

var escapeAllButWildcards = strings.NewReplacer(`\`, `\\`, `[`, `\[`).Replace

// matchesPattern knows the wildcards * and ?.
func matchesPattern(pattern, name string) bool {
	matched, _ := path.Match(escapeAllButWildcards(pattern), name) // An escaped pattern is well formed.
	return matched
}

func (k knownHosts) verify(offered ssh.PublicKey) error {
	keys := []ssh.PublicKey{offered}
	if certificate, ok := offered.(*ssh.Certificate); ok {
		keys = []ssh.PublicKey{certificate.Key, certificate.SignatureKey}
	}
	// OpenSSH minds a revocation only under a name that matches. But a stolen key is stolen under every name.
	for _, entry := range k.entries {
		if entry.marker == revokedMarker && slices.ContainsFunc(keys, entry.is) {
			return fmt.Errorf("the host key of %s (%s), or its authority, is revoked by line %d of %s", k.hop, describe(offered), entry.line, k.path)
		}
	}
	return k.verifyAs(k.nameWithPort(), offered)
}

func (e knownHost) is(key ssh.PublicKey) bool {
	return bytes.Equal(plainKey(e.key).Marshal(), key.Marshal())
}

func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

// verifyAs looks a key up under one name. If that has no entry for it, an entry without the port will do.
func (k knownHosts) verifyAs(name string, offered ssh.PublicKey) error {
	if certificate, ok := offered.(*ssh.Certificate); ok {
		return k.verifyCertificate(name, certificate)
	}
	entries := k.matching(name, "")
	isListed := slices.ContainsFunc(entries, func(e knownHost) bool { return bytes.Equal(e.key.Marshal(), offered.Marshal()) })
	switch {
	case isListed:
		return nil
	case len(entries) > 0:
		return k.hop.mismatch(offered, fmt.Sprintf("line %d of %s", entries[0].line, k.path))
	case name != k.host:
		return k.verifyAs(k.host, offered)
	}
	return fmt.Errorf("%s has no host key for %s, which offers %s; if that is right, add it there or set %shost_key",
		k.path, k.nameWithPort(), describe(offered), k.hop.prefix)
}

// verifyCertificate accepts a certificate that no listed authority vouches for if its key is listed itself.
func (k knownHosts) verifyCertificate(name string, certificate *ssh.Certificate) error {
	isSigner := func(e knownHost) bool { return e.is(certificate.SignatureKey) }
	if slices.ContainsFunc(k.matching(name, authorityMarker), isSigner) {
		err := k.checkCertificate(certificate)
		if err == nil || k.verifyAs(name, certificate.Key) == nil {
			return nil
		}
		return fmt.Errorf("the certificate for the host key of %s (%s) is not valid: %w", k.hop, describe(certificate.Key), err)
	}
	if name == k.host {
		return k.verifyAs(name, certificate.Key)
	}
	err := k.verifyCertificate(k.host, certificate)
	if err == nil {
		return nil
	}
	if len(k.matching(name, "")) > 0 {
		return k.verifyAs(name, certificate.Key)
	}
	return err
}

func (k knownHosts) checkCertificate(certificate *ssh.Certificate) error {
	principal := slices.IndexFunc(certificate.ValidPrincipals, func(pattern string) bool { return matchesPattern(pattern, k.host) })
	switch format := certificate.Signature.Format; {
	case certificate.CertType != ssh.HostCert:
		return errors.New("it is a user's certificate")
	case format == ssh.KeyAlgoRSA, format == "ssh-dss":
		return errors.New("it is signed with SHA-1")
	case principal < 0:
		return fmt.Errorf("it is for %q, and not for %s", certificate.ValidPrincipals, k.host)
	}
	return new(ssh.CertChecker).CheckCert(certificate.ValidPrincipals[principal], certificate)
}
