package document

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d{3,}$`)

// ParseQuantity is resource.ParseQuantity, but refuses an exponent over 999, for which that would compute every digit.
func ParseQuantity(text string) (resource.Quantity, error) {
	if hugeExponent.MatchString(text) {
		return resource.Quantity{}, errors.New("the exponent is too large")
	}
	return resource.ParseQuantity(text)
}
