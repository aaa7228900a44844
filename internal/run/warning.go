package run

// mostShown is how many warnings of one kind the CLI is made to print in full.
const mostShown = 10

// summaryKey is the key under which a run counts the warnings of one kind.
type summaryKey string

// About words a warning that a reviewer should see for each resource. The CLI prints one warning for each summary and
// only counts the rest, so the first few get their subject in the summary. Its JSON output has them all.
func (r *Run) About(subject string, warning Warning) Warning {
	if r.Count(summaryKey(warning.Summary)) <= mostShown {
		warning.Summary += ": " + subject
	}
	return warning
}
