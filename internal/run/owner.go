package run

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
)

// ResumeVariable names the environment variable by which a user says whose unfinished work this run may take over.
// It holds a comma-separated list of run ids and whole owner ids.
const ResumeVariable = "FARRIER_RESUME"

// id ends every owner id of this run, so that one word stands for all that a killed run has left.
var id = randomWord()

func randomWord() string { return strings.ToLower(rand.Text()[:10]) }

// NewOwnerID draws the id with which a new resource marks what it makes. Only that mark proves ownership: an equal
// configuration may be another state's, or that of the instance which the resource replaces.
func NewOwnerID() string { return randomWord() + "-" + id }

// IsDrawn reports whether an owner id is random. Those that 0.2.0 gave to whole objects are digests of a configuration.
func IsDrawn(ownerID string) bool { return strings.Contains(ownerID, "-") }

// runOf gives the run that drew an owner id. An id from 0.2.0 names no run, and stands for itself.
func runOf(ownerID string) string { return ownerID[strings.LastIndex(ownerID, "-")+1:] }

// Resumes reports whether the user has said that what bears this owner id is the work of a killed run, which no state
// knows of. A create then takes it over.
func Resumes(ownerID string) bool {
	return ownerID != "" && slices.ContainsFunc(strings.Split(os.Getenv(ResumeVariable), ","), func(listed string) bool {
		listed = strings.TrimSpace(listed)
		return listed == ownerID || listed == runOf(ownerID)
	})
}

// ResumeAdvice is the sentence, without its full stop, that names the one step after a killed create. It is empty for
// an id of this very run, which was not killed.
func ResumeAdvice(ownerID string) string {
	if runOf(ownerID) == id {
		return ""
	}
	// A create that was resumed and failed leaves the work of two runs.
	runs := strings.Trim(strings.TrimSpace(os.Getenv(ResumeVariable))+","+runOf(ownerID), ",")
	return fmt.Sprintf("If it is what a killed apply of this resource left behind, apply once with %s=%s in the environment to take it over", ResumeVariable, runs)
}

// ShareAdvice is ResumeAdvice, as a whole sentence, for a create that goes ahead beside the other's work.
func ShareAdvice(ownerID string) string {
	return ResumeAdvice(ownerID) + ", and with -replace for this resource if it has been created by then."
}
