package main

import (
	"io"
	"log"
	"os"
	"slices"
	"strings"
)

// ballast spares a small heap the collection at each of its doublings. It is never touched, so it takes no memory. A higher
// GOGC would do the same, and multiply the heap of a large run too.
var ballast []byte //nolint:unused // The collector counts it.

// tune removes two costs that take a third of a large plan's time. Each yields to the user's own setting.
func tune() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 32<<20)
	}

	// The SDK writes trace lines for every call even when the CLI is going to drop them.
	logging := slices.ContainsFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "TF_LOG") && value != ""
	})
	log.SetFlags(0) // The CLI reads a line's level from its start, and adds the time.
	if !logging {
		log.SetOutput(io.Discard)
		for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO"} {
			_ = os.Setenv(name, "off") // It fails only for a malformed name.
		}
	}
}
