package isa_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

var (
	update      = flag.Bool("update", false, "rewrite the tables from the installed LLVM")
	llvmVersion = flag.String("llvm", "22", "the suffix of LLVM's programs")
)

func output(t *testing.T, stdin []byte, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

func buildDumper(t *testing.T) string {
	config, compiler := llvmtest.Tool(t, "llvm-config-"+*llvmVersion), llvmtest.Tool(t, "clang++-"+*llvmVersion)
	ask := func(args ...string) []string { return strings.Fields(output(t, nil, config, args...)) }
	if _, err := os.Stat(filepath.Join(ask("--libdir")[0], "libLLVMAMDGPUCodeGen.a")); err != nil && os.Getenv("CI") == "" && !*update {
		t.Skipf("needs LLVM's static libraries (llvm-%s-dev)", *llvmVersion)
	}
	dumper := filepath.Join(t.TempDir(), "dump")
	// zlib and zstd go by their run-time names, which need no -dev package.
	output(t, nil, compiler, slices.Concat(ask("--cxxflags"), []string{"dump/dump.cpp", "-o", dumper},
		ask("--link-static", "--ldflags", "--libs", "amdgpu"), []string{"-l:libz.so.1", "-l:libzstd.so.1"})...)
	return dumper
}

// sameRows names the first row that differs, where a diff would be megabytes.
func sameRows(t *testing.T, path, stored, dumped string) {
	t.Helper()
	have, want := strings.Split(stored, "\n"), strings.Split(dumped, "\n")
	for i := range min(len(have), len(want)) {
		require.Equal(t, want[i], have[i], "%s:%d is not what LLVM gives; see docs/targets.md", path, i+1)
	}
	require.Zero(t, len(have)-len(want), "%s has more or fewer rows than LLVM gives", path)
}

// TestTablesMatchLLVM compares the tables with the libraries that the installed
// llc is built from. With -update it rewrites them.
func TestTablesMatchLLVM(t *testing.T) {
	t.Parallel()
	dumper := buildDumper(t)
	tables := []string{"processors", "opcodes", "latencies", "operand-classes", "classes", "regmasks", "callbacks"}
	for _, table := range tables {
		path := "tables/" + table + ".tsv"
		dumped := strings.Join(slices.Sorted(strings.Lines(output(t, nil, dumper, table))), "")
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(dumped), 0o644))
		}
		stored, err := os.ReadFile(path)
		require.NoError(t, err)
		sameRows(t, path, string(stored), dumped)
	}
	checkCeilings(t, dumper)
}

// checkCeilings does the same for the answers that package budget is tested against.
func checkCeilings(t *testing.T, dumper string) {
	const path = "../regalloc/budget/testdata/ceilings.tsv.gz"
	zipped, err := os.ReadFile(path)
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	require.NoError(t, err)
	stored, err := io.ReadAll(reader)
	require.NoError(t, err)

	dumped := output(t, []byte(budgetQueries()), dumper, "budgets")
	if !*update || dumped == string(stored) {
		sameRows(t, path, string(stored), dumped)
		return
	}
	var file bytes.Buffer
	writer := gzip.NewWriter(&file)
	_, err = io.WriteString(writer, dumped)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o644))
}
