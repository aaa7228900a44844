package failure

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentence dresses a Go error as Terraform's messages are.
func Sentence(err error) string {
	text := err.Error()
	if rest, ok := strings.CutPrefix(text, `cluster "`); ok {
		text = `Cluster "` + rest
	}
	last, _ := utf8.DecodeLastRuneInString(text)
	isFinished := last == '.' || unicode.IsSpace(last) || strings.Contains(text, "\n")
	if isFinished {
		return text
	}
	return text + "."
}
