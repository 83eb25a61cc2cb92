package llvm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

func TestAPreloadedProgramGetsEveryArgumentWhole(t *testing.T) {
	llvmtest.Tool(t, "clang-22")
	tools := &Tools{}
	defer tools.Close()
	tools.Preload("clang", 2)
	_, err := tools.Run(t.Context(), Command{Tool: "clang", Args: []string{"--version"}})
	require.NoError(t, err)
	require.Len(t, tools.spares, 1)
	taken := tools.spares[0].process

	const value = `"a \\ 'b' $c  é"`
	out, err := tools.Run(t.Context(), Command{Tool: "clang", Args: []string{"-cc1", "-E", "-P", "-D", "X=" + value, "-"}, Stdin: "X"})
	require.NoError(t, err)
	assert.Equal(t, value+"\n", out)
	assert.NotNil(t, taken.cmd.ProcessState, "it ran the command")

	unused := tools.spares[0].process
	tools.Close()
	assert.NotNil(t, unused.cmd.ProcessState, "the other has ended")
}

func TestAWrapperScriptSeesItsArguments(t *testing.T) {
	tools, _ := mock(t, map[string]string{"llc-22": `echo "$@"`})
	defer tools.Close()
	tools.Preload("llc", 1)
	for range 2 {
		out, err := tools.Run(t.Context(), Command{Tool: "llc", Args: []string{"-O2"}})
		require.NoError(t, err)
		assert.Equal(t, "-O2\n", out)
	}
}
