package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"terraform-provider-farrier/internal/base/versioned"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// The admission policy of an enforced patch writes while Farrier is not there, and can neither digest a value nor edit
// the record. It leaves a receipt instead: an annotation of its own that says what it found. A ledger reads that as part
// of the record, and its next write moves it there.
//
// A receipt is lines of text:
//
//  1. The ReceiptHeader.
//  2. The object's name, which is empty if the server has generated it.
//  3. For each claim, a YAML list of how many steps of its path were there and, if the claim displaced a value, of that
//     value. For the removal of a list entry it is the whole list. The line is empty if there is nothing to tell.
const (
	receiptPrefix  = "farrier.io/admitted-"
	receiptVersion = 1
	// ReceiptLinesBeforeClaims is the index of the first claim's line.
	ReceiptLinesBeforeClaims = 2
)

// ReceiptAnnotation is where the owner's policy leaves its receipt.
func ReceiptAnnotation(ownerID string) string { return receiptPrefix + ownerID }

type receiptHeader struct {
	Version    int            `json:"version"`
	SpecDigest string         `json:"intent"`
	Manager    string         `json:"manager"`
	Kind       string         `json:"kind"`
	Claims     []receiptClaim `json:"claims"`
}

type receiptClaim struct {
	Path  objectpath.Path `json:"path"`
	Op    Op              `json:"op,omitempty"`
	Value any             `json:"value,omitempty"`
}

// ReceiptHeader gives the first line of the receipts for an owner's claims on objects of a kind.
func ReceiptHeader(owner Owner, kind string, claims []Claim) string {
	head := receiptHeader{Version: receiptVersion, SpecDigest: owner.SpecDigest, Manager: owner.Manager, Kind: kind}
	for _, c := range claims {
		head.Claims = append(head.Claims, receiptClaim{c.Path, c.Op, c.Value})
	}
	return string(canonical(head))
}

// An admission policy cannot parse the Annotation, and looks for these in its text.
const (
	// ManagerPattern finds the start of each entry, up to and with its owner's quoted field manager.
	ManagerPattern = `\{"id":"[^"]*"(,"intent":"[^"]*")?,"manager":"[^"]*"`
	// WriteOnlyText is there if the object has write-only values.
	WriteOnlyText = `"conceals":`
)

// EntryText is in the Annotation of an object that has the owner's present spec on record.
func EntryText(owner Owner) string {
	return strings.TrimSuffix(string(canonical(Entry{ID: owner.ID, SpecDigest: owner.SpecDigest})), "}")
}

type receipt struct {
	receiptHeader
	ownerID, name string
	// findings has one for each claim, or nil.
	findings []*finding
}

// finding is what a write had at a claim's path, before the policy changed it.
type finding struct {
	// depth is how many steps of the path were there.
	depth int
	// value is nil unless the claim has displaced one.
	value any
}

func isReceipt(annotation string, _ any) bool { return strings.HasPrefix(annotation, receiptPrefix) }

// withoutReceipts copies no more of object than it changes.
func withoutReceipts(object map[string]any) map[string]any {
	all := annotations.Map(object)
	for key, value := range all {
		if !isReceipt(key, value) {
			continue
		}
		others := maps.Clone(all)
		maps.DeleteFunc(others, isReceipt)
		if len(others) == 0 {
			return annotations.With(object, nil)
		}
		return annotations.With(object, others)
	}
	return object
}

// HasReceipt reports whether an enforced patch has changed the object since Farrier last wrote to it.
func HasReceipt(object map[string]any) bool {
	for key, value := range annotations.Map(object) {
		if isReceipt(key, value) {
			return true
		}
	}
	return false
}

// receiptsOf leaves out a damaged receipt, whose patch then shows the object as drift.
func receiptsOf(object map[string]any) (receipts []receipt, err error) {
	for key, value := range annotations.Map(object) {
		if !isReceipt(key, value) {
			continue
		}
		text, _ := value.(string)
		found, isWhole := parseReceipt(text)
		if err := versioned.Check(found.Version, receiptVersion); err != nil {
			return nil, fmt.Errorf("its part %s %w", key, err)
		}
		if isWhole {
			found.ownerID = strings.TrimPrefix(key, receiptPrefix)
			receipts = append(receipts, found)
		}
	}
	slices.SortFunc(receipts, func(a, b receipt) int { return strings.Compare(a.ownerID, b.ownerID) })
	return receipts, nil
}

func parseReceipt(text string) (r receipt, isWhole bool) {
	lines := strings.Split(text, "\n")
	err := kjson.Unmarshal([]byte(lines[0]), &r.receiptHeader)
	if err != nil || len(lines) != ReceiptLinesBeforeClaims+len(r.Claims) {
		return r, false
	}
	r.name = lines[1]
	for i, line := range lines[ReceiptLinesBeforeClaims:] {
		path := r.Claims[i].Path
		found := parseFinding(line)
		isOnPath := found != nil && found.depth >= 0 && found.depth <= len(path)
		isDamaged := line != "" && !isOnPath
		if isDamaged || rootless(path) {
			return r, false
		}
		r.findings = append(r.findings, found)
	}
	return r, true
}

func parseFinding(line string) *finding {
	var parts []any
	encoded, err := yaml.YAMLToJSON([]byte(line))
	if err != nil || kjson.Unmarshal(encoded, &parts) != nil || len(parts) == 0 {
		return nil
	}
	depth, _ := parts[0].(int64)
	found := &finding{depth: int(depth)}
	if len(parts) > 1 {
		found.value = parts[1]
	}
	return found
}
