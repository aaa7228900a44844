package main

import (
	"io"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

// tune removes two costs that take a third of a large plan's time. Each yields to the user's own setting.
func tune() {
	// A provider lives for seconds and keeps little, so collecting at every doubling of the heap is waste.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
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
