package page

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"golang.org/x/sync/errgroup"
)

// partSize is how many rows, values or steps one part holds. Parts are packed on
// all processors, and the JSON of a large function is never in memory at once.
const partSize = 4096

// pack returns the parts of each entry, as base64 of gzip of JSON.
func pack(entries []Entry) ([][]string, error) {
	compressors := sync.Pool{New: func() any {
		compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // only a bad level fails
		return compressor
	}}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	packed := make([][]string, len(entries))
	for i, e := range entries {
		parts := split(e)
		packed[i] = make([]string, len(parts))
		for k, part := range parts {
			workers.Go(func() error {
				var text strings.Builder
				encoder, compressor := base64.NewEncoder(base64.StdEncoding, &text), compressors.Get().(*gzip.Writer)
				defer compressors.Put(compressor)
				compressor.Reset(encoder)
				err := errors.Join(json.NewEncoder(compressor).Encode(part), compressor.Close(), encoder.Close())
				packed[i][k] = text.String()
				return err
			})
		}
	}
	return packed, workers.Wait()
}

// split returns e with its story's lists cut short, and then the rest of each
// list under its key, for unpack in model.js to append.
func split(e Entry) []any {
	if e.Story == nil {
		return []any{e}
	}
	short := *e.Story
	e.Story = &short
	return slices.Concat([]any{e}, cut("rows", &short.Rows), cut("values", &short.Values), cut("steps", &short.Steps))
}

func cut[T any](key string, list *[]T) (rest []any) {
	kept := min(len(*list), partSize)
	for part := range slices.Chunk((*list)[kept:], partSize) {
		rest = append(rest, map[string][]T{key: part})
	}
	*list = (*list)[:kept]
	return rest
}
