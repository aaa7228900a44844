package leak

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"regexp"
)

// AddFile keeps a file's content or, if it is a zip archive as saved plans are, each of its entries.
func (e *Evidence) AddFile(place string, content []byte) error {
	if !bytes.HasPrefix(content, []byte("PK\x03\x04")) {
		e.Add(place, content)
		return nil
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	for _, entry := range archive.File {
		if entry.FileInfo().IsDir() {
			continue
		}
		content, err := fs.ReadFile(archive, entry.Name)
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
		e.Add(place+", entry "+entry.Name, content)
	}
	return nil
}

var logEntry = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\S+ \[[A-Z]+\] +(provider\.terraform-provider-(?:kubernetes|rancher2))?`)

// AddLog keeps a CLI's log without the entries of other people's providers, which log secrets of their own.
func (e *Evidence) AddLog(place string, log []byte) {
	var kept []byte
	foreign := false
	for line := range bytes.Lines(log) {
		if header := logEntry.FindSubmatch(line); header != nil {
			foreign = header[1] != nil
		}
		if !foreign {
			kept = append(kept, line...)
		}
	}
	e.Add(place, kept)
}
