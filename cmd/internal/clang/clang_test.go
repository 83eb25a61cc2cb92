package clang

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir/diag"
)

// requestIn returns a request for gfx90a in a folder that holds some files.
func requestIn(t *testing.T, texts map[string]string) Request {
	folder := fstest.MapFS{}
	for name, text := range texts {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, folder))
	return Request{Options: driver.Options{CPU: "gfx90a", Tools: &llvm.Tools{Dir: dir}, Warn: func(...*diag.Diagnostic) {}}}
}

// A header that is not foreseen costs a second parse of the whole file.
func TestHeadersAreForeseen(t *testing.T) {
	b := &build{Request: requestIn(t, map[string]string{
		"src/k.hip":       "#include \"near.h\"\r\n  #  include <lib/far.h> // a comment\n#include <vector>\n",
		"src/near.h":      "#include \"near.h\"\n",
		"inc/lib/far.h":   "#include \"../pin.h\"",
		"inc/pin.h":       "\n",
		"inc/forced.h":    "\n",
		"inc/unrelated.h": "\n",
	})}
	var found []string
	for _, name := range b.likelyFiles(job{"clang", "-cc1", "-I", "inc", "-include", "forced.h", "-x", "hip", "src/k.hip"}) {
		found = append(found, filepath.ToSlash(name))
	}
	assert.Equal(t, []string{"inc/forced.h", "src/k.hip", "src/near.h", "inc/lib/far.h", "inc/pin.h"}, found)
}

func TestAPreparedUnitKnowsItsVariablesAndCalls(t *testing.T) {
	llvmtest.Tool(t, "clang-22")
	llvmtest.Tool(t, "llc-22")
	r := requestIn(t, map[string]string{"k.hip": `__attribute__((device)) int mix(int a, int b) { int mixed = a ^ b; return mixed; }
extern "C" __attribute__((global)) void k(int *p) {
  int loaded = p[__builtin_amdgcn_workitem_id_x()];
  int product = loaded * loaded;
  int result = mix(product, loaded);
  *p = result;
}`})
	r.Flags = []string{"-nogpulib", "-nogpuinc", "-O2"}
	r.Inputs = []string{"k.hip"}
	var unit *driver.Unit
	err := Inspect(t.Context(), r, func(in driver.Input, opt driver.Options) (err error) {
		unit, err = driver.Prepare(t.Context(), in, opt)
		return err
	})
	require.NoError(t, err)

	f := unit.Module.Funcs[0]
	names := map[string]string{}
	for _, in := range f.Blocks[0].Instrs {
		assert.False(t, in.Op.Is(isa.Debug), "the user asked for no debug information")
		names[in.Op.Name] = unit.Variable(in)
		if in.Op.Name == "V_XOR_B32_e32" {
			pos := unit.Options.Locate(f, in)
			require.NotNil(t, pos.Caller)
			assert.Equal(t, []int{1, 5}, []int{pos.Line, pos.Caller.Line})
		}
	}
	assert.Equal(t, "loaded", names["GLOBAL_LOAD_DWORD_SADDR"])
	assert.Equal(t, "product", names["V_MUL_LO_U32_e64"])
	assert.Equal(t, "result", names["V_XOR_B32_e32"])
}
