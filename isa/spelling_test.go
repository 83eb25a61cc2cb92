package isa_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
)

// testdata/subregs.tsv has the name, offset and size in bits of each of LLVM 22's indices.
func TestEverySubregisterIndexOfLLVMIsReadAndSpelled(t *testing.T) {
	table, err := os.ReadFile("testdata/subregs.tsv")
	require.NoError(t, err)
	_, rows, _ := strings.Cut(string(table), "\n")
	require.Equal(t, 399, strings.Count(rows, "\n"))
	for row := range strings.Lines(rows) {
		var name string
		var offset, size int
		_, err := fmt.Sscan(row, &name, &offset, &size)
		require.NoError(t, err)

		want := isa.SubReg{Offset: uint8(offset / 32), Width: uint8(size / 32)}
		if size == 16 {
			want.Width = 1
			want.Half = isa.Lo16 + isa.Half(offset%32/16)
		}
		got, ok := isa.ParseSubReg(name)
		require.True(t, ok, name)
		assert.Equal(t, want, got, name)
		assert.Equal(t, name, got.String())
	}
}

func TestAListOfHalvesMustHaveNoGap(t *testing.T) {
	for _, name := range []string{"lo16_hi16_sub2_lo16_sub2_hi16", "lo16_sub1_hi16", "sub99_lo16_sub99_hi16"} {
		_, ok := isa.ParseSubReg(name)
		assert.False(t, ok, name)
	}
}
