// Package leak looks for secrets in what a run left behind, however they were wrapped on the way.
package leak

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MinLength is the length below which a secret would be found by chance.
const MinLength = 8

// A token in a kubeconfig in a Secret in private state is under three layers of base64.
const maxLayers = 5

// A Finding is a secret in a place where it must not be.
type Finding struct {
	Place  string
	Secret string
	Form   string
}

func (f Finding) String() string {
	return fmt.Sprintf("%s holds the secret %q… (%s)", f.Place, f.Secret[:MinLength/2], f.Form)
}

// Evidence is kept so that a secret which becomes known later is still looked for in it.
// The zero value is ready for use.
type Evidence struct {
	exhibits []*exhibit
	digests  map[[sha256.Size]byte]bool
}

type exhibit struct {
	place    string
	layers   [][]byte // the content, then what decoding its base64 gives, and so on
	searched map[string]bool
}

// Add keeps content, unless it has the same already.
func (e *Evidence) Add(place string, content []byte) {
	digest := sha256.Sum256(content)
	if e.digests[digest] {
		return
	}
	if e.digests == nil {
		e.digests = map[[sha256.Size]byte]bool{}
	}
	e.digests[digest] = true

	x := &exhibit{place: place, searched: map[string]bool{}}
	for len(content) > 0 && len(x.layers) <= maxLayers {
		squeezed := squeeze(content)
		x.layers = append(x.layers, slices.Concat(content, squeezed))
		content = decodeBase64(squeezed)
	}
	e.exhibits = append(e.exhibits, x)
}

// Search returns the findings that no earlier Search has returned. It ignores secrets shorter than MinLength.
func (e *Evidence) Search(secrets ...string) []Finding {
	var findings []Finding
	for _, secret := range secrets {
		if len(secret) < MinLength {
			continue
		}
		forms := formsOf(secret)
		for _, x := range e.exhibits {
			if x.searched[secret] {
				continue
			}
			x.searched[secret] = true
			if form, found := x.find(forms); found {
				findings = append(findings, Finding{Place: x.place, Secret: secret, Form: form})
			}
		}
	}
	return findings
}

type form struct {
	name  string
	bytes []byte
}

func formsOf(secret string) []form {
	forms := []form{{"plain", []byte(secret)}, {"hex", hex.AppendEncode(nil, []byte(secret))}}
	if squeezed := squeeze([]byte(secret)); len(squeezed) >= MinLength && string(squeezed) != secret {
		forms = append(forms, form{"plain", squeezed})
	}
	// A Secret holds the value in base64, and JSON in quotes: a digest of either lets a reader test guesses too.
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	for _, digested := range []string{secret, encoded, strconv.Quote(secret), strconv.Quote(encoded)} {
		digest := sha256.Sum256([]byte(digested))
		start := digest[:8] // digests are often cut short
		forms = append(forms, form{"SHA-256", start}, form{"SHA-256", hex.AppendEncode(nil, start)})
	}
	return append(forms, form{"hex", bytes.ToUpper(forms[1].bytes)})
}

func (x *exhibit) find(forms []form) (string, bool) {
	for depth, layer := range x.layers {
		for _, form := range forms {
			if bytes.Contains(layer, form.bytes) {
				return form.name + strings.Repeat(", in base64", depth), true
			}
		}
	}
	return "", false
}

var (
	escapedBreak = regexp.MustCompile(`\\+[nrt]`)
	noise        = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\`, "", " ", "", "\t", "", "\r", "", "\n", "")
)

// squeeze removes what quoting, wrapping and indenting put into a value.
func squeeze(content []byte) []byte {
	return []byte(noise.Replace(string(escapedBreak.ReplaceAll(content, nil))))
}

var toStandardAlphabet = strings.NewReplacer("-", "+", "_", "/")

// decodeBase64 decodes every stretch that could be base64. Where in a stretch the
// encoding starts is unknown, so each is decoded at all four alignments.
func decodeBase64(content []byte) []byte {
	var decoded []byte
	for stretch := range strings.FieldsFuncSeq(toStandardAlphabet.Replace(string(content)), isNotBase64) {
		if len(stretch) < base64.RawStdEncoding.EncodedLen(MinLength) {
			continue
		}
		for offset := range 4 {
			aligned := stretch[offset:]
			if len(aligned)%4 == 1 {
				aligned = aligned[:len(aligned)-1]
			}
			decoded, _ = base64.RawStdEncoding.AppendDecode(decoded, []byte(aligned)) // its alphabet and length are right
			decoded = append(decoded, 0)
		}
	}
	return decoded
}

func isNotBase64(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '+' && r != '/'
}
