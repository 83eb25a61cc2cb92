package cli

import (
	"encoding/json"
	"fmt"
	"io"
)

// writeReports writes one report for each function, as "json" or as "text".
func writeReports[R fmt.Stringer](w io.Writer, format string, reports []R) error {
	if format == "json" {
		return writeJSONReports(w, reports)
	}
	for _, r := range reports {
		if _, err := io.WriteString(w, r.String()); err != nil {
			return err
		}
	}
	return nil
}

func writeJSONReports[R any](w io.Writer, reports []R) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Schema    int `json:"schema"`
		Functions []R `json:"functions"`
	}{1, reports})
}
