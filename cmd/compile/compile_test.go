package compile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/compile"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir/diag"
)

const kernel = `define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %pinned = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %x, i32 42, i32 1)
  store i32 %pinned, ptr addrspace(1) %out
  ret void
}
`

func ExampleIR() {
	src := diag.Source{Name: "k.ll", Text: kernel}
	result, err := compile.IR(context.Background(), src, compile.Options{CPU: "gfx942", Flags: []string{"-O3"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", result.Output)
}

// An example with an Output comment could not skip where LLVM is missing.
func TestTheExamplePinsItsValue(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	printed, err := os.Create(t.TempDir() + "/k.s")
	require.NoError(t, err)
	stdout := os.Stdout
	os.Stdout = printed
	ExampleIR()
	os.Stdout = stdout
	require.NoError(t, printed.Close())

	assembly, err := os.ReadFile(printed.Name())
	require.NoError(t, err)
	assert.Regexp(t, `global_store_dword v\d+, v42, `, string(assembly))
}

func TestObjectsWarningsAndErrors(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	withHint := func(hint string) diag.Source {
		return diag.Source{Name: "k.ll", Text: strings.Replace(kernel, "i32 42, i32 1", hint, 1)}
	}
	opt := compile.Options{CPU: "gfx942", Object: true}

	result, err := compile.IR(t.Context(), withHint("i32 999, i32 0"), opt)
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(result.Output), "\x7fELF"))
	require.Len(t, result.Warnings, 1)
	assert.Equal(t, 2, result.Warnings[0].Pos.Line)

	_, err = compile.IR(t.Context(), withHint("i32 999, i32 1"), opt)
	var fault *diag.Diagnostic
	require.ErrorAs(t, err, &fault)
	assert.Equal(t, "k.ll:2:3", fault.Pos.String())
}
