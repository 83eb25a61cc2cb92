package pipeline_test

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

var benchFiles = flag.String("mir", "../../testdata/tutorial/tour.mir", "the MIR files that BenchmarkFiles allocates, as a glob")

// BenchmarkFiles times what mirra alloc does, through the Go API.
func BenchmarkFiles(b *testing.B) {
	paths, err := filepath.Glob(*benchFiles)
	require.NoError(b, err)
	require.NotEmpty(b, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(b, err)
		b.Run(filepath.Base(path), func(b *testing.B) { benchmarkText(b, string(text), mir.Options{}) })
	}
}

func benchmarkText(b *testing.B, text string, opt mir.Options) {
	b.ReportAllocs()
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, opt)
		require.NoError(b, err)
		_, err = pipeline.Allocate(m, pipeline.Options{})
		require.NoError(b, err)
		_, err = m.WriteTo(io.Discard)
		require.NoError(b, err)
	}
}
